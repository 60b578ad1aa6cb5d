//! Reading and reaching into the arrays and maps that lie in memory.
//!
//! Each access has a quick way in a few instructions, and calls a service for all else.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self, Block, InstBuilder, MemFlagsData};
use rhaisin_value::layout::*;
use rhaisin_value::{FieldName, Record, Value};

use super::Emitter;
use super::homes::Borrow;
use super::memory::{FIXED, Keep, PLAIN, VALUE_BYTES};
use super::operand::{Operand, Word};
use super::parts::Step;
use super::words::{Test, type_for};
use crate::builtins::{self, field_of, item_of, position_in};
use crate::ir::Property;
use crate::native::kinds::{Kinds, address};
use crate::native::plan::Entry;
use crate::native::services::{Answer, Arena};
use crate::native::stores;

/// A part of a value, which is not loaded until it is known what of it is needed.
pub(super) enum Found {
    Operand(Operand),
    At(ir::Value, Borrow),
}

/// A value to look into.
#[derive(Clone, Copy)]
pub(super) struct Target {
    /// That of a value with the same variant, if it is boxed, and else of any scalar.
    address: ir::Value,
    /// As a service takes it.
    pub(super) word: Word,
}

/// The items of an array in memory.
#[derive(Clone, Copy)]
pub(super) struct Items {
    pub(super) first: ir::Value,
    pub(super) length: ir::Value,
    pub(super) kinds: Kinds,
    pub(super) borrow: Borrow,
}

static UNIT: Value = Value::Unit;

impl Emitter<'_, '_> {
    pub(super) fn settle(&mut self, found: Found) -> Operand {
        match found {
            Found::Operand(operand) => operand,
            Found::At(address, borrow) => self.load(address, Kinds::ANY, borrow).into(),
        }
    }

    /// The value at an address, which is of these kinds.
    pub(super) fn load(&mut self, address: ir::Value, kinds: Kinds, borrow: Borrow) -> Word {
        self.load_with(PLAIN, address, kinds, borrow)
    }

