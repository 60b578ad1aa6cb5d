//! The scales of a chart's axes.

use super::variable::{Sort, Variable};
use super::{Axis, ticks};

/// Where along an axis each value goes.
pub(super) struct Scale {
    /// Of the values, or of their logarithms.
    ends: [f64; 2],
    is_logarithmic: bool,
}

/// The share of an axis that is left free at an end.
const MARGIN: f64 = 0.03;

impl Axis {
    /// Every so many ticks, so that they are at least `needed` apart.
    pub(super) fn spaced(&self, needed: f64) -> impl Iterator<Item = &(f64, String)> {
        let gap = self.ticks.windows(2).map(|pair| pair[1].0 - pair[0].0).fold(1.0, f64::min);
        self.ticks.iter().step_by(((needed / gap).ceil() as usize).max(1))
    }
}

impl Scale {
    /// From the least value to the greatest.
    pub(super) fn tight(values: impl Iterator<Item = f64>, is_logarithmic: bool) -> Self {
        let values = values.map(|x| if is_logarithmic { x.log10() } else { x });
        let widen = |[low, high]: [f64; 2], x: f64| [low.min(x), high.max(x)];
        let [low, high] = values.filter(|x| x.is_finite()).fold([f64::MAX, f64::MIN], widen);
        let ends = match high - low {
            ..0.0 => [0.0, 1.0],
            // Floats this close have no round numbers between them.
            span if span <= (low.abs() * 1e-14).max(1e-300) => {
                let room = (low.abs() * 1e-6).max(1.0);
                [(low - room).max(f64::MIN), (high + room).min(f64::MAX)]
            }
            _ => [low, high],
        };
        Self { ends, is_logarithmic }
    }

    pub(super) fn around(variable: &Variable, is_logarithmic: bool) -> Self {
        match variable.names() {
            Some(names) => Self::slots(names.len()),
            None => Self::tight(variable.present(), is_logarithmic).with_margins([MARGIN; 2]),
        }
    }

    pub(super) fn slots(count: usize) -> Self {
        Self { ends: [-0.5, count.max(1) as f64 - 0.5], is_logarithmic: false }
    }

    /// For the lengths of bars, which start from zero where there is one.
    pub(super) fn of_bars(values: impl Iterator<Item = f64>, is_logarithmic: bool) -> Self {
        let scale = Self::tight(values.chain([0.0]), is_logarithmic);
        let below = if is_logarithmic { 3.0 * MARGIN } else { MARGIN };
        let margins =
            [scale.ends[0] < 0.0 || is_logarithmic, scale.ends[1] > 0.0 || is_logarithmic];
        scale.with_margins([
            if margins[0] { below } else { 0.0 },
            if margins[1] { MARGIN } else { 0.0 },
        ])
    }

    fn with_margins(self, [below, above]: [f64; 2]) -> Self {
        let [low, high] = self.ends;
        let ends = [low - (below * high - below * low), high + (above * high - above * low)];
        Self { ends: ends.map(|end| end.clamp(f64::MIN, f64::MAX)), ..self }
    }

    /// From 0 to 1. Halving keeps the widest ranges finite.
    pub(super) fn place(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { value.max(0.0).log10() } else { value };
        let [low, high, value] = [self.ends[0], self.ends[1], value].map(|x| x / 2.0);
        ((value - low) / (high - low)).clamp(0.0, 1.0)
    }

    pub(super) fn range(&self) -> [f64; 2] {
        self.ends.map(
            |end| if self.is_logarithmic { 10_f64.powf(end).clamp(1e-307, 1e308) } else { end },
        )
    }

    pub(super) fn axis(&self, variable: &Variable) -> Axis {
        let ticks = match &variable.sort {
            Sort::Names(names) => (0..).map(f64::from).zip(names.iter().cloned()).collect(),
            Sort::Times => ticks::times(self.range()),
            Sort::Numbers if self.is_logarithmic => ticks::logarithmic(self.range()),
            Sort::Numbers => ticks::linear(self.range(), variable.is_whole()),
        };
        Axis {
            title: variable.name.clone(),
            ticks: ticks.into_iter().map(|(value, text)| (self.place(value), text)).collect(),
            is_discrete: variable.is_text(),
        }
    }

    /// Bins of equal width that cover the values, and how many they are. Unless `count` is given,
    /// there are about `usual`, with round edges.
    pub(super) fn bins(
        variable: &Variable,
        is_logarithmic: bool,
        count: Option<usize>,
        usual: usize,
    ) -> (Self, usize) {
        let tight = Self::tight(variable.present(), is_logarithmic);
        let [low, high] = tight.ends;
        let width = ticks::round_step(high / usual as f64 - low / usual as f64);
        let (ends, bins) = if width <= 1.0 && variable.is_whole() {
            ([low - 0.5, high + 0.5], high - low + 1.0)
        } else {
            let [first, last] = [(low / width).floor(), (high / width).floor() + 1.0];
            ([first * width, last * width], last - first)
        };
        match count {
            None if !is_logarithmic && ends.iter().all(|end| end.is_finite()) => {
                (Self { ends, is_logarithmic }, bins as usize)
            }
            _ => (tight, count.unwrap_or(usual / 2)),
        }
    }

    /// A value on an edge is in the bin above it, but for the last edge.
    pub(super) fn bin(&self, value: f64, bins: usize) -> usize {
        ((self.place(value) * bins as f64 + 1e-9) as usize).min(bins - 1)
    }
}
