//! The native code of a piece of a cell.
//!
//! It keeps the cell's variables up to date in their frame, and changes nothing while a failure is
//! pending. So wherever it stops, they are as the interpreter could have left them.

use std::sync::Arc;
use std::time::Instant;

use rhaisin_value::Value;

use super::emit::{MAX_INLINED, Specification, emit};
use super::kinds::Kinds;
use super::launch::Workspace;
use super::plan::{Blueprint, Entry, Goal, Plan};
use crate::ir::Program;
use crate::machine::Machine;
use crate::{Host, Mode};

pub(crate) struct CellCode {
    plan: Arc<Plan>,
    /// What it was made for: the kinds of the variables, and then those of the profiles.
    kinds: Vec<Kinds>,
    speculates: bool,
}

pub(crate) enum Ending {
    Done,
    /// The profiles have grown, and new code would get further or be quicker.
    OtherTypes,
    Failed,
}

/// So many values without a profile show that a trial has missed some busy code.
const UNEXPECTED_VALUES: u64 = 20_000;

impl CellCode {
    pub(crate) fn new(host: &Host, program: &Program, frame: &[Value], speculates: bool) -> Self {
        let unexpected = if host.mode == Mode::Native { 8 } else { UNEXPECTED_VALUES };
        let speculation = speculates.then_some(unexpected);
        let spec = Specification { speculation, ..specify(host, program, frame) };
        let kinds = kinds(program, frame, speculates).collect();
        Self { plan: Plan::new(&spec).into(), kinds, speculates }
    }

    pub(crate) fn suits(&self, program: &Program, frame: &[Value], speculates: bool) -> bool {
        self.speculates == speculates
            && kinds(program, frame, speculates).eq(self.kinds.iter().copied())
    }

    pub(crate) fn is_passable(&self) -> bool {
        self.plan.code.is_some()
    }

    pub(crate) fn has_obstacles(&self) -> bool {
        !self.plan.blueprint.obstacles.is_empty()
    }

    pub(crate) fn shortfall(&self) -> Option<String> {
        shortfall(&self.plan.blueprint)
    }

    /// As [`Self::shortfall`], for variables of any types.
    pub(crate) fn foresee(host: &Host, program: &Program) -> Option<String> {
        let frame = vec![Value::Unit; program.root().slots];
        shortfall(&emit(&Specification { is_trial: true, ..specify(host, program, &frame) }).0)
    }

    /// Until `deadline`, it also stops where it finds that it knows too few types.
    pub(crate) fn run(
        &self,
        workspace: &mut Workspace,
        frame: &mut [Value],
        machine: &mut Machine,
        deadline: Instant,
    ) -> Ending {
        let program = machine.program;
        let (is_done, table) = workspace.launch_cell(&self.plan, frame, machine, deadline);
        let mut ending = if is_done { Ending::Done } else { Ending::Failed };
        for (entry, &word) in self.plan.blueprint.table.iter().zip(table) {
            match entry {
                Entry::Seen(profile) => {
                    program.profiles[*profile].add(Kinds::from_bits(word as u8))
                }
                Entry::IsStale if word != 0 => ending = Ending::OtherTypes,
                _ => {}
            }
        }
        ending
    }
}

fn specify<'s>(host: &'s Host, program: &'s Program, frame: &'s [Value]) -> Specification<'s> {
    Specification {
        host,
        program,
        calls_left: MAX_INLINED,
        leading: variables(program, frame),
        goal: Goal::Cell,
        forms: &[],
        leaves: &[],
        is_trial: false,
        speculation: None,
    }
}

/// What of a piece does not run in native code.
fn shortfall(Blueprint { obstacles, portable, is_passable, .. }: &Blueprint) -> Option<String> {
    match (&obstacles[..], &portable[..]) {
        ([_, ..], _) => Some(format!("native code lacks {}", obstacles.join(" or "))),
        _ if !is_passable => Some("native code could not finish it".to_owned()),
        (_, [_, ..]) => Some(format!("portable code runs {}", portable.join(" and "))),
        _ => None,
    }
}

fn variables<'f>(program: &Program, frame: &'f [Value]) -> &'f [Value] {
    &frame[..program.outer_slots.unwrap_or(0)]
}

fn kinds(program: &Program, frame: &[Value], speculates: bool) -> impl Iterator<Item = Kinds> {
    let profiles = program.profiles.iter().filter(move |_| speculates).map(|p| p.kinds());
    variables(program, frame).iter().map(Kinds::of).chain(profiles)
}
