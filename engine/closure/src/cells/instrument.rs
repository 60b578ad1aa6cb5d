//! Puts a [`Site`] in the place of each loop, and of each statement that may be worth compiling.

use std::sync::Arc;

use rhai::{
    ASTFlags, ASTNode, CustomExpr, Dynamic, Expr, FlowControl, ImmutableString, Position, Stmt,
    StmtBlock,
};

use super::KEYWORD;
use super::site::{Header, Kind, Site, Work};
use crate::lower::each_method;
use crate::syntax::{
    Chain, ClosureLiteral, StepKind, block, function_call, operands_mut, variable_name, walk,
};

pub(super) struct Instrumenter<'i> {
    /// Tells whether a call of this name may take long.
    is_long: &'i dyn Fn(&str) -> bool,
    /// What a report adds to the name of a site.
    suffix: String,
    /// Code that may run many times gets a site only where that promises to repay its own cost.
    repeats: bool,
    pub(super) sites: Vec<Arc<Site>>,
}

/// Methods that make an item for each part of their receiver, which a loop may well go through.
const LISTING: [&str; 4] = ["split", "to_chars", "keys", "values"];

/// What becomes of the value of an expression.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Any,
    /// It goes to a variable, and so can be held.
    Variable,
    /// A loop goes through it.
    Items,
}

impl<'i> Instrumenter<'i> {
    pub(super) fn of_cell(is_long: &'i dyn Fn(&str) -> bool) -> Self {
        Self { is_long, suffix: String::new(), repeats: false, sites: Vec::new() }
    }

    pub(super) fn of_function(name: &str, is_long: &'i dyn Fn(&str) -> bool) -> Self {
        let suffix = match name.starts_with("anon$") {
            true => " in a closure".to_owned(),
            false => format!(" in `{name}`"),
        };
        Self { is_long, suffix, repeats: true, sites: Vec::new() }
    }

    pub(super) fn statements(&mut self, statements: &mut [Stmt]) {
        statements.iter_mut().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &mut Stmt) {
        let position = statement.position();
        match statement {
            Stmt::While(..) | Stmt::Do(..) | Stmt::For(..) => self.repeat(statement),
            Stmt::If(flow, _) => {
                self.expr(&mut flow.expr, Use::Any);
                self.branches(flow);
            }
            Stmt::TryCatch(flow, _) => self.branches(flow),
            Stmt::Switch(switch, _) => {
                self.expr(&mut switch.0, Use::Any);
                switch.1.expressions.iter_mut().for_each(|arm| self.expr(&mut arm.rhs, Use::Any));
            }
            Stmt::Block(block) => self.statements(block.statements_mut()),
            Stmt::Var(definition, flags, _) => {
                let is_constant = flags.contains(ASTFlags::CONSTANT);
                self.expr(&mut definition.1, if is_constant { Use::Any } else { Use::Variable });
            }
            Stmt::Expr(value)
            | Stmt::BreakLoop(Some(value), ..)
            | Stmt::Return(Some(value), ..) => {
                self.expr(value, Use::Any);
            }
            Stmt::FnCall(call, _) => {
                let mut call = Expr::FnCall(call.clone(), position);
                self.expr(&mut call, Use::Any);
                *statement = match call {
                    Expr::FnCall(call, position) => Stmt::FnCall(call, position),
                    site => Stmt::Expr(site.into()),
                };
            }
            Stmt::Assignment(assignment) => {
                if !self.blocks(&mut assignment.1.rhs)
                    && let Some(site) = self.once(statement.clone(), Use::Any)
                {
                    *statement = Stmt::Expr(site.into());
                }
            }
            _ => {}
        }
    }

    fn branches(&mut self, flow: &mut FlowControl) {
        self.statements(flow.body.statements_mut());
        self.statements(flow.branch.statements_mut());
    }

    fn expr(&mut self, expr: &mut Expr, used: Use) {
        if !self.blocks(expr)
            && !expr.is_constant()
            && let Some(site) = self.once(Stmt::Expr(expr.clone().into()), used)
        {
            *expr = site;
        }
    }

    /// Instruments the blocks within an expression, and tells whether any has got a site.
    fn blocks(&mut self, expr: &mut Expr) -> bool {
        if ClosureLiteral::of(expr).is_some() {
            return false;
        }
        match expr {
            Expr::Stmt(block) => {
                let before = self.sites.len();
                self.statements(block.statements_mut());
                self.sites.len() > before
            }
            // Each `${..}` is a block, and is no site of its own unless it has a loop.
            _ if !has_loop(expr) => false,
            _ => {
                operands_mut(expr).into_iter().filter_map(|e| self.blocks(e).then_some(())).count()
                    > 0
            }
        }
    }

    fn once(&mut self, statement: Stmt, used: Use) -> Option<Expr> {
        let (position, written) = (statement.position(), vec![statement]);
        let (names, mut work) = (names_in(&written), self.work_in(&written));
        if let ([Stmt::Expr(source)], Use::Items, false) = (&written[..], used, self.repeats) {
            work.scanned.extend(variable_name(source).map(Into::into));
        }
        // A variable that is held may be among the names.
        let may_repay = work.is_any() || !self.repeats && !names.is_empty();
        let kind = Kind::Once { work, holds_result: used != Use::Any };
        let interpreted = match &written[..] {
            _ if !may_repay => return None,
            [Stmt::Expr(expr)] => Expr::clone(expr),
            _ => block(written.clone()),
        };
        Some(self.site("statement", position, kind, written, interpreted))
    }

