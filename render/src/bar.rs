//! Progress bars.

use std::time::Duration;

use serde_json::json;

use crate::{Bundle, NOTEBOOK_WIDTH};

/// The state of a progress bar.
pub struct Bar {
    pub label: &'static str,
    /// From 0 to 1, if it is known.
    pub share: Option<f64>,
    pub elapsed: Duration,
}

const CELLS: usize = 30;
/// The length of the piece that goes to and fro while the share is unknown.
const ROAMING: f64 = 0.2;

impl Bar {
    /// One line that is narrower than `width`, so that it never wraps.
    pub fn text(&self, width: usize) -> String {
        let (figures, [start, end]) = (self.figures(), self.filled());
        let cells = CELLS.min(width.saturating_sub(self.label.len() + figures.chars().count() + 3));
        let is_filled = |cell: usize| (start..end).contains(&((cell as f64 + 0.5) / cells as f64));
        let bar: String = (0..cells).map(|cell| if is_filled(cell) { '█' } else { '░' }).collect();
        format!("{} {bar} {figures}", self.label).chars().take(width.saturating_sub(1)).collect()
    }

    pub fn bundle(&self) -> Bundle {
        let [start, end] = self.filled().map(|share| 100.0 * share);
        let html = format!(
            "<div><code>{}</code> <span style=\"display:inline-block;width:240px;height:8px;\
             margin:0 6px;background-color:rgba(128,128,128,0.25)\"><span style=\"display:block;\
             height:8px;margin-left:{start:.0}%;width:{:.0}%;background-color:#4e79a7\"></span>\
             </span> <small>{}</small></div>",
            self.label,
            end - start,
            self.figures()
        );
        Bundle {
            data: json!({"text/plain": self.text(NOTEBOOK_WIDTH), "text/html": html}),
            metadata: json!({}),
        }
    }

    fn filled(&self) -> [f64; 2] {
        let start = (self.elapsed.as_secs_f64() % 4.0 - 2.0).abs() / 2.0 * (1.0 - ROAMING);
        self.share.map_or([start, start + ROAMING], |share| [0.0, share])
    }

    fn figures(&self) -> String {
        let time = match self.elapsed.as_secs() {
            0..60 => format!("{:.1} s", self.elapsed.as_secs_f64()),
            seconds => format!("{} min {:02} s", seconds / 60, seconds % 60),
        };
        let share = self.share.map(|share| format!("{:.0}% · ", (100.0 * share).floor()));
        share.unwrap_or_default() + &time
    }
}
