//! Loops, and the variables that they carry from round to round.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};

use super::Emitter;
use super::branches::Edge;
use super::layout::Layout;
use super::operand::{MAX_PARTS, Operand};
use super::words::Test;
use crate::ir::{Expr, For, Source, While};
use crate::native::kinds::address;

/// The `break`s and `continue`s of a loop.
#[derive(Default)]
pub(super) struct Exits {
    /// It is not unrolled, and so the same code runs in each round.
    pub(super) repeats: bool,
    /// How many slots there were before it, and how many variables in scope.
    pub(super) slots: usize,
    pub(super) declared: usize,
    breaks: Vec<Edge>,
    continues: Vec<Edge>,
    /// A jump in a loop's condition belongs to an outer loop, and is given up.
    is_testing: bool,
}

/// The integers that a loop goes through. The step never overflows.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub(super) from: ir::Value,
    pub(super) to: ir::Value,
    pub(super) step: Option<ir::Value>,
    pub(super) may_fall: bool,
    /// Whether the loop may go on for long enough to need interrupting.
    pub(super) polls: bool,
}

impl Count {
    pub(super) fn between(from: ir::Value, to: ir::Value) -> Self {
        Self { from, to, step: None, may_fall: false, polls: true }
    }
}

/// A loop of no more rounds than this, which is within no other, need not look for an interrupt.
const BRIEF_ROUNDS: i64 = 1024;

impl Emitter<'_, '_> {
    pub(super) fn while_loop(&mut self, repeat: &While) -> Option<Operand> {
        let test = |e: &mut Self| {
            e.loops.last_mut()?.is_testing = true;
            let test = e.condition(&repeat.condition);
            e.loops.last_mut()?.is_testing = false;
            e.stay_while(test?, Operand::unit())
        };
        self.repeat(address(repeat), |e| {
            if repeat.is_do {
                e.loop_body(|e| e.effect(&repeat.body).and_then(|_| test(e)))?;
            } else {
                test(e)?;
                e.loop_body(|e| e.effect(&repeat.body).map(drop))?;
            }
            e.poll()
        })
    }

    pub(super) fn for_loop(&mut self, repeat: &For) -> Option<Operand> {
        let (site, frame) = (address(repeat), self.frame);
        let mut round = |e: &mut Self, _, [item]: [Operand; 1], index: Operand| {
            e.loop_body(|e| {
                e.declare(frame + repeat.item, item)?;
                repeat.counter.map_or(Some(()), |counter| e.declare(frame + counter, index))?;
                e.effect(&repeat.body).map(drop)
            })?;
            Some(Operand::unit())
        };
        let count = match &repeat.source {
            Source::Range { ends, inclusive } => {
                let ends = self.values(ends)?;
                if let Some(numbers) = self.places(&ends, *inclusive, &repeat.body) {
                    return self.unroll([&numbers], Operand::unit(), &mut round);
                }
                self.count_range(&ends, *inclusive)?
            }
            Source::Stepped(numbers) => self.count_steps(numbers)?,
            Source::Chars(source) | Source::Value(source) => {
                match (self.value(source)?, &repeat.source) {
                    (Operand::Range(ends, inclusive), Source::Value(_)) => {
                        self.count_range(&ends[..], inclusive)?
                    }
                    (source, kind) => {
                        let array = self.iterable(source, matches!(kind, Source::Chars(_)))?;
                        return self.for_items(
                            site,
                            [&array],
                            &repeat.body,
                            Operand::unit(),
                            &mut round,
                        );
                    }
                }
            }
        };
        let rounds = self.temporary(Operand::literal(&0_i64.into()));
        let result = self.count(site, count, Operand::unit(), |e, number, unit| {
            let offered = [e.of_int(number), e.slot(rounds)];
            if repeat.counter.is_some() {
                let index = e.demand_int(&offered[1])?;
                let next = e.cursor.ins().iadd_imm_s(index, 1);
                e.path.slots[rounds] = Some(e.of_int(next));
            }
            let [number, index] = offered;
            round(e, unit, [number], index)
        })?;
        self.path.slots.truncate(rounds);
        Some(result)
    }

