//! The `:` commands, which stand on the first lines of a cell.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use rhaisin_closure::Host;
use rhaisin_render::{Extent, Shown};
use rhaisin_stdlib::{Console, Stream, nearest};
use rhaisin_value::{Abbreviated, Error, Record, Value, counted, thousands};

use crate::source::Source;
use crate::state::State;
use crate::{Failure, Outcome, Session};

/// Each with what may follow it, and what it does.
pub(crate) const COMMANDS: [(&str, &str, &str); 8] = [
    (":help", "[NAME]", "Lists these commands, or explains a function. `?NAME` does that too."),
    (":vars", "", "Lists the variables and the functions that cells have defined."),
    (":tables", "", "Lists the tables."),
    (
        ":time",
        "[CODE]",
        "Times the code, step by step. Alone, it turns timing of every cell on or off.",
    ),
    (":notes", "on|off", "Turns the notes on doubtful code and data on or off."),
    (":load", "FILE", "Runs a script in this session."),
    (":reset", "", "Forgets variables, functions, imports and temporary tables."),
    (":quit", "", "Ends the session."),
];

/// `:time` shows the operators of no more plans than this.
const MAX_REPORTS: usize = 10;

/// A cell taken apart.
pub(crate) struct Cell<'a> {
    pub(crate) commands: Vec<(&'a str, &'a str)>,
    /// With spaces in place of the commands, so that positions are those of the whole cell.
    pub(crate) code: String,
}

impl<'a> Cell<'a> {
    pub(crate) fn of(text: &'a str) -> Self {
        let shebang = text.starts_with("#!").then(|| text.find('\n').unwrap_or(text.len()));
        let (mut commands, mut rest) = (Vec::new(), text[shebang.unwrap_or(0)..].trim_start());
        while rest.starts_with([':', '?']) {
            let line = rest.lines().next().unwrap_or_default();
            let (name, argument) = match line.strip_prefix('?') {
                Some(subject) => (":help", subject),
                None => line.split_once(char::is_whitespace).unwrap_or((line, "")),
            };
            let (argument, length) =
                if name == ":time" { ("", name.len()) } else { (argument.trim(), line.len()) };
            commands.push((name, argument));
            rest = rest[length..].trim_start();
        }
        let blanks =
            text[..text.len() - rest.len()].chars().map(|c| if c == '\n' { c } else { ' ' });
        Self { commands, code: blanks.chain(rest.chars()).collect() }
    }
}

impl Session {
    pub(crate) fn run_cell(&mut self, source: Source) -> Result<Outcome, Failure> {
        let text = source.text.clone();
        let Cell { commands, code } = Cell::of(&text);
        let is_timed = match commands[..] {
            [(":time", _)] if code.trim().is_empty() => return Ok(self.toggle_timing()),
            _ => self.times_every_cell || commands.iter().any(|(name, _)| *name == ":time"),
        };
        let calls = |host: &Host| [host.interpreted_calls(), host.native_calls()];
        let (start, before) = (Instant::now(), calls(&self.library.host));
        self.library.executor.time_plans(is_timed);
        is_timed.then(|| self.library.host.timings.start());
        let outcome = self.run_parts(&commands, source, &code);
        let time = start.elapsed();
        let parts = self.library.host.timings.finish(time);
        let (reports, outcome) = (self.library.executor.time_plans(false), outcome?);
        if is_timed {
            let after = calls(&self.library.host);
            let calls = |count| counted(count, "closure call");
            let note = match (after[0] - before[0], after[1] - before[1]) {
                (0, 0) => String::new(),
                (0, native) => format!(", with {} in native code", calls(native)),
                (interpreted, 0) => format!(", with {} in the interpreter", calls(interpreted)),
                (interpreted, native) => {
                    format!(
                        ", with {} in the interpreter and {} in native code",
                        calls(interpreted),
                        thousands(native)
                    )
                }
            };
            let more = reports.len().saturating_sub(MAX_REPORTS);
            let mut plans = Vec::from_iter(reports.into_iter().take(MAX_REPORTS));
            plans.extend((more > 0).then(|| format!("and {}\n", counted(more, "further plan"))));
            let plans = plans.join("\n");
            self.console.write(Stream::Err, &format!("{plans}{parts}took {time:.3?}{note}\n"));
        }
        Ok(outcome)
    }

