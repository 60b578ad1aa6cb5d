//! A cluster's persistent tables. No file changes once it is written: a write adds a version, whose
//! manifest names the blocks, old and new.

mod block_file;
mod leases;
mod manifest;
mod versions;
mod volume;
mod writing;

use std::sync::Arc;

pub(crate) use block_file::BlockFile;
pub(crate) use leases::Lease;
pub use leases::release_leases;
use rhaisin_store::persistent::{
    Condition, Edit, Header, Persistent, TableStore, changed_meanwhile, destroyed, in_table,
};
use rhaisin_store::{Contents, TableName};
use rhaisin_value::{Result, Value};
pub(crate) use versions::Store;
use versions::Version;
pub(crate) use volume::Listed;

use crate::Cluster;

#[derive(Clone)]
pub(crate) struct Tables {
    pub(crate) cluster: Arc<Cluster>,
    pub(crate) store: Arc<Store>,
}

struct Kept {
    tables: Tables,
    name: TableName,
    id: String,
}

impl Tables {
    fn latest(&self, name: &TableName) -> Result<Option<Arc<Version>>> {
        self.store.latest(name, &self.cluster).map_err(|error| in_table(name, error))
    }

    fn kept(&self, name: &TableName, id: &str) -> Box<dyn Persistent> {
        Box::new(Kept { tables: self.clone(), name: name.clone(), id: id.to_owned() })
    }
}

impl TableStore for Tables {
    fn names(&self) -> Result<Vec<TableName>> {
        self.store.names()
    }

    fn find(&self, name: &TableName) -> Result<Option<Box<dyn Persistent>>> {
        Ok(self.latest(name)?.map(|version| self.kept(name, &version.table)))
    }

    fn create(
        &self,
        name: &TableName,
        contents: &Contents,
        when: Condition,
    ) -> Result<(Box<dyn Persistent>, bool)> {
        let mut draft = self.draft(name, contents, None)?;
        loop {
            let old = self.latest(name)?;
            if let (Some(old), Condition::IfNew) = (&old, when) {
                return Ok((self.kept(name, &old.table), false));
            } else if let Some(table) = draft.commit(old.as_deref())? {
                return Ok((self.kept(name, &table), true));
            }
        }
    }

    fn remove(&self, name: &TableName) -> Result<()> {
        // Its folders go with the last lease on them, which this may be.
        let _leased = self.latest(name).unwrap_or_default();
        self.store.remove(name).map_err(|error| in_table(name, error))
    }
}

impl Kept {
    fn latest(&self) -> Result<Arc<Version>> {
        let version = self.tables.latest(&self.name)?;
        version.filter(|version| version.table == self.id).ok_or_else(|| destroyed(&self.name))
    }

    fn write_after(&self, old: &Version, new: &Contents) -> Result<bool> {
        Ok(self.tables.draft(&self.name, new, Some(old))?.commit(Some(old))?.is_some())
    }
}

impl Persistent for Kept {
    fn header(&self) -> Result<Header> {
        let Contents { ref rows, partitions, numbered, .. } = self.latest()?.contents;
        Ok(Header { rows: rows.len(), partitions, numbered })
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        self.latest()?.contents.rows.get(key, self.tables.cluster.scratch.context())
    }

    fn contents(&self) -> Result<(Contents, usize)> {
        self.latest().map(|version| (version.contents.clone(), version.number))
    }

    fn edit(&self, edit: &Edit) -> Result<Option<Value>> {
        loop {
            let old = self.latest()?;
            let mut new = old.contents.clone();
            let previous = edit.apply_to(&mut new, &self.tables.cluster.scratch)?;
            if new.rows.is(&old.contents.rows) || self.write_after(&old, &new)? {
                return Ok(previous);
            }
        }
    }

    fn replace(&self, new: &Contents, version: usize) -> Result<()> {
        let old = self.latest()?;
        let is_written = old.number == version && self.write_after(&old, new)?;
        if is_written { Ok(()) } else { Err(changed_meanwhile(&self.name)) }
    }

    fn destroy(&self) -> Result<()> {
        match self.tables.latest(&self.name) {
            Ok(Some(successor)) if successor.table != self.id => Ok(()),
            _ => self.tables.remove(&self.name),
        }
    }
}
