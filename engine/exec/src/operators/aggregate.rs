//! The hash aggregate. Each thread adds its rows to partial aggregates of its own. Those go through
//! the exchange, are merged, and what is left of the reducer runs once for each group.

use std::sync::Arc;

use parking_lot::Mutex;
use rhaisin_closure::{Aggregated, Aggregation, Closure, Subject, View};
use rhaisin_store::{Block, Scratch};
use rhaisin_summary::{Accumulator, Aggregate, Rows};
use rhaisin_value::{
    BLOCK_BYTES, BLOCK_ROWS, Batch, Column, Error, GroupTable, Projection, Result, first_rows,
    number_mostly_unique,
};

use super::exchange::{self, CACHED_BYTES, GroupOperator, MAX_PARTS};
use super::reduce::GroupCalls;
use super::views::Viewer;
use super::{GroupBy, Part, Pick};
use crate::scheduler::{Schedule, Stream, drive};
use crate::{Link, Pipeline, Source};

/// A row's position is the number of its morsel, and then in this many bits its own within that.
const POSITION_BITS: u32 = 36;

/// A thread whose table has this many groups, of nearly one row each, stops looking keys up.
const PROBED_GROUPS: usize = 1 << 17;

/// How many times it then passes so many rows on as they are, before it tries again.
const UNPROBED_ROUNDS: usize = 15;

/// With so many columns, a hash of each row costs little beside looking it up.
const WIDE_KEY: usize = 3;

/// What a hash table takes for each column of a key.
const KEY_BYTES: usize = 32;

pub struct HashAggregate<'a> {
    by: &'a GroupBy,
    key_count: usize,
    reducer: Option<&'a Closure<'a>>,
    views: Vec<View<Closure<'a>>>,
    /// Each has an accumulator.
    states: Vec<Aggregated>,
    results: Vec<Origin>,
    /// Without one, the results are what [`GroupBy::pick`] names.
    finisher: Option<Closure<'a>>,
}

enum Origin {
    Key(usize),
    State(usize, Aggregate),
}

/// The share of the rows that one of several processes has.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Share {
    pub number: usize,
    /// How many parts all of them split into, and with which seed.
    pub parts: (usize, u64),
}

impl<'a> HashAggregate<'a> {
    pub fn new(by: &'a GroupBy, reducer: Option<&'a Closure<'a>>) -> Result<Self> {
        let (views, aggregates, finisher) = match (reducer, by.pick.clone()) {
            (Some(reducer), _) => {
                let Aggregation { views, aggregates, finisher, .. } =
                    reducer.aggregation().map_err(|_| Error::bailout())?;
                (views, aggregates, Some(finisher))
            }
            (None, Some(Pick::Rows(aggregate))) => {
                (Vec::new(), vec![Aggregated { view: 0, fields: Vec::new(), aggregate }], None)
            }
            (None, Some(Pick::Summaries(outputs))) => {
                (Vec::new(), outputs.into_iter().map(|(_, output)| output).collect(), None)
            }
            (None, None) => return Err(Error::bailout()),
        };
        let mut states = Vec::<Aggregated>::new();
        let origin = |wanted: Aggregated| {
            let key = match (&by.key, &wanted.fields[..]) {
                (Some(names), [field]) => names.iter().position(|name| name == field),
                (names, fields) => (names.is_none() && fields.is_empty()).then_some(0),
            };
            if let (Some(key), 0, Aggregate::First) = (key, wanted.view, &wanted.aggregate) {
                return Origin::Key(key);
            }
            let serves = |state: &Aggregated| {
                (state.view, &state.fields) == (wanted.view, &wanted.fields)
                    && state.aggregate.shares_state(&wanted.aggregate)
            };
            let state = states.iter().position(serves).unwrap_or_else(|| {
                states.push(wanted.clone());
                states.len() - 1
            });
            Origin::State(state, wanted.aggregate)
        };
        let results = aggregates.into_iter().map(origin).collect();
        Ok(Self {
            by,
            key_count: by.key.as_ref().map_or(1, Vec::len),
            reducer,
            views,
            states,
            results,
            finisher,
        })
    }

