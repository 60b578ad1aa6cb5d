//! Whether some input is ready to run, or needs more lines.

use std::sync::Arc;

use rhai::Engine;

use crate::Session;
use crate::cell::Cell;
use crate::scan::{open_brackets, scan, significant};
use crate::source::Source;

#[derive(Debug, PartialEq, Eq)]
pub enum Completeness {
    Complete,
    /// More lines could finish it. The next one starts with this indent.
    Incomplete(String),
    Invalid,
}

/// A session's parser, which a line editor can keep.
pub struct Syntax {
    engine: Arc<Engine>,
}

impl Session {
    pub fn syntax(&self) -> Syntax {
        Syntax { engine: self.engine.clone() }
    }
}

impl Syntax {
    pub fn completeness(&self, text: &str) -> Completeness {
        let code = Cell::of(text).code;
        // A cell may go on from the last value.
        let continues = significant(&code).first().is_some_and(|first| first.text == ".");
        let code = if continues { format!("x {code}") } else { code };
        if runs_on(&code) {
            return Completeness::Incomplete(String::new());
        }
        let Err(error) = self.engine.compile(&code) else { return Completeness::Complete };
        let tokens = significant(&code);
        let fault = Source::new("", &code).offset(error.position());
        let ends_early = error.position().is_none()
            || tokens.last().is_some_and(|last| fault >= last.span.end && !last.is_unfinished);
        match ends_early {
            true => Completeness::Incomplete(indentation(text)),
            false => Completeness::Invalid,
        }
    }
}

/// Whether the code ends within a string or a comment that can take further lines.
fn runs_on(code: &str) -> bool {
    scan(code).last().is_some_and(|last| {
        last.is_unfinished && (!last.text.starts_with(['"', '\'']) || last.text.ends_with('\\'))
    })
}

/// That of a line after some code: one level more than the line of the innermost open bracket has.
pub fn indentation(code: &str) -> String {
    let tokens = significant(code);
    let Some(&bracket) = open_brackets(&tokens).last().filter(|_| !runs_on(code)) else {
        return String::new();
    };
    let line = code[..tokens[bracket].span.start].rsplit('\n').next().unwrap_or_default();
    " ".repeat(line.len() - line.trim_start_matches(' ').len() + 4)
}
