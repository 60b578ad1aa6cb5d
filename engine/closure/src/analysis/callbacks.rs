//! Lifts the callback of `rows.filter(..)` or `rows.map(..)` out of a reducer, to run on the rows of
//! all groups at once.

use foldhash::HashSet;

use super::aggregation::{Frame, Rewriter, Rewritten, View, binary, call};
use crate::builtins::BinaryOp;
use crate::ir::*;
use crate::opaque::Function;

const DEPENDS_ON_GROUP: &str = "a closure in it uses a value that differs from group to group";

impl Rewriter {
    /// Gives the number of the new view.
    pub(super) fn add_view(
        &mut self,
        frame: &Frame,
        parent: usize,
        each: &mut Each,
    ) -> Rewritten<usize> {
        use EachMethod::*;
        if !matches!(each.method, Map | Filter | Some | All | Find) {
            return Err(format!("it calls `{}` on its rows", each.otherwise.name));
        }
        let mut closure = match &mut each.callback {
            Callback::Inline { parameters, body } => self.lift(frame, parameters, body)?,
            Callback::Value(function) => self.call_known(frame, each.method, function)?,
        };
        let is_filter = each.method != Map;
        if is_filter {
            // To an array's methods, anything but `true` counts as false.
            closure = binary(BinaryOp::Equal, closure, Expr::Const(true.into()));
        }
        self.views.push(View { parent, is_filter, closure });
        Ok(self.views.len())
    }

    /// The new routine keeps the slots of its parent, and first fills those that it reads.
    fn lift(&mut self, frame: &Frame, parameters: &[Slot], body: &mut Expr) -> Rewritten<Expr> {
        let &[item] = parameters else { return Err(uses_index()) };
        let (mut own, mut read) = (HashSet::from_iter([item]), Vec::new());
        body.visit_mut(&mut |expr| {
            own.extend(expr.declared_slots());
            read.extend(expr.slot().or(expr.place_mut().map(|place| place.slot)));
        });
        read.sort_unstable();
        read.dedup();
        let mut statements = vec![Expr::Let(item, Expr::Take(0).into())];
        for slot in read.into_iter().filter(|slot| !own.contains(slot)) {
            let value = frame.constants.0.get(&slot).ok_or(DEPENDS_ON_GROUP)?;
            statements.push(Expr::Let(slot, Expr::Const(value.clone()).into()));
        }
        statements.push(body.clone());
        self.program.routines.push(Routine::of_one_argument(frame.slots, Expr::Block(statements)));
        Ok(call(self.program.routines.len() - 1, std::iter::empty(), Expr::Local(0)))
    }

    fn call_known(&self, frame: &Frame, method: EachMethod, function: &Expr) -> Rewritten<Expr> {
        let function = frame.constants.of(function).ok_or(DEPENDS_ON_GROUP)?;
        let unknown = "it is given a function that is not written in Rhai";
        let Function { pointer, leading, .. } = function.downcast().ok_or(unknown)?;
        let routine =
            self.program.callback(method, pointer.fn_name(), leading.len()).ok_or(unknown)?;
        if self.program.routines[routine].parameters.len() > leading.len() + 1 {
            return Err(uses_index());
        }
        Ok(call(routine, leading.iter().cloned().map(Expr::Const), Expr::Local(0)))
    }
}

fn uses_index() -> String {
    "a closure in it takes the index of a row".to_owned()
}

/// The variables that may change after they are declared.
pub(super) fn changed_slots(body: &mut Expr, program: &Program) -> HashSet<Slot> {
    let mut changed = HashSet::default();
    body.visit_mut(&mut |expr| {
        let changes = match &*expr {
            Expr::Each(each) => each.method.changes_array(),
            Expr::Routine(call) => program.routines[call.routine].changes_this,
            _ => true,
        };
        changed.extend(expr.place_mut().filter(|_| changes).map(|place| place.slot));
    });
    changed
}