    /// The partial aggregates in each part. Each row has the keys and then the states of a group,
    /// and is keyed by the position of the first row that it stands for.
    pub fn partial(
        &self,
        scratch: &Scratch,
        pipeline: &Pipeline,
        share: Option<Share>,
    ) -> Result<Vec<Vec<Block>>> {
        let (context, tables) = (scratch.context(), Mutex::new(Vec::new()));
        let (room, mut parts) = (
            exchange::room_per_thread(context).max(BLOCK_BYTES),
            share.map_or((MAX_PARTS, 0), |share| share.parts),
        );
        // Positions that lie close together are quicker to sort.
        let adds_rows = |link: &Link| link.step.may_add_rows();
        let has_source_positions =
            matches!(pipeline.source, Source::Rows(_)) && !pipeline.links.iter().any(adds_rows);
        let new_state = || {
            let table = Arc::new(Mutex::new(Partial::new(self)));
            tables.lock().push(table.clone());
            (
                table,
                Viewer::new(&self.views),
                share.map_or(0, |share| (share.number as i64) << POSITION_BITS),
            )
        };
        let work = |(table, viewer, position): &mut (Arc<Mutex<Partial>>, Viewer, i64),
                    mut stream: Stream| {
            let (table, mut flushed) = (&mut *table.lock(), Vec::new());
            // A worker has one thread, and so simply counts on.
            if share.is_none() {
                let start = stream.start().filter(|_| has_source_positions);
                *position =
                    start.map_or((stream.number as i64) << POSITION_BITS, |start| start as i64);
            }
            stream.each(|Batch { values, .. }| {
                self.update(table, viewer, &values, *position)?;
                *position += values.len() as i64;
                if table.is_full(room) {
                    flushed.push(table.flush(self, scratch, parts)?);
                }
                Ok(())
            })?;
            Ok(flushed)
        };
        let mut pieces = Vec::new();
        let flush_all = |parts| {
            let all = std::mem::take(&mut *tables.lock());
            context.run(&all, |table| table.lock().flush(self, scratch, parts))
        };
        drive(scratch, pipeline, Schedule::ANY, new_state, work, |flushed| {
            pieces.extend(flushed);
            // Each wave of a generator leaves its tables behind.
            if tables.lock().len() > context.threads() {
                pieces.extend(flush_all(parts)?);
            }
            Ok(())
        })?;
        if pieces.is_empty() && share.is_none() {
            let bytes: usize = tables.lock().iter().map(|table| table.lock().bytes()).sum();
            let busy =
                if bytes < BLOCK_BYTES || self.key_count == 0 { 1 } else { 4 * context.threads() };
            parts.0 = (bytes / CACHED_BYTES).max(busy).min(MAX_PARTS);
        }
        pieces.extend(flush_all(parts)?);
        Ok(exchange::gather(pieces, parts.0))
    }

    fn update(
        &self,
        table: &mut Partial,
        viewer: &mut Viewer,
        rows: &Column,
        position: i64,
    ) -> Result<()> {
        self.reducer.inspect(|reducer| reducer.show_rows(0, Subject::Items, rows));
        let groups = table.number(self.by.keys(rows)?, rows.len(), position);
        let (views, group_count) = (viewer.all(rows, groups)?, table.positions.len());
        for (state, accumulator) in self.states.iter().zip(&mut table.accumulators) {
            let (values, groups) = (&views[state.view].values(state)?, &views[state.view].groups);
            accumulator.update(Rows { values, groups, group_count, position })?;
        }
        Ok(())
    }
}

