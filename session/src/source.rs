//! The texts that cells and scripts came from.

use std::ops::Range;
use std::path::Path;

use rhai::Position;
use rhaisin_value::{Error, Result};

use crate::scan::{TokenKind, scan};

pub fn read_script(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path)
        .map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// A cell or a file, kept for as long as an error could point into it.
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
    /// How many lines of our own Rhai is given before the text.
    pub(crate) hidden_lines: usize,
}

impl Source {
    pub(crate) fn new(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), text: text.to_owned(), hidden_lines: 0 }
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        Ok(Self::new(&path.to_string_lossy(), &read_script(path)?))
    }

    /// A file's text, in which a `#!` line is a comment.
    pub(crate) fn code(&self) -> String {
        format!("{}{}", if self.text.starts_with("#!") { "//" } else { "" }, self.text)
    }

    /// The byte at one of Rhai's positions, or the end of the text if it lies beyond.
    pub(crate) fn offset(&self, position: Position) -> usize {
        let line = position.line().unwrap_or(1).saturating_sub(1 + self.hidden_lines);
        let start: usize = self.text.split_inclusive('\n').take(line).map(str::len).sum();
        let line = self.text[start..].lines().next().unwrap_or_default();
        let column = line.char_indices().nth(position.position().unwrap_or(1) - 1);
        start + column.map_or(line.len(), |(offset, _)| offset)
    }

    /// The token at a position.
    pub(crate) fn span(&self, position: Position) -> Range<usize> {
        let offset = self.offset(position).min(self.text.trim_end().len());
        match scan(&self.text).into_iter().find(|token| token.span.contains(&offset)) {
            Some(token) if token.kind != TokenKind::Space => {
                let rest = &self.text[offset..token.span.end];
                offset..offset + rest.lines().next().map_or(0, str::len)
            }
            _ => offset..offset,
        }
    }
}
