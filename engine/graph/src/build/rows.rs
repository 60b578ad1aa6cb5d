//! Rows, such as a table's or a closure's, as vertices and edges.

use indexmap::IndexMap;
use rhaisin_context::Context;
use rhaisin_value::{
    Abbreviated, Batch, Column, ColumnBuilder, Error, Record, Result, Text, Value,
};

use super::fields::{EDGE_ENDS, Fields, is_one_of};
use super::{Builder, EdgeBlock, VertexBlock};
use crate::{EXACT, Properties, VALUE, WEIGHT};

impl Builder {
    /// The keys of the batches are ids if `are_keyed`, unless the rows have one.
    pub fn of_vertex_rows(
        context: &Context,
        batches: impl Iterator<Item = Result<Batch>> + Send,
        are_keyed: bool,
        fields: &Fields,
    ) -> Result<Self> {
        Self::of_rows(context, batches, |batch, rows| {
            keyed_rows(batch, are_keyed)
                .try_for_each(|(key, row)| rows.vertex_row(key, &row, fields))
        })
    }

    /// A key that is a pair gives the ends of its edge if `are_keyed`.
    pub fn of_edge_rows(
        context: &Context,
        batches: impl Iterator<Item = Result<Batch>> + Send,
        are_keyed: bool,
        fields: &Fields,
    ) -> Result<Self> {
        Self::of_rows(context, batches, |batch, rows| {
            if !are_keyed && let Some(block) = edges_by_column(&batch.values, fields)? {
                rows.whole.edges.push(block);
                return Ok(());
            }
            keyed_rows(batch, are_keyed).try_for_each(|(key, row)| rows.edge_row(key, &row, fields))
        })
    }

    fn of_rows(
        context: &Context,
        batches: impl Iterator<Item = Result<Batch>> + Send,
        collect: impl Fn(&Batch, &mut Collector) -> Result<()> + Sync,
    ) -> Result<Self> {
        let work = |batch: &Batch| {
            let mut rows = Collector::default();
            collect(batch, &mut rows).map(|()| rows.finish())
        };
        let mut all = Self::default();
        context.stream(batches, work, |some| {
            all.add(some);
            Ok(())
        })?;
        Ok(all)
    }
}

fn keyed_rows(batch: &Batch, are_keyed: bool) -> impl Iterator<Item = (Option<Value>, Value)> {
    batch.keys.iter().map(move |key| are_keyed.then_some(key)).zip(batch.values.iter())
}

/// Shares the columns of uniform rows whose ends are plain integers or strings.
fn edges_by_column(rows: &Column, fields: &Fields) -> Result<Option<EdgeBlock>> {
    let Some((shape, columns)) = rows.as_fields() else { return Ok(None) };
    let ends = fields.ends(shape)?;
    let are_text = |ids: &[Value]| ids.iter().all(|id| matches!(id, Value::Str(_)));
    let are_ids = |ids: &Column| {
        ids.as_ints().is_some() || ids.is_all_text() || ids.as_values().is_some_and(are_text)
    };
    let others = shape.names().zip(columns).enumerate().filter(|(index, _)| !ends.contains(index));
    let properties =
        others.map(|(index, (name, column))| (edge_column_name(index, name), column.clone()));
    let block = EdgeBlock::unlabelled(ends.map(|end| columns[end].clone()), properties.collect());
    Ok(block.ends.iter().all(are_ids).then_some(block))
}

/// The third column of a CSV file without a header is the weight.
fn edge_column_name(index: usize, name: &Text) -> Text {
    let is_weight = name.eq_ignore_ascii_case(WEIGHT) || (index == 2 && name == "column_3");
    if is_weight { WEIGHT.into() } else { name.clone() }
}

/// Gathers vertices and edges one at a time.
#[derive(Default)]
pub(crate) struct Collector {
    ids: ColumnBuilder,
    ends: [ColumnBuilder; 2],
    vertex_properties: Sparse,
    edge_properties: Sparse,
    whole: Builder,
}

