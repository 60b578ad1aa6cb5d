//! Tables by name, and the job that new ones belong to.

use std::path::Path;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rhaisin_context::Context;
use rhaisin_value::{Error, Result, Value};
use wildmatch::WildMatch;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::cluster::Cluster;
use crate::disk::DataFolder;
use crate::name::check_name;
use crate::persistent::{Condition, Shelf};
use crate::table::Shared;
use crate::{Contents, Operation, Partitions, Reduction, Run, Scratch, Table, TableName};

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
        let job = Job { id: DEFAULT_JOB.to_owned(), naming: Naming::Numbered, names_made: 0 };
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

    /// `cluster` is asked last, as it may take long.
    pub fn start_job(
        &self,
        id: Option<&str>,
        naming: Naming,
        cluster: impl FnOnce() -> Result<Option<Arc<Cluster>>>,
    ) -> Result<()> {
        let id = id.unwrap_or(DEFAULT_JOB);
        check_name(id, "job id")?;
        let cluster = cluster()?;
        *self.scratch.cluster.write() = cluster;
        let mut job = self.job.lock();
        (job.id, job.naming) = (id.to_owned(), naming);
        Ok(())
    }

    /// The job's id, which is also the default namespace.
    pub fn job_id(&self) -> String {
        self.job.lock().id.clone()
    }

    /// Forgets the job and the temporary tables.
    pub fn reset(&self) {
        *self.temporary.lock() = Temporary::default();
        *self.scratch.cluster.write() = None;
        let mut job = self.job.lock();
        (job.id, job.naming) = (DEFAULT_JOB.to_owned(), Naming::Numbered);
    }

    /// Opens a table, or creates an empty one.
    pub fn open(&self, name: &TableName, options: OpenOptions) -> Result<Table> {
        if let Some(table) = self.check_existence(name, options)? {
            return Ok(table);
        }
        if options.persistent
            && options.mode.is_none()
            && self.scratch.cluster().is_some()
            && self.folder.as_ref().is_some_and(|here| here.find(name).is_ok_and(|t| t.is_some()))
        {
            self.scratch.context.notice(&format!(
                "the table {name} is new in the cluster's store; `#{{mode: WorkMode::STANDALONE}}` opens this machine's"
            ));
        }
        let (rows, partitions) = (Run::default(), options.partitions);
        self.write(name, Contents { rows, partitions, numbered: false }, options, Condition::IfNew)
    }

    /// Makes a table of these contents, in place of any other of that name.
    pub fn create(&self, name: &TableName, rows: Contents, options: OpenOptions) -> Result<Table> {
        self.check_existence(name, options)?;
        let condition = if options.error_if_exist { Condition::IfNew } else { Condition::Always };
        self.write(name, rows, options, condition)
    }

    /// Makes a temporary table with a name that starts with `origin`.
    pub fn create_unnamed(&self, origin: &str, namespace: &str, rows: Contents) -> Result<Table> {
        let mut job = self.job.lock();
        job.names_made += 1;
        Ok(self.register(TableName::new(&format!("{origin}_{}", job.names_made), namespace)?, rows))
    }

    fn check_existence(&self, name: &TableName, options: OpenOptions) -> Result<Option<Table>> {
        let found = match options.persistent {
            true => self.find(&*self.shelf(options.mode)?, name)?,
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
            return match self.shelf(options.mode)?.create(name, &contents, condition)? {
                (_, false) if options.error_if_exist => Err(exists(name)),
                (stored, _) => Ok(Table::persistent(name.clone(), &self.scratch, stored)),
            };
        }
        let rows = self.scratch.settle(contents.rows.blocks().to_vec())?;
        let contents = Contents { rows, ..contents };
        let known = self.temporary.lock().named.iter().find(|table| table.name() == name).cloned();
        if let Some(table) = known {
            return table.update(|_| Ok(contents)).map(|()| table);
        }
        let table = self.register(name.clone(), contents);
        self.temporary.lock().named.push(table.clone());
        Ok(table)
    }

    fn register(&self, name: TableName, contents: Contents) -> Table {
        let table = Table::temporary(name, &self.scratch, contents);
        let all = &mut self.temporary.lock().all;
        if all.len() == all.capacity() {
            all.retain(|table| table.strong_count() > 0);
            all.reserve(all.len());
        }
        all.push(Arc::downgrade(&table.shared));
        table
    }

    fn shelf(&self, mode: Option<WorkMode>) -> Result<Arc<dyn Shelf>> {
        match (mode, self.scratch.cluster(), &self.folder) {
            (_, _, None) => {
                Err(Error::new("a closure on a cluster cannot open or save persistent tables")
                    .with_help("open the table before the closure, which can then read it"))
            }
            (Some(WorkMode::Cluster), None, _) => Err(Error::new("this job has no cluster")
                .with_help("start one with `init(job_id, WorkMode::CLUSTER)`")),
            (None | Some(WorkMode::Cluster), Some(cluster), _) => {
                Ok(Arc::new(cluster.store(&self.scratch)?))
            }
            (_, _, Some(folder)) => Ok(folder.clone()),
        }
    }

    fn find(&self, shelf: &dyn Shelf, name: &TableName) -> Result<Option<Table>> {
        Ok(shelf.find(name)?.map(|stored| Table::persistent(name.clone(), &self.scratch, stored)))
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
        if let Some(shelf) =
            self.shelf(mode).map(Some).or_else(|e| mode.map_or(Ok(None), |_| Err(e)))?
        {
            for name in shelf.names()? {
                match self.find(&*shelf, &name) {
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
            let shelf = self.shelf(None)?;
            return shelf
                .names()?
                .into_iter()
                .filter(matches)
                .try_for_each(|name| shelf.remove(&name));
        }
        let mut tables = self.temporary_tables().into_iter().filter(|table| matches(table.name()));
        tables.try_for_each(|table| self.destroy(&table))
    }

    pub fn apply(&self, source: &Table, operation: &Operation) -> Result<Table> {
        let compute = |contents: &Contents| operation.apply(&self.scratch, contents);
        if source.in_place && operation.can_run_in_place() {
            return source.update(compute).map(|()| source.clone());
        }
        let result = compute(&source.contents()?)?;
        let (job_id, naming) = (self.job_id(), self.job.lock().naming);
        if naming == Naming::Numbered {
            return self.create_unnamed(operation.name(), &job_id, result);
        }
        let hash = xxh3_64_with_seed(source.name().to_string().as_bytes(), operation.fingerprint());
        let name = TableName::new(&format!("{}_{hash:016x}", operation.name()), &job_id)?;
        Ok(self.register(name, result))
    }

    pub fn reduce(&self, source: &Table, reduction: &Reduction) -> Result<Value> {
        let total = reduction.apply(&self.scratch, &source.contents()?)?;
        total.probe_depth().map(|_| total)
    }
}

fn exists(name: &TableName) -> Error {
    Error::new(format!("the table {name} exists already"))
}
