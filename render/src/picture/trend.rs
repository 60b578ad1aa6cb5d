//! Trends by least squares. They are fitted to places along the axes, so that a straight one is
//! straight on a logarithmic axis too.

use super::{Line, Paint, Point};

#[derive(Clone, Copy, PartialEq)]
pub enum Trend {
    Straight,
    /// Each point of it lies on a line through the nearest rows, as in LOESS.
    Smooth,
}

const BINS: usize = 128;
/// The share of the rows that count for a point of a smooth trend.
const SPAN: f64 = 0.4;
const SMOOTH_POINTS: usize = 48;

/// For each narrow bin of x, the count and the sums of x, y, x² and xy.
#[derive(Clone)]
pub(super) struct Moments {
    bins: [[f64; 5]; BINS],
    ends: [f64; 2],
}

impl Default for Moments {
    fn default() -> Self {
        Self { bins: [[0.0; 5]; BINS], ends: [f64::MAX, f64::MIN] }
    }
}

impl Moments {
    pub(super) fn add(&mut self, [x, y]: Point) {
        let sums = &mut self.bins[((x * BINS as f64) as usize).min(BINS - 1)];
        sums.iter_mut().zip([1.0, x, y, x * x, x * y]).for_each(|(sum, term)| *sum += term);
        self.ends = [self.ends[0].min(x), self.ends[1].max(x)];
    }

    pub(super) fn merge(&mut self, other: &Self) {
        let both = self.bins.as_flattened_mut().iter_mut().zip(other.bins.as_flattened());
        both.for_each(|(sum, more)| *sum += more);
        self.ends = [self.ends[0].min(other.ends[0]), self.ends[1].max(other.ends[1])];
    }

    /// There is none without two values of x.
    pub(super) fn line(&self, trend: Trend, paint: Paint) -> Option<Line> {
        let [low, high] = Some(self.ends).filter(|ends| ends[0] < ends[1])?;
        let steps = if trend == Trend::Straight { 1 } else { SMOOTH_POINTS };
        let point = |step: usize| {
            let x = low + (high - low) * step as f64 / steps as f64;
            let reach = if trend == Trend::Straight { f64::INFINITY } else { self.reach(x) };
            [x, self.fit(x, reach)]
        };
        Some(Line { points: (0..=steps).map(point).collect(), paint })
    }

    fn filled(&self) -> impl Iterator<Item = &[f64; 5]> {
        self.bins.iter().filter(|sums| sums[0] > 0.0)
    }

    /// A little more than the distance within which lie enough of the rows, and three bins.
    fn reach(&self, x: f64) -> f64 {
        let mut near =
            Vec::from_iter(self.filled().map(|sums| ((sums[1] / sums[0] - x).abs(), sums[0])));
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut wanted = SPAN * near.iter().map(|bin| bin.1).sum::<f64>();
        let last = near.iter().position(|bin| {
            wanted -= bin.1;
            wanted <= 0.0
        });
        near.get(last.unwrap_or(usize::MAX).max(2))
            .map_or(f64::INFINITY, |bin| bin.0 + 1.0 / BINS as f64)
    }

    fn fit(&self, x: f64, reach: f64) -> f64 {
        let mut totals = [0.0; 5];
        for sums in self.filled() {
            let weight = (1.0 - ((sums[1] / sums[0] - x).abs() / reach).min(1.0).powi(3)).powi(3);
            totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += weight * sum);
        }
        let [_, mean_x, mean_y, mean_xx, mean_xy] = totals.map(|total| total / totals[0]);
        let variance = mean_xx - mean_x * mean_x;
        mean_y
            + if variance > 1e-15 {
                (mean_xy - mean_x * mean_y) / variance * (x - mean_x)
            } else {
                0.0
            }
    }
}
