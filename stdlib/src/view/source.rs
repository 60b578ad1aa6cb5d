//! What a view is of.

use rhai::Dynamic;
use rhaisin_cluster::ClusterGraph;
use rhaisin_exec::operators::tabulated;
use rhaisin_store::{Block, Run};
use rhaisin_value::{Batch, Column, Result, Value, check_value};

use crate::Library;
use crate::registry::Argument;
use crate::rows::{Held, Rows};
use crate::show::are_pairs;
use crate::verbs::Groups;

/// The rows of a value as they were when it was shown. They need no closure of the session any more.
pub struct Viewed {
    data: Data,
    /// The code that makes those rows of the value.
    pub(super) opening: String,
}

enum Data {
    Rows(Rows),
    Column(Column),
}

impl Library {
    /// There is none for what is no table, nor for an array that holds closures or handles.
    pub fn viewed(&self, value: &Dynamic) -> Result<Option<Viewed>> {
        let rows = Rows::read(value).or_else(|| Groups::read(value).map(|groups| groups.rows));
        let (data, opening) = if let Some(rows) = rows {
            (!rows.is_at_hand()).then(|| rows.force()).transpose()?;
            (Data::Rows(rows), String::new())
        } else if let Some(held) = Rows::of(value)? {
            (Data::Rows(Rows::new(held, 0)), String::new())
        } else if let Some(graph) = ClusterGraph::read(value) {
            (Data::Rows(Rows::new(Held::Values(graph.vertex_rows()), 0)), ".vertices()".to_owned())
        } else if let Some(column) = crate::graphs::rows(value) {
            (Data::Column(column), ".to_dataframe()".to_owned())
        } else if let Some(are_pairs) =
            value.as_array_ref().ok().and_then(|items| are_pairs(&items))
        {
            let Value::Array(items) = self.host.converter().value(value)? else { return Ok(None) };
            if items.iter().any(|item| check_value(item).is_err()) {
                return Ok(None);
            }
            of_array(&items, are_pairs)
        } else {
            return Ok(None);
        };
        Ok(Some(Viewed { data, opening }))
    }
}

fn of_array(items: &[Value], are_pairs: bool) -> (Data, String) {
    let pairs: Option<(Vec<_>, Vec<_>)> =
        items.iter().map(|item| item.as_pair().filter(|_| are_pairs)).collect();
    let Some((keys, values)) = pairs else {
        return (Data::Column(items.iter().cloned().collect()), ".to_rows()".to_owned());
    };
    let batch = Batch {
        keys: keys.into_iter().cloned().collect(),
        values: values.into_iter().cloned().collect(),
    };
    let pair = match batch.values.get(0) {
        Value::Record(first) => format!("#{{{}: pair[0]}} + pair[1]", first.shape().unused("key")),
        _ => "#{key: pair[0], value: pair[1]}".to_owned(),
    };
    (Data::Column(tabulated(&batch, true)), format!(".map(|pair| {pair}).to_rows()"))
}

impl Viewed {
    /// An estimate of what it keeps alive. A file costs nothing.
    pub fn bytes(&self) -> usize {
        match &self.data {
            Data::Column(column) => column.bytes(),
            Data::Rows(_) => self.run().map_or(0, Run::bytes),
        }
    }

    /// Sorting the rows of a cluster would bring them all to this machine.
    pub(crate) fn is_local(&self) -> bool {
        !self.run().is_some_and(|run| run.blocks().iter().any(Block::is_remote))
    }

    fn run(&self) -> Option<&Run> {
        let Data::Rows(rows) = &self.data else { return None };
        (!rows.is_pending()).then(|| rows.held().ok()).flatten().map(Held::run)
    }

    pub(super) fn rows(&self, library: &Library) -> Result<Rows> {
        let (column, mut blocks) = match &self.data {
            Data::Rows(rows) => return Ok(rows.for_library(library)),
            Data::Column(column) => (column, Vec::new()),
        };
        library.catalog.scratch().keep(&Batch::keyless(column.clone()), &mut blocks)?;
        Ok(Rows::new(Held::Values(Run::new(blocks)), 0))
    }
}
