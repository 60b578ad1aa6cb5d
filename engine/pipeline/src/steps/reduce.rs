use rhaisin_closure::{Closure, Head, Runner, Spread, Step, Subject};
use rhaisin_context::Context;
use rhaisin_table::{BLOCK_ROWS, Block, Scratch};
use rhaisin_value::codec::encode_key;
use rhaisin_value::{Abbreviated, Column, Error, Result, Text, Value, counted};
use serde::{Deserialize, Serialize};

use crate::flow::Flow;
use crate::groups::{Address, Grouping, Index, Loaded, Output, Part, Pieces};
use crate::rows::{NewRows, field, keys};
use crate::{Order, Series};

/// Even few rows make this many tasks, as the closure may be slow.
const TASKS: usize = 64;
/// The two fields of a tally: the first row of some that share a key, and how many they were.
const FIRST: &str = "first";
const COUNT: &str = "count";

/// Calls the reducer with each key's rows: in `order` if given, and otherwise by first appearance.
pub(crate) fn reduce(
    flow: Flow,
    reducer: &Closure,
    key: &[Text],
    order: Option<&Order>,
) -> Result<Series> {
    let (scratch, is_tallied) = (flow.scratch(), reducer.reads_only_head());
    let key = order.map_or(key, |order| &order.columns);
    let flow = flow.requiring(key, if order.is_some() { "`sort`" } else { "`reduce`" });
    let grouping =
        Grouping::Reduce(Reducing { key: key.to_vec(), order: order.cloned(), is_tallied });
    let rows = if is_tallied { flow.collect_thinned(&grouping)? } else { flow.collect()? };
    grouping.run(scratch, Some(reducer), vec![rows])
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Reducing {
    key: Vec<Text>,
    order: Option<Order>,
    is_tallied: bool,
}

impl Reducing {
    pub(crate) fn keys(&self, rows: &Column) -> Result<Column> {
        match self.is_tallied {
            true => keys(&field(rows, FIRST)?, &self.key),
            false => keys(rows, &self.key),
        }
    }

    pub(crate) fn tally(&self, context: &Context, columns: Vec<Column>) -> Result<Column> {
        let keys = columns.iter().map(|rows| keys(rows, &self.key)).collect::<Result<Vec<_>>>()?;
        let index = Index::new(context, &keys, 1)?;
        let members = (0..index.len()).map(|group| index.members(group));
        let (firsts, counts): (Vec<_>, _) =
            members.map(|rows| (rows[0], rows.len() as i64)).unzip();
        let fields = vec![Pieces::new(columns).take(&firsts), Column::from_ints(counts)];
        Ok(Column::from_fields([FIRST, COUNT].into_iter().collect(), fields))
    }

    pub(crate) fn reduce(
        &self,
        scratch: &Scratch,
        reducer: &Closure,
        part: &Part,
    ) -> Result<Vec<Block>> {
        let Loaded { columns, positions, index } =
            part.load(scratch.context(), &|rows| self.keys(rows))?;
        let of_field =
            |name| columns.iter().map(|rows| field(rows, name)).collect::<Result<Vec<_>>>();
        let (rows, counts) = match self.is_tallied {
            true => (of_field(FIRST)?, Some(Pieces::new(of_field(COUNT)?))),
            false => (columns, None),
        };
        rows.iter().for_each(|rows| reducer.show_rows(0, Subject::Items, rows));
        let (rows, order) = (Pieces::new(rows), self.order.as_ref());
        Groups { scratch, part, order, index, positions, rows, counts }.reduce(reducer)
    }
}

struct Groups<'a> {
    scratch: &'a Scratch,
    part: &'a Part,
    order: Option<&'a Order>,
    index: Index,
    positions: Pieces,
    rows: Pieces,
    /// If the rows are the first ones of tallies, how many each stands for.
    counts: Option<Pieces>,
}

