//! `switch`, as a chain of tests or as a look-up.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use rhai::RangeCase;
use rhaisin_value::Value;

use super::Emitter;
use super::operand::{Operand, Word};
use super::words::Test;
use crate::converter::simple_dynamic;
use crate::ir::{Expr, Switch};
use crate::native::kinds::Kinds;
use crate::native::plan::Entry;
use crate::native::services::Answer;

/// Rhai keeps only the hashes of the literals. These are tried, so that integers need no hashing.
const LIKELY_LITERALS: std::ops::RangeInclusive<i64> = -16..=1024;

/// Arms are tried in turn, so among more than this a look-up by hash is quicker.
const MAX_ARMS: usize = 128;

type Arm<E> = fn(&mut E, &Expr) -> Option<Operand>;

impl Emitter<'_, '_> {
    pub(super) fn switch(&mut self, switch: &Switch, arm: Arm<Self>) -> Option<Operand> {
        if switch.arms.len() > MAX_ARMS {
            return self.obstacle(format!("a `switch` of more than {MAX_ARMS} arms"));
        }
        let subject = self.value(&switch.subject)?;
        let subject = self.word(&subject)?;
        let mut candidates = Vec::new();
        let matches = self.match_literals(switch, subject)?;
        for index in 0..switch.arms.len() {
            let own = matches.iter().filter(|(arms, _)| arms.contains(&index));
            candidates.push((index, own.fold(Test::Fixed(false), |all, m| self.either(all, m.1))));
        }
        for range in &switch.ranges {
            candidates.push((range.index(), self.match_range(range, subject)?));
        }
        self.arms(switch, &candidates, arm)
    }

    /// For each literal, its arms and whether the subject is that literal.
    fn match_literals<'s>(
        &mut self,
        switch: &'s Switch,
        subject: Word,
    ) -> Option<Vec<(&'s [usize], Test)>> {
        let likely =
            LIKELY_LITERALS.filter_map(|n| Some((n, switch.cases.get(&Switch::hash(&n.into()))?)));
        let integers: Vec<_> = likely.take(switch.cases.len()).collect();
        if integers.len() == switch.cases.len() && !subject.kinds.meets(Kinds::BOXED) {
            let (is_int, bits) = (self.is(subject, Kinds::INT), self.convert(subject.bits, I64));
            let test = |(n, arms): (i64, &'s Vec<usize>)| {
                let is_equal = self.compare_ints(IntCC::Equal, bits, n);
                (&arms[..], self.both(is_int, is_equal))
            };
            return Some(integers.into_iter().map(test).collect());
        }
        let hash = self.serve(&[subject.into()], Kinds::INT, |request| {
            Some(Answer::New(Value::Int(Switch::hash(&simple_dynamic(request.get(0))?) as i64)))
        })?;
        let mut cases: Vec<_> = switch.cases.iter().collect();
        cases.sort_by_key(|&(_, arms)| arms);
        let test = |(&literal, arms): (&u64, &'s Vec<usize>)| {
            let literal = self.entry(Entry::Constant(literal));
            (&arms[..], Test::Flag(self.cursor.ins().icmp(IntCC::Equal, hash.bits, literal)))
        };
        Some(cases.into_iter().map(test).collect())
    }

    fn match_range(&mut self, range: &RangeCase, subject: Word) -> Option<Test> {
        let (start, end, below) = match range {
            RangeCase::ExclusiveInt(range, _) => (range.start, range.end, IntCC::SignedLessThan),
            RangeCase::InclusiveInt(range, _) => {
                (*range.start(), *range.end(), IntCC::SignedLessThanOrEqual)
            }
        };
        if subject.kinds.meets(Kinds::FLOAT) {
            let range = range.clone();
            let is_within = self.serve(&[subject.into()], Kinds::BOOL, move |request| {
                Some(Answer::New(range.contains(&simple_dynamic(request.get(0))?).into()))
            });
            return Some(Test::Flag(is_within?.bits));
        }
        let (is_int, bits) = (self.is(subject, Kinds::INT), self.convert(subject.bits, I64));
        let bounds = [(IntCC::SignedGreaterThanOrEqual, start), (below, end)];
        Some(bounds.into_iter().fold(is_int, |so_far, (relation, bound)| {
            let holds = self.compare_ints(relation, bits, bound);
            self.both(so_far, holds)
        }))
    }

    fn arms(
        &mut self,
        switch: &Switch,
        candidates: &[(usize, Test)],
        arm: Arm<Self>,
    ) -> Option<Operand> {
        let Some((&(index, matches), rest)) = candidates.split_first() else {
            return switch
                .otherwise
                .map_or(Some(Operand::unit()), |index| arm(self, &switch.arms[index][1]));
        };
        let [condition, result] = &switch.arms[index];
        let is_taken = match condition {
            Expr::Const(Value::Bool(true)) => matches,
            _ => {
                let no = |_: &mut Self| Some(Operand::literal(&false.into()));
                let guard = self.choose(matches, |e| e.value(condition), no)?;
                self.as_condition(&guard)?
            }
        };
        self.choose(is_taken, |e| arm(e, result), |e| e.arms(switch, rest, arm))
    }
}
