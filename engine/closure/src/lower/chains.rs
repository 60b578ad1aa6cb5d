//! Properties, indexes and method calls.

use rhai::{FnCallExpr, Position};
use rhaisin_value::FieldName;

use super::calls::check_supported;
use super::frame::{Frame, after};
use super::{Lowered, Lowering, obstacle};
use crate::builtins::BinaryOp;
use crate::ir::{Access, EachMethod, Expr, Place, Property, RoutineCall, Slot};
use crate::syntax::{Chain, ClosureLiteral, Step, StepKind, changes_receiver, variable_name};

/// What the next step of a chain applies to.
pub(super) enum Target {
    Place(Place),
    Value(Expr),
}

impl Target {
    fn then(self, access: Access) -> Self {
        match self {
            Self::Place(mut place) => {
                place.path.push(access);
                Self::Place(place)
            }
            Self::Value(value) => Self::Value(access.read(value)),
        }
    }

    fn into_value(self) -> Expr {
        match self {
            Self::Place(place) => place.into_value(),
            Self::Value(value) => value,
        }
    }

    /// Gives `use_place` somewhere that it can change: the variable itself, or a temporary.
    pub(super) fn with_place(
        self,
        frame: &mut Frame,
        use_place: impl FnOnce(&mut Frame, Place) -> Lowered<Expr>,
    ) -> Lowered<Expr> {
        match self {
            Self::Place(place) => use_place(frame, place),
            Self::Value(value) => {
                let slot = frame.temporary();
                let result = use_place(frame, Place { slot, path: Vec::new() })?;
                Ok(Expr::Block(vec![Expr::Let(slot, value.into()), result]))
            }
        }
    }
}

/// A step with its index or arguments lowered. A callback that will be inlined is left out.
struct ReadyStep<'a> {
    step: Step<'a>,
    operands: Vec<Expr>,
}

