//! A filter as the tests that `&&` joins, so that a plan can make each where it is cheapest.

use rhaisin_value::{Text, Value};

use super::constants::Constants;
use crate::Closure;
use crate::builtins::UnaryOp;
use crate::ir::{Expr, Program, Slot};

pub struct Test {
    /// All that it reads of a row, if that is known.
    pub fields: Option<Vec<Text>>,
    /// It only compares fields and constants, so a row that never reaches it hides no error.
    pub cannot_fail: bool,
}

impl Closure<'_> {
    /// There are none unless it is compiled and pure.
    pub fn tests(&self) -> Vec<Test> {
        let Some((_, parts)) = self.conjuncts() else { return Vec::new() };
        let leading = &self.function.leading;
        let constants = Constants(leading.iter().cloned().enumerate().collect());
        let test = |(number, part)| {
            let alone = if parts.len() > 1 { self.with_tests(&[number]) } else { None };
            let fields = alone.as_ref().unwrap_or(self).fields_read(0).map(<[_]>::to_vec);
            Test { fields, cannot_fail: is_comparison(part, leading.len(), &constants) }
        };
        parts.iter().enumerate().map(test).collect()
    }

    /// The filter of just some of the [`Self::tests`]. It bails out where it would fail.
    pub fn with_tests(&self, numbers: &[usize]) -> Option<Self> {
        let (program, parts) = self.conjuncts()?;
        let chosen = numbers.iter().map(|&number| parts.get(number).cloned());
        let mut program = program.clone();
        program.routines[program.root].body = Expr::And(chosen.collect::<Option<_>>()?);
        let mut part = self.with_program(program);
        part.tests = Some(numbers.to_vec());
        Some(part)
    }

    fn conjuncts(&self) -> Option<(&Program, &[Expr])> {
        let program = self.program.as_ref().ok().filter(|_| self.is_pure())?;
        let root = program.root();
        // A function that may call itself needs its whole body.
        let is_plain = !program.has_loops && root.parameters.iter().all(|p| !p.consumed);
        match &root.body {
            Expr::And(parts) if is_plain => Some((program, parts)),
            whole => Some((program, std::slice::from_ref(whole))),
        }
    }
}

fn is_comparison(test: &Expr, row: Slot, constants: &Constants) -> bool {
    let is_field = |side: &Expr| match side {
        Expr::Field(target, _) => target.slot() == Some(row),
        Expr::Index(sides) => sides[0].slot() == Some(row) && constants.text(&sides[1]).is_some(),
        _ => false,
    };
    let is_scalar = |value: &Value| {
        !matches!(value, Value::Array(_) | Value::Record(_) | Value::Blob(_) | Value::Opaque(_))
    };
    let is_constant = |side: &Expr| constants.of(side).is_some_and(|value| is_scalar(&value));
    match test {
        Expr::And(parts) | Expr::Or(parts) => {
            parts.iter().all(|part| is_comparison(part, row, constants))
        }
        Expr::Unary(UnaryOp::Not, part) => is_comparison(part, row, constants),
        // Two arrays have no order, so two fields can only be safely tested for equality.
        Expr::Binary(op, sides, _) if op.mirrored().is_some() => {
            sides.iter().all(|side| is_field(side) || is_constant(side))
                && (op.mirrored() == Some(*op) || sides.iter().any(is_constant))
        }
        Expr::Read(call)
            if let ("contains", [all, item]) = (&*call.function.name, &call.arguments[..]) =>
        {
            is_field(item)
                && matches!(constants.of(all), Some(Value::Array(all)) if all.iter().all(is_scalar))
        }
        _ => false,
    }
}
