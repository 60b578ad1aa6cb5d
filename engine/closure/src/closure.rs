//! A closure as an operation holds it, and what can be asked of it.

use std::sync::{Arc, OnceLock};

use rhai::{Engine, FnPtr, ScriptFuncDef};
use rhaisin_value::{Error, Result, Shape, Text, counted};

use crate::absence::FieldChecks;
use crate::analysis::usage;
use crate::ir::{Expr, Member, Program, Routine};
use crate::lower::{Obstacle, lower};
use crate::native::{Plans, obstacles};
use crate::opaque::Function;
use crate::syntax::Survey;
use crate::timings::Tier;
use crate::{Converter, Environment, Host, Mode, Runner, Subject, Usage};

const MIN_BATCH: usize = 16;

/// A closure as plain data: its code, the functions that it reaches, and a read-only copy of what
/// it captured. Any number of threads can run it.
pub struct Closure<'a> {
    pub(crate) host: &'a Host,
    pub(crate) engine: &'a Engine,
    pub(crate) environment: Environment,
    pub(crate) function: Function,
    /// How many arguments every call passes.
    pub(crate) arguments: usize,
    pub(crate) definition: Option<Arc<ScriptFuncDef>>,
    pub(crate) survey: Survey,
    pub(crate) field_checks: FieldChecks,
    pub(crate) program: Result<Program, String>,
    pub(crate) plans: Plans,
    /// It is a part of another closure, and has no text for the interpreter to run.
    pub(crate) is_derived: bool,
    /// If it is some of the tests of a filter, which.
    pub(crate) tests: Option<Vec<usize>>,
    /// For each of the first two arguments, as a row.
    usages: [OnceLock<Option<Usage>>; 2],
}

/// A closure that can outlive the call which gave it, with what it had captured by then.
#[derive(Clone)]
pub struct Snapshot {
    environment: Environment,
    function: Function,
    arguments: usize,
}

impl Snapshot {
    pub fn compile<'a>(&self, host: &'a Host, engine: &'a Engine) -> Result<Closure<'a>> {
        Closure::of(host, engine, self.clone())
    }
}

impl<'a> Closure<'a> {
    /// Takes the snapshot. `parameters` names the arguments that every call will pass.
    pub fn new(
        host: &'a Host,
        engine: &'a Engine,
        environment: Environment,
        pointer: &FnPtr,
        parameters: &[&str],
    ) -> Result<Self> {
        let function = Converter::freezing(host).function(pointer, 0)?;
        let name = pointer.fn_name();
        let is_defined = environment.has_function(name, function.leading.len() + parameters.len());
        if !is_defined && !host.native_names(engine).contains(name) {
            return Err(mismatch(&environment, pointer, parameters));
        }
        Self::of(host, engine, Snapshot { environment, function, arguments: parameters.len() })
    }

    fn of(host: &'a Host, engine: &'a Engine, snapshot: Snapshot) -> Result<Self> {
        let Snapshot { environment, function, arguments } = snapshot;
        let name = function.pointer.fn_name();
        let definition = environment.function(name, function.leading.len() + arguments);
        let survey = Survey::of(&function, &environment)?;
        let shapes = std::iter::once(&survey.assigned_fields).chain(&survey.shapes);
        shapes.for_each(|shape: &Shape| host.orders.remember(shape));
        let program = match &definition {
            _ if host.mode == Mode::Interpreted => Err("`--interpret` is on".to_owned()),
            None => Err(format!("`{name}` is not a script function")),
            Some(definition) => lower(host, engine, &environment, definition, &function.leading)
                .map_err(Obstacle::describe),
        };
        let (field_checks, plans, usages) = Default::default();
        Ok(Self {
            host,
            engine,
            environment,
            function,
            arguments,
            definition,
            survey,
            field_checks,
            program,
            plans,
            is_derived: false,
            tests: None,
            usages,
        })
    }

    /// A closure whose arguments are the first slots of `body`, over the routines of `program`.
    pub(crate) fn derive(&self, program: &Program, arguments: usize, body: Expr) -> Self {
        let mut program = Program { root: program.routines.len(), ..program.clone() };
        program.routines.push(Routine::of(arguments, arguments, body));
        program.rounds = if program.has_loops { program.rounds } else { 1 };
        let mut derived = self.with_program(program);
        derived.function = Function { leading: Vec::new(), captured: 0, ..self.function.clone() };
        derived.arguments = arguments;
        derived
    }

    pub(crate) fn with_program(&self, program: Program) -> Self {
        let (field_checks, plans, usages) = Default::default();
        Self {
            environment: self.environment.clone(),
            function: self.function.clone(),
            definition: None,
            survey: self.survey.clone(),
            field_checks,
            program: Ok(program),
            plans,
            is_derived: true,
            tests: None,
            usages,
            ..*self
        }
    }

    /// How many arguments every call passes.
    pub fn arguments(&self) -> usize {
        self.arguments
    }

    /// The names of the map that it gives, if its text shows that it always gives one with those.
    pub fn result_names(&self) -> Option<Shape> {
        let names = crate::syntax::result_shape(self.definition.as_ref()?)?;
        Some(self.literal_for(&names).cloned().unwrap_or(names))
    }

    pub fn snapshot(&self) -> Snapshot {
        let (environment, function) = (self.environment.clone(), self.function.clone());
        Snapshot { environment, function, arguments: self.arguments }
    }

    /// A copy that has seen no rows.
    pub fn again(&self) -> Result<Self> {
        Self::of(self.host, self.engine, self.snapshot())
    }

