//! `Rows`: a result that is read on demand, any number of times.

use std::any::TypeId;
use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_pipeline::Series;
use rhaisin_render::{Extent, Preview, Row, Shown};
use rhaisin_table::{Contents, Table};
use rhaisin_value::{Batch, Column, Error, Result, Value, counted};

use crate::errors::to_rhai;
use crate::registry::{Argument, Call};
use crate::{Function, Group, Library};

#[derive(Clone)]
pub(crate) struct Rows(Arc<Inner>);

struct Inner {
    items: Held,
    /// The least that a loop fetches at a time. It always fetches a whole block.
    fetched_bytes: usize,
    /// The items that were last indexed and their first position, as indexes tend to follow on.
    indexed: Mutex<(Column, usize)>,
}

pub(crate) enum Held {
    /// Each item is `[key, value]`.
    Pairs(Contents),
    Values(Series),
}

/// The width at which `print` draws rows.
pub(crate) const PRINTED_WIDTH: usize = 120;

impl Rows {
    pub(crate) fn new(items: Held, fetched_bytes: usize) -> Self {
        Self(Arc::new(Inner { items, fetched_bytes, indexed: Mutex::default() }))
    }

    /// `Rows`, or what a table holds now. Any other value gives `None`.
    pub(crate) fn of(value: &Dynamic) -> Result<Option<Self>> {
        match Table::read(value) {
            Some(table) => Ok(Some(Self::new(Held::Pairs(table.contents()?), 0))),
            None => Ok(Self::read(value)),
        }
    }

    pub(crate) fn held(&self) -> &Held {
        &self.0.items
    }

    pub(crate) fn len(&self) -> usize {
        match self.held() {
            Held::Pairs(contents) => contents.rows.len(),
            Held::Values(series) => series.len(),
        }
    }

    /// The values, without any keys.
    pub(crate) fn values(&self) -> Series {
        match self.held() {
            Held::Pairs(contents) => Series::of_values(&contents.rows),
            Held::Values(series) => series.clone(),
        }
    }

    /// The items as a loop sees them, a column at a time.
    pub(crate) fn columns(&self) -> Box<dyn Iterator<Item = Result<Column>> + Send + Sync> {
        match self.held() {
            Held::Pairs(contents) => {
                Box::new(contents.rows.batches().map(|batch| Ok(pairs(&batch?))))
            }
            Held::Values(series) => Box::new(series.columns()),
        }
    }

    fn get(&self, index: i64) -> Result<Value> {
        let length = self.len();
        let position = usize::try_from(if index < 0 { index + length as i64 } else { index });
        let Some(position) = position.ok().filter(|&position| position < length) else {
            return Err(Error::new(format!(
                "there is no row {index} among {}",
                counted(length, "row")
            )));
        };
        let (items, start) = &mut *self.0.indexed.lock();
        if !(*start..*start + items.len()).contains(&position) {
            (*items, *start) = match self.held() {
                Held::Pairs(contents) => {
                    contents.rows.batch_at(position).map(|(batch, start)| (pairs(&batch), start))?
                }
                Held::Values(series) => series.column_at(position)?,
            };
        }
        Ok(items.get(position - *start))
    }

    pub(crate) fn preview(&self, title: Option<&str>, extent: Extent) -> Result<Preview> {
        Preview::new(title, self.len(), extent, |range| match self.held() {
            Held::Pairs(contents) => Ok(contents
                .rows
                .rows(range)?
                .into_iter()
                .map(|(key, value)| Row { key: Some(key), value })
                .collect()),
            Held::Values(_) => {
                range.map(|row| Ok(Row { key: None, value: self.get(row as i64)? })).collect()
            }
        })
    }

    fn iterate(self, library: Arc<Library>) -> impl Iterator<Item = Result<Dynamic>> {
        let (mut columns, mut fetched) = (self.columns(), VecDeque::new());
        std::iter::from_fn(move || {
            let mut bytes = 0;
            while fetched.is_empty() || (1..self.0.fetched_bytes).contains(&bytes) {
                match columns.next().map(|items| library.context.interrupt().check().and(items)) {
                    Some(Ok(items)) => {
                        let mut edge = library.host.edge();
                        bytes += items.bytes();
                        fetched.extend(items.iter().map(|item| edge.dynamic(&item)));
                    }
                    Some(Err(error)) => return Some(Err(error)),
                    None => break,
                }
            }
            fetched.pop_front().map(Ok)
        })
    }
}

pub(crate) fn pairs(batch: &Batch) -> Column {
    batch.keys.iter().zip(batch.values.iter()).map(|(key, value)| Value::pair(key, value)).collect()
}

impl Argument for Rows {
    const EXPECTED: &'static str = "the result of `collect` or `run`";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|rows| rows.clone())
    }
}

pub(crate) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::Rows, "len", |call| call.result(length(call)?))
            .summary("The number of rows.")
            .details(
                "`Rows` is what `collect` and `run` return. It also supports `for`, `[i]` and `list`, any
                number of times, and keeps showing the data as it was when it was made.",
            )
            .example("let rows = parallelize([\"a\", \"b\"]).collect();\n[rows.len(), rows[-1]]", r#"[2, [1, "b"]]"#),
        Function::new(Group::Rows, "is_empty", |call| call.result(length(call)? == 0))
            .summary("Whether there are no rows.")
            .example("parallelize([]).collect().is_empty()", "true"),
    ]
}

fn length(call: &Call) -> Result<usize> {
    Ok(call.receiver::<Rows>()?.len())
}

/// What the language itself asks of the type: its name, indexing, loops and printing.
pub(crate) fn install(library: &Arc<Library>, module: &mut Module) {
    module.set_custom_type::<Rows>("Rows");
    FuncRegistration::new_getter("len")
        .set_into_module(module, |rows: &mut Rows| rows.len() as i64);
    let shared = library.clone();
    FuncRegistration::new_index_getter().set_into_module(
        module,
        move |rows: &mut Rows, index: i64| {
            let row = rows.get(index).map(|row| shared.host.edge().dynamic(&row));
            shared.context.interrupt().check().and(row).map_err(|e| to_rhai(e, "[]"))
        },
    );
    for iterable in [TypeId::of::<Rows>(), TypeId::of::<Table>()] {
        let library = library.clone();
        module.set_iter_result(iterable, move |value| match Rows::of(&value) {
            Ok(rows) => {
                let items = rows.map(|rows| rows.iterate(library.clone())).into_iter().flatten();
                Box::new(items.map(|item| item.map_err(|e| to_rhai(e, "for"))))
            }
            Err(error) => Box::new(std::iter::once(Err(to_rhai(error, "for")))),
        });
    }
    for name in ["to_string", "to_debug"] {
        FuncRegistration::new(name).set_into_module(module, move |rows: &mut Rows| {
            let preview =
                rows.preview(None, Extent::default()).map_err(|error| to_rhai(error, name));
            preview.map(|preview| Shown::Table(preview).text(PRINTED_WIDTH))
        });
    }
}
