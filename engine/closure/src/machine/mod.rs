//! Evaluates [`crate::ir`] on one thread.

mod callbacks;
mod calls;
mod control;
mod places;
mod rhai_calls;
mod scalars;
mod sorting;
mod spread;

pub(crate) use places::Growth;
pub use spread::Spread;

use rhai::Engine;
use rhaisin_value::{Array, Record, Shape, Text, Value};

use crate::builtins;
use crate::ir::{Expr, Jump, Program, Routine};
use crate::native::Kinds;
use crate::opaque::{Function, opaque};
use crate::{Converter, Host};
use rhai_calls::RhaiState;
use scalars::Kind;

/// Why evaluation left the straight path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    /// Something failed or is too rare to be compiled. The interpreter must run the row.
    Defer,
    Interrupted,
    /// Its value waits in [`Machine::carried`].
    Jump(Jump),
}

const POLLS_PER_PROBE: usize = 1 << 14;

pub(crate) type Flow<T = Value> = Result<T, Stop>;

/// Turns the "not for these types" of a built-in function into a deferral.
trait OrDefer<T> {
    fn or_defer(self) -> Flow<T>;
}

impl<T> OrDefer<T> for Option<T> {
    #[inline(always)]
    fn or_defer(self) -> Flow<T> {
        self.ok_or(Stop::Defer)
    }
}

pub(crate) struct Machine<'a> {
    pub(crate) program: &'a Program,
    host: &'a Host,
    engine: &'a Engine,
    converter: Converter<'a>,
    carried: Value,
    held: Flow,
    /// The fields of maps that were not built.
    fields: Vec<Value>,
    /// This thread's own copies of the program's shapes.
    shapes: Vec<Shape>,
    /// One for each assignment.
    growths: Vec<Growth>,
    spare_frames: Vec<Vec<Value>>,
    pub(crate) calls_left: usize,
    pub(crate) polls_left: usize,
    rhai_states: Vec<Option<RhaiState>>,
    pub(crate) cell: CellState,
}

/// What only the code of a cell needs.
#[derive(Default)]
pub(crate) struct CellState {
    /// Whether to stop as if interrupted, once there has been enough work for native code.
    pub(crate) is_on_trial: bool,
    pub(crate) is_hot: bool,
    /// Whether a closure may have captured one of the variables, and so must not be run by Rhai.
    pub(crate) has_shared_variables: bool,
    /// The weight of the results that the journal holds.
    pub(crate) recorded: usize,
    /// The operation that was last left to the interpreter, for `:time`.
    pub(crate) deferred: Option<String>,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(program: &'a Program, host: &'a Host, engine: &'a Engine) -> Self {
        let (converter, shapes) = match program.is_of_cell() {
            true => (Converter::for_cell(host), program.shapes.clone()),
            false => (host.converter(), program.shapes.iter().map(Shape::unshared).collect()),
        };
        Self {
            program,
            host,
            engine,
            converter,
            carried: Value::Unit,
            held: Ok(Value::Unit),
            fields: Vec::new(),
            shapes,
            growths: vec![Growth::default(); program.growth_sites],
            spare_frames: Vec::new(),
            calls_left: program.calls_left(engine),
            polls_left: POLLS_PER_PROBE,
            rhai_states: program.environments.iter().map(|_| None).collect(),
            cell: CellState::default(),
        }
    }

    /// Runs a routine whose arguments are in `frame`.
    #[inline(always)]
    pub(crate) fn run(&mut self, routine: &Routine, frame: &mut [Value]) -> Flow {
        self.body(frame, &routine.body)
    }

    /// Runs a part of a routine, for native code.
    pub(crate) fn evaluate(&mut self, frame: &mut [Value], expr: &Expr) -> Flow {
        self.value(frame, expr)
    }

    #[inline(always)]
    fn body(&mut self, frame: &mut [Value], body: &Expr) -> Flow {
        self.poll(frame)?;
        match self.value(frame, body) {
            Err(Stop::Jump(Jump::Return)) => Ok(self.carried.take()),
            result => result,
        }
    }

