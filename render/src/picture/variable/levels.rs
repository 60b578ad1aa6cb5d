//! The distinct values of a column, their names, and the times that they may spell.

use std::collections::HashSet;
use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use rhaisin_time::{Moment, Reader, read_as, spellings};
use rhaisin_value::{Column, Data, Text, TimeType, Value};

use crate::cell::Cell;

/// Integers stay exact, as ids need.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Level {
    Int(i64),
    Float(u64),
    Text(Text),
}

/// Each with the number of its rows, in the order of their first rows.
pub(super) type Levels = IndexMap<Level, usize, RandomState>;

const MISSING: u32 = u32::MAX;

impl Level {
    fn of(value: Value) -> Option<Self> {
        Some(match value {
            Value::Int(n) => Self::Int(n),
            Value::Float(x) if x.fract() == 0.0 && x.abs() < 1e18 => Self::Int(x as i64),
            Value::Float(x) if x.is_finite() => Self::Float(x.to_bits()),
            Value::Str(text) => Self::Text(text),
            Value::Char(c) => Self::Text(c.into()),
            Value::Bool(b) => Self::Text(b.to_string().into()),
            _ => return None,
        })
    }

    pub(super) fn number(&self) -> Option<f64> {
        match *self {
            Self::Int(n) => Some(n as f64),
            Self::Float(bits) => Some(f64::from_bits(bits)),
            Self::Text(_) => None,
        }
    }

    pub(super) fn as_int(&self) -> Option<i64> {
        if let Self::Int(n) = *self { Some(n) } else { None }
    }
}

/// The levels of a column, and the place among them of each row's. That of a missing one is past them.
pub(super) fn distinct(column: &Column) -> (Vec<Level>, Vec<u32>) {
    fn by<K: Hash + Eq>(
        column: &Column,
        keys: impl Iterator<Item = Option<K>>,
    ) -> (Vec<Level>, Vec<u32>) {
        let (mut seen, mut levels) = (IndexSet::<K, RandomState>::default(), Vec::new());
        let code = |(row, key): (usize, Option<K>)| {
            let (code, is_new) = seen.insert_full(key?);
            levels.extend(is_new.then(|| Level::of(column.get(row))).flatten());
            Some(code as u32)
        };
        let codes = keys.enumerate().map(code).map(|code| code.unwrap_or(MISSING)).collect();
        (levels, codes)
    }
    match column.data() {
        Data::Ints(ints) | Data::Times(ints, _) => by(column, ints.iter()),
        Data::Dictionary { codes, .. } => by(column, codes.iter()),
        Data::Texts(texts) => by(column, texts.iter()),
        _ => by(column, column.iter().map(Level::of)),
    }
}

/// Floats are written without the noise in their last digits, unless that would make two alike.
pub(super) fn names(levels: &Levels) -> Vec<String> {
    let name = |level: &Level, digits: usize| match *level {
        Level::Int(n) => n.to_string(),
        Level::Float(bits) => {
            let rounded = format!("{:.digits$e}", f64::from_bits(bits)).parse().unwrap_or(f64::NAN);
            Value::Float(rounded).to_string()
        }
        Level::Text(ref text) => Cell::label(text).text,
    };
    let all = |digits| Vec::from_iter(levels.keys().map(|level| name(level, digits)));
    let are_distinct =
        |names: &Vec<String>| HashSet::<&String>::from_iter(names).len() == names.len();
    [5, 11].into_iter().map(all).find(are_distinct).unwrap_or_else(|| all(16))
}

/// The seconds of a column that is held as dates or times, with NaN for those that are missing.
pub(super) fn instants(column: &Column) -> Option<Vec<f64>> {
    let Data::Times(ticks, time) = column.data() else { return None };
    let seconds = |tick: i64| match time {
        TimeType::DateTime(unit) | TimeType::Instant(unit, _) => unit.duration(tick).as_secs_f64(),
        _ => 86_400.0 * tick as f64,
    };
    let all = || ticks.iter().map(|tick| tick.map_or(f64::NAN, seconds)).collect();
    (!matches!(time, TimeType::Time(_))).then(all)
}

/// The instant that a text spells, and its offset in seconds. A month counts as its first day, and a
/// bare number is not taken for a time.
pub fn seconds_of(text: &str) -> Option<(f64, Option<i32>)> {
    let month = || {
        let formats = ["%d %Y-%m", "%d %Y/%m", "%d %m/%Y", "%d %m-%Y", "%d %b %Y", "%d %B %Y"];
        let year = text.split(|c: char| !c.is_ascii_digit()).find(|digits| digits.len() == 4);
        formats
            .into_iter()
            .find_map(|format| read_as(&format!("1 {text}"), year.and(Some(format))?))
    };
    let moment = Reader::default().read_text(text).ok().or_else(month);
    seconds(moment.filter(|_| text.parse::<f64>().is_err())?)
}

/// Each way to read all the levels as times. A day past the 12th in one settles the format of the others.
pub(super) fn readings(levels: &Levels) -> Vec<Vec<(f64, Option<i32>)>> {
    let all = |read: &dyn Fn(&str) -> Option<_>| -> Option<Vec<_>> {
        levels
            .keys()
            .map(|level| if let Level::Text(text) = level { read(text) } else { None })
            .collect()
    };
    let in_format = |format| all(&|text| seconds(read_as(text, format)?));
    let mut found = all(&seconds_of)
        .map_or_else(|| spellings().filter_map(in_format).collect(), |only| vec![only]);
    found.dedup();
    found
}

fn seconds(moment: Moment) -> Option<(f64, Option<i32>)> {
    Some((moment.instant().ok()?.as_duration().as_secs_f64(), moment.offset.map(|o| o.seconds())))
}
