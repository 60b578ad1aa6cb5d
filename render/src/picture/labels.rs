//! Measuring text, and shortening names so that they stay different.

use std::sync::LazyLock;

use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthChar;

pub(super) const FONT_SIZE: f64 = 13.0;

static FONT: LazyLock<Option<FontRef>> =
    LazyLock::new(|| FontRef::new(dejavu::sans::regular()).ok());

/// In pixels, at the usual size. A character of another font is guessed from its width in a terminal.
pub(super) fn width(text: &str) -> f64 {
    let Some(font) = &*FONT else { return 0.0 };
    let (characters, metrics) =
        (font.charmap(), font.glyph_metrics(Size::new(FONT_SIZE as f32), LocationRef::default()));
    let advance = |c: char| {
        let own = characters.map(c).and_then(|glyph| metrics.advance_width(glyph));
        own.map_or(0.63 * FONT_SIZE * c.width().unwrap_or(0) as f64, f64::from)
    };
    text.chars().map(advance).sum()
}

pub(super) fn is_in_font(text: &str) -> bool {
    text.is_ascii() || FONT.iter().all(|font| text.chars().all(|c| font.charmap().map(c).is_some()))
}

/// The start of a text, as much as has room by some measure.
pub(super) fn start(text: &str, room: f64, measure: fn(&str) -> f64) -> String {
    if measure(text) <= room {
        return text.to_owned();
    }
    let mut used = measure("…");
    let fitting = text.graphemes(true).take_while(|part| {
        used += measure(part);
        used <= room
    });
    fitting.chain(["…"]).collect()
}

/// Each name's start. Where two would be the same, the part in which they differ stays too.
pub(super) fn shortened<'n>(
    names: impl IntoIterator<Item = &'n String>,
    room: f64,
    measure: fn(&str) -> f64,
) -> Vec<String> {
    let names = Vec::from_iter(names);
    let mut short = Vec::from_iter(names.iter().map(|name| start(name, room, measure)));
    // Each round skips what those that are still alike have in common.
    for _ in 0..3 {
        let before = short.clone();
        for (place, name) in
            names.iter().enumerate().filter(|&(place, name)| before[place] != **name)
        {
            let alike = names
                .iter()
                .zip(&before)
                .filter(|&(other, own)| *own == before[place] && other != name);
            let common = |other: &str| {
                name.graphemes(true)
                    .zip(other.graphemes(true))
                    .take_while(|(a, b)| a == b)
                    .map(|(a, _)| a.len())
                    .sum()
            };
            let Some(common) = alike.map(|(other, _)| common(other)).min() else { continue };
            short[place] = around(name, common, room, measure);
        }
        if short == before {
            break;
        }
    }
    short
}

/// A name's start, and then its text from the word that holds some byte.
fn around(name: &str, byte: usize, room: f64, measure: fn(&str) -> f64) -> String {
    let word = name[..byte].trim_end_matches(char::is_alphanumeric).len();
    let from = if measure(&name[word..byte]) < room / 3.0 { word } else { byte };
    let tail = start(&name[from..], 0.6 * room, measure);
    let head = start(&name[..from], room - measure(&tail), measure);
    format!("{}{}{tail}", head.trim_end_matches('…'), if head == name[..from] { "" } else { "…" })
}

/// A text in at most so many lines.
pub(super) fn wrapped(text: &str, room: f64, most: usize) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in text.split_inclusive(' ') {
        let is_last = lines.len() == most;
        match lines.last_mut() {
            Some(line) if is_last || width(line) + width(word.trim_end()) <= room => *line += word,
            _ => lines.push(word.to_owned()),
        }
    }
    lines.iter().map(|line| start(line.trim_end(), room, width)).collect()
}
