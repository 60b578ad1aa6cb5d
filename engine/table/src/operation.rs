//! Work on a table, described as data so that a back end can take it.

use rhaisin_closure::Closure;
use rhaisin_value::{Result, Value};

use crate::{Contents, Partitions, Run, Scratch, Table, cluster, local};

/// Makes a table from a table.
pub enum Operation<'a> {
    MapValues(Closure<'a>),
    Filter(Closure<'a>),
    Map(Closure<'a>),
    FlatMap(Closure<'a>),
    MapReduce { map: Closure<'a>, reduce: Box<Closure<'a>> },
    MapPartitions(Closure<'a>),
    Glom,
    Join(Table, Closure<'a>),
    Union(Table, Option<Closure<'a>>),
    SubtractByKey(Table),
    Sample { fraction: f64, seed: u64 },
    Repartition(Partitions),
}

/// Makes one value from a table.
pub enum Reduction<'a> {
    Reduce(Closure<'a>),
    Aggregate { zero: Value, add: Closure<'a>, merge: Box<Closure<'a>> },
}

/// One record for each field of the values. Values that are no maps are the column `value`.
pub fn describe(scratch: &Scratch, run: &Run) -> Result<Vec<Value>> {
    let morsel_rows = local::morsel_rows(run, crate::BLOCK_ROWS);
    let summaries = match scratch.cluster() {
        Some(cluster) => cluster::summaries(&cluster, run, morsel_rows)?,
        None => local::summaries(&scratch.context, run, morsel_rows)?,
    };
    Ok(local::describe(summaries, run.len()))
}

impl Reduction<'_> {
    pub(crate) fn apply(&self, scratch: &Scratch, source: &Contents) -> Result<Value> {
        let folding = local::Folding::of(self, source);
        let totals = match scratch.cluster() {
            Some(cluster) => cluster::totals(&cluster, &source.rows, folding, self.of_rows())?,
            None => folding.totals(&scratch.context, &source.rows, self.of_rows())?,
        };
        local::conclude(self, totals)
    }

    /// The closure that is given the rows.
    pub(crate) fn of_rows(&self) -> &Closure<'_> {
        let (Self::Reduce(closure) | Self::Aggregate { add: closure, .. }) = self;
        closure
    }
}

impl Operation<'_> {
    pub(crate) fn apply(&self, scratch: &Scratch, source: &Contents) -> Result<Contents> {
        let Contents { mut partitions, mut numbered, .. } = *source;
        match self {
            Self::Repartition(count) => partitions = *count,
            Self::Union(other, _) => numbered &= other.contents()?.numbered,
            Self::Map(_) | Self::FlatMap(_) | Self::MapReduce { .. } => numbered = false,
            _ => {}
        }
        let blocks = match scratch.cluster() {
            Some(cluster) => cluster::apply(&cluster, source, self)?,
            None => local::apply(scratch, source, self)?,
        };
        Ok(Contents { rows: scratch.settle(blocks)?, partitions, numbered })
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::MapValues(_) => "map_values",
            Self::Filter(_) => "filter",
            Self::Map(_) => "map",
            Self::FlatMap(_) => "flat_map",
            Self::MapReduce { .. } => "map_reduce",
            Self::MapPartitions(_) => "map_partitions",
            Self::Glom => "glom",
            Self::Join(..) => "join",
            Self::Union(..) => "union",
            Self::SubtractByKey(_) => "subtract_by_key",
            Self::Sample { .. } => "sample",
            Self::Repartition(_) => "repartition",
        }
    }

    pub(crate) fn can_run_in_place(&self) -> bool {
        matches!(
            self,
            Self::MapValues(_) | Self::Join(..) | Self::Union(..) | Self::SubtractByKey(_)
        )
    }

    /// Stands for the code that the operation runs, and is the same in every process.
    pub(crate) fn fingerprint(&self) -> u64 {
        match self {
            Self::MapValues(closure)
            | Self::Filter(closure)
            | Self::Map(closure)
            | Self::FlatMap(closure)
            | Self::MapPartitions(closure)
            | Self::Join(_, closure)
            | Self::Union(_, Some(closure)) => closure.fingerprint(),
            Self::MapReduce { map, reduce } => {
                map.fingerprint() ^ reduce.fingerprint().reverse_bits()
            }
            _ => 0,
        }
    }
}
