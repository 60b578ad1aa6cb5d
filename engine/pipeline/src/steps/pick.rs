//! The steps that pick some rows of each key. Picking from what was picked gives the same rows, so
//! each task does that first, and little is left to hold.

use rhaisin_context::Context;
use rhaisin_table::{BLOCK_ROWS, Block, Scratch};
use rhaisin_value::codec::encode_key;
use rhaisin_value::{Column, Result, Text, Value, compare_keys};
use serde::{Deserialize, Serialize};

use crate::flow::Flow;
use crate::groups::{Address, Grouping, Index, Loaded, Output, Part, Pieces};
use crate::rows::{field, keys};
use crate::{Series, Top};

pub(crate) fn distinct(flow: Flow, columns: Option<&[Text]>) -> Result<Series> {
    let flow = flow.requiring(columns.unwrap_or_default(), "`distinct`");
    Picking { key: columns.map(<[_]>::to_vec), count: 1, by: None }.run(flow)
}

pub(crate) fn top(flow: Flow, Top { count, column, key }: &Top) -> Result<Series> {
    let flow = flow.requiring(std::slice::from_ref(column), "`top`").requiring(key, "`top`");
    Picking { key: Some(key.clone()), count: *count, by: Some(column.clone()) }.run(flow)
}

/// The first `count` rows of each key, or those that are greatest in the column `by`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Picking {
    /// Without columns, the whole row is the key.
    key: Option<Vec<Text>>,
    count: usize,
    by: Option<Text>,
}

impl Picking {
    fn run(self, flow: Flow) -> Result<Series> {
        let (scratch, grouping) = (flow.scratch(), Grouping::Pick(self));
        grouping.run(scratch, None, vec![flow.collect_thinned(&grouping)?])
    }

    pub(crate) fn keys(&self, rows: &Column) -> Result<Column> {
        self.key.as_ref().map_or_else(|| Ok(rows.clone()), |names| keys(rows, names))
    }

    pub(crate) fn thin(&self, context: &Context, columns: Vec<Column>) -> Result<Column> {
        let keys = columns.iter().map(|rows| self.keys(rows)).collect::<Result<Vec<_>>>()?;
        let index = Index::new(context, &keys, 1)?;
        let (picker, mut picked) = (Picker::new(columns, self)?, Vec::new());
        (0..index.len()).for_each(|group| picker.pick(index.members(group), &mut picked));
        Ok(picker.rows.take(&picked))
    }

    pub(crate) fn pick(&self, scratch: &Scratch, part: &Part) -> Result<Vec<Block>> {
        let context = scratch.context();
        let Loaded { columns, positions, index } = part.load(context, &|rows| self.keys(rows))?;
        let picker = Picker::new(columns, self)?;
        let blocks = context.run(&index.batches(0..index.len(), BLOCK_ROWS), |groups| {
            let (mut output, mut picked) = (Output::new(scratch, part), Vec::new());
            for &group in groups {
                let (members, before) = (index.members(group), picked.len());
                picker.pick(members, &mut picked);
                output.place(0..picked.len() - before, |out| {
                    encode_key(&positions.get(members[0]), out)
                });
            }
            output.push(picker.rows.take(&picked))?;
            Ok(output.finish())
        })?;
        Ok(blocks.concat())
    }
}

struct Picker {
    rows: Pieces,
    scores: Option<Pieces>,
    count: usize,
}

impl Picker {
    fn new(columns: Vec<Column>, &Picking { count, ref by, .. }: &Picking) -> Result<Self> {
        let scores = by
            .as_ref()
            .map(|name| columns.iter().map(|rows| field(rows, name)).collect::<Result<_>>());
        Ok(Self { scores: scores.transpose()?.map(Pieces::new), rows: Pieces::new(columns), count })
    }

    fn pick(&self, members: &[Address], picked: &mut Vec<Address>) {
        let Some(scores) = self.scores.as_ref().filter(|_| members.len() > 1) else {
            return picked.extend(members.iter().take(self.count));
        };
        let mut ranked: Vec<_> =
            members.iter().map(|&member| scores.get(member)).zip(0..).collect();
        let order =
            |a: &(Value, usize), b: &(Value, usize)| compare_keys(&b.0, &a.0).then(a.1.cmp(&b.1));
        if self.count < ranked.len() {
            ranked.select_nth_unstable_by(self.count, order);
            ranked.truncate(self.count);
        }
        ranked.sort_unstable_by(order);
        picked.extend(ranked.iter().map(|&(_, member)| members[member]));
    }
}
