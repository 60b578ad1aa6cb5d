//! How a value is carried to a place where paths meet.

use cranelift_codegen::ir::types::I8;
use cranelift_codegen::ir::{self, Type};

use super::Emitter;
use super::operand::{Operand, Word};
use super::words::type_for;
use crate::native::kinds::Kinds;

/// It is read beside one of the operands that it was widened for, which lends what they share.
#[derive(Clone, Default, PartialEq)]
pub(super) enum Layout {
    /// The same operand on every path, so nothing is carried.
    #[default]
    Same,
    Word(Kinds),
    Parts(Vec<Layout>),
}

impl Layout {
    pub(super) fn add_types(&self, types: &mut Vec<Type>) {
        match self {
            Self::Same => {}
            Self::Word(kinds) if kinds.is_single() => types.push(type_for(*kinds)),
            Self::Word(kinds) => types.extend([type_for(*kinds), I8]),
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
            (Layout::Word(kinds), _) => *kinds = *kinds | self.kinds(base) | self.kinds(other),
            (Layout::Parts(_), _) => {
                *layout = Layout::Word(Kinds::BOXED | self.kinds(base) | self.kinds(other));
            }
            (Layout::Same, None) => *layout = Layout::Word(self.kinds(base) | self.kinds(other)),
        }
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
            Layout::Word(kinds) => {
                let word = self.word(operand)?;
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
            Layout::Word(kinds) => {
                let own;
                (own, *registers) = registers.split_at(if kinds.is_single() { 1 } else { 2 });
                let tag = own.get(1).copied().unwrap_or_else(|| self.tag(kinds));
                Word { kinds, tag, bits: own[0] }.into()
            }
            Layout::Parts(ref layouts) => {
                let parts = layouts.iter().zip(base.parts().unwrap_or_default());
                base.with_parts(parts.map(|(l, part)| self.unpack(l, part, registers)).collect())
            }
        }
    }
}
