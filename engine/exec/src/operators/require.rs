//! Watches rows for the columns that an operator names. Any row may lack one, but not every row.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rhaisin_context::Context;
use rhaisin_store::Block;
use rhaisin_value::{Batch, Column, Error, Projection, Result, Shape, Text};
use serde::{Deserialize, Serialize};

/// Clones share what they have seen.
#[derive(Clone, Serialize, Deserialize)]
pub struct Requirement {
    columns: Vec<Text>,
    /// Who needs them. A copy in another process has none, as it sees too few rows to judge.
    #[serde(skip)]
    user: Option<String>,
    #[serde(skip)]
    seen: Arc<Seen>,
}

#[derive(Default)]
struct Seen {
    is_enough: AtomicBool,
    /// Those in the rows so far, once there has been a row.
    names: Mutex<Option<Shape>>,
}

/// Enough to find the name that was meant, without growing with the rows.
const KEPT_NAMES: usize = 2000;

impl Requirement {
    pub(crate) fn new(columns: &[Text], user: &str) -> Self {
        Self { columns: columns.to_vec(), user: Some(user.to_owned()), seen: Arc::default() }
    }

    pub(crate) fn see(&self, rows: &Column) -> Result<()> {
        if !self.seen.is_enough.load(Relaxed) {
            let mut names = Shape::default();
            rows.add_names(&mut names)?;
            self.see_names(&names);
        }
        Ok(())
    }

    /// Tells whether all the columns have been seen by now.
    pub fn see_names(&self, names: &Shape) -> bool {
        let mut seen = self.seen.names.lock();
        let seen = seen.get_or_insert_default();
        for name in names.names() {
            if seen.len() <= KEPT_NAMES || self.columns.contains(name) {
                seen.push(name.clone());
            }
        }
        let is_enough = self.columns.iter().all(|name| seen.contains(name));
        self.seen.is_enough.store(is_enough, Relaxed);
        is_enough
    }

    pub fn names_seen(&self) -> Option<Shape> {
        self.seen.names.lock().clone()
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (Some(user), Some(seen)) = (&self.user, self.names_seen()) else { return Ok(()) };
        let Some(missing) = self.columns.iter().find(|name| !seen.contains(name)) else {
            return Ok(());
        };
        let message = format!("{user} needs the column {:?}, which no row has", missing.as_str());
        Err(Error::new(message).with_help(seen.advice(missing)))
    }
}

/// The names that any of the rows has.
pub fn names_in(context: &Context, blocks: &[Block]) -> Result<Shape> {
    let bundles: Vec<_> = blocks.chunks(16).collect();
    let found = context.run(&bundles, |blocks| {
        let mut names = Shape::default();
        for block in *blocks {
            header(block)?.values.add_names(&mut names)?;
        }
        Ok(names)
    })?;
    Ok(found.iter().flat_map(Shape::names).cloned().collect())
}

/// The rows of a block, with no more of them read than shows their names.
pub(crate) fn header(block: &Block) -> Result<Batch> {
    block.resident().cloned().map_or_else(|| block.load(Projection::only(Some(&[Text::new()]))), Ok)
}
