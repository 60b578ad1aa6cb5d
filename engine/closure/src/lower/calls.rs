//! Operators, and calls in function style.

use std::sync::Arc;

use rhai::{FnCallExpr, FnPtr, Position, ScriptFuncDef};
use rhaisin_value::{Text, Value};

use super::chains::is_plain;
use super::expressions::fold_array;
use super::frame::{Frame, after};
use super::{Lowered, Lowering, obstacle};
use crate::builtins::{self, BinaryOp, UnaryOp};
use crate::ir::{Expr, Member, MutateCall, Native, Place, ReadCall, RoutineCall};
use crate::nulls::null_places;
use crate::syntax::{changes_receiver, variable_name};

impl Lowering<'_> {
    pub(super) fn call(
        &mut self,
        frame: &mut Frame,
        call: &FnCallExpr,
        position: Position,
    ) -> Lowered<Expr> {
        let name = call.name.as_str();
        if call.capture_parent_scope {
            return obstacle(format!("`{name}!`"), position);
        }
        if call.is_operator_call() && name != "contains" {
            return self.operator(frame, call, position);
        }
        if matches!(name, "call" | "curry") {
            return obstacle(format!("`{name}` in function style"), position);
        }
        check_supported(name, position)?;
        if let ("Fn", [rhai::Expr::StringConstant(target, _)]) = (name, &call.args[..])
            && let Ok(pointer) = FnPtr::new(target.clone())
        {
            return self.constant(frame, &pointer.into(), position);
        }

        let (prelude, arguments) = self.arguments(frame, call)?;
        let result = if call.is_qualified() {
            self.module_call(frame, call, arguments, position)?
        } else if let Some(function) = self.script_function(frame, call, position)? {
            let routine = self.routine(&function, frame.environment)?;
            Expr::Routine(RoutineCall { routine, this: None, arguments }.into())
        } else if changes_receiver(name, arguments.len()) && !arguments.is_empty() {
            self.mutating_call(frame, call, arguments, position)?
        } else {
            self.reading_call(frame, name, arguments, false, position)?
        };
        Ok(after(prelude, result))
    }

    fn operator(&mut self, frame: &mut Frame, call: &FnCallExpr, at: Position) -> Lowered<Expr> {
        let symbol = call.name.as_str();
        match (&call.args[..], UnaryOp::from_symbol(symbol), BinaryOp::from_symbol(symbol)) {
            ([operand], Some(op), _) => Ok(Expr::Unary(op, self.expr(frame, operand)?.into())),
            ([left, right], _, Some(op)) => {
                let (left, right) = (self.expr(frame, left)?, self.expr(frame, right)?);
                let left = if op == BinaryOp::Add { frame.take_if_last(left) } else { left };
                Ok(Expr::Binary(op, Box::new([left, right]), self.host.watches.find(at, symbol)))
            }
            _ => obstacle(format!("the operator `{symbol}`"), at),
        }
    }

    /// Rhai evaluates arguments from left to right, but a variable in first place last of all.
    fn arguments(
        &mut self,
        frame: &mut Frame,
        call: &FnCallExpr,
    ) -> Lowered<(Vec<Expr>, Vec<Expr>)> {
        let mut arguments = self.exprs(frame, &call.args)?;
        let mut prelude = Vec::new();
        if !call.args.iter().skip(1).all(is_plain) {
            let first_waits = variable_name(&call.args[0]).is_some() && !call.is_operator_call();
            for argument in arguments.iter_mut().skip(usize::from(first_waits)) {
                let slot = frame.temporary();
                prelude.push(Expr::Let(slot, std::mem::replace(argument, Expr::Take(slot)).into()));
            }
        }
        Ok((prelude, arguments))
    }

    pub(super) fn script_function(
        &self,
        frame: &Frame,
        call: &FnCallExpr,
        position: Position,
    ) -> Lowered<Option<Arc<ScriptFuncDef>>> {
        let overloads = self.environment(frame).overloads(&call.name);
        if overloads.iter().any(|function| function.this_type.is_some()) {
            return obstacle(format!("`{}`, a method for one type", call.name), position);
        }
        Ok(overloads.into_iter().find(|function| function.params.len() == call.args.len()))
    }

    fn module_call(
        &mut self,
        frame: &Frame,
        call: &FnCallExpr,
        arguments: Vec<Expr>,
        position: Position,
    ) -> Lowered<Expr> {
        let Some((function, inside)) = self.environment(frame).module_function(self.engine, call)
        else {
            return obstacle(format!("`{}::{}`", call.namespace, call.name), position);
        };
        self.program.environments.push(inside);
        let routine = self.routine(&function, self.program.environments.len() - 1)?;
        Ok(Expr::Routine(RoutineCall { routine, this: None, arguments }.into()))
    }

    fn mutating_call(
        &mut self,
        frame: &mut Frame,
        call: &FnCallExpr,
        mut arguments: Vec<Expr>,
        position: Position,
    ) -> Lowered<Expr> {
        let receiver = arguments.remove(0);
        let Expr::Local(slot) = receiver else {
            let slot = frame.temporary();
            let call = self.mutate(frame, &call.name, Place { slot, path: Vec::new() }, arguments);
            return Ok(Expr::Block(vec![Expr::Let(slot, receiver.into()), call]));
        };
        // Rhai changes a copy of a variable once a closure has captured it.
        let is_captured = matches!(&call.args[0], rhai::Expr::Variable(v, ..) if v.0.is_none());
        let variable = frame.variable(slot);
        if is_captured && !variable.is_outer || variable.is_shared || variable.is_constant {
            let construct = format!("`{}` in function style on a captured variable", call.name);
            return obstacle(construct, position);
        }
        Ok(self.mutate(frame, &call.name, Place { slot, path: Vec::new() }, arguments))
    }

    pub(super) fn mutate(
        &mut self,
        frame: &Frame,
        name: &str,
        receiver: Place,
        arguments: Vec<Expr>,
    ) -> Expr {
        let packing = builtins::packing_mutator(name, arguments.len());
        let packing = packing.filter(|_| self.program.is_of_cell());
        let mutator = packing.or_else(|| builtins::mutator(name, arguments.len()));
        let function = self.native(frame, name, None);
        self.note_call(name, mutator.is_some());
        Expr::Mutate(MutateCall { function, mutator, receiver, arguments }.into())
    }

    pub(super) fn reading_call(
        &mut self,
        frame: &Frame,
        name: &str,
        mut arguments: Vec<Expr>,
        is_method: bool,
        position: Position,
    ) -> Lowered<Expr> {
        match (name, &mut arguments[..]) {
            ("PI", []) => return Ok(Expr::Const(std::f64::consts::PI.into())),
            ("E", []) => return Ok(Expr::Const(std::f64::consts::E.into())),
            (_, [receiver, ..]) => *receiver = fold_array(std::mem::take(receiver)),
            _ => {}
        }
        let text = if let [_, Expr::Const(Value::Str(text))] = &arguments[..] {
            Some(text.clone())
        } else {
            None
        };
        self.note_member(name, text);
        let function = self.native(frame, name, arguments.len().checked_sub(1));
        let is_compiled = function.reader.is_some() || function.library.shortcut.is_some();
        if self.program.is_of_cell() && !is_compiled && self.host.operations.contains(name) {
            return obstacle(format!("the operation `{name}`"), position);
        }
        self.note_call(name, is_compiled);
        let watch = self.host.watches.find(position, if name == "contains" { "==" } else { name });
        Ok(Expr::Read(ReadCall { function, arguments, is_method, watch }.into()))
    }

    /// `arity` does not count the receiver, and is `None` where nothing is read.
    pub(super) fn native(&self, frame: &Frame, name: &str, arity: Option<usize>) -> Native {
        let reader = arity.and_then(|arity| {
            let packing = builtins::packing_reader(name, arity);
            packing.filter(|_| self.program.is_of_cell()).or_else(|| builtins::reader(name, arity))
        });
        let count = arity.map(|arity| arity + 1);
        let overloads = self.host.library.get(name).map_or(&[][..], Vec::as_slice);
        let found = overloads.iter().find(|(known, _)| Some(*known) == count);
        let mut library = found.map(|(_, function)| *function).unwrap_or_default();
        // Only the library's own version lets `()` pass through the closure.
        library.with_callbacks.take_if(|_| self.program.is_of_cell());
        library.null_places = match count.filter(|_| self.program.passes_nulls) {
            Some(count) => library.null_places.max(null_places(name, count)),
            None => 0,
        };
        Native { name: name.into(), reader, library, environment: frame.environment }
    }

    pub(super) fn note_member(&mut self, name: &str, argument: Option<Text>) {
        let member = Member { name: name.into(), argument };
        if !self.program.members.contains(&member) {
            self.program.members.push(member);
        }
    }

    fn note_call(&mut self, name: &str, is_compiled: bool) {
        // Even a compiled function goes through Rhai for arguments of a rare type.
        self.program.may_have_effects = true;
        if !is_compiled && !self.program.rhai_calls.iter().any(|known| known == name) {
            self.program.rhai_calls.push(name.to_owned());
        }
    }
}

/// These look at how Rhai holds a variable, or at tags, and engine values have neither.
pub(super) fn check_supported(name: &str, position: Position) -> Lowered<()> {
    match name {
        "eval" | "is_def_var" | "is_shared" | "set_tag" => obstacle(format!("`{name}`"), position),
        _ => Ok(()),
    }
}
