//! What the line editor asks of the session: colours and completion.

use std::borrow::Cow;

use rhaisin_session::{Session, guarded};
use rustyline::completion::Completer;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper, Result};

use crate::colours::{PROMPT, has_colour, highlight, paint};
use crate::keys::Replacement;

pub(crate) struct Assistant {
    pub(crate) session: Session,
    pub(crate) replacement: Replacement,
    has_colour: bool,
}

impl Assistant {
    pub(crate) fn new(session: Session) -> Self {
        Self { session, replacement: Replacement::default(), has_colour: has_colour() }
    }
}

impl Helper for Assistant {}

impl Hinter for Assistant {
    type Hint = String;
}

impl Completer for Assistant {
    type Candidate = String;

    fn complete(&self, code: &str, cursor: usize, _: &Context) -> Result<(usize, Vec<String>)> {
        if let Some((start, text)) = self.replacement.lock().take() {
            return Ok((start, vec![text]));
        }
        // At the start of a further line, Tab indents.
        if code[..cursor].trim_end_matches(' ').ends_with('\n') {
            return Ok((cursor, vec!["    ".to_owned()]));
        }
        let Ok(found) = guarded(|| self.session.complete(code, cursor)) else {
            return Ok((cursor, Vec::new()));
        };
        Ok((found.start, found.candidates.into_iter().map(|candidate| candidate.text).collect()))
    }
}

impl Validator for Assistant {}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, code: &'l str, _: usize) -> Cow<'l, str> {
        if self.has_colour { highlight(code).into() } else { code.into() }
    }

    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        if self.has_colour { paint(PROMPT, prompt).into() } else { prompt.into() }
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        self.has_colour && kind != CmdKind::MoveCursor
    }
}
