//! Applies the library's rules to a cell or a module, and shows their notes at the spot.

use std::collections::HashSet;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use rhai::{AST, Dynamic, Expr, Position, Stmt};
use rhaisin_closure::{Host, Note, Sink, Watch, places};
use rhaisin_render::printable;
use rhaisin_stdlib::notes::{self, Script};

use crate::Session;
use crate::monitor::Monitor;
use crate::source::Source;
use crate::state::State;

/// A longer line of code is cut around the mark, which would slip if the line wrapped.
const NOTE_WIDTH: usize = 80;

/// Gives the notes that need no run, and the watches for the others. A module sees no `state`.
pub(crate) fn review(
    host: &Host,
    monitor: &Arc<Monitor>,
    state: Option<&State>,
    ast: &AST,
    source: &Arc<Source>,
) -> Vec<Arc<Watch>> {
    let script = Script {
        between: &|from, to| {
            source.text.get(source.offset(from)..source.offset(to)).unwrap_or_default()
        },
        defines: &|name| {
            ast.iter_fn_def().any(|function| function.name == name)
                || state.is_some_and(|state| !state.overloads(name).is_empty())
        },
        is_array: &|name| match declarations(ast).filter(|(own, ..)| *own == name).last() {
            Some((_, Expr::FnCall(call, _), _)) => call.name == "list",
            Some((_, value, _)) => matches!(value, Expr::Array(..)),
            None => {
                state.and_then(|state| state.variable(host, name, 0)).is_some_and(|v| v.is_array())
            }
        },
    };
    let mut found = Vec::new();
    places(ast, &mut |place| {
        found.extend(notes::of_syntax(place, &script).map(|n| (place.position, n)))
    });
    found.sort_by_key(|(position, _)| *position);
    found.iter().for_each(|(position, note)| monitor.note(&report(source, *position, note)));

    let (monitor, source) = (monitor.clone(), source.clone());
    let sink: Sink =
        Arc::new(move |position, _, note| monitor.note(&report(&source, position, &note)));
    host.watches.add(ast, &sink)
}

fn report(source: &Source, position: Position, note: &Note) -> String {
    let mark = AnnotationKind::Primary.span(source.span(position));
    let snippet = Snippet::source(&source.text).path(printable(&source.name)).annotation(mark);
    let group = Group::with_title(Level::NOTE.primary_title(printable(&note.message)));
    Renderer::plain()
        .term_width(NOTE_WIDTH)
        .render(&[group.element(snippet).element(Level::HELP.message(printable(&note.help)))])
}

/// The name, the value and the position of each outermost `let`.
fn declarations(ast: &AST) -> impl Iterator<Item = (&str, &Expr, Position)> {
    ast.statements().iter().filter_map(|statement| match statement {
        Stmt::Var(definition, ..) => Some((definition.0.as_str(), &definition.1, definition.0.pos)),
        _ => None,
    })
}

/// The variables that a `let` has replaced after a closure captured them, by name and address.
#[derive(Default)]
pub(crate) struct Replaced(HashSet<(String, usize)>);

fn address(variable: &Dynamic) -> Option<usize> {
    variable
        .is_shared()
        .then(|| variable.read_lock::<Dynamic>().map(|inner| (&raw const *inner).addr()))?
}

impl Session {
    /// Comes before the cell runs.
    pub(crate) fn remember_replaced(&mut self, ast: &AST) {
        for (name, ..) in declarations(ast) {
            let old = self.state.scope.get(name).and_then(address);
            self.state.replaced.0.extend(old.map(|address| (name.to_owned(), address)));
        }
    }

    pub(crate) fn note_stale_captures(&mut self, ast: &AST, source: &Source) {
        if self.state.replaced.0.is_empty() {
            return;
        }
        let (mut held, mut noted) = (HashSet::new(), HashSet::new());
        let spell = |value: &Dynamic| self.library.spell(&self.library.host.peek(value, 100)).ok();
        for (holder, _, value) in self.state.scope.iter_raw() {
            for closure in notes::kept_closures(value, 2) {
                let Some(definition) = self.state.overloads(closure.fn_name()).last() else {
                    continue;
                };
                for (name, old) in definition.function.params.iter().zip(closure.iter_curry()) {
                    let key = address(old).map(|address| (name.to_string(), address));
                    let Some(key) = key.filter(|key| self.state.replaced.0.contains(key)) else {
                        continue;
                    };
                    held.insert(key);
                    if let Some((.., position)) = declarations(ast).find(|(own, ..)| name == own)
                        && declarations(ast).all(|(own, ..)| own != holder)
                        && let Some(old) = spell(old)
                        && self.state.scope.get(name).and_then(spell).is_some_and(|new| new != old)
                        && noted.insert(position)
                    {
                        let note = notes::stale_capture(name, holder, &old);
                        self.console.note(&report(source, position, &note));
                    }
                }
            }
        }
        self.state.replaced.0 = held;
    }
}
