//! A plan for some rows, with what is known of them before it runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rhai::{Engine, Position};
use rhaisin_closure::Closure;
use rhaisin_exec::operators::{Reshape, Slice};
use rhaisin_exec::{Node, Operator, Plan, Query, Scan, Scanned, Step};
use rhaisin_formats::Files;
use rhaisin_store::Run;
use rhaisin_value::{Cause, Error, Record, Result, Schema, Shape, Text};

use super::Held;
use crate::Library;
use crate::callback::Kept;
use crate::errors::to_rhai;
use crate::pipelines::Steps;

#[derive(Clone)]
pub(crate) struct Relation {
    pub(crate) node: Steps,
    /// Those that every row has, if that is known.
    pub(crate) names: Option<Shape>,
    /// The types that its columns have had in a file.
    schema: Arc<Schema>,
    /// How many rows there are, if that is known.
    pub(crate) length: Option<usize>,
    /// Whether it has about as much as some files, so that it is better run for each use than kept.
    pub(crate) reads_files: bool,
    /// The calls that added its operators, as long as their statement is running.
    pub(crate) spots: Vec<Spot>,
}

#[derive(Clone, Copy)]
pub(crate) struct Spot {
    origin: u64,
    verb: &'static str,
    position: Position,
}

impl Spot {
    pub(crate) fn new(verb: &'static str, position: Position) -> Self {
        static ORIGINS: AtomicU64 = AtomicU64::new(0);
        Self { origin: ORIGINS.fetch_add(1, Relaxed), verb, position }
    }
}

/// What a plan gave.
pub(crate) struct Made {
    pub(crate) held: Held,
    pub(crate) names: Option<Shape>,
    /// If there are no rows, a row of their types.
    pub(crate) example: Option<Record>,
    /// The plan itself would keep its inputs alive.
    pub(crate) explanation: Option<String>,
}

impl Made {
    pub(crate) fn of(held: Held) -> Self {
        Self { held, names: None, example: None, explanation: None }
    }
}

impl Relation {
    pub(crate) fn of_steps(node: Steps) -> Self {
        Self {
            node,
            names: None,
            schema: Arc::default(),
            length: None,
            reads_files: false,
            spots: Vec::new(),
        }
    }

    /// The rows as a verb sees them.
    pub(crate) fn of(library: &Library, held: &Held) -> Result<Self> {
        Self::of_run(
            library,
            held.run(),
            matches!(held, Held::Pairs(contents) if !contents.numbered),
        )
    }

    pub(crate) fn of_run(library: &Library, rows: &Run, with_keys: bool) -> Result<Self> {
        if rows.is_empty() {
            return Self::scan(None, Scanned::Run(rows.clone()), 0);
        }
        let (names, are_alike) = library.executor.columns(rows, with_keys)?;
        let scan =
            Self::scan(are_alike.then(|| names.clone()), Scanned::Run(rows.clone()), rows.len())?;
        if are_alike {
            return Ok(scan);
        }
        let tabulated = scan.step(Step::Reshape(Reshape::Tabulate(with_keys)))?;
        Ok(Self {
            length: Some(rows.len()),
            ..tabulated.step(Step::Select(names.names().cloned().collect()))?
        })
    }

    pub(crate) fn of_made(library: &Library, made: &Made) -> Result<Self> {
        match (&made.example, &made.names) {
            (Some(example), _) if !example.is_empty() => {
                let scan =
                    Self::scan(Some(example.shape().clone()), Scanned::Empty(example.clone()), 0)?;
                Ok(Self { schema: made.held.run().schema().clone().into(), ..scan })
            }
            (_, Some(names)) => Self::scan(
                Some(names.clone()),
                Scanned::Run(made.held.run().clone()),
                made.held.len(),
            ),
            _ => Self::of(library, &made.held),
        }
    }

    pub(crate) fn of_files(files: Files, (names, length): (Shape, Option<usize>)) -> Result<Self> {
        Ok(Self {
            reads_files: true,
            length,
            ..Self::scan(Some(names), Scanned::Files(files.into()), 0)?
        })
    }

    fn scan(names: Option<Shape>, rows: Scanned, length: usize) -> Result<Self> {
        let schema = match &rows {
            Scanned::Run(rows) => rows.schema().clone(),
            Scanned::Files(files) => files.schema(),
            Scanned::Empty(_) => Schema::new(),
        };
        let node = Node::new(
            Operator::Scan(Arc::new(Scan { names: names.clone(), rows })),
            Vec::new(),
            None,
        )?;
        Ok(Self { names, schema: schema.into(), length: Some(length), ..Self::of_steps(node) })
    }

