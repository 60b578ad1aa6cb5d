//! Reading the rows of the arguments' columns.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use rhaisin_value::{Column, Text, Value, power_of_ten};

use super::Emitter;
use super::homes::Borrow;
use super::memory::{ANYWHERE, FIXED, VALUE_BYTES};
use super::operand::{Operand, Word};
use super::words::{Test, type_for};
use crate::ColumnFunction;
use crate::builtins::BinaryOp;
use crate::ir::Native;
use crate::native::computed::{Computed, join_texts};
use crate::native::kinds::Kinds;
use crate::native::leaf::{Encoding, LeafType};
use crate::native::lookup::{Function, Lookup, NO_RESULT, TextTest};
use crate::native::plan::{Entry, Part};
use crate::native::services::Answer;

impl Emitter<'_, '_> {
    pub(super) fn leaf_type(&mut self, leaf: usize) -> LeafType {
        let (found, reads) = (LeafType::of(self.leaf(leaf)), &mut self.pass.blueprint.reads);
        if !reads.contains(&(leaf, found)) {
            reads.push((leaf, found));
        }
        found
    }

    fn leaf(&self, leaf: usize) -> &Column {
        let given = self.pass.spec.leaves;
        given.get(leaf).copied().unwrap_or_else(|| &self.pass.computed[leaf - given.len()])
    }

    /// A call on text in columns that can be made for a whole batch, as a leaf of its results. Gives
    /// `None`, having emitted nothing, for any other.
    pub(super) fn read_by_column(
        &mut self,
        function: &Native,
        arguments: &[Operand],
    ) -> Option<Operand> {
        self.by_column(function.library.by_column?, function.library.null_places > 0, arguments)
    }

    /// As [`Self::read_by_column`], for `+`.
    pub(super) fn join_by_column(&mut self, sides: &[Operand; 2]) -> Option<Operand> {
        let places: &[usize] = match sides.each_ref().map(Operand::constant) {
            [None, Some(Value::Str(_))] => &[0],
            [Some(Value::Str(_)), None] => &[1],
            _ => &[0, 1],
        };
        self.by_column((places, join_texts), self.program.passes_nulls, sides)
    }

    fn by_column(
        &mut self,
        (places, run): (&[usize], ColumnFunction),
        passes_nulls: bool,
        arguments: &[Operand],
    ) -> Option<Operand> {
        (!self.is_fold()).then_some(())?;
        let inputs = places.iter().map(|&place| self.text_input(&arguments[place]));
        let inputs = inputs.collect::<Option<Vec<_>>>()?;
        let row = inputs[0].1;
        inputs
            .iter()
            .all(|input| input.1 == row && (passes_nulls || !input.2.has_nulls))
            .then_some(())?;
        let constant = |(place, argument): (usize, &Operand)| match places.contains(&place) {
            true => Some(Value::Unit),
            false => argument.constant(),
        };
        let given = arguments.iter().enumerate().map(constant).collect::<Option<_>>()?;
        let mut call = Computed::new(run, inputs.iter().map(|input| input.0).collect(), given);
        let column = call.column(|leaf| self.leaf(leaf));
        call.succeeds = column.is_some();
        let leaf = self.pass.spec.leaves.len() + self.pass.computed.len();
        let result = call.succeeds.then_some(Operand::Input(leaf, row));
        self.pass.computed.push(column.unwrap_or_default());
        self.pass.blueprint.computed.push(call);
        result
    }

    /// Whether text in a column is not `()`, which can be told without loading it.
    pub(super) fn text_validity(&mut self, operand: &Operand) -> Option<Test> {
        let (leaf, row, _) = self.text_input(operand).filter(|(.., found)| found.has_nulls)?;
        Some(Test::Flag(self.load_bit(Part::Validity(leaf), row)))
    }

    pub(super) fn load_leaf(&mut self, leaf: usize, row: ir::Value) -> Option<Word> {
        let found = self.leaf_type(leaf);
        let kinds = found.kinds();
        let bits = match found.encoding {
            Encoding::Values => {
                let values = self.entry(Entry::Address(Part::Values(leaf)));
                let address = self.element(values, row, VALUE_BYTES);
                return Some(self.load_with(self.access(row), address, kinds, Borrow::LASTING));
            }
            Encoding::Dictionary | Encoding::Dates => {
                return self.look_up(leaf, row, kinds, |value| Some(value.clone()));
            }
            Encoding::Texts | Encoding::Times => {
                let (row, _) = (self.of_int(row), self.pass.blueprint.reads_columns = true);
                return self.serve(&[row], kinds, move |request| {
                    Some(Answer::New(request.arena.leaves[leaf].get(request.index(0)?)))
                });
            }
            Encoding::Nulls => self.int(0),
            Encoding::Bools => self.load_bit(Part::Values(leaf), row),
            Encoding::Ints | Encoding::Floats => {
                self.load_slot(Entry::Address(Part::Values(leaf)), type_for(kinds), row)
            }
            Encoding::Decimals(scale) => {
                let units = self.load_ints(leaf, row);
                let units = self.cursor.ins().fcvt_from_sint(F64, units);
                let divisor = self.cursor.ins().f64const(power_of_ten(scale));
                self.cursor.ins().fdiv(units, divisor)
            }
        };
        if kinds.is_single() {
            return Some(self.single(kinds, bits));
        }
        let is_valid = self.load_bit(Part::Validity(leaf), row);
        let [present, unit] = [kinds - Kinds::UNIT, Kinds::UNIT].map(|kind| self.tag(kind));
        let tag = self.cursor.ins().select(is_valid, present, unit);
        Some(Word { kinds, tag, bits, borrow: Borrow::LASTING })
    }