    fn run_parts(
        &mut self,
        commands: &[(&str, &str)],
        source: Source,
        code: &str,
    ) -> Result<Outcome, Failure> {
        let mut pending = None;
        for &(name, argument) in commands {
            pending.iter().for_each(|shown| self.console.display(shown));
            match self.run_command(name, argument)? {
                Outcome::Done(shown) => pending = shown,
                Outcome::Quit => return Ok(Outcome::Quit),
            }
        }
        if code.trim().is_empty() {
            return Ok(Outcome::Done(pending));
        }
        pending.iter().for_each(|shown| self.console.display(shown));
        self.run_code(source, code)
    }

    fn run_command(&mut self, name: &str, argument: &str) -> Result<Outcome, Failure> {
        let shown = match (name, argument) {
            (":help", "") => Some(Shown::Text(list_commands())),
            (":help", subject) => Some(Shown::Text(self.explain_name(subject)?)),
            (":vars", "") => Some(self.list("no variables", self.variables())?),
            (":tables", "") => Some(self.list("no tables", self.library.list_tables(None)?)?),
            (":time", "") => None,
            (":notes", "on" | "off") => {
                self.console.gives_notes.store(argument == "on", Relaxed);
                None
            }
            (":load", path) if !path.is_empty() => return self.load(path.trim_matches('"')),
            (":reset", "") => {
                (self.state, self.last_value) = (State::new(&self.engine), ().into());
                self.library.reset();
                None
            }
            (":quit" | ":q" | ":exit", "") => return Ok(Outcome::Quit),
            _ => return Err(misuse(name).into()),
        };
        Ok(Outcome::Done(shown))
    }

    fn toggle_timing(&mut self) -> Outcome {
        self.times_every_cell ^= true;
        let state = if self.times_every_cell { "on" } else { "off" };
        Outcome::Done(Some(Shown::Text(format!("timing is {state}"))))
    }

    /// Commands in the file are not run, so no file can load itself.
    fn load(&mut self, path: &str) -> Result<Outcome, Failure> {
        let source = Source::read(Path::new(path))?;
        let code = source.code();
        let folder = self.modules.base_path().map(Path::to_owned).unwrap_or_default();
        self.import_from(Path::new(path).parent().unwrap_or(&folder));
        let outcome = self.run_code(source, &code);
        self.import_from(&folder);
        outcome
    }

    fn list(&self, if_empty: &str, rows: Value) -> Result<Shown, Error> {
        match &rows {
            Value::Array(items) if !items.is_empty() => self.library.show(
                &self.library.host.converter().dynamic(&rows),
                Extent { rows: Some(items.len()), columns: None },
            ),
            _ => Ok(Shown::Text(if_empty.to_owned())),
        }
    }

    fn variables(&self) -> Value {
        let mut rows = Vec::new();
        for (name, _, value) in self.state.scope.iter_raw() {
            // A row shows no more than the start of an array.
            let value = &*self.library.host.peek(value, 100);
            let spelling = self.library.spell(value).unwrap_or_else(|error| error.to_string());
            rows.push([name, self.type_of(value), &spelling].map(str::to_owned));
        }
        for name in self.state.function_names() {
            let overloads = self.state.overloads(name).iter();
            rows.extend(overloads.map(|f| [name.into(), "fn".into(), f.function.to_string()]));
        }
        rows.sort();
        let record = |row: [String; 3]| {
            let cells = row.map(|cell| Value::from(Abbreviated(cell, 100).to_string()));
            Value::from(Record::from_iter(["name", "type", "value"].into_iter().zip(cells)))
        };
        rows.into_iter().map(record).collect()
    }

    pub(crate) fn type_of(&self, value: &rhai::Dynamic) -> &str {
        self.engine.map_type_name(value.type_name())
    }
}

fn list_commands() -> String {
    let line =
        |(name, argument, summary)| format!("{:<14}{summary}\n", format!("{name} {argument}"));
    COMMANDS.map(line).concat()
        + "\n`help()` lists the functions. A cell that starts with `.` goes on from the last value."
}

fn misuse(name: &str) -> Error {
    if let Some((_, argument, _)) = COMMANDS.iter().find(|command| command.0 == name) {
        return Error::new(format!(
            "write this command as `{}`",
            format!("{name} {argument}").trim()
        ));
    }
    let help = match nearest(name, COMMANDS.map(|command| command.0)) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "`:help` lists the commands".to_owned(),
    };
    Error::new(format!("there is no command `{name}`")).with_help(help)
}
