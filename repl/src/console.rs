//! The console of a terminal or a pipe.

use std::io::{ErrorKind, IsTerminal, Write, stdout};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rhaisin_session::{
    Bar, Console, Error, Failure, Interrupt, Result, Shown, Stream, View, printable,
};
use rustyline::error::ReadlineError;
use terminal_size::{Width, terminal_size_of};

use crate::colours::{PROMPT, has_colour, highlight, paint};
use crate::{graphics, viewer};

pub(crate) struct Terminal {
    pub(crate) interrupt: Interrupt,
}

/// The width of tables in piped output, unless `COLUMNS` gives another.
const PIPED_WIDTH: usize = 120;
/// The width beyond which a piped error cuts its line of code.
const LOGGED_WIDTH: usize = 140;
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
        let text = match shown {
            Shown::Picture(picture) if let Some(pixels) = graphics::draw(picture, width()) => {
                pixels
            }
            _ if has_colour() => shown.coloured(width()),
            _ => shown.text(width()),
        };
        self.write(Stream::Out, &(text + "\n"));
    }

    fn echo(&self, code: &str) {
        self.show_code("> ", code);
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

    fn edit(&self, file: &Path) -> Result<()> {
        require_terminal(":edit")?;
        let named = |name| std::env::var(name).ok().filter(|editor| !editor.is_empty());
        let editor = named("VISUAL").or_else(|| named("EDITOR")).unwrap_or("vi".to_owned());
        // The variable may hold options too. The path is an argument, which the shell does not read.
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(std::path::absolute(file)?);
        let status = shell.status()?;
        // A Ctrl-C was meant for the editor.
        self.interrupt.clear();
        status.success().then_some(()).ok_or_else(|| {
            Error::new(format!("`{editor}` ended with {status}, so nothing was run"))
                .with_help("the variable `EDITOR` names the editor")
        })
    }

    fn browse(&self, view: View) -> Result<()> {
        require_terminal(":view").and_then(|()| viewer::browse(view, &self.interrupt))
    }
}

impl Terminal {
    pub(crate) fn show_code(&self, prompt: &str, code: &str) {
        let lines: Vec<_> =
            code.lines().map(|line| printable(&line.replace('\t', "    "))).collect();
        let code = lines.join(&format!("\n{}", " ".repeat(prompt.len())));
        let shown = match has_colour() {
            true => [paint(PROMPT, prompt), highlight(&code)].concat(),
            false => format!("{prompt}{code}"),
        };
        self.write(Stream::Out, &(shown + "\n"));
    }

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

fn require_terminal(command: &str) -> Result<()> {
    let has_terminal = stdout().is_terminal() && std::io::stdin().is_terminal();
    has_terminal.then_some(()).ok_or_else(|| Error::new(format!("`{command}` needs a terminal")))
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
    let width = terminal_size_of(std::io::stderr()).map_or(LOGGED_WIDTH, |(Width(n), _)| n.into());
    let _ = writeln!(anstream::stderr(), "{}", failure.report(width));
    if failure.is_interrupt() { INTERRUPTED.into() } else { ExitCode::FAILURE }
}
