//! The series that estimate a value from its neighbours. Both give floats.

use std::ops::Range;

use arrow_buffer::NullBuffer;
use rhaisin_value::{Column, Scalar};

use crate::summary::Numbers;

/// The mean so far, in which a value's weight shrinks by `decay` with each later row.
pub(crate) fn ewm_mean(
    numbers: Numbers,
    groups: impl Iterator<Item = Range<u32>>,
    decay: f64,
) -> Column {
    let mut means = Vec::with_capacity(numbers.slots.len());
    for group in groups {
        let (mut total, mut weight) = (0.0, 0.0);
        means.extend(group.map(|row| {
            (total, weight) = (total * decay, weight * decay);
            if numbers.present.as_ref().is_none_or(|present| present.is_valid(row as usize)) {
                (total, weight) = (total + numbers.slots[row as usize], weight + 1.0);
            }
            total / weight
        }));
    }
    Scalar::column(means, numbers.present)
}

/// Fills each gap between two numbers of a group with evenly spaced ones.
pub(crate) fn interpolate(numbers: Numbers, groups: impl Iterator<Item = Range<u32>>) -> Column {
    let mut slots = numbers.slots.to_vec();
    let Some(present) = numbers.present else { return Scalar::column(slots, None) };
    let mut filled = Vec::from_iter(&present);
    for group in groups {
        let mut known = group.map(|row| row as usize).filter(|&row| present.is_valid(row));
        let Some(mut before) = known.next() else { continue };
        for after in known {
            let step = (slots[after] - slots[before]) / (after - before) as f64;
            for row in before + 1..after {
                (slots[row], filled[row]) = (slots[before] + step * (row - before) as f64, true);
            }
            before = after;
        }
    }
    Scalar::column(slots, Some(NullBuffer::from(filled)))
}
