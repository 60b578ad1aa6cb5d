//! Choosing a graph's vertices and edges by their columns, and giving them more.

use rhai::Dynamic;
use rhaisin_closure::Closure;
use rhaisin_exec::{Join, Operator, Step, Strategy};
use rhaisin_graph::formats::Role;
use rhaisin_graph::{Graph, as_rows};
use rhaisin_value::{Abbreviated, Column, Error, Result, Shape, Text, compare_keys, quoted};

use super::output::shared;
use super::parts::part;
use crate::registry::Call;
use crate::rows::Relation;
use crate::verbs::rows_of;
use crate::{Function, Group, Handle};

const ENDS: &str = "`e.source` and `e.target` are the rows of the edge's ends.";

pub(super) fn functions() -> Vec<Function> {
    let function = |name, run| Function::new(Group::Graph, name, run).gives(Handle::PropertyGraph);
    vec![
        function("filter_vertices", |call| filter(call, Role::Vertices))
            .calls("test", &["v"])
            .summary("The vertices that pass a test, with the edges among them.")
            .example("load_from(#{edges: [[1, 2], [2, 3]]}).filter_vertices(|v| v.id > 1).num_edges", "1"),
        function("filter_edges", |call| filter(call, Role::Edges))
            .calls("test", &["e"])
            .summary("All the vertices, with the edges that pass a test.")
            .details(ENDS)
            .example("load_from(#{edges: [[1, 2, 5], [2, 3, 9]]}).filter_edges(|e| e.weight > 6).to_numpy(\"e.src\")", "[2]"),
        function("derive_vertices", |call| derive(call, Role::Vertices))
            .calls("f", &["v"])
            .summary("Adds the fields of a closure's map as vertex columns, or replaces them.")
            .example("load_from(#{edges: [[1, 2]]}).derive_vertices(|v| #{twice: 2 * v.id}).to_numpy(\"v.twice\")", "[2, 4]"),
        function("derive_edges", |call| derive(call, Role::Edges))
            .calls("f", &["e"])
            .summary("The same for edge columns.")
            .details(ENDS)
            .example(
                "load_from(#{vertices: [#{id: 1, x: 3}, #{id: 2, x: 7}], edges: [[1, 2]]})\n    .derive_edges(|e| #{gap: e.target.x - e.source.x}).to_numpy(\"e.gap\")",
                "[4]",
            ),
        function("join_vertices", join_vertices)
            .takes(&["rows"])
            .option("on", "\"id\"", "The column of the rows that has the vertices' ids, or the columns that both have.")
            .summary("Adds the columns of some rows to the vertices that they match.")
            .details(
                "A vertex without a row gets `()`, and one with several is an error. A column that the vertices
                already have is added with `_right` after its name.",
            )
            .example(
                "load_from(#{edges: [[1, 2]]}).join_vertices([#{code: 2, city: \"Oslo\"}], \"code\").to_numpy(\"v.city\")",
                "[(), \"Oslo\"]",
            ),
    ]
}

fn closure<'a>(call: &Call<'a>, name: &str, role: Role) -> Result<Closure<'a>> {
    call.verb_closure(&call.pointer(name)?, &[if role == Role::Vertices { "v" } else { "e" }])
}

fn filter(call: &Call, role: Role) -> Result<Dynamic> {
    part(call, |context, graph| graph.filter(context, role, &closure(call, "test", role)?))
}

fn derive(call: &Call, role: Role) -> Result<Dynamic> {
    part(call, |context, graph| graph.derive(context, role, &closure(call, "f", role)?))
}

pub(super) fn all_rows(call: &Call, relation: &Relation) -> Result<Column> {
    let made = relation.run(call.library)?;
    let batches = made.held.run().batches().map(|batch| Ok(batch?.values));
    Ok(Column::concat(&batches.collect::<Result<Vec<_>>>()?))
}

fn join_vertices(call: &Call) -> Result<Dynamic> {
    let (library, graph) = (call.library, call.receiver::<Graph>()?);
    let vertices = graph.vertex_rows(0..graph.num_vertices());
    let own = Shape::from_iter(vertices.iter().map(|(name, _)| name.clone()));
    let left = shared(call, &as_rows(vertices))?.relation(library)?;
    let mut right = rows_of(call, "rows", call.dynamic("rows"))?.relation(library)?;
    if right.names.is_none() {
        right = Relation::of_made(library, &right.run(library)?)?;
    }
    let on = call.some_columns("on")?;
    right.require(&on).map_err(|error| match call.dynamic("on").is_unit() {
        true => Error::new("`join_vertices` needs the column that has the ids").with_help(format!(
            "write `#{{on: ..}}`; the rows have {}",
            quoted(right.names.iter().flat_map(Shape::names))
        )),
        false => error,
    })?;
    let keys = match &on[..] {
        [only] if !own.contains(only) => vec![Text::from("id")],
        _ => left.require(&on).map(|()| on.clone())?,
    };
    let join = Join {
        strategy: Strategy::Left,
        keys: [keys, on.clone()],
        as_of: None,
        is_verb: true,
        watch: None,
    };
    let joined = left.then(&Operator::Join(join), Some(&right), None)?;
    let is_new = |name: &&Text| !own.contains(name) && !on.contains(name);
    let names = Vec::from_iter(joined.names.iter().flat_map(Shape::names).filter(is_new).cloned());
    let identity = own.names().take(if graph.labels_share_ids() { 2 } else { 1 }).cloned();
    let rows = all_rows(
        call,
        &joined.step(Step::Select(identity.clone().chain(names.clone()).collect()))?,
    )?;
    if rows.len() > graph.num_vertices() {
        let keys = rows.fields(&Vec::from_iter(identity))?;
        let repeats = |&row: &usize| {
            keys.iter().all(|key| compare_keys(&key.get(row - 1), &key.get(row)).is_eq())
        };
        let id = Abbreviated(keys[0].get((1..rows.len()).find(repeats).unwrap_or(0)), 60);
        return Err(Error::new(format!("several rows match the vertex {id}"))
            .with_help("leave one for each, with `distinct` or `group_by`"));
    }
    let columns = rows.fields(&names)?;
    if !rows.is_empty()
        && !names.is_empty()
        && columns.iter().all(|column| column.iter().all(|value| value.is_unit()))
    {
        library
            .context
            .notice(&format!("no vertex has got a value from the rows, by {}", quoted(&on)));
    }
    graph.with_vertex_columns(names.into_iter().zip(columns).collect()).map(Dynamic::from)
}