    #[inline(always)]
    fn poll(&mut self, frame: &[Value]) -> Flow<()> {
        self.polls_left -= 1;
        if self.host.interrupt.is_raised() {
            Err(Stop::Interrupted)
        } else if self.polls_left == 0 {
            self.probe(frame)
        } else {
            Ok(())
        }
    }

    /// Leaves an operation to the interpreter, and notes it with the types of some of its operands.
    #[cold]
    pub(crate) fn defer_at(&mut self, operation: &str, operands: &[&Value]) -> Stop {
        let types = Vec::from_iter(operands.iter().map(|operand| operand.type_name()));
        self.cell.deferred = Some(match &types[..] {
            [] => operation.to_owned(),
            types => format!("{operation} ({})", types.join(", ")),
        });
        Stop::Defer
    }

    /// Values share their parts, so `a = [a]` nests without end at no cost.
    #[cold]
    fn probe(&mut self, frame: &[Value]) -> Flow<()> {
        if self.cell.is_on_trial {
            (self.cell.is_hot, self.polls_left) = (true, 1);
            return Err(Stop::Interrupted);
        }
        let steps: Option<usize> = frame.iter().map(crate::runaway::probe).sum();
        self.polls_left = POLLS_PER_PROBE + 4 * steps.unwrap_or(0);
        steps.map(drop).or_defer()
    }

    /// Evaluates an expression, the commonest kinds without passing through [`Self::compound`].
    #[inline(always)]
    fn value(&mut self, frame: &mut [Value], expr: &Expr) -> Flow {
        match expr {
            Expr::Local(slot) => Ok(frame[*slot].copy()),
            Expr::Const(value) => Ok(value.copy()),
            Expr::Binary(op, operands, watch) => {
                let scalar = self.binary(frame, *op, operands, watch.as_deref());
                self.release(scalar)
            }
            _ => self.compound(frame, expr),
        }
    }

    #[inline(never)]
    fn compound(&mut self, frame: &mut [Value], expr: &Expr) -> Flow {
        match expr {
            Expr::Local(_) | Expr::Const(_) | Expr::Binary(..) => self.value(frame, expr),
            Expr::Take(slot) => Ok(frame[*slot].take()),
            Expr::Field(target, property) => self.field(frame, target, property),
            Expr::Index(operands) => self.index(frame, operands),
            Expr::Unary(op, operand) => match self.value(frame, operand)? {
                Value::Unit if self.program.passes_nulls => Ok(Value::Unit),
                operand => op.apply(&operand).or_defer(),
            },
            Expr::And(_) | Expr::Or(_) => self.condition(frame, expr).map(Value::Bool),
            Expr::Coalesce(operands) => self.coalesce(frame, operands),
            Expr::Array(items) => self.array(frame, items),
            Expr::Record { shape, values } => self.record(frame, *shape, values),
            Expr::Interpolate(parts) => self.interpolate(frame, parts),
            Expr::Closure(closure) => self.closure(frame, &closure.0, &closure.1),
            Expr::Let(..) | Expr::Assign(_) => self.effect(frame, expr).map(|()| Value::Unit),
            Expr::Block(statements) => self.block(frame, statements),
            Expr::If(parts) => {
                let branch = if self.condition(frame, &parts[0])? { &parts[1] } else { &parts[2] };
                self.value(frame, branch)
            }
            Expr::Switch(switch) => self.switch(frame, switch),
            Expr::While(repeat) => self.while_loop(frame, repeat),
            Expr::For(repeat) => self.for_loop(frame, repeat),
            Expr::Try(attempt) => self.try_catch(frame, attempt),
            Expr::Jump(jump, value) => {
                self.carried = self.value(frame, value)?;
                Err(Stop::Jump(*jump))
            }
            Expr::Read(call) => self.read_call(frame, call),
            Expr::Mutate(call) => self.mutate_call(frame, call),
            Expr::Routine(call) => self.routine_call(frame, call),
            Expr::Call(operands) => self.value_call(frame, operands),
            Expr::Each(each) => self.each(frame, each),
            Expr::Observed(profile, value) => self
                .value(frame, value)
                .inspect(|value| self.program.profiles[*profile].add(Kinds::of(value))),
            Expr::Defer => Err(Stop::Defer),
        }
    }

