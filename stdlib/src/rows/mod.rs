//! `Rows`: a result that is read on demand, any number of times. They may be a plan that has not run:
//! between the verbs of a chain, and while they depend on a file.

mod held;
mod looking;
mod relation;

use std::any::TypeId;
use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, OnceLock, Weak};

pub(crate) use held::{Held, MAX_LISTED, pairs, too_long};
use parking_lot::Mutex;
pub(crate) use relation::{Made, Relation, Spot};
use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_closure::Aggregated;
use rhaisin_exec::Step;
use rhaisin_render::{Extent, Shown};
use rhaisin_store::Table;
use rhaisin_value::{Error, Result, Text, Value};

use crate::Library;
use crate::errors::{to_rhai, without_panic};
use crate::registry::Argument;

#[derive(Clone)]
pub(crate) struct Rows(Arc<Inner>);

#[derive(Default)]
struct Inner {
    made: OnceLock<Made>,
    /// How they are made, if they were not at the start.
    plan: Option<(Relation, Weak<Library>)>,
    /// A plan that reads them once they are made.
    scan: OnceLock<Relation>,
    /// A closure that has captured them may ask for the same summary on every row.
    summaries: Mutex<VecDeque<(Aggregated, Value)>>,
    /// The least that a loop fetches at a time. It always fetches a whole block.
    fetched_bytes: usize,
}

/// The width at which `print` draws rows.
pub(crate) const PRINTED_WIDTH: usize = 120;

const KEPT_SUMMARIES: usize = 16;

impl Rows {
    pub(crate) fn new(held: Held, fetched_bytes: usize) -> Self {
        Self(Arc::new(Inner { made: Made::of(held).into(), fetched_bytes, ..Inner::default() }))
    }

    pub(crate) fn made(made: Made) -> Self {
        Self(Arc::new(Inner { made: made.into(), ..Inner::default() }))
    }

    pub(crate) fn planned(library: &Library, relation: Relation) -> Self {
        Self(Arc::new(Inner { plan: Some((relation, library.this.clone())), ..Inner::default() }))
    }

    /// What `Rows` hold, or a table now. Any other value gives `None`.
    pub(crate) fn of(value: &Dynamic) -> Result<Option<Held>> {
        match Table::read(value) {
            Some(table) => Ok(Some(Held::Pairs(table.contents()?))),
            None => Self::read(value).map(|rows| rows.held().cloned()).transpose(),
        }
    }

    pub(crate) fn held(&self) -> Result<&Held> {
        self.force().map(|made| &made.held)
    }

    /// Runs the plan, if that has not been done.
    pub(crate) fn force(&self) -> Result<&Made> {
        if let Some(made) = self.0.made.get() {
            return Ok(made);
        }
        let (relation, library) = self.pending().ok_or_else(Error::interrupted)?;
        let _activity = library.context.progress().activity("read");
        let made = relation.run(&library)?;
        Ok(self.0.made.get_or_init(|| made))
    }

    fn pending(&self) -> Option<(&Relation, Arc<Library>)> {
        let (relation, library) = self.0.plan.as_ref().filter(|_| self.0.made.get().is_none())?;
        Some((relation, library.upgrade()?))
    }

    pub(crate) fn relation(&self, library: &Library) -> Result<Relation> {
        if let Some(relation) = self.pending().map(|pending| pending.0).or(self.0.scan.get()) {
            return Ok(relation.clone());
        }
        let scan = Relation::of_made(library, self.force()?)?;
        Ok(self.0.scan.get_or_init(|| scan).clone())
    }

    pub(crate) fn known_len(&self) -> Option<usize> {
        self.0.made.get().map(|made| made.held.len()).or_else(|| self.0.plan.as_ref()?.0.length)
    }

    pub(crate) fn len(&self) -> Result<usize> {
        match (self.known_len(), self.pending()) {
            (Some(length), _) => Ok(length),
            (_, Some((_, library))) => crate::verbs::count_rows(&library, self),
            _ => self.held().map(Held::len),
        }
    }

    pub(crate) fn summary(
        &self,
        wanted: &Aggregated,
        compute: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        if let Some((_, value)) = self.0.summaries.lock().iter().find(|(known, _)| known == wanted)
        {
            return Ok(value.clone());
        }
        let value = compute()?;
        let mut summaries = self.0.summaries.lock();
        summaries.truncate(KEPT_SUMMARIES - 1);
        summaries.push_front((wanted.clone(), value.clone()));
        Ok(value)
    }

