//! Looking at some of the rows without running a plan: for a preview, a sample or a page.

use std::ops::Range;

use rhaisin_exec::operators::tabulated;
use rhaisin_render::{Extent, Layout, Preview, Row};
use rhaisin_store::Block;
use rhaisin_value::{Batch, Column, Data, Projection, Result, Value};

use super::{Held, Rows};

/// The types of a column follow from no more rows than this, of those that take time to look at.
const SURVEYED_ROWS: usize = 1 << 18;
const SURVEYED_BYTES: usize = 64 << 20;
/// The same for rows on a cluster, which are meant to stay there.
const FETCHED_BYTES: usize = 2 << 20;

impl Rows {
    /// Whether some of them can be had without running a plan.
    pub(crate) fn is_at_hand(&self) -> bool {
        self.pending().is_none_or(|(plan, _)| plan.files().is_some() && plan.length > Some(0))
    }

    /// The rows at some positions, which must exist.
    fn batches(&self, range: Range<usize>) -> Result<Vec<Batch>> {
        if let Some((relation, library)) = self.pending().filter(|_| self.is_at_hand())
            && let Some(files) = relation.files()
        {
            return Ok(files
                .slice(&library.context, range)?
                .into_iter()
                .map(Batch::keyless)
                .collect());
        }
        self.held()?
            .run()
            .spans(range)
            .map(|(block, rows)| block.slice(rows, Projection::ALL))
            .collect()
    }

    fn made_rows(&self) -> Option<&Held> {
        self.0.made.get().map(|made| &made.held)
    }

    pub(crate) fn has_key_column(&self) -> bool {
        self.made_rows().is_some_and(Held::has_key_column)
    }

    pub(crate) fn shown(&self, range: Range<usize>) -> Result<Vec<Row>> {
        let (batches, has_keys) =
            (self.batches(range)?, self.made_rows().is_some_and(Held::has_keys));
        let all = batches.iter().flat_map(|batch| batch.keys.iter().zip(batch.values.iter()));
        Ok(all.map(|(key, value)| Row { key: has_keys.then_some(key), value }).collect())
    }

    /// As [`Self::shown`], as the maps that verbs see.
    pub(crate) fn tabulated(&self, range: Range<usize>) -> Result<Vec<Column>> {
        Ok(self
            .batches(range)?
            .iter()
            .map(|batch| tabulated(batch, self.has_key_column()))
            .collect())
    }

    pub(crate) fn preview(&self, title: Option<&str>, extent: Extent) -> Result<Preview> {
        if !self.is_at_hand() {
            self.force()?;
        }
        Preview::new(title, self.len()?, extent, self.layout(false)?, |range| self.shown(range))
    }

    /// That of the rows as they are, or as verbs see them. They must be at hand.
    pub(crate) fn layout(&self, is_tabulated: bool) -> Result<Layout> {
        let mut layout = Layout::default();
        let Some(made) = self.0.made.get() else {
            self.pending()
                .into_iter()
                .for_each(|(plan, _)| layout.add_row(None, &plan.example().into()));
            return Ok(layout);
        };
        made.example.iter().for_each(|example| layout.add_row(None, &example.clone().into()));
        let (held, run) = (&made.held, made.held.run());
        let mut add = |batch: &Batch| match is_tabulated {
            true => layout.add(None, &tabulated(batch, held.has_key_column())),
            false => layout.add(held.has_keys().then_some(&batch.keys), &batch.values),
        };
        if run.is_empty() && held.has_keys() {
            let (key, value) = run.example().cloned().unwrap_or((Value::Unit, Value::Unit));
            add(&Batch { keys: Column::repeat(&key, 1), values: Column::repeat(&value, 1) });
        }
        let (quick, slow): (Vec<&Block>, Vec<_>) =
            run.blocks().iter().partition(|block| is_quick(block));
        let [rows, bytes] = [Block::rows, Block::bytes]
            .map(|size| slow.iter().map(|block| size(block)).sum::<usize>());
        let is_remote = slow.first().is_some_and(|block| block.is_remote());
        let budget = if is_remote { FETCHED_BYTES } else { SURVEYED_BYTES };
        let step = rows.div_ceil(SURVEYED_ROWS).max(bytes.div_ceil(budget)).max(1);
        let mut seen = 0;
        for block in quick.into_iter().chain(slow.into_iter().step_by(step)) {
            let is_counting = block.counts_from().is_some() && block.resident().is_none();
            add(&block.slice(0..if is_counting { 1 } else { block.rows() }, Projection::ALL)?);
            seen += block.rows();
        }
        Ok(Layout { sampled: (seen < run.len()).then_some(seen), ..layout })
    }
}

/// Whether the way in which a block is held tells its types.
fn is_quick(block: &Block) -> bool {
    let tells = |column: &Column| match column.data() {
        Data::Mixed(_) => false,
        // Texts are dates only if all of them are.
        Data::Texts(_) | Data::Dictionary { .. } => {
            column.slice(0..1).value_type() == rhaisin_value::Type::Text
        }
        _ => true,
    };
    let all_tell = |batch: &Batch| {
        tells(&batch.keys)
            && batch
                .values
                .as_fields()
                .map_or(tells(&batch.values), |(_, all)| all.iter().all(tells))
    };
    block.counts_from().is_some() || block.resident().is_some_and(all_tell)
}
