//! What the header of a view tells of a column: its missing values and a small histogram.

use std::collections::HashMap;

use rhaisin_render::Cell;
use rhaisin_render::picture::seconds_of;
use rhaisin_value::{Type, Value};
use serde::Serialize;

const BINS: usize = 16;

#[derive(Serialize)]
pub struct Profile {
    /// From 0 to 1.
    pub missing: f64,
    /// The rows in bins of equal width, or else those of the commonest values.
    pub counts: Vec<usize>,
    /// The least and the greatest value, or else those commonest values.
    pub labels: Vec<String>,
    pub has_bins: bool,
}

impl Profile {
    pub(super) fn of(values: &[Value], found: Type) -> Self {
        let present = Vec::from_iter(values.iter().filter(|value| !value.is_unit()));
        let missing = 1.0 - present.len() as f64 / values.len().max(1) as f64;
        let has_bins =
            matches!(found, Type::Date | Type::DateTime) || found.family() == Type::Number;
        let (counts, labels) =
            if has_bins { bins(&present, found == Type::Int) } else { commonest(&present) };
        Self {
            missing: if values.is_empty() { 0.0 } else { missing },
            counts,
            labels: labels.into_iter().map(label).collect(),
            has_bins,
        }
    }
}

fn bins<'v>(values: &[&'v Value], are_whole: bool) -> (Vec<usize>, Vec<&'v Value>) {
    let number = |value: &Value| {
        if let Value::Str(text) = value { Some(seconds_of(text)?.0) } else { value.as_number() }
    };
    let all = Vec::from_iter(
        values.iter().filter_map(|&value| Some((number(value).filter(|x| x.is_finite())?, value))),
    );
    let by_number = |a: &&(f64, _), b: &&(f64, _)| a.0.total_cmp(&b.0);
    let Some((least, most)) = all.iter().min_by(by_number).zip(all.iter().max_by(by_number)) else {
        return Default::default();
    };
    // Bins that held different numbers of integers would draw a comb.
    let width = match most.0 / BINS as f64 - least.0 / BINS as f64 {
        width if are_whole => (width + 1.0 / BINS as f64).ceil(),
        width => width.max(f64::MIN_POSITIVE),
    };
    let bin = |x: f64| (((x - least.0) / width) as usize).min(BINS - 1);
    let mut counts = vec![0; bin(most.0) + 1];
    all.iter().for_each(|&(x, _)| counts[bin(x)] += 1);
    (counts, vec![least.1, most.1])
}

fn commonest<'v>(values: &[&'v Value]) -> (Vec<usize>, Vec<&'v Value>) {
    let mut counts = HashMap::<&str, (usize, usize)>::new();
    for (place, value) in values.iter().enumerate() {
        let key = match value {
            Value::Str(text) => text.as_str(),
            Value::Bool(truth) => ["false", "true"][usize::from(*truth)],
            _ => continue,
        };
        counts.entry(key).or_insert((0, place)).0 += 1;
    }
    let mut counts = Vec::from_iter(counts.into_values());
    counts.sort_by_key(|&(count, first)| (std::cmp::Reverse(count), first));
    counts.into_iter().take(BINS).map(|(count, first)| (count, values[first])).unzip()
}

pub(super) fn label(value: &Value) -> String {
    match value {
        Value::Str(text) if !text.is_empty() => Cell::label(text).text,
        other => Cell::label(&other.to_string()).text,
    }
}
