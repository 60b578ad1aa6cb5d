//! Array methods that take a closure.

use rhai::FnCallExpr;

use super::frame::{Frame, Scope};
use super::{Lowered, Lowering, USUAL_ITEMS, obstacle};
use crate::ir::{Callback, Each, EachMethod, Expr, Place};
use crate::syntax::{ClosureLiteral, Facts, Step, StepKind, THIS};

pub(super) fn each_method(call: &FnCallExpr) -> Option<EachMethod> {
    Some(match (call.name.as_str(), call.args.len()) {
        ("map", 1) => EachMethod::Map,
        ("filter", 1) => EachMethod::Filter,
        ("some", 1) => EachMethod::Some,
        ("all", 1) => EachMethod::All,
        ("find", 1) => EachMethod::Find,
        ("find_map", 1) => EachMethod::FindMap,
        // With anything but a closure, `index_of` searches for a value.
        ("index_of", 1) if ClosureLiteral::of(&call.args[0]).is_some() => EachMethod::IndexOf,
        ("reduce", 1 | 2) => EachMethod::Reduce,
        ("for_each", 1) => EachMethod::ForEach,
        ("retain", 1) => EachMethod::Retain,
        ("sort" | "sort_by", 1) => EachMethod::Sort,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn inlines_callback(&self, frame: &Frame, step: &Step) -> bool {
        let StepKind::Method(call) = step.kind else { return false };
        each_method(call).is_some()
            && ClosureLiteral::of(&call.args[0]).is_some()
            && self.environment(frame).function(&call.name, call.args.len()).is_none()
    }

    /// `arguments` lacks the callback if that is written in place.
    pub(super) fn each(
        &mut self,
        frame: &mut Frame,
        method: EachMethod,
        array: Place,
        call: &FnCallExpr,
        mut arguments: Vec<Expr>,
    ) -> Lowered<Expr> {
        let callback = match ClosureLiteral::of(&call.args[0]) {
            Some(closure) => self.inline(frame, method, &closure, call.args[0].position())?,
            None => Callback::Value(arguments.remove(0)),
        };
        self.expect_rounds(USUAL_ITEMS);
        let initial = arguments.pop().unwrap_or_default();
        let otherwise = self.native(frame, &call.name, Some(call.args.len()));
        Ok(Expr::Each(Each { method, array, callback, otherwise, initial }.into()))
    }

    fn inline(
        &mut self,
        frame: &mut Frame,
        method: EachMethod,
        closure: &ClosureLiteral,
        position: rhai::Position,
    ) -> Lowered<Callback> {
        let environment = self.environment(frame);
        let Some(function) = environment.overloads(closure.pointer.fn_name()).pop() else {
            return obstacle("a closure from another script", position);
        };
        let facts = Facts::of(&function, environment);

        // The item is `this` if the closure has no parameter for it, and in `for_each` always.
        let mut names: Vec<&str> =
            function.params[closure.captured.len()..].iter().map(|name| name.as_str()).collect();
        let item_is_this = match method {
            EachMethod::ForEach => true,
            EachMethod::Sort => false,
            _ => names.len() + 1 == method.arguments(),
        };
        if item_is_this {
            names.insert(method.arguments() - 1, THIS);
        }
        let most = method.arguments() + usize::from(method != EachMethod::Sort);
        if !(method.arguments()..=most).contains(&names.len()) {
            return obstacle("a callback with the wrong number of parameters", position);
        }
        if facts.changed.contains(THIS) && method != EachMethod::ForEach {
            return obstacle("a callback that changes `this`", position);
        }

        let mut scope = Scope::new(&facts);
        for (name, captured) in closure.captured_names().zip(closure.captured) {
            match frame.find(name) {
                Some(slot) => scope.names.push((name.to_owned(), slot)),
                None if environment.look_up(self.engine, captured).is_ok() => {}
                None => return obstacle(format!("the unknown name `{name}`"), captured.position()),
            }
        }
        let outer = std::mem::replace(&mut frame.scope, scope);
        frame.loop_depth += 1;
        let parameters = names.into_iter().map(|name| frame.declare(name)).collect();
        let body = self.block(frame, &facts.statements)?;
        frame.loop_depth -= 1;
        frame.scope = outer;
        Ok(Callback::Inline { parameters, body })
    }
}
