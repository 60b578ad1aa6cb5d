//! How results look: one bounded [`Preview`] of a table, drawn as text and as HTML.

mod cell;
mod html;
mod preview;
mod text;

pub use cell::printable;
pub use preview::{Preview, Row, SHOWN_ROWS};

/// Something to show, which a front end draws in its own way.
pub enum Shown {
    Text(String),
    Table(Preview),
}

impl Shown {
    /// Tables are fitted to `width` terminal columns.
    pub fn text(&self, width: usize) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Table(preview) => text::draw(preview, width),
        }
    }

    pub fn html(&self) -> Option<String> {
        match self {
            Self::Text(_) => None,
            Self::Table(preview) => Some(html::draw(preview)),
        }
    }
}
