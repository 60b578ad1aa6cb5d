//! The changes that all code gets between the parser and the tiers.
//!
//! Rhai locks a captured variable during a method call on it, so that the callback in
//! `a.map(|x| x / a.len())` could not read `a`. Such a callback gets a copy. And Rhai works out `/`
//! and `-` with no hook, so where one is watched it is sent to [`crate::operators`]. Nor does its
//! hook on variables see `this`, so a loop that could nest that without end gets a variable to read.

use std::sync::Arc;

use foldhash::HashSet;
use rhai::{
    AST, ASTNode, BinaryExpr, CustomExpr, Dynamic, Engine, Expr, FnCallExpr, ImmutableString,
    Module, OpAssignment, Position, ScriptFuncDef, Stmt, StmtBlock, Token,
};

use super::{
    Chain, ClosureLiteral, Facts, Rewriter, StepKind, block, body, changes_receiver, rewrite, stub,
    variable_name, walk,
};
use crate::lower::{each_method, is_plain};
use crate::{Environment, Host};

/// No script can write it, as it is no name.
const COPY: &str = "copy for a callback";

pub(crate) fn install_copies(engine: &mut Engine) {
    engine.register_custom_syntax_with_state_raw(
        COPY,
        |_, _, _| Ok(None),
        false,
        // Unless it is shared, Rhai copies it again for each call.
        |context, inputs, _| Ok(context.eval_expression_tree(&inputs[0])?.flatten().into_shared()),
    );
}

/// The variable, if the expression is a copy of one.
pub(super) fn copied(expr: &Expr) -> Option<&Expr> {
    let Expr::Custom(custom, _) = expr else { return None };
    custom.inputs.first().filter(|_| custom.tokens[0] == COPY)
}

impl Host {
    /// For code that is no cell. Its watches must have been added.
    pub fn prepare(&self, engine: &Engine, ast: &AST) -> AST {
        let (environment, mut functions) = (Environment::of_ast(engine, ast), Module::new());
        for function in ast.iter_fn_def() {
            functions.set_script_fn(Preparer::function(self, engine, &environment, function));
        }
        let mut statements = ast.statements().to_vec();
        Preparer::new(self, engine, &environment).statements(&mut statements);
        AST::new(statements, functions)
    }
}

pub(crate) struct Preparer<'p> {
    host: &'p Host,
    engine: &'p Engine,
    environment: &'p Environment,
    /// The variables that some closure is known to have captured.
    pub(crate) captured: HashSet<ImmutableString>,
    has_changed: bool,
}

impl<'p> Preparer<'p> {
    pub(crate) fn new(host: &'p Host, engine: &'p Engine, environment: &'p Environment) -> Self {
        Self { host, engine, environment, captured: HashSet::default(), has_changed: false }
    }

    pub(crate) fn function(
        host: &'p Host,
        engine: &'p Engine,
        environment: &'p Environment,
        function: &Arc<ScriptFuncDef>,
    ) -> Arc<ScriptFuncDef> {
        let (mut preparer, mut statements) = (Self::new(host, engine, environment), body(function));
        preparer.statements(&mut statements);
        let stub = preparer.has_changed.then(|| stub(engine, function, statements, None));
        stub.flatten().unwrap_or_else(|| function.clone())
    }

    pub(crate) fn statements(&mut self, statements: &mut [Stmt]) {
        walk(statements, &mut |path| {
            if let Some(ASTNode::Stmt(Stmt::Share(variables))) = path.last() {
                self.captured.extend(variables.iter().map(|(variable, _)| variable.name.clone()));
            }
        });
        rewrite(statements, self);
    }

    /// `rest` is what follows the root in a chain.
    fn copy_for_callbacks(&mut self, root: &str, rest: &mut Expr) {
        match rest {
            Expr::Dot(link, ..) | Expr::Index(link, ..) => {
                self.copy_for_callbacks(root, &mut link.lhs);
                self.copy_for_callbacks(root, &mut link.rhs);
            }
            Expr::MethodCall(call, _) if self.calls_back(call) => {
                call.args.iter_mut().for_each(|argument| self.copy_for(root, argument));
            }
            _ => {}
        }
    }

    /// Other methods, such as `push`, may keep a closure, which must then see later changes.
    fn calls_back(&self, call: &FnCallExpr) -> bool {
        let name = call.name.as_str();
        let is_known = each_method(call).is_some()
            || matches!(name, "order" | "order_by" | "dedup")
            || self.host.library.contains_key(name)
            || self.host.operations.contains(name);
        is_known && !self.environment.has_function(name, call.args.len())
    }

