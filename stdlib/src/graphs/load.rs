//! Making graphs of files and of rows.

use rhai::Dynamic;
use rhaisin_formats::{Access, Source};
use rhaisin_graph::formats::{self, Format, Reading, Role};
use rhaisin_graph::{Builder, Fields, Graph, UNLABELLED};
use rhaisin_store::Run;
use rhaisin_value::{BLOCK_ROWS, Error, Result, counted};

use super::distributed;
use super::formats::format_of;
use super::java::{self, CONF};
use crate::registry::{Call, invalid, nearest};
use crate::rows::{Held, Rows};
use crate::tables::numbered;
use crate::{Function, Group, Handle, Parameter};

/// With fewer such pairs than one for so many edges, they are taken to be meant.
const MUTUAL_SHARE: usize = 5;

const FILE_OPTIONS: [Parameter; 3] = [
    Parameter::new("header", "()", "Whether a file starts with a header, if that is misjudged."),
    Parameter::new("encoding", "()", "A file's encoding, if it is not UTF-8."),
    CONF,
];
const ID_FIELD: Parameter = Parameter::new(
    "vid_field",
    "()",
    "The name or position of the id. Otherwise it is `id`, a table's key, or the first column.",
);
const END_FIELDS: [Parameter; 2] = [
    Parameter::new(
        "src_field",
        "()",
        "The name or position of the source. Otherwise it is `src`, or the first column.",
    ),
    Parameter::new("dst_field", "()", "The same for the target."),
];
const FORMAT: Parameter =
    Parameter::new("format", "()", "The format of the path, as for `load_from`.");

pub(super) fn functions() -> Vec<Function> {
    let function = |group, name, run| Function::new(group, name, run).gives(Handle::PropertyGraph);
    vec![
        function(Group::Graphs, "load_from", load_from)
            .option("path", "()", "A file that `save_to` wrote, any one file of a graph, or its edges as rows.")
            .option("vertices", "()", "A path, a table, `Rows` or an array. Without a format, a line is `id [data]`.")
            .option("edges", "()", "The same. Without a format, a line is `src dst [weight]`.")
            .option("vformat", "()", "The format of `vertices`: one of `Fmt`, \"%d %s\", \"{id:int} {name:string}\", a Giraph class, \"gar:FILE:NAME\", or a closure from a line to rows.")
            .option("eformat", "()", "The same for `edges`.")
            .option("format", "()", "The same for `path`.")
            .option("directed", "()", "True, unless the file says otherwise.")
            .options([ID_FIELD])
            .options(END_FIELDS)
            .options(FILE_OPTIONS)
            .options(distributed::OPTIONS)
            .summary("Loads a graph from vertices, edges or both.")
            .details(
                "Ids are integers or strings. An edge creates its ends, and parallel edges and loops are
                kept. A graph has the properties `num_vertices`, `num_edges`, `directed`,
                `vertex_labels`, `edge_labels`, and `report`, in which the last app sums up its result.",
            )
            .example("load_from(#{edges: [[1, 2], [2, 3]]}).num_vertices", "3"),
        function(Group::Graphs, "graph", |call| {
            Builder::default().finish(&call.library.context, Some(call.get("directed")?)).map(Dynamic::from)
        })
        .option("directed", "true", "Whether edges have a direction.")
        .summary("An empty graph, for `add_vertices` and `add_edges`.")
        .example("graph().num_edges", "0"),
        function(Group::Graph, "add_vertices", add_vertices)
            .takes(&["data"])
            .option("label", "()", "Each label has ids of its own.")
            .options([ID_FIELD, FORMAT])
            .options(FILE_OPTIONS)
            .summary("A new graph with more vertices.")
            .details("`data` is a path, a table, `Rows` or an array. Its other fields become columns.")
            .example(
                "graph().add_vertices([#{id: 1, age: 29}], #{label: \"person\"})\n    .to_numpy(\"v:person.age\")",
                "[29]",
            ),
        function(Group::Graph, "add_edges", add_edges)
            .takes(&["data"])
            .option("label", "()", "One label can join several pairs of vertex labels.")
            .option("src_label", "()", "The label of the sources, if the vertices have several.")
            .option("dst_label", "()", "The same for the targets.")
            .options(END_FIELDS)
            .options([FORMAT])
            .options(FILE_OPTIONS)
            .summary("A new graph with more edges.")
            .example(
                "graph().add_edges([[1, 1]], #{src_label: \"user\", dst_label: \"film\"}).num_vertices",
                "2",
            ),
        function(Group::Graph, "project", project)
            .option("vertices", "()", "A label or an array of labels to keep.")
            .option("edges", "()", "The same for edges.")
            .summary("A new graph with only some labels.")
            .example(
                "graph().add_edges([[1, 2]], \"likes\").add_edges([[2, 3]], \"knows\")\n    .project(#{edges: \"knows\"}).to_numpy(\"e.src\")",
                "[2]",
            ),
    ]
}

