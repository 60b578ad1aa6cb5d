//! Values in registers, tests of their kinds, and giving a row up.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Type};
use rhaisin_value::{Record, Value};

use super::Emitter;
use super::homes::Borrow;
use super::operand::{Known, Operand, Word};
use crate::builtins::BinaryOp;
use crate::native::kinds::{Kinds, bits_of};
use crate::native::plan::{Entry, Form};
use crate::native::services::Answer;
use crate::opaque::{Function, opaque};

#[derive(Clone, Copy)]
pub(super) enum Test {
    Fixed(bool),
    /// 0 or 1.
    Flag(ir::Value),
}

/// The type of a word's bits.
pub(super) fn type_for(kinds: Kinds) -> Type {
    match kinds - Kinds::UNIT {
        Kinds::FLOAT => F64,
        Kinds::BOOL => I8,
        _ => I64,
    }
}

impl Emitter<'_, '_> {
    pub(super) fn kinds(&mut self, operand: &Operand) -> Kinds {
        match operand {
            Operand::Known(known) => Kinds::of(&known.value),
            Operand::Input(leaf, _) => self.leaf_type(*leaf).kinds(),
            Operand::Word(word) => word.kinds,
            _ => Kinds::BOXED,
        }
    }

    /// Builds a map or an array that has so far been only its parts.
    pub(super) fn word(&mut self, operand: &Operand) -> Option<Word> {
        match operand {
            Operand::Word(word) => Some(*word),
            Operand::Input(leaf, row) => self.load_leaf(*leaf, *row),
            Operand::List(list) if matches!(list.items, Form::Leaf(_)) => {
                self.build_array(0, [operand], true, &mut |e, array, [item], _| {
                    e.push_item(array, &item)
                })
            }
            Operand::List(_) | Operand::Handle => self.fail(),
            Operand::Known(known) => Some(self.known_word(known)),
            _ if let Some(value) = operand.constant() => {
                Some(self.known_word(&Known { value: value.into(), is_literal: false }))
            }
            Operand::Array(items) => self.serve(items, Kinds::BOXED, |request| {
                Some(Answer::New(request.from(0).cloned().collect()))
            }),
            Operand::Record(shape, fields) => {
                let shape = shape.clone();
                self.serve(fields, Kinds::BOXED, move |request| {
                    Some(Answer::New(Record::new(shape.clone(), request.from(0).cloned()).into()))
                })
            }
            Operand::Range(ends, inclusive) => {
                let op = if *inclusive { BinaryOp::RangeInclusive } else { BinaryOp::Range };
                self.serve_operator(op, &ends[..], Kinds::BOXED)
            }
            Operand::Function(callee, leading) if self.is_cell() => {
                let function = Function::clone(&callee.0);
                self.serve(leading, Kinds::BOXED, move |request| {
                    let leading = request.from(0).cloned().collect();
                    Some(Answer::New(opaque(Function { leading, ..function.clone() })))
                })
            }
            Operand::Function(..) => self.obstacle("a closure that is kept or passed on"),
        }
    }

    fn known_word(&mut self, Known { value, is_literal }: &Known) -> Word {
        let kinds = Kinds::of(value);
        let bits = match **value {
            Value::Unit => self.int(0),
            Value::Bool(b) if *is_literal => self.flag(Test::Fixed(b)),
            Value::Int(n) if *is_literal => self.int(n),
            Value::Float(x) if *is_literal => self.cursor.ins().f64const(x),
            _ if kinds == Kinds::BOXED => self.keep(Value::clone(value)),
            _ => self.entry_as(type_for(kinds), Entry::Constant(bits_of(value))),
        };
        self.single(kinds, bits)
    }

    pub(super) fn int(&mut self, n: i64) -> ir::Value {
        self.cursor.ins().iconst(I64, n)
    }

    pub(super) fn tag(&mut self, kinds: Kinds) -> ir::Value {
        self.cursor.ins().iconst(I8, i64::from(kinds.tag()))
    }

    pub(super) fn single(&mut self, kind: Kinds, bits: ir::Value) -> Word {
        Word { kinds: kind, tag: self.tag(kind), bits, borrow: Borrow::LASTING }
    }

    pub(super) fn of_int(&mut self, bits: ir::Value) -> Operand {
        self.single(Kinds::INT, bits).into()
    }

    pub(super) fn of_float(&mut self, bits: ir::Value) -> Operand {
        self.single(Kinds::FLOAT, bits).into()
    }

    pub(super) fn of_test(&mut self, test: Test) -> Operand {
        match test {
            Test::Fixed(b) => Operand::literal(&b.into()),
            Test::Flag(flag) => self.single(Kinds::BOOL, flag).into(),
        }
    }

    /// The same word, taken to be of other kinds.
    pub(super) fn as_kinds(&mut self, word: Word, kinds: Kinds) -> Word {
        let tag = if kinds.is_single() { self.tag(kinds) } else { word.tag };
        let borrow = if kinds.meets(Kinds::BOXED) { word.borrow } else { Borrow::LASTING };
        Word { kinds, tag, bits: self.convert(word.bits, type_for(kinds)), borrow }
    }

