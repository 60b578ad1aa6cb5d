//! Running a Giraph computation on a graph.

use std::io::sink;

use rhaisin_graph::Graph;
use rhaisin_value::{Column, Error, Record, Result, Text, Value};

use crate::Java;
use crate::changes::apply;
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

    /// The graph as the app has changed it, with the vertices' last values in the column `into`.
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
        let Ok([ids, shown, own, keys, totals, groups, counters, counts, changes @ ..]) =
            <[Column; 13]>::try_from(columns)
        else {
            return Err(Error::new("Java gave no result"));
        };
        // An app may take integer ids as text.
        let are_numbers = graph.vertex_values("id")?.as_ints().is_some_and(|ids| !ids.is_empty());
        let as_id = |id: Value| match &id {
            Value::Str(text) if are_numbers => text.parse().map_or(id, Value::Int),
            _ => id,
        };
        let [kinds, sources, targets, shown_weights, own_weights] = changes;
        let [ids, sources, targets] =
            [ids, sources, targets].map(|ids| ids.iter().map(as_id).collect::<Column>());
        let changes = [kinds, sources, targets, shown_weights, own_weights];
        let mut report: Record = keys.iter().map(as_text).zip(totals.iter()).collect();
        for (group, (name, count)) in groups.iter().zip(counters.iter().zip(counts.iter())) {
            let group = field(report.entry(&"counters".into()), &as_text(group));
            *field(group, &as_text(name)) = count;
        }
        // Values that the app was not given must not replace the graph's own.
        let is_free = !graph.edge_column_names().any(|name| name == "weight");
        let weight = names[1].clone().unwrap_or_else(|| {
            if is_free { "weight".into() } else { format!("{into}_weight").into() }
        });
        let graph = apply(self.context, graph, changes, &weight)?;
        let rows = graph.rows_by_vertex(&ids);
        let columns = properties(into, shown, &own)
            .into_iter()
            .map(|(name, all)| (name, all.take_or_null(&rows)));
        graph.with_results(columns.collect(), report)
    }
}

fn as_text(value: Value) -> Text {
    if let Value::Str(text) = value { text } else { Text::new() }
}

/// A field of a value, which becomes a map if it is none.
fn field<'a>(value: &'a mut Value, name: &Text) -> &'a mut Value {
    match value {
        Value::Record(map) => map.entry(name),
        other => {
            *other = Record::default().into();
            field(other, name)
        }
    }
}
