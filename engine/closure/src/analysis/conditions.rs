//! The comparisons of a field with a constant that a filter starts with. A scan can skip the rows
//! that fail them.

use rhaisin_value::{Text, Value};

use super::constants::Constants;
use crate::Closure;
use crate::builtins::BinaryOp;
use crate::ir::{Expr, Slot};
use crate::watches::are_unlike;

/// `row.field op value`, for any one of the values. Each is a number or a string.
pub struct Condition {
    pub field: Text,
    op: BinaryOp,
    values: Vec<Value>,
}

impl Closure<'_> {
    /// Conditions that each row which the filter keeps meets, and whether they are all that it does.
    /// A row that fails one has no effect and raises no error.
    pub fn conditions(&self) -> (Vec<Condition>, bool) {
        let (mut found, Ok(program)) = (Vec::new(), &self.program) else {
            return (Vec::new(), false);
        };
        let (leading, root) = (&self.function.leading, program.root());
        let constants = Constants(leading.iter().cloned().enumerate().collect());
        let is_plain = root.parameters.iter().all(|parameter| !parameter.consumed);
        let is_all = is_plain && add(&root.body, leading.len(), &constants, &mut found).is_some();
        (found, is_all)
    }
}

/// Gives `None` at the first test that is no condition.
fn add(test: &Expr, row: Slot, constants: &Constants, found: &mut Vec<Condition>) -> Option<()> {
    let field = |expr: &Expr| match expr {
        Expr::Field(target, property) if target.slot() == Some(row) => {
            Some(property.name.text().clone())
        }
        Expr::Index(sides) if sides[0].slot() == Some(row) => constants.text(&sides[1]),
        _ => None,
    };
    let (field, op, values) = match test {
        Expr::And(tests) => return tests.iter().try_for_each(|t| add(t, row, constants, found)),
        Expr::Binary(op, sides, _) => match [&sides[0], &sides[1]].map(field) {
            [Some(field), _] => {
                (field, op.mirrored().and(Some(*op))?, vec![constants.of(&sides[1])?])
            }
            [_, field] => (field?, op.mirrored()?, vec![constants.of(&sides[0])?]),
        },
        Expr::Read(call)
            if let ("contains", [all, item]) = (&*call.function.name, &call.arguments[..]) =>
        {
            let Value::Array(values) = constants.of(all)? else { return None };
            (field(item)?, BinaryOp::Equal, values.to_vec())
        }
        _ => return None,
    };
    let is_scalar =
        |value: &Value| matches!(value, Value::Int(_) | Value::Float(_) | Value::Str(_));
    values.iter().all(is_scalar).then(|| found.push(Condition { field, op, values }))
}

impl Condition {
    /// Whether it could hold for a value from `least` to `greatest`, which are two numbers or two
    /// strings, or for NaN.
    pub fn may_hold(&self, [least, greatest]: [&Value; 2]) -> bool {
        use BinaryOp::*;
        let holds = |op: BinaryOp, field: &Value, value: &Value| {
            !matches!(op.apply(field.clone(), value.clone()), Some(Value::Bool(false)))
        };
        self.values.iter().any(|value| {
            let between = match self.op {
                Equal => holds(LessOrEqual, least, value) && holds(GreaterOrEqual, greatest, value),
                Less | LessOrEqual => holds(self.op, least, value),
                Greater | GreaterOrEqual => holds(self.op, greatest, value),
                _ => true,
            };
            // The closure must meet types that never compare, for the sake of the note on them.
            between || are_unlike(least, value)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_ruled_out_only_if_no_value_in_it_holds() {
        let (inf, next) = (f64::INFINITY, 1.0 + f64::EPSILON);
        let floats = [-inf, -2.5, -1e-17, -1e-300, 0.0, 1e-300, 1e-17, 1.0, next, 3.0, 1e308, inf];
        let mut ruled_out = 0;
        for op in ["==", "!=", "<", "<=", ">", ">="].map(|op| BinaryOp::from_symbol(op).unwrap()) {
            for value in floats.into_iter().chain([f64::NAN]) {
                let condition = Condition { field: "x".into(), op, values: vec![value.into()] };
                let holds = |&x: &f64| matches!(op.on_floats(x, value), Some(Value::Bool(true)));
                for range in (1..=floats.len()).flat_map(|length| floats.windows(length)) {
                    let ends = [range[0], range[range.len() - 1]].map(Value::Float);
                    if !condition.may_hold(ends.each_ref()) {
                        assert!(!range.iter().chain(&[f64::NAN]).any(holds), "{range:?} {value}");
                        ruled_out += 1;
                    }
                }
            }
        }
        assert!(ruled_out > 100);
    }
}