impl Collector {
    /// Columns that grow by doubling would hold half as much again as they need.
    pub(crate) fn with_capacity(rows: usize) -> Self {
        let column = || ColumnBuilder::with_capacity(rows);
        let sparse = || Sparse { capacity: rows, ..Sparse::default() };
        Self {
            ids: column(),
            ends: [column(), column()],
            vertex_properties: sparse(),
            edge_properties: sparse(),
            whole: Builder::default(),
        }
    }

    /// `id` is an integer or a string.
    #[inline]
    pub(crate) fn vertex(&mut self, id: Value) {
        self.ids.push(id);
    }

    #[inline(always)]
    pub(crate) fn edge(&mut self, from: Value, to: Value) {
        self.ends[0].push(from);
        self.ends[1].push(to);
    }

    /// An edge in a vertex's list of neighbours.
    pub(crate) fn neighbour(&mut self, from: &Value, to: Value, weight: Value) {
        self.note_lists();
        self.edge(from.clone(), to);
        self.set_on_edge(WEIGHT, weight);
    }

    pub(crate) fn note_lists(&mut self) {
        self.whole.has_lists = true;
    }

    /// Sets a property of the last vertex.
    #[inline]
    pub(crate) fn set_on_vertex(&mut self, name: &str, value: Value) {
        self.vertex_properties.set(self.ids.len() - 1, name, value);
    }

    #[inline]
    pub(crate) fn set_on_edge(&mut self, name: &str, value: Value) {
        self.edge_properties.set(self.ends[0].len() - 1, name, value);
    }

    pub(crate) fn finish(self) -> Builder {
        let Self { ids, ends, vertex_properties, edge_properties, mut whole } = self;
        let properties =
            (vertex_properties.finish(ids.len()), edge_properties.finish(ends[0].len()));
        whole.vertices.push(VertexBlock::unlabelled(ids.finish(), properties.0));
        whole.edges.push(EdgeBlock::unlabelled(ends.map(ColumnBuilder::finish), properties.1));
        whole
    }

    /// A row is an id, `[id, value]`, or a map, whose `edges` may list its neighbours.
    pub(crate) fn vertex_row(
        &mut self,
        key: Option<Value>,
        row: &Value,
        fields: &Fields,
    ) -> Result<()> {
        let (id, value) = match (key, row) {
            (key, Value::Record(record)) => return self.vertex_map(key, record, fields),
            (Some(key), value) => (key, value.clone()),
            (None, row) if let Some((id, value)) = row.as_pair() => (id.clone(), value.clone()),
            (None, id) => (id.clone(), Value::Unit),
        };
        self.vertex(as_id(&id, row)?);
        self.set_on_vertex(VALUE, value);
        Ok(())
    }

    fn vertex_map(&mut self, key: Option<Value>, record: &Record, fields: &Fields) -> Result<()> {
        let row = Value::Record(record.clone());
        let id_field = fields.id(record.shape(), key.is_some())?;
        let id = id_field.map_or(key, |index| record.values().get(index).cloned());
        let id = as_id(&id.unwrap_or_default(), &row)?;
        self.vertex(id.clone());
        for (_, (name, value)) in record.iter().enumerate().filter(|(i, _)| Some(*i) != id_field) {
            match value {
                Value::Array(edges) if name == "edges" => {
                    edges.iter().try_for_each(|edge| self.listed_edge(&id, edge, &row))?;
                }
                // `v.id` would hide it.
                _ if name == "id" => self.set_on_vertex("id_", value.clone()),
                _ => self.set_on_vertex(name, value.clone()),
            }
        }
        Ok(())
    }

    /// A neighbour is an id, `[id, weight]` or `#{target, value}`.
    fn listed_edge(&mut self, from: &Value, edge: &Value, row: &Value) -> Result<()> {
        let (to, weight) = match edge {
            Value::Record(edge) => {
                let either = |a, b| edge.get(a).or(edge.get(b)).cloned().unwrap_or_default();
                (either("target", "dst"), either(VALUE, WEIGHT))
            }
            _ if let Some((to, weight)) = edge.as_pair() => (to.clone(), weight.clone()),
            to => (to.clone(), Value::Unit),
        };
        self.neighbour(from, as_id(&to, row)?, weight);
        Ok(())
    }

