//! Going through the items of an array, wherever they are held.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use rhaisin_summary::Summary;
use rhaisin_value::Value;

use super::Emitter;
use super::loops::Count;
use super::memory::FIXED;
use super::operand::{List, Operand, Word};
use crate::native::kinds::Kinds;
use crate::native::plan::Form;
use crate::native::services::Answer;

/// Gives the next total for a total, an item and its index.
pub(super) type Round<'r, E> = &'r mut dyn FnMut(&mut E, Operand, [Operand; 2]) -> Option<Operand>;
type Fill<'f, E> = &'f mut dyn FnMut(&mut E, [Operand; 2]) -> Option<Operand>;

/// How many times unrolling may repeat any piece of code.
const MAX_COPIES: usize = 16;

impl Emitter<'_, '_> {
    /// A row of an argument's column.
    pub(super) fn input(&mut self, form: &Form, row: ir::Value) -> Operand {
        let mut parts = |forms: &[Form]| forms.iter().map(|form| self.input(form, row)).collect();
        match form {
            Form::Leaf(leaf) => Operand::Input(*leaf, row),
            Form::Record(shape, forms) => Operand::Record(shape.clone(), parts(forms)),
            Form::Array(forms) => Operand::Array(parts(forms)),
            Form::List(starts, items) => {
                let next = self.cursor.ins().iadd_imm_s(row, 1);
                let [start, end] = [row, next].map(|row| self.load_ints(*starts, row));
                let length = self.cursor.ins().isub(end, start);
                Operand::List(List { start, length, items: Form::clone(items) }.into())
            }
        }
    }

    /// Only where `position` is sure to be within the list.
    pub(super) fn list_item(&mut self, list: &List, position: ir::Value) -> Operand {
        let row = self.cursor.ins().iadd(list.start, position);
        self.input(&list.items, row)
    }

    pub(super) fn list_get(&mut self, list: &List, position: i64) -> Option<Operand> {
        let is_there = self.compare_ints(IntCC::SignedGreaterThan, list.length, position);
        let position = self.int(position);
        self.fork(is_there, false, |e| Some(e.list_item(list, position)), |_| Some(Operand::unit()))
    }

    /// A summary of a list, or of one field of its maps, which is read where it lies. Gives `None`,
    /// having emitted nothing, for any other call.
    pub(super) fn summarise(
        &mut self,
        name: &str,
        arguments: &[Operand],
    ) -> Option<Option<Operand>> {
        let summary = Summary::named(name).filter(|summary| summary.columns() == 1)?;
        let [Operand::List(list), given @ ..] = arguments else {
            return None;
        };
        let form = match (&list.items, given) {
            (form, []) => form,
            (Form::Record(shape, fields), [field])
                if let Some(Value::Str(name)) = field.constant() =>
            {
                &fields[shape.index_of(&name)?]
            }
            _ => return None,
        };
        let &Form::Leaf(leaf) = form else { return None };
        self.pass.blueprint.reads_columns = true;
        let span = [list.start, list.length].map(|number| self.of_int(number));
        let result = self.serve(&span, Kinds::ANY, move |request| {
            let (start, length) = (request.index(0)?, request.index(1)?);
            summary.of_rows(&request.leaves[leaf], start..start + length).ok().map(Answer::New)
        });
        Some(result.map(Operand::from))
    }

    /// What `for` goes through: the characters of a string, or else an array as it is.
    pub(super) fn iterable(&mut self, source: Operand, only_text: bool) -> Option<Operand> {
        let is_array = matches!(source, Operand::Array(_) | Operand::List(_))
            || matches!(source.constant(), Some(Value::Array(_)));
        if is_array && !only_text {
            return Some(source);
        }
        let array = self.serve(&[source], Kinds::BOXED, move |request| match request.get(0) {
            Value::Str(text) => Some(Answer::New(text.chars().map(Value::Char).collect())),
            other => (!only_text).then_some(Answer::Part(other)),
        });
        array.map(Operand::from)
    }

    /// Folds `total` through `round` for each item. `site` tells the loop from the others.
    pub(super) fn for_items(
        &mut self,
        site: u64,
        array: &Operand,
        total: Operand,
        round: Round<Self>,
    ) -> Option<Operand> {
        // Known scalars are as quick to read from memory.
        let is_known = |item: &Operand| matches!(item, Operand::Known(_));
        match array {
            Operand::Array(items)
                if self.copies * items.len() <= MAX_COPIES && !items.iter().all(is_known) =>
            {
                self.unroll(items, total, round)
            }
            Operand::List(list) => {
                let count = Count::between(self.int(0), list.length);
                self.count(site, count, total, |e, index, total| {
                    let offered = [e.list_item(list, index), e.of_int(index)];
                    round(e, total, offered)
                })
            }
            _ => {
                let items = self.items(array)?;
                let count = Count::between(self.int(0), items.length);
                self.count(site, count, total, |e, index, total| {
                    let item = e.load_item(items.first, index, items.kinds, FIXED);
                    let offered = [item.into(), e.of_int(index)];
                    round(e, total, offered)
                })
            }
        }
    }

    /// A new array of what `fill` gives to [`Self::push_item`], as it is shown each item of
    /// `source`.
    pub(super) fn build_array(
        &mut self,
        site: u64,
        source: &Operand,
        fill: Fill<Self>,
    ) -> Option<Word> {
        let start =
            self.serve(&[], Kinds::INT, |request| Some(Answer::New(request.stack.len().into())))?;
        self.for_items(site, source, Operand::unit(), &mut |e, _, offered| fill(e, offered))?;
        self.serve(&[start.into()], Kinds::BOXED, |request| {
            let &Value::Int(start) = request.get(0) else { return None };
            Some(Answer::New(request.stack.drain(start as usize..).collect()))
        })
    }

    pub(super) fn push_item(&mut self, item: Operand) -> Option<Operand> {
        let pushed = self.serve(&[item], Kinds::UNIT, |request| {
            request.stack.push(request.get(0).copy());
            Some(Answer::New(Value::Unit))
        });
        pushed.map(|_| Operand::unit())
    }
}