fn load_from(call: &Call) -> Result<Dynamic> {
    let (context, is_directed) = (&call.library.context, call.get::<Option<bool>>("directed")?);
    let is_given = |name| !call.dynamic(name).is_unit();
    for (format, data) in [("vformat", "vertices"), ("eformat", "edges"), ("format", "path")] {
        if is_given(format) && !is_given(data) {
            return Err(Error::new(format!(
                "`{format}` is the format of `{data}`, which is not given"
            )));
        }
    }
    let role_of_path = (!call.dynamic("path").is_string()).then_some(Role::Edges);
    let mut parts = vec![
        ("path", "format", role_of_path),
        ("vertices", "vformat", Some(Role::Vertices)),
        ("edges", "eformat", Some(Role::Edges)),
    ];
    parts.retain(|(data, ..)| is_given(data));
    if (parts.len() == 1 || parts.len() == 2 && !is_given("path"))
        && let Some(graph) = distributed::load(call, &parts)?
    {
        return Ok(Dynamic::from(graph));
    }
    let part = |data, format, role| match is_given(data) {
        true if let Some(java) = java::format_of(call, format)? => java.read(&source(call, data)?),
        true => load(call, data, reading(call, data, format, role)?),
        false => Ok(Builder::default()),
    };
    let builder = match (is_given("path"), is_given("vertices"), is_given("edges")) {
        (true, false, false) if !call.dynamic("path").is_string() => {
            part("path", "format", Some(Role::Edges))?
        }
        (true, false, false) => match formats::read_whole(context, &source(call, "path")?)? {
            Some(graph) if is_directed.is_none_or(|given| given == graph.is_directed()) => {
                return Ok(Dynamic::from(graph));
            }
            Some(graph) => Builder::of(&graph),
            None => part("path", "format", None)?,
        },
        (false, true, false) => part("vertices", "vformat", Some(Role::Vertices))?,
        (false, _, true) => {
            let vertices = part("vertices", "vformat", Some(Role::Vertices))?;
            let mut builder = vertices.deduplicate_lists(context, is_directed)?;
            builder.add(part("edges", "eformat", Some(Role::Edges))?);
            builder
        }
        _ => {
            return Err(Error::new(
                "`load_from` takes a path, or else `vertices`, `edges` or both",
            )
            .with_help("write `load_from(#{edges: \"edges.txt\"})`"));
        }
    };
    let graph = builder.finish(context, is_directed)?;
    if is_directed == Some(false) {
        note_both_directions(call, graph.mutual_pairs(context)?, graph.num_edges());
    }
    Ok(Dynamic::from(graph))
}

/// A list that names each link from both ends makes two edges of it.
pub(super) fn note_both_directions(call: &Call, pairs: usize, edges: usize) {
    if pairs * MUTUAL_SHARE > edges {
        call.library.context.notice(&format!(
            "the edges name {} of vertices in both directions, so `directed: false` counts each twice; \
             `to_undirected()` leaves one edge for each pair",
            counted(pairs, "pair")
        ));
    }
}

pub(super) fn reading<'a>(
    call: &Call<'a>,
    data: &str,
    format: &str,
    role: Option<Role>,
) -> Result<Reading<'a>> {
    let (mut fields, format) = (fields(call, role)?, format_of(call, format, "line")?);
    fields.are_unordered =
        call.dynamic(data).is_array() || matches!(format, Some(Format::Closure(_)));
    Ok(Reading {
        role: role.or(format.as_ref().map(Format::usual_role)).unwrap_or(Role::Edges),
        format,
        has_header: call.get("header")?,
        fields,
    })
}

pub(super) fn source(call: &Call, name: &str) -> Result<Source> {
    let access = Access { encoding: call.get("encoding")?, ..Access::default() };
    Source::new(&call.library.context, &[call.get::<String>(name)?], access)
}

fn load(call: &Call, name: &str, reading: Reading) -> Result<Builder> {
    let builder = read(call, name, &reading)?;
    reading.fields.guess.get().inspect(|guess| call.library.context.notice(guess));
    Ok(builder)
}

