//! How a value is carried to a place where paths meet.

use cranelift_codegen::ir::types::I8;
use cranelift_codegen::ir::{self, Type};

use super::Emitter;
use super::homes::Borrow;
use super::memory::Keep;
use super::operand::{Operand, Word};
use super::words::type_for;
use crate::native::kinds::Kinds;

/// It is read beside one of the operands that it was widened for, which lends what they share.
#[derive(Clone, Default, PartialEq)]
pub(super) enum Layout {
    /// The same operand on every path, so nothing is carried.
    #[default]
    Same,
    /// With the borrow of those that are boxed.
    Word(Kinds, Option<Borrow>),
    Parts(Vec<Layout>),
}

impl Layout {
    pub(super) fn add_types(&self, types: &mut Vec<Type>) {
        match self {
            Self::Same => {}
            Self::Word(kinds, _) if kinds.is_single() => types.push(type_for(*kinds)),
            Self::Word(kinds, _) => types.extend([type_for(*kinds), I8]),
            Self::Parts(parts) => parts.iter().for_each(|part| part.add_types(types)),
        }
    }
}

impl Emitter<'_, '_> {
    /// Makes the layout fit both operands.
    pub(super) fn widen(&mut self, layout: &mut Layout, base: &Operand, other: &Operand) {
        let parts = base.parts().zip(other.parts()).filter(|_| base.is_built_like(other));
        match (&mut *layout, parts) {
            (Layout::Same, _) if base == other => {}
            (Layout::Same, Some((parts, _))) => {
                *layout = Layout::Parts(vec![Layout::Same; parts.len()]);
                self.widen(layout, base, other);
            }
            (Layout::Parts(layouts), Some((ours, theirs))) if layouts.len() == ours.len() => {
                for (layout, (base, other)) in layouts.iter_mut().zip(ours.iter().zip(theirs)) {
                    self.widen(layout, base, other);
                }
            }
            _ => {
                let (kinds, borrow) = match *layout {
                    Layout::Word(kinds, borrow) => (kinds, borrow),
                    Layout::Parts(_) => {
                        (Kinds::BOXED, Some(self.keeping_at_joins().borrow().within()))
                    }
                    Layout::Same => (Kinds::NONE, None),
                };
                let borrows = [borrow, self.borrow_as_word(base), self.borrow_as_word(other)];
                let borrow = borrows.into_iter().flatten().reduce(Borrow::or);
                *layout = Layout::Word(kinds | self.kinds(base) | self.kinds(other), borrow);
            }
        }
    }

    pub(super) fn borrow_as_word(&mut self, operand: &Operand) -> Option<Borrow> {
        let borrow = match operand {
            Operand::Word(word) => word.borrow,
            Operand::Known(_) => Borrow::LASTING,
            _ => self.keeping_at_joins().borrow().within(),
        };
        self.kinds(operand).meets(Kinds::BOXED).then_some(borrow)
    }

    /// In a kernel, what is built on the way may be carried from round to round.
    fn keeping_at_joins(&self) -> Keep {
        if self.is_cell() { Keep::Home } else { Keep::Arena }
    }

    /// Adds the registers that carry an operand, in the order of [`Layout::add_types`].
    pub(super) fn pack(
        &mut self,
        layout: &Layout,
        operand: &Operand,
        registers: &mut Vec<ir::Value>,
    ) -> Option<()> {
        match layout {
            Layout::Same => {}
            Layout::Word(kinds, _) => {
                let mut word = self.word(operand)?;
                if !matches!(operand, Operand::Word(_)) && self.keeping_at_joins() == Keep::Arena {
                    word = self.lasting(&word.into()).and_then(|copy| self.word(&copy))?;
                }
                let word = self.as_kinds(word, *kinds);
                registers.push(word.bits);
                registers.extend((!kinds.is_single()).then_some(word.tag));
            }
            Layout::Parts(layouts) => {
                for (layout, part) in layouts.iter().zip(operand.parts().unwrap_or_default()) {
                    self.pack(layout, part, registers)?;
                }
            }
        }
        Some(())
    }

    pub(super) fn unpack(
        &mut self,
        layout: &Layout,
        base: &Operand,
        registers: &mut &[ir::Value],
    ) -> Operand {
        match *layout {
            Layout::Same => base.clone(),
            Layout::Word(kinds, borrow) => {
                let own;
                (own, *registers) = registers.split_at(if kinds.is_single() { 1 } else { 2 });
                let tag = own.get(1).copied().unwrap_or_else(|| self.tag(kinds));
                Word { kinds, tag, bits: own[0], borrow: borrow.unwrap_or_default() }.into()
            }
            Layout::Parts(ref layouts) => {
                let parts = layouts.iter().zip(base.parts().unwrap_or_default());
                base.with_parts(parts.map(|(l, part)| self.unpack(l, part, registers)).collect())
            }
        }
    }
}