    /// The numbers of a short range, if the loop may use them for the places of an array that is in
    /// registers. Unrolled, it keeps the array there.
    fn places(&mut self, ends: &[Operand], inclusive: bool, body: &Expr) -> Option<Vec<Operand>> {
        fn has_array(operand: &Operand) -> bool {
            let parts = operand.parts().unwrap_or_default();
            matches!(operand, Operand::Array(_)) && parts.len() > 1 || parts.iter().any(has_array)
        }
        let (from, to) =
            (ends[0].literal_int()?, ends[1].literal_int()?.checked_add(inclusive.into())?);
        let count = usize::try_from(to.checked_sub(from)?).ok().filter(|&n| n <= MAX_PARTS)?;
        let slots = body.clone().used_slots().into_iter();
        let is_wanted =
            slots.filter_map(|slot| self.path.slots[self.frame + slot].as_ref()).any(has_array);
        (!self.is_cell() && is_wanted && self.can_unroll(count, body))
            .then(|| (from..to).map(|n| Operand::literal(&n.into())).collect())
    }

    pub(super) fn open_loop(&mut self, repeats: bool) {
        let (slots, declared) = (self.path.slots.len(), self.declared.len());
        self.loops.push(Exits { repeats, slots, declared, ..Exits::default() });
    }

    /// Gives the value with which it is left.
    pub(super) fn close_loop(&mut self) -> Option<Operand> {
        let breaks = self.loops.pop()?.breaks;
        self.merge(breaks)
    }

    fn count_range(&mut self, ends: &[Operand], inclusive: bool) -> Option<Count> {
        let (from, mut to) = (self.demand_int(&ends[0])?, self.demand_int(&ends[1])?);
        if inclusive {
            let is_last = self.compare_ints(IntCC::Equal, to, i64::MAX);
            self.forbid(is_last)?;
            to = self.cursor.ins().iadd_imm_s(to, 1);
        }
        let span =
            ends[0].literal_int().zip(ends[1].literal_int()).map(|(a, b)| b.saturating_sub(a));
        let is_brief = self.loops.is_empty() && span.is_some_and(|span| span <= BRIEF_ROUNDS);
        Some(Count { polls: !is_brief, ..Count::between(from, to) })
    }

    fn count_steps(&mut self, numbers: &[Expr; 3]) -> Option<Count> {
        let numbers = self.values(numbers)?;
        let (from, to) = (self.demand_int(&numbers[0])?, self.demand_int(&numbers[1])?);
        let step = self.demand_int(&numbers[2])?;
        for end in [from, to] {
            let (_, overflows) = self.cursor.ins().sadd_overflow(end, step);
            self.forbid(Test::Flag(overflows))?;
        }
        let is_zero = self.compare_ints(IntCC::Equal, step, 0);
        self.forbid(is_zero)?;
        Some(Count { step: Some(step), may_fall: true, ..Count::between(from, to) })
    }

    /// Folds `total` through `round` for each number. Its value is the last total, unless it is
    /// left.
    pub(super) fn count(
        &mut self,
        site: u64,
        Count { from, to, step, may_fall, polls }: Count,
        total: Operand,
        round: impl FnOnce(&mut Self, ir::Value, Operand) -> Option<Operand>,
    ) -> Option<Operand> {
        let first = self.of_int(from);
        let (counter, total) = (self.temporary(first), self.temporary(total));
        let result = self.repeat(site, |e| {
            let number = e.demand_int(&e.slot(counter))?;
            let mut goes_on = e.cursor.ins().icmp(IntCC::SignedLessThan, number, to);
            if let Some(step) = step.filter(|_| may_fall) {
                let rises = e.cursor.ins().icmp_imm_s(IntCC::SignedGreaterThan, step, 0);
                let is_above = e.cursor.ins().icmp(IntCC::SignedGreaterThan, number, to);
                goes_on = e.cursor.ins().select(rises, goes_on, is_above);
            }
            e.stay_while(Test::Flag(goes_on), e.slot(total))?;
            let next = e.scoped(|e| round(e, number, e.slot(total)))?;
            e.set_variable(total, next)?;
            let step = step.unwrap_or_else(|| e.int(1));
            let next = e.cursor.ins().iadd(number, step);
            e.path.slots[counter] = Some(e.of_int(next));
            if polls { e.poll() } else { Some(()) }
        })?;
        self.path.slots.truncate(counter);
        Some(result)
    }

