//! Functions of one leaf of text, worked out for a whole batch before a kernel runs.
//!
//! The kernel then only loads each row's result. A dictionary or a column of dates calls the function
//! once for each different value, and a test of text is a tight loop over the views or the ticks.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array, Int64Array, StringViewArray};
use rhaisin_value::{Column, Data, IntMap, Text, TimeType, Value, short_view, with_simd};

use super::kinds::{Kinds, bits_of};

/// The tag of a row for which the function has no result, and the byte of one that a test leaves.
pub(super) const NO_RESULT: u8 = 127;

pub(super) struct Lookup {
    pub(super) leaf: usize,
    pub(super) function: Function,
}

pub(super) enum Function {
    /// Gives a byte for each row. With it comes the byte of a `()`.
    Test(TextTest, u8),
    /// Gives a tag and bits for each row. It has no effects.
    Any(Box<OfValue>),
}

type OfValue = dyn Fn(&Value) -> Option<Value> + Send + Sync;

pub(super) enum TextTest {
    /// With the result if the row is less than the text, equal and greater.
    Compare(Text, [bool; 3]),
    IsAmong(Vec<Text>),
    StartsWith(Text),
    EndsWith(Text),
    Contains(Text),
}

/// One thread's results of a [`Lookup`].
#[derive(Default)]
pub(super) struct Results {
    pub(super) tags: Vec<u8>,
    pub(super) bits: Vec<u64>,
    /// The column that those are for.
    filled_for: Option<Column>,
    /// The dictionary that the fields below are for.
    entries: Option<Arc<StringViewArray>>,
    tested_entries: Vec<u8>,
    /// The place in `known` of each code or date.
    places: IntMap,
    known: Vec<(u8, u64)>,
    /// What the bits of boxed results point to.
    kept: Vec<Arc<Value>>,
    near: Option<(TimeType, Range<i64>)>,
}

impl Results {
    /// Leaves a result for every row of the column.
    pub(super) fn fill(&mut self, function: &Function, column: &Column) {
        if self.filled_for.as_ref().is_some_and(|last| last.is(column)) {
            return;
        }
        if let Data::Dictionary { entries, .. } = column.data()
            && !self.entries.as_ref().is_some_and(|last| Arc::ptr_eq(last, entries))
        {
            let (tags, bits) = (std::mem::take(&mut self.tags), std::mem::take(&mut self.bits));
            *self = Self { tags, bits, entries: Some(entries.clone()), ..Self::default() };
            self.places.expect(entries.len());
        }
        self.tags.clear();
        self.bits.clear();
        match function {
            Function::Test(test, of_unit) => self.test(test, *of_unit, column),
            Function::Any(function) => self.call(&**function, column),
        }
        assert_eq!(self.tags.len(), column.len());
        self.filled_for = Some(column.clone());
    }

    fn test(&mut self, test: &TextTest, of_unit: u8, column: &Column) {
        match (column.data(), test) {
            (Data::Texts(texts), _) => test.each(texts, &mut self.tags),
            (Data::Dictionary { codes, entries }, _) => {
                if self.tested_entries.is_empty() {
                    test.each(entries, &mut self.tested_entries);
                }
                let tested = |&code: &u32| self.tested_entries.get(code as usize).copied();
                self.tags.extend(codes.values().iter().map(|code| tested(code).unwrap_or(0)));
            }
            (Data::Times(ticks, time), TextTest::Compare(text, results)) => {
                self.compare_times(ticks, time, text, results.map(u8::from));
            }
            _ => self.tags.resize(column.len(), NO_RESULT),
        }
        if let Some(valid) = column.validity() {
            (!valid.inner()).set_indices().for_each(|row| self.tags[row] = of_unit);
        }
    }

