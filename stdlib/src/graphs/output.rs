//! Reading a graph's columns out, and saving it.

use rhai::Dynamic;
use rhaisin_exec::operators::{Repeats, Sorter};
use rhaisin_formats::{Output, write_npy};
use rhaisin_graph::formats::{self, Format, Role};
use rhaisin_graph::{Graph, Selector, as_rows};
use rhaisin_store::{Contents, Partitions, Run};
use rhaisin_value::{Column, Error, Result, Text, Value};

use super::formats::format_of;
use super::java::{self, CONF};
use crate::registry::{Call, invalid};
use crate::rows::{Held, Made, Rows};
use crate::{Function, Group, Handle, Parameter};

const SELECTOR_HELP: &str =
    "`v.id`, `v.data` for the last app's column, `v.NAME`, `e.src`, `e.dst`, `e.data`,
    `e.NAME`, or for one label `v:LABEL.NAME` and `e:LABEL.NAME`.";
const OTHERS_ENDINGS: [&str; 4] = [".txt", ".tsv", ".jsonl", ".parquet"];
pub(super) const NPY_PATH: Parameter = Parameter::new(
    "path",
    "()",
    "A `.npy` file to write as well. Among numbers, `()` becomes NaN.",
);

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::GraphOutput, "vertices", |call| {
            let graph = call.receiver::<Graph>()?;
            rows(call, as_rows(graph.vertex_rows(0..graph.num_vertices())))
        })
        .gives(Handle::Rows)
        .summary("The vertices as `Rows`: `id`, any `label`, and every column.")
        .example("load_from(#{edges: [[1, 2]]}).bfs(1).vertices()", "[#{id: 1, bfs: 0}, #{id: 2, bfs: 1}]"),
        Function::new(Group::GraphOutput, "edges", |call| rows(call, as_rows(call.receiver::<Graph>()?.edge_rows())))
            .gives(Handle::Rows)
            .summary("The edges as `Rows`: `src`, `dst`, any `label`, and every column.")
            .example("load_from(#{edges: [[1, 2, 5]]}).edges()", "[#{src: 1, dst: 2, weight: 5}]"),
        Function::new(Group::GraphOutput, "to_numpy", to_numpy)
            .option("selector", "\"v.data\"", SELECTOR_HELP)
            .options([NPY_PATH])
            .summary("One column as an array.")
            .details("Vertices come in the order of their ids, and edges in that of their ends.")
            .example("load_from(#{edges: [[\"b\", \"a\"]]}).to_numpy(\"v.id\")", "[\"a\", \"b\"]"),
        Function::new(Group::GraphOutput, "to_dataframe", to_dataframe)
            .options([Parameter::new("selectors", "()", "A map of names to selectors, or an array of selectors. Without it, all vertex columns.").map()])
            .gives(Handle::Rows)
            .summary("Several columns as `Rows`.")
            .example(
                "load_from(#{edges: [[1, 2]]}).bfs(1).to_dataframe(#{id: \"v.id\", hops: \"v.data\"})",
                "[#{id: 1, hops: 0}, #{id: 2, hops: 1}]",
            ),
        Function::new(Group::GraphOutput, "to_table", to_table)
            .options([Parameter::new("selector", "\"v.data\"", "One selector, or several as for `to_dataframe`.").map()])
            .gives(Handle::Table)
            .summary("A table keyed by vertex id, or for edges by `[src, dst]`.")
            .example("load_from(#{edges: [[5, 6]]}).bfs(5).to_table(\"v.data\").get(6)", "1"),
        Function::new(Group::GraphOutput, "save_to", save_to)
            .takes(&["path"])
            .option("format", "()", "A text format as for `load_from`, or a closure from a vertex's map to a line.")
            .option("vformat", "()", "The same, with a line for each vertex.")
            .option("eformat", "()", "The same, with a line for each edge.")
            .options([CONF])
            .summary("Writes the graph to a file, atomically.")
            .details(
                "Without a format it keeps all of the graph in a format of our own, unless the path ends in
                `.csv`, `.mtx`, `.graphml`, `.gexf`, `.gml`, `.json`, `.net`, `.dot` or `.gv`.",
            )
            .example("load_from(#{edges: [[1, 2]]}).wcc().save_to(\"g.graph\");\nload_from(\"g.graph\").to_numpy()", "[1, 1]"),
    ]
}

fn to_numpy(call: &Call) -> Result<Dynamic> {
    let column =
        call.receiver::<Graph>()?.select(&Selector::parse(&call.get::<String>("selector")?)?)?;
    array(call, &column)
}

/// Also writes the values to the call's `path`, if it has one.
pub(super) fn array(call: &Call, column: &Column) -> Result<Dynamic> {
    if let Some(path) = call.get::<Option<String>>("path")? {
        let mut file = Output::create(&path)?;
        write_npy(&column.iter().collect::<Vec<_>>(), &mut file)?;
        file.commit()?;
    }
    let (mut converter, interrupt) =
        (call.library.host.converter(), call.library.context.interrupt());
    let items = column.iter().map(|value| interrupt.check().map(|()| converter.dynamic(&value)));
    items.collect::<Result<_>>().map(Dynamic::from_array)
}

