//! A handle to a table, whichever place holds its rows.

use std::fmt;
use std::sync::Arc;

use parking_lot::RwLock;
use rhaisin_value::{Error, Result, Value, check_key, check_value};

use crate::persistent::Persistent;
use crate::rows::Edit;
use crate::{Partitions, Run, Scratch, TableName};

/// A handle to a table. Clones see each other's writes.
#[derive(Clone)]
pub struct Table {
    pub(crate) shared: Arc<Shared>,
    /// Whether the operations that can do so put their result in this table.
    pub in_place: bool,
}

pub(crate) struct Shared {
    name: TableName,
    scratch: Arc<Scratch>,
    home: Home,
}

enum Home {
    /// `None` once destroyed.
    Temporary(RwLock<Option<Contents>>),
    Persistent(Box<dyn Persistent>),
    /// What a closure sees of a table that it captured.
    Frozen {
        contents: Contents,
        persistent: bool,
    },
}

/// All that a table holds at one moment.
#[derive(Clone)]
pub struct Contents {
    pub rows: Run,
    pub partitions: Partitions,
    /// Whether the keys are mere row numbers, which a file need not repeat.
    pub numbered: bool,
    /// The file whose rows they number. It is not stored, and each reading has its own.
    pub origin: Option<Arc<str>>,
}

impl Table {
    pub(crate) fn temporary(name: TableName, scratch: &Arc<Scratch>, contents: Contents) -> Self {
        Self::new(name, scratch, Home::Temporary(RwLock::new(Some(contents))))
    }

    pub(crate) fn persistent(
        name: TableName,
        scratch: &Arc<Scratch>,
        stored: Box<dyn Persistent>,
    ) -> Self {
        Self::new(name, scratch, Home::Persistent(stored))
    }

    fn new(name: TableName, scratch: &Arc<Scratch>, home: Home) -> Self {
        Self { shared: Arc::new(Shared { name, scratch: scratch.clone(), home }), in_place: false }
    }

    /// A read-only view of the table as it is now.
    pub fn frozen(&self) -> Result<Self> {
        let view =
            Self::view(self.name().clone(), self.scratch(), self.contents()?, self.is_persistent());
        Ok(Self { in_place: self.in_place, ..view })
    }

    /// A read-only table that no catalog lists.
    pub fn view(
        name: TableName,
        scratch: &Arc<Scratch>,
        contents: Contents,
        persistent: bool,
    ) -> Self {
        Self::new(name, scratch, Home::Frozen { contents, persistent })
    }

    pub fn name(&self) -> &TableName {
        &self.shared.name
    }

    pub fn is_persistent(&self) -> bool {
        matches!(self.shared.home, Home::Persistent(_) | Home::Frozen { persistent: true, .. })
    }

