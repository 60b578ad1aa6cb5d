//! Going through the items of an array, wherever they are held.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use rhaisin_summary::Summary;
use rhaisin_value::{Array, Value};

use super::Emitter;
use super::heap::{Found, Items};
use super::loops::Count;
use super::memory::Keep;
use super::operand::{List, Operand, Word};
use crate::ir::Expr;
use crate::native::kinds::Kinds;
use crate::native::plan::Form;
use crate::native::services::{Answer, Request, Service};

/// Gives the next total for a total, an item of each array, and their index.
pub(super) type Round<'r, E, const N: usize> =
    &'r mut dyn FnMut(&mut E, Operand, [Operand; N], Operand) -> Option<Operand>;

/// As a [`Round`], with the address of the array that is being built in place of a total.
type Fill<'f, E, const N: usize> =
    &'f mut dyn FnMut(&mut E, ir::Value, [Operand; N], Operand) -> Option<Operand>;

/// How many times unrolling may repeat any piece of code, and how many nodes of short code in all.
const MAX_COPIES: usize = 16;
const MAX_UNROLLED_NODES: usize = 4000;

/// An array whose length is known only when the code runs.
pub(super) enum Series {
    List(std::rc::Rc<List>),
    Memory(Items),
}

impl Series {
    pub(super) fn length(&self) -> ir::Value {
        match self {
            Self::List(list) => list.length,
            Self::Memory(items) => items.length,
        }
    }
}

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
            summary
                .of_rows(&request.arena.leaves[leaf], start..start + length)
                .ok()
                .map(Answer::New)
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
        let (word, keep) = (self.word(&source)?, self.keeping());
        let address =
            self.serve_address(&[word.into()], keep, move |request| match request.get(0) {
                Value::Str(text) => Some(Answer::New(text.chars().map(Value::Char).collect())),
                other => (!only_text).then_some(Answer::Part(other)),
            })?;
        self.target(Found::At(address, word.borrow.or(keep.borrow()).within()))
            .map(|t| t.word.into())
    }

    pub(super) fn series(&mut self, array: &Operand) -> Option<Series> {
        match array {
            Operand::List(list) => Some(Series::List(list.clone())),
            _ => self.items(array).map(Series::Memory),
        }
    }

    /// Only where `index` is sure to be within the series.
    pub(super) fn series_item(&mut self, series: &Series, index: ir::Value) -> Operand {
        match series {
            Series::List(list) => self.list_item(list, index),
            Series::Memory(items) => self.load_item(*items, index).into(),
        }
    }

    pub(super) fn can_unroll(&self, count: usize, body: &Expr) -> bool {
        let mut nodes = 0;
        body.clone().visit_mut(&mut |expr| {
            nodes += match expr {
                Expr::Routine(_)
                | Expr::Call(_)
                | Expr::While(_)
                | Expr::For(_)
                | Expr::Each(_) => 40,
                _ => 1,
            }
        });
        let copies = self.copies * count;
        copies <= MAX_COPIES || !self.is_cell() && copies * nodes <= MAX_UNROLLED_NODES
    }

    /// Folds `total` through `round` for each place that all the arrays have. `site` tells the loop
    /// from the others, and `body` how long its code is.
    pub(super) fn for_items<const N: usize>(
        &mut self,
        site: u64,
        arrays: [&Operand; N],
        body: &Expr,
        total: Operand,
        round: Round<Self, N>,
    ) -> Option<Operand> {
        // Known scalars are as quick to read from memory.
        let is_known = |item: &Operand| matches!(item, Operand::Known(_));
        match arrays[..] {
            [Operand::Array(items)]
                if !items.iter().all(is_known) && self.can_unroll(items.len(), body) =>
            {
                self.unroll([&items[..]; N], total, round)
            }
            _ => self.go_through(site, arrays, total, round),
        }
    }

    /// Emits `round` once for each place. The value is the last total, unless the loop is left.
    pub(super) fn unroll<const N: usize>(
        &mut self,
        arrays: [&[Operand]; N],
        total: Operand,
        round: Round<Self, N>,
    ) -> Option<Operand> {
        let (count, outer_copies) = (arrays.iter().map(|items| items.len()).min()?, self.copies);
        let slot = self.temporary(total);
        // A round may change what the later items borrow from.
        let items =
            arrays.map(|items| Vec::from_iter(items.iter().map(|i| self.temporary(i.clone()))));
        self.copies *= count.max(1);
        self.open_loop(false);
        let end = (0..count).try_for_each(|index| {
            self.check_size()?;
            let (offered, index) = (items.each_ref().map(|i| self.slot(i[index])), index.into());
            let next =
                self.scoped(|e| round(e, e.slot(slot), offered, Operand::literal(&index)))?;
            self.set_variable(slot, next)
        });
        end.and_then(|()| self.leave(self.slot(slot)));
        self.copies = outer_copies;
        let result = self.close_loop()?;
        self.path.slots.truncate(slot);
        Some(result)
    }

    fn go_through<const N: usize>(
        &mut self,
        site: u64,
        arrays: [&Operand; N],
        total: Operand,
        round: Round<Self, N>,
    ) -> Option<Operand> {
        let (first, mut all) = (self.path.slots.len(), Vec::new());
        for array in arrays {
            // If a round changes the array, this slot's copy keeps the items where they are.
            let is_built = array.parts().is_some() && array.constant().is_none();
            let array = if is_built { self.word(array)?.into() } else { array.clone() };
            all.push(self.series(&array)?);
            self.temporary(array);
        }
        let length = all.iter().map(Series::length).reduce(|a, b| self.cursor.ins().smin(a, b))?;
        let count = Count::between(self.int(0), length);
        let result = self.count(site, count, total, |e, index, total| {
            let offered = std::array::from_fn(|array| e.series_item(&all[array], index));
            let index = e.of_int(index);
            round(e, total, offered, index)
        })?;
        self.path.slots.truncate(first);
        Some(result)
    }

    /// A new array of what `fill` gives to [`Self::push_item`], as it is shown the items at each place.
    /// With `is_full`, it gives one for each.
    pub(super) fn build_array<const N: usize>(
        &mut self,
        site: u64,
        sources: [&Operand; N],
        is_full: bool,
        fill: Fill<Self, N>,
    ) -> Option<Word> {
        fn serve<'v>(mut request: Request<'v, '_>) -> Option<Answer<'v>> {
            let capacity = match request.get(0) {
                Value::Array(items) => items.len(),
                _ => request.index(0)?,
            };
            let array = request.machine().map(|machine| machine.new_array(capacity));
            Some(Answer::New(array.unwrap_or_else(|| Array::with_capacity(capacity)).into()))
        }
        let capacity = match sources[0] {
            _ if !is_full => Operand::literal(&0_i64.into()),
            Operand::List(list) => self.of_int(list.length),
            Operand::Array(items) => Operand::literal(&items.len().into()),
            other => other.clone(),
        };
        let service = Service { serve, answers: Kinds::BOXED };
        let array = self.serve_in(Keep::Home, None, &[capacity], service)?;
        let round = &mut |e: &mut Self, _, items, index| fill(e, array.bits, items, index);
        self.go_through(site, sources, Operand::unit(), round).map(|_| array)
    }

    pub(super) fn push_item(&mut self, array: ir::Value, item: &Operand) -> Option<Operand> {
        let item = self.word(item)?;
        self.push_to(array, item).map(|()| Operand::unit())
    }
}
