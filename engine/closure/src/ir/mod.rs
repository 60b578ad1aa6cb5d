//! The tree that closures are lowered to. Variables are slots in a frame, names are resolved, and
//! the operands of a node are evaluated in whatever order the machine likes: lowering moves those
//! whose order matters into slots first.

mod methods;
mod profile;
mod walk;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
pub(crate) use methods::{Callback, Each, EachMethod};
pub(crate) use profile::Profile;
use rhai::{Dynamic, Engine, FnPtr, RangeCase};
use rhaisin_value::{FieldName, Shape, Text, Value};

use crate::builtins::{BinaryOp, Mutator, Reader, UnaryOp, has_own_method};
use crate::nulls::is_null_call;
use crate::{Environment, LibraryFunction, Shortcut, Watch};

pub(crate) type Slot = usize;
pub(crate) type RoutineId = usize;

#[derive(Clone, Default)]
pub(crate) struct Program {
    pub(crate) routines: Vec<Routine>,
    /// The closure itself.
    pub(crate) root: RoutineId,
    /// The routines that a function value of this name can mean, one for each arity.
    pub(crate) by_name: HashMap<String, Callable>,
    pub(crate) environments: Vec<Environment>,
    /// The shapes of map literals.
    pub(crate) shapes: Vec<Shape>,
    /// How many assignments may add a named field.
    pub(crate) growth_sites: usize,
    /// The functions that are always called through Rhai, for `explain`.
    pub(crate) rhai_calls: Vec<String>,
    /// Whether any call may go through Rhai, and so have a side effect.
    pub(crate) may_have_effects: bool,
    /// The properties and the methods that it names.
    pub(crate) members: Vec<Member>,
    /// A guess at how many times loops multiply the work of a call.
    pub(crate) rounds: usize,
    /// Whether it has a loop or a recursion of its own, and not only those of array methods.
    pub(crate) has_loops: bool,
    /// See [`crate::nulls`].
    pub(crate) passes_nulls: bool,
    /// If it is a part of a cell, how many of the root's first slots outlive it.
    pub(crate) outer_slots: Option<usize>,
    /// One for each [`Expr::Observed`].
    pub(crate) profiles: Vec<Profile>,
    pub(crate) has_throw: bool,
    /// Whether it calls back, or calls a function value.
    pub(crate) has_callbacks: bool,
}

/// A property or a method, and that method's argument if it has just one, which is a literal
/// string.
#[derive(Clone, PartialEq)]
pub struct Member {
    pub name: Text,
    pub argument: Option<Text>,
}

impl Member {
    /// The name of a field that holds its value.
    pub fn field(&self) -> Text {
        self.argument
            .as_ref()
            .map_or(self.name.clone(), |argument| format!("{}({argument})", self.name).into())
    }
}

/// With callbacks, one of our calls can stand for several of Rhai's levels. Giving up this much
/// sooner means that whatever comes near Rhai's limit is judged by Rhai.
const LEVELS_PER_CALL: usize = 8;

impl Program {
    pub(crate) fn root(&self) -> &Routine {
        &self.routines[self.root]
    }

    /// How deeply compiled calls may nest.
    pub(crate) fn calls_left(&self, engine: &Engine) -> usize {
        self.calls_left_at(engine, self.environments[0].0.level)
    }

    pub(crate) fn calls_left_at(&self, engine: &Engine, level: usize) -> usize {
        let levels = engine.max_call_levels().saturating_sub(level);
        match self.has_callbacks {
            true => levels / LEVELS_PER_CALL,
            false => levels.saturating_sub(LEVELS_PER_CALL),
        }
    }

    pub(crate) fn is_of_cell(&self) -> bool {
        self.outer_slots.is_some()
    }

    /// The routine that an array method calls for a function value with so many leading arguments.
    /// Rhai finds a callback's arity by trial. Only the cases with one possible outcome are taken.
    pub(crate) fn callback(
        &self,
        method: EachMethod,
        name: &str,
        leading: usize,
    ) -> Option<RoutineId> {
        let callable = self.by_name.get(name)?;
        let [id] = callable.routines[..] else { return None };
        let extra = self.routines[id].parameters.len().checked_sub(leading + method.arguments())?;
        let fits = match method {
            EachMethod::ForEach => false,
            EachMethod::Sort => extra == 0,
            _ => extra <= 1,
        };
        (fits && !callable.is_also_native).then_some(id)
    }
}

#[derive(Clone)]
pub(crate) struct Callable {
    pub(crate) routines: Vec<RoutineId>,
    /// Rhai's array methods would try a native function of the same name first.
    pub(crate) is_also_native: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Routine {
    /// The parameters are the first slots.
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) this: Option<Slot>,
    pub(crate) changes_this: bool,
    pub(crate) slots: usize,
    pub(crate) body: Expr,
}

impl Routine {
    pub(crate) fn of(arguments: usize, slots: usize, body: Expr) -> Self {
        Self {
            parameters: vec![Parameter { consumed: false }; arguments],
            slots,
            body,
            ..Self::default()
        }
    }
}

#[derive(Clone)]
pub(crate) struct Parameter {
    /// The routine may change or move the argument.
    pub(crate) consumed: bool,
}

