//! Scripts that were once cells: those that `:save` writes, and exported notebooks.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use rhaisin_formats::Output;
use rhaisin_render::Shown;
use rhaisin_stdlib::Console;
use rhaisin_value::{Error, counted};

use crate::cell::Cell;
use crate::scan::{Token, TokenKind, scan};
use crate::source::Source;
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
        let (starts, unended) = cuts(text);
        if let Some(line) = unended.map(|offset| text[..offset].lines().count()) {
            self.console.notice(&format!(
                "line {line} ends without `;`, so this script runs as the cells of a notebook"
            ));
        }
        let (mut shown, mut lines) = (None, 0);
        for cell in parts(text, &starts) {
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
        let mut file = Output::create(path)?;
        for (code, number) in self.succeeded.iter().zip(1..) {
            let gap = if number == 1 { "" } else { "\n" };
            writeln!(file, "{gap}{}{number}{}\n{code}", MARK[0], MARK[1])?;
        }
        file.commit()?;
        Ok(Shown::Text(format!("saved {} to {path:?}", counted(self.succeeded.len(), "cell"))))
    }
}

/// A script's cells, of which most have just one.
pub fn cells_of(script: &str) -> Vec<&str> {
    parts(script, &cuts(script).0)
}

fn parts<'s>(script: &'s str, starts: &[usize]) -> Vec<&'s str> {
    let ends = starts.iter().copied().chain([script.len()]);
    [0].iter().chain(starts).zip(ends).map(|(&start, end)| &script[start..end]).collect()
}

/// Where the later cells start, and the end of the line that showed there to be cells.
///
/// Jupyter's export leaves only an empty line between two cells. So a script is cut there only if it
/// could not run whole, and then only where it must be, as a cell sees no function of a later one.
fn cuts(script: &str) -> (Vec<usize>, Option<usize>) {
    let is_mark =
        |token: &Token| token.text.starts_with(MARK[0]) && token.text.trim_end().ends_with(MARK[1]);
    let mut depth = 0;
    let outermost = scan(script).into_iter().filter(|token| {
        depth += token.nesting();
        depth == 0
    });
    let marks = Vec::from_iter(outermost.filter(is_mark).map(|mark| mark.span.start));
    if !marks.is_empty() {
        return (marks.into_iter().filter(|&start| start > 0).collect(), None);
    }
    let code = Cell::of(script).code;
    let (mut starts, mut unended, mut rest) = (Vec::new(), None, 0);
    // After a cut, what follows may be other statements than it seemed.
    while let Some((end, start, is_sure)) = next_cut(&code[rest..]) {
        unended = unended.or(is_sure.then_some(rest + end));
        // A comment belongs to what follows it.
        starts.push(rest + end + code[rest + end..].find('\n').map_or(0, |line_end| line_end + 1));
        rest += start;
    }
    (if unended.is_some() { starts } else { Vec::new() }, unended)
}

/// The end of a cell, the start of the next, and whether the two could not be one.
fn next_cut(code: &str) -> Option<(usize, usize, bool)> {
    let is_paragraph = |end: usize, next: &Token| {
        let lines = Vec::from_iter(code[end..next.span.start].split('\n').skip(1));
        matches!(&lines[..], [between @ .., ""] if between.iter().any(|line| line.trim().is_empty()))
    };
    let (mut last_end, mut functions) = (None, HashSet::new());
    for statement in statements(code) {
        let (tokens, mut depth) = (&statement.tokens, 0);
        let is_command = matches!(tokens[0].text, ":" | "?");
        let is_redefined = matches!(&tokens[..], [word, name, ..] if word.text == "fn" && !functions.insert(name.text));
        let asks = matches!(&tokens[..], [_, mark, ..] if mark.text == "?");
        if let Some(end) = last_end.filter(|&end| is_paragraph(end, &tokens[0]))
            && (is_command || asks || is_redefined || tokens[0].text == ".")
        {
            return Some((end, tokens[0].span.start, !is_redefined));
        }
        for pair in tokens.windows(2) {
            let [last, next] = pair else { continue };
            depth += last.nesting();
            if depth == 0 && ends_value(last) && is_paragraph(last.span.end, next) {
                let is_sure = match (next.kind, next.text) {
                    (_, "as" | "catch" | "else" | "in" | "until") => continue,
                    (_, "while") if tokens[0].text == "do" => continue,
                    (_, "(" | "[" | "-" | "|" | "." | "!") => false,
                    (TokenKind::Open | TokenKind::Symbol, text)
                        if !["#{", ":", "?"].contains(&text) =>
                    {
                        continue;
                    }
                    _ => true,
                };
                return Some((last.span.end, next.span.start, is_sure));
            }
        }
        last_end = Some(statement.span().end);
    }
    None
}

fn ends_value(token: &Token) -> bool {
    use TokenKind::*;
    matches!(token.kind, Name | Number | Text | Close)
        || ["true", "false", "?"].contains(&token.text)
}
