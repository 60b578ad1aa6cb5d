//! Calls of the functions that are written in Rust.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use rhaisin_value::{Text, Value};
use smallvec::SmallVec;

use super::Emitter;
use super::heap::Found;
use super::operand::Operand;
use super::words::Test;
use crate::builtins::{BinaryOp, append_text, position_in};
use crate::ir::{Expr, Native, ReadCall};
use crate::native::kinds::Kinds;
use crate::native::services::Answer;

impl Emitter<'_, '_> {
    pub(super) fn read_call(&mut self, call: &ReadCall) -> Option<Operand> {
        let arguments = self.values(&call.arguments)?;
        match &arguments[..] {
            _ if call.watch.is_none() => {}
            [items, item] if call.function.name == "contains" => {
                if let Some(Value::Array(items)) = items.constant()
                    && let Some(first) = items.first()
                {
                    self.watch(&call.watch, &[Operand::known(first, false, 0), item.clone()])?;
                }
            }
            all => self.watch(&call.watch, &all[..all.len().min(1)])?,
        }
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
            return match self.is_cell() {
                true => self.serve_read(function, arguments, is_method, Kinds::ANY),
                false => self.obstacle(format!("`{name}`")),
            };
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
            && let Some(result) =
                self.summarise(name, arguments).or_else(|| self.vector_function(name, arguments))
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
        if let ("len", [receiver @ (Operand::Word(_) | Operand::Input(..))]) =
            (function.name.as_str(), arguments)
        {
            let target = self.target(Found::Operand(receiver.clone()))?;
            let given = [target.word.into()];
            return self
                .length_in(target, |e| e.serve_read(function, &given, is_method, Kinds::INT));
        }
        self.serve_read(function, arguments, is_method, Kinds::ANY)
    }

    fn serve_read(
        &mut self,
        function: &Native,
        arguments: &[Operand],
        is_method: bool,
        answers: Kinds,
    ) -> Option<Operand> {
        let function = function.clone();
        let result = self.serve(arguments, answers, move |mut request| {
            let many: SmallVec<[Value; 3]>;
            let others = match request.count() {
                0 => return request.machine()?.call_bare(&function).ok().map(Answer::New),
                1 => &[],
                2 => std::slice::from_ref(request.get(1)),
                _ => {
                    many = request.from(1).cloned().collect();
                    &many[..]
                }
            };
            let receiver =
                Some(request.get(0)).filter(|first| function.applies_to(first, is_method))?;
            match request.machine() {
                Some(machine) => machine.read_native(&function, receiver, others).ok(),
                None => function.read(receiver, others),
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
            ("index_of", [Operand::Array(items), item])
                if !self.kinds(item).meets(Kinds::BOXED) =>
            {
                let none = self.int(-1);
                let found =
                    items.iter().enumerate().try_rfold(none, |later, (index, candidate)| {
                        let is_equal = self.compare(BinaryOp::Equal, candidate, item)?;
                        let (is_equal, index) = (self.flag(is_equal), self.int(index as i64));
                        Some(self.cursor.ins().select(is_equal, index, later))
                    });
                found.map(|index| self.of_int(index))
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

    pub(super) fn interpolate(&mut self, parts: &[Expr]) -> Option<Operand> {
        let parts = self.values(parts)?;
        let text = self.serve(&parts, Kinds::BOXED, |mut request| {
            let mut text = Text::new();
            for index in 0..request.count() {
                let part = request.get(index);
                append_text(&mut text, part)
                    .or_else(|| request.machine()?.append(&mut text, part).ok())?;
            }
            Some(Answer::New(text.into()))
        });
        text.map(Operand::from)
    }
}
