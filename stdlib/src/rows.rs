//! `Rows`: a result that is read on demand, any number of times.

use std::any::TypeId;
use std::collections::VecDeque;
use std::sync::Arc;

use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_context::Context;
use rhaisin_render::{Extent, Preview, Row, Shown};
use rhaisin_store::{Contents, Run, Table};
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
}

pub(crate) enum Held {
    /// Each item is `[key, value]`.
    Pairs(Contents),
    Values(Run),
}

/// The width at which `print` draws rows.
pub(crate) const PRINTED_WIDTH: usize = 120;

impl Rows {
    pub(crate) fn new(items: Held, fetched_bytes: usize) -> Self {
        Self(Arc::new(Inner { items, fetched_bytes }))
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
        self.run().len()
    }

    /// Its keys mean nothing unless the items are pairs.
    pub(crate) fn run(&self) -> &Run {
        let (Held::Pairs(Contents { rows, .. }) | Held::Values(rows)) = self.held();
        rows
    }

    fn has_keys(&self) -> bool {
        matches!(self.held(), Held::Pairs(_))
    }

    /// The items as a loop sees them, a column at a time.
    pub(crate) fn columns(&self) -> Box<dyn Iterator<Item = Result<Column>> + Send + Sync> {
        match self.held() {
            Held::Pairs(contents) => {
                Box::new(contents.rows.batches().map(|batch| Ok(pairs(&batch?))))
            }
            Held::Values(run) => Box::new(run.columns()),
        }
    }

    fn get(&self, index: i64, context: &Context) -> Result<Value> {
        let length = self.len();
        let position = usize::try_from(if index < 0 { index + length as i64 } else { index });
        let Some(position) = position.ok().filter(|&position| position < length) else {
            return Err(Error::new(format!(
                "there is no row {index} among {}",
                counted(length, "row")
            )));
        };
        let (key, value) = self.run().row(position, context)?;
        Ok(if self.has_keys() { Value::pair(key, value) } else { value })
    }

    pub(crate) fn preview(&self, title: Option<&str>, extent: Extent) -> Result<Preview> {
        let row = |(key, value)| Row { key: self.has_keys().then_some(key), value };
        Preview::new(title, self.len(), extent, |range| {
            Ok(self.run().rows(range)?.into_iter().map(row).collect())
        })
    }

    fn iterate(self, library: Arc<Library>) -> impl Iterator<Item = Result<Dynamic>> {
        let (mut columns, mut fetched) = (self.columns(), VecDeque::new());
        std::iter::from_fn(move || {
            let mut bytes = 0;
            while fetched.is_empty() || (1..self.0.fetched_bytes).contains(&bytes) {
                match columns.next().map(|items| library.context.interrupt().check().and(items)) {
                    Some(Ok(items)) => {
                        let mut converter = library.host.converter();
                        bytes += items.bytes();
                        fetched.extend(items.iter().map(|item| converter.dynamic(&item)));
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
    Column::from_items(vec![batch.keys.clone(), batch.values.clone()])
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
            let row =
                rows.get(index, &shared.context).map(|row| shared.host.converter().dynamic(&row));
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
