//! The rule of [`crate::nulls`].

use super::Emitter;
use super::operand::Operand;
use super::words::Test;
use crate::native::kinds::Kinds;

impl Emitter<'_, '_> {
    /// In a verb's closure, gives `()` if any of the operands is.
    pub(super) fn unless_null(
        &mut self,
        operands: &[Operand],
        otherwise: impl FnOnce(&mut Self) -> Option<Operand>,
    ) -> Option<Operand> {
        let mut has_null = Test::Fixed(false);
        for operand in operands.iter().filter(|_| self.program.passes_nulls) {
            let is_null = self.is_null(operand)?;
            has_null = self.either(has_null, is_null);
        }
        self.choose(has_null, |_| Some(Operand::unit()), otherwise)
    }

    pub(super) fn is_null(&mut self, operand: &Operand) -> Option<Test> {
        if !self.kinds(operand).meets(Kinds::UNIT) {
            return Some(Test::Fixed(false));
        } else if let Some(is_valid) = self.text_validity(operand) {
            return Some(self.not(is_valid));
        }
        let word = self.word(operand)?;
        Some(self.is(word, Kinds::UNIT))
    }

    /// In a verb's closure, `()` does not hold.
    pub(super) fn as_condition(&mut self, operand: &Operand) -> Option<Test> {
        if !self.program.passes_nulls || !self.kinds(operand).meets(Kinds::UNIT) {
            return self.truth(operand);
        }
        let is_null = self.is_null(operand)?;
        let test = |e: &mut Self| e.truth(operand).map(|test| e.of_test(test));
        let result = self.choose(is_null, |_| Some(Operand::literal(&false.into())), test)?;
        self.truth(&result)
    }
}
