//! Rows under new keys: each task sorts what it makes into runs, and the runs are merged.

use parking_lot::Mutex;
use rhaisin_closure::{Closure, Step};
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_summary::Summary;
use rhaisin_value::{
    Abbreviated, Batch, BatchBuilder, Cause, Column, Data, Error, Result, Value, nearest,
};
use serde::{Deserialize, Serialize};

use super::{Caller, ExactFold, Repeats, blame_pair, merge_runs};
use crate::scheduler::{Schedule, Stream, drive};
use crate::{NewKeys, Pipeline, Source, morsel_rows};

/// How much one thread sorts at a time.
const SORTED_BYTES: usize = 8 << 20;

const MIN_FOLDED_ROWS: usize = 64;

/// Makes a run of rows that come in any order.
pub struct Sorter<'a> {
    scratch: &'a Scratch,
    repeats: Repeats<&'a Closure<'a>>,
    /// The closure that gives the rows, if one does.
    maker: Option<&'a Closure<'a>>,
    /// For an [`ExactRekeying`], what all the values so far come to.
    total: Option<(Summary, ExactFold)>,
    pending: BatchBuilder,
    runs: Vec<Run>,
}

impl<'a> Sorter<'a> {
    pub fn new(scratch: &'a Scratch, repeats: Repeats<&'a Closure<'a>>) -> Self {
        let (pending, runs) = (BatchBuilder::default(), Vec::new());
        Self { scratch, repeats, maker: None, total: None, pending, runs }
    }

    #[inline]
    pub fn push(&mut self, key: Value, value: Value) -> Result<()> {
        self.pending.push(key, value)?;
        self.flush_if_full()
    }

    /// A sum of floats depends on where runs end, so they end just where [`Self::push`] would end
    /// them.
    fn append(&mut self, batch: &Batch) -> Result<()> {
        if batch.len() > 1 && self.pending.bytes_with(batch) > SORTED_BYTES {
            let halves = [0..batch.len() / 2, batch.len() / 2..batch.len()];
            return halves.into_iter().try_for_each(|half| self.append(&batch.slice(half)));
        }
        self.pending.append(batch);
        self.flush_if_full()
    }

    #[inline]
    fn flush_if_full(&mut self) -> Result<()> {
        if self.pending.bytes() > SORTED_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn finish(self) -> Result<Run> {
        let (scratch, repeats) = (self.scratch, self.repeats);
        scratch.coalesce(merge_runs(scratch, self.into_runs()?, repeats)?)
    }

    fn into_runs(mut self) -> Result<Vec<Run>> {
        self.flush()?;
        Ok(self.runs)
    }

    fn flush(&mut self) -> Result<()> {
        self.scratch.context().interrupt().check()?;
        let Batch { keys, values } = self.pending.finish();
        if let Some((summary, total)) = self.total.as_mut().filter(|_| !values.is_empty()) {
            let ints = Some(&values).filter(|all| all.as_ints().is_some() && are_plain(&keys));
            *total = total.and(ints.and_then(|ints| ExactFold::of(ints, *summary)), *summary)?;
        }
        let arrange = |column| match self.maker {
            Some(closure) => closure.arrange(column),
            None => column,
        };
        let batch = Batch { keys: arrange(keys), values: arrange(values) };
        let sorted = self.repeats.convert(Caller::new).sort(&batch)?;
        let mut blocks = Vec::new();
        self.scratch.keep_unmerged(&sorted, &mut blocks)?;
        self.runs.extend((!blocks.is_empty()).then(|| Run::new(blocks)));
        Ok(())
    }
}

/// How the rows of a table get new keys, whichever of its morsels a process has.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rekeying<F> {
    pub keys: NewKeys<F>,
    pub repeats: Repeats<F>,
    pub morsel_rows: usize,
}

