//! The rules that can tell from the text alone.

use rhai::{Expr, Position};
use rhaisin_closure::{Chain, Form, Note, Place, StepKind, variable_name};

use super::{Fate, arity, fate, is_among, note, sides};

/// What the rules may ask about the code beside its syntax tree.
pub struct Script<'s> {
    /// The text from one position up to another.
    pub between: &'s dyn Fn(Position, Position) -> &'s str,
    /// Whether a script has defined a function of this name.
    pub defines: &'s dyn Fn(&str) -> bool,
    /// Whether a variable is known to hold an array.
    pub is_array: &'s dyn Fn(&str) -> bool,
}

/// The methods that change their receiver and give `()`, each with the way to get a new value.
const IN_PLACE: [(&str, &str); 10] = [
    ("trim", "`strip(text)` gives the trimmed text"),
    ("replace", "`replaced(text, old, new)` gives the new text"),
    ("make_upper make_lower", "`to_upper()` and `to_lower()` give the new text"),
    (
        "sort sort_desc",
        "`sorted(array)`, `sorted(array, true)` and `order(|a, b| ..)` give the items in order",
    ),
    ("push", "`array + [item]` gives a longer array"),
    ("append mixin", "`a + b` gives the two together"),
    ("pad", "`pad_start` and `pad_end` give a longer text"),
    ("crop truncate", "`sub_string` and `extract` give a part"),
    ("dedup", "`unique(array)` gives each item once"),
    ("reverse set insert clear chop splice fill_with", "call it on a variable, and then use that"),
];

/// The functions that make something of what their closure gives.
const MAPPING: &str = "map map_values mapValues flat_map flatMap derive filter group_by sort_by \
                       reduce fold aggregate";

pub fn in_place_advice(name: &str) -> Option<&'static str> {
    IN_PLACE.iter().find(|(names, _)| is_among(name, names)).map(|(_, advice)| *advice)
}

pub(super) fn used_in_place(place: &Place, script: &Script) -> Option<Note> {
    let (advice, name) = (in_place_advice(place.name)?, place.name);
    let (receiver, steps_before, has_more) = match place.form {
        Form::Method(chain, n) => (chain.root, &chain.steps[..n], n + 1 < chain.steps.len()),
        Form::Function => (place.arguments.first()?, &[][..], false),
        _ => return None,
    };
    // The `reverse` of `Rows`, and the `sort` of a `Graph` by its columns, do give a value.
    let is_array = match steps_before.last().map(|step| step.kind) {
        Some(StepKind::Method(call)) => is_among(&call.name, "split keys values to_chars words"),
        Some(_) => place.function.is_some(),
        None => {
            matches!(receiver, Expr::Array(..))
                || variable_name(receiver).is_some_and(script.is_array)
        }
    };
    let is_ambiguous = name == "reverse" || name == "sort" && arity(place) != Some(1);
    // A function's own variable ends with it, so changing that last of all achieves nothing.
    let is_used = match fate(place) {
        Fate::Dropped => has_more,
        Fate::Returned => has_more || is_local(receiver),
        Fate::Taken(_) => true,
    };
    (is_used && (is_array || !is_ambiguous) && !(script.defines)(name)).then(|| {
        note(
            format!("`{name}` changes its receiver and gives `()`, which is then used"),
            format!("{advice}; to change a variable, call it in a statement of its own, and then give the variable"),
        )
    })
}

/// The parser gives no index to a variable that a closure has captured.
fn is_local(expr: &Expr) -> bool {
    matches!(expr, Expr::Variable(_, Some(_), _))
}

pub(super) fn ends_in_assignment(place: &Place, _: &Script) -> Option<Note> {
    let Form::Assignment(target) = place.form else { return None };
    let target = Chain::of(target)?.root;
    let (taker, _) = place.taker.filter(|(taker, _)| is_among(taker, MAPPING))?;
    (matches!(fate(place), Fate::Returned) && is_local(target)).then_some(())?;
    let name = variable_name(target)?;
    let help = match taker {
        "filter" => "a test is written with `==`".to_owned(),
        "derive" => "give the new columns in a map: `|r| #{km: r.miles * 1.6}`".to_owned(),
        _ => format!(
            "end the closure with `{name}` to give the changed value, or with `()` to give none"
        ),
    };
    let message =
        format!("the closure ends with this assignment, so `{taker}` gets `()` and not `{name}`");
    Some(note(message, help))
}

pub(super) fn negated_base(place: &Place, script: &Script) -> Option<Note> {
    let [base, power] = sides(place).filter(|_| place.name == "**")?;
    let is_odd = matches!(power, Expr::IntegerConstant(n, _) if n % 2 != 0);
    let start = match base {
        Expr::FnCall(call, position) if call.name == "-" && call.args.len() == 1 => *position,
        Expr::IntegerConstant(_, position) | Expr::FloatConstant(_, position) => *position,
        _ => return None,
    };
    let text = (script.between)(start, place.position).trim_end();
    let is_bracketed = text.matches(')').count() > text.matches('(').count();
    let operand = text.strip_prefix('-').filter(|_| !is_odd && !is_bracketed)?.trim_start();
    let operand = if operand.len() > 20 || operand.contains('\n') { "x" } else { operand };
    Some(note(
        "the minus is applied before the power, so that `-3 ** 2` is 9",
        format!("write `-({operand} ** n)` for -9, or `(-{operand}) ** n` for 9"),
    ))
}

pub(super) fn caret(place: &Place, script: &Script) -> Option<Note> {
    // A mask is seldom written in decimal.
    let decimal = |side: &Expr| match *side {
        Expr::IntegerConstant(n, at) => {
            let next = Position::new(at.line()? as u16, at.position()? as u16 + 1);
            ((script.between)(at, next) != "0").then_some(n)
        }
        _ => None,
    };
    let (base, power) = match sides(place).filter(|_| place.name == "^")?.each_ref().map(decimal) {
        [Some(base @ (2 | 10)), power] => {
            (base, power.filter(|n| (0..=18).contains(n)).unwrap_or(3))
        }
        [base, Some(power @ 2..=4)] => (base.filter(|n| (0..1000).contains(n)).unwrap_or(5), power),
        _ => return None,
    };
    Some(note(
        format!(
            "`^` is the exclusive or of bits; for example, `{base} ^ {power}` is {}",
            base ^ power
        ),
        format!(
            "`{base} ** {power}` is the power, {}; for bits, write the number in binary, as in `0b10`",
            base.pow(power as u32)
        ),
    ))
}

pub(super) fn log_without_base(place: &Place, script: &Script) -> Option<Note> {
    (place.name == "log" && arity(place) == Some(1) && !(script.defines)("log")).then(|| {
        note(
            "`log` without a base is to base 10, so that `log(100)` is 2.0",
            "`ln(x)` is the natural logarithm, 4.605.. for 100; for base 10, write `log(x, 10)`",
        )
    })
}