    /// One of some numbers that are all in the same row of their leaves. Gives `None`, having emitted
    /// nothing, for any other items.
    pub(super) fn load_among(&mut self, items: &[Operand], position: ir::Value) -> Option<Word> {
        let &Operand::Input(first, row) = items.first()? else { return None };
        let found = self.leaf_type(first);
        let leaf = |item: &Operand| match *item {
            Operand::Input(leaf, own) if own == row && self.leaf_type(leaf) == found => Some(leaf),
            _ => None,
        };
        let leaves = items.iter().map(leaf).collect::<Option<Vec<_>>>()?;
        (matches!(found.encoding, Encoding::Ints | Encoding::Floats) && !found.has_nulls)
            .then_some(())?;
        let table = &mut self.pass.blueprint.table;
        let offset = 8 * table.len() as i32;
        table.extend(leaves.into_iter().map(|leaf| Entry::Address(Part::Values(leaf))));
        let entry = self.element(self.parameters[0], position, 8);
        let values = self.cursor.ins().load(I64, FIXED, entry, offset);
        let place = self.element(values, row, 8);
        let bits = self.cursor.ins().load(type_for(found.kinds()), FIXED, place, 0);
        Some(self.single(found.kinds(), bits))
    }

    /// For a leaf whose slots are integers, whatever they stand for.
    pub(super) fn load_ints(&mut self, leaf: usize, row: ir::Value) -> ir::Value {
        self.leaf_type(leaf);
        self.load_slot(Entry::Address(Part::Values(leaf)), I64, row)
    }

    /// Only the kernel's own row is sure to exist wherever its address can be computed.
    fn access(&self, row: ir::Value) -> MemFlagsData {
        if row == self.row { ANYWHERE } else { FIXED }
    }

    fn load_slot(&mut self, list: Entry, ty: ir::Type, row: ir::Value) -> ir::Value {
        let (first, access) = (self.entry(list), self.access(row));
        let place = self.element(first, row, ty.bytes() as i32);
        self.cursor.ins().load(ty, access, place, 0)
    }

    fn load_bit(&mut self, part: Part, row: ir::Value) -> ir::Value {
        let [bytes, first] = [Entry::Address(part), Entry::FirstBit(part)].map(|e| self.entry(e));
        let (place, access) = (self.cursor.ins().iadd(first, row), self.access(row));
        let offset = self.cursor.ins().ushr_imm_s(place, 3);
        let address = self.cursor.ins().iadd(bytes, offset);
        let byte = self.cursor.ins().load(I8, access, address, 0);
        // A shift takes its count modulo the width of the byte.
        let shifted = self.cursor.ins().ushr(byte, place);
        self.cursor.ins().band_imm_s(shifted, 1)
    }

    /// The leaf, the row and the type of an operand that is text in a column.
    fn text_input(&mut self, operand: &Operand) -> Option<(usize, ir::Value, LeafType)> {
        let &Operand::Input(leaf, row) = operand else { return None };
        Some((leaf, row, self.leaf_type(leaf))).filter(|(.., found)| found.is_text())
    }

    /// A comparison that reads text where it lies. Gives `None`, having emitted nothing, for any
    /// other.
    pub(super) fn compare_in_place(
        &mut self,
        op: BinaryOp,
        sides: [&Operand; 2],
    ) -> Option<Option<Test>> {
        let holds = |a: i64, b: i64| matches!(op.on_ints(a, b), Some(Value::Bool(true)));
        let (mut results, unlike) =
            ([-1, 0, 1].map(|side| holds(side, 0)), op == BinaryOp::NotEqual);
        let ((leaf, row, found), other) = match sides.map(|side| self.text_input(side)) {
            [Some(left), Some(right)] => return self.compare_leaves(op, [left, right], results),
            [Some(left), None] => (left, sides[1]),
            [None, Some(right)] => {
                results.reverse();
                (right, sides[0])
            }
            [None, None] => return None,
        };
        match other.constant()? {
            Value::Str(text) => {
                Some(self.test(leaf, row, TextTest::Compare(text, results), Some(unlike)))
            }
            Value::Unit if found.has_nulls && (unlike || op == BinaryOp::Equal) => {
                let is_valid = Test::Flag(self.load_bit(Part::Validity(leaf), row));
                Some(Some(if unlike { is_valid } else { self.not(is_valid) }))
            }
            Value::Unit => Some(Some(Test::Fixed(unlike))),
            _ => None,
        }
    }

