//! `Rows`: a result that is read on demand, any number of times.

use std::any::TypeId;
use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_closure::Edge;
use rhaisin_render::Shown;
use rhaisin_table::{Contents, Run, Table};
use rhaisin_value::{Batch, Error, Result, Value, counted};

use crate::errors::to_rhai;
use crate::registry::{Argument, Call};
use crate::show::preview_of;
use crate::{Function, Group, Library};

#[derive(Clone)]
pub(crate) struct Rows(Arc<Inner>);

struct Inner {
    contents: Contents,
    /// The least that a loop fetches at a time. It always fetches a whole block.
    fetched_bytes: usize,
    /// The batch that was last indexed and its first position, as indexes tend to follow on.
    indexed: Mutex<(Batch, usize)>,
}

/// The width at which `print` draws rows.
const PRINTED_WIDTH: usize = 120;

impl Rows {
    pub(crate) fn new(contents: Contents, fetched_bytes: usize) -> Self {
        Self(Arc::new(Inner { contents, fetched_bytes, indexed: Mutex::default() }))
    }

    pub(crate) fn run(&self) -> &Run {
        &self.0.contents.rows
    }

    fn get(&self, index: i64) -> Result<Value> {
        let length = self.run().len();
        let position = usize::try_from(if index < 0 { index + length as i64 } else { index });
        let Some(position) = position.ok().filter(|&position| position < length) else {
            return Err(Error::new(format!(
                "there is no row {index} among {}",
                counted(length, "row")
            )));
        };
        let (batch, start) = &mut *self.0.indexed.lock();
        if !(*start..*start + batch.len()).contains(&position) {
            (*batch, *start) = self.run().batch_at(position)?;
        }
        let (key, value) = batch.row(position - *start);
        Ok(Value::pair(key, value))
    }

    fn iterate(self, library: Arc<Library>) -> impl Iterator<Item = Result<Dynamic>> {
        let (mut batches, mut fetched) = (self.run().batches(), VecDeque::new());
        std::iter::from_fn(move || {
            let mut bytes = 0;
            while fetched.is_empty() || (1..self.0.fetched_bytes).contains(&bytes) {
                match batches.next().map(|batch| library.context.interrupt().check().and(batch)) {
                    Some(Ok(batch)) => {
                        bytes += batch.bytes();
                        fetched.extend(pairs(&mut library.host.edge(), &batch));
                    }
                    Some(Err(error)) => return Some(Err(error)),
                    None => break,
                }
            }
            fetched.pop_front().map(Ok)
        })
    }
}

pub(crate) fn pairs(edge: &mut Edge, batch: &Batch) -> impl Iterator<Item = Dynamic> {
    let rows = batch.keys.iter().zip(batch.values.iter());
    rows.map(|(key, value)| Dynamic::from_array(vec![edge.dynamic(&key), edge.dynamic(&value)]))
}

/// What a table or `Rows` holds. Any other value gives `None`.
pub(crate) fn contents_of(value: &Dynamic) -> Result<Option<Contents>> {
    match Table::read(value) {
        Some(table) => table.contents().map(Some),
        None => Ok(Rows::read(value).map(|rows| rows.0.contents.clone())),
    }
}

impl Argument for Rows {
    const EXPECTED: &'static str = "the result of `collect`";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|rows| rows.clone())
    }
}

pub(crate) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::Rows, "len", |call| call.result(length(call)?))
            .summary("The number of rows.")
            .details(
                "`Rows` is what `collect` returns. It also supports `for`, `[i]` and `list`, any
                number of times, and keeps showing the data as it was when it was made.",
            )
            .example(
                "let rows = parallelize([\"a\", \"b\"]).collect();\n[rows.len(), rows[-1]]",
                r#"[2, [1, "b"]]"#,
            ),
        Function::new(Group::Rows, "is_empty", |call| call.result(length(call)? == 0))
            .summary("Whether there are no rows.")
            .example("parallelize([]).collect().is_empty()", "true"),
    ]
}

fn length(call: &Call) -> Result<usize> {
    Ok(call.receiver::<Rows>()?.run().len())
}

/// What the language itself asks of the type: its name, indexing, loops and printing.
pub(crate) fn install(library: &Arc<Library>, module: &mut Module) {
    module.set_custom_type::<Rows>("Rows");
    FuncRegistration::new_getter("len")
        .set_into_module(module, |rows: &mut Rows| rows.run().len() as i64);

    let shared = library.clone();
    FuncRegistration::new_index_getter().set_into_module(
        module,
        move |rows: &mut Rows, index: i64| {
            rows.get(index)
                .map(|row| shared.host.edge().dynamic(&row))
                .map_err(|e| to_rhai(e, "[]"))
        },
    );

    for iterable in [TypeId::of::<Rows>(), TypeId::of::<Table>()] {
        let library = library.clone();
        module.set_iter_result(iterable, move |value| {
            let rows = match Table::read(&value) {
                Some(table) => table.contents().map(|contents| Rows::new(contents, 0)),
                None => Ok(value.cast()),
            };
            match rows {
                Ok(rows) => Box::new(
                    rows.iterate(library.clone()).map(|r| r.map_err(|e| to_rhai(e, "for"))),
                ),
                Err(error) => Box::new(std::iter::once(Err(to_rhai(error, "for")))),
            }
        });
    }

    for name in ["to_string", "to_debug"] {
        FuncRegistration::new(name).set_into_module(module, move |rows: &mut Rows| {
            let preview = preview_of(rows.run(), None, None).map_err(|error| to_rhai(error, name));
            preview.map(|preview| Shown::Table(preview).text(PRINTED_WIDTH))
        });
    }
}
