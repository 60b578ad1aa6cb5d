//! The interactive prompt.

use std::sync::Arc;

use rhaisin_session::{
    BANNER, Console, Error, Failure, Interrupt, Outcome, Session, Settings, Stream, guarded,
};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use signal_hook::consts::SIGINT;

use crate::console::{Terminal, report};
use crate::editor::Assistant;
use crate::keys::bindings;

const HISTORY_ENTRIES: usize = 10_000;

/// Runs some first cells as if they were typed, and then the user's until `:quit` or Ctrl-D.
pub fn run_prompt(settings: &Settings, first: Vec<String>) -> Result<(), Failure> {
    let interrupt = Interrupt::default();
    signal_hook::flag::register(SIGINT, interrupt.flag()).map_err(Error::from)?;
    let terminal = Arc::new(Terminal { interrupt: interrupt.clone() });
    let mut editor = new_editor().map_err(terminal_failure)?;
    let assistant = Assistant::new(Session::new(settings, terminal.clone(), interrupt.clone()));
    for (key, handler) in bindings(assistant.session.syntax(), &assistant.replacement) {
        editor.bind_sequence(key, handler);
    }
    editor.set_helper(Some(assistant));
    // The prompt is of use without its history, so a failure to keep that is passed over.
    let history = settings.data_dir().join("history");
    let _ = std::fs::create_dir_all(settings.data_dir());
    let _ = editor.load_history(&history);

    terminal.write(Stream::Out, &format!("{BANNER}\n"));
    let (mut number, mut first) = (1, first.into_iter());
    loop {
        interrupt.clear();
        let prompt = format!("[{number}] ");
        let given = first.next().inspect(|code| terminal.show_code(&prompt, code));
        let code = match given.map_or_else(|| editor.readline(&prompt), Ok) {
            Ok(code) if !code.trim().is_empty() => code,
            Ok(_) | Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(terminal_failure(error)),
        };
        let _ = editor.add_history_entry(&code).and_then(|_| editor.append_history(&history));
        let Some(Assistant { session, .. }) = editor.helper_mut() else { return Ok(()) };
        interrupt.clear();
        match session.execute(&format!("cell {number}"), &code) {
            Ok(Outcome::Done(shown)) => {
                if let Err(panic) = guarded(|| shown.inspect(|shown| terminal.display(shown))) {
                    report(&panic);
                }
            }
            Ok(Outcome::Quit) => return Ok(()),
            Err(failure) => {
                // The terminal has echoed `^C` on this line.
                terminal.write(Stream::Err, if failure.is_interrupt() { "\n" } else { "" });
                report(&failure);
            }
        }
        if code.trim() == ":edit" {
            let edited = session.last_cell().to_owned();
            let _ = editor.add_history_entry(edited).and_then(|_| editor.append_history(&history));
        }
        number += 1;
    }
}

fn new_editor() -> rustyline::Result<Editor<Assistant, FileHistory>> {
    let config = Config::builder().completion_type(CompletionType::List).tab_stop(4);
    Editor::with_config(config.max_history_size(HISTORY_ENTRIES)?.build())
}

fn terminal_failure(error: ReadlineError) -> Failure {
    Error::new(format!("cannot use the terminal: {error}")).into()
}