    fn copy_for(&mut self, root: &str, argument: &mut Expr) {
        let only_reads = |closure: ClosureLiteral| {
            let changes = |function| Facts::of(function, self.environment).changed.contains(root);
            closure.captured_names().any(|name| name == root)
                && !self.environment.overloads(closure.pointer.fn_name()).iter().any(changes)
        };
        if ClosureLiteral::of(argument).is_some_and(only_reads)
            && let Expr::Stmt(block) = argument
            && let [_, Stmt::Expr(curry)] = &mut block.statements_mut()[..]
            && let Expr::FnCall(curry, _) = &mut **curry
            && let Some(variable) = curry.args.iter_mut().find(|v| variable_name(v) == Some(root))
        {
            let position = variable.position();
            let copy = CustomExpr {
                inputs: [std::mem::take(variable)].into_iter().collect(),
                tokens: [COPY.into()].into_iter().collect(),
                state: Dynamic::UNIT,
                scope_may_be_changed: false,
                self_terminated: false,
            };
            (*variable, self.has_changed) = (Expr::Custom(copy.into(), position), true);
        }
    }

    /// In `a.map(f)`, the closure may have captured `a` earlier, so the method gets the copy.
    fn needs_copied_root(&self, root: &str, expr: &Expr) -> bool {
        let first = Chain::of(expr).and_then(|chain| Some(chain.steps.first()?.kind));
        let Some(StepKind::Method(call)) = first else { return false };
        let Some(method) = each_method(call) else { return false };
        self.captured.contains(root)
            && variable_name(&call.args[method.callback_place()]).is_some()
            && !changes_receiver(&call.name, call.args.len() + 1)
            && self.calls_back(call)
    }

    fn read_variable_in(&mut self, body: &mut StmtBlock) {
        let (mut has_this, mut moves) = (false, false);
        walk(body.statements(), &mut |path| match path.last() {
            Some(ASTNode::Expr(Expr::ThisPtr(_))) => has_this = true,
            Some(
                ASTNode::Expr(Expr::FnCall(call, _) | Expr::MethodCall(call, _))
                | ASTNode::Stmt(Stmt::FnCall(call, _)),
            ) => moves |= changes_receiver(&call.name, 1),
            _ => {}
        });
        if has_this
            && moves
            && let Ok(constant) = self.engine.compile_expression("INF")
        {
            let mut read = constant.statements()[0].clone();
            if let Stmt::Expr(variable) = &mut read {
                variable.set_position(body.position());
            }
            body.statements_mut().insert(0, read);
            self.has_changed = true;
        }
    }

    /// A watched `x /= n` becomes `x = x / n`.
    fn expand_division(&mut self, (operator, sides): &mut (OpAssignment, BinaryExpr)) {
        let position = operator.position();
        if operator.get_op_assignment_info().is_some_and(|info| info.5 == "/")
            && is_plain(&sides.lhs)
            && (is_plain(&sides.rhs) || is_length(&sides.rhs))
            && self.host.watches.find(position, "/").is_some()
            && let Ok(template) = self.engine.compile_expression("0 / 0")
            && let [Stmt::Expr(division)] = template.statements()
            && let Expr::FnCall(mut division, _) = Expr::clone(division)
        {
            division.args =
                [sides.lhs.clone(), std::mem::take(&mut sides.rhs)].into_iter().collect();
            self.call(&mut division, position);
            sides.rhs = Expr::FnCall(division, position);
            *operator = OpAssignment::new_assignment(position);
        }
    }
}

impl Rewriter for Preparer<'_> {
    fn statement(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::Assignment(assignment) => self.expand_division(assignment),
            Stmt::While(flow, _) | Stmt::Do(flow, ..) => self.read_variable_in(&mut flow.body),
            Stmt::For(parts, _) => self.read_variable_in(&mut parts.2.body),
            _ => {}
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        let (Expr::Dot(link, ..) | Expr::Index(link, ..)) = &*expr else { return };
        let Some(root) = variable_name(&link.lhs).map(str::to_owned) else { return };
        let copies_root = self.needs_copied_root(&root, expr);
        let (Expr::Dot(link, ..) | Expr::Index(link, ..)) = expr else { return };
        self.copy_for_callbacks(&root, &mut link.rhs);
        if copies_root {
            let position = link.lhs.position();
            link.lhs = block(vec![Stmt::Expr(std::mem::take(&mut link.lhs).into())]);
            link.lhs.set_position(position);
            self.has_changed = true;
        }
    }

    fn call(&mut self, call: &mut FnCallExpr, position: Position) {
        if matches!(call.op_token, Some(Token::Divide | Token::Minus))
            && call.args.len() == 2
            && self.host.watches.find(position, &call.name).is_some()
        {
            call.op_token = Some(Token::Custom(Box::new(call.name.as_str().into())));
            self.has_changed = true;
        }
    }
}

/// It has no effect, so it does not matter that `/=` would work it out first.
fn is_length(expr: &Expr) -> bool {
    Chain::of(expr).is_some_and(|chain| {
        is_plain(chain.root) && chain.methods().all(|m| m.name == "len") && chain.steps.len() == 1
    })
}
