//! Small files at any location that Spark can reach.

use std::sync::Arc;

use rhaisin_context::Interrupt;
use rhaisin_value::Result;
use serde_json::{Value as Json, json};

use super::{Reply, Spark};
use crate::store::Listed;

impl Spark {
    /// A folder that does not exist is empty.
    pub(crate) fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        self.ask(json!({"do": "list", "folder": folder}), &[])?.result()
    }

    /// What [`Self::publish`] wrote, unless it has been removed.
    pub(crate) fn read_published(&self, folder: &str) -> Result<Option<Arc<[u8]>>> {
        Ok(self.ask(json!({"do": "read", "folder": folder}), &[])?.blobs.pop())
    }

    /// Makes an empty file, or makes it again.
    pub(crate) fn touch(&self, file: &str) -> Result<()> {
        self.change(json!({"do": "touch", "folder": file}), &[]).map(drop)
    }

    /// Makes a folder with one file in a single step. Gives `false` if someone else was first.
    pub(crate) fn publish(&self, folder: &str, bytes: &[u8]) -> Result<bool> {
        self.interrupt.check()?;
        self.change(json!({"do": "publish", "folder": folder}), &[bytes])?.result()
    }

    /// The folder loses its name in one step, so that nobody sees a part of it.
    pub(crate) fn remove(&self, folder: &str) -> Result<()> {
        self.change(json!({"do": "remove", "folder": folder}), &[]).map(drop)
    }

    /// Once a change has begun, the caller must learn how it ended.
    fn change(&self, request: Json, blobs: &[&[u8]]) -> Result<Reply> {
        self.ask_until(&Interrupt::default(), request, blobs)
    }
}
