//! Calls a closure in the fastest tier that can finish each row.

use std::ops::Range;

use rhaisin_value::{Batch, Column, Error, Groups, Result, Value};

use crate::interpreter::Interpreter;
use crate::ir::Routine;
use crate::journal::Section;
use crate::machine::{Machine, Spread, Stop};
use crate::native::{Driver, Goal, Items, Method, Step};
use crate::timings::{Calls, Tier};
use crate::{Closure, runaway};

/// Calls a [`Closure`] on one thread: compiled where it can, in the interpreter where it must.
///
/// The methods that take columns run native code on rows from the start of a range, and shorten the
/// range. They give `None` once it is empty. Rows that they leave go to [`Self::call_portably`].
pub struct Runner<'a> {
    closure: &'a Closure<'a>,
    driver: Driver<'a>,
    compiled: Option<Compiled<'a>>,
    interpreter: Option<Interpreter<'a>>,
}

struct Compiled<'a> {
    machine: Machine<'a>,
    routine: &'a Routine,
    /// Kept from call to call: the closure's leading arguments, then each call's, then its locals.
    frame: Vec<Value>,
    arguments: Range<usize>,
    /// The leading arguments that a call uses up.
    consumed: Vec<usize>,
    may_have_effects: bool,
    calls: Calls<'a>,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(closure: &'a Closure<'a>) -> Self {
        runaway::forget();
        let leading = &closure.function.leading;
        let compiled = closure.program.as_ref().ok().map(|program| {
            let routine = program.root();
            let mut frame = leading.clone();
            frame.resize(routine.slots, Value::Unit);
            Compiled {
                machine: Machine::new(program, closure.host, closure.engine),
                routine,
                frame,
                arguments: leading.len()..routine.parameters.len(),
                consumed: (0..leading.len()).filter(|&i| routine.parameters[i].consumed).collect(),
                may_have_effects: program.may_have_effects,
                calls: Calls::new(closure, Tier::Portable),
            }
        });
        Self { closure, driver: Driver::new(closure), compiled, interpreter: None }
    }

    pub fn prints(&self) -> bool {
        self.closure.prints()
    }

    /// The result for each row. All can be stored.
    pub fn values(
        &mut self,
        arguments: &[&Column],
        rows: &mut Range<usize>,
    ) -> Option<Step<Column>> {
        self.driver.columns(Goal::Values, arguments, rows, |made| storable(made.items))
    }

    /// The selection vector: the numbers of the rows that give `true`.
    pub fn selection(
        &mut self,
        arguments: &[&Column],
        rows: &mut Range<usize>,
    ) -> Option<Step<Vec<u32>>> {
        self.driver.selection(arguments, rows)
    }

    /// The maps from a closure that gives one, an array of them or `()`.
    pub fn rows(&mut self, argument: &Column, rows: &mut Range<usize>) -> Option<Step<Items>> {
        self.driver.columns(Goal::Rows, &[argument], rows, |made| {
            made.items.suits_values().then_some(made)
        })
    }

    /// The pairs from a closure that gives one, or with `gives_many` an array of them or `()`.
    pub fn pairs(
        &mut self,
        batch: &Batch,
        gives_many: bool,
        rows: &mut Range<usize>,
    ) -> Option<Step<Batch>> {
        let goal = if gives_many { Goal::Pairs } else { Goal::Pair };
        self.driver.columns(goal, &[&batch.keys, &batch.values], rows, |pairs| {
            let [keys, values] = pairs.items.as_items()? else { return None };
            let keys = keys.suits_keys().then(|| keys.clone())?;
            Some(Batch { keys, values: storable(values.clone())? })
        })
    }

    /// Runs a closure whose first argument is a handle, with no handle, and lists what it would
    /// have done.
    ///
    /// That argument's column has a field for each of the [`Closure::members`] that can be read. An
    /// item is `[number, subject, object]` for a call of one of `methods`. The object is its last
    /// argument, and the subject the one before.
    pub fn acts(
        &mut self,
        methods: &'static [Method],
        arguments: &[&Column],
        rows: &mut Range<usize>,
    ) -> Option<Step<Items>> {
        self.driver.columns(Goal::Acts(methods), arguments, rows, Some)
    }

    /// For each of some groups, its items folded from the left.
    pub fn totals(
        &mut self,
        items: &Column,
        groups: &Groups,
        wanted: &mut Range<usize>,
    ) -> Option<Step<Column>> {
        self.driver.totals(items, groups, wanted)
    }

    /// Calls the closure with the `N` arguments that `load` writes. The slots may still hold those
    /// of the last call, and `load` runs again each time that the call must start again.
    #[inline]
    pub fn call<const N: usize>(&mut self, load: impl Fn(&mut [Value; N])) -> Result<Value> {
        match self.driver.call(&load) {
            Some(result) => Ok(result),
            None => self.call_portably(load),
        }
    }

    /// As [`Self::call`], without trying native code.
    #[inline(always)]
    pub fn call_portably<const N: usize>(
        &mut self,
        load: impl Fn(&mut [Value; N]),
    ) -> Result<Value> {
        let section = self.open_section();
        match self.try_compiled(&load) {
            Ok(result) => Ok(result),
            Err(stop) => self.interpret(stop, section, &load),
        }
    }

    /// As [`Self::call_portably`], for a closure that gives a row or an array of rows.
    #[inline(always)]
    pub fn call_for_rows(&mut self, load: impl Fn(&mut [Value; 1])) -> Result<Spread<'_>> {
        let section = self.open_section();
        let outcome =
            self.loaded(&load).and_then(|c| c.machine.run_spread(c.routine, &mut c.frame));
        match outcome {
            Ok(Ok(result)) => Ok(Spread::Whole(result)),
            Ok(Err(shape)) => {
                Ok(self.compiled.as_mut().expect("it has just run").machine.spread_fields(shape))
            }
            Err(stop) => self.interpret(stop, section, &load).map(Spread::Whole),
        }
    }

    /// Runs `pass`, whose calls move an accumulator through the closure.
    ///
    /// Keeping a copy of each accumulator for the interpreter would make every `push` to it copy
    /// it. So none is kept, and if one is needed after all, the pass starts again and keeps them.
    pub fn fold<T>(&mut self, mut pass: impl FnMut(&mut Fold<'_, 'a>) -> Result<T>) -> Result<T> {
        let section = self.open_section();
        let consumes = self
            .compiled
            .as_ref()
            .is_some_and(|compiled| compiled.routine.parameters[compiled.arguments.start].consumed);
        let mut fold = Fold { runner: self, keeps_copies: !consumes, must_restart: false };
        let result = pass(&mut fold);
        if !fold.must_restart {
            return result;
        }
        section.iter().for_each(Section::rewind);
        pass(&mut Fold { runner: self, keeps_copies: true, must_restart: false })
    }

    #[inline]
    fn open_section(&self) -> Option<Section> {
        self.compiled.as_ref().filter(|compiled| compiled.may_have_effects).map(|_| Section::open())
    }

    #[inline(always)]
    fn try_compiled<const N: usize>(
        &mut self,
        load: impl FnOnce(&mut [Value; N]),
    ) -> Result<Value, Stop> {
        let Compiled { machine, routine, frame, .. } = self.loaded(load)?;
        machine.run(routine, frame)
    }

    #[inline(always)]
    fn loaded<const N: usize>(
        &mut self,
        load: impl FnOnce(&mut [Value; N]),
    ) -> Result<&mut Compiled<'a>, Stop> {
        let compiled = self.compiled.as_mut().ok_or(Stop::Defer)?;
        let Compiled { frame, arguments, consumed, calls, .. } = compiled;
        calls.count += 1;
        for &index in consumed.iter() {
            frame[index] = self.closure.function.leading[index].clone();
        }
        load((&mut frame[arguments.clone()]).try_into().map_err(|_| Stop::Defer)?);
        Ok(compiled)
    }

    #[cold]
    fn interpret<const N: usize>(
        &mut self,
        stop: Stop,
        section: Option<Section>,
        load: &dyn Fn(&mut [Value; N]),
    ) -> Result<Value> {
        if stop == Stop::Interrupted {
            return Err(Error::interrupted());
        }
        runaway::check()?;
        if self.closure.is_derived {
            return Err(Error::bailout());
        }
        section.iter().for_each(Section::rewind);
        let mut arguments = std::array::from_fn(|_| Value::Unit);
        load(&mut arguments);
        self.interpreter.get_or_insert_with(|| Interpreter::new(self.closure)).call(&arguments)
    }
}

