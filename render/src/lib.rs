//! How things look, in a terminal and in a notebook: one bounded [`Preview`] of a table, a
//! [`Picture`], and a progress [`Bar`].

mod bar;
mod cell;
mod document;
mod html;
mod layout;
pub mod picture;
mod preview;
mod text;

use std::sync::Arc;

pub use bar::Bar;
use base64::prelude::{BASE64_STANDARD, Engine};
pub use cell::{Cell, printable};
pub use document::{Document, Form};
pub use layout::Layout;
use picture::Picture;
pub use preview::{Column, Extent, Preview, Row};
use serde_json::json;
pub use text::{fitted, natural_width};

/// Something to show, which a front end draws in its own way.
pub enum Shown {
    Text(String),
    Table(Preview),
    Picture(Arc<Picture>),
    Document(Document),
}

/// An output as Jupyter's messages and files hold it.
pub struct Bundle {
    /// Each form by its media type.
    pub data: serde_json::Value,
    pub metadata: serde_json::Value,
}

/// The width of the text in a notebook, for clients that draw nothing else.
pub const NOTEBOOK_WIDTH: usize = 100;

impl Shown {
    /// Tables and pictures are fitted to `width` terminal columns.
    pub fn text(&self, width: usize) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Table(preview) => text::draw(preview, width),
            Self::Picture(picture) => picture.text(width, false),
            Self::Document(document) => document.text(),
        }
    }

    /// As [`Self::text`], for a terminal that has colours.
    pub fn coloured(&self, width: usize) -> String {
        match self {
            Self::Picture(picture) => picture.text(width, true),
            _ => self.text(width),
        }
    }

    /// A picture goes as PNG, since an untrusted notebook does not show SVG.
    pub fn bundle(&self) -> Bundle {
        let (mut data, mut metadata) =
            (json!({"text/plain": self.text(NOTEBOOK_WIDTH)}), json!({}));
        match self {
            Self::Text(_) => {}
            Self::Document(document) => {
                let (kind, content) = document.media();
                data[kind] = content;
            }
            Self::Table(preview) => data["text/html"] = html::draw(preview).into(),
            Self::Picture(picture) => {
                if let Ok(png) = picture.png() {
                    data["image/png"] = BASE64_STANDARD.encode(png).into();
                    metadata["image/png"] = json!({"width": picture.frame.width});
                }
            }
        }
        Bundle { data, metadata }
    }
}