impl Lowering<'_> {
    /// Rhai evaluates every index and argument of a chain before its root.
    pub(super) fn chain(&mut self, frame: &mut Frame, chain: &Chain) -> Lowered<Expr> {
        let slot = variable_name(chain.root).and_then(|name| frame.find(name));
        let is_copied = self.check_root(frame, chain, slot)?;

        let mut prelude = Vec::new();
        let mut steps = Vec::new();
        let is_optional = chain.steps.iter().any(|step| step.optional);
        let operands = |step: &Step<'_>| operands_of(step).iter().all(is_plain);
        let mut order_is_free =
            is_plain(chain.root) && !is_optional && chain.steps.iter().all(operands);
        for &step in &chain.steps {
            let (inlined, mut operands) = (self.inlined_callback(frame, &step), Vec::new());
            let all = operands_of(&step).iter().enumerate();
            for (_, operand) in all.filter(|&(place, _)| Some(place) != inlined) {
                let lowered = self.expr(frame, operand)?;
                operands.push(match lowered {
                    Expr::Const(_) => lowered,
                    Expr::Local(slot) if !frame.variable(slot).changes => lowered,
                    _ if order_is_free => lowered,
                    _ => {
                        let slot = frame.temporary();
                        prelude.push(Expr::Let(slot, lowered.into()));
                        let is_argument = matches!(step.kind, StepKind::Method(_));
                        if is_argument { Expr::Take(slot) } else { Expr::Local(slot) }
                    }
                });
            }
            order_is_free &= !matches!(step.kind, StepKind::Method(_));
            steps.push(ReadyStep { step, operands });
        }

        let target = match slot {
            Some(slot) if is_copied => Target::Value(Expr::Local(slot)),
            Some(slot) => Target::Place(Place { slot, path: Vec::new() }),
            None => Target::Value(self.expr(frame, chain.root)?),
        };
        let result = self.steps(frame, target, &mut steps.into_iter())?;
        Ok(after(prelude, result))
    }

    fn steps(
        &mut self,
        frame: &mut Frame,
        target: Target,
        steps: &mut std::vec::IntoIter<ReadyStep>,
    ) -> Lowered<Expr> {
        let Some(ready) = steps.next() else { return Ok(target.into_value()) };
        if !ready.step.optional {
            let target = self.step(frame, target, ready)?;
            return self.steps(frame, target, steps);
        }
        target.with_place(frame, |frame, place| {
            let subject = Target::Place(self.copy_place(frame, &place)).into_value();
            let is_unit = Expr::Binary(BinaryOp::Equal, Box::new([subject, Expr::UNIT]), None);
            let target = self.step(frame, Target::Place(place), ready)?;
            let rest = self.steps(frame, target, steps)?;
            Ok(Expr::If(Box::new([is_unit, Expr::UNIT, rest])))
        })
    }

    /// In a chain with an optional step, every index is a constant or in a slot.
    fn copy_place(&mut self, frame: &Frame, place: &Place) -> Place {
        let copy = |access: &Access| match access {
            Access::Field(property) => self.field(frame, property.name.text()),
            Access::Index(Expr::Const(value)) => Access::Index(Expr::Const(value.clone())),
            Access::Index(Expr::Local(slot)) => Access::Index(Expr::Local(*slot)),
            Access::Index(_) => Access::Index(Expr::Defer),
        };
        Place { slot: place.slot, path: place.path.iter().map(copy).collect() }
    }

    fn step(
        &mut self,
        frame: &mut Frame,
        target: Target,
        ReadyStep { step, mut operands }: ReadyStep,
    ) -> Lowered<Target> {
        Ok(match step.kind {
            StepKind::Property(name) => target.then(self.field(frame, name)),
            StepKind::Index(_) => target.then(Access::Index(operands.pop().unwrap_or_default())),
            StepKind::Method(call) => {
                Target::Value(self.method(frame, target, call, operands, step.position)?)
            }
        })
    }

    fn field(&mut self, frame: &Frame, name: &str) -> Access {
        self.note_member(name, None);
        let getter = self.native(frame, &format!("get${name}"), Some(0));
        let setter = self.native(frame, &format!("set${name}"), Some(1)).library.shortcut;
        Access::Field(Property { name: FieldName::new(name), getter, setter }.into())
    }

    fn method(
        &mut self,
        frame: &mut Frame,
        target: Target,
        call: &FnCallExpr,
        mut arguments: Vec<Expr>,
        position: Position,
    ) -> Lowered<Expr> {
        let name = call.name.as_str();
        check_supported(name, position)?;
        if name == "call" {
            arguments.insert(0, target.into_value());
            return Ok(Expr::Call(arguments));
        }
        if let Some(function) = self.script_function(frame, call, position)? {
            let routine = self.routine(&function, frame.environment)?;
            return target.with_place(frame, |_, place| {
                let this = Some((place, name.into()));
                Ok(Expr::Routine(RoutineCall { routine, this, arguments }.into()))
            });
        }
        if self.maps_first(frame, call) {
            let mapped = target.with_place(frame, |frame, array| {
                self.each(frame, EachMethod::Map, array, call, arguments)
            });
            return self.reading_call(frame, name, vec![mapped?], true, position);
        }
        if let Some(method) = super::each_method(call) {
            return target.with_place(frame, |frame, array| {
                self.each(frame, method, array, call, arguments)
            });
        }
        if changes_receiver(name, arguments.len() + 1) {
            return target
                .with_place(frame, |frame, place| Ok(self.mutate(frame, name, place, arguments)));
        }
        arguments.insert(0, target.into_value());
        self.reading_call(frame, name, arguments, true, position)
    }

    /// Leaves to Rhai the chains that it may refuse because of how it holds their root. Tells
    /// whether the chain is to work on a copy of the root, as a callback reads it meanwhile.
    fn check_root(&self, frame: &mut Frame, chain: &Chain, slot: Option<Slot>) -> Lowered<bool> {
        let position = chain.root.position();
        let is_constant = match slot {
            Some(slot) => frame.variable(slot).is_constant,
            None => matches!(chain.root, rhai::Expr::Variable(..)),
        };
        if let Some(method) = chain.first_method().filter(|_| is_constant)
            && !self.suits_constants(frame, method)
        {
            return obstacle(format!("`{}` on a constant", method.name), position);
        }

        // Rhai locks the root for the whole chain, and calls a closure that captured it a data race.
        let Some(root) = variable_name(chain.root) else { return Ok(false) };
        let captures_root = |argument: &&rhai::Expr| match ClosureLiteral::of(argument) {
            Some(closure) => closure.captured_names().any(|name| name == root),
            None => variable_name(argument)
                .and_then(|name| frame.scope.held_closures.get(name))
                .is_some_and(|captured| captured.iter().any(|name| name == root)),
        };
        let closures = Vec::from_iter(chain.methods().flat_map(|m| &m.args).filter(captures_root));
        let only_reads = |method: &FnCallExpr| {
            !changes_receiver(&method.name, method.args.len() + 1)
                && !self.environment(frame).has_function(&method.name, method.args.len())
        };
        let has_copy = |given: &&rhai::Expr| ClosureLiteral::of(given).is_some_and(|c| c.has_copy);
        match closures.is_empty() {
            true => Ok(false),
            _ if closures.iter().all(has_copy) && chain.first_method().is_some_and(only_reads) => {
                Ok(true)
            }
            _ => obstacle(format!("a closure that uses `{root}` in a method call on it"), position),
        }
    }

    /// Rhai refuses a constant to any method that could change it, and to a few that only read.
    fn suits_constants(&self, frame: &Frame, call: &FnCallExpr) -> bool {
        let (name, arity) = (call.name.as_str(), call.args.len());
        let function = self.native(frame, name, Some(arity));
        let is_known = function.reader.is_some() || function.library.shortcut.is_some();
        name == "call"
            || (is_known || super::each_method(call).is_some())
                && !changes_receiver(name, arity + 1)
                && !matches!(name, "get" | "extract" | "split" | "order" | "order_desc" | "curry")
                && !self.environment(frame).has_function(name, arity)
    }

    pub(super) fn assigned_place(
        &mut self,
        frame: &mut Frame,
        expr: &rhai::Expr,
    ) -> Lowered<Place> {
        let unusual = || obstacle("this kind of assignment", expr.position());
        let Some(chain) = Chain::of(expr) else { return unusual() };
        let slot = variable_name(chain.root).and_then(|name| frame.find(name));
        let Some(slot) = slot.filter(|&slot| !frame.variable(slot).is_constant) else {
            return unusual();
        };
        let path = chain.steps.iter().map(|step| match step.kind {
            StepKind::Property(name) if !step.optional => Ok(self.field(frame, name)),
            StepKind::Index(index) if !step.optional => Ok(Access::Index(self.expr(frame, index)?)),
            _ => obstacle("this kind of assignment", expr.position()),
        });
        Ok(Place { slot, path: path.collect::<Lowered<_>>()? })
    }
}

