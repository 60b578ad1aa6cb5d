//! Array methods that take a closure.

use rhai::{ASTNode, FnCallExpr};

use super::frame::{Frame, Scope};
use super::{Lowered, Lowering, USUAL_ITEMS, obstacle};
use crate::Environment;
use crate::ir::{Callback, Each, EachMethod, Expr, Place};
use crate::syntax::{ClosureLiteral, Facts, Step, StepKind, THIS, function_call, walk};

pub(crate) fn each_method(call: &FnCallExpr) -> Option<EachMethod> {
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
        ("reduce_rev", 1 | 2) => EachMethod::ReduceRev,
        ("zip", 2) => EachMethod::Zip,
        ("for_each", 1) => EachMethod::ForEach,
        // A range of places is written with an operator.
        ("retain" | "drain", 1)
            if function_call(ASTNode::Expr(&call.args[0]))
                .is_some_and(FnCallExpr::is_operator_call) =>
        {
            return None;
        }
        ("retain", 1) => EachMethod::Retain,
        ("drain", 1) => EachMethod::Drain,
        ("sort" | "sort_by", 1) => EachMethod::Sort,
        _ => return None,
    })
}

/// Whether a call such as `rows.sum(|r| ..)` gives the summary of what `map` would give.
fn is_mapped_summary(call: &FnCallExpr, environment: &Environment) -> bool {
    let has_one_parameter = |closure: ClosureLiteral| {
        let functions = environment.overloads(closure.pointer.fn_name());
        functions.iter().any(|function| {
            // The summary's closure lets `()` pass, which gives another result only in `text + ()`.
            let (facts, mut adds) = (Facts::of(function, environment), false);
            walk(&facts.statements, &mut |path| {
                adds |= path
                    .last()
                    .and_then(|node| function_call(*node))
                    .is_some_and(|c| c.name == "+");
            });
            function.params.len() == closure.captured.len() + 1
                && facts.captured_changes.is_empty()
                && !(adds && call.name == "count")
        })
    };
    matches!((call.name.as_str(), call.args.len()), ("sum" | "mean" | "count", 1))
        && !environment.has_function(&call.name, 1)
        && ClosureLiteral::of(&call.args[0]).is_some_and(has_one_parameter)
}

impl Lowering<'_> {
    /// Which of a step's arguments is a callback that is inlined.
    pub(super) fn inlined_callback(&self, frame: &Frame, step: &Step) -> Option<usize> {
        let StepKind::Method(call) = step.kind else { return None };
        let place = match self.maps_first(frame, call) {
            true => 0,
            false => each_method(call)?.callback_place(),
        };
        let is_ours = self.environment(frame).function(&call.name, call.args.len()).is_none();
        ClosureLiteral::of(&call.args[place]).filter(|_| is_ours).map(|_| place)
    }

    /// In a verb's closure, such a call is left for the rewriter of reducers to find.
    pub(super) fn maps_first(&self, frame: &Frame, call: &FnCallExpr) -> bool {
        self.program.is_of_cell() && is_mapped_summary(call, self.environment(frame))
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
        let (place, written) = (method.callback_place(), &call.args[method.callback_place()]);
        let callback = match ClosureLiteral::of(written) {
            Some(closure) => self.inline(frame, method, &closure, written.position())?,
            None => Callback::Value(arguments.remove(place)),
        };
        self.program.has_callbacks = true;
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
            EachMethod::Sort | EachMethod::Zip => false,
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
        for (name, captured) in closure.captured_names().zip(&closure.captured) {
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
