//! Has the interpreter take `()` for false in `if`, `while`, `&&` and `||`, and not for an empty text
//! in `+`.
//!
//! Rhai has no hook for that, so each condition is rewritten as `condition ?? false`, and each term as `term ?? Missing`. Nor can a
//! function be given new statements. So a stub stands in for it, whose body is a custom syntax that
//! evaluates them.

use std::sync::Arc;

use rhai::{
    Dynamic, Engine, Expr, FlowControl, FnCallExpr, Module, Position, ScriptFuncDef, Stmt,
    StmtBlock,
};

use crate::syntax::body;
use crate::{Closure, Environment};

const KEYWORD: &str = "run_rewritten_body_";

/// The statements that each stub stands for. An environment has this as its tag.
#[derive(Clone, Default)]
pub(super) struct Bodies(Vec<Arc<Expr>>);

/// Stands for a `()` that is added to something.
#[derive(Clone)]
pub(super) struct Missing;

pub fn install_null_rules(engine: &mut Engine) {
    let run = |context: &mut rhai::EvalContext, inputs: &[rhai::Expression]| {
        let number = inputs[0].get_literal_value::<i64>().unwrap_or(-1) as usize;
        let body = context.tag().read_lock::<Bodies>().and_then(|all| all.0.get(number).cloned());
        context.eval_expression_tree(&(&*body.ok_or("this name is reserved")?).into())
    };
    engine.register_custom_syntax([KEYWORD, "$int$"], false, run).expect("the syntax is valid");
}

/// Puts a stub in front of each function that the closure can reach and that has a condition.
pub(super) fn soften(closure: &Closure, environment: &mut Environment) {
    let (mut stubs, mut bodies) = (Module::new(), environment.0.tag.clone().cast::<Bodies>());
    for function in closure.survey.seen.iter().flat_map(|name| environment.overloads(name)) {
        let (mut statements, mut rewriter) = (body(&function), Rewriter { has_changed: false });
        rewriter.statements(&mut statements);
        let source = format!("fn stub() {{ {KEYWORD} {} }}", bodies.0.len());
        let compiled = rewriter.has_changed.then(|| closure.engine.compile(source).ok()).flatten();
        if let Some(stub) = compiled.iter().flat_map(|ast| ast.iter_fn_def()).next() {
            stubs.set_script_fn(ScriptFuncDef {
                body: stub.body.clone(),
                ..ScriptFuncDef::clone(&function)
            });
            let block = StmtBlock::new(statements, Position::NONE, Position::NONE);
            bodies.0.push(Expr::Stmt(block.into()).into());
        }
    }
    // Rhai seeks a closure's function in the first module, and any other from the last.
    let stubs = Arc::new(stubs);
    environment.0.lib.insert(0, stubs.clone());
    environment.0.lib.push(stubs);
    environment.0.tag = Dynamic::from(bodies);
}

struct Rewriter {
    has_changed: bool,
}

impl Rewriter {
    fn statements(&mut self, statements: &mut [Stmt]) {
        statements.iter_mut().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::If(flow, _) | Stmt::While(flow, _) | Stmt::Do(flow, ..) => {
                self.condition(&mut flow.expr);
                self.branches(flow);
            }
            Stmt::For(parts, _) => {
                self.expr(&mut parts.2.expr);
                self.branches(&mut parts.2);
            }
            Stmt::TryCatch(flow, _) => self.branches(flow),
            Stmt::Switch(switch, _) => {
                self.expr(&mut switch.0);
                for arm in &mut switch.1.expressions {
                    self.condition(&mut arm.lhs);
                    self.expr(&mut arm.rhs);
                }
            }
            Stmt::Var(definition, ..) => self.expr(&mut definition.1),
            Stmt::Assignment(assignment) => {
                self.exprs([&mut assignment.1.lhs, &mut assignment.1.rhs])
            }
            Stmt::FnCall(call, _) => self.call(call),
            Stmt::Block(block) => self.statements(block.statements_mut()),
            Stmt::Expr(value)
            | Stmt::BreakLoop(Some(value), ..)
            | Stmt::Return(Some(value), ..) => {
                self.expr(value);
            }
            _ => {}
        }
    }

    fn branches(&mut self, flow: &mut FlowControl) {
        self.statements(flow.body.statements_mut());
        self.statements(flow.branch.statements_mut());
    }

    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &mut Expr) {
        match expr {
            Expr::And(operands, _) | Expr::Or(operands, _) => {
                operands.iter_mut().for_each(|operand| self.condition(operand));
            }
            Expr::Coalesce(operands, _) => self.exprs(operands.iter_mut()),
            Expr::InterpolatedString(parts, _) | Expr::Array(parts, _) => self.exprs(parts),
            Expr::Map(map, _) => self.exprs(map.0.iter_mut().map(|(_, value)| value)),
            Expr::FnCall(call, _) | Expr::MethodCall(call, _) => self.call(call),
            Expr::Dot(sides, ..) | Expr::Index(sides, ..) => {
                self.exprs([&mut sides.lhs, &mut sides.rhs])
            }
            Expr::Stmt(block) => self.statements(block.statements_mut()),
            _ => {}
        }
    }

    fn call(&mut self, call: &mut FnCallExpr) {
        self.exprs(&mut call.args);
        if call.name == "+" && call.args.len() == 2 {
            let missing = |position| Expr::DynamicConstant(Dynamic::from(Missing).into(), position);
            call.args.iter_mut().for_each(|term| self.or_else(term, missing(term.position())));
        }
    }

    fn condition(&mut self, condition: &mut Expr) {
        self.expr(condition);
        // The parser writes `loop` as a `while` on a `()` that has no position.
        let position = condition.position();
        if !matches!(condition, Expr::BoolConstant(..)) && !position.is_none() {
            self.or_else(condition, Expr::BoolConstant(false, position));
        }
    }

    fn or_else(&mut self, expr: &mut Expr, default: Expr) {
        let position = default.position();
        *expr = Expr::Coalesce(
            Box::new([std::mem::take(expr), default].into_iter().collect()),
            position,
        );
        self.has_changed = true;
    }
}