    /// A row is `[src, dst]`, `[src, dst, weight]` or a map. In a table, the key may be both ends, or
    /// the source of a value that is the target.
    pub(crate) fn edge_row(
        &mut self,
        key: Option<Value>,
        row: &Value,
        fields: &Fields,
    ) -> Result<()> {
        let names_ends = |record: &Record| {
            fields.ends[0].is_some() || record.iter().any(|(name, _)| is_one_of(name, EDGE_ENDS[0]))
        };
        match (key.as_ref().and_then(Value::as_pair), row) {
            (keyed, Value::Record(record)) => {
                let ends = match keyed.filter(|_| !names_ends(record)) {
                    Some((from, to)) => {
                        self.edge(as_id(from, row)?, as_id(to, row)?);
                        [usize::MAX; 2]
                    }
                    None => {
                        let ends = fields.ends(record.shape())?;
                        let [from, to] = ends.map(|end| as_id(&record.values()[end], row));
                        self.edge(from?, to?);
                        ends
                    }
                };
                for (index, (name, value)) in
                    record.iter().enumerate().filter(|(i, _)| !ends.contains(i))
                {
                    self.set_on_edge(&edge_column_name(index, name), value.clone());
                }
            }
            (Some((from, to)), weight) => {
                self.edge(as_id(from, row)?, as_id(to, row)?);
                self.set_on_edge(WEIGHT, weight.clone());
            }
            (None, Value::Array(items)) if let [from, to] | [from, to, _] = &items[..] => {
                self.edge(as_id(from, row)?, as_id(to, row)?);
                self.set_on_edge(WEIGHT, items.get(2).cloned().unwrap_or_default());
            }
            (None, Value::Int(_) | Value::Str(_)) if let Some(from) = &key => {
                self.edge(as_id(from, row)?, row.clone());
            }
            _ => {
                return Err(Error::new(format!("the row {} is not an edge", Abbreviated(row, 80)))
                    .with_help("an edge is `[src, dst]`, `[src, dst, weight]` or a map with `src` and `dst`"));
            }
        }
        Ok(())
    }
}

fn as_id(id: &Value, row: &Value) -> Result<Value> {
    match *id {
        Value::Int(_) | Value::Str(_) => Ok(id.clone()),
        Value::Char(c) => Ok(Text::from(c).into()),
        Value::Float(x) if x.fract() == 0.0 && x.abs() < EXACT => Ok(Value::Int(x as i64)),
        _ => Err(Error::new(format!(
            "an id must be an integer or a string, but is {}",
            Abbreviated(id, 60)
        ))
        .on_row(Abbreviated(row, 400))),
    }
}

/// Columns in which most rows may have no value.
#[derive(Default)]
struct Sparse {
    columns: IndexMap<Text, ColumnBuilder, foldhash::fast::RandomState>,
    capacity: usize,
}

impl Sparse {
    #[inline]
    fn set(&mut self, row: usize, name: &str, value: Value) {
        if value.is_unit() {
            return;
        }
        let index = match self.columns.first() {
            Some((first, _)) if first == name => 0,
            _ => self.columns.get_index_of(name).unwrap_or_else(|| {
                self.columns.insert_full(name.into(), ColumnBuilder::with_capacity(self.capacity)).0
            }),
        };
        let column = &mut self.columns[index];
        if column.len() <= row {
            pad(column, row);
            column.push(value);
        }
    }

    fn finish(self, rows: usize) -> Properties {
        let finish = |(name, mut column)| {
            pad(&mut column, rows);
            (name, column.finish())
        };
        self.columns.into_iter().map(finish).collect()
    }
}

#[inline]
fn pad(column: &mut ColumnBuilder, rows: usize) {
    (column.len()..rows).for_each(|_| column.push(Value::Unit));
}
