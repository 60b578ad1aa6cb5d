//! Whether some input is ready to run, or needs more lines.

use crate::Session;
use crate::commands::Cell;
use crate::scan::{open_brackets, scan, significant};
use crate::source::Source;

#[derive(Debug, PartialEq, Eq)]
pub enum Completeness {
    Complete,
    /// More lines could finish it. The next one starts with this indent.
    Incomplete(String),
    Invalid,
}

impl Session {
    pub fn completeness(&self, text: &str) -> Completeness {
        let code = Cell::of(text).code;
        // A cell may go on from the last value.
        let code = if code.trim_start().starts_with('.') { format!("x{code}") } else { code };
        let runs_on = scan(&code).last().is_some_and(|last| {
            last.is_unfinished && (!last.text.starts_with(['"', '\'']) || last.text.ends_with('\\'))
        });
        if runs_on {
            return Completeness::Incomplete(String::new());
        }
        let Err(error) = self.engine.compile(&code) else { return Completeness::Complete };
        let tokens = significant(&code);
        let fault = Source::new("", &code).offset(error.position());
        let ends_early = error.position().is_none()
            || tokens.last().is_some_and(|last| fault >= last.span.end && !last.is_unfinished);
        match ends_early {
            true => Completeness::Incomplete("    ".repeat(open_brackets(&tokens).len())),
            false => Completeness::Invalid,
        }
    }
}
