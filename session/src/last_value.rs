//! The last value that a cell has shown, and what a cell that starts with `.` goes on from.

use rhai::{AST, Dynamic, Scope, Stmt};

/// It is a variable like any other, so that closures and compiled code can have it.
const NAME: &str = "ans";
/// It has this name once a script has taken the other.
pub(crate) const HIDDEN_NAME: &str = "the_last_value_";

#[derive(Default)]
pub(crate) struct LastValue {
    is_kept: bool,
    is_name_taken: bool,
    /// The `let` with which the last cell ended.
    declaration: Option<Declaration>,
}

struct Declaration {
    name: String,
    /// Without its `;`, it can be continued.
    is_open: bool,
}

impl LastValue {
    fn name(&self) -> &'static str {
        if self.is_name_taken { HIDDEN_NAME } else { NAME }
    }

    /// The variable that a leading `.` applies to.
    pub(crate) fn receiver(&self) -> Option<&str> {
        let declared = self.declaration.as_ref().map(|declaration| declaration.name.as_str());
        declared.or(self.is_kept.then(|| self.name()))
    }

    /// The variable that gets the result of a leading `.`, as it would on one line.
    pub(crate) fn target(&self) -> Option<&str> {
        Some(&self.declaration.as_ref().filter(|declaration| declaration.is_open)?.name)
    }

    /// Another cell has come between.
    pub(crate) fn close_declaration(&mut self) {
        self.declaration.iter_mut().for_each(|declaration| declaration.is_open = false);
    }

    /// Comes after a cell's code, while the variables that it has hidden are still there.
    pub(crate) fn yield_name(&mut self, scope: &Scope) {
        let count = scope.iter_raw().filter(|(name, ..)| *name == NAME).count();
        if !self.is_name_taken && count > usize::from(self.is_kept) {
            (self.is_name_taken, self.is_kept) = (true, false);
        }
    }

    pub(crate) fn end_cell(&mut self, ast: &AST, has_semicolon: bool) {
        self.declaration = match ast.statements().last() {
            Some(Stmt::Var(definition, ..)) => Some(Declaration {
                name: definition.0.as_str().to_owned(),
                is_open: !has_semicolon,
            }),
            _ => None,
        };
    }

    /// A closure that has captured the last one keeps that.
    pub(crate) fn keep(&mut self, scope: &mut Scope, value: Dynamic) {
        drop(scope.remove::<Dynamic>(self.name()));
        scope.push_dynamic(self.name(), value);
        self.is_kept = true;
    }
}
