//! Lifts the callback of `rows.filter(..)` or `rows.map(..)` out of a reducer, to run on the rows of
//! all groups at once.

use foldhash::HashSet;
use rhaisin_value::Value;

use super::rewriter::{Frame, Rewriter, Rewritten, binary, call};
use super::{View, ViewKind};
use crate::builtins::BinaryOp;
use crate::ir::*;
use crate::opaque::Function;

const DEPENDS_ON_GROUP: &str = "a closure in it uses a value that differs from group to group";

impl Rewriter {
    /// Gives the number of the new view.
    pub(super) fn add_view(
        &mut self,
        frame: &mut Frame,
        mut parent: usize,
        each: &mut Each,
    ) -> Rewritten<usize> {
        use EachMethod::*;
        if !matches!(each.method, Map | Filter | Some | All | Find | Zip) {
            return Err(format!("it calls `{}` on its rows", each.otherwise.name));
        }
        let mut offered = vec![Expr::Local(0)];
        if each.method == Zip {
            let other = self.partner(frame, parent, &mut each.initial)?;
            let side = |index| Expr::Index([Expr::Local(0), Expr::Const(Value::Int(index))].into());
            (parent, offered) =
                (self.push_view(parent, ViewKind::Zip(other)), vec![side(0), side(1)]);
        }
        let body = match &mut each.callback {
            Callback::Inline { parameters, body } => self.lift(frame, parameters, offered, body)?,
            Callback::Value(function) => {
                self.call_known(&frame.constants.of(function).ok_or(DEPENDS_ON_GROUP)?, offered)?
            }
        };
        Ok(self.push_view(
            parent,
            match each.method {
                Map | Zip => ViewKind::Map(body),
                // To an array's methods, anything but `true` counts as false.
                _ => ViewKind::Filter(binary(BinaryOp::Equal, body, Expr::Const(true.into()))),
            },
        ))
    }

    pub(super) fn push_view(&mut self, parent: usize, kind: ViewKind<Expr>) -> usize {
        self.views.push(View { parent, kind });
        self.views.len()
    }

    /// The new routine keeps the slots of its parent, and first fills those that it reads.
    fn lift(
        &mut self,
        frame: &Frame,
        parameters: &[Slot],
        offered: Vec<Expr>,
        body: &mut Expr,
    ) -> Rewritten<Expr> {
        if parameters.len() != offered.len() {
            return Err(uses_index());
        }
        let (mut own, mut read) = (HashSet::from_iter(parameters.iter().copied()), Vec::new());
        body.visit_mut(&mut |expr| {
            own.extend(expr.declared_slots());
            read.extend(expr.slot().or(expr.place_mut().map(|place| place.slot)));
        });
        read.sort_unstable();
        read.dedup();
        let bind = |(&slot, item): (&Slot, Expr)| Expr::Let(slot, item.into());
        let mut statements = Vec::from_iter(parameters.iter().zip(offered).map(bind));
        for slot in read.into_iter().filter(|slot| !own.contains(slot)) {
            let value = frame.constants.0.get(&slot).ok_or(DEPENDS_ON_GROUP)?;
            statements.push(Expr::Let(slot, Expr::Const(value.clone()).into()));
        }
        statements.push(body.clone());
        self.program.routines.push(Routine::of(1, frame.slots, Expr::Block(statements)));
        Ok(call(self.program.routines.len() - 1, &[], [Expr::Local(0)]))
    }

    /// A call of a function that is the same for every group.
    pub(super) fn call_known(&self, function: &Value, arguments: Vec<Expr>) -> Rewritten<Expr> {
        let unknown = "it is given a function that is not written in Rhai";
        let Function { pointer, leading, .. } = function.downcast().ok_or(unknown)?;
        let routine = self
            .program
            .callback(EachMethod::Map, pointer.fn_name(), leading.len())
            .ok_or(unknown)?;
        if self.program.routines[routine].parameters.len() != leading.len() + arguments.len() {
            return Err(uses_index());
        }
        Ok(call(routine, leading, arguments))
    }
}

fn uses_index() -> String {
    "a closure in it takes the index of a row".to_owned()
}
