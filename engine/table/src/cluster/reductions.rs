//! Tasks that boil rows down, in the very morsels that one machine would use.

use rhaisin_closure::Closure;
use rhaisin_value::Result;
use serde::{Deserialize, Serialize};

use super::{Cluster, Desk, Task};
use crate::Run;
use crate::local::{self, Columns, Folding, Totals};

pub(crate) fn totals(
    cluster: &Cluster,
    run: &Run,
    folding: Folding,
    closure: &Closure,
) -> Result<Vec<Totals>> {
    let done = cluster.by_morsels(
        &[closure],
        &Fold(folding.clone()),
        run.blocks(),
        folding.morsel_rows,
    )?;
    Ok(done.into_iter().flat_map(|done| done.answer).collect())
}

pub(crate) fn summaries(cluster: &Cluster, run: &Run, morsel_rows: usize) -> Result<Vec<Columns>> {
    let done = cluster.by_morsels(&[], &Summarise { morsel_rows }, run.blocks(), morsel_rows)?;
    Ok(done.into_iter().flat_map(|done| done.answer).collect())
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Fold(Folding);

impl Task for Fold {
    type Answer = Vec<Totals>;

    fn perform(self, desk: &Desk, answer: &mut Self::Answer) -> Result<()> {
        *answer = self.0.totals(&desk.scratch.context, &desk.inputs[0], &desk.closures[0])?;
        Ok(())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Summarise {
    morsel_rows: usize,
}

impl Task for Summarise {
    type Answer = Vec<Columns>;

    fn perform(self, desk: &Desk, answer: &mut Self::Answer) -> Result<()> {
        *answer = local::summaries(&desk.scratch.context, &desk.inputs[0], self.morsel_rows)?;
        Ok(())
    }
}
