//! Putting the groups of a bar, a bin or an area on top of each other.

use std::collections::HashMap;

use super::Stack;
use super::summary::Place;

/// Where each value starts and ends, for places in their order. Those below zero go downwards.
pub(super) fn spans(places: &[(Place, f64)], stack: Stack) -> Vec<[f64; 2]> {
    let (mut totals, mut tops) = (HashMap::<_, f64>::new(), HashMap::<_, f64>::new());
    if stack == Stack::Percentages {
        places.iter().for_each(|(place, value)| {
            *totals.entry((place.panel, place.at)).or_default() += value.abs()
        });
    }
    let span = |&(Place { panel, at, .. }, value): &(Place, f64)| {
        let value = match totals.get(&(panel, at)) {
            _ if stack == Stack::Apart => return [0.0, value],
            Some(&total) if total > 0.0 => 100.0 * (value / total),
            _ => value,
        };
        let top = tops.entry((panel, at, value < 0.0)).or_default();
        let start = std::mem::replace(top, (*top + value).clamp(f64::MIN, f64::MAX));
        [start, *top]
    };
    places.iter().map(span).collect()
}
