//! Calls of the functions that are written in Rust.

use cranelift_codegen::ir::condcodes::IntCC;
use rhaisin_value::{Text, Value};
use smallvec::SmallVec;

use super::Emitter;
use super::operand::Operand;
use super::parts::Change;
use super::words::Test;
use crate::builtins::{BinaryOp, append_text, position_in};
use crate::ir::{Expr, MutateCall, Native, ReadCall};
use crate::native::kinds::Kinds;
use crate::native::services::Answer;

impl Emitter<'_, '_> {
    pub(super) fn read_call(&mut self, call: &ReadCall) -> Option<Operand> {
        let arguments = self.values(&call.arguments)?;
        self.read(&call.function, &arguments, call.is_method)
    }

    pub(super) fn read(
        &mut self,
        function: &Native,
        arguments: &[Operand],
        is_method: bool,
    ) -> Option<Operand> {
        let name = function.name.trim_start_matches("get$");
        if let [Operand::Handle, others @ ..] = arguments {
            return self.call_member(name, others);
        }
        if function.reader.is_none() && function.library.shortcut.is_none() {
            return self.obstacle(format!("`{name}`"));
        } else if let Some(result) = self.read_by_column(function, arguments) {
            return Some(result);
        }
        // Of a receiver that may be an array, only the function itself can tell.
        let may_be_array =
            arguments.first().is_some_and(|first| self.kinds(first).meets(Kinds::BOXED));
        let places =
            function.library.null_places.min(if may_be_array { 1 } else { arguments.len() });
        self.unless_null(&arguments[..places], |e| e.read_present(function, arguments, is_method))
    }

    fn read_present(
        &mut self,
        function: &Native,
        arguments: &[Operand],
        is_method: bool,
    ) -> Option<Operand> {
        let name = function.name.trim_start_matches("get$");
        if function.library.shortcut.is_some()
            && let Some(result) = self.summarise(name, arguments)
        {
            return result;
        }
        if let Some(result) = self.read_in_place(function, arguments, is_method) {
            return result;
        }
        if function.reader.is_some()
            && let Some(result) =
                self.maths(name, arguments).or_else(|| self.of_parts(name, arguments))
        {
            return result;
        }
        let function = function.clone();
        let result = self.serve(arguments, Kinds::ANY, move |request| {
            let receiver = request.get(0);
            function.applies_to(receiver, is_method).then_some(())?;
            match request.from(1).len() {
                0 => function.read(receiver, &[]),
                1 => function.read(receiver, std::slice::from_ref(request.get(1))),
                _ => {
                    function.read(receiver, &request.from(1).cloned().collect::<SmallVec<[_; 3]>>())
                }
            }
            .map(Answer::New)
        });
        result.map(Operand::from)
    }

    /// As [`Self::maths`], for an array or a range that is held as its parts.
    fn of_parts(&mut self, name: &str, arguments: &[Operand]) -> Option<Option<Operand>> {
        Some(match (name, arguments) {
            ("len", [Operand::Array(items)]) => Some(Operand::literal(&items.len().into())),
            ("is_empty", [Operand::Array(items)]) => {
                Some(Operand::literal(&items.is_empty().into()))
            }
            ("len", [Operand::List(list)]) => Some(self.of_int(list.length)),
            ("is_empty", [Operand::List(list)]) => {
                let is_empty = self.compare_ints(IntCC::Equal, list.length, 0);
                Some(self.of_test(is_empty))
            }
            ("get", [Operand::List(list), index]) => {
                self.list_get(list, index.literal_int().filter(|&n| n >= 0)?)
            }
            ("len", [Operand::Known(known)]) if let Value::Array(items) = &*known.value => {
                Some(Operand::known(&items.len().into(), known.is_literal, 0))
            }
            ("get", [Operand::Array(items), index]) => {
                Some(items[position_in(items.len(), index.literal_int()?)?].clone())
            }
            ("contains", [Operand::Array(items), item])
                if !self.kinds(item).meets(Kinds::BOXED) =>
            {
                let found = items.iter().try_fold(Test::Fixed(false), |so_far, candidate| {
                    let is_equal = self.compare(BinaryOp::Equal, candidate, item)?;
                    Some(self.either(so_far, is_equal))
                });
                found.map(|test| self.of_test(test))
            }
            ("contains", [Operand::Range(ends, inclusive), n]) => {
                self.unless_null(&arguments[1..], |e| {
                    let n = e.demand(n, Kinds::INT)?;
                    let below = if *inclusive { BinaryOp::LessOrEqual } else { BinaryOp::Less };
                    let is_above = e.compare(BinaryOp::LessOrEqual, &ends[0], &n.into())?;
                    let is_below = e.compare(below, &n.into(), &ends[1])?;
                    let is_within = e.both(is_above, is_below);
                    Some(e.of_test(is_within))
                })
            }
            ("range", [from, to]) => {
                self.binary(BinaryOp::Range, from, to, false).and_then(|range| match range {
                    Operand::Range(..) => Some(range),
                    _ => self.fail(),
                })
            }
            _ => return None,
        })
    }

    /// Only a field can be removed: no other change leaves the sizes of things known.
    pub(super) fn mutate_call(&mut self, call: &MutateCall) -> Option<Operand> {
        let (method, mut removed) = (&call.function.name, Operand::unit());
        let ("remove", [Expr::Const(Value::Str(name))]) = (method.as_str(), &call.arguments[..])
        else {
            return self.obstacle(format!("`{method}`"));
        };
        let steps = self.steps(&call.receiver)?;
        let mut remove = |e: &mut Self, target: Operand| match &target {
            Operand::Record(shape, fields) if !shape.contains(method) => {
                removed =
                    shape.index_of(name).map_or_else(Operand::unit, |index| fields[index].clone());
                let kept = || shape.names().zip(&**fields).filter(|(other, _)| *other != name);
                let shape = kept().map(|(name, _)| name.clone()).collect();
                Some(Operand::Record(shape, kept().map(|(_, field)| field.clone()).collect()))
            }
            Operand::Input(..) if e.pass.spec.is_trial => Some(target),
            _ => e.obstacle("`remove`"),
        };
        self.change_place(&call.receiver, &steps, Change::Update(&mut remove))?;
        Some(removed)
    }

    pub(super) fn interpolate(&mut self, parts: &[Expr]) -> Option<Operand> {
        let parts = self.values(parts)?;
        let text = self.serve(&parts, Kinds::BOXED, |request| {
            let mut text = Text::new();
            request.from(0).try_for_each(|part| append_text(&mut text, part))?;
            Some(Answer::New(text.into()))
        });
        text.map(Operand::from)
    }
}
