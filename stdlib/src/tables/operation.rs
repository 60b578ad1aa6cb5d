//! Table operations as plans. Neighbours in a chain of method calls become one plan.

use std::sync::Arc;

use rhai::{Dynamic, EvalAltResult, NativeCallContext, Position};
use rhaisin_closure::{Closure, Snapshot};
use rhaisin_exec::{Fold, Input, Operator, Plan, Query, Step};
use rhaisin_formats::Files;
use rhaisin_store::{Catalog, Contents, Partitions, Run, Table, TableName};
use rhaisin_value::{Error, Result, Value};

use super::source::Source;
use crate::errors::to_rhai;
use crate::registry::{Argument, Call};
use crate::{Library, notes};

/// The operations that can take a deferred one's result, with how many arguments.
const FUSABLE: [(&str, usize); 14] = [
    ("map_values", 1),
    ("mapValues", 1),
    ("filter", 1),
    ("sample", 1),
    ("sample", 2),
    ("join", 2),
    ("subtract_by_key", 1),
    ("subtractByKey", 1),
    ("map", 1),
    ("flat_map", 1),
    ("flatMap", 1),
    ("map_reduce", 2),
    ("reduce", 1),
    ("aggregate", 3),
];

pub(crate) fn takes_deferred(name: &str) -> bool {
    FUSABLE.iter().any(|(known, _)| *known == name)
}

/// Whether the result of a call goes straight to an operation that can take a [`Deferred`].
pub(crate) fn may_defer(call: &Call) -> bool {
    call.library.call_sites.is_fused(call, |name, count| FUSABLE.contains(&(name, count)))
}

/// What one method does to a table. `F` is a closure.
#[derive(Clone)]
struct Operation<F> {
    name: &'static str,
    operator: Operator<F>,
    other: Option<Contents>,
}

/// What an operation or a reader gives in place of a table if the very next call takes it, and can be
/// fused with it. No script ever holds one.
#[derive(Clone)]
pub(crate) struct Deferred {
    source: Source,
    /// Without rows, if the source is files.
    contents: Contents,
    /// Each with the place of its call.
    operations: Vec<(Operation<Snapshot>, Position)>,
}

/// Runs an operator that makes a table of the receiver, and of `other` if it takes two.
pub(super) fn apply<'a>(
    call: &Call<'a>,
    operator: Operator<Closure<'a>>,
    other: Option<Table>,
) -> Result<Dynamic> {
    let other = other.map(|table| table.contents()).transpose()?;
    if let Some(theirs) = other.as_ref().and_then(|other| other.origin.as_ref())
        && let Some(ours) = Deferred::of(call)?.contents.origin
        && !Arc::ptr_eq(&ours, theirs)
    {
        call.observe(notes::ROW_NUMBERS, &[&(*ours).into(), &(**theirs).into()]);
    }
    let operation = Operation { name: call.name(), operator, other };
    if let Some(table) =
        call.receiver::<Table>().ok().filter(|table| table.in_place && operation.can_run_in_place())
    {
        let update = |contents: &Contents| {
            Chain::of_table(&table, contents).then(operation).contents(call.library)
        };
        return table.update(update).map(|()| Dynamic::from(table));
    }
    let mut deferred = Deferred::of(call)?;
    deferred.check_fusion(&operation)?;
    if matches!(operation.operator, Operator::Step(_)) && operation.is_pure() && may_defer(call) {
        let snapshot = operation.convert(|closure| Ok(closure.snapshot()))?;
        deferred.operations.push((snapshot, call.rhai.call_position()));
        return Ok(Dynamic::from(deferred));
    }
    deferred.chain(call)?.then(operation).table(call.library).map(Dynamic::from)
}

