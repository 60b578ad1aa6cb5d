//! A picture as SVG, on white so that it reads the same under any theme.

mod axes;
mod legends;
mod marks;
mod network;

use std::fmt::{Arguments, Write};

use html_escape::encode_text;

use super::labels::{FONT_SIZE, start, width, wrapped};
use super::{Paint, Picture, Point};
use crate::cell::printable;

const INK: &str = "#333";
const FAINT_INK: &str = "#666";
const LINE: f64 = 17.0;
const EDGE: f64 = 12.0;
/// Between a mark and its text.
const SPACE: f64 = 6.0;
const CENTRED: &str = "text-anchor=\"middle\"";

struct Sheet<'p> {
    picture: &'p Picture,
    text: String,
    room: Room,
    respell: fn(&str) -> String,
}

/// What is left for the marks, in pixels from the top left corner.
#[derive(Clone, Copy)]
struct Room {
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
}

impl Room {
    fn width(&self) -> f64 {
        (self.right - self.left).max(1.0)
    }

    fn height(&self) -> f64 {
        (self.bottom - self.top).max(1.0)
    }
}

impl Picture {
    pub fn svg(&self) -> String {
        self.svg_with(str::to_owned)
    }

    /// Each text passes through `respell`.
    pub(super) fn svg_with(&self, respell: fn(&str) -> String) -> String {
        let [width, height] = [self.frame.width as f64, self.frame.height as f64];
        let room = Room { left: EDGE, right: width - EDGE, top: EDGE, bottom: height - EDGE };
        let mut sheet = Sheet { picture: self, text: String::new(), room, respell };
        sheet.add(format_args!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"DejaVu Sans, Verdana, sans-serif\" \
             font-size=\"{FONT_SIZE}\" fill=\"{INK}\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>"
        ));
        self.frame.title.iter().for_each(|title| sheet.heading(title, 16.0, INK));
        sheet.heading(&self.frame.notes.join(" · "), 12.0, FAINT_INK);
        sheet.room.top += SPACE;
        sheet.legends();
        match &self.axes {
            Some(axes) => sheet.panels(axes),
            None => self.panels.iter().for_each(|panel| sheet.layers(panel)),
        }
        sheet.text + "</svg>\n"
    }
}

impl Sheet<'_> {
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
        let text = encode_text(&(self.respell)(&printable(text))).into_owned();
        self.add(format_args!(
            "<text x=\"{x:.1}\" y=\"{y:.1}\" dy=\"0.35em\" {attributes}>{text}</text>"
        ));
    }

    fn heading(&mut self, text: &str, size: f64, ink: &str) {
        let most = if self.room.height() < 250.0 { 2 } else { 3 };
        for line in wrapped(&printable(text), self.room.width() * FONT_SIZE / size, most) {
            let at = [self.room.left, self.room.top + size / 2.0];
            self.write(at, &format!("font-size=\"{size}\" fill=\"{ink}\""), &line);
            self.room.top += size + 5.0;
        }
    }

    fn line(&mut self, [x1, y1]: Point, [x2, y2]: Point, attributes: &str) {
        self.add(format_args!(
            "<line x1=\"{x1:.1}\" y1=\"{y1:.1}\" x2=\"{x2:.1}\" y2=\"{y2:.1}\" {attributes}/>"
        ));
    }

    fn rectangle(&mut self, a: Point, b: Point, paint: Paint) {
        let fill = self.picture.palette.colour(paint);
        let (x, y, width, height) =
            (a[0].min(b[0]), a[1].min(b[1]), (a[0] - b[0]).abs(), (a[1] - b[1]).abs());
        self.add(format_args!(
            "<rect x=\"{x:.2}\" y=\"{y:.2}\" width=\"{width:.2}\" height=\"{height:.2}\" fill=\"#{fill:x}\"/>"
        ));
    }

    fn circle(&mut self, [x, y]: Point, radius: f64, paint: Paint) {
        let fill = self.picture.palette.colour(paint);
        self.add(format_args!(
            "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" fill=\"#{fill:x}\"/>"
        ));
    }

    /// Names go from the top down, as in a table.
    fn pixel(&self, [x, y]: Point) -> Point {
        let Picture { axes, is_horizontal, .. } = self.picture;
        let [across, up] = if *is_horizontal { [y, x] } else { [x, y] };
        let has_names =
            axes.as_ref().is_some_and(|axes| axes[usize::from(!is_horizontal)].names().is_some());
        let down = if has_names { up } else { 1.0 - up };
        [self.room.left + across * self.room.width(), self.room.top + down * self.room.height()]
    }
}

fn fit(text: &str, pixels: f64) -> String {
    start(text, pixels, width)
}

fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> f64 {
    texts.into_iter().map(|text| width(text)).fold(0.0, f64::max)
}