fn operands_of<'a>(step: &Step<'a>) -> &'a [rhai::Expr] {
    match step.kind {
        StepKind::Property(_) => &[],
        StepKind::Index(index) => std::slice::from_ref(index),
        StepKind::Method(call) => &call.args,
    }
}

/// Whether an expression only reads. It may fail, but that is the interpreter's to report, so it
/// can be evaluated early or late.
pub(crate) fn is_plain(expr: &rhai::Expr) -> bool {
    use rhai::Expr as Syntax;
    match expr {
        Syntax::Variable(..) | Syntax::ThisPtr(_) => true,
        Syntax::FnCall(call, _) => {
            call.is_operator_call() && call.name != "contains" && call.args.iter().all(is_plain)
        }
        Syntax::Array(items, _) | Syntax::InterpolatedString(items, _) => {
            items.iter().all(is_plain)
        }
        Syntax::Map(map, _) => map.0.iter().all(|(_, value)| is_plain(value)),
        Syntax::Dot(..) | Syntax::Index(..) => Chain::of(expr).is_some_and(|chain| {
            is_plain(chain.root)
                && chain.first_method().is_none()
                && chain.steps.iter().flat_map(operands_of).all(is_plain)
        }),
        Syntax::Stmt(_) => ClosureLiteral::of(expr).is_some(),
        _ => expr.is_constant(),
    }
}
