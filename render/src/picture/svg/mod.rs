//! A picture as SVG, on white so that it reads the same under any theme.

mod guides;
mod marks;

use std::fmt::{Arguments, Write};

use html_escape::encode_text;
use unicode_width::UnicodeWidthStr;

use super::{Picture, Point};
use crate::cell::printable;
use crate::text::cut;

const INK: &str = "#333";
const FAINT_INK: &str = "#777";
const FONT_SIZE: f64 = 11.0;
/// The width of a usual character, in font sizes.
const ADVANCE: f64 = 0.62;
const LINE: f64 = 15.0;
const EDGE: f64 = 14.0;

struct Sheet {
    text: String,
    /// The room that is left for the marks, in pixels from the top left corner.
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
}

impl Picture {
    pub fn svg(&self) -> String {
        let [width, height] = [self.frame.width as f64, self.frame.height as f64];
        let mut sheet = Sheet {
            text: String::new(),
            left: EDGE,
            right: width - EDGE,
            top: EDGE,
            bottom: height - EDGE,
        };
        sheet.add(format_args!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"DejaVu Sans, Verdana, sans-serif\" \
             font-size=\"{FONT_SIZE}\" fill=\"{INK}\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>"
        ));
        self.frame.title.iter().for_each(|title| sheet.heading(title, 15.0, INK));
        let notes = self.frame.notes.join(" · ");
        match text_width(&notes) < width {
            true if notes.is_empty() => {}
            true => sheet.heading(&notes, 10.0, FAINT_INK),
            false => self.frame.notes.iter().for_each(|note| sheet.heading(note, 10.0, FAINT_INK)),
        }
        sheet.top += 6.0;
        self.legend.iter().for_each(|legend| sheet.legend(legend));
        self.axes.iter().for_each(|axes| sheet.axes(axes));
        sheet.group("marks", "", |sheet| sheet.marks(&self.marks));
        sheet.text + "</svg>\n"
    }
}

impl Sheet {
    fn add(&mut self, element: Arguments) {
        let _ = writeln!(self.text, "{element}");
    }

    fn group(&mut self, class: &str, attributes: &str, fill: impl FnOnce(&mut Self)) {
        self.add(format_args!("<g class=\"{class}\" {attributes}>"));
        fill(self);
        self.add(format_args!("</g>"));
    }

    /// The text's middle is at the height `y`.
    fn write(&mut self, [x, y]: Point, attributes: &str, text: &str) {
        let text = printable(text);
        self.add(format_args!(
            "<text x=\"{x:.1}\" y=\"{y:.1}\" dy=\"0.35em\" {attributes}>{}</text>",
            encode_text(&text)
        ));
    }

    fn heading(&mut self, text: &str, size: f64, ink: &str) {
        let text = cut(text, ((self.right - self.left) / (0.52 * size)) as usize);
        self.write(
            [self.left, self.top + size / 2.0],
            &format!("font-size=\"{size}\" fill=\"{ink}\""),
            &text,
        );
        self.top += size + 6.0;
    }

    fn line(&mut self, [x1, y1]: Point, [x2, y2]: Point, attributes: &str) {
        self.add(format_args!(
            "<line x1=\"{x1:.1}\" y1=\"{y1:.1}\" x2=\"{x2:.1}\" y2=\"{y2:.1}\" {attributes}/>"
        ));
    }

    fn rectangle(&mut self, a: Point, b: Point, fill: colorous::Color) {
        let (x, y, width, height) =
            (a[0].min(b[0]), a[1].min(b[1]), (a[0] - b[0]).abs(), (a[1] - b[1]).abs());
        self.add(format_args!(
            "<rect x=\"{x:.2}\" y=\"{y:.2}\" width=\"{width:.2}\" height=\"{height:.2}\" fill=\"#{fill:x}\"/>"
        ));
    }

    fn pixel(&self, [x, y]: Point) -> Point {
        [self.left + x * (self.right - self.left), self.bottom - y * (self.bottom - self.top)]
    }
}

fn text_width(text: &str) -> f64 {
    text.width() as f64 * ADVANCE * FONT_SIZE
}

fn fit(text: &str, pixels: f64) -> String {
    cut(text, (pixels / (ADVANCE * FONT_SIZE)) as usize)
}

fn widest<'a>(texts: impl Iterator<Item = &'a String>) -> f64 {
    texts.map(|text| text_width(text)).fold(0.0, f64::max)
}
