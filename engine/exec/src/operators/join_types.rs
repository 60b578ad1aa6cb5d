//! Keys that can never be equal, such as numbers on one side of a join and text on the other.

use rhaisin_context::Context;
use rhaisin_store::Run;
use rhaisin_value::{Abbreviated, Column, Error, Projection, Result, Text, Type, Value};

use crate::Join;

/// The first value of each [family](Type::family) that a column has.
#[derive(Default)]
pub(super) struct Families(Vec<Value>);

impl Families {
    pub(super) fn of(keys: &Column) -> Self {
        let mut families = Self::default();
        families.add(keys);
        families
    }

    fn add(&mut self, keys: &Column) {
        let first = keys.first_present();
        for key in keys.as_values().unwrap_or(first.as_slice()) {
            if !key.is_unit() && !self.has(key) {
                self.0.push(key.clone());
            }
        }
    }

    fn has(&self, key: &Value) -> bool {
        let family =
            |key: &Value| if let Value::Str(_) = key { Type::Text } else { Type::of(key).family() };
        self.0.iter().any(|own| family(own) == family(key))
    }

    fn meets(&self, other: &Self) -> bool {
        other.0.iter().any(|key| self.has(key))
    }

    pub(super) fn rules_out(&self, other: &Self) -> bool {
        !self.0.is_empty() && !other.0.is_empty() && !self.meets(other)
    }
}

/// As a rule, the first block of each side settles it.
pub(crate) fn check_key_types(context: &Context, join: &Join, sides: [&Run; 2]) -> Result<()> {
    for (left, right) in join.compared(0).into_iter().zip(join.compared(1)) {
        let (names, mut seen) = ([left, right], [Families::default(), Families::default()]);
        for index in 0..sides[0].blocks().len().max(sides[1].blocks().len()) {
            context.interrupt().check()?;
            for (side, block) in
                (0..2).filter_map(|side| Some((side, sides[side].blocks().get(index)?)))
            {
                let rows = block.load(Projection::only(Some(&names[side..=side])))?.values;
                seen[side].add(&rows.field(&names[side])?);
            }
            if seen[0].meets(&seen[1]) {
                break;
            }
        }
        if seen[0].rules_out(&seen[1]) {
            return Err(mismatch(&names, seen.each_ref().map(|families| &families.0[0])));
        }
    }
    Ok(())
}

fn mismatch(names: &[Text; 2], keys: [&Value; 2]) -> Error {
    let [left, right] = [0, 1].map(|side| {
        let (name, kind, key) =
            (names[side].as_str(), Type::of(keys[side]).name(), Abbreviated(keys[side], 40));
        format!("{name:?} has the type {kind}, as in {key},")
    });
    Error::new(format!("the keys can never match: {left} on the left, and {right} on the right"))
        .with_help("give them one type first, with `cast`")
}
