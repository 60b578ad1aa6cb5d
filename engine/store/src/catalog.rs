//! Tables by name, and the job that new ones belong to.

use std::path::Path;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rhaisin_context::Context;
use rhaisin_value::{Error, Result};
use wildmatch::WildMatch;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::disk::DataFolder;
use crate::name::check_name;
use crate::persistent::{Condition, TableStore};
use crate::table::Shared;
use crate::{Contents, Partitions, Run, Scratch, Table, TableName};

pub struct Catalog {
    scratch: Arc<Scratch>,
    /// An executor has none.
    folder: Option<Arc<DataFolder>>,
    job: Mutex<Job>,
    temporary: Mutex<Temporary>,
}

struct Job {
    id: String,
    naming: Naming,
    names_made: usize,
    placement: Placement,
}

/// Where a job's persistent tables lie.
#[derive(Clone)]
pub enum Placement {
    DataFolder,
    /// A cluster need not have a store.
    Cluster(Option<Arc<dyn TableStore>>),
}

/// Where operations run, and persistent tables lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WorkMode {
    Standalone,
    Cluster,
}

/// How the result of an operation is named.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Numbered,
    /// After its source and its closure, so that a loop's results have the same names in each run.
    IterAware,
}

#[derive(Default)]
struct Temporary {
    /// Oldest first. A table with a generated name goes with its last handle.
    all: Vec<Weak<Shared>>,
    /// Those that a script named, and so can ask for again.
    named: Vec<Table>,
}

#[derive(Clone, Copy)]
pub struct OpenOptions {
    pub persistent: bool,
    /// Whose persistent tables, if not the job's.
    pub mode: Option<WorkMode>,
    pub partitions: Partitions,
    pub create_if_missing: bool,
    pub error_if_exist: bool,
}

const DEFAULT_JOB: &str = "default";

impl Catalog {
    /// Without `keeps_tables`, the folder only takes what spills.
    pub fn new(context: Arc<Context>, data_folder: &Path, keeps_tables: bool) -> Self {
        let (id, placement) = (DEFAULT_JOB.to_owned(), Placement::DataFolder);
        let job = Job { id, naming: Naming::Numbered, names_made: 0, placement };
        let folder = keeps_tables.then(|| DataFolder::new(data_folder, context.clone()).into());
        Self {
            scratch: Arc::new(Scratch::new(context, data_folder.to_owned())),
            folder,
            job: Mutex::new(job),
            temporary: Mutex::default(),
        }
    }

    pub fn scratch(&self) -> &Arc<Scratch> {
        &self.scratch
    }

    /// Lets go of the files and the disk that no result needs, as it may be days until the next use.
    pub fn rest(&self) {
        self.folder.iter().for_each(|folder| folder.rest());
        self.scratch.spill.rest();
    }

    /// `place` is asked last, as it may take long.
    pub fn start_job(
        &self,
        id: Option<&str>,
        naming: Naming,
        place: impl FnOnce() -> Result<Placement>,
    ) -> Result<()> {
        let id = id.unwrap_or(DEFAULT_JOB);
        check_name(id, "job id")?;
        let placement = place()?;
        let mut job = self.job.lock();
        (job.id, job.naming, job.placement) = (id.to_owned(), naming, placement);
        Ok(())
    }

    /// The job's id, which is also the default namespace.
    pub fn job_id(&self) -> String {
        self.job.lock().id.clone()
    }

    pub fn work_mode(&self) -> WorkMode {
        match self.job.lock().placement {
            Placement::DataFolder => WorkMode::Standalone,
            Placement::Cluster(_) => WorkMode::Cluster,
        }
    }

    /// Forgets the job and the temporary tables.
    pub fn reset(&self) {
        *self.temporary.lock() = Temporary::default();
        let mut job = self.job.lock();
        (job.id, job.naming) = (DEFAULT_JOB.to_owned(), Naming::Numbered);
        job.placement = Placement::DataFolder;
    }

    /// Opens a table, or creates an empty one.
    pub fn open(&self, name: &TableName, options: OpenOptions) -> Result<Table> {
        if let Some(table) = self.check_existence(name, options)? {
            return Ok(table);
        }
        if options.persistent
            && options.mode.is_none()
            && self.work_mode() == WorkMode::Cluster
            && self.folder.as_ref().is_some_and(|here| here.find(name).is_ok_and(|t| t.is_some()))
        {
            self.scratch.context.notice(&format!(
                "the table {name} is new in the cluster's store; `#{{mode: WorkMode::STANDALONE}}` opens this machine's"
            ));
        }
        let (rows, partitions) = (Run::default(), options.partitions);
        let contents = Contents { rows, partitions, numbered: false, origin: None };
        self.write(name, contents, options, Condition::IfNew)
    }

    /// Makes a table of these contents, in place of any other of that name.
    pub fn create(&self, name: &TableName, rows: Contents, options: OpenOptions) -> Result<Table> {
        self.check_existence(name, options)?;
        let condition = if options.error_if_exist { Condition::IfNew } else { Condition::Always };
        self.write(name, rows, options, condition)
    }

    /// Makes a temporary table with a name that starts with `origin`.
    pub fn create_unnamed(&self, origin: &str, namespace: &str, rows: Contents) -> Result<Table> {
        Ok(self.register(self.new_name(origin, namespace)?, rows))
    }

    pub fn new_name(&self, origin: &str, namespace: &str) -> Result<TableName> {
        TableName::new(&self.job.lock().next_name(origin), namespace)
    }

