use std::path::PathBuf;
use std::sync::Arc;

use rhaisin_session::{Console, Error, Failure, Interrupt, Outcome, Session, Settings};
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use crate::console::{INTERRUPTED, Terminal};

pub enum Script {
    Code(String),
    File(PathBuf),
    Stdin,
}

pub fn run_script(settings: &Settings, script: &Script) -> Result<(), Failure> {
    let piped = match script {
        Script::Stdin => std::io::read_to_string(std::io::stdin()).map_err(Error::from)?,
        _ => String::new(),
    };
    let interrupt = Interrupt::default();
    // A second Ctrl-C ends the process at once.
    flag::register_conditional_shutdown(SIGINT, INTERRUPTED.into(), interrupt.flag())
        .and_then(|_| flag::register(SIGINT, interrupt.flag()))
        .map_err(Error::from)?;
    let terminal = Arc::new(Terminal { interrupt: interrupt.clone() });
    let mut session = Session::new(settings, terminal.clone(), interrupt);
    let outcome = match script {
        Script::Code(code) => session.execute("-e", code),
        Script::File(path) => session.execute_file(path),
        Script::Stdin => session.execute("stdin", piped.trim_start_matches('\u{feff}')),
    };
    if let Outcome::Done(Some(shown)) = outcome? {
        terminal.display(&shown);
    }
    // Freeing large tables takes time that the exit can save.
    std::mem::forget(session);
    Ok(())
}