    pub(super) fn load_with(
        &mut self,
        flags: MemFlagsData,
        address: ir::Value,
        kinds: Kinds,
        borrow: Borrow,
    ) -> Word {
        let mut tag = self.tag(kinds);
        let mut bits = match kinds {
            Kinds::BOXED => address,
            _ => self.cursor.ins().load(type_for(kinds), flags, address, PAYLOAD),
        };
        if !kinds.is_single() {
            tag = self.cursor.ins().load(I8, flags, address, 0);
        }
        if !kinds.is_single() && kinds.meets(Kinds::BOXED) {
            let boxed = self.tag(Kinds::BOXED);
            let is_boxed = self.cursor.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, tag, boxed);
            tag = self.cursor.ins().select(is_boxed, boxed, tag);
            bits = self.cursor.ins().select(is_boxed, address, bits);
        }
        self.as_kinds(Word { kinds, tag, bits, borrow }, kinds)
    }

    pub(super) fn target(&mut self, found: Found) -> Option<Target> {
        let word = match found {
            // A service reads a scalar at an address as it does any other value.
            Found::At(address, borrow) => Word { borrow, ..self.single(Kinds::BOXED, address) },
            Found::Operand(operand) => self.word(&operand)?,
        };
        self.commit();
        let (is_boxed, bits) = (self.is(word, Kinds::BOXED), self.convert(word.bits, I64));
        let address = match is_boxed {
            Test::Fixed(true) => bits,
            _ => {
                let (is_boxed, unit) = (self.flag(is_boxed), self.int(address(&UNIT) as i64));
                self.cursor.ins().select(is_boxed, bits, unit)
            }
        };
        Some(Target { address, word })
    }

    pub(super) fn is_variant(&mut self, address: ir::Value, variant: i64) -> Test {
        let found = self.read_word(address, 0);
        self.compare_ints(IntCC::Equal, found, variant)
    }

    fn read_word(&mut self, address: ir::Value, offset: i32) -> ir::Value {
        self.cursor.ins().load(I64, PLAIN, address, offset)
    }

    /// Goes to another block unless the test holds.
    pub(super) fn guard(&mut self, test: Test, otherwise: Block) {
        if !matches!(test, Test::Fixed(true)) {
            let (flag, next) = (self.flag(test), self.new_block());
            self.cursor.ins().brif(flag, next, &[], otherwise, &[]);
            self.enter(next);
        }
    }

    /// Both ways give an address. `quick` goes to the block that it is given if it cannot.
    fn quickly(
        &mut self,
        quick: impl FnOnce(&mut Self, Block) -> ir::Value,
        slow: impl FnOnce(&mut Self) -> Option<ir::Value>,
    ) -> Option<ir::Value> {
        self.commit();
        let (otherwise, (done, result)) = (self.new_block(), self.block_with(&[I64]));
        self.cursor.func.layout.set_cold(otherwise);
        let address = quick(self, otherwise);
        self.jump(done, &[address]);
        self.enter(otherwise);
        if let Some(address) = slow(self) {
            self.jump(done, &[address]);
        }
        self.enter(done);
        self.path.failure = None;
        Some(result[0])
    }

    /// With `is_owned`, no other value may share the array.
    fn quick_item(
        &mut self,
        array: ir::Value,
        index: Word,
        is_owned: bool,
        slow: Block,
    ) -> ir::Value {
        let (is_int, is_array) = (self.is(index, Kinds::INT), self.is_variant(array, ARRAY));
        self.guard(is_int, slow);
        self.guard(is_array, slow);
        let (index, length) = (self.convert(index.bits, I64), self.read_word(array, ARRAY_LENGTH));
        let is_within = self.cursor.ins().icmp(IntCC::UnsignedLessThan, index, length);
        self.guard(Test::Flag(is_within), slow);
        let first = self.read_word(array, PAYLOAD);
        if is_owned {
            self.guard_owner(first, ARRAY_OWNERS, slow);
        }
        self.element(first, index, VALUE_BYTES)
    }

    fn quick_field(
        &mut self,
        record: ir::Value,
        site: usize,
        is_owned: bool,
        slow: Block,
    ) -> ir::Value {
        let is_record = self.is_variant(record, RECORD);
        self.guard(is_record, slow);
        let (fields, known) = (self.read_word(record, PAYLOAD), self.entry(Entry::Fields));
        let shape = self.read_word(fields, RECORD_SHAPE);
        let (id, last_id) =
            (self.read_word(shape, SHAPE_ID), self.read_word(known, 16 * site as i32));
        let is_same = self.cursor.ins().icmp(IntCC::Equal, id, last_id);
        self.guard(Test::Flag(is_same), slow);
        if is_owned {
            self.guard_owner(fields, RECORD_OWNERS, slow);
        }
        let (room, many) =
            (self.read_word(fields, RECORD_ROOM), self.read_word(fields, RECORD_MANY));
        let few = self.cursor.ins().iadd_imm_s(fields, i64::from(RECORD_FEW));
        let (first, offset) = (
            self.cursor.ins().select(room, many, few),
            self.read_word(known, 16 * site as i32 + 8),
        );
        self.cursor.ins().iadd(first, offset)
    }

    fn guard_owner(&mut self, address: ir::Value, offset: i32, slow: Block) {
        let count = self.cursor.ins().iadd_imm_s(address, i64::from(offset));
        let owners = self.cursor.ins().atomic_load(I64, PLAIN, count);
        let is_alone = self.compare_ints(IntCC::Equal, owners, 1);
        self.guard(is_alone, slow);
    }

    fn new_field_site(&mut self) -> usize {
        self.pass.blueprint.fields += 1;
        self.pass.blueprint.fields - 1
    }

    pub(super) fn field_in(&mut self, target: Target, property: &Property) -> Option<Found> {
        let (site, property) = (self.new_field_site(), property.clone());
        let slow = |e: &mut Self| {
            let sides = [target.word.into()];
            e.serve_address(&sides, Keep::Arena, move |mut request| match request.get(0) {
                whole @ Value::Record(record) => {
                    find_field(request.arena, site, record, &property.name);
                    field_of(whole, &property.name).map(Answer::Part)
                }
                other => match request.machine() {
                    Some(machine) => machine.read_native(&property.getter, other, &[]).ok(),
                    None => property.getter.read(other, &[]),
                }
                .map(Answer::New),
            })
        };
        let address =
            self.quickly(|e, slow| e.quick_field(target.address, site, false, slow), slow)?;
        Some(Found::At(address, target.word.borrow.within()))
    }

    pub(super) fn item_in(&mut self, target: Target, index: &Operand) -> Option<Found> {
        let (index, keep) = (self.word(index)?, self.keeping());
        let slow = |e: &mut Self| {
            e.serve_address(&[target.word.into(), index.into()], keep, |mut request| {
                match (request.get(0), request.get(1)) {
                    (Value::Str(text), index) => builtins::index_text(text, index).map(Answer::New),
                    (target, index) if let Some(item) = item_of(target, index) => {
                        Some(Answer::Part(item))
                    }
                    (target, index) => request.machine()?.item(target, index).ok().map(Answer::New),
                }
            })
        };
        let address = match index.kinds.meets(Kinds::INT) {
            true => {
                self.quickly(|e, slow| e.quick_item(target.address, index, false, slow), slow)?
            }
            false => slow(self)?,
        };
        Some(Found::At(address, target.word.borrow.or(keep.borrow()).within()))
    }

    /// The length of an array, or else what `otherwise` gives.
    pub(super) fn length_in(
        &mut self,
        target: Target,
        otherwise: impl FnOnce(&mut Self) -> Option<Operand>,
    ) -> Option<Operand> {
        let is_array = self.is_variant(target.address, ARRAY);
        let length =
            |e: &mut Self| Some(e.read_word(target.address, ARRAY_LENGTH)).map(|n| e.of_int(n));
        self.fork(is_array, false, length, otherwise)
    }

    /// Gives the row up if the operand is no array.
    pub(super) fn items(&mut self, array: &Operand) -> Option<Items> {
        if let Some(Value::Array(items)) = array.constant() {
            let kinds = items.iter().fold(Kinds::NONE, |all, item| all | Kinds::of(item));
            let view = Items {
                first: self.entry(Entry::Constant(address(items.as_ptr()))),
                length: self.entry(Entry::Constant(items.len() as u64)),
                kinds: if items.is_empty() { Kinds::UNIT } else { kinds },
                borrow: Borrow::LASTING,
            };
            self.pass.blueprint.kept.push(std::sync::Arc::new(items));
            return Some(view);
        }
        let Target { address, word } = self.target(Found::Operand(array.clone()))?;
        let is_array = self.is_variant(address, ARRAY);
        self.require(is_array)?;
        self.commit();
        let [first, length] = [PAYLOAD, ARRAY_LENGTH].map(|offset| self.read_word(address, offset));
        Some(Items { first, length, kinds: Kinds::ANY, borrow: word.borrow.within() })
    }

    /// Only where `index` is sure to be within the array.
    pub(super) fn load_item(&mut self, items: Items, index: ir::Value) -> Word {
        let flags =
            if items.borrow == Borrow::LASTING && !self.is_recursive { FIXED } else { PLAIN };
        let address = self.element(items.first, index, VALUE_BYTES);
        self.load_with(flags, address, items.kinds, items.borrow)
    }

    /// The address of a part, in a copy of the whole if another value shares that. With `adds`, a
    /// missing field is made.
    pub(super) fn reach(&mut self, whole: ir::Value, step: &Step, adds: bool) -> Option<ir::Value> {
        match step {
            Step::Field(property) => {
                let (site, name) = (self.new_field_site(), property.name.clone());
                let slow = |e: &mut Self| {
                    let place = e.serve_change(whole, &[], Kinds::INT, move |request| {
                        let Value::Record(record) = request.target? else { return None };
                        Some(Answer::Place(match find_field(request.arena, site, record, &name) {
                            Some(index) => &mut record.values_mut()[index],
                            None => adds.then(|| request.arena.growths[site].add(record, &name))?,
                        }))
                    });
                    place.map(|place| place.bits)
                };
                self.quickly(|e, slow| e.quick_field(whole, site, true, slow), slow)
            }
            Step::Index(index) => {
                let index = self.word(index)?;
                let slow = |e: &mut Self| {
                    let place =
                        e.serve_change(whole, &[index.into()], Kinds::INT, move |request| {
                            let index = request.get(0);
                            reach_item(request.target?, index, adds).map(Answer::Place)
                        });
                    place.map(|place| place.bits)
                };
                match index.kinds.meets(Kinds::INT) {
                    true => self.quickly(|e, slow| e.quick_item(whole, index, true, slow), slow),
                    false => slow(self),
                }
            }
        }
    }

    /// Gives the row up unless there is an array at the address.
    pub(super) fn push_to(&mut self, array: ir::Value, item: Word) -> Option<()> {
        let slow =
            |e: &mut Self| e.call_store(stores::push as *const (), array, item).map(|()| array);
        self.commit();
        if item.kinds == Kinds::BOXED {
            return slow(self).map(drop);
        }
        let quick = |e: &mut Self, slow| {
            let (is_scalar, is_array) =
                (e.is(item, item.kinds - Kinds::BOXED), e.is_variant(array, ARRAY));
            e.guard(is_scalar, slow);
            e.guard(is_array, slow);
            let (first, length) = (e.read_word(array, PAYLOAD), e.read_word(array, ARRAY_LENGTH));
            let has_header = e.compare_ints(IntCC::NotEqual, length, 0);
            e.guard(has_header, slow);
            let capacity = e.read_word(first, ARRAY_CAPACITY);
            let has_room = e.cursor.ins().icmp(IntCC::UnsignedLessThan, length, capacity);
            e.guard(Test::Flag(has_room), slow);
            e.guard_owner(first, ARRAY_OWNERS, slow);
            let (place, longer) =
                (e.element(first, length, VALUE_BYTES), e.cursor.ins().iadd_imm_s(length, 1));
            e.write_scalar(place, item, true);
            e.cursor.ins().store(PLAIN, longer, array, ARRAY_LENGTH);
            array
        };
        self.quickly(quick, slow).map(drop)
    }
}

/// Also notes the place, for the next map of this shape.
fn find_field(arena: &mut Arena, site: usize, record: &Record, name: &FieldName) -> Option<usize> {
    let index = name.index_in(record.shape())?;
    arena.fields[site] = [record.shape().id(), (index * size_of::<Value>()) as u64];
    Some(index)
}

#[inline]
fn reach_item<'v>(whole: &'v mut Value, index: &Value, adds: bool) -> Option<&'v mut Value> {
    match (whole, index) {
        (Value::Array(items), Value::Int(index)) => {
            position_in(items.len(), *index).map(|index| &mut items.make_mut()[index])
        }
        (Value::Record(record), Value::Str(name)) => {
            (adds || record.shape().contains(name)).then(|| record.entry(name))
        }
        _ => None,
    }
}