    /// One round is written as statements that end the loop with `break`.
    fn repeat(&mut self, statement: &mut Stmt) {
        let position = statement.position();
        let test = |expr: &Expr, body, branch| {
            Stmt::If(FlowControl { expr: expr.clone(), body, branch }.into(), position)
        };
        let stop = [Stmt::BreakLoop(None, ASTFlags::BREAK, position)];
        let (stop, nothing) = (StmtBlock::new(stop, position, position), StmtBlock::NONE);
        let (keyword, header, written) = match statement {
            Stmt::While(flow, _) | Stmt::Do(flow, ..) if has_jump(&flow.expr) => {
                return self.branches(flow);
            }
            // The parser writes `loop` as `while ()`.
            Stmt::While(flow, _) if matches!(flow.expr, Expr::Unit(_)) => {
                ("`loop`", None, flow.body.statements().to_vec())
            }
            Stmt::While(flow, _) => {
                ("`while`", None, vec![test(&flow.expr, flow.body.clone(), stop)])
            }
            Stmt::Do(flow, flags, _) => {
                let last = match flags.contains(ASTFlags::NEGATED) {
                    true => test(&flow.expr, stop, nothing),
                    false => test(&flow.expr, nothing, stop),
                };
                ("`do`", None, vec![Stmt::Block(flow.body.clone().into()), last])
            }
            Stmt::For(parts, _) => {
                let (item, counter, FlowControl { expr, body, .. }) = &**parts;
                let mut header = Header {
                    item: item.name.clone(),
                    counter: counter.as_ref().map(|counter| counter.name.clone()),
                    source: expr.clone(),
                    start: expr.start_position(),
                };
                self.expr(&mut header.source, Use::Items);
                ("`for`", Some(header), body.statements().to_vec())
            }
            _ => return,
        };
        let (mut round, outer) = (written.clone(), std::mem::replace(&mut self.repeats, true));
        let before = self.sites.len();
        self.statements(&mut round);
        let kind = Kind::Loop { header, has_sites: self.sites.len() > before };
        self.repeats = outer;
        *statement = Stmt::Expr(self.site(keyword, position, kind, written, block(round)).into());
    }

    fn site(
        &mut self,
        name: &str,
        position: Position,
        kind: Kind,
        written: Vec<Stmt>,
        interpreted: Expr,
    ) -> Expr {
        let site = Arc::new(Site {
            name: format!("{name}{}", self.suffix),
            position,
            kind,
            variables: names_in(&written),
            written,
            interpreted,
            resumes: Default::default(),
        });
        self.sites.push(site.clone());
        let custom = CustomExpr {
            inputs: Default::default(),
            tokens: [KEYWORD.into()].into_iter().collect(),
            state: Dynamic::from(site),
            scope_may_be_changed: false,
            self_terminated: true,
        };
        Expr::Custom(custom.into(), position)
    }

    fn work_in(&self, statements: &[Stmt]) -> Work {
        let mut work = Work::default();
        walk(statements, &mut |path| {
            let Some(&node) = path.last() else { return };
            let call = match node {
                ASTNode::Expr(Expr::MethodCall(call, _)) => Some(&**call),
                _ => function_call(node).filter(|call| !call.is_operator_call()),
            };
            work.is_unbounded |= call.is_some_and(|call| {
                call.is_qualified()
                    || (self.is_long)(&call.name)
                    || matches!(call.name.as_str(), "call" | "pad")
            });
            // The rest of a chain is a node of its own, which starts with no value.
            if let ASTNode::Expr(expr @ (Expr::Dot(..) | Expr::Index(..))) = node
                && let Some(chain) = Chain::of(expr)
                && !matches!(chain.root, Expr::Property(..) | Expr::MethodCall(..))
            {
                note_callbacks(&chain, &mut work);
                if !self.repeats
                    && chain.first_method().is_some_and(|m| LISTING.contains(&&*m.name))
                {
                    work.scanned.extend(variable_name(chain.root).map(Into::into));
                }
            }
        });
        work
    }
}

fn note_callbacks(chain: &Chain, work: &mut Work) {
    let calls_back = |kind| {
        let StepKind::Method(call) = kind else { return false };
        let is_summary = matches!(call.name.as_str(), "sum" | "mean" | "count")
            && call.args.first().and_then(ClosureLiteral::of).is_some();
        is_summary || each_method(call).is_some()
    };
    let Some(place) = chain.steps.iter().position(|step| calls_back(step.kind)) else { return };
    let is_computed = chain.steps[..place].iter().any(|s| matches!(s.kind, StepKind::Method(_)));
    match variable_name(chain.root) {
        Some(name) if !is_computed => work.scanned.push(name.into()),
        _ => work.is_unbounded |= is_computed || !matches!(chain.root, Expr::Array(..)),
    }
}

fn names_in(statements: &[Stmt]) -> Vec<ImmutableString> {
    let mut names = Vec::new();
    walk(statements, &mut |path| {
        if let Some(ASTNode::Expr(expr)) = path.last() {
            names.extend(variable_name(expr).map(ImmutableString::from));
        }
    });
    names.sort_unstable();
    names.dedup();
    names
}

fn has_loop(expr: &Expr) -> bool {
    has(expr, |statement| matches!(statement, Stmt::While(..) | Stmt::Do(..) | Stmt::For(..)))
}

/// In a loop's condition, it belongs to an outer loop.
fn has_jump(expr: &Expr) -> bool {
    has(expr, |statement| matches!(statement, Stmt::BreakLoop(..)))
}

fn has(expr: &Expr, is_wanted: fn(&Stmt) -> bool) -> bool {
    let is_other = |node: &ASTNode| !matches!(node, ASTNode::Stmt(found) if is_wanted(found));
    !expr.walk(&mut Vec::new(), &mut |path| path.last().is_none_or(is_other))
}
