//! The types that an expression has given so far, for native code to expect.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::{Callback, Expr, Program, Slot, Source};
use crate::native::Kinds;

#[derive(Default)]
pub(crate) struct Profile(AtomicU8);

impl Profile {
    #[inline]
    pub(crate) fn kinds(&self) -> Kinds {
        Kinds::from_bits(self.0.load(Relaxed))
    }

    #[inline]
    pub(crate) fn add(&self, kinds: Kinds) {
        self.0.store((self.kinds() | kinds).bits(), Relaxed);
    }
}

impl Clone for Profile {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

impl Program {
    /// Gives a profile to each value whose type the code does not show.
    pub(crate) fn observe(&mut self) {
        let mut observer = Observer { count: 0 };
        self.routines.iter_mut().for_each(|routine| observer.visit(&mut routine.body));
        // No code follows the root's last statement.
        if let Expr::Block(statements) = &mut self.routines[self.root].body
            && let Some(last) = statements.last_mut()
            && let Expr::Observed(_, value) = last
        {
            *last = std::mem::take(value);
        }
        self.profiles.resize_with(observer.count, Profile::default);
    }
}

struct Observer {
    count: usize,
}

impl Observer {
    fn visit(&mut self, expr: &mut Expr) {
        // A receiver is only looked into, and a statement's value is not used.
        let skipped = match expr {
            Expr::Field(..) | Expr::Index(_) | Expr::Read(_) => 1,
            Expr::Block(statements) => statements.len().saturating_sub(1),
            _ => 0,
        };
        for (place, operand) in expr.operands_mut().into_iter().enumerate() {
            self.visit(operand);
            let is_unknown = matches!(
                operand,
                Expr::Field(..) | Expr::Index(_) | Expr::Read(_) | Expr::Mutate(_) | Expr::Call(_)
            );
            if is_unknown && place >= skipped {
                *operand = self.observed(std::mem::take(operand));
            }
        }
        match expr {
            Expr::For(each) if matches!(each.source, Source::Value(_)) => {
                self.declare(&[each.item], &mut each.body);
            }
            Expr::Each(each) if !each.method.changes_array() => {
                let items = if each.method.is_fold() { 1..2 } else { 0..each.method.arguments() };
                if let Callback::Inline { parameters, body } = &mut each.callback {
                    self.declare(&parameters[items], body);
                }
            }
            _ => {}
        }
    }

    fn observed(&mut self, expr: Expr) -> Expr {
        self.count += 1;
        Expr::Observed(self.count - 1, expr.into())
    }

    /// Has a body start by observing some of its variables.
    fn declare(&mut self, slots: &[Slot], body: &mut Expr) {
        let again = |&slot: &Slot| Expr::Let(slot, self.observed(Expr::Take(slot)).into());
        let mut statements = Vec::from_iter(slots.iter().map(again));
        statements.push(std::mem::take(body));
        *body = Expr::Block(statements);
    }
}
