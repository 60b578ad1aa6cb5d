//! The rules on what an operator, or a function of a time, is given.

use std::mem::discriminant;

use rhai::{ASTNode, Expr, Stmt};
use rhaisin_closure::{Chain, Interest, Note, Place, Trigger, function_call, variable_name};
use rhaisin_value::Value;

use super::{arity, is_among, note, parent, short, sides, watch};

/// What files put in the place of a number. A test for one of them is meant to meet numbers too.
const PLACEHOLDERS: [&str; 11] =
    ["", " ", "-", "?", ".", "na", "n/a", "nan", "null", "none", "\\n"];

/// Whoever divides by a literal can see that it is an integer, unless the quotient is then rounded or
/// is a power. And whoever cuts the quotient off, or takes it for an index, means that.
pub(super) fn dropped_remainder(place: &Place) -> Option<Interest> {
    let divisor = place.arguments.last().filter(|_| place.name == "/")?;
    let taker = match parent(place) {
        Some(ASTNode::Expr(Expr::Index(..))) => return None,
        Some(ASTNode::Expr(chain @ Expr::Dot(..))) => Chain::of(chain)?.first_method(),
        other => other.and_then(function_call),
    };
    let is_taken_by = |names| taker.is_some_and(|call| is_among(&call.name, names));
    let has_float = place.arguments.iter().any(|side| matches!(side, Expr::FloatConstant(..)));
    let is_doubtful = is_taken_by("round ceiling **") || !is_literal(divisor);
    (is_doubtful && !has_float && !is_taken_by("floor int to_int")).then_some(())?;
    watch("/", Trigger::Remainder, |sides| {
        let [&Value::Int(a), &Value::Int(b)] = *sides else { return None };
        Some(note(
            format!("{a} / {b} is {}, as dividing two integers drops the remainder", a / b),
            format!(
                "`to_float(a) / b` gives {}; if the remainder is meant to go, write `int_div(a, b)`",
                Value::Float(a as f64 / b as f64)
            ),
        ))
    })
}

fn is_literal(expr: &Expr) -> bool {
    match expr {
        Expr::FnCall(call, _) => call.is_operator_call() && call.args.iter().all(is_literal),
        _ => expr.is_constant(),
    }
}

pub(super) fn unlike_types(place: &Place) -> Option<Interest> {
    let symbol = match (place.name, place.arguments) {
        // The parser writes `x in array` as this call. The items of a mixed array are not all meant to
        // be like what is sought.
        ("contains", [Expr::Array(items, _), _]) => {
            let is_like_first = |item| discriminant(item) == discriminant(&items[0]);
            items.iter().all(is_like_first).then_some("==")?
        }
        ("contains", _) => "==",
        (name, _) => Some(name).filter(|name| is_among(name, "== != < <= > >="))?,
    };
    let is_field = |side: &Expr| matches!(side, Expr::Dot(..) | Expr::Index(..));
    let is_equality = is_among(symbol, "== !=");
    let has_unit = |test: &Expr| {
        function_call(ASTNode::Expr(test)).is_some_and(|call| call.args.iter().any(Expr::is_unit))
    };
    let is_guarded = matches!(parent(place), Some(ASTNode::Expr(Expr::And(tests, _))) if tests.iter().any(has_unit));
    let are_fields = sides(place).is_some_and(|sides| sides.iter().all(is_field));
    let trigger = match is_equality && are_fields && !is_guarded {
        true => Trigger::UnlikeOrMissing,
        false => Trigger::Unlike,
    };
    let own = symbol.to_owned();
    watch(symbol, trigger, move |sides| match *sides {
        [Value::Unit, Value::Unit] => Some(note(
            format!("both sides are missing here, and `() {own} ()` is {}", own == "=="),
            format!(
                "`a != () && a {own} b` leaves such rows out; if they count, write `[a] {own} [b]`"
            ),
        )),
        [a, b] if is_equality && (is_placeholder(a) || is_placeholder(b)) => None,
        [a, b] => Some(note(
            format!(
                "`{} {own} {}` compares {} with {}, which is {} whatever their values",
                short(a),
                short(b),
                kind(a),
                kind(b),
                own == "!="
            ),
            comparison_advice(a, b, is_equality),
        )),
        _ => None,
    })
}

fn is_placeholder(value: &Value) -> bool {
    matches!(value, Value::Str(text) if PLACEHOLDERS.iter().any(|p| p.eq_ignore_ascii_case(text)))
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "a boolean",
        Value::Int(_) | Value::Float(_) => "a number",
        Value::Str(_) | Value::Char(_) => "a string",
        Value::Array(_) => "an array",
        Value::Record(_) => "a map",
        _ => "another type",
    }
}

