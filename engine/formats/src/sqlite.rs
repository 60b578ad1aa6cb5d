//! Reading a table of an SQLite database, or the rows of a query. Nothing is ever written.

use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};

use rhaisin_context::{Context, Interrupt};
use rhaisin_value::{
    BLOCK_BYTES, BLOCK_ROWS, Column, ColumnBuilder, Error, Result, Shape, Value, nearest, quoted,
};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use crate::files::morsel;
use crate::guard::guarded;
use crate::source::Entry;
use crate::table::unique_names;
use crate::{Format, Morsels, ReadOptions, Survey};

/// SQLite looks for an interrupt after so many of its instructions.
const POLLED_STEPS: i32 = 10_000;

pub(crate) fn morsels<'a>(
    context: &Context,
    file: &Entry,
    options: &ReadOptions,
    survey: &'a Survey,
) -> Result<Morsels<'a>> {
    // A statement borrows its connection and cannot be paused, but their thread can.
    let ((sender, receiver), interrupt) = (sync_channel(2), context.interrupt().clone());
    let (path, options) = (file.path.clone(), options.clone());
    let reader = std::thread::Builder::new().spawn(move || {
        let send = || Ok::<_, Error>(send_rows(&path, &options, interrupt.clone(), &sender));
        let outcome = guarded(Format::Sqlite, send);
        interrupt.check().and(outcome?)
    })?;
    let end = std::iter::once_with(|| {
        let names = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        names.map(|names| survey.add_names(names.names()))
    });
    let morsels = receiver.into_iter().map(|rows| Ok(morsel(|| Ok(vec![rows]))));
    Ok(Box::new(morsels.chain(end.filter_map(|end| end.err().map(Err)))))
}

fn send_rows(
    path: &Path,
    options: &ReadOptions,
    interrupt: Interrupt,
    sender: &SyncSender<Column>,
) -> Result<Shape> {
    // SQLite would take a path that starts with `file:` for a URI with options.
    let mut database =
        Connection::open_with_flags(std::path::absolute(path)?, OpenFlags::SQLITE_OPEN_READ_ONLY)
            .map_err(failure)?;
    database
        .progress_handler(POLLED_STEPS, Some(move || interrupt.is_raised()))
        .map_err(failure)?;
    let sql = match (&options.query, &options.table) {
        (Some(_), Some(_)) => return Err(Error::new("give either `table` or `query`")),
        (Some(query), None) => query.clone(),
        (None, table) => format!(
            "SELECT * FROM \"{}\"",
            find_table(&database, table.as_deref())?.replace('"', "\"\"")
        ),
    };
    let mut statement = database.prepare(&sql).map_err(failure)?;
    // `VACUUM INTO` and `ATTACH` reach other files even from a connection that only reads.
    if !statement.readonly() || statement.column_count() == 0 {
        return Err(Error::new("the database is read-only, so `query` must only select rows"));
    }
    let names = unique_names(Vec::from_iter(statement.column_names()).into_iter());
    let declared = Vec::from_iter(
        statement.columns().map(|column| Declared::of(column.decl_type().unwrap_or_default())),
    );
    let (mut rows, mut is_done) = (statement.query([]).map_err(failure)?, false);
    while !is_done {
        let (mut columns, mut bytes) =
            (Vec::from_iter(declared.iter().map(|_| ColumnBuilder::default())), 0);
        while columns[0].len() < BLOCK_ROWS && bytes < BLOCK_BYTES && !is_done {
            let row = rows.next().map_err(failure)?;
            is_done = row.is_none();
            for (place, (name, column)) in
                names.names().zip(&mut columns).enumerate().filter(|_| !is_done)
            {
                let cell =
                    row.map_or(Ok(ValueRef::Null), |row| row.get_ref(place)).map_err(failure)?;
                bytes += cell.as_bytes().map_or(0, <[u8]>::len);
                let pushed =
                    declared[place].value(cell).and_then(|value| column.push_checked(value));
                pushed.map_err(|error| error.within(format_args!("column {:?}", name.as_str())))?;
            }
        }
        if !columns[0].is_empty() {
            let fields =
                columns.into_iter().map(|column| column.finish().with_dictionary()).collect();
            sender
                .send(Column::from_fields(names.clone(), fields))
                .map_err(|_| Error::interrupted())?;
        }
    }
    Ok(names)
}

fn find_table(database: &Connection, wanted: Option<&str>) -> Result<String> {
    let sql = "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name";
    let names =
        database.prepare(sql).and_then(|mut all| all.query_map([], |row| row.get(0))?.collect());
    let names: Vec<String> = names.map_err(failure)?;
    match (wanted, &names[..]) {
        (_, []) => Err(Error::new("the database has no tables")),
        (None, [only]) => Ok(only.clone()),
        (None, [first, ..]) => {
            Err(Error::new(format!("the database has several tables: {}", quoted(&names)))
                .with_help(format!("choose one, as in `#{{table: {first:?}}}`, or give a `query`")))
        }
        (Some(wanted), _) => {
            names.iter().find(|name| name.eq_ignore_ascii_case(wanted)).cloned().ok_or_else(|| {
                let near = nearest(wanted, names.iter().map(String::as_str));
                Error::new(format!("there is no table {wanted:?}")).with_help(
                    near.map_or(format!("the tables are {}", quoted(&names)), |near| {
                        format!("did you mean {near:?}?")
                    }),
                )
            })
        }
    }
}

/// SQLite stores truth, and any decimal that is whole, as an integer.
#[derive(Clone, Copy, PartialEq)]
enum Declared {
    Bool,
    Decimal,
    Other,
}

impl Declared {
    fn of(name: &str) -> Self {
        match name.to_uppercase().replace(' ', "") {
            name if name.starts_with("BOOL") => Self::Bool,
            name if (name.starts_with("DEC") || name.starts_with("NUM"))
                && name.contains(',')
                && !name.ends_with(",0)") =>
            {
                Self::Decimal
            }
            _ => Self::Other,
        }
    }

    fn value(self, cell: ValueRef) -> Result<Value> {
        Ok(match cell {
            ValueRef::Null => Value::Unit,
            ValueRef::Integer(n @ (0 | 1)) if self == Self::Bool => (n == 1).into(),
            ValueRef::Integer(n) if self == Self::Decimal && n.unsigned_abs() <= 1 << 53 => {
                (n as f64).into()
            }
            ValueRef::Integer(n) => n.into(),
            ValueRef::Real(x) => x.into(),
            ValueRef::Text(bytes) => str::from_utf8(bytes)
                .map_err(|_| {
                    Error::new("the text is not UTF-8").with_help("a `query` can cast it to a blob")
                })?
                .into(),
            ValueRef::Blob(bytes) => Value::Blob(bytes.into()),
        })
    }
}

fn failure(error: rusqlite::Error) -> Error {
    Error::new(format!("SQLite says: {error}"))
}