fn storable(column: Column) -> Option<Column> {
    column.suits_values().then_some(column)
}

/// One pass of [`Runner::fold`].
pub struct Fold<'r, 'a> {
    runner: &'r mut Runner<'a>,
    keeps_copies: bool,
    must_restart: bool,
}

impl Fold<'_, '_> {
    /// Takes a [`Self::step`] for some rows, going by `stride`. `blame` names the row on which an
    /// error arose.
    pub fn steps(
        &mut self,
        total: &mut Value,
        items: &Column,
        (mut rows, stride): (Range<usize>, usize),
        blame: impl Fn(usize, Error) -> Error,
    ) -> Result<()> {
        while let Some(step) = self.runner.driver.fold(total, items, &mut rows, stride) {
            runaway::check()?;
            let Step::Left(left) = step else { continue };
            for row in left.step_by(stride) {
                self.step(total, |item| items.load(row, item))
                    .map_err(|error| blame(row, error))?;
            }
        }
        Ok(())
    }

    /// Replaces `total` with the closure's result for it and the item that `load_item` writes. The
    /// pass must end at the first error.
    #[inline]
    pub fn step(&mut self, total: &mut Value, load_item: impl Fn(&mut Value)) -> Result<()> {
        let is_cheap = matches!(total, Value::Unit | Value::Int(_) | Value::Float(_));
        *total = if self.keeps_copies || is_cheap {
            self.runner.call_portably(|[first, item]| {
                *first = total.clone();
                load_item(item);
            })?
        } else {
            let result = self.runner.try_compiled(|[first, item]| {
                *first = total.take();
                load_item(item);
            });
            self.must_restart = matches!(result, Err(stop) if stop != Stop::Interrupted);
            result.map_err(|_| {
                if self.must_restart { Error::bailout() } else { Error::interrupted() }
            })?
        };
        // The closure's own variable would share the new total, and make the next change copy it.
        if let Some(compiled) = self.runner.compiled.as_mut().filter(|_| !is_cheap) {
            compiled.frame[compiled.arguments.start] = Value::Unit;
        }
        Ok(())
    }
}
