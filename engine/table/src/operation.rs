//! Work on a table, described as data so that a back end can take it.

use rhaisin_closure::Closure;
use rhaisin_value::Value;

use crate::{Partitions, Table};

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

impl Operation<'_> {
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