    fn compare_leaves(
        &mut self,
        op: BinaryOp,
        sides: [(usize, ir::Value, LeafType); 2],
        results: [bool; 3],
    ) -> Option<Option<Test>> {
        let [(left, left_row, a), (right, right_row, b)] = sides;
        if a.has_nulls || b.has_nulls {
            return None;
        } else if [a.encoding, b.encoding] == [Encoding::Dates; 2] {
            let days = [self.load_ints(left, left_row), self.load_ints(right, right_row)];
            let relation = super::comparisons::relation(op);
            return Some(Some(Test::Flag(self.cursor.ins().icmp(relation, days[0], days[1]))));
        }
        self.pass.blueprint.reads_columns = true;
        let rows = [left_row, right_row].map(|row| self.of_int(row));
        let answer = self.serve(&rows, Kinds::BOOL, move |request| {
            let (leaves, rows) = (&request.arena.leaves, [request.index(0)?, request.index(1)?]);
            let order = leaves[left].compare(rows[0], &leaves[right], rows[1]);
            Some(Answer::New(results[(order as i8 + 1) as usize].into()))
        });
        Some(answer.map(|answer| Test::Flag(answer.bits)))
    }

    /// A call whose arguments are all constant but for one, which is text in a column. Gives `None`,
    /// having emitted nothing, for any other, and where a call for each row is as quick.
    pub(super) fn read_in_place(
        &mut self,
        function: &Native,
        arguments: &[Operand],
        is_method: bool,
    ) -> Option<Option<Operand>> {
        let place = arguments.iter().position(|argument| matches!(argument, Operand::Input(..)))?;
        let constant = |(index, argument): (usize, &Operand)| match index == place {
            true => Some(Value::Unit),
            false => argument.constant(),
        };
        let given = arguments.iter().enumerate().map(constant).collect::<Option<Vec<_>>>()?;
        let (leaf, row, found) = self.text_input(&arguments[place])?;
        let function = function.clone();
        let test = text_test(&function.name, &given, place).filter(|_| function.reader.is_some());
        let call = move |value: &Value| {
            let mut given = given.clone();
            given[place] = value.clone();
            function.applies_to(&given[0], is_method).then_some(())?;
            function.read(&given[0], &given[1..])
        };
        match (found.encoding, test) {
            (Encoding::Texts | Encoding::Dictionary, Some(test)) => {
                let of_unit = call(&Value::Unit).map(|holds| matches!(holds, Value::Bool(true)));
                Some(self.test(leaf, row, test, of_unit).map(|test| self.of_test(test)))
            }
            (Encoding::Dictionary | Encoding::Dates, _) => {
                Some(self.look_up(leaf, row, Kinds::ANY, call).map(Operand::from))
            }
            _ => None,
        }
    }

    fn test(
        &mut self,
        leaf: usize,
        row: ir::Value,
        test: TextTest,
        of_unit: Option<bool>,
    ) -> Option<Test> {
        let lookup =
            self.add_lookup(leaf, Function::Test(test, of_unit.map_or(NO_RESULT, u8::from)));
        let byte = self.load_slot(Entry::LookupTags(lookup), I8, row);
        if of_unit.is_some() || !self.leaf_type(leaf).has_nulls {
            return Some(Test::Flag(byte));
        }
        let is_left = self.compare_ints(IntCC::Equal, byte, NO_RESULT.into());
        self.forbid(is_left).map(|()| self.compare_ints(IntCC::Equal, byte, 1))
    }

    /// `function` gives values of the `kinds`.
    fn look_up(
        &mut self,
        leaf: usize,
        row: ir::Value,
        kinds: Kinds,
        function: impl Fn(&Value) -> Option<Value> + Send + Sync + 'static,
    ) -> Option<Word> {
        let lookup = self.add_lookup(leaf, Function::Any(Box::new(function)));
        let tag = self.load_slot(Entry::LookupTags(lookup), I8, row);
        let bits = self.load_slot(Entry::LookupBits(lookup), I64, row);
        let is_left = self.compare_ints(IntCC::Equal, tag, NO_RESULT.into());
        self.forbid(is_left)?;
        Some(self.as_kinds(Word { kinds, tag, bits, borrow: Borrow::LASTING }, kinds))
    }

    fn add_lookup(&mut self, leaf: usize, function: Function) -> usize {
        self.pass.blueprint.lookups.push(Lookup { leaf, function });
        self.pass.blueprint.lookups.len() - 1
    }
}

/// The test that one of Rhai's own functions is, if the argument at `place` is a string.
fn text_test(name: &str, given: &[Value], place: usize) -> Option<TextTest> {
    let text = |value: &Value| {
        if let Value::Str(text) = value { Some::<Text>(text.clone()) } else { None }
    };
    Some(match (name, given, place) {
        ("starts_with", [_, start], 0) => TextTest::StartsWith(text(start)?),
        ("ends_with", [_, end], 0) => TextTest::EndsWith(text(end)?),
        ("contains", [_, part], 0) => TextTest::Contains(text(part)?),
        ("contains", [Value::Array(all), _], 1) => {
            TextTest::IsAmong(all.iter().map(text).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}
