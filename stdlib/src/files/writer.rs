//! Rows as one file, written here or by an executor.

use rhaisin_formats::{Output, expand_home};
use rhaisin_table::cluster::{Desk, Shard, Task};
use rhaisin_table::{Block, Run, Scratch};
use rhaisin_value::{Batch, Column, Record, Result, Shape, Text, Value};
use serde::{Deserialize, Serialize};

use super::{Format, check_seen};

#[derive(Serialize, Deserialize)]
pub(crate) struct Writer {
    pub(crate) path: String,
    pub(crate) format: Format,
    pub(crate) include_key: bool,
}

impl Writer {
    pub(crate) fn write(self, scratch: &Scratch, blocks: &[Block]) -> Result<()> {
        let Self { path, format, include_key } = self;
        if let Some(cluster) = scratch.cluster() {
            // An executor may have another home.
            let path = expand_home(&path).to_string_lossy().into_owned();
            let task = Self { path, format, include_key };
            return cluster.run(&[], [(task, vec![Shard::whole(blocks)])]).map(drop);
        }
        let to_column =
            move |batch: Batch| if include_key { with_keys(&batch) } else { batch.values };
        let (rows, mut file) = (Run::new(blocks.to_vec()), Output::create(&path)?);
        let columns = || Box::new(rows.batches().map(move |batch| batch.map(to_column))) as _;
        format.write(scratch.context(), &columns, &mut file)?;
        file.commit()
    }
}

impl Task for Writer {
    type Answer = ();

    fn perform(self, desk: &Desk, (): &mut ()) -> Result<()> {
        check_seen(desk, self.path.as_ref(), false)?;
        self.write(desk.scratch, desk.inputs[0].blocks())
    }
}

fn with_keys(batch: &Batch) -> Column {
    if let Some((shape, fields)) = batch.values.as_fields() {
        let fields = std::iter::once(&batch.keys).chain(fields).cloned().collect();
        return Column::from_fields(keyed_shape(shape), fields);
    }
    let plain: Shape = ["key", "value"].into_iter().collect();
    let row = |(key, value): (Value, Value)| match value {
        Value::Record(record) => {
            let values = std::iter::once(key).chain(record.values().iter().cloned());
            Record::new(keyed_shape(record.shape()), values).into()
        }
        other => Value::from(Record::new(plain.clone(), [key, other])),
    };
    batch.keys.iter().zip(batch.values.iter()).map(row).collect()
}

/// The key's column gives way to a field of the same name.
fn keyed_shape(shape: &Shape) -> Shape {
    let mut name = Text::from("key");
    while shape.contains(&name) {
        name.push('_');
    }
    std::iter::once(name).chain(shape.names().cloned()).collect()
}
