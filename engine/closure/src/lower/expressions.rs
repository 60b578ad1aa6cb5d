//! Literals, variables and closures.

use rhai::{ASTNode, Dynamic, Position};
use rhaisin_value::Value;

use super::frame::Frame;
use super::{Lowered, Lowering, obstacle};
use crate::converter::Converter;
use crate::ir::Expr;
use crate::syntax::{Chain, ClosureLiteral, functions_in, literal_shape, variable_name};

impl Lowering<'_> {
    pub(super) fn expr(&mut self, frame: &mut Frame, expr: &rhai::Expr) -> Lowered<Expr> {
        use rhai::Expr as Syntax;
        if let Some(closure) = ClosureLiteral::of(expr) {
            return self.closure_value(frame, &closure);
        }
        Ok(match expr {
            Syntax::Unit(_) => Expr::UNIT,
            Syntax::BoolConstant(b, _) => Expr::Const((*b).into()),
            Syntax::IntegerConstant(n, _) => Expr::Const((*n).into()),
            Syntax::FloatConstant(x, _) => Expr::Const((**x).into()),
            Syntax::CharConstant(c, _) => Expr::Const((*c).into()),
            Syntax::StringConstant(text, _) => Expr::Const(text.as_str().into()),
            Syntax::DynamicConstant(value, position) => self.constant(frame, value, *position)?,
            Syntax::Variable(..) | Syntax::ThisPtr(_) => self.variable(frame, expr)?,
            Syntax::InterpolatedString(parts, _) => Expr::Interpolate(self.exprs(frame, parts)?),
            Syntax::Array(items, _) => Expr::Array(self.exprs(frame, items)?),
            Syntax::Map(map, _) => {
                let values = map.0.iter().map(|(_, value)| self.expr(frame, value));
                let values = values.collect::<Lowered<_>>()?;
                // Maps of one shape are the quickest to read.
                let names = literal_shape(ASTNode::Expr(expr)).unwrap_or_default();
                let shapes = &mut self.program.shapes;
                let known = shapes.iter().position(|known| *known == names);
                shapes.extend(known.is_none().then_some(names));
                Expr::Record { shape: known.unwrap_or(shapes.len() - 1), values }
            }
            Syntax::And(operands, _) => Expr::And(self.exprs(frame, operands)?),
            Syntax::Or(operands, _) => Expr::Or(self.exprs(frame, operands)?),
            Syntax::Coalesce(operands, _) => Expr::Coalesce(self.exprs(frame, operands)?),
            Syntax::Stmt(block) => self.block(frame, block.statements())?,
            Syntax::FnCall(call, position) => self.call(frame, call, *position)?,
            Syntax::Dot(..) | Syntax::Index(..) => match Chain::of(expr) {
                Some(chain) => self.chain(frame, &chain)?,
                None => return obstacle("this chain of calls", expr.position()),
            },
            _ => return obstacle("this expression", expr.position()),
        })
    }

    pub(super) fn exprs(&mut self, frame: &mut Frame, exprs: &[rhai::Expr]) -> Lowered<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(frame, expr)).collect()
    }

    fn variable(&mut self, frame: &mut Frame, expr: &rhai::Expr) -> Lowered<Expr> {
        if let Some(slot) = variable_name(expr).and_then(|name| frame.find(name)) {
            return Ok(Expr::Local(slot));
        }
        match self.environment(frame).look_up(self.engine, expr) {
            Ok(value) => self.constant(frame, &value, expr.position()),
            Err(_) => Ok(Expr::Defer),
        }
    }

    pub(super) fn constant(
        &mut self,
        frame: &Frame,
        value: &Dynamic,
        position: Position,
    ) -> Lowered<Expr> {
        let Ok(value) = Converter::new(self.host).value(value) else {
            return obstacle("a constant that nests too deeply", position);
        };
        if self.program.is_of_cell() && functions_in(&value).iter().any(|f| f.captured > 0) {
            return obstacle("a constant that holds a closure", position);
        }
        self.make_callable_within(&value, frame.environment)?;
        Ok(Expr::Const(value))
    }

    /// A closure that is kept in a variable or passed on. It takes copies of what it captures, which
    /// is the same as Rhai's sharing only while those never change.
    fn closure_value(&mut self, frame: &mut Frame, closure: &ClosureLiteral) -> Lowered<Expr> {
        for &captured in &closure.captured {
            let Some(name) = variable_name(captured) else { continue };
            let variable = frame.find(name).map(|slot| frame.variable(slot));
            if variable.as_ref().is_some_and(|variable| variable.is_outer && !variable.is_constant)
            {
                return obstacle(
                    format!("passing on a closure that captures `{name}`"),
                    captured.position(),
                );
            } else if variable.is_some_and(|variable| variable.changes || variable.is_loop_variable)
            {
                let construct = format!("a stored closure that captures `{name}`, which changes");
                return obstacle(construct, captured.position());
            }
        }
        self.make_callable(closure.pointer.fn_name(), frame.environment)?;
        let captured = closure.captured.iter().map(|variable| self.expr(frame, variable));
        let captured = captured.collect::<Lowered<_>>()?;
        Ok(Expr::Closure(Box::new((closure.pointer.clone(), captured))))
    }
}

/// A literal array that is only searched, as in `x in [1, 2]`, is built once.
pub(super) fn fold_array(expr: Expr) -> Expr {
    let Expr::Array(items) = &expr else { return expr };
    let constant =
        |item: &Expr| if let Expr::Const(value) = item { Some(value.clone()) } else { None };
    items.iter().map(constant).collect::<Option<Value>>().map_or(expr, Expr::Const)
}
