//! Running a Giraph computation on a graph.

use std::io::sink;

use rhaisin_graph::Graph;
use rhaisin_value::{Column, Error, Record, Result, Text};

use crate::Java;
use crate::columns::{properties, put_graph};

/// Which column gives the vertices or the edges their values.
pub enum Choice {
    /// `v.data` or `e.data`, if that is plain.
    Usual,
    None,
    Column(Text),
}

impl Java<'_> {
    /// Fails unless the class is a computation.
    pub fn check(&self) -> Result<()> {
        self.ask("check", &|_| Ok(()), &mut sink()).map(drop)
    }

    /// The graph with the vertices' last values in the column `into`.
    pub fn run(&self, graph: &Graph, values: [Choice; 2], into: &str) -> Result<Graph> {
        let name = |choice, usual: Result<_>, option| match choice {
            Choice::Column(name) => Some(name),
            Choice::None => None,
            Choice::Usual => usual.unwrap_or_else(|error: Error| {
                self.context.notice(&format!(
                    "{error}, so the app gets none; its option `{option}` names one"
                ));
                None
            }),
        };
        let [value, weight] = values;
        let names = [
            name(value, graph.vertex_data_name(), "value"),
            name(weight, graph.edge_data_name(), "weight"),
        ];
        let columns =
            self.ask("run", &|out| put_graph(self.context, graph, &names, out), &mut sink())?;
        let Ok([shown, own, keys, totals]) = <[Column; 4]>::try_from(columns) else {
            return Err(Error::new("Java gave no result"));
        };
        let key = |key| if let rhaisin_value::Value::Str(key) = key { key } else { Text::new() };
        let report: Record = keys.iter().map(key).zip(totals.iter()).collect();
        // Only the first is the result, so that `v.data` is plain.
        let columns = properties(into, shown, &own);
        graph
            .with_result(columns[1..].to_vec(), Record::default())?
            .with_result(columns[..1].to_vec(), report)
    }
}
