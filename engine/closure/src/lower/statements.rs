//! Statements: declarations, assignments, branches and loops.

use rhai::{ASTFlags, FlowControl, Ident, Stmt, SwitchCasesCollection};
use rhaisin_value::Value;

use super::frame::Frame;
use super::{Lowered, Lowering, UNKNOWN_ROUNDS, USUAL_ITEMS, obstacle};
use crate::builtins::{BinaryOp, UnaryOp};
use crate::ir::{Assign, Expr, For, Jump, Source, Switch, Try, While};
use crate::opaque::Range;
use crate::syntax::{Chain, StepKind, variable_name};

impl Lowering<'_> {
    pub(super) fn block(&mut self, frame: &mut Frame, statements: &[Stmt]) -> Lowered<Expr> {
        let outer_names = frame.scope.names.len();
        let lowered = statements.iter().map(|statement| self.statement(frame, statement));
        let mut lowered = lowered.collect::<Lowered<Vec<_>>>()?;
        frame.scope.names.truncate(outer_names);
        Ok(if lowered.len() <= 1 {
            lowered.pop().unwrap_or_default()
        } else {
            Expr::Block(lowered)
        })
    }

    fn statement(&mut self, frame: &mut Frame, statement: &Stmt) -> Lowered<Expr> {
        Ok(match statement {
            Stmt::Noop(_) => Expr::UNIT,
            Stmt::Expr(expr) => self.expr(frame, expr)?,
            Stmt::FnCall(call, position) => self.call(frame, call, *position)?,
            Stmt::Block(block) => self.block(frame, block.statements())?,
            Stmt::Var(definition, flags, _) => {
                let value = self.expr(frame, &definition.1)?;
                let slot = frame.declare(definition.0.as_str());
                frame.variable(slot).is_constant = flags.contains(ASTFlags::CONSTANT);
                Expr::Let(slot, value.into())
            }
            Stmt::Assignment(assignment) => {
                let (operator, sides) = &**assignment;
                let symbol = operator.get_op_assignment_info().map(|info| info.5);
                let op = symbol.map(|symbol| match BinaryOp::from_symbol(symbol) {
                    Some(op) => Ok(op),
                    None => obstacle(format!("`{symbol}=`"), operator.position()),
                });
                let (op, value) = (op.transpose()?, self.expr(frame, &sides.rhs)?);
                let place = self.assigned_place(frame, &sides.lhs)?;
                let growth_site = self.program.growth_sites;
                self.program.growth_sites += 1;
                Expr::Assign(Assign { place, op, value, growth_site }.into())
            }
            Stmt::If(flow, _) => Expr::If(Box::new([
                self.expr(frame, &flow.expr)?,
                self.block(frame, flow.body.statements())?,
                self.block(frame, flow.branch.statements())?,
            ])),
            Stmt::Switch(switch, _) => self.switch(frame, &switch.0, &switch.1)?,
            Stmt::While(flow, _) => self.while_loop(frame, flow, None)?,
            Stmt::Do(flow, flags, _) => self.while_loop(frame, flow, Some(*flags))?,
            Stmt::For(parts, _) => self.for_loop(frame, &parts.0, parts.1.as_ref(), &parts.2)?,
            Stmt::TryCatch(flow, _) => self.try_catch(frame, flow)?,
            Stmt::BreakLoop(value, flags, _) => {
                let jump =
                    if flags.contains(ASTFlags::BREAK) { Jump::Break } else { Jump::Continue };
                self.jump(frame, jump, value.as_deref())?
            }
            Stmt::Return(value, flags, _) => {
                let jump = if flags.contains(ASTFlags::BREAK) { Jump::Throw } else { Jump::Return };
                self.program.has_throw |= jump == Jump::Throw;
                match jump == Jump::Return && frame.scope.is_piece {
                    true => Expr::Defer,
                    false => self.jump(frame, jump, value.as_deref())?,
                }
            }
            Stmt::Import(..) => return obstacle("`import`", statement.position()),
            _ => return obstacle("this statement", statement.position()),
        })
    }

    fn jump(&mut self, frame: &mut Frame, jump: Jump, value: Option<&rhai::Expr>) -> Lowered<Expr> {
        let value = value.map(|value| self.expr(frame, value)).transpose()?;
        Ok(Expr::Jump(jump, value.unwrap_or_default().into()))
    }

    fn switch(
        &mut self,
        frame: &mut Frame,
        subject: &rhai::Expr,
        cases: &SwitchCasesCollection,
    ) -> Lowered<Expr> {
        let subject = self.expr(frame, subject)?;
        let arms = cases.expressions.iter();
        let arms = arms.map(|arm| Ok([self.expr(frame, &arm.lhs)?, self.expr(frame, &arm.rhs)?]));
        let switch = Switch {
            subject,
            arms: arms.collect::<Lowered<_>>()?,
            cases: cases.cases.iter().map(|(hash, case)| (*hash, case.blocks.to_vec())).collect(),
            ranges: cases.ranges.to_vec(),
            otherwise: cases.def_case,
        };
        Ok(Expr::Switch(switch.into()))
    }

    fn while_loop(
        &mut self,
        frame: &mut Frame,
        flow: &FlowControl,
        do_flags: Option<ASTFlags>,
    ) -> Lowered<Expr> {
        self.note_loop(UNKNOWN_ROUNDS);
        frame.loop_depth += 1;
        let condition = match (&flow.expr, do_flags) {
            // The parser writes `loop` as `while ()`.
            (rhai::Expr::Unit(_), None) => Expr::Const(true.into()),
            (until, Some(flags)) if flags.contains(ASTFlags::NEGATED) => {
                Expr::Unary(UnaryOp::Not, self.expr(frame, until)?.into())
            }
            (condition, _) => self.expr(frame, condition)?,
        };
        let body = self.block(frame, flow.body.statements())?;
        frame.loop_depth -= 1;
        Ok(Expr::While(While { condition, body, is_do: do_flags.is_some() }.into()))
    }

    fn for_loop(
        &mut self,
        frame: &mut Frame,
        item: &Ident,
        counter: Option<&Ident>,
        flow: &FlowControl,
    ) -> Lowered<Expr> {
        let source = self.source(frame, &flow.expr)?;
        self.note_loop(rounds_of(&source));
        let outer_names = frame.scope.names.len();
        frame.loop_depth += 1;
        let mut declare = |name: &Ident| {
            let slot = frame.declare(name.as_str());
            frame.variable(slot).is_loop_variable = true;
            slot
        };
        let (counter, item) = (counter.map(&mut declare), declare(item));
        let body = self.block(frame, flow.body.statements())?;
        frame.loop_depth -= 1;
        frame.scope.names.truncate(outer_names);
        Ok(Expr::For(For { source, item, counter, body }.into()))
    }

    /// Spares the common sources their iterator objects, which only Rhai could step through.
    fn source(&mut self, frame: &mut Frame, expr: &rhai::Expr) -> Lowered<Source> {
        if let rhai::Expr::FnCall(call, _) = expr
            && call.name == "range"
            && !call.is_qualified()
            && let [from, to, step] = &call.args[..]
            && self.environment(frame).function("range", 3).is_none()
            && (variable_name(from).is_none()
                || [to, step].into_iter().all(super::chains::is_plain))
        {
            let [from, to, step] = [from, to, step].map(|end| self.expr(frame, end));
            return Ok(Source::Stepped([from?, to?, step?]));
        }
        if let Some(mut chain) = Chain::of(expr)
            && let Some(last) = chain.steps.pop()
            && matches!(last.kind, StepKind::Method(call) if call.name == "chars" && call.args.is_empty())
            && self.environment(frame).function("chars", 0).is_none()
        {
            return Ok(Source::Chars(self.chain(frame, &chain)?));
        }
        Ok(match self.expr(frame, expr)? {
            Expr::Binary(BinaryOp::Range, ends, _) => {
                Source::Range { ends: *ends, inclusive: false }
            }
            Expr::Binary(BinaryOp::RangeInclusive, ends, _) => {
                Source::Range { ends: *ends, inclusive: true }
            }
            value => Source::Value(value),
        })
    }

    fn try_catch(&mut self, frame: &mut Frame, flow: &FlowControl) -> Lowered<Expr> {
        let body = self.block(frame, flow.body.statements())?;
        let outer_names = frame.scope.names.len();
        let caught = variable_name(&flow.expr).map(|name| frame.declare(name));
        let handler = self.block(frame, flow.branch.statements())?;
        frame.scope.names.truncate(outer_names);
        Ok(Expr::Try(Try { body, caught, handler }.into()))
    }
}

fn rounds_of(source: &Source) -> usize {
    let between = |start: i64, end: i64| end.abs_diff(start) as usize;
    match source {
        Source::Range {
            ends: [Expr::Const(Value::Int(start)), Expr::Const(Value::Int(end))],
            ..
        } => between(*start, *end),
        Source::Value(Expr::Const(range))
            if let Some(&Range { start, end, .. }) = range.downcast() =>
        {
            between(start, end)
        }
        Source::Range { .. } | Source::Stepped(_) => UNKNOWN_ROUNDS,
        Source::Chars(_) | Source::Value(_) => USUAL_ITEMS,
    }
}
