//! What a catalog asks of the places that keep tables: the data folder, and a cluster's store.

use rhaisin_value::{Result, Value};

pub use crate::disk::layout::{count, damaged, seal_versioned, unseal_versioned};
pub use crate::disk::{Header, in_table};
pub use crate::rows::Edit;
pub use crate::table::{changed_meanwhile, destroyed};
use crate::{Contents, TableName};

/// A place that keeps tables by name.
pub trait TableStore: Send + Sync {
    /// The names that may have a table, in order.
    fn names(&self) -> Result<Vec<TableName>>;

    fn find(&self, name: &TableName) -> Result<Option<Box<dyn Persistent>>>;

    /// Writes a table under a name. Also tells whether `when` let it.
    fn create(
        &self,
        name: &TableName,
        contents: &Contents,
        when: Condition,
    ) -> Result<(Box<dyn Persistent>, bool)>;

    /// Takes away whatever has the name, even a damaged table.
    fn remove(&self, name: &TableName) -> Result<()>;
}

/// Each call is one transaction.
pub trait Persistent: Send + Sync {
    fn header(&self) -> Result<Header>;

    fn get(&self, key: &Value) -> Result<Option<Value>>;

    /// The rows as they are now, and a number that changes with every write.
    fn contents(&self) -> Result<(Contents, usize)>;

    fn edit(&self, edit: &Edit) -> Result<Option<Value>>;

    /// Replaces the rows, unless they have changed since `version`.
    fn replace(&self, new: &Contents, version: usize) -> Result<()>;

    fn destroy(&self) -> Result<()>;
}

/// When a table's contents are replaced.
#[derive(Clone, Copy)]
pub enum Condition {
    Always,
    IfNew,
    IfVersion(usize),
}
