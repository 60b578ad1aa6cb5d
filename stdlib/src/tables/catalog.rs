//! Making, finding and removing tables.

use std::sync::Arc;

use rhai::Dynamic;
use rhaisin_closure::Watch;
use rhaisin_store::{Contents, OpenOptions, Partitions, Table, TableName, WorkMode};
use rhaisin_value::{Error, Record, Result, Value};

use super::loading::{keyed, numbered};
use crate::registry::Call;
use crate::{Function, Group, Handle, Library, Parameter, notes};

const PARTITION: Parameter =
    Parameter::new("partition", "1", "How many partitions a new table has.");
const CREATE_IF_MISSING: Parameter =
    Parameter::new("create_if_missing", "true", "If false, the table must exist already.");
const ERROR_IF_EXIST: Parameter =
    Parameter::new("error_if_exist", "false", "If true, the table must not exist yet.");
pub(super) const MODE: Parameter = Parameter::new(
    "mode",
    "()",
    "Whose persistent tables are meant, if not the job's: `WorkMode::STANDALONE` or `WorkMode::CLUSTER`.",
);
const IN_PLACE: Parameter = Parameter::new(
    "in_place_computing",
    "false",
    "If true, `map_values`, `join`, `union` and `subtract_by_key` put their result in this table.",
);

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::Tables, "parallelize", parallelize)
            .takes(&["data"])
            .option("include_key", "false", "Takes `[key, value]` pairs, or a map. Otherwise keys count from 0.")
            .option("name", "()", "A table of this name is replaced.")
            .options([PARTITION])
            .option("namespace", "()", "The job's id, if not given.")
            .options([
                Parameter::new("persistent", "false", "Keeps the table on disk.").alias("perseistent"),
                CREATE_IF_MISSING,
                ERROR_IF_EXIST,
            ])
            .option("chunk_size", "100000", "The most items that are converted at a time.")
            .options([IN_PLACE])
            .gives(Handle::Table).summary("A table from an array, a range or `Rows`.")
            .example(r#"parallelize(["a", "b"], #{partition: 2}).collect()"#, r#"[[0, "a"], [1, "b"]]"#)
            .example(r#"parallelize([["x", 4]], #{include_key: true}).get("x")"#, "4"),
        Function::new(Group::Tables, "table", table)
            .takes(&["name"])
            .option("namespace", "()", "The job's id, if not given.")
            .options([PARTITION, CREATE_IF_MISSING, ERROR_IF_EXIST])
            .option("persistent", "true", "If false, looks among the temporary tables.")
            .options([IN_PLACE, MODE])
            .gives(Handle::Table).summary("Opens a table by name, or creates it.")
            .details("A table has the properties `name`, `namespace`, `partitions` and `in_place_computing`.")
            .example("table(\"ages\", \"demo\").put(\"Ada\", 36);\ntable(\"ages\", \"demo\").get(\"Ada\")", "36"),
        Function::new(Group::Tables, "tables", |call| call.result(call.library.list_tables(call.get("mode")?)?))
            .options([MODE])
            .summary("Lists the tables, persistent and temporary.")
            .example("table(\"ages\", \"demo\");\ntables()[0].name", r#""ages""#),
        Function::new(Group::Tables, "cleanup", cleanup)
            .takes(&["pattern", "namespace"])
            .option("persistent", "false", "Destroys persistent tables, not temporary ones.")
            .summary("Destroys the tables whose names match a pattern.")
            .details("`*` stands for any text and `?` for one character.")
            .example("table(\"try1\", \"demo\");\ncleanup(\"try*\", \"demo\", #{persistent: true});\ntables()", "[]"),
    ]
}

pub(super) fn namespace(call: &Call) -> Result<String> {
    Ok(call.get::<Option<_>>("namespace")?.unwrap_or_else(|| call.library.catalog.job_id()))
}

fn open_options(call: &Call) -> Result<OpenOptions> {
    Ok(OpenOptions {
        persistent: call.get("persistent")?,
        mode: None,
        partitions: Partitions::new(call.get("partition")?)?,
        create_if_missing: call.get("create_if_missing")?,
        error_if_exist: call.get("error_if_exist")?,
    })
}

fn parallelize(call: &Call) -> Result<Dynamic> {
    let (catalog, options, namespace) =
        (&call.library.catalog, open_options(call)?, namespace(call)?);
    let (include_key, in_place) = (call.get("include_key")?, call.get("in_place_computing")?);
    let chunk_size = call.get("chunk_size")?;
    if chunk_size == 0 {
        return Err(Error::new("`chunk_size` must be at least 1"));
    }
    let name = match call.get::<Option<String>>("name")? {
        None if !options.create_if_missing => {
            return Err(Error::new("`create_if_missing: false` needs the `name` of a table"));
        }
        None if options.persistent => Some(uuid::Uuid::new_v4().simple().to_string()),
        name => name,
    };
    let name = name.map(|name| TableName::new(&name, &namespace)).transpose()?;
    let rows = if include_key {
        keyed(call, "data")?
    } else {
        numbered(call, "data", call.dynamic("data"), chunk_size)?
    };
    let contents =
        Contents { rows, partitions: options.partitions, numbered: !include_key, origin: None };
    let table = match name {
        Some(name) => catalog.create(&name, contents, options)?,
        None => catalog.create_unnamed("parallelize", &namespace, contents)?,
    };
    handle(table, in_place)
}

fn table(call: &Call) -> Result<Dynamic> {
    let name = TableName::new(&call.get::<String>("name")?, &namespace(call)?)?;
    let in_place = call.get("in_place_computing")?;
    let options = OpenOptions { mode: call.get("mode")?, ..open_options(call)? };
    let table = call.library.catalog.open(&name, options)?;
    let watch =
        call.watch(notes::EMPTY_TABLE).filter(|_| table.count().is_ok_and(|rows| rows == 0));
    let empty = watch.map(|watch| EmptyTable { name, options, watch });
    let mut known = call.library.empty_tables.lock();
    let room = MAX_EMPTY_TABLES.saturating_sub(known.len());
    known.extend(empty.into_iter().take(room));
    handle(table, in_place)
}

fn handle(mut table: Table, in_place: bool) -> Result<Dynamic> {
    table.in_place = in_place;
    Ok(Dynamic::from(table))
}

fn cleanup(call: &Call) -> Result<Dynamic> {
    let (pattern, namespace) = (call.get::<String>("pattern")?, call.get::<String>("namespace")?);
    call.library.catalog.cleanup(&pattern, &namespace, call.get("persistent")?)?;
    Ok(Dynamic::UNIT)
}

/// A loop may open any number.
const MAX_EMPTY_TABLES: usize = 100;

pub(crate) struct EmptyTable {
    name: TableName,
    options: OpenOptions,
    watch: Arc<Watch>,
}

impl Library {
    /// A table that the cell has opened and left empty may have been meant to be another.
    pub fn end_cell(&self) {
        let (opened, mut all) = (std::mem::take(&mut *self.empty_tables.lock()), None);
        for EmptyTable { name, options, watch } in opened {
            let existing =
                OpenOptions { create_if_missing: false, error_if_exist: false, ..options };
            let rows = self.catalog.open(&name, existing).and_then(|table| table.count());
            if watch.is_open() && rows.is_ok_and(|rows| rows == 0) {
                let all =
                    all.get_or_insert_with(|| self.list_tables(options.mode).unwrap_or_default());
                watch.observe(&[&name.namespace().into(), &name.name().into(), all]);
            }
        }
        self.catalog.rest();
    }

    /// One map for each table.
    pub fn list_tables(&self, mode: Option<WorkMode>) -> Result<Value> {
        // Another process may destroy a table after it was listed.
        let describe = |table: &Table| {
            let fields = [
                ("namespace", table.name().namespace().into()),
                ("name", table.name().name().into()),
                ("persistent", table.is_persistent().into()),
                ("partitions", table.partitions().ok()?.count().into()),
                ("rows", table.count().ok()?.into()),
            ];
            Some(Value::from(Record::from_iter(fields)))
        };
        Ok(self.catalog.list(mode)?.iter().filter_map(describe).collect())
    }
}
