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
use super::memory::{FIXED, Keep, PLAIN, UNALIGNED, VALUE_BYTES};
use super::operand::{Operand, Word};
use super::parts::Step;
use super::words::{Test, type_for};
use crate::builtins::{copy_item, field_of, item_of, position_in};
use crate::ir::Property;
use crate::native::kinds::{Kinds, address};
use crate::native::plan::Entry;
use crate::native::services::{Answer, Arena};
use crate::native::stores;

/// A part of a value, which is not loaded until it is known what of it is needed.
pub(super) enum Found {
    Operand(Operand),
    At(ir::Value, Borrow),
    /// With its index. How it is found depends on whether it is to be looked into.
    Item(Target, Word),
}

/// Where a value is read from, which may be an item of a packed array.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    /// The address of the number of its variant.
    pub(super) variant: ir::Value,
    /// Its own, if it is boxed. A scalar's bits are at [`PAYLOAD`] from there.
    pub(super) address: ir::Value,
}

impl From<ir::Value> for Spot {
    fn from(address: ir::Value) -> Self {
        Self { variant: address, address }
    }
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
    pub(super) first: Spot,
    /// The bytes from one item's variant to the next, and those between their addresses, if the array
    /// may be packed.
    strides: Option<[ir::Value; 2]>,
    pub(super) length: ir::Value,
    pub(super) kinds: Kinds,
    pub(super) borrow: Borrow,
}

static UNIT: Value = Value::Unit;

impl Emitter<'_, '_> {
    pub(super) fn settle(&mut self, found: Found) -> Option<Operand> {
        Some(match self.locate(found, Kinds::ANY)? {
            Ok((spot, borrow)) => self.load(spot, Kinds::ANY, borrow).into(),
            Err(operand) => operand,
        })
    }

    /// Where to load a value from that is likely to be of some kinds, unless it is an operand already.
    pub(super) fn locate(
        &mut self,
        found: Found,
        likely: Kinds,
    ) -> Option<Result<(Spot, Borrow), Operand>> {
        Some(match found {
            Found::Operand(operand) => Err(operand),
            Found::At(address, borrow) => Ok((address.into(), borrow)),
            Found::Item(target, index) => {
                Ok(self.item_in(target, index, self.may_be_packed(likely))?)
            }
        })
    }

    /// The value at an address, which is of these kinds.
    pub(super) fn load(&mut self, spot: impl Into<Spot>, kinds: Kinds, borrow: Borrow) -> Word {
        self.load_with(UNALIGNED, spot, kinds, borrow)
    }