    fn compare_times(&mut self, ticks: &Int64Array, time: &TimeType, text: &str, results: [u8; 3]) {
        self.near.take_if(|(known, _)| known != time);
        let near = &self.near.get_or_insert_with(|| (time.clone(), time.ticks_near(text))).1;
        let (Range { start, end }, [less, _, greater]) = (near.clone(), results);
        let exact = |tick| results[(time.text(tick).as_str().cmp(text) as i8 + 1) as usize];
        // The ticks near a date are one day, which many rows may have.
        let is_single = end.abs_diff(start) == 1 && time.range().contains(&start);
        let within = if is_single { exact(start) } else { NO_RESULT };
        // A shift picks the tag, as the compiler makes no vector loop of two branches.
        let choices = u32::from_le_bytes([less, within, greater, 0]);
        self.tags.resize(ticks.len(), 0);
        let (tags, all) = (&mut self.tags[..], &ticks.values()[..]);
        with_simd(
            #[inline(always)]
            move || {
                for (tag, &tick) in tags.iter_mut().zip(all) {
                    let place = u32::from(tick >= start) + u32::from(tick >= end);
                    *tag = (choices >> (8 * place)) as u8;
                }
            },
        );
        if !is_single && self.tags.contains(&NO_RESULT) {
            let rows = self.tags.iter_mut().zip(ticks).filter(|(tag, _)| **tag == NO_RESULT);
            rows.for_each(|(tag, tick)| *tag = tick.map_or(0, exact));
        }
    }

    fn call(&mut self, function: &dyn Fn(&Value) -> Option<Value>, column: &Column) {
        match column.data() {
            Data::Dictionary { codes, .. } => self.by_key(function, column, codes.values()),
            Data::Times(days, _) => self.by_key(function, column, days.values()),
            _ => unreachable!("only a column with few different values is looked up"),
        }
    }

    fn by_key<K: Copy + Into<i64>>(
        &mut self,
        function: &dyn Fn(&Value) -> Option<Value>,
        column: &Column,
        keys: &[K],
    ) {
        let Self { tags, bits, places, known, kept, .. } = self;
        let mut evaluate = |row: usize, known: &mut Vec<(u8, u64)>| {
            let result = function(&column.get(row)).map(Arc::new);
            known
                .push(result.as_ref().map_or((NO_RESULT, 0), |v| (Kinds::of(v).tag(), bits_of(v))));
            kept.extend(result);
            known.len() as u32 - 1
        };
        let (validity, mut of_unit) = (column.validity(), None);
        for (row, &key) in keys.iter().enumerate() {
            let place = match validity.is_some_and(|valid| valid.is_null(row)) {
                true => *of_unit.get_or_insert_with(|| evaluate(row, known)),
                false => places.get_or_insert(key.into(), || evaluate(row, known)),
            };
            tags.push(known[place as usize].0);
            bits.push(known[place as usize].1);
        }
    }
}

impl TextTest {
    fn each(&self, texts: &StringViewArray, out: &mut Vec<u8>) {
        fn by_text(texts: &StringViewArray, out: &mut Vec<u8>, holds: impl Fn(&str) -> bool) {
            out.extend((0..texts.len()).map(|row| u8::from(holds(texts.value(row)))));
        }
        let views = texts.views().iter();
        match self {
            &Self::Compare(ref text, [less, equal, greater])
                if let Some(view) = short_view(text).filter(|_| less == greater) =>
            {
                with_simd(|| {
                    out.extend(views.map(|&own| u8::from(if own == view { equal } else { less })))
                });
            }
            Self::Compare(text, results) => by_text(texts, out, |own| match own.cmp(text) {
                Ordering::Less => results[0],
                Ordering::Equal => results[1],
                Ordering::Greater => results[2],
            }),
            Self::IsAmong(all) => {
                match all.iter().map(|t| short_view(t)).collect::<Option<Vec<_>>>() {
                    Some(all) => out.extend(views.map(|view| u8::from(all.contains(view)))),
                    None => by_text(texts, out, |own| all.iter().any(|text| text == own)),
                }
            }
            Self::StartsWith(start) => by_text(texts, out, |own| own.starts_with(start.as_str())),
            Self::EndsWith(end) => by_text(texts, out, |own| own.ends_with(end.as_str())),
            Self::Contains(part) => {
                let finder = memchr::memmem::Finder::new(part.as_bytes());
                by_text(texts, out, |own| finder.find(own.as_bytes()).is_some());
            }
        }
    }
}
