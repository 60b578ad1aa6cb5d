//! Writes Cranelift's instructions for a closure, working out types as it goes.
//!
//! The emitter runs the tree once, on [`Operand`]s in place of values. Calls are inlined, and small
//! maps and arrays exist only as their parts. A loop's variables may turn out to need wider types
//! than they had on entry; that is noted in [`Findings`], and everything is emitted again.
//!
//! A value that is not taken apart is known by its address. `homes` tells how long that stays valid.

mod arithmetic;
mod arrays;
mod branches;
mod calls;
mod cells;
mod changes;
mod comparisons;
mod functions;
mod handles;
mod heap;
mod homes;
mod kernels;
mod layout;
mod leaves;
mod lists;
mod loops;
mod maths;
mod memory;
mod nulls;
mod operand;
mod packed;
mod parts;
mod results;
mod sums;
mod switch;
mod variables;
mod vectors;
mod watches;
mod words;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, Block, Function, InstBuilder, Signature, Type};
use cranelift_codegen::isa::CallConv;
use foldhash::HashMap;
use rhaisin_value::{Column, Value};

use self::branches::{Edge, Path};
pub(crate) use self::functions::MAX_INLINED;
use self::functions::Recursion;
use self::homes::Homes;
use self::layout::Layout;
use self::operand::Operand;
pub(super) use self::operand::{ALL_PARTS, MAX_PARTS};
use self::results::Site;
use self::words::Test;
use super::plan::{Blueprint, Entry, Form, Goal};
use crate::Host;
use crate::builtins::BinaryOp;
use crate::ir::{Expr, Jump, Program, RoutineId};
use crate::opaque::Function as FunctionValue;

/// What is to be emitted.
pub(super) struct Specification<'b> {
    pub(super) host: &'b Host,
    pub(super) program: &'b Program,
    /// A cell gives its own at each launch.
    pub(super) calls_left: usize,
    /// What a closure has captured, or a cell's variables.
    pub(super) leading: &'b [Value],
    pub(super) goal: Goal,
    pub(super) forms: &'b [Form],
    pub(super) leaves: &'b [&'b Column],
    /// The types are not known, and the code will not run.
    pub(super) is_trial: bool,
    /// Present if profiles are to be trusted: how many values without one may be met.
    pub(super) speculation: Option<u64>,
}

/// Types only ever widen, so they settle, and in practice within a few passes.
const MAX_PASSES: usize = 64;
const MAX_INSTRUCTIONS: usize = 40_000;
const MAX_BUILT_PARTS: usize = 2048;

/// The kernel, and then the functions that call themselves.
pub(super) fn emit(spec: &Specification) -> (Blueprint, Vec<Function>) {
    let (program, Some(convention)) = (spec.program, spec.host.compiler.convention()) else {
        return Default::default();
    };
    let mut findings = Findings::default();
    for _ in 0..MAX_PASSES {
        let blueprint = Blueprint { table: vec![Entry::ItemCount], ..Blueprint::default() };
        let mut pass = Pass {
            spec,
            program,
            convention,
            findings: &mut findings,
            blueprint,
            computed: Vec::new(),
        };
        let mut functions = vec![pass.function(convention, &[I64; 3], &[I64], |e| e.kernel())];
        while functions.len() <= pass.findings.recursions.len() {
            functions.push(pass.recursive_function(functions.len() - 1));
        }
        let blueprint = pass.blueprint;
        findings.visits.clear();
        if !std::mem::take(&mut findings.have_grown) {
            return (blueprint, functions);
        }
    }
    Default::default()
}

/// What the passes so far have learnt about types.
#[derive(Default)]
struct Findings {
    /// The layout of each variable in a loop, by the loop's address and its turn to be emitted.
    loops: HashMap<(u64, usize), Vec<Layout>>,
    visits: HashMap<u64, usize>,
    recursions: Vec<Recursion>,
    is_short_fold: bool,
    /// The code of this pass assumed too little, and is no use.
    have_grown: bool,
}

struct Pass<'p> {
    spec: &'p Specification<'p>,
    program: &'p Program,
    convention: CallConv,
    findings: &'p mut Findings,
    blueprint: Blueprint,
    /// The leaves that follow those of the arguments.
    computed: Vec<Column>,
}