    /// How many arguments a function pointer takes, beyond those that it carries.
    pub fn arity(environment: &Environment, pointer: &FnPtr) -> Option<usize> {
        let overloads = environment.overloads(pointer.fn_name());
        overloads.iter().filter_map(|f| f.params.len().checked_sub(pointer.curry().len())).min()
    }

    /// One thread's means to call the closure.
    pub fn runner(&self) -> Runner<'_> {
        Runner::new(self)
    }

    /// Tells of calls that are to come, so that even the first can run in native code.
    pub fn expect_calls(&self, calls: usize) {
        self.plans.expect(self, calls);
    }

    /// Whether a batch of so many calls is worth making columns for.
    pub fn wants_columns(&self, calls: usize) -> bool {
        self.plans.expect(self, calls) && (calls >= MIN_BATCH || self.host.mode == Mode::Native)
    }

    /// The properties and the functions that it names, if it is compiled.
    pub fn members(&self) -> Option<&[Member]> {
        Some(&self.program.as_ref().ok()?.members)
    }

    pub(crate) fn may_be_native(&self) -> bool {
        self.program.is_ok() && self.host.compiler.is_available()
    }

    /// Whether it has a loop or a recursion, apart from those of array methods.
    pub fn has_loops(&self) -> bool {
        self.program.as_ref().is_ok_and(|program| program.has_loops)
    }

    /// Whether the closure may write output.
    pub fn prints(&self) -> bool {
        self.survey.prints
    }

    /// Whether it is known to have no effects, so that it may be called again, or not at all.
    pub fn is_pure(&self) -> bool {
        let has_effects = |name: &String| self.host.effects.contains(name.as_str());
        !self.prints() && self.program.as_ref().is_ok_and(|p| !p.rhai_calls.iter().any(has_effects))
    }

    /// What it needs of the rows in an argument, unless that may be all of them.
    pub fn usage(&self, argument: usize, subject: Subject) -> Option<Usage> {
        usage(self.program.as_ref().ok()?, &self.function.leading, argument, subject)
    }

    /// The fields that the closure reads of an argument, if it is known to use nothing else of it.
    pub fn fields_read(&self, argument: usize) -> Option<&[Text]> {
        let usage = self.usages[argument].get_or_init(|| self.usage(argument, Subject::Whole));
        usage.as_ref().filter(|usage| !usage.returns_rows).map(|usage| &usage.fields[..])
    }

    /// Whether a [`crate::Streamed`] can stand for the array that is the first argument.
    pub fn only_scans_array(&self) -> bool {
        self.definition.as_ref().filter(|_| self.program.is_ok()).is_some_and(|function| {
            let array = function.params.get(self.function.leading.len());
            array.is_some_and(|name| crate::syntax::only_scans(function, name, &self.environment))
        })
    }

    /// A hash of the code that is the same in every run, wherever the closure is written.
    pub fn fingerprint(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(self.survey.outline.as_bytes())
    }

    /// Why some of its calls ran in a slower tier than native code.
    pub(crate) fn obstacle(&self, tier: Tier) -> String {
        let Err(reason) = &self.program else {
            return match obstacles(self, self.arguments).1.join(" or ") {
                _ if tier == Tier::Interpreted => "some calls failed, or met a rare case".into(),
                _ if !self.may_be_native() => "native code is off".into(),
                lacking if !lacking.is_empty() => format!("native code lacks {lacking}"),
                _ if !self.plans.expect(self, 0) => "too few calls to repay native code".into(),
                _ => "native code gave some calls up".into(),
            };
        };
        reason.clone()
    }

    /// How the closure runs, and what keeps it from running faster.
    pub fn explain(&self) -> String {
        let program = match &self.program {
            Ok(program) => program,
            Err(reason) => return format!("interpreted: {reason}"),
        };
        let (is_passable, obstacles) = obstacles(self, self.arguments);
        let (obstacles, portable) = (obstacles.join(" or "), "compiled to portable code");
        let way = match (is_passable, obstacles.as_str()) {
            _ if self.host.mode == Mode::Portable => format!("{portable}: `--native never` is on"),
            _ if !self.host.compiler.is_available() => {
                format!("{portable}: there is no native code for this processor")
            }
            (true, "") => "compiled to native code".to_owned(),
            (true, _) => {
                format!("compiled to native code, but portable for rows that reach {obstacles}")
            }
            (false, "") => format!("{portable}: native code could finish no row"),
            (false, _) => format!("{portable}: native code lacks {obstacles}"),
        };
        match &program.rhai_calls[..] {
            [] => way,
            calls => format!("{way}; calls `{}` through Rhai", calls.join("`, `")),
        }
    }
}

fn mismatch(environment: &Environment, pointer: &FnPtr, parameters: &[&str]) -> Error {
    let name = pointer.fn_name();
    let subject =
        if pointer.is_anonymous() { "the closure".to_owned() } else { format!("`{name}`") };
    let Some(arity) = Closure::arity(environment, pointer) else {
        return Error::new(format!("{subject} is not defined here")).with_help(format!(
            "this takes a closure, `|{}| ..`, or the name of a `fn`",
            parameters.join(", ")
        ));
    };
    let (takes, given) = (counted(arity, "argument"), parameters.len());
    Error::new(format!("{subject} takes {takes}, but is called with {given}"))
        .with_help(format!("write it as `|{}| ..`", parameters.join(", ")))
}