impl<'a> Rekeying<&'a Closure<'a>> {
    pub(crate) fn new(
        pipeline: &Pipeline,
        keys: &NewKeys<&'a Closure<'a>>,
        reduce: Option<&'a Closure<'a>>,
    ) -> Result<Self> {
        let Source::Rows(rows) = &pipeline.source else { return Err(Error::bailout()) };
        let least = match reduce {
            _ if keys.closure().copied().into_iter().chain(reduce).any(Closure::prints) => {
                rows.len().max(1)
            }
            Some(_) => MIN_FOLDED_ROWS,
            None => 1,
        };
        let repeats = match keys {
            NewKeys::Field(_) => Repeats::Refuse,
            _ => reduce.map_or(Repeats::KeepLast, Repeats::Fold),
        };
        Ok(Self { keys: keys.clone(), repeats, morsel_rows: morsel_rows(rows, least) })
    }

    pub fn closures(&self) -> impl Iterator<Item = &'a Closure<'a>> {
        self.keys.closure().copied().into_iter().chain(self.repeats.closure())
    }

    /// Sorted runs, in none of which a key repeats.
    pub fn runs(&self, scratch: &Scratch, pipeline: &Pipeline) -> Result<Vec<Run>> {
        let rows = if let Source::Rows(rows) = &pipeline.source { rows.len() } else { 0 };
        self.closures().for_each(|closure| closure.expect_calls(rows));
        let new_keys = || {
            self.keys
                .convert(|closure, _| Ok(Caller::new(closure)))
                .expect("a caller is always made")
        };
        let work = |keys: &mut NewKeys<Caller>, mut stream: Stream| {
            let (pending, maker) = (
                BatchBuilder::with_capacity(rows.min(self.morsel_rows)),
                self.keys.closure().copied(),
            );
            let mut sorter = Sorter { pending, maker, ..Sorter::new(scratch, self.repeats) };
            stream.each(|batch| {
                Ok(match keys {
                    NewKeys::Pair(caller) => add_pairs(caller, &batch, false, &mut sorter),
                    NewKeys::Pairs(caller) => add_pairs(caller, &batch, true, &mut sorter),
                    NewKeys::Field(name) => add_by_field(name, batch.values, &mut sorter),
                }?)
            })?;
            sorter.into_runs()
        };
        let (schedule, mut all) =
            (Schedule { rows: Some(self.morsel_rows), ..Schedule::ANY }, Vec::new());
        drive(scratch, pipeline, schedule, new_keys, work, |runs| {
            all.extend(runs);
            Ok(())
        })?;
        Ok(all)
    }
}

/// A `map_reduce` that takes the sum, the least or the greatest of each key's integers. If the keys
/// [are plain](are_plain), neither the order nor the cuts can show, so its rows need not be counted first.
#[derive(Clone, Copy)]
pub struct ExactRekeying<'a> {
    pub map: &'a Closure<'a>,
    pub reduce: &'a Closure<'a>,
    pub summary: Summary,
}

pub enum Rekeyed {
    Done(Vec<Block>),
    /// The order or the cuts could have shown, and these are the rows of the pipeline.
    Gathered(Vec<Block>),
}

impl ExactRekeying<'_> {
    /// The result, and the total of all values, which tells whether a sum could overflow. Gives `None` if
    /// one could, a value is no integer, or a key is not plain.
    pub fn run(
        &self,
        scratch: &Scratch,
        pipeline: &Pipeline,
    ) -> Result<Option<(Vec<Block>, ExactFold)>> {
        let (runs, total) = match self.runs(scratch, pipeline) {
            Err(error) if matches!(error.cause(), Cause::Bailout) => return Ok(None),
            outcome => outcome?,
        };
        Ok(Some((merge_runs(scratch, runs, Repeats::Fold(self.reduce))?, total)))
    }

    fn runs(&self, scratch: &Scratch, pipeline: &Pipeline) -> Result<(Vec<Run>, ExactFold)> {
        let &Self { map, reduce, summary } = self;
        let new_sorter = || Sorter {
            maker: Some(map),
            total: Some((summary, ExactFold::Nothing)),
            ..Sorter::new(scratch, Repeats::Fold(reduce))
        };
        // A sorter goes on from morsel to morsel, as short runs would leave more to merge.
        let idle = Mutex::new(Vec::new());
        let work = |caller: &mut Caller, mut stream: Stream| {
            let mut sorter = idle.lock().pop().unwrap_or_else(new_sorter);
            stream.each(|batch| Ok(add_pairs(caller, &batch, true, &mut sorter)?))?;
            // The first few values show at little cost whether they are integers.
            if sorter.runs.is_empty() {
                sorter.flush()?;
            }
            idle.lock().push(sorter);
            Ok(())
        };
        drive(scratch, pipeline, Schedule::ANY, || Caller::new(map), work, Ok)?;

        let flush = |(): &mut (), mut sorter: Sorter| {
            sorter.flush().map(|()| (sorter.runs, sorter.total.map(|(_, total)| total)))
        };
        let (mut all, mut total) = (Vec::new(), ExactFold::Nothing);
        for flushed in scratch.context().outcomes(idle.into_inner().into_iter(), || (), flush) {
            let (runs, more) = flushed?;
            all.extend(runs);
            total = total.and(more, summary)?;
        }
        Ok((all, total))
    }
}

