//! Keying the rows of a file by one of their columns.

use rhaisin_table::cluster::{Desk, Task};
use rhaisin_table::{Repeats, Run, Scratch, Sorter};
use rhaisin_value::{Abbreviated, Error, Result, Value};
use serde::{Deserialize, Serialize};

use crate::nearest;

pub(super) fn keyed_by(scratch: &Scratch, rows: &Run, column: &str) -> Result<Run> {
    if let Some(cluster) = scratch.cluster() {
        let shards = cluster.shards(rows.blocks(), 1)?.into_iter();
        let done = cluster.run(&[], shards.map(|shard| (KeyBy(column.to_owned()), vec![shard])))?;
        let runs = done.into_iter().flat_map(|done| done.outputs).map(Run::new);
        return cluster.merge(runs.collect(), Repeats::Refuse).map(Run::new);
    }
    let mut sorter = Sorter::new(scratch, Repeats::Refuse);
    for batch in rows.batches() {
        for row in batch?.values.iter() {
            sorter.push(key_of(&row, column)?, row)?;
        }
    }
    sorter.finish()
}

#[derive(Serialize, Deserialize)]
pub(super) struct KeyBy(String);

impl Task for KeyBy {
    type Answer = ();

    fn perform(self, desk: &Desk, (): &mut ()) -> Result<()> {
        keyed_by(desk.scratch, &desk.inputs[0], &self.0)
            .map(|run| desk.output(run.blocks().to_vec()))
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
