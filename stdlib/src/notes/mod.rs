//! The rules that give notes, on code that runs but hardly does what was meant. No note changes a
//! result.
//!
//! A rule picks places by their syntax. Some can tell from that alone. The others give an
//! [`Interest`], and the tiers show them the values there.

mod operators;
mod syntax;
mod tables;

use rhai::{ASTNode, Dynamic, Expr, FnPtr, Stmt};
use rhaisin_closure::{Form, Interest, Note, Place, Trigger};
use rhaisin_value::{Abbreviated, Value};
pub use syntax::{Script, in_place_advice};
pub(crate) use tables::{EMPTY_TABLE, JOIN, ROW_NUMBERS, STEP};

use crate::pipelines::Graph;
use crate::registry::Argument;

const WATCHING: [fn(&Place) -> Option<Interest>; 10] = [
    operators::dropped_remainder,
    operators::unlike_types,
    operators::subtracted_times,
    operators::date_as_number,
    operators::joined_vectors,
    tables::summary_of_pairs,
    tables::changed_graph,
    tables::join_keys,
    tables::row_numbers,
    tables::empty_table,
];

const READING: [fn(&Place, &Script) -> Option<Note>; 5] = [
    syntax::used_in_place,
    syntax::ends_in_assignment,
    syntax::negated_base,
    syntax::caret,
    syntax::log_without_base,
];

pub(crate) fn interests(place: &Place) -> Vec<Interest> {
    WATCHING.iter().filter_map(|rule| rule(place)).collect()
}

/// The note that a place gets before it runs.
pub fn of_syntax(place: &Place, script: &Script) -> Option<Note> {
    READING.iter().find_map(|rule| rule(place, script))
}

/// For a `let` of a variable that a closure in `holder` had captured.
pub fn stale_capture(name: &str, holder: &str, old: &str) -> Note {
    note(
        format!(
            "this makes a new `{name}`, and the closure in `{holder}` keeps the old one, {}",
            Abbreviated(old, 60)
        ),
        format!(
            "define `{holder}` again to use the new one; after that, `{name} = ..` without `let` changes it for both"
        ),
    )
}

/// The closures that a value keeps for later, as far as a quick look finds them.
pub fn kept_closures(value: &Dynamic, depth: usize) -> Vec<FnPtr> {
    let within = |parts: &mut dyn Iterator<Item = &Dynamic>| {
        let count = if depth > 0 { 32 } else { 0 };
        parts.take(count).flat_map(|part| kept_closures(part, depth - 1)).collect()
    };
    match value {
        _ if let Ok(items) = value.as_array_ref() => within(&mut items.iter()),
        _ if let Ok(map) = value.as_map_ref() => within(&mut map.values()),
        _ if let Some(graph) = Graph::read(value) => graph.late_closures(),
        _ => FnPtr::read(value).into_iter().collect(),
    }
}

fn note(message: impl Into<String>, help: impl Into<String>) -> Note {
    Note { message: message.into(), help: help.into() }
}

fn watch(
    event: &str,
    trigger: Trigger,
    judge: impl Fn(&[&Value]) -> Option<Note> + Send + Sync + 'static,
) -> Option<Interest> {
    Some(Interest { event: event.into(), trigger, judge: Box::new(judge) })
}

fn short(value: &Value) -> Abbreviated<&Value> {
    Abbreviated(value, 40)
}

/// `names` has a space between any two.
fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// The number of a call's arguments, with the receiver of a method.
fn arity(place: &Place) -> Option<usize> {
    match place.form {
        Form::Function => Some(place.arguments.len()),
        Form::Method(..) => Some(place.arguments.len() + 1),
        _ => None,
    }
}

fn sides<'a>(place: &Place<'a>) -> Option<&'a [Expr; 2]> {
    place.arguments.try_into().ok().filter(|_| matches!(place.form, Form::Operator))
}

fn parent<'a>(place: &Place<'a>) -> Option<ASTNode<'a>> {
    place.path.iter().rev().nth(1).copied()
}

/// What becomes of the value of a place.
#[derive(Clone, Copy)]
enum Fate<'a> {
    Dropped,
    /// Its function gives it.
    Returned,
    /// It goes to a variable or into an expression, which this node is.
    Taken(ASTNode<'a>),
}

fn fate<'a>(place: &Place<'a>) -> Fate<'a> {
    let ends =
        |statements: &[Stmt], own: &Stmt| statements.last().is_some_and(|s| std::ptr::eq(s, own));
    for pair in place.path.windows(2).rev() {
        let passes_on = match (pair[0], pair[1]) {
            (ASTNode::Stmt(Stmt::Return(..)), _) if place.function.is_some() => {
                return Fate::Returned;
            }
            (ASTNode::Stmt(Stmt::Expr(_) | Stmt::Switch(..)), _) => true,
            (ASTNode::Stmt(Stmt::If(flow, _)), ASTNode::Stmt(own)) => {
                ends(flow.body.statements(), own) || ends(flow.branch.statements(), own)
            }
            (
                ASTNode::Stmt(Stmt::Block(block)) | ASTNode::Expr(Expr::Stmt(block)),
                ASTNode::Stmt(own),
            ) => ends(block.statements(), own),
            (taker, ASTNode::Expr(_)) => return Fate::Taken(taker),
            _ => false,
        };
        if !passes_on {
            return Fate::Dropped;
        }
    }
    if place.is_last && place.function.is_some() { Fate::Returned } else { Fate::Dropped }
}