    /// Runs `round` until it leaves. `site` tells the loop from the others.
    fn repeat(
        &mut self,
        site: u64,
        round: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<Operand> {
        self.check_size()?;
        let visits = self.pass.findings.visits.entry(site).or_default();
        *visits += 1;
        let (key, entry) = ((site, *visits), self.path.slots.clone());
        let mut layouts = self.pass.findings.loops.get(&key).cloned().unwrap_or_default();
        layouts.resize(entry.len(), Layout::Same);
        self.widen_all(&mut layouts, &entry, &entry);
        let mut types = Vec::new();
        layouts.iter().for_each(|layout| layout.add_types(&mut types));

        let first = self.pack_all(&layouts, &entry)?;
        self.commit();
        let (header, registers) = self.block_with(&types);
        self.jump(header, &first);
        self.enter(header);
        let at_header = self.unpack_all(&layouts, &entry, &registers);
        self.path.slots = at_header.clone();

        self.open_loop(true);
        if self.scoped(round).is_some() {
            let (mut needed, slots) = (layouts.clone(), self.path.slots.clone());
            self.widen_all(&mut needed, &at_header, &slots);
            if needed != layouts {
                self.pass.findings.loops.insert(key, needed);
                self.pass.findings.have_grown = true;
                self.fail::<()>();
            } else if let Some(next) = self.pack_all(&layouts, &slots) {
                self.commit();
                self.jump(header, &next);
            }
        }
        self.close_loop()
    }

    fn widen_all(
        &mut self,
        layouts: &mut [Layout],
        base: &[Option<Operand>],
        other: &[Option<Operand>],
    ) {
        for (layout, sides) in layouts.iter_mut().zip(base.iter().zip(other)) {
            match sides {
                (Some(base), Some(other)) => self.widen(layout, base, other),
                _ => *layout = Layout::Same,
            }
        }
    }

    /// The part of a round that `continue` skips.
    fn loop_body(&mut self, body: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let end = self.scoped(body).map(|()| self.edge(Operand::unit()));
        let mut edges = std::mem::take(&mut self.loops.last_mut()?.continues);
        edges.extend(end);
        self.merge(edges).map(drop)
    }

    /// Leaves the loop with a value unless the test holds.
    pub(super) fn stay_while(&mut self, test: Test, value: Operand) -> Option<()> {
        // Cranelift lays the second side out first, and so reaches it with no jump.
        let ends = self.not(test);
        self.fork(ends, false, |e| e.leave(value), |_| Some(Operand::unit())).map(drop)
    }

    pub(super) fn leave(&mut self, value: Operand) -> Option<Operand> {
        self.exit(value, |exits| &mut exits.breaks)
    }

    pub(super) fn skip(&mut self) -> Option<Operand> {
        self.exit(Operand::unit(), |exits| &mut exits.continues)
    }

    fn exit(&mut self, value: Operand, edges: fn(&mut Exits) -> &mut Vec<Edge>) -> Option<Operand> {
        let &Exits { slots, declared, .. } = self.loops.last().unwrap_or(&Exits::default());
        self.forget_since(declared);
        let mut edge = self.edge(value);
        edge.path.slots.truncate(slots);
        match self.loops.last_mut().filter(|exits| !exits.is_testing) {
            Some(exits) => edges(exits).push(edge),
            None => return self.fail(),
        }
        None
    }
}
