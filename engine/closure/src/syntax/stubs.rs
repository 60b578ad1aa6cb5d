//! Gives a script function other statements to run.
//!
//! Rhai does not let a function's body be built. So a stub stands in for it, whose body is a custom
//! syntax that evaluates the new statements.

use std::sync::{Arc, OnceLock};

use rhai::{AST, ASTNode, Dynamic, Engine, Expr, Module, Position, ScriptFuncDef, Stmt, StmtBlock};

const KEYWORD: &str = "run_rewritten_body_";

/// The parser makes it empty.
#[derive(Clone, Default)]
struct Body(Arc<OnceLock<Rewritten>>);

struct Rewritten {
    written: Vec<Stmt>,
    block: Expr,
    is_instrumented: bool,
}

pub(crate) fn install_stubs(engine: &mut Engine) {
    engine.register_custom_syntax_with_state_raw(
        KEYWORD,
        |_, _, state| {
            *state = Dynamic::from(Body::default());
            Ok(None)
        },
        false,
        |context, _, state| {
            let body = state.read_lock::<Body>();
            let rewritten = body.as_ref().and_then(|body| body.0.get());
            context.eval_expression_tree(&(&rewritten.ok_or("this name is reserved")?.block).into())
        },
    );
}

/// The compiler reads `written`, and the interpreter runs `instrumented` if there is that.
pub(crate) fn stub(
    engine: &Engine,
    function: &Arc<ScriptFuncDef>,
    written: Vec<Stmt>,
    instrumented: Option<Vec<Stmt>>,
) -> Option<Arc<ScriptFuncDef>> {
    let ast = engine.compile(format!("fn stub() {{ {KEYWORD} }}")).ok()?;
    let stub = ast.iter_fn_def().next()?;
    let is_instrumented = instrumented.is_some();
    let block = block(instrumented.unwrap_or_else(|| written.clone()));
    let rewritten = Rewritten { written, block, is_instrumented };
    rewritten_body(&own_statements(stub))?.0.set(rewritten).ok()?;
    // A closure is known to be in use by how many hold its name.
    let name = function.name.as_str().into();
    Some(ScriptFuncDef { body: stub.body.clone(), name, ..ScriptFuncDef::clone(function) }.into())
}

/// A function's statements, as they were written.
pub(crate) fn body(function: &Arc<ScriptFuncDef>) -> Vec<Stmt> {
    let statements = own_statements(function);
    let written = |body: Body| Some(body.0.get()?.written.clone());
    rewritten_body(&statements).and_then(written).unwrap_or(statements)
}

pub(crate) fn is_instrumented(function: &Arc<ScriptFuncDef>) -> bool {
    let body = rewritten_body(&own_statements(function));
    body.is_some_and(|body| body.0.get().is_some_and(|rewritten| rewritten.is_instrumented))
}

pub(crate) fn block(statements: Vec<Stmt>) -> Expr {
    Expr::Stmt(StmtBlock::new(statements, Position::NONE, Position::NONE).into())
}

fn rewritten_body(statements: &[Stmt]) -> Option<Body> {
    let [Stmt::Expr(only)] = statements else { return None };
    let Expr::Custom(custom, _) = &**only else { return None };
    custom.state.read_lock::<Body>().map(|body| body.clone())
}

/// Their container's type is not exported, but a walk reaches them.
fn own_statements(function: &Arc<ScriptFuncDef>) -> Vec<Stmt> {
    let mut module = Module::new();
    module.set_script_fn(function.clone());
    let mut statements = Vec::new();
    AST::new_from_module(module).walk(&mut |path| {
        if let [ASTNode::Stmt(statement)] = path {
            statements.push((*statement).clone());
        }
        true
    });
    statements
}
