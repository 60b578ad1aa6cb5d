//! The functions on numbers, which need no call through a `Value`.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self, InstBuilder};

use super::Emitter;
use super::operand::{Operand, Word};
use super::words::Test;
use crate::builtins::{BinaryOp, FloatFunction, float_function, is_rounding};
use crate::native::kinds::Kinds;

impl Emitter<'_, '_> {
    /// Gives `None`, having emitted nothing, if the name and the arguments mean something else.
    /// `name` is a function or a getter that portable code has too.
    pub(super) fn maths(&mut self, name: &str, arguments: &[Operand]) -> Option<Option<Operand>> {
        arguments.iter().all(|argument| self.kinds(argument).meets(Kinds::NUMBER)).then_some(())?;
        let name = name.trim_start_matches("get$");
        Some(match (name, arguments) {
            ("abs", [n]) => self.by_number(
                n,
                |e, n| e.unless_least(n).map(|()| e.cursor.ins().iabs(n)),
                |e, x| e.cursor.ins().fabs(x),
            ),
            ("min" | "max", [a, b]) => self.extreme(name == "max", a, b),
            ("is_odd" | "is_even", [n]) => self.demand_int(n).map(|n| {
                let last_bit = self.cursor.ins().band_imm_s(n, 1);
                let test = self.compare_ints(IntCC::Equal, last_bit, (name == "is_odd").into());
                self.of_test(test)
            }),
            ("int_div", [a, b]) => self.int_div(a, b),
            ("to_float", [n]) => self.number(n).map(|x| self.of_float(x)),
            // It also takes a character.
            ("to_int", [n]) if !self.kinds(n).meets(Kinds::BOXED) => self.truncate(n),
            ("sign", [n]) => self.number(n).and_then(|x| self.sign(x)),
            ("is_zero", [n]) => self.number(n).map(|x| self.compare_size(x, FloatCC::Equal, 0.0)),
            ("is_nan" | "is_finite" | "is_infinite", [x]) => {
                self.demand(x, Kinds::FLOAT).map(|x| {
                    let relation = match name {
                        "is_nan" => FloatCC::Unordered,
                        "is_finite" => FloatCC::LessThan,
                        _ => FloatCC::Equal,
                    };
                    self.compare_size(x.bits, relation, f64::INFINITY)
                })
            }
            _ => self.of_floats(
                name,
                float_function(name, arguments.len().checked_sub(1)?)?,
                arguments,
            ),
        })
    }

    fn number(&mut self, operand: &Operand) -> Option<ir::Value> {
        self.demand(operand, Kinds::NUMBER).map(|word| self.float(word))
    }

    fn of_floats(
        &mut self,
        name: &str,
        function: FloatFunction,
        arguments: &[Operand],
    ) -> Option<Operand> {
        let apply = |e: &mut Self, floats: &[ir::Value]| match name {
            "sqrt" => e.cursor.ins().sqrt(floats[0]),
            "floor" => e.cursor.ins().floor(floats[0]),
            "ceiling" => e.cursor.ins().ceil(floats[0]),
            "int" => e.cursor.ins().trunc(floats[0]),
            _ => e.call_rust(function.pointer, floats, F64),
        };
        if is_rounding(name) {
            return self.by_number(&arguments[0], |_, n| Some(n), |e, x| apply(e, &[x]));
        }
        let floats = arguments.iter().map(|x| self.number(x)).collect::<Option<Vec<_>>>()?;
        let result = apply(self, &floats);
        Some(self.of_float(result))
    }

    fn int_div(&mut self, a: &Operand, b: &Operand) -> Option<Operand> {
        let (dividend, divisor) = (self.demand_int(a)?, self.demand_int(b)?);
        self.on_ints(BinaryOp::Divide, dividend, divisor, b.literal_int()).map(|n| self.of_int(n))
    }

    fn compare_size(&mut self, x: ir::Value, relation: FloatCC, other: f64) -> Operand {
        let (size, other) = (self.cursor.ins().fabs(x), self.cursor.ins().f64const(other));
        let holds = self.cursor.ins().fcmp(relation, size, other);
        self.of_test(Test::Flag(holds))
    }

    fn truncate(&mut self, operand: &Operand) -> Option<Operand> {
        let word = self.demand(operand, Kinds::NUMBER)?;
        let is_int = self.is(word, Kinds::INT);
        let truncate = |e: &mut Self| {
            let x = e.convert(word.bits, F64);
            let fits = e.compare_size(x, FloatCC::LessThan, i64::MAX as f64);
            e.truth(&fits).and_then(|fits| e.require(fits))?;
            let n = e.cursor.ins().fcvt_to_sint_sat(I64, x);
            Some(e.of_int(n))
        };
        self.fork(is_int, false, |e| Some(e.of_int(word.bits)), truncate)
    }

    fn sign(&mut self, x: ir::Value) -> Option<Operand> {
        let zero = self.cursor.ins().f64const(0.0);
        let [is_nan, is_above, is_below] =
            [FloatCC::Unordered, FloatCC::GreaterThan, FloatCC::LessThan]
                .map(|relation| self.cursor.ins().fcmp(relation, x, zero));
        self.forbid(Test::Flag(is_nan))?;
        let [above, below] = [is_above, is_below].map(|flag| self.convert(flag, I64));
        let sign = self.cursor.ins().isub(above, below);
        Some(self.of_int(sign))
    }

    fn extreme(&mut self, is_max: bool, a: &Operand, b: &Operand) -> Option<Operand> {
        let sides = [self.word(a)?, self.word(b)?];
        let case = |e: &mut Self, kinds, [a, b]: [Word; 2]| {
            if kinds == Kinds::INT {
                let n = match is_max {
                    true => e.cursor.ins().smax(a.bits, b.bits),
                    false => e.cursor.ins().smin(a.bits, b.bits),
                };
                return Some(e.of_int(n));
            }
            // The processor's own instruction differs from Rhai only on NaN.
            let (a, b) = (e.float(a), e.float(b));
            let has_nan = e.cursor.ins().fcmp(FloatCC::Unordered, a, b);
            e.forbid(Test::Flag(has_nan))?;
            let is_less = e.cursor.ins().fcmp(FloatCC::LessThan, b, a);
            let x =
                if is_max { e.greater_float(a, b) } else { e.cursor.ins().select(is_less, b, a) };
            Some(e.of_float(x))
        };
        self.by_kinds(sides, &[Kinds::INT, Kinds::NUMBER], &case, None)
    }
}
