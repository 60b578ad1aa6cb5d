//! Rows as a browser shows them: searched, sorted, and read a page at a time.
//!
//! A view is made by the verbs that a user would write, and so runs as they do.

use std::ops::Range;
use std::sync::Arc;

use rhai::{Dynamic, Engine, Scope};
use rhaisin_render::{Extent, Preview};
use rhaisin_value::{Cause, Error, Result, Text, Value};

use crate::Library;
use crate::registry::Argument;
use crate::rows::Rows;
use crate::verbs::Groups;

pub struct View {
    engine: Arc<Engine>,
    all: Rows,
    shown: Rows,
    columns: Vec<Text>,
    length: usize,
    arrangement: Arrangement,
}

#[derive(Clone, Default)]
pub struct Arrangement {
    /// A row is kept if one of its cells has this text, in either case.
    pub search: String,
    /// The number of a column, and whether it is sorted from the greatest down.
    pub order: Option<(usize, bool)>,
}

impl View {
    pub fn new(library: &Library, engine: Arc<Engine>, data: Dynamic) -> Result<Self> {
        let all = match Groups::read(&data) {
            Some(groups) => groups.rows,
            None if data.is::<rhaisin_graph::Graph>() => {
                run(&engine, data, ".to_table().to_rows()")?
            }
            None => run(&engine, data, ".to_rows()")?,
        };
        // A plan that filters a file would otherwise run once to count, and once to show.
        if !all.is_at_hand() {
            all.force()?;
        }
        let names = all.relation(library)?.names.unwrap_or_default();
        let (columns, length) = (names.names().cloned().collect(), all.len()?);
        Ok(Self {
            engine,
            shown: all.clone(),
            all,
            columns,
            length,
            arrangement: Default::default(),
        })
    }

    pub fn arrangement(&self) -> &Arrangement {
        &self.arrangement
    }

    /// The rows that are shown, and all the rows.
    pub fn lengths(&self) -> Result<[usize; 2]> {
        Ok([self.length, self.all.len()?])
    }

    /// If it fails, the view stays as it was.
    pub fn arrange(&mut self, arrangement: Arrangement) -> Result<()> {
        let mut verbs = String::new();
        if !arrangement.search.is_empty() {
            let text = Value::from(arrangement.search.to_lowercase());
            verbs += &format!(".filter(|r| r.values().some(|v| {text} in `${{v}}`.to_lower()))");
        }
        if let Some((column, reverse)) = arrangement.order
            && let Some(name) = self.columns.get(column)
        {
            verbs += &format!(".sort_by({}, {reverse})", Value::from(name.clone()));
        }
        let shown = run(&self.engine, Dynamic::from(self.all.clone()), &verbs)?;
        if !shown.is_at_hand() {
            shown.force()?;
        }
        (self.length, self.shown, self.arrangement) = (shown.len()?, shown, arrangement);
        Ok(())
    }

    /// Every column of the rows at some positions, as far as there are any.
    pub fn page(&self, rows: Range<usize>) -> Result<Preview> {
        let rows = rows.start.min(self.length)..rows.end.min(self.length);
        let extent = Extent { rows: None, columns: Some(usize::MAX) };
        if rows.is_empty() {
            let blank = self.columns.iter().map(|name| (name.clone(), Value::Unit)).collect();
            return Ok(Preview::empty(None, extent, &blank));
        }
        Ok(Preview::whole(extent, &self.shown.shown(rows)?))
    }
}

fn run(engine: &Engine, data: Dynamic, verbs: &str) -> Result<Rows> {
    let mut scope = Scope::new();
    scope.push_dynamic("data", data);
    let rows = engine.eval_with_scope(&mut scope, &format!("data{verbs}"));
    rows.map_err(|error| match error.unwrap_inner() {
        rhai::EvalAltResult::ErrorRuntime(message, _) => Error::new(message.to_string()),
        _ => Cause::Script(error).into(),
    })
}