fn comparison_advice(a: &Value, b: &Value, is_equality: bool) -> String {
    let has = |wanted: &str| kind(a) == wanted || kind(b) == wanted;
    let advice = match () {
        _ if has("a boolean") && has("a number") && !is_equality => {
            return "comparisons do not chain: write `0 < x && x < 9`".to_owned();
        }
        _ if has("a number") && (is_time(a) || is_time(b)) => {
            "times compare as text, without `parse_time`; or use that on both sides"
        }
        _ if has("a number") && has("a string") => {
            "convert one side with `to_number` or `to_string`, or change the quotes"
        }
        _ if has("a boolean") => {
            "compare a boolean with `true` or `false`, and a flag of 0 or 1 with a number"
        }
        _ if has("an array") => "`x in array` seeks an item, and `filter(|x| ..)` tests each",
        _ => "give both sides one type",
    };
    format!("{advice}; where types are mixed on purpose, test `type_of(x)` first")
}

fn is_time(value: &Value) -> bool {
    matches!(value, Value::Str(text) if rhaisin_time::Reader::default().read_text(text).is_ok() && text.parse::<f64>().is_err())
}

pub(super) fn subtracted_times(place: &Place) -> Option<Interest> {
    let may_be_text = |side: &Expr| match side {
        Expr::FnCall(call, _) => !call.is_operator_call(),
        _ => !side.is_constant() || matches!(side, Expr::StringConstant(..)),
    };
    (place.name == "-" && sides(place)?.iter().all(may_be_text)).then_some(())?;
    watch("-", Trigger::NoScalars, |sides| {
        let [end @ Value::Str(whole), start @ Value::Str(part)] = *sides else { return None };
        let is_amount = |side: &Value, text: &str| is_time(side) || text.parse::<f64>().is_ok();
        (is_amount(end, whole) && is_amount(start, part)).then_some(())?;
        let rest = whole.replace(part.as_str(), "");
        let help = match is_time(end) {
            true => "`days_between(start, end)` and `seconds_between` subtract times",
            false => "`to_number(text)` makes a number",
        };
        Some(note(
            format!(
                "{} - {} is {rest:?}, as `-` removes one text from another",
                short(end),
                short(start)
            ),
            format!("{help}; to remove text, write `replaced(text, part, \"\")`"),
        ))
    })
}

pub(super) fn date_as_number(place: &Place) -> Option<Interest> {
    const TAKING_TIMES: &str = "year quarter month week day day_of_year weekday floor_time add_time \
                                format_time days_between seconds_between";
    let count = arity(place)?;
    (is_among(place.name, TAKING_TIMES)
        || is_among(place.name, "to_date to_datetime") && count == 1)
        .then_some(())?;
    watch(place.name, Trigger::Integer, |given| {
        let &Value::Int(n) = given[0] else { return None };
        let (year, month, day) = (n / 10_000, n / 100 % 100, n % 100);
        ((1900..2100).contains(&year) && (1..=12).contains(&month) && (1..=31).contains(&day))
            .then(|| {
                note(
                    format!("{n} is read as seconds since 1970 began, and not as {year}-{month:02}-{day:02}"),
                    "`to_date(to_string(n), \"%Y%m%d\")` reads such digits; for seconds, give `to_float(n)`",
                )
            })
    })
}

/// The whole of a reducer, as in `reduce(|a, b| a + b)`.
pub(super) fn joined_vectors(place: &Place) -> Option<Interest> {
    let is_body = matches!(place.path, [_] | [ASTNode::Stmt(Stmt::Expr(_)), _]) && place.is_last;
    // A total that starts empty is meant to grow.
    let is_empty = |given: &Expr| matches!(given, Expr::Array(items, _) if items.is_empty());
    let is_reducer = place.taker.is_some_and(|(name, given)| {
        is_among(name, "reduce map_reduce aggregate") && !given.iter().any(is_empty)
    });
    (place.name == "+" && is_body && is_reducer).then_some(())?;
    sides(place)?.iter().all(|side| variable_name(side).is_some()).then_some(())?;
    watch("+", Trigger::NoScalars, |sides| {
        let [left @ Value::Array(a), right @ Value::Array(b)] = *sides else { return None };
        let are_numbers = || a.iter().chain(b.iter()).all(|item| item.as_number().is_some());
        (a.len() == b.len() && a.len() > 1 && are_numbers()).then(|| joined(left, right, a.len()))
    })
}

fn joined(left: &Value, right: &Value, length: usize) -> Note {
    note(
        format!(
            "{} + {} joins the two into one array of {}",
            short(left),
            short(right),
            2 * length
        ),
        "`a.plus(b)` adds them place by place; to join them, write `{ a += b; a }`",
    )
}
