//! The axes of a chart, and their scales.

use super::ticks::{Labels, TIME_UNITS};

#[derive(Clone)]
pub(super) struct Axis {
    pub(super) title: String,
    pub(super) scale: Scale,
    pub(super) labels: Labels,
}

/// Where along an axis each value goes.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// Of the values, or of their logarithms.
    ends: [f64; 2],
    pub(super) is_logarithmic: bool,
}

/// The share of an axis that is left free at an end.
const MARGIN: f64 = 0.03;
/// No place is further from an axis than this many of its lengths.
const FAR: f64 = 1000.0;

impl Axis {
    pub(super) fn of_names(title: &str, names: Vec<String>) -> Self {
        let ends = [-0.5, names.len().max(1) as f64 - 0.5];
        Self {
            title: title.to_owned(),
            scale: Scale { ends, is_logarithmic: false },
            labels: Labels::Names(names),
        }
    }

    pub(super) fn names(&self) -> Option<&[String]> {
        if let Labels::Names(names) = &self.labels { Some(names) } else { None }
    }

    /// Each with its place, in rising order. Names all get one, and numbers about so many.
    pub(super) fn ticks(&self, wanted: usize) -> Vec<(f64, String)> {
        self.scale.ticks(&self.labels, wanted)
    }

    /// With the clock, if its times name one.
    pub(super) fn caption(&self) -> String {
        match self.labels {
            Labels::Times(Some(0)) => format!("{} (UTC)", self.title),
            Labels::Times(Some(seconds)) => {
                let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
                format!("{} (UTC{sign}{:02}:{:02})", self.title, minutes / 60, minutes % 60)
            }
            _ => self.title.clone(),
        }
    }
}

/// How many ticks to go on by, so that they are at least `needed` apart.
pub(super) fn stride(ticks: &[(f64, String)], needed: f64) -> usize {
    let gap = ticks.windows(2).map(|pair| pair[1].0 - pair[0].0).fold(1.0, f64::min);
    ((needed / gap - 1e-9).ceil() as usize).max(1)
}

impl Scale {
    /// From the least value to the greatest.
    pub(super) fn tight(values: impl IntoIterator<Item = f64>, is_logarithmic: bool) -> Self {
        let values = values.into_iter().map(|x| if is_logarithmic { x.log10() } else { x });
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

    pub(super) fn around(values: impl IntoIterator<Item = f64>, is_logarithmic: bool) -> Self {
        Self::tight(values, is_logarithmic).with_margins([MARGIN; 2])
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

    /// With the ends that a script has given in place of its own.
    pub(super) fn ending(self, given: [Option<f64>; 2]) -> Self {
        match (given, self.range()) {
            ([None, None], _) => self,
            ([low, high], [least, most]) => {
                Self::tight([low.unwrap_or(least), high.unwrap_or(most)], self.is_logarithmic)
            }
        }
    }

    /// From 0 to 1 for a value within it. Halving keeps the widest ranges finite.
    #[inline]
    pub(super) fn place(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { value.max(0.0).log10() } else { value };
        let [low, high, value] = [self.ends[0], self.ends[1], value].map(|x| x * 0.5);
        ((value - low) / (high - low)).clamp(-FAR, FAR)
    }

    pub(super) fn holds(&self, value: f64) -> bool {
        (-1e-9..=1.0 + 1e-9).contains(&self.place(value))
    }

    pub(super) fn value(&self, place: f64) -> f64 {
        let value = (self.ends[0] * (1.0 - place) + self.ends[1] * place).clamp(f64::MIN, f64::MAX);
        if self.is_logarithmic { 10_f64.powf(value).clamp(1e-307, 1e308) } else { value }
    }

    pub(super) fn range(&self) -> [f64; 2] {
        [0.0, 1.0].map(|place| self.value(place))
    }

    pub(super) fn ticks(&self, labels: &Labels, wanted: usize) -> Vec<(f64, String)> {
        let ticks = labels.ticks(self.range(), self.is_logarithmic, wanted);
        ticks.into_iter().map(|(value, text)| (self.place(value).clamp(0.0, 1.0), text)).collect()
    }
}

/// Bins of equal width.
pub(super) struct Bins {
    pub(super) scale: Scale,
    pub(super) count: usize,
    /// The number of bins over half of their whole width.
    density: f64,
}

impl Bins {
    pub(super) fn new(scale: Scale, count: usize) -> Self {
        let count = count.max(1);
        Self { scale, count, density: count as f64 / (scale.ends[1] * 0.5 - scale.ends[0] * 0.5) }
    }

    /// About so many that cover a range, with round edges. Whole numbers get the middles of theirs.
    pub(super) fn round(range: [f64; 2], is_whole: bool, usual: usize) -> Self {
        let tight = Scale::tight(range, false);
        let [low, high] = tight.ends;
        let width = super::ticks::round_step(high / usual as f64 - low / usual as f64);
        let (ends, count) = if width <= 1.0 && is_whole {
            ([low - 0.5, high + 0.5], high - low + 1.0)
        } else {
            let [first, last] = [(low / width).floor(), (high / width).floor() + 1.0];
            ([first * width, last * width], last - first)
        };
        match ends.iter().all(|end| end.is_finite()) {
            true => Self::new(Scale { ends, ..tight }, count as usize),
            false => Self::new(tight, usual / 2),
        }
    }

    /// Of whole days, hours or minutes, as bins that held different numbers of dates would draw a comb.
    /// All the times are multiples of `resolution`.
    pub(super) fn of_times(range: [f64; 2], resolution: f64, usual: usize) -> Self {
        let is_fitting =
            |&unit: &f64| unit <= resolution.max((range[1] - range[0]) / usual as f64 * 2.0);
        let unit = TIME_UNITS.into_iter().find(is_fitting).unwrap_or(1.0);
        let Self { scale, count, .. } =
            Self::round(range.map(|end| end / unit), unit <= resolution, usual);
        Self::new(Scale { ends: scale.ends.map(|end| end * unit), ..scale }, count)
    }

    /// A value on an edge is in the bin above it, but for the last edge.
    #[inline]
    pub(super) fn of(&self, value: f64) -> usize {
        let value = if self.scale.is_logarithmic { value.log10() } else { value };
        let bin = ((value * 0.5 - self.scale.ends[0] * 0.5) * self.density + 1e-9) as u32;
        (bin as usize).min(self.count - 1)
    }
}