/// Folds the receiver's values. See [`Fold`] for the arguments.
pub(super) fn fold<'a>(
    call: &Call<'a>,
    add: Closure<'a>,
    initial: Option<Value>,
    merge: Option<Closure<'a>>,
) -> Result<Dynamic> {
    let deferred = Deferred::of(call)?;
    let operator = Operator::Fold(Fold {
        add,
        initial,
        merge,
        partitions: Some(deferred.contents.partitions),
    });
    let operation = Operation { name: call.name(), operator, other: None };
    deferred.check_fusion(&operation)?;
    let chain = deferred.chain(call)?;
    let name = chain.name();
    let (plan, inputs) = chain.then(operation).plan(call.library)?;
    let total = Query { executor: &call.library.executor, plan: &plan, inputs }.value()?;
    name(&call.library.catalog)?;
    call.result(total)
}

impl Deferred {
    /// The table that a reader would make, with the numbers of the rows as its keys.
    pub(crate) fn reading(
        call: &Call,
        origin: &'static str,
        files: Files,
        partitions: Partitions,
    ) -> Self {
        let path = Some(call.dynamic("path").to_string().into());
        let contents = Contents { rows: Run::default(), partitions, numbered: true, origin: path };
        Self { source: Source::files(call, origin, files), contents, operations: Vec::new() }
    }

    /// The receiver, which may also be a table.
    fn of(call: &Call) -> Result<Self> {
        call.receiver::<Self>().or_else(|_| {
            let table = call.receiver::<Table>()?;
            Ok(Self {
                source: Source::Table(table.name().clone()),
                contents: table.contents()?,
                operations: Vec::new(),
            })
        })
    }

    /// An effect must not happen before the earlier calls are known to succeed.
    fn check_fusion(&self, next: &Operation<Closure>) -> Result<()> {
        let is_first = matches!(self.source, Source::Table(_)) && self.operations.is_empty();
        if is_first || next.is_pure() { Ok(()) } else { Err(Error::bailout()) }
    }

    fn chain<'a>(&self, call: &Call<'a>) -> Result<Chain<'a>> {
        let compile =
            |snapshot: &Snapshot| snapshot.compile(&call.library.host, call.rhai.engine());
        let mut operations =
            self.operations.iter().map(|(operation, _)| operation.convert(compile));
        let start = Chain::of(self.source.clone(), &self.contents);
        operations.try_fold(start, |chain, next| Ok(chain.then(next?)))
    }

    /// The table that the operations give one by one, or the error of the first that fails, as its own
    /// call would have raised it.
    pub(crate) fn run_unfused(
        self,
        library: &Library,
        rhai: &NativeCallContext,
    ) -> Result<Dynamic, Box<EvalAltResult>> {
        let raise = |error, (name, position)| {
            let mut error = to_rhai(error, name);
            if error.position().is_none() {
                error.set_position(position);
            }
            error
        };
        let Self { source, mut contents, operations } = self;
        if let Source::Files(unread) = &source {
            contents.rows = unread.rows(library).map_err(|error| raise(error, unread.call))?;
        }
        let name = source.into_name(&library.catalog).map_err(|e| to_rhai(e, rhai.fn_name()))?;
        let mut table = library.catalog.register(name, contents);
        for (operation, position) in operations {
            let run = || {
                let compiled =
                    operation.convert(|snapshot| snapshot.compile(&library.host, rhai.engine()))?;
                Chain::of_table(&table, &table.contents()?).then(compiled).table(library)
            };
            table = run().map_err(|error| raise(error, (operation.name, position)))?;
        }
        Ok(Dynamic::from(table))
    }
}

impl Argument for Deferred {
    const EXPECTED: &'static str = "a table";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|deferred| deferred.clone())
    }
}

/// Operations that each take the result of the one before.
struct Chain<'a> {
    source: Source,
    contents: Contents,
    operations: Vec<Operation<Closure<'a>>>,
}

impl<'a> Chain<'a> {
    fn of(source: Source, contents: &Contents) -> Self {
        Self { source, contents: contents.clone(), operations: Vec::new() }
    }

    fn of_table(table: &Table, contents: &Contents) -> Self {
        Self::of(Source::Table(table.name().clone()), contents)
    }