/// Whether equal keys are alike too. Of `1` and `1.0`, or `"a"` and `'a'`, the first is kept.
fn are_plain(keys: &Column) -> bool {
    fn is_plain(key: &Value) -> bool {
        match key {
            Value::Array(items) => items.iter().all(is_plain),
            _ => matches!(key, Value::Unit | Value::Bool(_) | Value::Int(_) | Value::Str(_)),
        }
    }
    match keys.data() {
        Data::Bools(_) | Data::Ints(_) | Data::Texts(_) | Data::Dictionary { .. } => true,
        Data::Arrays(places) => places.iter().all(are_plain),
        _ => keys.iter().all(|key| is_plain(&key)),
    }
}

fn add_pairs(
    caller: &mut Caller,
    batch: &Batch,
    gives_many: bool,
    sorter: &mut Sorter,
) -> Result<()> {
    let (arguments, mut waiting) = (caller.arguments([&batch.keys, &batch.values]), 0..batch.len());
    let [keys, values] = arguments.clone();
    let scanned = Batch { keys, values };
    while let Some(step) = caller.runner.pairs(&scanned, gives_many, &mut waiting) {
        match step {
            Step::Done(pairs) => sorter.append(&pairs)?,
            Step::Left(left) => {
                for row in left {
                    let blame = |error| blame_pair(error, batch, row);
                    let result = caller.call(&arguments, row).map_err(blame)?;
                    let pairs = match &result {
                        pair if !gives_many => std::slice::from_ref(pair),
                        Value::Array(pairs) => pairs,
                        Value::Unit => &[],
                        _ => return Err(blame(wrong_shape(&result, gives_many))),
                    };
                    for pair in pairs {
                        let (key, value) = pair
                            .as_pair()
                            .ok_or_else(|| blame(wrong_shape(&result, gives_many)))?;
                        sorter.pending.push(key.clone(), value.clone()).map_err(blame)?;
                        sorter.flush_if_full()?;
                    }
                }
            }
        }
    }
    Ok(())
}

#[cold]
fn wrong_shape(result: &Value, gives_many: bool) -> Error {
    let (expected, help) = match gives_many {
        false => ("a pair `[key, value]`", "to keep the keys, use `map_values`"),
        true => ("an array of pairs", "a single pair is written `[[key, value]]`"),
    };
    let result = Abbreviated(result, 80);
    Error::new(format!("the closure must return {expected}, but returned {result}")).with_help(help)
}

fn add_by_field(name: &str, values: Column, sorter: &mut Sorter) -> Result<()> {
    match values.field(name) {
        Ok(keys)
            if keys.suits_keys()
                && keys.validity().is_none()
                && !matches!(keys.data(), Data::Nulls(_) | Data::Mixed(_)) =>
        {
            sorter.append(&Batch { keys, values })
        }
        _ => values.iter().try_for_each(|row| sorter.push(key_of(&row, name)?, row)),
    }
}

fn key_of(row: &Value, column: &str) -> Result<Value> {
    let missing =
        || Error::new(format!("the row {} has no {column:?} to be its key", Abbreviated(row, 80)));
    let Value::Record(record) = row else { return Err(missing()) };
    match record.get(column) {
        Some(Value::Unit) => Err(missing()),
        Some(key) => Ok(key.clone()),
        None => {
            let names: Vec<&str> = record.iter().map(|(name, _)| name.as_str()).collect();
            Err(missing().with_help(match nearest(column, names.iter().copied()) {
                Some(nearest) => format!("did you mean {nearest:?}?"),
                None => format!("its columns are {}", names.join(", ")),
            }))
        }
    }
}