    /// Evaluates a statement whose value is not wanted.
    #[inline]
    fn effect(&mut self, frame: &mut [Value], expr: &Expr) -> Flow<()> {
        match expr {
            Expr::Assign(assign) => self.assign(frame, assign),
            Expr::Let(slot, value) => {
                let scalar = self.scalar(frame, value);
                match scalar.kind {
                    Kind::Held => store(&mut frame[*slot], self.release(scalar)?),
                    _ => scalar.store(&mut frame[*slot]),
                }
                Ok(())
            }
            _ => self.other_effect(frame, expr),
        }
    }

    fn other_effect(&mut self, frame: &mut [Value], expr: &Expr) -> Flow<()> {
        match expr {
            Expr::Block(statements) => statements.iter().try_for_each(|s| self.effect(frame, s)),
            Expr::If(parts) => {
                let branch = if self.condition(frame, &parts[0])? { &parts[1] } else { &parts[2] };
                self.effect(frame, branch)
            }
            Expr::Const(_) => Ok(()),
            _ => self.value(frame, expr).map(drop),
        }
    }

    fn condition(&mut self, frame: &mut [Value], expr: &Expr) -> Flow<bool> {
        let (operands, decisive) = match expr {
            Expr::And(operands) => (operands, false),
            Expr::Or(operands) => (operands, true),
            _ => {
                let scalar = self.scalar(frame, expr);
                return match scalar.kind {
                    Kind::Bool => Ok(scalar.bits != 0),
                    _ => (self.release(scalar)?.is_unit() && self.program.passes_nulls)
                        .then_some(false)
                        .or_defer(),
                };
            }
        };
        for operand in operands {
            if self.condition(frame, operand)? == decisive {
                return Ok(decisive);
            }
        }
        Ok(!decisive)
    }

    fn coalesce(&mut self, frame: &mut [Value], operands: &[Expr]) -> Flow {
        for operand in operands {
            let value = self.value(frame, operand)?;
            if !value.is_unit() {
                return Ok(value);
            }
        }
        Ok(Value::Unit)
    }

    #[inline(never)]
    fn array(&mut self, frame: &mut [Value], items: &[Expr]) -> Flow {
        if let [key, value] = items {
            return Ok(Value::pair(self.value(frame, key)?, self.value(frame, value)?));
        }
        let mut values = Array::with_capacity(items.len());
        for item in items {
            values.push(self.value(frame, item)?);
        }
        Ok(values.into())
    }

    #[inline(never)]
    fn record(&mut self, frame: &mut [Value], shape: usize, values: &[Expr]) -> Flow {
        let shape = self.shapes[shape].clone();
        Record::try_from_fn(shape, |index| self.value(frame, &values[index])).map(Value::Record)
    }

    #[inline(never)]
    fn interpolate(&mut self, frame: &mut [Value], parts: &[Expr]) -> Flow {
        let mut text = Text::new();
        for part in parts {
            let value = self.value(frame, part)?;
            self.append(&mut text, &value)?;
        }
        Ok(text.into())
    }

    #[inline]
    pub(crate) fn append(&mut self, text: &mut Text, value: &Value) -> Flow<()> {
        if builtins::append_text(text, value).is_none() {
            let formatted = self.call_rhai(0, "to_string", [value])?;
            builtins::append_text(text, &formatted).or_defer()?;
        }
        Ok(())
    }

    #[inline(never)]
    fn closure(&mut self, frame: &mut [Value], pointer: &rhai::FnPtr, captured: &[Expr]) -> Flow {
        let leading = captured.iter().map(|expr| self.value(frame, expr)).collect::<Flow<_>>()?;
        let (pointer, captured) = (pointer.clone(), captured.len());
        Ok(opaque(Function { pointer, leading, captured, origin: None }))
    }
}

/// Assignment, with no call to drop a number that is replaced.
#[inline(always)]
fn store(slot: &mut Value, value: Value) {
    if matches!(slot, Value::Unit | Value::Bool(_) | Value::Int(_) | Value::Float(_)) {
        std::mem::forget(std::mem::replace(slot, value));
    } else {
        *slot = value;
    }
}