#[derive(Clone)]
pub(crate) enum Expr {
    Const(Value),
    Local(Slot),
    /// The last use of a slot, which leaves its value unshared.
    Take(Slot),
    Field(Box<Expr>, Box<Property>),
    Index(Box<[Expr; 2]>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>, Option<Arc<Watch>>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Coalesce(Vec<Expr>),
    Array(Vec<Expr>),
    Record {
        shape: usize,
        values: Box<[Expr]>,
    },
    Interpolate(Vec<Expr>),
    Closure(Box<(FnPtr, Vec<Expr>)>),

    Let(Slot, Box<Expr>),
    Assign(Box<Assign>),
    Block(Vec<Expr>),
    /// The condition and the two branches.
    If(Box<[Expr; 3]>),
    Switch(Box<Switch>),
    While(Box<While>),
    For(Box<For>),
    Try(Box<Try>),
    Jump(Jump, Box<Expr>),

    Read(Box<ReadCall>),
    Mutate(Box<MutateCall>),
    Routine(Box<RoutineCall>),
    /// A function value, then its arguments.
    Call(Vec<Expr>),
    Each(Box<Each>),
    /// A value that is read from memory, and the number of the profile of its types.
    Observed(usize, Box<Expr>),
    /// Known to fail, which is for the interpreter to report.
    Defer,
}

impl Expr {
    pub(crate) const UNIT: Self = Self::Const(Value::Unit);
}

impl Default for Expr {
    fn default() -> Self {
        Self::UNIT
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Jump {
    Break,
    Continue,
    Return,
    Throw,
}

#[derive(Clone)]
pub(crate) struct Property {
    pub(crate) name: FieldName,
    /// What the name means on anything but a map.
    pub(crate) getter: Native,
    /// How a type of the library's takes a new value for it.
    pub(crate) setter: Option<Shortcut>,
}

/// A variable, or a part of one, that can be changed.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) slot: Slot,
    pub(crate) path: Vec<Access>,
}

#[derive(Clone)]
pub(crate) enum Access {
    Field(Box<Property>),
    Index(Expr),
}

#[derive(Clone)]
pub(crate) struct Assign {
    pub(crate) place: Place,
    pub(crate) op: Option<BinaryOp>,
    pub(crate) value: Expr,
    /// Where the machine remembers the shape that adding this field leads to.
    pub(crate) growth_site: usize,
}

#[derive(Clone)]
pub(crate) struct Switch {
    pub(crate) subject: Expr,
    /// Each arm's condition and result.
    pub(crate) arms: Vec<[Expr; 2]>,
    /// Arms by the hash of their literal, which is all that Rhai's parser keeps of it.
    pub(crate) cases: HashMap<u64, Vec<usize>>,
    pub(crate) ranges: Vec<RangeCase>,
    pub(crate) otherwise: Option<usize>,
}

impl Switch {
    pub(crate) fn hash(subject: &Dynamic) -> u64 {
        let mut hasher = crate::travel::hasher();
        subject.hash(&mut hasher);
        hasher.finish()
    }
}

#[derive(Clone)]
pub(crate) struct While {
    pub(crate) condition: Expr,
    pub(crate) body: Expr,
    /// A `do` loop runs before it tests, and `continue` skips its test.
    pub(crate) is_do: bool,
}

#[derive(Clone)]
pub(crate) struct For {
    pub(crate) source: Source,
    pub(crate) item: Slot,
    pub(crate) counter: Option<Slot>,
    pub(crate) body: Expr,
}

#[derive(Clone)]
pub(crate) enum Source {
    Range {
        ends: [Expr; 2],
        inclusive: bool,
    },
    /// `range(from, to, step)`.
    Stepped([Expr; 3]),
    /// `text.chars()`.
    Chars(Expr),
    Value(Expr),
}

#[derive(Clone)]
pub(crate) struct Try {
    pub(crate) body: Expr,
    pub(crate) caught: Option<Slot>,
    pub(crate) handler: Expr,
}

/// A function written in Rust: our versions of it are tried in turn, and then Rhai's.
#[derive(Clone)]
pub(crate) struct Native {
    pub(crate) name: Text,
    pub(crate) reader: Option<Reader>,
    /// Its `null_places` are those of Rhai's function too, and 0 outside a verb.
    pub(crate) library: LibraryFunction,
    pub(crate) environment: usize,
}

impl Native {
    /// Whether a call on this receiver means a function that only reads it.
    #[inline]
    pub(crate) fn applies_to(&self, receiver: &Value, is_method: bool) -> bool {
        match receiver {
            // This one changes its receiver, unlike the `split` of strings.
            Value::Array(_) | Value::Blob(_) => self.name != "split",
            _ => !is_method || !has_own_method(receiver, &self.name),
        }
    }

    /// Gives `None` where only Rhai's version will do.
    #[inline]
    pub(crate) fn read(&self, receiver: &Value, others: &[Value]) -> Option<Value> {
        if self.library.null_places > 0 && is_null_call(self.library.null_places, receiver, others)
        {
            return Some(Value::Unit);
        }
        let result = self.reader.and_then(|reader| reader(receiver, others));
        let result = result.or_else(|| self.library.shortcut?(receiver, others).ok());
        result.or_else(|| self.library.overload?(receiver, others).ok())
    }
}

#[derive(Clone)]
pub(crate) struct ReadCall {
    pub(crate) function: Native,
    pub(crate) arguments: Vec<Expr>,
    pub(crate) is_method: bool,
    pub(crate) watch: Option<Arc<Watch>>,
}

#[derive(Clone)]
pub(crate) struct MutateCall {
    pub(crate) function: Native,
    pub(crate) mutator: Option<Mutator>,
    pub(crate) receiver: Place,
    pub(crate) arguments: Vec<Expr>,
}

#[derive(Clone)]
pub(crate) struct RoutineCall {
    pub(crate) routine: RoutineId,
    /// For a call in method style, the target and the method's name.
    pub(crate) this: Option<(Place, Text)>,
    pub(crate) arguments: Vec<Expr>,
}
