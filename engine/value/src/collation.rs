//! The order in which values are sorted, and in which one is the least or the greatest.
//!
//! It is the order of keys, but for ISO 8601 times with a zone. As text `05Z` comes after `05.5Z`,
//! and the hour that autumn repeats is shuffled, so such a time counts as its reading in UTC. Keys
//! cannot follow suit, as their order is a stored format.

use std::borrow::Cow;
use std::cmp::Ordering;

use jiff::Timestamp;
use jiff::tz::Offset;

use crate::codec::encode_key;
use crate::{Value, compare_keys};

#[inline]
pub fn collate(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Str(a), Value::Str(b)) => collate_texts(a, b),
        _ => compare_keys(a, b),
    }
}

#[inline]
pub fn collate_texts(a: &str, b: &str) -> Ordering {
    if !may_have_zone(a) && !may_have_zone(b) {
        return a.cmp(b);
    }
    let [first, second] = [a, b].map(|text| in_utc(text).unwrap_or(text.into()));
    first.cmp(&second).then_with(|| a.cmp(b))
}

/// As [`collate`], but two spellings of one instant are equal.
pub fn collate_times(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Str(a), Value::Str(b)) => {
            in_utc(a).unwrap_or(a.as_str().into()).cmp(&in_utc(b).unwrap_or(b.as_str().into()))
        }
        _ => compare_keys(a, b),
    }
}

/// Appends bytes that order as [`collate`] does, and of which none begin those of another value.
pub fn encode_collated(value: &Value, out: &mut Vec<u8>) {
    if let Value::Str(text) = value
        && let Some(utc) = in_utc(text)
    {
        encode_key(&(*utc).into(), out);
    }
    encode_key(value, out);
    out.push(0);
}

#[inline]
fn may_have_zone(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', _, _, b':', ..]
    )
}

/// A time that has a zone, as a clock in UTC shows it.
fn in_utc(text: &str) -> Option<Cow<'_, str>> {
    match text.as_bytes() {
        _ if !may_have_zone(text) => None,
        [.., b'Z'] => Some(text[..text.len() - 1].into()),
        [.., b'+' | b'-', _, _, b':', _, _] => {
            Some(Offset::UTC.to_datetime(text.parse::<Timestamp>().ok()?).to_string().into())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_with_a_zone_come_in_the_order_of_time() {
        let rising = [
            "2020-01-01",
            "2020-01-01T00:00:05",
            "2020-01-01T00:00:05Z",
            "2020-01-01T01:00:05+01:00",
            "2020-01-01T00:00:05.25Z",
            "2020-01-01T00:00:05.5Z",
            "2020-01-01T00:00:05.55Z",
            "2020-11-01T01:30:00-04:00",
            "2020-11-01T01:15:00-05:00",
            "a",
        ];
        let bytes = |value: &Value| {
            let mut bytes = Vec::new();
            encode_collated(value, &mut bytes);
            bytes
        };
        for (i, a) in rising.map(Value::from).iter().enumerate() {
            for (j, b) in rising.map(Value::from).iter().enumerate() {
                assert_eq!((collate(a, b), bytes(a).cmp(&bytes(b))), (i.cmp(&j), i.cmp(&j)), "{a}");
            }
        }
    }
}
