//! The rules that can tell from the text alone.

use rhai::{ASTNode, Expr, Position, Stmt};
use rhaisin_closure::{Form, Note, Place, StepKind, variable_name};

use super::{arity, is_among, note, sides};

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
const IN_PLACE: [(&str, &str); 8] = [
    ("trim", "`strip(text)` gives the trimmed text"),
    ("replace", "`replaced(text, old, new)` gives the new text"),
    ("make_upper make_lower", "`to_upper()` and `to_lower()` give the new text"),
    ("sort sort_desc", "`sorted(array)` gives the items in order"),
    ("push append", "`array + [item]` gives a longer array"),
    ("crop truncate", "`sub_string` and `extract` give a part"),
    ("dedup", "`unique(array)` gives each item once"),
    ("reverse pad insert clear chop splice mixin fill_with", "read the variable after the call"),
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
    let is_result = place.is_last
        && is_statement(place.path)
        && place.taker.is_some_and(|taker| is_among(taker, MAPPING))
        && is_parameter(place, receiver);
    let is_used = has_more || is_result || is_operand(place.path);
    (is_used && (is_array || !is_ambiguous) && !(script.defines)(name)).then(|| {
        note(
            format!("`{name}` changes its receiver and gives `()`, which is then used"),
            format!("{advice}; to change it in place, make the call a statement of its own"),
        )
    })
}

fn is_statement(path: &[ASTNode]) -> bool {
    matches!(path, [_] | [ASTNode::Stmt(Stmt::Expr(_)), _])
}

/// Whether the value of the last node goes to a variable or another expression.
fn is_operand(path: &[ASTNode]) -> bool {
    match path {
        [above @ .., ASTNode::Expr(Expr::Stmt(block)), ASTNode::Stmt(own)] => {
            let is_last = block.statements().last().is_some_and(|last| std::ptr::eq(last, *own));
            is_last && matches!(above.last(), Some(ASTNode::Expr(Expr::InterpolatedString(..))))
        }
        [.., ASTNode::Stmt(Stmt::Expr(_)), _] => is_operand(&path[..path.len() - 1]),
        [.., ASTNode::Expr(parent), ASTNode::Expr(_)] => !matches!(parent, Expr::Stmt(_)),
        [.., ASTNode::Stmt(parent), ASTNode::Expr(_)] => {
            matches!(parent, Stmt::Var(..) | Stmt::Assignment(_) | Stmt::FnCall(..) | Stmt::For(..))
        }
        _ => false,
    }
}

/// A closure's first parameters are the variables that it captured, which the parser gives no index.
fn is_parameter(place: &Place, expr: &Expr) -> bool {
    let Expr::Variable(variable, index, _) = expr else { return false };
    index.is_some() && place.function.is_some_and(|function| function.params.contains(&variable.1))
}

pub(super) fn ends_in_assignment(place: &Place, _: &Script) -> Option<Note> {
    let Form::Assignment(mut target) = place.form else { return None };
    while let Expr::Dot(link, ..) | Expr::Index(link, ..) = target {
        target = &link.lhs;
    }
    let taker = place.taker.filter(|taker| is_among(taker, MAPPING))?;
    let is_branch =
        |node: &ASTNode| matches!(node, ASTNode::Stmt(Stmt::Block(_) | Stmt::Assignment(_)));
    (place.is_last && place.path.iter().all(is_branch) && is_parameter(place, target))
        .then_some(())?;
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
        format!("`^` is the exclusive or of bits, so that `{base} ^ {power}` is {}", base ^ power),
        format!(
            "`{base} ** {power}` is the power, {}; for bits, write the number as one: `0b{power:b}`",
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
