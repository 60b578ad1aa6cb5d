//! `draw`, which makes a picture of a graph.

use std::sync::Arc;

use rhai::Dynamic;
use rhaisin_graph::{Graph, Selector};
use rhaisin_render::picture::{Network, Placing};
use rhaisin_value::{Column, Error, Result, Value, counted, thousands};

use super::{DISCRETE, SIDE, TITLE, WIDTH, frame};
use crate::registry::Call;
use crate::{Function, Group, Handle, Parameter};

/// The layout takes time by the square of this.
const MAX_VERTICES: usize = 2000;
/// Up to this many vertices are labelled unasked.
const LABELLED: usize = 50;
/// The apps whose whole numbers are amounts, however few values they have.
const MEASURES: [&str; 7] =
    ["bfs", "sssp", "core_number", "triangles", "degree", "in_degree", "out_degree"];
const COMPONENTS: [&str; 2] = ["wcc", "scc"];

pub(super) fn function() -> Function {
    Function::new(Group::Pictures, "draw", draw)
        .takes(&["graph"])
        .options([Parameter::new(
            "color",
            "()",
            "The vertex column that gives the colours. Unless this is given, it is the last app's result, or the label.",
        )
        .alias("colour")])
        .option("size", "()", "The vertex column that gives the sizes.")
        .option("label", "()", "The vertex column to write, `true` for the id, or `false`. Up to 50 ids are written unasked.")
        .options([TITLE])
        .option("limit", "300", "The most vertices to draw, up to 2,000.")
        .options([DISCRETE])
        .options([WIDTH, Parameter::new("height", "480", SIDE)])
        .option("layout", "\"force\"", "How the vertices are placed: \"force\", \"circle\" or \"layers\".")
        .option("x", "()", "With `y`, the vertex columns that give the places.")
        .option("y", "()", "It counts upwards.")
        .option("edge_width", "()", "The edge column that gives the widths.")
        .gives(Handle::Picture)
        .summary("Draws a graph.")
        .details(
            "Of a larger graph it draws a sample, and says so. The sample covers the largest groups of `color`, or else
            communities, and grows in each from the vertex of the greatest `size`, or else degree.",
        )
        .example("let g = load_from(#{edges: [[1, 2], [2, 3], [4, 5]]}).pagerank().wcc();\ndraw(g, #{color: \"wcc\", size: \"pagerank\"}).save(\"parts.png\")", "()")
}

fn draw(call: &Call) -> Result<Dynamic> {
    let (whole, context, mut frame) =
        (call.get::<Graph>("graph")?, &call.library.context, frame(call, 480)?);
    let (size, limit) =
        (call.get::<Option<String>>("size")?, call.within("limit", 1..=MAX_VERTICES)?);
    let has_labels = whole.label_counts()[0].len() > 1;
    let usual =
        whole.result().first().map(ToString::to_string).or(has_labels.then(|| "label".into()));
    let color = call.get::<Option<String>>("color")?.or(usual);
    let colors = color.as_ref().map(|name| column(&whole, name)).transpose()?;
    let are_groups = match (&color, &colors) {
        (Some(name), _) if MEASURES.contains(&plain(name)) => Some(false),
        (_, Some(colors)) => whole.names_groups(colors).then_some(true),
        _ => None,
    };
    let places = places(call)?;
    let whole = match &places {
        Some(names) => placed(call, &whole, names, &mut frame.notes)?,
        None => whole,
    };
    let graph = if whole.num_vertices() <= limit {
        frame.notes.push(whole.size().to_string());
        whole.clone()
    } else {
        let priorities = size.as_ref().map(|name| column(&whole, name)).transpose()?;
        // One component may hold nearly all, and several communities.
        let groups = color
            .as_ref()
            .filter(|name| are_groups == Some(true) && !COMPONENTS.contains(&plain(name)));
        let groups = groups.map(|name| column(&whole, name)).transpose()?;
        let part = whole.sample(context, limit, priorities.as_ref(), groups.as_ref())?;
        frame.notes.push(format!(
            "a sample: {} of {} vertices and {} of {}, around the greatest {} in each main community",
            thousands(part.num_vertices()),
            thousands(whole.num_vertices()),
            thousands(part.num_edges()),
            counted(whole.num_edges(), "edge"),
            size.as_deref().map_or("degree", plain),
        ));
        part
    };
    let label = match call.dynamic("label").as_bool() {
        Ok(is_wanted) => is_wanted.then(|| "id".to_owned()),
        Err(_) => call
            .get::<Option<String>>("label")?
            .or((graph.num_vertices() <= LABELLED).then(|| "id".into())),
    };
    let variable =
        |name: String| column(&graph, &name).map(|values| (plain(&name).to_owned(), values));
    let layouts =
        [("force", Placing::Force), ("circle", Placing::Circle), ("layers", Placing::Layers)];
    let width = |name: String| {
        let name = name.strip_prefix("e.").unwrap_or(&name);
        graph
            .select(&Selector { is_edge: true, label: None, name: name.into() })
            .map(|values| (name.to_owned(), values))
    };
    let network = Network {
        placing: call.choice("layout", &layouts)?.unwrap_or(Placing::Force),
        places: places.map(|[x, y]| Ok::<_, Error>([variable(x)?, variable(y)?])).transpose()?,
        width: call.get::<Option<String>>("edge_width")?.map(width).transpose()?,
        vertices: graph.num_vertices(),
        links: graph.edge_ends(),
        is_directed: graph.is_directed(),
        color: color.map(variable).transpose()?,
        is_discrete: call.get::<Option<bool>>("discrete")?.or(are_groups),
        size: size.map(variable).transpose()?,
        labels: label.map(|name| column(&graph, &name)).transpose()?,
        frame,
    };
    Ok(Dynamic::from(Arc::new(network.draw(context)?)))
}

/// A column is named as `rank` or as `v.rank`.
fn plain(name: &str) -> &str {
    name.strip_prefix("v.").unwrap_or(name)
}

fn column(graph: &Graph, name: &str) -> Result<Column> {
    graph.select(&Selector { is_edge: false, label: None, name: plain(name).into() })
}

fn places(call: &Call) -> Result<Option<[String; 2]>> {
    match (call.get::<Option<String>>("x")?, call.get::<Option<String>>("y")?) {
        (None, None) => Ok(None),
        (Some(x), Some(y)) if call.dynamic("layout").is_unit() => Ok(Some([x, y])),
        (Some(_), Some(_)) => Err(Error::new("give either `layout`, or `x` and `y`")),
        _ => Err(Error::new("`x` and `y` go together")),
    }
}

/// The vertices that have a place.
fn placed(
    call: &Call,
    graph: &Graph,
    names: &[String; 2],
    notes: &mut Vec<String>,
) -> Result<Graph> {
    let sides = [column(graph, &names[0])?, column(graph, &names[1])?];
    let is_missing =
        |value: Value| value.is_unit() || value.as_number().is_some_and(|x| !x.is_finite());
    let has_place = |vertex: usize| !sides.iter().any(|side| is_missing(side.get(vertex)));
    let part = graph.subgraph(&call.library.context, has_place, |_, _| true)?;
    match graph.num_vertices() - part.num_vertices() {
        0 => {}
        1 => notes.push("1 vertex without a place is left out".into()),
        lost => notes.push(format!("{} vertices without a place are left out", thousands(lost))),
    }
    Ok(part)
}