impl<'p> Pass<'p> {
    /// A function whose first parameter is the table.
    fn function(
        &mut self,
        convention: CallConv,
        parameters: &[Type],
        results: &[Type],
        write: impl FnOnce(&mut Emitter<'_, 'p>),
    ) -> Function {
        let mut function = Function::new();
        function.signature = signature(convention, parameters, results);
        let [entry, bailout] = [(); 2].map(|()| function.dfg.make_block());
        let parameters = parameters.iter().map(|&ty| function.dfg.append_block_param(entry, ty));
        let parameters = parameters.collect();
        function.layout.append_block(entry);
        function.layout.append_block(bailout);
        function.layout.set_cold(bailout);
        let mut cursor = FuncCursor::new(&mut function).at_bottom(entry);
        let row = cursor.ins().iconst(I64, 0);
        let mut emitter = Emitter {
            program: self.program,
            pass: self,
            cursor,
            parameters,
            bailout,
            row,
            calls_left: row,
            path: Path::default(),
            frame: 0,
            copies: 1,
            inlined: Vec::new(),
            returns: Vec::new(),
            loops: Vec::new(),
            sites: Vec::new(),
            homes: Homes::default(),
            declared: Vec::new(),
            is_recursive: false,
        };
        write(&mut emitter);
        emitter.open_homes(entry);
        function
    }
}

fn signature(convention: CallConv, parameters: &[Type], results: &[Type]) -> Signature {
    let list = |types: &[Type]| types.iter().copied().map(AbiParam::new).collect();
    Signature { params: list(parameters), returns: list(results), call_conv: convention }
}

/// Writes one function. Its methods give `None` where the path goes no further, having ended its
/// block.
struct Emitter<'e, 'p> {
    pass: &'e mut Pass<'p>,
    program: &'p Program,
    cursor: FuncCursor<'e>,
    parameters: Vec<ir::Value>,
    /// Where the row is given up.
    bailout: Block,
    /// The kernel's row.
    row: ir::Value,
    calls_left: ir::Value,
    path: Path,
    /// Where the slots of the innermost routine start in the path's.
    frame: usize,
    inlined: Vec<RoutineId>,
    /// How many times the code at hand is being emitted, for the loops around it that are unrolled.
    copies: usize,
    returns: Vec<Returns>,
    loops: Vec<loops::Exits>,
    sites: Vec<Site>,
    homes: Homes,
    /// The slots of the variables that are in scope, in the order of their declarations.
    declared: Vec<usize>,
    /// It is a function that calls itself.
    is_recursive: bool,
}

/// The ways out of a routine or a callback.
struct Returns {
    edges: Vec<Edge>,
    /// Its result is the kernel's, so each way out delivers its own, and they need no common type.
    delivers: bool,
    /// How many variables were in scope before it.
    declared: usize,
}

impl Emitter<'_, '_> {
    fn value(&mut self, expr: &Expr) -> Option<Operand> {
        self.any_value(expr).and_then(|value| self.bounded(value))
    }

    /// Parts may be shared, so a few steps could make more of them than can ever be walked.
    fn bounded(&mut self, value: Operand) -> Option<Operand> {
        match value.is_within(MAX_BUILT_PARTS) {
            true => Some(value),
            false => self.obstacle("so large a map or array"),
        }
    }

