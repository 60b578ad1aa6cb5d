//! The `:` commands, which stand on the first lines of a cell.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use rhaisin_closure::Host;
use rhaisin_render::{Extent, Shown};
use rhaisin_stdlib::{Console, Stream, View, nearest};
use rhaisin_value::{Abbreviated, Error, Record, Value, counted, thousands};

use crate::cell::Cell;
use crate::last_value::HIDDEN_NAME;
use crate::scan::significant;
use crate::source::{Source, read_script};
use crate::{Failure, Outcome, Session};

/// Each with what may follow it, and what it does.
pub(crate) const COMMANDS: [(&str, &str, &str); 11] = [
    (":help", "[NAME]", "Lists these commands, or explains a function. So do `?NAME` and `NAME?`."),
    (":vars", "", "Lists the variables and the functions that cells have defined."),
    (":tables", "", "Lists the tables."),
    (
        ":time",
        "[CODE]",
        "Times the code, step by step. Alone, it turns timing of every cell on or off.",
    ),
    (":notes", "on|off", "Turns the notes on doubtful code and data on or off."),
    (":load", "FILE", "Runs a script in this session."),
    (":save", "FILE", "Writes the cells that succeeded as a script."),
    (":edit", "[FILE]", "Opens the last cell, or a script, in your editor, and then runs it."),
    (":view", "[CODE]", "Browses a table, or the last value, on the full screen."),
    (":reset", "", "Forgets variables, functions, imports and temporary tables."),
    (":quit", "", "Ends the session."),
];

/// `:time` shows the operators of no more plans than this.
const MAX_REPORTS: usize = 10;

impl Session {
    pub(crate) fn run_cell(&mut self, source: Source) -> Result<Outcome, Failure> {
        let text = source.text.clone();
        let Cell { commands, code } = Cell::of(&text);
        let first = significant(&code).first().map(|token| token.text);
        if !self.is_aside && first != Some(".") {
            self.state.last_value.close_declaration();
        }
        if !self.is_aside && first.is_some() {
            self.last_cell.clone_from(&text);
        }
        let is_timed = match commands[..] {
            [(":time", _)] if first.is_none() => return Ok(self.toggle_timing()),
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
            match self.run_command(name, argument, &source.name)? {
                Outcome::Done(shown) => pending = shown,
                Outcome::Quit => return Ok(Outcome::Quit),
            }
        }
        let is_viewed = commands.iter().any(|(name, _)| *name == ":view");
        if significant(code).is_empty() && !is_viewed {
            return Ok(Outcome::Done(pending));
        }
        pending.iter().for_each(|shown| self.console.display(shown));
        if is_viewed { self.view(source, code) } else { self.run_code(source, code) }
    }

    fn run_command(&mut self, name: &str, argument: &str, cell: &str) -> Result<Outcome, Failure> {
        let shown = match (name, argument) {
            (":help", subject) if subject.is_empty() || subject.starts_with(':') => {
                Some(Shown::Text(list_commands()))
            }
            (":help", subject) => Some(Shown::Text(self.explain(subject)?)),
            (":vars", "") => Some(self.list("no variables", self.variables())?),
            (":tables", "") => Some(self.list("no tables", self.library.list_tables(None)?)?),
            (":time" | ":view", "") => None,
            (":notes", "on" | "off") => {
                self.console.gives_notes.store(argument == "on", Relaxed);
                None
            }
            (":load", path) if !path.is_empty() => return self.load(path.trim_matches('"')),
            (":save", path) if !path.is_empty() => Some(self.save(path.trim_matches('"'))?),
            (":edit", path) => return self.edit(path.trim_matches('"'), cell),
            (":reset", "") => {
                self.reset();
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

    /// Without a path, it is the last cell that is edited.
    fn edit(&mut self, path: &str, cell: &str) -> Result<Outcome, Failure> {
        if !path.is_empty() {
            self.console.edit(Path::new(path))?;
            return self.load(path);
        }
        let file = tempfile::Builder::new().suffix(".rhai").tempfile().map_err(Error::from)?;
        std::fs::write(&file, format!("{}\n", self.last_cell.trim_end())).map_err(Error::from)?;
        self.console.edit(file.path())?;
        let text = read_script(file.path())?;
        self.console.echo(text.trim_end());
        self.run_cell(Source::new(cell, text.trim_end()))
    }

    fn view(&mut self, source: Source, code: &str) -> Result<Outcome, Failure> {
        let value = self.evaluate(source, code.trim_end().trim_end_matches(';'))?;
        let last = || {
            let name = self.state.last_value.receiver()?;
            Some(self.state.variable(&self.library.host, name, usize::MAX)?.flatten_clone())
        };
        let Some(data) = value.or_else(last) else {
            return Err(Error::new("there is nothing to view")
                .with_help("write `:view rows`")
                .into());
        };
        let Some(viewed) = self.library.viewed(&data)? else {
            return Err(Error::new(format!(
                "`:view` takes what is drawn as a table, and this is {}",
                self.type_of(&data)
            ))
            .into());
        };
        self.console.browse(View::new(&self.library, self.engine.clone(), &viewed)?)?;
        Ok(Outcome::Done(None))
    }

    fn list(&self, if_empty: &str, rows: Value) -> Result<Shown, Error> {
        match &rows {
            Value::Array(items) if !items.is_empty() => self.library.show(
                &self.library.host.converter().dynamic(&rows),
                Extent { rows: Some(items.len()), ..Extent::default() },
            ),
            _ => Ok(Shown::Text(if_empty.to_owned())),
        }
    }

    fn variables(&self) -> Value {
        let mut rows = Vec::new();
        for (name, _, value) in self.state.scope.iter_raw().filter(|own| own.0 != HIDDEN_NAME) {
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
        + "\n`help()` lists the functions. The last value is `ans`, and a leading `.` goes on from it."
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