    pub fn storage_type(&self) -> &'static str {
        if self.is_persistent() { "LMDB" } else { "IN_MEMORY" }
    }

    fn scratch(&self) -> &Arc<Scratch> {
        &self.shared.scratch
    }

    pub fn contents(&self) -> Result<Contents> {
        self.inspect(Contents::clone, |stored| Ok(stored.contents()?.0))
    }

    pub fn count(&self) -> Result<usize> {
        self.inspect(|contents| contents.rows.len(), |stored| Ok(stored.header()?.rows))
    }

    pub fn partitions(&self) -> Result<Partitions> {
        self.inspect(|contents| contents.partitions, |stored| Ok(stored.header()?.partitions))
    }

    pub fn get(&self, key: &Value) -> Result<Option<Value>> {
        check_key(key)?;
        let context = &self.scratch().context;
        self.inspect(|contents| contents.rows.get(key, context), |stored| Ok(stored.get(key)))?
    }

    fn inspect<T>(
        &self,
        in_memory: impl FnOnce(&Contents) -> T,
        on_disk: impl FnOnce(&dyn Persistent) -> Result<T>,
    ) -> Result<T> {
        match &self.shared.home {
            Home::Temporary(lock) => lock.read().as_ref().map(in_memory).ok_or_else(|| self.gone()),
            Home::Persistent(stored) => on_disk(&**stored),
            Home::Frozen { contents, .. } => Ok(in_memory(contents)),
        }
    }

    pub fn put(&self, key: &Value, value: &Value) -> Result<()> {
        check_row(key, value)?;
        self.edit(&Edit::Put(key, value)).map(drop)
    }

    /// Gives the value that is there already, if any.
    pub fn put_if_absent(&self, key: &Value, value: &Value) -> Result<Option<Value>> {
        check_row(key, value)?;
        self.edit(&Edit::PutIfAbsent(key, value))
    }

    /// `overlay` lays new rows over old ones where they lie, if many are on a cluster.
    pub fn put_all(&self, rows: &Run, overlay: &dyn Fn(&Run, &Run) -> Result<Run>) -> Result<()> {
        self.edit(&Edit::PutAll(rows, overlay)).map(drop)
    }

    pub fn delete(&self, key: &Value) -> Result<Option<Value>> {
        check_key(key)?;
        self.edit(&Edit::Delete(key))
    }

    fn edit(&self, edit: &Edit) -> Result<Option<Value>> {
        let mut guard = match &self.shared.home {
            Home::Temporary(lock) => lock.write(),
            Home::Persistent(stored) => return stored.edit(edit),
            Home::Frozen { .. } => return Err(self.read_only()),
        };
        edit.apply_to(guard.as_mut().ok_or_else(|| self.gone())?, self.scratch())
    }

    /// Replaces the contents with what `compute` makes of them, wholly or not at all.
    pub fn update(&self, compute: impl FnOnce(&Contents) -> Result<Contents>) -> Result<()> {
        match &self.shared.home {
            Home::Temporary(lock) => {
                let old = self.contents()?;
                let new = compute(&old)?;
                match lock.write().as_mut() {
                    Some(current) if current.rows.is(&old.rows) => *current = new,
                    Some(_) => return Err(changed_meanwhile(self.name())),
                    None => return Err(self.gone()),
                }
                Ok(())
            }
            Home::Persistent(stored) => {
                let (old, version) = stored.contents()?;
                stored.replace(&compute(&old)?, version)
            }
            Home::Frozen { .. } => Err(self.read_only()),
        }
    }

    pub(crate) fn destroy(&self) -> Result<()> {
        match &self.shared.home {
            Home::Temporary(lock) => *lock.write() = None,
            Home::Persistent(stored) => stored.destroy()?,
            Home::Frozen { .. } => return Err(self.read_only()),
        }
        Ok(())
    }

    fn gone(&self) -> Error {
        destroyed(self.name())
    }

    fn read_only(&self) -> Error {
        Error::new(format!("a closure can read the table {}, but not change it", self.name()))
            .with_help("return the rows from the closure, and `put_all` the result")
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, namespace, name) =
            (self.storage_type(), self.name().namespace(), self.name().name());
        write!(f, "storage_type: {kind}, namespace: {namespace}, name: {name}, ")?;
        match self.partitions() {
            Ok(partitions) => {
                write!(
                    f,
                    "partitions: {}, in_place_computing: {}",
                    partitions.count(),
                    self.in_place
                )
            }
            Err(error) => write!(f, "{error}"),
        }
    }
}

fn check_row(key: &Value, value: &Value) -> Result<()> {
    check_key(key)?;
    let key = rhaisin_value::Abbreviated(key, 80);
    check_value(value).map(drop).map_err(|error| error.within(format_args!("key {key}")))
}

pub fn destroyed(name: &TableName) -> Error {
    Error::new(format!("the table {name} has been destroyed"))
}

pub fn changed_meanwhile(name: &TableName) -> Error {
    Error::new(format!("the table {name} was changed while this operation ran on it in place"))
        .with_help("the operation wrote nothing; run it again")
}