    pub(super) fn convert(&mut self, bits: ir::Value, to: Type) -> ir::Value {
        let wide = match self.cursor.func.dfg.value_type(bits) {
            from if from == to => return bits,
            F64 => self.cursor.ins().bitcast(I64, MemFlagsData::new(), bits),
            I8 => self.cursor.ins().uextend(I64, bits),
            _ => bits,
        };
        match to {
            F64 => self.cursor.ins().bitcast(F64, MemFlagsData::new(), wide),
            I8 => self.cursor.ins().ireduce(I8, wide),
            _ => wide,
        }
    }

    pub(super) fn is(&mut self, word: Word, kinds: Kinds) -> Test {
        let others = word.kinds - kinds;
        if others.is_single() && word.kinds.meets(kinds) {
            return self.compare_ints(IntCC::NotEqual, word.tag, others.tag().into());
        }
        let start = Test::Fixed(others == Kinds::NONE);
        (word.kinds & kinds).tags().fold(start, |so_far, tag| {
            let is_this = self.compare_ints(IntCC::Equal, word.tag, tag.into());
            self.either(so_far, is_this)
        })
    }

    pub(super) fn compare_ints(&mut self, relation: IntCC, left: ir::Value, right: i64) -> Test {
        Test::Flag(self.cursor.ins().icmp_imm_s(relation, left, right))
    }

    /// Gives the row up unless the operand is of one of the kinds.
    pub(super) fn demand(&mut self, operand: &Operand, kinds: Kinds) -> Option<Word> {
        if !self.kinds(operand).meets(kinds) {
            return self.fail();
        }
        let word = self.word(operand)?;
        let test = self.is(word, kinds);
        self.require(test)?;
        Some(self.as_kinds(word, word.kinds & kinds))
    }

    pub(super) fn demand_int(&mut self, operand: &Operand) -> Option<ir::Value> {
        Some(self.demand(operand, Kinds::INT)?.bits)
    }

    pub(super) fn truth(&mut self, operand: &Operand) -> Option<Test> {
        match operand.as_literal() {
            Some(&Value::Bool(b)) => Some(Test::Fixed(b)),
            _ => Some(Test::Flag(self.demand(operand, Kinds::BOOL)?.bits)),
        }
    }

    /// A word that is a number, as a float.
    pub(super) fn float(&mut self, word: Word) -> ir::Value {
        let as_it_is = self.convert(word.bits, F64);
        if !word.kinds.meets(Kinds::INT) {
            return as_it_is;
        }
        let converted = self.cursor.ins().fcvt_from_sint(F64, word.bits);
        match self.is(word, Kinds::FLOAT) {
            Test::Flag(is_float) => self.cursor.ins().select(is_float, as_it_is, converted),
            Test::Fixed(_) => converted,
        }
    }

    pub(super) fn flag(&mut self, test: Test) -> ir::Value {
        match test {
            Test::Fixed(b) => self.cursor.ins().iconst(I8, i64::from(b)),
            Test::Flag(flag) => flag,
        }
    }

    pub(super) fn not(&mut self, test: Test) -> Test {
        match test {
            Test::Fixed(b) => Test::Fixed(!b),
            Test::Flag(flag) => self.compare_ints(IntCC::Equal, flag, 0),
        }
    }

    pub(super) fn both(&mut self, a: Test, b: Test) -> Test {
        match (a, b) {
            (Test::Fixed(true), other) | (other, Test::Fixed(true)) => other,
            (Test::Flag(a), Test::Flag(b)) => Test::Flag(self.cursor.ins().band(a, b)),
            _ => Test::Fixed(false),
        }
    }

    pub(super) fn either(&mut self, a: Test, b: Test) -> Test {
        match (a, b) {
            (Test::Fixed(false), other) | (other, Test::Fixed(false)) => other,
            (Test::Flag(a), Test::Flag(b)) => Test::Flag(self.cursor.ins().bor(a, b)),
            _ => Test::Fixed(true),
        }
    }

    pub(super) fn require(&mut self, test: Test) -> Option<()> {
        let fails = self.not(test);
        self.forbid(fails)
    }

    /// Only notes the failure, which keeps arithmetic free of branches. What follows works on
    /// nonsense, so [`Self::commit`] must come before anything that could do harm with it.
    pub(super) fn forbid(&mut self, test: Test) -> Option<()> {
        match self.either(self.path.failure.map_or(Test::Fixed(false), Test::Flag), test) {
            Test::Fixed(true) => return self.fail(),
            Test::Fixed(false) => {}
            Test::Flag(failure) => self.path.failure = Some(failure),
        }
        Some(())
    }

    /// Gives the row up if anything has failed.
    pub(super) fn commit(&mut self) {
        if let Some(failure) = self.path.failure.take() {
            let next = self.new_block();
            self.cursor.ins().brif(failure, self.bailout, &[], next, &[]);
            self.enter(next);
        }
    }

    pub(super) fn fail<T>(&mut self) -> Option<T> {
        self.cursor.ins().jump(self.bailout, &[]);
        None
    }
}
