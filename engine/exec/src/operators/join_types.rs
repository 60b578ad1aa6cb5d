//! Keys that can never be equal, such as numbers on one side of a join and text on the other.

use rhaisin_closure::Watch;
use rhaisin_context::Context;
use rhaisin_store::Run;
use rhaisin_value::{Abbreviated, Column, Error, Projection, Result, Text, Type, Value};

use crate::Join;

/// The first value of each [family](Type::family) that a column has, and of each spelling of times.
#[derive(Default)]
pub(super) struct Families(Vec<Value>);

/// Times are text, so two that are spelt differently are unequal, and may be out of order.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Date,
    Clock { separator: u8, has_zone: bool, is_utc: bool },
}

impl Spelling {
    fn of(key: &Value) -> Option<Self> {
        let Value::Str(text) = key else { return None };
        match text.as_bytes() {
            [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _] => Some(Self::Date),
            &[_, _, _, _, b'-', _, _, b'-', _, _, separator, _, _, b':', ref rest @ ..] => {
                let is_utc = rest.ends_with(b"Z");
                let has_zone = is_utc || rest.contains(&b'+') || rest.contains(&b'-');
                Some(Self::Clock { separator, has_zone, is_utc })
            }
            _ => None,
        }
    }

    /// An asof join goes by the instant whatever its zone, and a date comes before its hours.
    fn in_order(self) -> Option<Self> {
        let Self::Clock { separator, has_zone, .. } = self else { return None };
        Some(Self::Clock { separator, has_zone, is_utc: false })
    }
}

fn family(key: &Value) -> Type {
    if let Value::Str(_) = key { Type::Text } else { Type::of(key).family() }
}

impl Families {
    pub(super) fn of(keys: &Column) -> Self {
        let mut families = Self::default();
        families.sample(keys);
        families
    }

    fn sample(&mut self, keys: &Column) {
        let first = keys.first_present();
        keys.as_values().unwrap_or(first.as_slice()).iter().for_each(|key| self.add(key));
    }

    fn add_all(&mut self, keys: &Column) {
        keys.iter().for_each(|key| self.add(&key));
    }

    fn add(&mut self, key: &Value) {
        let kind = |key| (family(key), Spelling::of(key));
        if !key.is_unit() && !self.0.iter().any(|own| kind(own) == kind(key)) {
            self.0.push(key.clone());
        }
    }

    /// `place` is that of the column among those that the join compares.
    fn meets(&self, other: &Self, join: &Join, place: usize) -> bool {
        let spelling = |key| match place < join.keys[0].len() {
            true => Spelling::of(key),
            false => Spelling::of(key).and_then(Spelling::in_order),
        };
        let are_alike = |a, b| {
            family(a) == family(b) && spelling(a).zip(spelling(b)).is_none_or(|(a, b)| a == b)
        };
        self.0.iter().any(|a| other.0.iter().any(|b| are_alike(a, b)))
    }

    pub(super) fn rules_out(&self, other: &Self, join: &Join, place: usize) -> bool {
        !self.0.is_empty() && !other.0.is_empty() && !self.meets(other, join, place)
    }
}

impl Join {
    pub(crate) fn open_watch(&self) -> Option<&Watch> {
        self.watch.as_deref().filter(|watch| watch.is_open())
    }

    pub(crate) fn checks_keys(&self) -> bool {
        self.is_verb || self.open_watch().is_some()
    }
}

/// As a rule, the first block of each side settles it.
pub(crate) fn key_mismatch(
    context: &Context,
    join: &Join,
    sides: [&Run; 2],
) -> Result<Option<Error>> {
    for place in 0..join.compared(0).len() {
        let search = |add: fn(&mut Families, &Column)| unmatched(context, join, sides, place, add);
        let Some(keys) = search(Families::sample)? else { continue };
        // A block's first value tells its type, but not how the others are spelt.
        if family(&keys[0]) != family(&keys[1]) || search(Families::add_all)?.is_some() {
            return Ok(Some(mismatch(&names(join, place), &keys)));
        }
    }
    Ok(None)
}

fn names(join: &Join, place: usize) -> [Text; 2] {
    [0, 1].map(|side| join.compared(side).swap_remove(place))
}

/// A key of each side, if none that `add` sees in the blocks can match.
fn unmatched(
    context: &Context,
    join: &Join,
    sides: [&Run; 2],
    place: usize,
    add: fn(&mut Families, &Column),
) -> Result<Option<[Value; 2]>> {
    let (names, mut seen) = (names(join, place), [Families::default(), Families::default()]);
    for index in 0..sides[0].blocks().len().max(sides[1].blocks().len()) {
        context.interrupt().check()?;
        for (side, block) in
            (0..2).filter_map(|side| Some((side, sides[side].blocks().get(index)?)))
        {
            let rows = block.load(Projection::only(Some(&names[side..=side])))?.values;
            add(&mut seen[side], &rows.field(&names[side])?);
        }
        if seen[0].meets(&seen[1], join, place) {
            break;
        }
    }
    let firsts = || seen.each_ref().map(|families| families.0[0].clone());
    Ok(seen[0].rules_out(&seen[1], join, place).then(firsts))
}

fn mismatch(names: &[Text; 2], keys: &[Value; 2]) -> Error {
    let [left, right] = [0, 1].map(|side| {
        let (name, kind, key) =
            (names[side].as_str(), Type::of(&keys[side]).name(), Abbreviated(&keys[side], 40));
        format!("{name:?} has the type {kind}, as in {key},")
    });
    let sides = format!("{left} on the left, and {right} on the right");
    match family(&keys[0]) == family(&keys[1]) {
        true => Error::new(format!("the keys spell their times differently: {sides}"))
            .with_help("spell them alike first, with `to_date(t)` or `to_datetime(t, \"UTC\")`"),
        false => Error::new(format!("the keys can never match: {sides}"))
            .with_help("give them one type first, with `cast`"),
    }
}
