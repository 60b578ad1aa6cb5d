//! The `v` of a vertex program.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};
use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Record, Result, Shape, Text, Value, check_value};

use super::Control;
use super::visit::Visit;
use crate::adjacency::Links;
use crate::{Graph, Request, Size, VALUE, WEIGHT};

/// What stays the same throughout a run.
pub(super) struct World {
    graph: Graph,
    size: Size,
    params: Value,
    /// A failure is the program's only if it asks for these.
    data: Result<Option<Column>>,
    edge_data: Result<Option<Column>>,
    edge_data_name: Text,
    backward_edges: Vec<u32>,
}

impl World {
    /// If the graph is a fragment, `whole` has the columns of the whole, and `size` is that of the whole.
    pub(super) fn new(
        context: &Context,
        graph: &Graph,
        (whole, size): (&Graph, Size),
        params: Value,
    ) -> Result<Self> {
        let name = match &params {
            Value::Record(params) if let Some(Value::Str(name)) = params.get(WEIGHT) => {
                Ok(Some(name.clone()))
            }
            _ => whole.edge_data_name(),
        };
        let edge_data_name = name.iter().flatten().next().cloned().unwrap_or(WEIGHT.into());
        let edge_data = name.and_then(|name| name.map(|name| graph.edge_values(&name)).transpose());
        let backward_edges =
            graph.backward_edges_for(context, edge_data.iter().flatten().next())?.to_vec();
        let data = graph.vertex_data().map(Option::<&Column>::cloned);
        Ok(Self {
            graph: graph.clone(),
            size,
            params,
            data,
            edge_data,
            edge_data_name,
            backward_edges,
        })
    }
}

/// A handle to whichever vertex its thread is visiting. Clones are the same handle, so a function
/// that is given `v` can send messages for it.
#[derive(Clone)]
pub struct Vertex(Arc<Place>);

struct Place {
    world: Arc<World>,
    control: Control,
    /// The fields of an edge out, and of an edge in.
    shapes: [Shape; 2],
    vertex: AtomicUsize,
    visit: Mutex<Visit>,
}

impl Vertex {
    pub(super) fn new(world: Arc<World>, control: Control) -> Self {
        let shapes = [["target", VALUE], ["source", VALUE]].map(Shape::from_iter);
        Self(Arc::new(Place { world, control, shapes, vertex: 0.into(), visit: Mutex::default() }))
    }