    fn check_existence(&self, name: &TableName, options: OpenOptions) -> Result<Option<Table>> {
        let found = match options.persistent {
            true => self.find(&*self.store(options.mode)?, name)?,
            false => self.temporary_tables().into_iter().rfind(|table| table.name() == name),
        };
        match found {
            Some(_) if options.error_if_exist => Err(exists(name)),
            None if !options.create_if_missing => {
                let kind = if options.persistent { "persistent" } else { "temporary" };
                Err(Error::new(format!("there is no {kind} table {name}"))
                    .with_help("`tables()` lists the tables that there are"))
            }
            found => Ok(found),
        }
    }

    fn write(
        &self,
        name: &TableName,
        contents: Contents,
        options: OpenOptions,
        condition: Condition,
    ) -> Result<Table> {
        if options.persistent {
            return match self.store(options.mode)?.create(name, &contents, condition)? {
                (_, false) if options.error_if_exist => Err(exists(name)),
                (stored, _) => Ok(Table::persistent(name.clone(), &self.scratch, stored)),
            };
        }
        let rows = self.scratch.coalesce(contents.rows.blocks().to_vec())?;
        let contents = Contents { rows, ..contents };
        let known = self.temporary.lock().named.iter().find(|table| table.name() == name).cloned();
        if let Some(table) = known {
            return table.update(|_| Ok(contents)).map(|()| table);
        }
        let table = self.register(name.clone(), contents);
        self.temporary.lock().named.push(table.clone());
        Ok(table)
    }

    /// Makes a temporary table that goes with its last handle.
    pub fn register(&self, name: TableName, contents: Contents) -> Table {
        let table = Table::temporary(name, &self.scratch, contents);
        let all = &mut self.temporary.lock().all;
        if all.len() == all.capacity() {
            all.retain(|table| table.strong_count() > 0);
            all.reserve(all.len());
        }
        all.push(Arc::downgrade(&table.shared));
        table
    }

    fn store(&self, mode: Option<WorkMode>) -> Result<Arc<dyn TableStore>> {
        match (mode, self.job.lock().placement.clone(), &self.folder) {
            (_, _, None) => {
                Err(Error::new("a closure on a cluster cannot open or save persistent tables")
                    .with_help("open the table before the closure, which can then read it"))
            }
            (Some(WorkMode::Cluster), Placement::DataFolder, _) => Err(Error::new("this job has no cluster")
                .with_help("start one with `init(job_id, WorkMode::CLUSTER)`")),
            (None | Some(WorkMode::Cluster), Placement::Cluster(store), _) => store.ok_or_else(|| {
                Error::new("this cluster has no store for persistent tables").with_help(
                    "set `RHAISIN_CLUSTER_STORE`, or the option `store` of `init`, to a location that every executor can reach",
                )
            }),
            (_, _, Some(folder)) => Ok(folder.clone()),
        }
    }

    fn find(&self, store: &dyn TableStore, name: &TableName) -> Result<Option<Table>> {
        Ok(store.find(name)?.map(|stored| Table::persistent(name.clone(), &self.scratch, stored)))
    }

    fn temporary_tables(&self) -> Vec<Table> {
        let temporary = self.temporary.lock();
        let live = temporary.all.iter().filter_map(Weak::upgrade);
        live.map(|shared| Table { shared, in_place: false }).collect()
    }

    /// The persistent tables by name, then the temporary ones by age. One that cannot be opened
    /// does not hide the others.
    pub fn list(&self, mode: Option<WorkMode>) -> Result<Vec<Table>> {
        let mut tables = Vec::new();
        // A job on a cluster may have no store.
        if let Some(store) =
            self.store(mode).map(Some).or_else(|e| mode.map_or(Ok(None), |_| Err(e)))?
        {
            for name in store.names()? {
                match self.find(&*store, &name) {
                    Ok(table) => tables.extend(table),
                    Err(error) => self.scratch.context.notice(&error.to_string()),
                }
            }
        }
        tables.extend(self.temporary_tables());
        Ok(tables)
    }

    pub fn destroy(&self, table: &Table) -> Result<()> {
        table.destroy()?;
        let mut temporary = self.temporary.lock();
        temporary.all.retain(|other| other.as_ptr() != Arc::as_ptr(&table.shared));
        temporary.named.retain(|other| !Arc::ptr_eq(&other.shared, &table.shared));
        Ok(())
    }

    /// Destroys the tables of a namespace whose names match a pattern with `*` and `?`.
    pub fn cleanup(&self, pattern: &str, namespace: &str, persistent: bool) -> Result<()> {
        check_name(&pattern.replace(['*', '?'], "_"), "pattern of table names")?;
        check_name(namespace, "namespace")?;
        let pattern = WildMatch::new(pattern);
        let matches = |n: &TableName| n.namespace() == namespace && pattern.matches(n.name());
        if persistent {
            let store = self.store(None)?;
            return store
                .names()?
                .into_iter()
                .filter(matches)
                .try_for_each(|name| store.remove(&name));
        }
        let mut tables = self.temporary_tables().into_iter().filter(|table| matches(table.name()));
        tables.try_for_each(|table| self.destroy(&table))
    }

    /// The name for what an operation makes of a table. `fingerprint` stands for its code.
    pub fn name_result(
        &self,
        source: &TableName,
        operation: &str,
        fingerprint: u64,
    ) -> Result<TableName> {
        let mut job = self.job.lock();
        let name = match job.naming {
            Naming::Numbered => job.next_name(operation),
            Naming::IterAware => {
                let hash = xxh3_64_with_seed(source.to_string().as_bytes(), fingerprint);
                format!("{operation}_{hash:016x}")
            }
        };
        TableName::new(&name, &job.id)
    }
}

impl Job {
    fn next_name(&mut self, origin: &str) -> String {
        self.names_made += 1;
        format!("{origin}_{}", self.names_made)
    }
}

fn exists(name: &TableName) -> Error {
    Error::new(format!("the table {name} exists already"))
}