    fn any_value(&mut self, expr: &Expr) -> Option<Operand> {
        match expr {
            Expr::Const(value) => Some(Operand::literal(value)),
            Expr::Local(slot) => self.local(*slot),
            Expr::Take(slot) => self.take(*slot),
            Expr::Field(..) | Expr::Index(_) => {
                self.find(expr).and_then(|found| self.settle(found))
            }
            Expr::Observed(profile, value) => self.observe(*profile, value),
            Expr::Unary(op, operand) => {
                let operand = self.value(operand)?;
                let nullable = std::slice::from_ref(&operand);
                self.unless_null(nullable, |e| e.unary(*op, &operand))
            }
            Expr::Binary(op, sides, watch) => {
                let both @ [left, right] = &self.values(&**sides)?.try_into().ok()?;
                self.watch(watch, both)?;
                if *op == BinaryOp::Add
                    && let Some(joined) = self.join_by_column(both)
                {
                    return Some(joined);
                }
                // A total that grows in place would be copied for every row.
                let grows = matches!(sides[0], Expr::Take(_)) && self.is_fold();
                let nullable = if op.is_arithmetic() { &both[..] } else { &[] };
                let result = self.unless_null(nullable, |e| e.binary(*op, left, right, !grows))?;
                self.watch_quotient(watch, both, &result).map(|()| result)
            }
            Expr::And(operands) => self.logic(operands, false),
            Expr::Or(operands) => self.logic(operands, true),
            Expr::Coalesce(operands) => self.coalesce(operands),
            Expr::Array(items) => Some(Operand::Array(self.parts(items)?)),
            Expr::Record { shape, values } => {
                Some(Operand::Record(self.program.shapes[*shape].clone(), self.parts(values)?))
            }
            Expr::Interpolate(parts) => self.interpolate(parts),
            Expr::Closure(closure) => {
                let (pointer, captured) = (closure.0.clone(), closure.1.len());
                let function =
                    FunctionValue { pointer, leading: Vec::new(), captured, origin: None };
                let leading = self.values(&closure.1)?.into_iter();
                let leading = leading.map(|value| self.detach(value, u64::MAX).map(Operand::kept));
                Some(Operand::Function(function.into(), leading.collect::<Option<_>>()?))
            }
            Expr::Let(slot, value) => {
                let value = self.value(value)?;
                self.declare(self.frame + slot, value).map(|()| Operand::unit())
            }
            Expr::Assign(assign) => self.assign(assign).map(|()| Operand::unit()),
            Expr::Block(statements) => match statements.split_last() {
                Some((last, others)) => {
                    self.scoped(|e| e.effects(others).and_then(|()| e.value(last)))
                }
                None => Some(Operand::unit()),
            },
            Expr::If(parts) => self.if_else(parts, Self::value),
            Expr::Switch(switch) => self.switch(switch, Self::value),
            Expr::While(repeat) => self.while_loop(repeat),
            Expr::For(repeat) => self.for_loop(repeat),
            Expr::Try(_) if self.is_cell() && self.program.has_throw => self.portably("try", expr),
            // Whatever fails in it is given up, so the handler is never needed.
            Expr::Try(attempt) => self.value(&attempt.body),
            Expr::Jump(Jump::Return, value) => self.return_value(value),
            Expr::Jump(Jump::Break, value) => self.value(value).and_then(|value| self.leave(value)),
            Expr::Jump(Jump::Continue, _) => self.skip(),
            Expr::Jump(Jump::Throw, _) | Expr::Defer => self.fail(),
            Expr::Read(call) => self.read_call(call),
            Expr::Mutate(call) => self.mutate_call(call),
            Expr::Routine(call) => self.routine_call(call, false),
            Expr::Call(operands) => self.value_call(operands),
            Expr::Each(each) if each.method.is_native() => self.each(each),
            Expr::Each(each) if self.is_cell() => self.portably(&each.otherwise.name, expr),
            Expr::Each(each) => self.obstacle(format!("`{}`", each.otherwise.name)),
        }
    }

    fn parts(&mut self, exprs: &[Expr]) -> Option<std::rc::Rc<[Operand]>> {
        Some(self.values(exprs)?.into_iter().map(Operand::kept).collect())
    }

    /// Gives `()`, so that branches need not agree on a value that nobody wants.
    fn effect(&mut self, expr: &Expr) -> Option<Operand> {
        match expr {
            Expr::Block(statements) => self.scoped(|e| e.effects(statements))?,
            Expr::Observed(_, value) => drop(self.value(value)?),
            Expr::If(parts) => drop(self.if_else(parts, Self::effect)?),
            Expr::Switch(switch) => drop(self.switch(switch, Self::effect)?),
            _ => drop(self.value(expr)?),
        }
        Some(Operand::unit())
    }

    fn effects(&mut self, statements: &[Expr]) -> Option<()> {
        statements.iter().try_for_each(|statement| self.effect(statement).map(drop))
    }

    fn condition(&mut self, expr: &Expr) -> Option<Test> {
        let value = self.value(expr)?;
        self.as_condition(&value)
    }

    fn is_fold(&self) -> bool {
        matches!(self.pass.spec.goal, Goal::Fold | Goal::Totals)
    }

    fn is_cell(&self) -> bool {
        self.pass.spec.goal == Goal::Cell
    }

    /// Gives the row up at a construct that native code lacks.
    fn obstacle<T>(&mut self, construct: impl Into<String>) -> Option<T> {
        let (construct, known) = (construct.into(), &mut self.pass.blueprint.obstacles);
        if !known.contains(&construct) {
            known.push(construct);
        }
        self.fail()
    }

    fn check_size(&mut self) -> Option<()> {
        match self.cursor.func.dfg.num_insts() > MAX_INSTRUCTIONS {
            true => self.obstacle("so long a closure"),
            false => Some(()),
        }
    }
}