fn read(call: &Call, name: &str, reading: &Reading) -> Result<Builder> {
    let context = &call.library.context;
    if call.dynamic(name).is_string() {
        return formats::read(context, &source(call, name)?, reading);
    }
    let (rows, are_keyed) = given_rows(call, name, reading)?;
    reading.rows(context, rows.batches(), are_keyed)
}

/// With whether their keys mean something.
pub(super) fn given_rows(call: &Call, name: &str, reading: &Reading) -> Result<(Run, bool)> {
    let data = call.dynamic(name);
    if reading.format.is_some() {
        return Err(Error::new(format!("a format is for a file, and `{name}` is no path")));
    } else if data.is_map() || data.is_unit() {
        return Err(invalid(
            call.library,
            &format!("`{name}`"),
            "a path, a table, `Rows` or an array",
            data,
        ));
    }
    Ok(match Rows::of(data)? {
        Some(Held::Pairs(contents)) => (contents.rows.clone(), !contents.numbered),
        _ => (numbered(call, name, data, BLOCK_ROWS)?, false),
    })
}

fn add_vertices(call: &Call) -> Result<Dynamic> {
    let label = label(call)?;
    add(call, Role::Vertices, &label, [UNLABELLED, &label, &label])
}

fn add_edges(call: &Call) -> Result<Dynamic> {
    let graph = call.receiver::<Graph>()?;
    let end_label = |name| match (call.get::<Option<String>>(name)?, &graph.label_counts()[0][..]) {
        (Some(given), known) => {
            let is_new = known.iter().all(|(label, _)| **label != given);
            if is_new
                && let Some(near) = nearest(&given, known.iter().map(|(label, _)| label.as_str()))
            {
                call.library
                    .context
                    .notice(&format!("{given:?} is a new label; did you mean {near:?}?"));
            }
            Ok(given)
        }
        (None, []) => Ok(UNLABELLED.to_owned()),
        (None, [(only, _)]) => Ok(only.to_string()),
        (None, all) => {
            let names: Vec<&str> = all.iter().map(|(name, _)| name.as_str()).collect();
            Err(Error::new(format!(
                "`add_edges` needs `{name}`, as the vertices have several labels"
            ))
            .with_help(format!("they are {}", names.join(", "))))
        }
    };
    let (from, to) = (end_label("src_label")?, end_label("dst_label")?);
    add(call, Role::Edges, &from, [&label(call)?, &from, &to])
}

fn label(call: &Call) -> Result<String> {
    Ok(call.get::<Option<String>>("label")?.unwrap_or(UNLABELLED.to_owned()))
}

fn fields(call: &Call, role: Option<Role>) -> Result<Fields> {
    let field = |name, other_role| match role == Some(other_role) {
        true => Ok(None),
        false => call.value(name).map(|field| Some(field).filter(|field| !field.is_unit())),
    };
    let ends = [field("src_field", Role::Vertices)?, field("dst_field", Role::Vertices)?];
    Ok(Fields { id: field("vid_field", Role::Edges)?, ends, ..Fields::default() })
}

fn add(call: &Call, role: Role, vertex_label: &str, edge_labels: [&str; 3]) -> Result<Dynamic> {
    let (context, graph) = (&call.library.context, call.receiver::<Graph>()?);
    let mut labelled = Builder::default();
    labelled.add_labelled(read_data(call, role)?, vertex_label, edge_labels);
    let mut builder = Builder::of(&graph);
    builder.add(labelled.deduplicate_lists(context, Some(graph.is_directed()))?);
    let grown = builder.finish(context, Some(graph.is_directed()))?;
    if role == Role::Edges && !graph.is_directed() {
        note_both_directions(
            call,
            grown.mutual_pairs(context)? - graph.mutual_pairs(context)?,
            grown.num_edges(),
        );
    }
    Ok(Dynamic::from(grown))
}

fn read_data(call: &Call, role: Role) -> Result<Builder> {
    if let Some(java) = java::format_of(call, "format")? {
        return java.read(&source(call, "data")?);
    }
    let mut reading = reading(call, "data", "format", Some(role))?;
    // A file of properties has a header, and its text may run over several lines.
    if let Ok(path) = call.get::<String>("data")
        && reading.format.is_none()
        && formats::is_csv(path.as_ref())
    {
        reading.format = Some(Format::Csv);
    }
    load(call, "data", reading)
}

fn project(call: &Call) -> Result<Dynamic> {
    let [vertices, edges] = ["vertices", "edges"].map(|name| call.get::<Option<Vec<String>>>(name));
    let graph = call.receiver::<Graph>()?;
    graph.project(&call.library.context, vertices?.as_deref(), edges?.as_deref()).map(Dynamic::from)
}
