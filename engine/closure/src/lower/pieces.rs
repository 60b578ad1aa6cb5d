//! A statement of a cell, or the rounds of one of its loops, as a routine. The cell's variables are
//! its parameters.

use rhai::{Engine, Stmt};
use rhaisin_value::Value;

use super::frame::Frame;
use super::{Lowered, Lowering};
use crate::builtins::BinaryOp;
use crate::ir::{Assign, Expr, Jump, Place, Program, Slot, While};
use crate::opaque::Function;
use crate::syntax::Facts;
use crate::{Environment, Host};

/// The slots through which a piece is driven. The cell's variables follow them.
pub(crate) mod slots {
    pub(crate) const RESULT: usize = 0;
    /// How many rounds have started.
    pub(crate) const ROUNDS: usize = 1;
    /// The loop pauses before this round, and then leaves -1 here.
    pub(crate) const LIMIT: usize = 2;
    /// What to add to the number of a round for its item, or for its index in [`ITEMS`].
    pub(crate) const OFFSET: usize = 3;
    pub(crate) const ITEMS: usize = 4;
    pub(crate) const VARIABLES: usize = 5;
}

pub(crate) struct Source<'s> {
    pub(crate) code: Code<'s>,
    pub(crate) statements: &'s [Stmt],
    pub(crate) variables: &'s [OuterVariable],
    /// Those that the variables hold.
    pub(crate) functions: &'s [Function],
}

#[derive(Clone, Copy)]
pub(crate) enum Code<'s> {
    Once,
    /// The statements are one round, which ends the loop by `break`.
    While,
    For {
        item: &'s str,
        counter: Option<&'s str>,
        items: Items,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Items {
    Numbers,
    Array,
}

#[derive(Clone, PartialEq)]
pub(crate) struct OuterVariable {
    pub(crate) name: rhai::ImmutableString,
    pub(crate) is_constant: bool,
    pub(crate) is_shared: bool,
    /// The others that closures in it have captured.
    pub(crate) captures: Vec<String>,
}

pub(crate) fn lower_piece(
    host: &Host,
    engine: &Engine,
    environment: Environment,
    Source { code, statements, variables, functions }: Source,
) -> Lowered<Program> {
    let facts = Facts::of_statements(statements.to_vec(), &environment);
    let count = slots::VARIABLES + variables.len();
    let program = Program {
        environments: vec![environment],
        rounds: 1,
        outer_slots: Some(count),
        ..Program::default()
    };
    let mut lowering = Lowering { host, engine, program, started: Vec::new(), open: Vec::new() };
    let mut frame = Frame::new(0, &facts);
    frame.scope.is_piece = true;
    (0..slots::VARIABLES).for_each(|_| _ = frame.temporary());
    variables.iter().for_each(|variable| frame.declare_outer(variable));
    for function in functions {
        lowering.make_callable(function.pointer.fn_name(), 0)?;
    }
    let body = match code {
        Code::Once => lowering.block(&mut frame, statements)?,
        _ => lowering.rounds(&mut frame, code, statements)?,
    };
    let mut program = lowering.program;
    program.root = program.routines.len();
    program.routines.push(frame.finish(count, None, body));
    program.observe();
    Ok(program)
}

impl Lowering<'_> {
    fn rounds(&mut self, frame: &mut Frame, code: Code, statements: &[Stmt]) -> Lowered<Expr> {
        let binary = |op, left, right| Expr::Binary(op, Box::new([left, right]), None);
        let assign = |slot: Slot, op, n: i64| {
            let (place, value) = (Place { slot, path: Vec::new() }, Expr::Const(Value::Int(n)));
            Expr::Assign(Assign { place, op, value, growth_site: 0 }.into())
        };
        let pause = vec![assign(slots::LIMIT, None, -1), Expr::Jump(Jump::Break, Box::default())];
        let is_last =
            binary(BinaryOp::Equal, Expr::Local(slots::ROUNDS), Expr::Local(slots::LIMIT));
        let number = frame.temporary();
        let mut round = vec![
            Expr::If(Box::new([is_last, Expr::Block(pause), Expr::UNIT])),
            Expr::Let(number, Expr::Local(slots::ROUNDS).into()),
            assign(slots::ROUNDS, Some(BinaryOp::Add), 1),
        ];
        frame.loop_depth += 1;
        if let Code::For { item, counter, items } = code {
            let mut value = binary(BinaryOp::Add, Expr::Local(number), Expr::Local(slots::OFFSET));
            if items == Items::Array {
                value = Expr::Index(Box::new([Expr::Local(slots::ITEMS), value]));
            }
            let counter = counter.map(|name| (name, Expr::Local(number)));
            for (name, value) in counter.into_iter().chain([(item, value)]) {
                let slot = frame.declare(name);
                frame.variable(slot).is_loop_variable = true;
                round.push(Expr::Let(slot, value.into()));
            }
        }
        round.push(self.block(frame, statements)?);
        let (condition, body) = (Expr::Const(true.into()), Expr::Block(round));
        Ok(Expr::While(While { condition, body, is_do: false }.into()))
    }
}
