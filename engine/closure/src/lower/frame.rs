//! The variables of the routine that is being lowered.

use foldhash::{HashMap, HashSet};

use super::OuterVariable;
use crate::ir::{Expr, Parameter, Routine, Slot};
use crate::syntax::Facts;

/// The slots of the routine being lowered, and the names that are in scope.
pub(super) struct Frame {
    pub(super) environment: usize,
    pub(super) scope: Scope,
    pub(super) loop_depth: usize,
    variables: Vec<Variable>,
}

/// What belongs to one function's text. An inlined closure has its own, over its parent's slots.
#[derive(Default)]
pub(super) struct Scope {
    pub(super) names: Vec<(String, Slot)>,
    mentions: HashMap<String, usize>,
    changed: HashSet<String>,
    shared: HashSet<String>,
    pub(super) held_closures: HashMap<String, Vec<String>>,
    /// It is only a part of a cell or of a function, and so cannot return.
    pub(super) is_piece: bool,
}

impl Scope {
    pub(super) fn new(facts: &Facts) -> Self {
        Self {
            names: Vec::new(),
            mentions: facts.mentions.clone(),
            changed: facts.changed.clone(),
            shared: facts.shared.clone(),
            held_closures: facts.held_closures.clone(),
            is_piece: false,
        }
    }
}

#[derive(Default)]
pub(super) struct Variable {
    pub(super) changes: bool,
    pub(super) is_constant: bool,
    pub(super) is_loop_variable: bool,
    /// A closure captures it, so Rhai keeps it behind a lock.
    pub(super) is_shared: bool,
    /// It is a cell's, and lives on after this code.
    pub(super) is_outer: bool,
    mentioned_once: bool,
    loop_depth: usize,
    is_taken: bool,
}

impl Frame {
    pub(super) fn new(environment: usize, facts: &Facts) -> Self {
        Self { environment, scope: Scope::new(facts), loop_depth: 0, variables: Vec::new() }
    }

    pub(super) fn declare(&mut self, name: &str) -> Slot {
        let slot = self.variables.len();
        self.variables.push(Variable {
            changes: self.scope.changed.contains(name),
            is_shared: self.scope.shared.contains(name),
            mentioned_once: self.scope.mentions.get(name) == Some(&1),
            loop_depth: self.loop_depth,
            ..Variable::default()
        });
        self.scope.names.push((name.to_owned(), slot));
        slot
    }

    pub(super) fn declare_outer(&mut self, outer: &OuterVariable) {
        let slot = self.declare(&outer.name);
        let variable = &mut self.variables[slot];
        variable.is_shared |= outer.is_shared;
        (variable.is_constant, variable.is_outer) = (outer.is_constant, true);
        variable.mentioned_once = false;
        let captured = self.scope.held_closures.entry(outer.name.to_string()).or_default();
        captured.extend_from_slice(&outer.captures);
    }

    pub(super) fn temporary(&mut self) -> Slot {
        self.variables.push(Variable::default());
        self.variables.len() - 1
    }

    pub(super) fn find(&self, name: &str) -> Option<Slot> {
        self.scope.names.iter().rfind(|(known, _)| known == name).map(|&(_, slot)| slot)
    }

    pub(super) fn variable(&mut self, slot: Slot) -> &mut Variable {
        &mut self.variables[slot]
    }

    /// Moves a variable that is never read again, so that `list + [x]` can append in place.
    pub(super) fn take_if_last(&mut self, expr: Expr) -> Expr {
        let Expr::Local(slot) = expr else { return expr };
        let variable = &mut self.variables[slot];
        if variable.mentioned_once && !variable.is_shared && variable.loop_depth == self.loop_depth
        {
            variable.is_taken = true;
            return Expr::Take(slot);
        }
        expr
    }

    pub(super) fn finish(self, parameters: usize, this: Option<Slot>, body: Expr) -> Routine {
        let slots = self.variables.len();
        let changes_this = this.is_some_and(|slot| self.variables[slot].changes);
        let parameter =
            |variable: Variable| Parameter { consumed: variable.changes || variable.is_taken };
        let parameters = self.variables.into_iter().take(parameters).map(parameter).collect();
        Routine { parameters, this, changes_this, slots, body }
    }
}

/// `result`, after the statements that fill its temporaries.
pub(super) fn after(mut prelude: Vec<Expr>, result: Expr) -> Expr {
    if prelude.is_empty() {
        return result;
    }
    prelude.push(result);
    Expr::Block(prelude)
}
