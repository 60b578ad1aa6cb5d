//! What the line editor asks of the session: colours, completion, and whether input is finished.

use std::borrow::Cow;

use rhaisin_session::{Completeness, Session, guarded};
use rustyline::completion::Completer;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper, Result};

use crate::colours::{PROMPT, has_colour, highlight, paint};

pub(crate) struct Assistant {
    pub(crate) session: Session,
    has_colour: bool,
}

impl Assistant {
    pub(crate) fn new(session: Session) -> Self {
        Self { session, has_colour: has_colour() }
    }
}

impl Helper for Assistant {}

impl Hinter for Assistant {
    type Hint = String;
}

impl Completer for Assistant {
    type Candidate = String;

    fn complete(&self, code: &str, cursor: usize, _: &Context) -> Result<(usize, Vec<String>)> {
        // At the start of a further line, Tab indents.
        if code[..cursor].trim_end_matches(' ').ends_with('\n') {
            return Ok((cursor, vec!["    ".to_owned()]));
        }
        let completion = guarded(|| self.session.complete(code, cursor));
        Ok(completion.map_or((cursor, Vec::new()), |found| (found.start, found.candidates)))
    }
}

impl Validator for Assistant {
    /// Two empty lines end even unfinished input, to show what is wrong with it.
    fn validate(&self, context: &mut ValidationContext) -> Result<ValidationResult> {
        Ok(match guarded(|| self.session.completeness(context.input())) {
            Ok(Completeness::Incomplete(_)) if !context.input().ends_with("\n\n") => {
                ValidationResult::Incomplete
            }
            _ => ValidationResult::Valid(None),
        })
    }
}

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
