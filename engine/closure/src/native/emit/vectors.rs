//! The library's functions on vectors, for arrays that are in registers.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use rhaisin_summary::Arithmetic;

use super::Emitter;
use super::operand::Operand;
use super::words::Test;
use crate::builtins::BinaryOp;
use crate::native::kinds::Kinds;

impl Emitter<'_, '_> {
    /// The length of the shortest of the arrays that are in registers. A kernel expects the others to
    /// be as long, where a cell, for which a failure costs more, does not.
    pub(super) fn fixed_length(&self, arrays: &[&Operand]) -> Option<usize> {
        let length = |array: &&Operand| {
            if let Operand::Array(items) = array { Some(items.len()) } else { None }
        };
        let is_enough = !self.is_cell() || arrays.iter().all(|array| length(array).is_some());
        arrays.iter().filter_map(length).min().filter(|_| is_enough)
    }

    /// Gives the row up if the array has fewer, or with `is_all` more.
    pub(super) fn first_items(
        &mut self,
        array: &Operand,
        count: usize,
        is_all: bool,
    ) -> Option<Vec<Operand>> {
        if let Operand::Array(items) = array {
            return if is_all && items.len() > count {
                self.fail()
            } else {
                Some(items[..count].to_vec())
            };
        }
        let series = self.series(array)?;
        let relation = if is_all { IntCC::Equal } else { IntCC::SignedGreaterThanOrEqual };
        let is_long_enough = self.compare_ints(relation, series.length(), count as i64);
        self.require(is_long_enough)?;
        self.commit();
        Some(Vec::from_iter((0..count as i64).map(|index| {
            let index = self.int(index);
            self.series_item(&series, index)
        })))
    }

    /// Gives `None`, having emitted nothing, for any other call.
    pub(super) fn vector_function(
        &mut self,
        name: &str,
        arguments: &[Operand],
    ) -> Option<Option<Operand>> {
        if let (Some(operator), [array, other]) = (Arithmetic::named(name), arguments) {
            let op = match operator {
                Arithmetic::Plus => BinaryOp::Add,
                Arithmetic::Minus => BinaryOp::Subtract,
                Arithmetic::Times => BinaryOp::Multiply,
                Arithmetic::Over => BinaryOp::Divide,
            };
            return self.combine(op, array, other);
        }
        // A sum that two floats cannot hold gives its row up, which would cost a cell too much.
        (!self.is_cell()).then_some(())?;
        if let ("min" | "max", [array @ Operand::Array(items)]) = (name, arguments) {
            return self.has_floats(array).then(|| self.extreme_of(name == "max", items));
        }
        let terms = match (name, arguments) {
            ("sum" | "mean", [array @ Operand::Array(_)]) if self.has_floats(array) => {
                Some(array.clone())
            }
            ("norm", [array @ Operand::Array(_)]) => {
                self.combine_arrays(BinaryOp::Multiply, array, array)?
            }
            ("dot", [a, b]) => self.combine_arrays(BinaryOp::Multiply, a, b)?,
            ("distance", [a, b]) => self
                .combine_arrays(BinaryOp::Subtract, a, b)?
                .and_then(|gaps| self.combine_arrays(BinaryOp::Multiply, &gaps, &gaps)?),
            _ => return None,
        };
        Some(terms.and_then(|terms| {
            let terms = terms.parts()?.iter().map(|term| Some(self.word(term)?.bits));
            let terms = terms.collect::<Option<Vec<_>>>()?;
            let (sum, count) =
                (self.exact_sum(&terms)?, self.cursor.ins().f64const(terms.len() as f64));
            let result = match name {
                "mean" => self.cursor.ins().fdiv(sum, count),
                "norm" | "distance" => self.cursor.ins().sqrt(sum),
                _ => sum,
            };
            Some(self.of_float(result))
        }))
    }

    /// As [`Self::vector_function`], for `*` and `/`.
    pub(super) fn scale(
        &mut self,
        op: BinaryOp,
        left: &Operand,
        right: &Operand,
    ) -> Option<Option<Operand>> {
        let (array, number) = match (left, op) {
            (Operand::Array(_), _) => (left, right),
            (_, BinaryOp::Multiply) => (right, left),
            _ => return None,
        };
        self.is_number(number).then(|| self.combine(op, array, number))?
    }

    fn combine(
        &mut self,
        op: BinaryOp,
        array: &Operand,
        other: &Operand,
    ) -> Option<Option<Operand>> {
        match array {
            Operand::Array(items) if self.is_number(other) => self.combine_arrays(
                op,
                array,
                &Operand::Array(vec![other.clone(); items.len()].into()),
            ),
            _ if self.kinds(other) == Kinds::BOXED => self.combine_arrays(op, array, other),
            _ => None,
        }
    }

    /// With floats on one side, all results are floats.
    fn combine_arrays(
        &mut self,
        op: BinaryOp,
        a: &Operand,
        b: &Operand,
    ) -> Option<Option<Operand>> {
        let count = self.fixed_length(&[a, b])?;
        let suits = |e: &mut Self, side: &Operand| match side {
            Operand::Array(items) => {
                items.len() == count && items.iter().all(|item| e.is_number(item))
            }
            _ => e.kinds(side).meets(Kinds::BOXED),
        };
        (suits(self, a) && suits(self, b) && (self.has_floats(a) || self.has_floats(b))).then(
            || {
                let (a, b) = (self.first_items(a, count, true)?, self.first_items(b, count, true)?);
                let results = a.iter().zip(&b).map(|(a, b)| {
                    let (a, b) = (self.demand(a, Kinds::NUMBER)?, self.demand(b, Kinds::NUMBER)?);
                    Some(self.on_floats(op, a, b))
                });
                results.collect::<Option<_>>().map(Operand::Array)
            },
        )
    }

    /// Of equal floats, the first. The row is given up at a NaN.
    fn extreme_of(&mut self, is_max: bool, items: &[Operand]) -> Option<Operand> {
        let mut best = self.word(&items[0])?.bits;
        for item in items {
            let x = self.word(item)?.bits;
            let is_nan = self.cursor.ins().fcmp(FloatCC::Unordered, x, x);
            self.forbid(Test::Flag(is_nan))?;
            let (low, high) = if is_max { (best, x) } else { (x, best) };
            let wins = self.cursor.ins().fcmp(FloatCC::LessThan, low, high);
            best = self.cursor.ins().select(wins, x, best);
        }
        Some(self.of_float(best))
    }

    fn is_number(&mut self, operand: &Operand) -> bool {
        self.kinds(operand) - Kinds::NUMBER == Kinds::NONE
    }

    fn has_floats(&mut self, array: &Operand) -> bool {
        matches!(array, Operand::Array(items)
            if !items.is_empty() && items.iter().all(|item| self.kinds(item) == Kinds::FLOAT))
    }
}