impl Groups<'_> {
    fn reduce(&self, reducer: &Closure) -> Result<Vec<Block>> {
        let batches =
            self.index.batches(self.in_order(), BLOCK_ROWS.min(self.part.rows.len() / TASKS));
        let together = if reducer.prints() { batches.len().max(1) } else { 1 };
        let tasks: Vec<_> = batches.chunks(together).collect();
        let blocks = self.scratch.context().run_with(
            &tasks,
            || reducer.runner(),
            |runner, task| {
                let mut output = Output::new(self.scratch, self.part);
                task.iter().try_for_each(|groups| {
                    self.reduce_some(reducer, runner, groups, &mut output)
                })?;
                Ok(output.finish())
            },
        )?;
        Ok(blocks.concat())
    }

    fn in_order(&self) -> Vec<usize> {
        let groups = 0..self.index.len();
        if self.order.is_none() {
            return groups.collect();
        }
        let mut bytes = Vec::new();
        let place = |group| {
            bytes.clear();
            self.write_place(group, &mut bytes);
            Value::Blob(bytes[..].into())
        };
        let places: Column = groups.map(place).collect();
        places.key_order().into_iter().map(|group| group as usize).collect()
    }

    fn write_place(&self, group: usize, out: &mut Vec<u8>) {
        match self.order {
            Some(order) => order.encode(self.index.key(group), out),
            None => encode_key(&self.positions.get(self.index.members(group)[0]), out),
        }
    }

    fn reduce_some(
        &self,
        reducer: &Closure,
        runner: &mut Runner,
        groups: &[usize],
        output: &mut Output,
    ) -> Result<()> {
        let needed = |group| {
            &self.index.members(group)
                [..if self.counts.is_some() { 1 } else { self.index.members(group).len() }]
        };
        let addresses: Vec<Address> = groups.iter().flat_map(|&g| needed(g)).copied().collect();
        let rows = self.rows.take(&addresses);
        let starts: Vec<usize> = groups
            .iter()
            .scan(0, |end, &group| Some(std::mem::replace(end, *end + needed(group).len())))
            .collect();
        // A tally stands for rows that are gone, so there are no lists for native code.
        let lengths = groups.iter().map(|&group| needed(group).len());
        let lists = self.counts.is_none().then(|| Column::from_lists(lengths, rows.clone()));
        let (mut waiting, mut made) = (0..groups.len(), NewRows::default());
        reducer.expect_calls(rows.len());
        let mut next_step = |runner: &mut Runner| match &lists {
            Some(lists) => runner.rows(lists, &mut waiting),
            None => (!waiting.is_empty()).then(|| Step::Left(std::mem::take(&mut waiting))),
        };
        while let Some(step) = next_step(runner) {
            match step {
                Step::Done(done) => {
                    for sources in done.sources.chunk_by(|a, b| a == b) {
                        let group = groups[sources[0] as usize];
                        output.place(0..sources.len(), |out| self.write_place(group, out));
                    }
                    made.append(&done.items);
                    made.pass_if_full(|rows| output.push(rows))?;
                }
                Step::Left(left) => {
                    for (group, start) in left.map(|index| (groups[index], starts[index])) {
                        let added = self
                            .call(reducer, runner, &rows, start, group)
                            .and_then(|result| made.add(result));
                        let added =
                            added.map_err(|error| self.blame(error, group, &rows.get(start)))?;
                        output.place(0..added, |out| self.write_place(group, out));
                        made.pass_if_full(|rows| output.push(rows))?;
                    }
                }
            }
        }
        output.push(made.take())
    }

    /// For a group whose rows are in `rows` from `start` on.
    fn call<'r>(
        &self,
        reducer: &Closure,
        runner: &'r mut Runner,
        rows: &Column,
        start: usize,
        group: usize,
    ) -> Result<Spread<'r>> {
        let length = self.length(group);
        let load = |[argument]: &mut [Value; 1]| {
            *argument = match self.counts {
                Some(_) => Head { first: rows.get(start), length }.into(),
                None => (start..start + length).map(|row| rows.get(row)).collect(),
            };
        };
        // Without a loop, the work is in making rows, and portable code does that with no maps.
        if reducer.has_loops() {
            runner.call(load).map(Spread::Whole)
        } else {
            runner.call_for_rows(load)
        }
    }

    fn length(&self, group: usize) -> usize {
        let members = self.index.members(group);
        let Some(counts) = &self.counts else { return members.len() };
        members.iter().filter_map(|&member| counts.get(member).as_number()).sum::<f64>() as usize
    }

    #[cold]
    fn blame(&self, error: Error, group: usize, first: &Value) -> Error {
        let (key, rows) =
            (Abbreviated(self.index.key(group), 80), counted(self.length(group), "row"));
        error.on_row(format_args!("key {key}, with {rows} starting at {}", Abbreviated(first, 400)))
    }
}
