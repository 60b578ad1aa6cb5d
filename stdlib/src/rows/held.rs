//! Rows that have been made.

use rhai::Dynamic;
use rhaisin_context::Context;
use rhaisin_store::{Contents, Run};
use rhaisin_value::{Batch, Column, Error, Result, Value, counted, thousands};

use crate::Library;

#[derive(Clone)]
pub(crate) enum Held {
    /// Each item is `[key, value]`.
    Pairs(Contents),
    Values(Run),
}

/// Rhai's arrays take 16 bytes an item, and never spill to disk.
pub(crate) const MAX_LISTED: usize = 200_000_000;

pub(crate) fn too_long() -> Error {
    Error::new(format!("a list holds at most {} items", thousands(MAX_LISTED)))
        .with_help("a table holds more: use `parallelize`")
}

impl Held {
    pub(crate) fn len(&self) -> usize {
        self.run().len()
    }

    /// Its keys mean nothing unless the items are pairs.
    pub(crate) fn run(&self) -> &Run {
        let (Self::Pairs(Contents { rows, .. }) | Self::Values(rows)) = self;
        rows
    }

    pub(super) fn has_keys(&self) -> bool {
        matches!(self, Self::Pairs(_))
    }

    /// The items as a loop sees them, a column at a time.
    pub(crate) fn columns(&self) -> Box<dyn Iterator<Item = Result<Column>> + Send + Sync> {
        match self {
            Self::Pairs(contents) => {
                Box::new(contents.rows.batches().map(|batch| Ok(pairs(&batch?))))
            }
            Self::Values(run) => Box::new(run.columns()),
        }
    }

    /// One field of each row, as an array.
    pub(super) fn field(&self, library: &Library, name: &str) -> Result<Dynamic> {
        if self.len() > MAX_LISTED {
            return Err(too_long());
        }
        let (mut converter, mut items) = (library.host.converter(), Vec::with_capacity(self.len()));
        for rows in self.run().columns() {
            library.context.interrupt().check()?;
            items.extend(rows?.field(name)?.iter().map(|item| converter.dynamic(&item)));
        }
        Ok(items.into())
    }

    pub(super) fn get(&self, index: i64, context: &Context) -> Result<Value> {
        let length = self.len();
        let position = usize::try_from(if index < 0 { index + length as i64 } else { index });
        let Some(position) = position.ok().filter(|&position| position < length) else {
            return Err(Error::new(format!(
                "there is no row {index} among {}",
                counted(length, "row")
            )));
        };
        let (key, value) = self.run().row(position, context)?;
        Ok(if self.has_keys() { Value::pair(key, value) } else { value })
    }

    /// Whether verbs see its keys as a column.
    pub(crate) fn has_key_column(&self) -> bool {
        matches!(self, Self::Pairs(contents) if !contents.numbered)
    }
}

pub(crate) fn pairs(batch: &Batch) -> Column {
    Column::from_items(vec![batch.keys.clone(), batch.values.clone()])
}
