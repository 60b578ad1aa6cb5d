//! A graph as the host's columns.
//!
//! A value of a user's own class is its text in one column, and its class and bytes in a second one
//! beside it. So it shows, and is saved, as any text, and Java gets the object back.

use std::io::Write;

use rhaisin_context::Context;
use rhaisin_graph::{Graph, Properties, Selector};
use rhaisin_value::{Column, Error, Result, Text, Value};

use crate::wire::put_column;

pub(crate) fn companion(name: &str) -> Text {
    format!("{name}_writable").into()
}

/// The host ends the second column after its last value.
pub(crate) fn properties(name: &str, shown: Column, own: &Column) -> Properties {
    let padded = own.iter().chain(std::iter::repeat(Value::Unit)).take(shown.len());
    let own = (!own.is_empty()).then(|| (companion(name), padded.collect()));
    [(name.into(), shown)].into_iter().chain(own).collect()
}

/// `names` are the columns of the vertices' and of the edges' values.
pub(crate) fn put_graph(
    context: &Context,
    graph: &Graph,
    names: &[Option<Text>; 2],
    out: &mut dyn Write,
) -> Result<()> {
    if graph.labels_share_ids() {
        return Err(Error::new(
            "two labels share an id, and Java could not tell their vertices apart",
        )
        .with_help("`project` one label"));
    }
    let select =
        |is_edge, name: &Text| graph.select(&Selector { is_edge, label: None, name: name.clone() });
    put_column(out, &select(false, &"id".into())?)?;
    put_column(out, &Column::default())?;
    for (name, is_edge) in names.iter().zip([false, true]) {
        let shown = name.as_ref().map(|name| select(is_edge, name)).transpose()?;
        let own = name.as_ref().and_then(|name| select(is_edge, &companion(name)).ok());
        for column in [shown, own] {
            let listed =
                |column| if is_edge { graph.in_list_order(context, &column) } else { Ok(column) };
            put_column(out, &column.map(listed).transpose()?.unwrap_or_default())?;
        }
    }
    Ok(graph.lists().iter().try_for_each(|column| put_column(out, column))?)
}
