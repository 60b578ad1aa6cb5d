//! The columns of a graph on a cluster, as rows and tables that stay there.

use rhai::Dynamic;
use rhaisin_cluster::{ClusterGraph, Selection};
use rhaisin_graph::{Properties, Selector};
use rhaisin_store::Run;
use rhaisin_value::{Column, Result, Shape, Text};

use crate::graphs::output::{array, selectors, table};
use crate::registry::Call;
use crate::rows::{Held, Made, Rows};

type Outcome = Result<Option<Dynamic>>;

pub(super) fn vertices(_: &Call, graph: &ClusterGraph) -> Outcome {
    Ok(Some(rows(graph.vertex_rows(), names(graph.sketch.stand_in().vertex_rows(0..1)))))
}

pub(super) fn edges(_: &Call, graph: &ClusterGraph) -> Outcome {
    Ok(Some(rows(graph.edge_rows()?, names(graph.sketch.stand_in().edge_rows()))))
}

pub(super) fn to_dataframe(call: &Call, graph: &ClusterGraph) -> Outcome {
    if call.dynamic("selectors").is_unit() {
        return vertices(call, graph);
    }
    let all = selectors(call, "selectors")?;
    Ok(select(graph, &all, false)?
        .map(|run| rows(run, all.into_iter().map(|(name, _)| name).collect())))
}

pub(super) fn to_table(call: &Call, graph: &ClusterGraph) -> Outcome {
    let (all, is_bare) = match call.get::<String>("selector") {
        Ok(one) => (vec![(Text::new(), Selector::parse(&one)?)], true),
        Err(_) => (selectors(call, "selector")?, false),
    };
    // Only the rows of vertices are keyed.
    let run = if all[0].1.is_edge { None } else { select(graph, &all, is_bare)? };
    run.map(|run| table(call, run)).transpose()
}

pub(super) fn to_numpy(call: &Call, graph: &ClusterGraph) -> Outcome {
    let one = (Text::new(), Selector::parse(&call.get::<String>("selector")?)?);
    let fetch =
        |run: Run| array(call, &Column::concat(&run.columns().collect::<Result<Vec<_>>>()?));
    select(graph, &[one], true)?.map(fetch).transpose()
}

/// With `is_bare`, the values of the only selector, and otherwise maps. Gives `None` for labels, which
/// the rows lack.
fn select(
    graph: &ClusterGraph,
    selectors: &[(Text, Selector)],
    is_bare: bool,
) -> Result<Option<Run>> {
    let (stand_in, is_edge) = (graph.sketch.stand_in(), selectors[0].1.is_edge);
    stand_in.select_all(selectors)?;
    let known = names(if is_edge { stand_in.edge_rows() } else { stand_in.vertex_rows(0..1) });
    let mut columns = Vec::new();
    for (name, selector) in selectors {
        let column = match selector.name.as_str() {
            "data" if !is_edge => stand_in.vertex_data_name()?,
            "data" if !known.contains("data") => stand_in.edge_data_name()?,
            own => known.contains(own).then(|| own.into()),
        };
        let Some(column) = column else { return Ok(None) };
        columns.push((name.clone(), column));
    }
    let selection = if is_bare {
        Selection::Column(columns.swap_remove(0).1)
    } else {
        Selection::Columns(columns)
    };
    graph
        .select(&if is_edge { graph.edge_rows()? } else { graph.vertex_rows() }, &selection)
        .map(Some)
}

fn names(columns: Properties) -> Shape {
    columns.into_iter().map(|(name, _)| name).collect()
}

fn rows(run: Run, names: Shape) -> Dynamic {
    Dynamic::from(Rows::made(Made { names: Some(names), ..Made::of(Held::Values(run)) }))
}