/// The groups that one thread has met.
struct Partial {
    table: GroupTable,
    /// The first key of each group, in pieces, for each column.
    keys: Vec<Vec<Column>>,
    key_bytes: usize,
    /// Of the first row of each group.
    positions: Vec<i64>,
    accumulators: Vec<Box<dyn Accumulator>>,
    rows: usize,
    /// While this is above 0, the table is not used.
    unprobed_rounds: usize,
    /// Whether equal keys are neighbours as a rule. Without the table, each batch then has groups of its
    /// own, and otherwise each row is one.
    is_clustered: bool,
    /// How many rows have joined a group that is older than the batch before theirs.
    late_rows: usize,
    known_before: u32,
}

impl Partial {
    fn new(operator: &HashAggregate) -> Self {
        Self {
            table: GroupTable::new(operator.key_count),
            keys: vec![Vec::new(); operator.key_count],
            key_bytes: 0,
            positions: Vec::new(),
            accumulators: operator
                .states
                .iter()
                .map(|state| state.aggregate.accumulator())
                .collect(),
            rows: 0,
            unprobed_rounds: 0,
            is_clustered: false,
            late_rows: 0,
            known_before: 0,
        }
    }

    /// The group of each of so many rows.
    fn number(&mut self, keys: Vec<Column>, rows: usize, position: i64) -> Vec<u32> {
        let known = self.positions.len();
        self.rows += rows;
        let (groups, firsts) = if self.unprobed_rounds > 0 && self.is_clustered {
            let (_, own) = GroupTable::of_all(&keys, rows);
            (own.iter().map(|group| known as u32 + group).collect(), first_rows(&own, 0))
        } else if self.unprobed_rounds > 0 {
            (Vec::from_iter(known as u32..(known + rows) as u32), Vec::from_iter(0..rows as u32))
        } else {
            let groups = self.table.number(&keys, rows);
            let old = std::mem::replace(&mut self.known_before, known as u32);
            if self.table.len() == known {
                self.late_rows += rows;
                return groups;
            }
            self.late_rows += groups.iter().filter(|&&group| group < old).count();
            let firsts = first_rows(&groups, known);
            (groups, firsts)
        };
        self.positions.extend(firsts.iter().map(|&row| position + i64::from(row)));
        for (pieces, keys) in self.keys.iter_mut().zip(keys) {
            let new = keys.take(&firsts).compact();
            self.key_bytes += new.bytes() + KEY_BYTES * firsts.len();
            pieces.push(new);
        }
        groups
    }

    fn bytes(&self) -> usize {
        self.key_bytes
            + self.accumulators.iter().map(|accumulator| accumulator.bytes()).sum::<usize>()
    }

    /// Whether most rows have keys that no other has. Two lookups of each would then be one too many.
    fn is_useless(&self) -> bool {
        self.positions.len() >= PROBED_GROUPS && 10 * self.positions.len() > 9 * self.rows
    }

    /// Whether a table of one batch would find nearly all the repeats that this one does.
    fn has_clusters(&self) -> bool {
        let repeats = self.rows - self.positions.len();
        self.positions.len() >= PROBED_GROUPS / 4
            && 8 * self.late_rows < repeats
            && 10 * repeats > self.rows
    }

    fn is_full(&self, room: usize) -> bool {
        self.is_useless() || self.has_clusters() || self.bytes() > room
    }

    fn flush(
        &mut self,
        operator: &HashAggregate,
        scratch: &Scratch,
        parts: (usize, u64),
    ) -> Result<Vec<Vec<Block>>> {
        let is_clustered = self.has_clusters();
        let fresh = if self.is_useless() || is_clustered { UNPROBED_ROUNDS } else { 0 };
        let unprobed_rounds = self.unprobed_rounds.checked_sub(1).unwrap_or(fresh);
        let Self { keys, positions, accumulators, .. } =
            std::mem::replace(self, Self { unprobed_rounds, is_clustered, ..Self::new(operator) });
        if positions.is_empty() {
            return Ok(Vec::new());
        }
        let keys = Vec::from_iter(keys.iter().map(Column::concat));
        let states =
            accumulators.into_iter().map(|accumulator| accumulator.states(positions.len()));
        let values = Column::from_items(keys.iter().cloned().chain(states).collect());
        exchange::split(
            scratch,
            &Batch { keys: Column::from_ints(positions), values },
            &keys,
            parts,
        )
    }
}

