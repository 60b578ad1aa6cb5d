use rhaisin_closure::Closure;
use rhaisin_context::Context;
use rhaisin_table::{Block, Scratch, merge_values};
use rhaisin_value::{Column, Result};
use serde::{Deserialize, Serialize};

use super::{Part, by_parts};
use crate::rows::keys;
use crate::steps::{Joining, Picking, Reducing};
use crate::{Series, cluster};

/// A step that needs each key's rows together.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Grouping {
    Pick(Picking),
    Reduce(Reducing),
    Join(Joining),
}

impl Grouping {
    pub(crate) fn run(
        &self,
        scratch: &Scratch,
        reducer: Option<&Closure>,
        sides: Vec<Series>,
    ) -> Result<Series> {
        if let Some(cluster) = scratch.cluster() {
            return cluster::group(&cluster, self, reducer, &sides);
        }
        let whole: Vec<_> = sides.into_iter().map(Part::whole).collect();
        let blocks = match whole.last().is_some_and(|last| last.fits(scratch)) {
            true => self.work(scratch, reducer, &whole)?,
            false => merge_values(scratch, by_parts(scratch, self, reducer, whole)?)?,
        };
        Ok(Series::new(blocks))
    }

    pub(crate) fn keys(&self, side: usize, rows: &Column) -> Result<Column> {
        match self {
            Self::Pick(picking) => picking.keys(rows),
            Self::Reduce(reducing) => reducing.keys(rows),
            Self::Join(joining) => keys(rows, &joining.join.keys[side]),
        }
    }

    /// Makes fewer rows of a task's rows, such that the step gives the same result.
    pub(crate) fn thin(&self, context: &Context, columns: Vec<Column>) -> Result<Column> {
        match self {
            Self::Pick(picking) => picking.thin(context, columns),
            Self::Reduce(reducing) => reducing.tally(context, columns),
            Self::Join(_) => Ok(Column::concat(&columns)),
        }
    }

    /// For a part of each side, of which the last fits in memory. It fills one [`super::Output`]
    /// after another.
    pub(super) fn work(
        &self,
        scratch: &Scratch,
        reducer: Option<&Closure>,
        parts: &[Part],
    ) -> Result<Vec<Block>> {
        match self {
            Self::Pick(picking) => picking.pick(scratch, &parts[0]),
            Self::Reduce(reducing) => {
                reducing.reduce(scratch, reducer.expect("a reduce has a reducer"), &parts[0])
            }
            Self::Join(joining) => joining.join(scratch, &parts[0], &parts[1]),
        }
    }
}