    pub(crate) fn column(&self, library: &Library, name: &str) -> Result<Dynamic> {
        let (relation, name) = (self.relation(library)?, Text::from(name));
        relation.require([&name])?;
        relation.step(Step::Select(vec![name.clone()]))?.run(library)?.held.field(library, &name)
    }

    pub(crate) fn explain(&self, library: &Library) -> Result<String> {
        match self.0.made.get().and_then(|made| made.explanation.clone()) {
            Some(explanation) => Ok(explanation),
            None => self.relation(library)?.explain(library),
        }
    }

    pub(crate) fn is_pending(&self) -> bool {
        self.pending().is_some()
    }

    /// The same rows, for a library that works apart from the one that made them.
    pub(crate) fn for_library(&self, library: &Library) -> Self {
        self.pending()
            .map_or_else(|| self.clone(), |(plan, _)| Self::planned(library, plan.clone()))
    }
}

fn iterate(
    held: &Held,
    fetched_bytes: usize,
    library: Arc<Library>,
) -> impl Iterator<Item = Result<Dynamic>> + use<> {
    let (mut columns, mut fetched) = (held.columns(), VecDeque::new());
    std::iter::from_fn(move || {
        let mut bytes = 0;
        while fetched.is_empty() || (1..fetched_bytes).contains(&bytes) {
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

impl Argument for Rows {
    const EXPECTED: &'static str = "`Rows`";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|rows| rows.clone())
    }
}

/// What the language itself asks of the type: its name, indexing, loops and printing.
pub(crate) fn install(library: &Arc<Library>, module: &mut Module, iterators: &mut Module) {
    module.set_custom_type::<Rows>("Rows");
    FuncRegistration::new_getter("len").set_into_module(module, |rows: &mut Rows| {
        rows.len().map(|length| length as i64).map_err(|error| to_rhai(error, "len"))
    });
    add_index(library, module, |library, rows: &Rows, index: i64| {
        Ok(library.host.converter().dynamic(&rows.held()?.get(index, &library.context)?))
    });
    add_index(library, module, |library, rows: &Rows, name: rhai::ImmutableString| {
        rows.column(library, &name)
    });
    add_index(library, module, |library, table: &Table, name: rhai::ImmutableString| {
        let column = Rows::new(Held::Pairs(table.contents()?), 0).column(library, &name);
        column.map_err(|error| {
            let help = format!(
                "{}; `get(key)` reads a row",
                error.help().unwrap_or("`[name]` reads a column")
            );
            error.with_help(help)
        })
    });
    add_index(library, module, |library, rows: &Rows, range: Range<i64>| {
        slice(library, rows, range.start, range.end)
    });
    add_index(library, module, |library, rows: &Rows, range: RangeInclusive<i64>| {
        slice(
            library,
            rows,
            *range.start(),
            if *range.end() == -1 { i64::MAX } else { range.end().saturating_add(1) },
        )
    });
    for iterable in [TypeId::of::<Rows>(), TypeId::of::<Table>()] {
        let library = library.clone();
        iterators.set_iter_result(iterable, move |value| match Rows::of(&value) {
            Ok(held) => {
                let bytes = Rows::read(&value).map_or(0, |rows| rows.0.fetched_bytes);
                let items =
                    held.map(|held| iterate(&held, bytes, library.clone())).into_iter().flatten();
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

fn add_index<T: Clone + Send + Sync + 'static, I: Clone + Send + Sync + 'static>(
    library: &Arc<Library>,
    module: &mut Module,
    get: fn(&Library, &T, I) -> Result<Dynamic>,
) {
    let library = library.clone();
    FuncRegistration::new_index_getter().set_into_module(
        module,
        move |subject: &mut T, index: I| {
            let found = without_panic(|| {
                get(&library, subject, index).map_err(|error| to_rhai(error, "[]"))
            });
            library.context.interrupt().check().map_err(|error| to_rhai(error, "[]")).and(found)
        },
    );
}

fn slice(library: &Library, rows: &Rows, start: i64, end: i64) -> Result<Dynamic> {
    rows.relation(library)?
        .slice(start, end)?
        .run(library)
        .map(|made| Dynamic::from(Rows::made(made)))
}
