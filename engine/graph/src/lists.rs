//! A graph as plain lists of neighbours, for another program. An undirected edge leaves both its ends.

use rhaisin_context::Context;
use rhaisin_value::{Column, NO_KEY, Result};

use crate::Graph;

impl Graph {
    pub fn labels_share_ids(&self) -> bool {
        self.vertices.share_ids
    }

    /// How many edges leave each vertex, and the number of the vertex that each of those reaches.
    pub fn lists(&self) -> [Column; 2] {
        let (mut degrees, mut targets) = (Vec::new(), Vec::new());
        for vertex in 0..self.num_vertices() {
            let before = targets.len();
            targets.extend(self.outward().with_values(vertex, None, &[]).map(|(to, _)| to as i64));
            degrees.push((targets.len() - before) as i64);
        }
        [degrees, targets].map(Column::from_ints)
    }

    /// For each vertex, the row that has its id, or [`NO_KEY`].
    pub fn rows_by_vertex(&self, ids: &Column) -> Vec<u32> {
        let mut rows = vec![NO_KEY; self.num_vertices()];
        for (id, row) in ids.iter().zip(0..) {
            self.vertices.named(&id).for_each(|vertex| rows[vertex] = row);
        }
        rows
    }

    /// An edge column beside the targets of [`Self::lists`].
    pub fn in_list_order(&self, context: &Context, values: &Column) -> Result<Column> {
        if self.is_directed() {
            return Ok(values.clone());
        }
        let backward_edges = self.backward_edges_for(context, Some(values))?;
        let list = |vertex| self.outward().with_values(vertex, Some(values), backward_edges);
        Ok((0..self.num_vertices()).flat_map(list).map(|(_, value)| value.into()).collect())
    }
}
