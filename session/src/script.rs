//! Scripts that were once cells: those that `:save` writes, and exported notebooks.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use rhaisin_formats::Output;
use rhaisin_render::Shown;
use rhaisin_stdlib::Console;
use rhaisin_value::{Error, counted};

use crate::cell::Cell;
use crate::names::parses;
use crate::scan::{Token, TokenKind, scan};
use crate::source::{Source, read_script};
use crate::statements::statements;
use crate::{Failure, Outcome, Session};

/// `:save` starts each cell with such a line, as Jupyter does in an exported script of Python.
const MARK: [&str; 2] = ["// In[", "]:"];

impl Session {
    /// The value of each cell but the last is displayed.
    pub fn execute_script(&mut self, name: &str, text: &str) -> Result<Outcome, Failure> {
        self.run_script(text, |session, cell| session.execute(name, cell))
    }

    /// Commands in the file are not run, so no file can load itself.
    pub(crate) fn load(&mut self, path: &str) -> Result<Outcome, Failure> {
        let Source { name, text, .. } = Source::read(Path::new(path))?;
        let folder = self.modules.base_path().map(Path::to_owned).unwrap_or_default();
        self.import_from(Path::new(path).parent().unwrap_or(&folder));
        let outcome = self.run_script(&text, |session, cell| {
            session.run_code(Source::new(&name, cell), &Cell::of(cell).code)
        });
        self.import_from(&folder);
        outcome
    }

    fn run_script(
        &mut self,
        text: &str,
        run: impl Fn(&mut Self, &str) -> Result<Outcome, Failure>,
    ) -> Result<Outcome, Failure> {
        let cells = cells_of(text);
        if cells.len() > 1 && !is_saved(text) {
            self.console
                .notice("this script does not parse whole, so it runs as the cells of a notebook");
        }
        let (mut shown, mut lines) = (None, 0);
        for cell in cells {
            shown.iter().for_each(|shown| self.console.display(shown));
            self.state.has_returned = false;
            // Errors give the lines of the file.
            match run(self, &("\n".repeat(lines) + cell))? {
                Outcome::Done(value) if !self.state.has_returned => shown = value,
                last => return Ok(last),
            }
            lines += cell.matches('\n').count();
        }
        Ok(Outcome::Done(shown))
    }

    pub(crate) fn save(&self, path: &str) -> Result<Shown, Error> {
        if Path::new(path).extension().is_some_and(|ending| !ending.eq_ignore_ascii_case("rhai")) {
            return Err(Error::new(format!("{path:?} is not the name of a script"))
                .with_help("end it with `.rhai`; `write(rows, path)` saves data"));
        }
        if read_script(Path::new(path)).is_ok_and(|old| !old.trim().is_empty() && !is_saved(&old)) {
            return Err(Error::new(format!("{path:?} is a script that `:save` did not write"))
                .with_help("choose another name, or remove that file first"));
        }
        let mut file = Output::create(path)?;
        for (code, number) in self.succeeded.iter().zip(1..) {
            let gap = if number == 1 { "" } else { "\n" };
            writeln!(file, "{gap}{}{number}{}\n{code}", MARK[0], MARK[1])?;
        }
        file.commit()?;
        Ok(Shown::Text(format!(
            "saved the {} that succeeded to {path:?}",
            counted(self.succeeded.len(), "cell")
        )))
    }
}

/// A script's cells, of which most have just one.
///
/// Jupyter's export leaves only an empty line between two cells. So a script is cut there only if it
/// does not parse whole, and then only where it must be, as a cell sees no function of a later one.
pub fn cells_of(script: &str) -> Vec<&str> {
    let starts = if is_saved(script) { marks(script) } else { paragraphs(&Cell::of(script).code) };
    let ends = starts.iter().copied().chain([script.len()]);
    let cells = Vec::from_iter(
        [0].iter().chain(&starts).zip(ends).map(|(&start, end)| &script[start..end]),
    );
    let is_cut = is_saved(script)
        || cells.len() > 1 && !parses(script) && cells.iter().all(|cell| parses(cell));
    if is_cut { cells } else { vec![script] }
}

fn is_saved(script: &str) -> bool {
    script.lines().next() == Some(&MARK.join("1"))
}

/// Where the later cells of a saved script start.
fn marks(script: &str) -> Vec<usize> {
    let is_mark = |token: &Token| {
        let number =
            token.text.trim_end().strip_prefix(MARK[0]).and_then(|rest| rest.strip_suffix(MARK[1]));
        number.is_some_and(|number| number.parse::<usize>().is_ok())
    };
    let mut depth = 0;
    let outermost = scan(script).into_iter().filter(|token| {
        depth += token.nesting();
        depth == 0
    });
    outermost.filter(is_mark).map(|mark| mark.span.start).skip(1).collect()
}

fn paragraphs(code: &str) -> Vec<usize> {
    let (mut starts, mut rest) = (Vec::new(), 0);
    // After a cut, what follows may be other statements than it seemed.
    while let Some([end, start]) = next_cut(&code[rest..]) {
        // A comment belongs to what follows it.
        starts.push(rest + end + code[rest + end..].find('\n').map_or(0, |line_end| line_end + 1));
        rest += start;
    }
    starts
}

/// The end of a cell, and the start of the next.
fn next_cut(code: &str) -> Option<[usize; 2]> {
    let is_paragraph = |end: usize, next: &Token| {
        let lines = Vec::from_iter(code[end..next.span.start].split('\n').skip(1));
        matches!(&lines[..], [between @ .., ""] if between.iter().any(|line| line.trim().is_empty()))
    };
    let (mut last_end, mut may_have_value, mut functions) = (None, false, HashSet::new());
    for statement in statements(code) {
        let (tokens, mut depth) = (&statement.tokens, 0);
        let is_command =
            matches!(tokens[0].text, ":" | "?") || tokens.get(1).is_some_and(|t| t.text == "?");
        let is_redefined = matches!(&tokens[..], [word, name, ..] if word.text == "fn" && !functions.insert(name.text));
        if let Some(end) = last_end.filter(|&end| is_paragraph(end, &tokens[0]))
            && (is_command || is_redefined || may_have_value || tokens[0].text == ".")
        {
            return Some([end, tokens[0].span.start]);
        }
        for pair in tokens.windows(2) {
            let [last, next] = pair else { continue };
            depth += last.nesting();
            let goes_on = match (next.kind, next.text) {
                (_, "while") => tokens.iter().any(|token| token.text == "do"),
                (TokenKind::Open | TokenKind::Symbol, text) => {
                    !["#{", "(", "[", "-", "|", ".", "!", ":", "?"].contains(&text)
                }
                (_, text) => ["as", "catch", "else", "in", "until"].contains(&text),
            };
            if depth == 0 && ends_value(last) && !goes_on && is_paragraph(last.span.end, next) {
                return Some([last.span.end, next.span.start]);
            }
        }
        let end = statement.span().end;
        (last_end, may_have_value) =
            (Some(end), matches!(tokens[0].text, "if" | "switch") && code[..end].ends_with('}'));
    }
    None
}

fn ends_value(token: &Token) -> bool {
    use TokenKind::*;
    matches!(token.kind, Name | Number | Text | Close)
        || ["true", "false", "?"].contains(&token.text)
}
