//! The keys that indent: Enter, Alt-Enter and the closing brackets.

use std::sync::Arc;

use parking_lot::Mutex;
use rhaisin_session::{Completeness, Syntax, guarded, indentation};
use rustyline::{
    Cmd, ConditionalEventHandler, Event, EventContext, EventHandler, KeyCode, KeyEvent, Modifiers,
    RepeatCount,
};

const LEVEL: &str = "    ";

/// The line editor has no command that replaces text and moves past it, but completion does that. So
/// a key leaves its text here, with the byte from which it replaces, and asks for completion.
pub(crate) type Replacement = Arc<Mutex<Option<(usize, String)>>>;

pub(crate) fn bindings(syntax: Syntax, replacement: &Replacement) -> Vec<(KeyEvent, EventHandler)> {
    let syntax = Arc::new(syntax);
    let enter = || Key::Enter(syntax.clone());
    let lines = [
        (KeyEvent(KeyCode::Enter, Modifiers::NONE), enter()),
        (KeyEvent::ctrl('J'), enter()),
        (KeyEvent(KeyCode::Enter, Modifiers::ALT), Key::NewLine),
    ];
    let brackets = [')', ']', '}'].map(|c| (KeyEvent::from(c), Key::Close(c, replacement.clone())));
    let bind = |(event, key)| (event, EventHandler::Conditional(Box::new(key)));
    lines.into_iter().chain(brackets).map(bind).collect()
}

enum Key {
    Enter(Arc<Syntax>),
    NewLine,
    Close(char, Replacement),
}

impl ConditionalEventHandler for Key {
    fn handle(&self, _: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let (code, before) = (context.line(), &context.line()[..context.pos()]);
        match self {
            Self::Enter(syntax) if is_ready(syntax, code) => Some(Cmd::AcceptLine),
            Self::Enter(_) | Self::NewLine => {
                Some(Cmd::Insert(1, format!("\n{}", indentation(before))))
            }
            Self::Close(bracket, replacement) => {
                let earlier =
                    Some(before.trim_end_matches(' ')).filter(|text| text.ends_with('\n'))?;
                let indent = indentation(earlier).strip_suffix(LEVEL)?.to_owned();
                *replacement.lock() = Some((earlier.len(), format!("{indent}{bracket}")));
                Some(Cmd::Complete)
            }
        }
    }
}

/// Two empty lines end even unfinished input, to show what is wrong with it.
fn is_ready(syntax: &Syntax, code: &str) -> bool {
    let mut last_lines = code.rsplitn(3, '\n').map(|line| line.trim().is_empty());
    matches!([(); 3].map(|()| last_lines.next()), [Some(true), Some(true), Some(_)])
        || !matches!(guarded(|| syntax.completeness(code)), Ok(Completeness::Incomplete(_)))
}
