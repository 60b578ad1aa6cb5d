//! Small files at any location that Spark can reach.

use rhaisin_context::Interrupt;
use rhaisin_value::Result;
use serde::Deserialize;
use serde_json::json;

use super::Spark;

#[derive(Clone, PartialEq, Deserialize)]
pub(crate) struct Listed {
    pub(crate) name: String,
    /// In milliseconds since 1970.
    pub(crate) changed: u64,
}

impl Spark {
    /// A folder that does not exist is empty.
    pub(crate) fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        self.ask(json!({"do": "list", "folder": folder}), &[])?.result()
    }

    /// What [`Self::publish`] wrote, unless it has been removed.
    pub(crate) fn read_published(&self, folder: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.ask(json!({"do": "read", "folder": folder}), &[])?.blobs.pop())
    }

    /// Makes a folder with one file in a single step. Gives `false` if someone else was first.
    pub(crate) fn publish(&self, folder: &str, bytes: &[u8]) -> Result<bool> {
        self.interrupt.check()?;
        // Once it has begun, the caller must learn how it ended.
        let never = Interrupt::default();
        self.ask_until(&never, json!({"do": "publish", "folder": folder}), &[bytes])?.result()
    }

    /// The folder loses its name in one step, so that nobody sees a part of it.
    pub(crate) fn remove(&self, folder: &str) -> Result<()> {
        self.ask_until(&Interrupt::default(), json!({"do": "remove", "folder": folder}), &[])
            .map(drop)
    }
}