    pub(super) fn load_with(
        &mut self,
        flags: MemFlagsData,
        spot: impl Into<Spot>,
        kinds: Kinds,
        borrow: Borrow,
    ) -> Word {
        let (Spot { variant, address }, mut tag) = (spot.into(), self.tag(kinds));
        let mut bits = match kinds {
            Kinds::BOXED => address,
            _ => self.cursor.ins().load(type_for(kinds), flags, address, PAYLOAD),
        };
        if !kinds.is_single() {
            tag = self.cursor.ins().load(I8, flags, variant, 0);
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
            Found::Item(target, index) => {
                let (spot, borrow) = self.item_in(target, index, false)?;
                Word { borrow, ..self.single(Kinds::BOXED, spot.address) }
            }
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

    pub(super) fn read_word(&mut self, address: ir::Value, offset: i32) -> ir::Value {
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

    /// With `is_owned`, no other value may share the array. It goes to `packed` for a packed one.
    fn quick_item(
        &mut self,
        array: ir::Value,
        index: Word,
        is_owned: bool,
        [packed, slow]: [Block; 2],
    ) -> ir::Value {
        let (is_int, is_array) = (self.is(index, Kinds::INT), self.is_variant(array, ARRAY));
        self.guard(is_int, slow);
        self.guard(is_array, slow);
        let first = self.first_value(array, packed);
        let (index, length) = (self.convert(index.bits, I64), self.read_word(array, ARRAY_LENGTH));
        let is_within = self.cursor.ins().icmp(IntCC::UnsignedLessThan, index, length);
        self.guard(Test::Flag(is_within), slow);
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

    pub(super) fn guard_owner(&mut self, address: ir::Value, offset: i32, slow: Block) {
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

    /// Without `reads_packed`, it gives the address of a whole value.
    fn item_in(
        &mut self,
        target: Target,
        index: Word,
        reads_packed: bool,
    ) -> Option<(Spot, Borrow)> {
        let keep = self.keeping();
        let borrow = target.word.borrow.or(keep.borrow()).within();
        let slow = |e: &mut Self| {
            e.serve_address(&[target.word.into(), index.into()], keep, |mut request| {
                let (target, index) = (request.get(0), request.get(1));
                match (item_of(target, index), request.machine()) {
                    (Some(item), _) => Some(Answer::Part(item)),
                    (None, Some(machine)) => machine.item(target, index).ok().map(Answer::New),
                    (None, None) => copy_item(target, index).map(Answer::New),
                }
            })
        };
        if !index.kinds.meets(Kinds::INT) {
            return slow(self).map(|address| (address.into(), borrow));
        } else if !reads_packed {
            let quick = |e: &mut Self, slow| e.quick_item(target.address, index, false, [slow; 2]);
            return self.quickly(quick, slow).map(|address| (address.into(), borrow));
        }
        self.commit();
        let (packed, otherwise) = (self.new_block(), self.new_block());
        let (done, found) = self.block_with(&[I64; 2]);
        let address = self.quick_item(target.address, index, false, [packed, otherwise]);
        self.jump(done, &[address; 2]);
        self.enter(packed);
        let index = self.convert(index.bits, I64);
        let spot = self.packed_item(target.address, index, otherwise);
        self.jump(done, &[spot.variant, spot.address]);
        self.cursor.func.layout.set_cold(otherwise);
        self.enter(otherwise);
        slow(self).inspect(|&address| self.jump(done, &[address; 2]));
        self.enter(done);
        self.path.failure = None;
        Some((Spot { variant: found[0], address: found[1] }, borrow))
    }

    /// The length of an array, or else what `otherwise` gives.
    pub(super) fn length_in(
        &mut self,
        target: Target,
        otherwise: impl FnOnce(&mut Self) -> Option<Operand>,
    ) -> Option<Operand> {
        let is_array = self.is_variant(target.address, ARRAY);
        let length = |e: &mut Self| {
            let (first, packed) =
                (e.read_word(target.address, PAYLOAD), e.read_word(target.address, PACKED));
            // One load serves both ways in which an array is held.
            let packed = e.cursor.ins().iadd_imm_s(packed, i64::from(PACKED_LENGTH - ARRAY_LENGTH));
            let holder = e.cursor.ins().select(first, target.address, packed);
            let length = e.read_word(holder, ARRAY_LENGTH);
            Some(e.of_int(length))
        };
        self.fork(is_array, false, length, otherwise)
    }

    /// Gives the row up if the operand is no array.
    pub(super) fn items(&mut self, array: &Operand) -> Option<Items> {
        if let Some(Value::Array(items)) = array.constant() {
            let kinds = items.iter().fold(Kinds::NONE, |all, item| all | Kinds::of(item));
            let view = Items {
                first: self.entry(Entry::Constant(address(items.as_ptr()))).into(),
                strides: None,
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
        let (kinds, borrow) = (Kinds::ANY, word.borrow.within());
        let packed = if self.is_cell() { self.new_block() } else { self.bailout };
        let (first, length) =
            (self.first_value(address, packed), self.read_word(address, ARRAY_LENGTH));
        if !self.is_cell() {
            return Some(Items { first: first.into(), strides: None, length, kinds, borrow });
        }
        let ((done, found), stride) = (self.block_with(&[I64; 5]), self.int(VALUE_BYTES.into()));
        self.jump(done, &[first, first, stride, stride, length]);
        self.enter(packed);
        let packed = self.read_word(address, PACKED);
        let [length, shift] = [PACKED_LENGTH, PACKED_SHIFT].map(|at| self.read_word(packed, at));
        let (first, none, one) = (self.first_packed(packed), self.int(0), self.int(1));
        let stride = self.cursor.ins().ishl(one, shift);
        self.jump(done, &[first.variant, first.address, none, stride, length]);
        self.enter(done);
        let first = Spot { variant: found[0], address: found[1] };
        Some(Items { first, strides: Some([found[2], found[3]]), length: found[4], kinds, borrow })
    }

    /// Only where `index` is sure to be within the array.
    pub(super) fn load_item(&mut self, items: Items, index: ir::Value) -> Word {
        let Some(strides) = items.strides else {
            let is_fixed = items.borrow == Borrow::LASTING && !self.is_recursive;
            let (flags, address) = (
                if is_fixed { FIXED } else { PLAIN },
                self.element(items.first.address, index, VALUE_BYTES),
            );
            return self.load_with(flags, address, items.kinds, items.borrow);
        };
        let [variant, address] = strides.map(|stride| self.cursor.ins().imul(index, stride));
        let spot = Spot {
            variant: self.cursor.ins().iadd(items.first.variant, variant),
            address: self.cursor.ins().iadd(items.first.address, address),
        };
        self.load(spot, items.kinds, items.borrow)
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
                    true => {
                        self.quickly(|e, slow| e.quick_item(whole, index, true, [slow; 2]), slow)
                    }
                    false => slow(self),
                }
            }
        }
    }

    /// Gives the row up unless there is an array at the address.
    pub(super) fn push_to(&mut self, array: ir::Value, item: Word) -> Option<()> {
        let push = if self.is_cell() { stores::push::<true> } else { stores::push::<false> };
        self.commit();
        if item.kinds == Kinds::BOXED {
            return self.call_store(push as *const (), array, item);
        }
        let (slow, done) = (self.new_block(), self.new_block());
        let packed = if self.may_be_packed(item.kinds) { self.new_block() } else { slow };
        let tests = [self.is(item, item.kinds - Kinds::BOXED), self.is_variant(array, ARRAY)];
        tests.into_iter().for_each(|test| self.guard(test, slow));
        let (first, length) =
            (self.first_value(array, packed), self.read_word(array, ARRAY_LENGTH));
        let has_header = self.compare_ints(IntCC::NotEqual, length, 0);
        self.guard(has_header, slow);
        let capacity = self.read_word(first, ARRAY_CAPACITY);
        let has_room = self.cursor.ins().icmp(IntCC::UnsignedLessThan, length, capacity);
        self.guard(Test::Flag(has_room), slow);
        self.guard_owner(first, ARRAY_OWNERS, slow);
        let (place, longer) =
            (self.element(first, length, VALUE_BYTES), self.cursor.ins().iadd_imm_s(length, 1));
        self.write_scalar(place, item, true);
        self.cursor.ins().store(PLAIN, longer, array, ARRAY_LENGTH);
        self.jump(done, &[]);
        if packed != slow {
            self.enter(packed);
            self.push_packed(array, item, done, slow);
        }
        self.cursor.func.layout.set_cold(slow);
        self.enter(slow);
        self.call_store(push as *const (), array, item).inspect(|()| self.jump(done, &[]));
        self.enter(done);
        Some(())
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
