//! `--echo`: each statement is shown before it runs, and its value after.

use std::sync::Arc;

use rhai::{AST, Dynamic, Stmt};
use rhaisin_render::{Extent, Shown};
use rhaisin_stdlib::{Console, Handle};

use crate::Session;
use crate::scan::significant;
use crate::source::Source;
use crate::state::Evaluated;
use crate::statements::statements;

impl Session {
    /// Without a `;` after it, the last value is left to be shown as that of any cell.
    pub(crate) fn run_echoing(&mut self, ast: &AST, source: &Arc<Source>) -> Evaluated {
        let (text, mut value) = (&source.text, Dynamic::UNIT);
        let mut start = text.find('\n').filter(|_| text.starts_with("#!")).unwrap_or(0);
        let mut pending = ast.statements();
        let ends = ends(text);
        for (index, &end) in ends.iter().enumerate() {
            self.show_value(&std::mem::take(&mut value));
            self.console.echo(text[start..end].trim_start_matches(['\r', '\n', ' ']));
            let is_later = |statement: &Stmt| {
                !statement.position().is_none() && source.offset(statement.position()) >= end
            };
            let count = pending.iter().position(is_later).filter(|_| index + 1 < ends.len());
            let (these, later) = pending.split_at(count.unwrap_or(pending.len()));
            (pending, start) = (later, end);
            value = self.state.run(&self.library.host, &self.engine, these)?;
        }
        if significant(text).last().is_some_and(|last| last.text == ";") {
            self.show_value(&value);
        }
        Ok(value)
    }

    /// A step of a pipeline gives the pipeline, which would be shown again and again.
    fn show_value(&self, value: &Dynamic) {
        if !value.is_unit() && Handle::of(value) != Some(Handle::Graph) {
            let shown = self.library.show(value, Extent::default());
            self.console.display(&shown.unwrap_or_else(|error| Shown::Text(error.to_string())));
        }
    }
}

/// Where each statement ends, with any comment on its last line.
fn ends(text: &str) -> Vec<usize> {
    let with_comment = |end: usize| {
        let rest = text[end..].lines().next().unwrap_or_default();
        end + if rest.trim_start().starts_with("//") { rest.len() } else { 0 }
    };
    statements(text).iter().map(|statement| with_comment(statement.span().end)).collect()
}