impl GroupOperator for HashAggregate<'_> {
    fn keys(&self, _: usize, rows: &Column) -> Result<Vec<Column>> {
        Ok(rows.as_items().ok_or_else(Error::bailout)?[..self.key_count].to_vec())
    }

    fn work(&self, scratch: &Scratch, sides: &[Part], is_placed: bool) -> Result<Vec<Block>> {
        let batch = sides[0].load(scratch.context(), 0..sides[0].rows.len(), Projection::ALL)?;
        let (Some(positions), Some(items)) = (batch.keys.as_ints(), batch.values.as_items()) else {
            return if batch.is_empty() { Ok(Vec::new()) } else { Err(Error::bailout()) };
        };
        let (keys, states) = items.split_at(self.key_count);
        let (groups, group_count) = &if self.key_count >= WIDE_KEY {
            number_mostly_unique(keys, batch.len())
        } else {
            let (table, groups) = GroupTable::of_all(keys, batch.len());
            (groups, table.len())
        };
        let group_count = *group_count;
        let mut firsts = first_rows(groups, 0);
        for (&group, row) in groups.iter().zip(0..) {
            let first = &mut firsts[group as usize];
            if positions[row as usize] < positions[*first as usize] {
                *first = row;
            }
        }
        let mut accumulators =
            Vec::from_iter(self.states.iter().map(|state| state.aggregate.accumulator()));
        for (accumulator, values) in accumulators.iter_mut().zip(states) {
            accumulator.merge(Rows { values, groups, group_count, position: 0 })?;
        }
        let results = self.results.iter().map(|origin| match origin {
            Origin::Key(key) => Ok(keys[*key].take(&firsts)),
            Origin::State(state, aggregate) => accumulators[*state].finish(aggregate, group_count),
        });
        let results = results.collect::<Result<Vec<_>>>()?;
        let (order, places) = self.by.arrange(keys, &batch.keys, &firsts);
        let places = is_placed.then_some(&places);
        let keys = self.by.kept_keys(keys, &firsts);
        let Some(closure) = &self.finisher else {
            let (Some(Pick::Summaries(outputs)), Some(keys)) = (&self.by.pick, keys) else {
                return keep_picked(scratch, &results[0], &order, places);
            };
            let summaries = Column::from_named(
                outputs.iter().map(|output| output.0.clone()).zip(results),
                group_count,
            );
            return keep_picked(scratch, &keys.with_fields(&summaries)?, &order, places);
        };
        closure.expect_calls(group_count);
        let results = Column::from_items(results);
        GroupCalls { closure, order: &order, places, keys }.run(
            scratch,
            |_| 1,
            &|groups| results.take(groups),
            &|_, error| error,
        )
    }
}

/// `picked` has a row, or a list of rows, for each group.
fn keep_picked(
    scratch: &Scratch,
    picked: &Column,
    order: &[u32],
    places: Option<&Column>,
) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    for groups in order.chunks(BLOCK_ROWS) {
        let (rows, sources) = match picked
            .as_lists()
            .and_then(|[offsets, items]| Some((offsets.as_ints()?, items)))
        {
            Some((offsets, items)) => {
                let members = |&group: &u32| {
                    (offsets[group as usize]..offsets[group as usize + 1])
                        .map(move |row| (row as u32, group))
                };
                let (rows, sources): (Vec<_>, _) = groups.iter().flat_map(members).unzip();
                (items.take(&rows), sources)
            }
            None => (picked.take(groups), groups.to_vec()),
        };
        exchange::keep(scratch, rows, &sources, places, &mut blocks)?;
    }
    Ok(blocks)
}