    fn then(mut self, operation: Operation<Closure<'a>>) -> Self {
        self.operations.push(operation);
        self
    }

    fn plan(self, library: &Library) -> Result<(Plan<Closure<'a>>, Vec<Input<'a>>)> {
        let (mut plan, mut inputs) = (Plan::default(), Vec::new());
        let mut add_input = |plan: &mut Plan<_>, contents: Contents| {
            inputs.push(Input::Rows(contents.rows));
            plan.push(Operator::Input(String::new()), Vec::new())
        };
        let mut last = add_input(&mut plan, self.contents);
        for Operation { operator, other, .. } in self.operations {
            let other = other.map(|other| add_input(&mut plan, other));
            last = plan.push(operator, std::iter::once(last).chain(other).collect());
        }
        if let Source::Files(unread) = self.source {
            // The number of a row is known only when all before it have been read.
            inputs[0] = match plan.reads_keys()? {
                true => Input::Rows(unread.rows(library)?),
                false => Input::Files(unread.files),
            };
        }
        Ok((plan, inputs))
    }

    fn contents(self, library: &Library) -> Result<Contents> {
        let Contents { partitions, numbered, .. } = self.contents;
        let numbered = numbered && self.operations.iter().all(Operation::keeps_numbering);
        let origin = self.contents.origin.clone().filter(|_| numbered);
        let only_chooses = self.operations.iter().all(|operation| {
            matches!(
                operation.operator,
                Operator::Step(Step::FilterPairs(_) | Step::Sample { .. } | Step::Subtract)
            )
        });
        let (plan, inputs) = self.plan(library)?;
        let query = Query { executor: &library.executor, plan: &plan, inputs };
        let mut rows = library.catalog.scratch().coalesce(query.rows()?)?;
        if let Input::Rows(source) = &query.inputs[0]
            && (rows.is_empty() && only_chooses)
        {
            rows = rows.with_example(
                source.rows(0..source.len().min(1))?.pop().or(source.example().cloned()),
            );
        }
        Ok(Contents { rows, partitions, numbered, origin })
    }

    fn table(self, library: &Library) -> Result<Table> {
        let name = self.name();
        let contents = self.contents(library)?;
        Ok(library.catalog.register(name(&library.catalog)?, contents))
    }

    /// Takes a name for each operation, as if it had made a table, so that fusion changes no name.
    fn name(&self) -> impl FnOnce(&Catalog) -> Result<TableName> + use<> {
        let steps =
            Vec::from_iter(self.operations.iter().map(|step| (step.name, step.fingerprint())));
        let source = self.source.clone();
        move |catalog| {
            let next = |name, (step, code)| catalog.name_result(&name, step, code);
            steps.into_iter().try_fold(source.into_name(catalog)?, next)
        }
    }
}

impl<F> Operation<F> {
    fn convert<G>(&self, convert: impl Fn(&F) -> Result<G>) -> Result<Operation<G>> {
        let operator = self.operator.convert(|closure, _| convert(closure))?;
        Ok(Operation { name: self.name, operator, other: self.other.clone() })
    }
}

impl Operation<Closure<'_>> {
    fn is_pure(&self) -> bool {
        self.operator.closures().into_iter().all(Closure::is_pure)
    }

    fn can_run_in_place(&self) -> bool {
        matches!(self.operator, Operator::Step(Step::MapValues(_))) || self.other.is_some()
    }

    fn keeps_numbering(&self) -> bool {
        match (&self.operator, &self.other) {
            (Operator::Union(_), Some(other)) => other.numbered,
            (operator, _) => !matches!(operator, Operator::Rekey { .. }),
        }
    }

    /// Stands for the code that it runs, and is the same in every process.
    fn fingerprint(&self) -> u64 {
        match self.operator.closures()[..] {
            [only] => only.fingerprint(),
            [map, reduce] => map.fingerprint() ^ reduce.fingerprint().reverse_bits(),
            _ => 0,
        }
    }
}
