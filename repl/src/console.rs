//! The console of a terminal or a pipe.

use std::io::{ErrorKind, IsTerminal, Write, stdout};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rhaisin_session::{Bar, Console, Error, Failure, Interrupt, Result, Shown, Stream, printable};
use rustyline::error::ReadlineError;
use terminal_size::{Width, terminal_size_of};

use crate::colours::{PROMPT, has_colour, highlight, paint};

pub(crate) struct Terminal {
    pub(crate) interrupt: Interrupt,
}

/// The width of tables in piped output, unless `COLUMNS` gives another.
const PIPED_WIDTH: usize = 120;
/// What a shell reports for a program that SIGINT or SIGPIPE ended.
pub(crate) const INTERRUPTED: u8 = 130;
const BROKEN_PIPE: i32 = 141;

impl Console for Terminal {
    fn write(&self, stream: Stream, text: &str) {
        if stream == Stream::Err {
            let _ = std::io::stderr().write_all(text.as_bytes());
        } else if let Err(error) =
            stdout().write_all(text.as_bytes()).and_then(|()| stdout().flush())
        {
            if error.kind() == ErrorKind::BrokenPipe {
                std::process::exit(BROKEN_PIPE);
            }
            report(&Error::new(format!("cannot write the output: {error}")).into());
            std::process::exit(1);
        }
    }

    fn display(&self, shown: &Shown) {
        let text = if has_colour() { shown.coloured(width()) } else { shown.text(width()) };
        self.write(Stream::Out, &(text + "\n"));
    }

    fn echo(&self, code: &str) {
        let lines: Vec<_> =
            code.lines().map(|line| printable(&line.replace('\t', "    "))).collect();
        let code = lines.join("\n  ");
        let shown = if has_colour() {
            [paint(PROMPT, "> "), highlight(&code)].concat()
        } else {
            format!("> {code}")
        };
        self.write(Stream::Out, &(shown + "\n"));
    }

    fn progress(&self, bar: Option<&Bar>) {
        let moves_cursor = std::env::var_os("TERM").is_none_or(|kind| kind != "dumb");
        if moves_cursor && stdout().is_terminal() && std::io::stderr().is_terminal() {
            let line = bar.map(|bar| bar.text(width())).unwrap_or_default();
            self.write(Stream::Err, &format!("\r{line}\x1b[K"));
        }
    }

    fn clear(&self, _wait: bool) {
        if stdout().is_terminal() {
            self.write(Stream::Out, "\x1b[2J\x1b[H");
        }
    }

    fn input(&self, prompt: &str) -> Result<String> {
        if !std::io::stdin().is_terminal() {
            self.write(Stream::Out, prompt);
            return self.piped_line();
        }
        match rustyline::DefaultEditor::new().and_then(|mut editor| editor.readline(prompt)) {
            Ok(line) => Ok(line),
            Err(ReadlineError::Interrupted) => {
                self.interrupt.raise();
                Err(Error::interrupted())
            }
            Err(ReadlineError::Eof) => Err(no_more_input()),
            Err(error) => Err(Error::new(error.to_string())),
        }
    }
}

impl Terminal {
    /// The read is on another thread, as an interrupt could not end it.
    fn piped_line(&self) -> Result<String> {
        let (sender, line) = mpsc::channel();
        std::thread::spawn(move || sender.send(std::io::stdin().lines().next()));
        loop {
            self.interrupt.check()?;
            match line.recv_timeout(Duration::from_millis(20)) {
                Ok(Some(line)) => return Ok(line?),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(None) | Err(RecvTimeoutError::Disconnected) => return Err(no_more_input()),
            }
        }
    }
}

fn no_more_input() -> Error {
    Error::new("the input has ended")
}

fn width() -> usize {
    let of_terminal = terminal_size_of(stdout()).map(|(Width(columns), _)| usize::from(columns));
    of_terminal.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok()).unwrap_or(PIPED_WIDTH)
}

/// Prints a failure, in colour where that is wanted, and gives the exit status that it calls for.
pub fn report(failure: &Failure) -> ExitCode {
    let _ = writeln!(anstream::stderr(), "{}", failure.report());
    if failure.is_interrupt() { INTERRUPTED.into() } else { ExitCode::FAILURE }
}
