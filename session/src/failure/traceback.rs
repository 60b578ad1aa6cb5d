//! An error as a notebook shows it.
//!
//! Lines wrap there at a width that the kernel cannot know, so the spot is marked within its line and
//! not below it. The mark sets both of its colours, and so shows in any theme.

use anstyle::{Color, RgbColor, Style};
use rhaisin_render::printable;
use rhaisin_value::Abbreviated;

use super::{Failure, Spot};

const BOLD: Style = Style::new().bold();
const MARK: Style =
    RgbColor(0, 0, 0).on_default().bg_color(Some(Color::Rgb(RgbColor(255, 214, 10))));

/// How many characters of its line are shown on each side of a spot.
const CONTEXT_CHARS: usize = 120;

impl Failure {
    /// The lines of the whole report.
    pub fn traceback(&self) -> Vec<String> {
        let message = format!("error: {}", self.message());
        let mut lines = Vec::from_iter(message.lines().map(|line| format!("{BOLD}{line}{BOLD:#}")));
        lines.extend(self.0.spots.iter().flat_map(Spot::lines));
        let remarks = [("row", &self.0.row), ("help", &self.0.help)];
        for (title, text) in remarks {
            lines.extend(
                text.iter().map(|text| format!("{BOLD}{title}:{BOLD:#} {}", printable(text))),
            );
        }
        lines
    }
}

impl Spot {
    fn lines(&self) -> [String; 2] {
        let text = &self.source.text;
        let (earlier, marked) = (&text[..self.span.start], &text[self.span.clone()]);
        let before = earlier.rsplit('\n').next().unwrap_or_default();
        let after = text[self.span.end..].lines().next().unwrap_or_default();
        let (line, column) = (earlier.matches('\n').count() + 1, before.chars().count() + 1);
        let label = self.label.as_ref().map(|label| format!(", {label}")).unwrap_or_default();

        let before = match before.char_indices().nth_back(CONTEXT_CHARS) {
            Some((start, _)) => format!("…{}", &before[start..]),
            None => before.to_owned(),
        };
        let shown = |text: &str| printable(&text.replace('\t', "    "));
        let start_of = |text| shown(&Abbreviated(text, CONTEXT_CHARS).to_string());
        let marked = if marked.is_empty() { " ".to_owned() } else { start_of(marked) };
        [
            format!("{}:{line}:{column}{label}", printable(&self.source.name)),
            format!("{line:>4} | {}{MARK}{marked}{MARK:#}{}", shown(&before), start_of(after)),
        ]
    }
}
