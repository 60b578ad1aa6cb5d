//! The changes that an app has made to a graph, as the host's `Changes` lists them.

use rhaisin_context::Context;
use rhaisin_graph::{Graph, Request};
use rhaisin_value::{Column, Record, Result, Text, Value, compare_keys};

use crate::columns::{companion, properties};

const REMOVE_EDGES: i64 = -1;
const REMOVE_VERTEX: i64 = -2;
const ADD_VERTEX: i64 = -3;
const ADD_EDGE: i64 = -4;

/// `weight` is the column of the edges' values.
pub(crate) fn apply(
    context: &Context,
    graph: &Graph,
    [kinds, sources, targets, shown, own]: [Column; 5],
    weight: &Text,
) -> Result<Graph> {
    let (kinds, values) = (kinds.as_ints().unwrap_or_default(), properties(weight, shown, &own));
    let mut rows = Vec::from_iter(0..kinds.len());
    let mut graph = graph.clone();
    if !graph.is_directed() {
        // Java has each edge from both ends, so each change to one should come twice. The ends
        // number parallel edges differently.
        let spelt = |row: &usize, [a, b]: [&Column; 2]| {
            format!(
                "{} {} {} {}",
                kinds[*row].min(0),
                a.get(*row),
                b.get(*row),
                values[0].1.get(*row)
            )
        };
        let of_edges = rows.iter().filter(|&&row| !targets.get(row).is_unit());
        let [forth, back] = [[&sources, &targets], [&targets, &sources]].map(|ends| {
            let mut all = Vec::from_iter(of_edges.clone().map(|row| spelt(row, ends)));
            all.sort_unstable();
            all
        });
        if forth == back {
            rows.retain(|&row| {
                targets.get(row).is_unit()
                    || compare_keys(&sources.get(row), &targets.get(row)).is_le()
            });
        } else {
            context.notice("the app has changed edges at one end only, so the result is directed");
            graph = graph.with_both_directions(context)?;
        }
    }
    let has_companion = graph.edge_column_names().any(|name| *name == companion(weight));
    let request = |row: usize| {
        let ends = [sources.get(row), targets.get(row)];
        let mut edge = Record::from_iter(has_companion.then(|| (companion(weight), Value::Unit)));
        values.iter().for_each(|(name, column)| *edge.entry(name) = column.get(row));
        match kinds[row] {
            REMOVE_EDGES => Request::RemoveEdges(ends),
            REMOVE_VERTEX => Request::RemoveVertex(sources.get(row)),
            ADD_VERTEX => Request::AddVertex(sources.get(row)),
            ADD_EDGE => Request::AddEdge(ends, edge),
            number => Request::SetEdge(ends, number as usize, edge),
        }
    };
    match rows.is_empty() {
        true => Ok(graph),
        false => graph.changed(context, &Vec::from_iter(rows.into_iter().map(request))),
    }
}