    /// Those that it reads, if it does no more.
    pub(crate) fn files(&self) -> Option<&Files> {
        let Operator::Scan(scan) = self.node.operator() else { return None };
        if let Scanned::Files(files) = &scan.rows { Some(files) } else { None }
    }

    /// A row with a value of each column's type, or `()` where only a run would tell that.
    pub(crate) fn example(&self) -> Record {
        let example = |name| self.schema.get(name).map(rhaisin_formats::example).into();
        self.names.iter().flat_map(Shape::names).map(|name| (name.clone(), example(name))).collect()
    }

    /// Refuses a name that is known to be no column.
    pub(crate) fn require<'n>(&self, columns: impl IntoIterator<Item = &'n Text>) -> Result<()> {
        let Some(names) = &self.names else { return Ok(()) };
        columns.into_iter().try_for_each(|name| names.require(name))
    }

    pub(crate) fn step(&self, step: Step<Closure>) -> Result<Self> {
        self.then(&Operator::Step(step), None, None)
    }

    pub(crate) fn then(
        &self,
        operator: &Operator<Closure>,
        other: Option<&Self>,
        spot: Option<Spot>,
    ) -> Result<Self> {
        let inputs = || std::iter::once(self).chain(other);
        let borrowed = operator.convert(|closure, _| Ok(closure))?;
        let names = borrowed.names(&Vec::from_iter(inputs().map(|input| input.names.clone())));
        let schema = borrowed.schema(inputs().map(|input| &*input.schema), names.as_ref()).into();
        let kept = operator.convert(|closure, _| Ok(Kept::Captured(closure.snapshot())))?;
        let node = Node::new(
            kept,
            inputs().map(|input| input.node.clone()).collect(),
            spot.map(|spot| spot.origin),
        )?;
        let stays_large = matches!(
            operator,
            Operator::Step(_) | Operator::Join(_) | Operator::Concat | Operator::Sort(_)
        );
        Ok(Self {
            node,
            names,
            schema,
            length: None,
            reads_files: stays_large && inputs().any(|input| input.reads_files),
            spots: inputs().flat_map(|input| input.spots.iter().copied()).chain(spot).collect(),
        })
    }

    /// The rows from one position up to another. One below 0 counts from the end.
    pub(crate) fn slice(&self, start: i64, end: i64) -> Result<Self> {
        let slice = Operator::Slice(Slice::Range(start, end));
        match usize::try_from(end) {
            Ok(end) if start >= 0 => {
                self.then(&Operator::Limit(end), None, None)?.then(&slice, None, None)
            }
            _ => self.then(&slice, None, None),
        }
    }

    pub(crate) fn run(&self, library: &Library) -> Result<Made> {
        let engine = engine(library)?;
        let plan = self.compile(library, &engine)?;
        let query = Query { executor: &library.executor, plan: &plan, inputs: Vec::new() };
        let rows = library
            .catalog
            .scratch()
            .coalesce(query.rows().map_err(|error| self.locate(error))?)?;
        let example = rows.is_empty().then(|| query.example()).transpose()?;
        Ok(Made {
            held: Held::Values(rows.with_schema(Schema::clone(&self.schema))),
            names: self.names.clone(),
            example,
            explanation: Some(plan.explain()?),
        })
    }

    pub(super) fn explain(&self, library: &Library) -> Result<String> {
        self.compile(library, &*engine(library)?)?.explain()
    }

    fn compile<'a>(&self, library: &'a Library, engine: &'a Engine) -> Result<Plan<Closure<'a>>> {
        Plan::of(&self.node, |closure, _| match closure {
            Kept::Captured(snapshot) => snapshot.compile(&library.host, engine),
            Kept::Late(_) => Err(Error::new("a `Graph` gives its rows by `run`")),
        })
    }

    /// Gives an error the position of the verb that it arose in, and not that of the last.
    fn locate(&self, error: Error) -> Error {
        let spot = self.spots.iter().find(|spot| Some(spot.origin) == error.origin());
        let Some(spot) =
            spot.filter(|_| matches!(error.cause(), Cause::Message(_) | Cause::Script(_)))
        else {
            return error;
        };
        let mut error = to_rhai(error, spot.verb);
        if error.position().is_none() {
            error.set_position(spot.position);
        }
        Cause::Script(error).into()
    }
}

fn engine(library: &Library) -> Result<Arc<Engine>> {
    library.engine.get().and_then(std::sync::Weak::upgrade).ok_or_else(Error::interrupted)
}