    /// The state of the visit, for several acts at the price of one lock.
    #[inline]
    pub(super) fn visit(&self) -> MutexGuard<'_, Visit> {
        self.0.visit.lock()
    }

    pub(super) fn begin(&self, vertex: usize, value: &Value) {
        self.0.vertex.store(vertex, Relaxed);
        self.visit().begin(vertex, value);
    }

    pub(super) fn name_of(&self, vertex: usize) -> Value {
        self.graph().vertices.name(vertex)
    }

    pub(super) fn names(&self, vertices: &[u32]) -> Column {
        match self.graph().vertices.share_ids {
            true => vertices.iter().map(|&vertex| self.name_of(vertex as usize)).collect(),
            false => self.graph().vertices.ids.take(vertices),
        }
    }

    pub fn size(&self) -> Size {
        self.0.world.size
    }

    pub(super) fn graph(&self) -> &Graph {
        &self.0.world.graph
    }

    pub fn control(&self) -> &Control {
        &self.0.control
    }

    pub fn params(&self) -> Value {
        self.0.world.params.clone()
    }

    fn number(&self) -> usize {
        self.0.vertex.load(Relaxed)
    }

    pub fn id(&self) -> Value {
        self.name_of(self.number())
    }

    pub fn label(&self) -> Value {
        self.graph().vertices.labels.name(self.number()).clone().into()
    }

    pub fn data(&self) -> Result<Value> {
        Ok(self.data_column()?.map(|data| data.get(self.number())).into())
    }

    pub(super) fn data_column(&self) -> Result<Option<&Column>> {
        let help = "read one of them with `v.column(\"NAME\")`";
        self.0
            .world
            .data
            .as_ref()
            .map(Option::as_ref)
            .map_err(|e| Error::new(e.to_string()).with_help(help))
    }

    pub fn column(&self, name: &str) -> Result<Value> {
        Ok(self.graph().vertex_column(name)?.get(self.number()))
    }

    pub fn value(&self) -> Value {
        self.visit().value.copy()
    }

    pub fn set_value(&self, value: &Value) -> Result<()> {
        self.visit().set_value(value.copy())
    }

    pub fn degree(&self, is_inward: bool) -> usize {
        self.links(is_inward).degree(self.number())
    }

    pub(super) fn links(&self, is_inward: bool) -> Links<'_> {
        if is_inward { self.graph().inward() } else { self.graph().outward() }
    }

    pub fn edges(&self, is_inward: bool) -> Result<Value> {
        let shape = &self.0.shapes[usize::from(is_inward)];
        let edge = |(other, value): (usize, Option<Value>)| {
            Value::from(Record::new(shape.clone(), [self.name_of(other), value.into()]))
        };
        let edges = self.links(is_inward).with_values(
            self.number(),
            self.edge_data()?,
            &self.0.world.backward_edges,
        );
        Ok(edges.map(edge).collect())
    }

    /// The edges of one vertex after another.
    pub(super) fn edges_of(&self, vertices: &[u32], is_inward: bool) -> Result<Column> {
        let (links, numbers) = (self.links(is_inward), || vertices.iter().map(|&v| v as usize));
        let mut others = Vec::new();
        numbers()
            .flat_map(|vertex| links.lists(vertex))
            .for_each(|list| others.extend_from_slice(list));
        let values = match self.edge_data()? {
            None => Column::repeat(&Value::Unit, others.len()),
            Some(data) => {
                let mut edges = Vec::with_capacity(others.len());
                numbers()
                    .for_each(|v| links.add_edges(v, &self.0.world.backward_edges, &mut edges));
                data.take(&edges)
            }
        };
        Ok(Column::from_fields(
            self.0.shapes[usize::from(is_inward)].clone(),
            vec![self.names(&others), values],
        ))
    }

    fn edge_data(&self) -> Result<Option<&Column>> {
        let help = "call the app with `#{weight: \"NAME\"}` to choose the column of `e.value`";
        self.0
            .world
            .edge_data
            .as_ref()
            .map(Option::as_ref)
            .map_err(|e| Error::new(e.to_string()).with_help(help))
    }

    pub fn send(&self, target: &Value, message: &Value) -> Result<()> {
        self.visit().send(self.graph(), target, message.copy())
    }

    /// `value` is that of the vertex or the edge that is added.
    pub fn request(&self, mut request: Request, value: &Value) -> Result<()> {
        check_value(value)?;
        let names = match &mut request {
            Request::AddVertex(name) | Request::RemoveVertex(name) => std::slice::from_mut(name),
            Request::RemoveEdges(ends) | Request::SetEdge(ends, ..) => ends,
            Request::AddEdge(ends, row) => {
                if !value.is_unit() {
                    self.edge_data()?;
                    *row.entry(&self.0.world.edge_data_name) = value.clone();
                }
                ends
            }
        };
        names.iter().try_for_each(|name| self.graph().label_and_id(name).map(drop))?;
        self.visit().sent.requests.push((request, value.clone()));
        Ok(())
    }

    pub fn send_to_all(&self, message: &Value) -> Result<()> {
        self.visit().send_to_all(self.graph(), message.copy())
    }

    pub fn aggregate(&self, name: &str, value: &Value) -> Result<()> {
        self.visit().aggregate(self.control(), name, value.clone())
    }

    pub fn vote_to_halt(&self) {
        self.visit().is_halted = true;
    }
}
