//! Shows a [`Watch`] the operands that may trigger it. Nothing is emitted for types that cannot.

use std::sync::Arc;

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use rhaisin_value::{Record, Value};

use super::Emitter;
use super::memory::{ANYWHERE, PLAIN};
use super::operand::Operand;
use super::words::Test;
use crate::native::kinds::{Kinds, address};
use crate::native::plan::{Entry, Form};
use crate::native::services::Answer;
use crate::{Trigger, Watch};

/// Values of two of these never compare.
const FAMILIES: [Kinds; 3] = [Kinds::NUMBER, Kinds::BOOL, Kinds::BOXED];

impl Emitter<'_, '_> {
    pub(super) fn watch(&mut self, watch: &Option<Arc<Watch>>, operands: &[Operand]) -> Option<()> {
        let Some(watch) = self.open(watch) else { return Some(()) };
        let test = match (watch.trigger, operands) {
            (Trigger::Integer, [_]) => self.are(operands, [Kinds::INT])?,
            (Trigger::NoScalars, [_]) => self.are(operands, [Kinds::BOXED])?,
            (Trigger::NoScalars, [_, _]) => self.are(operands, [Kinds::BOXED; 2])?,
            (Trigger::Unlike, [_, _]) => self.are_unlike(operands)?,
            (Trigger::UnlikeOrMissing, [_, _]) => {
                let are_missing = self.are(operands, [Kinds::UNIT; 2])?;
                let are_unlike = self.are_unlike(operands)?;
                self.either(are_missing, are_unlike)
            }
            _ => Test::Fixed(false),
        };
        self.show(watch, test, operands)
    }

    /// A product tells of the remainder, and costs less than a second division.
    pub(super) fn watch_quotient(
        &mut self,
        watch: &Option<Arc<Watch>>,
        operands: &[Operand; 2],
        quotient: &Operand,
    ) -> Option<()> {
        let watch = self.open(watch).filter(|watch| watch.trigger == Trigger::Remainder);
        let Some(watch) = watch else { return Some(()) };
        let are_integers = self.are(operands, [Kinds::INT; 2])?;
        if matches!(are_integers, Test::Fixed(false)) {
            return Some(());
        }
        let words = [self.word(&operands[0])?, self.word(&operands[1])?, self.word(quotient)?];
        let [dividend, divisor, quotient] = words.map(|word| self.convert(word.bits, I64));
        let product = self.cursor.ins().imul(quotient, divisor);
        let differs = self.cursor.ins().icmp(IntCC::NotEqual, product, dividend);
        let test = self.both(are_integers, Test::Flag(differs));
        self.show(watch, test, operands)
    }

    fn open<'w>(&self, watch: &'w Option<Arc<Watch>>) -> Option<&'w Arc<Watch>> {
        watch.as_ref().filter(|watch| watch.is_open() && !self.pass.spec.is_trial)
    }

    fn are_unlike(&mut self, operands: &[Operand]) -> Option<Test> {
        let is_array = |side: &Operand| matches!(side, Operand::Array(_) | Operand::List(_));
        if operands.iter().filter(|side| is_array(side)).count() == 1 {
            return Some(Test::Fixed(true));
        }
        let mut test = Test::Fixed(false);
        for (left, right) in FAMILIES.iter().flat_map(|a| FAMILIES.map(|b| (*a, b))) {
            if left != right {
                let holds = self.are(operands, [left, right])?;
                test = self.either(test, holds);
            }
        }
        Some(test)
    }

    /// Whether each operand is of its kinds.
    fn are<const N: usize>(&mut self, operands: &[Operand], kinds: [Kinds; N]) -> Option<Test> {
        let mut test = Test::Fixed(true);
        if !operands.iter().zip(kinds).all(|(operand, kinds)| self.kinds(operand).meets(kinds)) {
            return Some(Test::Fixed(false));
        }
        for (operand, kinds) in operands.iter().zip(kinds) {
            let is = match self.kinds(operand) - kinds {
                Kinds::NONE => Test::Fixed(true),
                Kinds::UNIT => self.is_null(operand).map(|is_null| self.not(is_null))?,
                _ if kinds == Kinds::UNIT => self.is_null(operand)?,
                _ => self.word(operand).map(|word| self.is(word, kinds))?,
            };
            test = self.both(test, is);
        }
        Some(test)
    }

    fn show(&mut self, watch: &Arc<Watch>, test: Test, operands: &[Operand]) -> Option<()> {
        if matches!(test, Test::Fixed(false)) {
            return Some(());
        }
        self.pass.blueprint.kept.push(watch.clone());
        let place = self.entry(Entry::Constant(address(watch.patience.as_ptr())));
        if !self.is_cell() && watch.trigger != Trigger::Remainder {
            // Portable code shows the row, so that the loop keeps its vector form. The next launch
            // reads the count again. A loop that divides is quicker with the call.
            let patience = self.cursor.ins().load(I32, ANYWHERE, place, 0);
            let is_open = self.compare_ints(IntCC::SignedGreaterThan, patience, 0);
            let test = self.both(test, is_open);
            return self.forbid(test);
        }
        let patience = self.cursor.ins().atomic_load(I32, PLAIN, place);
        let is_open = self.compare_ints(IntCC::SignedGreaterThan, patience, 0);
        let (test, watch) = (self.both(test, is_open), watch.clone());
        let call = |e: &mut Self| {
            let block = e.block();
            e.cursor.func.layout.set_cold(block);
            let operands = Vec::from_iter(operands.iter().map(showable));
            let answer = e.serve(&operands, Kinds::UNIT, move |request| {
                watch.observe(&Vec::from_iter(request.from(0)));
                Some(Answer::New(Value::Unit))
            });
            answer.map(|_| Operand::unit())
        };
        self.fork(test, false, call, |_| Some(Operand::unit())).map(drop)
    }
}

/// An empty value stands for one that native code cannot build.
fn showable(operand: &Operand) -> Operand {
    match operand {
        Operand::List(list) if !matches!(list.items, Form::Leaf(_)) => {
            Operand::known(&Vec::new().into(), false, 0)
        }
        Operand::Handle | Operand::Function(..) => {
            Operand::known(&Record::default().into(), false, 0)
        }
        _ => operand.clone(),
    }
}