fn to_dataframe(call: &Call) -> Result<Dynamic> {
    let graph = call.receiver::<Graph>()?;
    let columns = match call.dynamic("selectors").is_unit() {
        true => graph.vertex_rows(0..graph.num_vertices()),
        false => graph.select_all(&selectors(call, "selectors")?)?,
    };
    rows(call, as_rows(columns))
}

/// They share the graph's columns.
pub(super) fn rows(call: &Call, rows: Column) -> Result<Dynamic> {
    shared(call, &rows).map(Dynamic::from)
}

pub(super) fn shared(call: &Call, rows: &Column) -> Result<Rows> {
    let held = Held::Values(call.library.catalog.scratch().share(rows)?);
    Ok(Rows::made(Made {
        names: rows.as_fields().map(|(names, _)| names.clone()),
        ..Made::of(held)
    }))
}

/// There is at least one. Those of an array are called by their own names.
pub(super) fn selectors(call: &Call, name: &str) -> Result<Vec<(Text, Selector)>> {
    let refuse = || {
        invalid(
            call.library,
            &format!("`{name}`"),
            "selectors, such as `#{id: \"v.id\"}`",
            call.dynamic(name),
        )
    };
    let parse = |name: Option<&Text>, selector: &Value| {
        let Value::Str(selector) = selector else { return Err(refuse()) };
        Selector::parse(selector).map(|selector| (name.unwrap_or(&selector.name).clone(), selector))
    };
    let selectors: Vec<_> = match call.value(name)? {
        Value::Record(map) => {
            map.iter().map(|(name, selector)| parse(Some(name), selector)).collect()
        }
        Value::Array(items) => items.iter().map(|selector| parse(None, selector)).collect(),
        one => parse(None, &one).map(|selector| vec![selector]),
    }?;
    let repeats = |(index, (name, _)): (usize, &(Text, Selector))| {
        selectors[..index].iter().any(|s| s.0 == *name)
    };
    match selectors.is_empty() || selectors.iter().enumerate().any(repeats) {
        true => Err(refuse()),
        false => Ok(selectors),
    }
}

fn to_table(call: &Call) -> Result<Dynamic> {
    let (graph, catalog) = (call.receiver::<Graph>()?, &call.library.catalog);
    let (keys, values) = match call.get::<String>("selector") {
        Ok(one) => {
            Selector::parse(&one).and_then(|one| Ok((graph.keys(&one)?, graph.select(&one)?)))?
        }
        Err(_) => {
            let several = selectors(call, "selector")?;
            let (_, narrowest) = several
                .iter()
                .find(|(_, selector)| selector.label.is_some())
                .unwrap_or(&several[0]);
            (graph.keys(narrowest)?, as_rows(graph.select_all(&several)?))
        }
    };
    let mut sorter = Sorter::new(catalog.scratch(), Repeats::Refuse);
    keys.iter().zip(values.iter()).try_for_each(|(key, value)| sorter.push(key, value))?;
    table(call, sorter.finish()?)
}

/// The rows are in the order of their keys.
pub(super) fn table(call: &Call, rows: Run) -> Result<Dynamic> {
    let (catalog, contents) = (
        &call.library.catalog,
        Contents { rows, partitions: Partitions::ONE, numbered: false, origin: None },
    );
    catalog.create_unnamed("graph", &catalog.job_id(), contents).map(Dynamic::from)
}

fn save_to(call: &Call) -> Result<Dynamic> {
    let (context, graph, path) =
        (&call.library.context, call.receiver::<Graph>()?, call.get::<String>("path")?);
    let options =
        [("format", None), ("vformat", Some(Role::Vertices)), ("eformat", Some(Role::Edges))];
    let mut given = options.into_iter().filter(|(name, _)| !call.dynamic(name).is_unit());
    let (name, role) = given.next().unwrap_or(options[0]);
    if given.next().is_some() {
        return Err(
            Error::new("a file has one format").with_help("call `save_to` once for each file")
        );
    }
    let mut file = Output::create(&path)?;
    if let Some(java) = java::format_of(call, name)? {
        return java.write(&graph, &mut file).and_then(|()| file.commit()).map(Dynamic::from);
    }
    match format_of(call, name, "row")?.or_else(|| Format::of_path(path.as_ref())) {
        Some(format) => {
            if role.is_none()
                && !graph.result().is_empty()
                && matches!(format, Format::Csv | Format::EdgeList)
            {
                context.notice(
                    "the file has the edges alone; `vformat` writes the vertices and their results",
                );
            }
            formats::write(
                context,
                &graph,
                &format,
                role.unwrap_or(format.usual_role()),
                &mut file,
            )?;
        }
        None => {
            if OTHERS_ENDINGS.iter().any(|ending| path.to_lowercase().ends_with(ending)) {
                context.notice(&format!(
                    "{path} is in Rhaisin's own format; `format` chooses another"
                ));
            }
            formats::save(context, &graph, &mut file)?;
        }
    }
    file.commit().map(Dynamic::from)
}
