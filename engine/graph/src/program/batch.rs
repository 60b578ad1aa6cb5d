//! Many vertices at once, for native code: their properties as columns, and their messages and edges
//! as lists within columns. That code has no handles, so it lists what each vertex would do, and this
//! replays it.

use rhaisin_closure::{Closure, Items, Member, Method};
use rhaisin_value::{Column, Error, Result, Shape, Value};

use super::Vertex;
use crate::VALUE;

/// What a vertex can do, in the order in which [`Vertex::replay`] numbers it.
pub(super) const METHODS: &[Method] =
    &[("set$value", 1), ("vote_to_halt", 0), ("send", 2), ("send_to_all", 1), ("aggregate", 2)];

/// Native code leaves these to portable code.
const REQUESTS: [&str; 4] = ["add_vertex", "remove_vertex", "add_edge", "remove_edges"];

/// Whether a closure is sure to have no effect beyond its own vertex.
pub(super) fn keeps_to_itself(closure: &Closure) -> bool {
    let outward = || METHODS[2..].iter().map(|method| method.0).chain(REQUESTS);
    let reaches_out = |member: &Member| outward().any(|name| member.name == name);
    !closure.prints() && closure.members().is_some_and(|members| !members.iter().any(reaches_out))
}

impl Vertex {
    /// A map for each vertex, with those of the members that it has.
    pub(super) fn columns(&self, members: &[Member], vertices: &[u32], values: Column) -> Column {
        let found = members.iter().filter_map(|m| Some((m.field(), self.property(m, vertices)?)));
        let (names, fields): (Vec<_>, _) = found.chain([(VALUE.into(), values)]).unzip();
        Column::from_fields(Shape::from_iter(names), fields)
    }

    fn property(&self, member: &Member, vertices: &[u32]) -> Option<Column> {
        let (graph, numbers) = (self.graph(), vertices.iter().map(|&vertex| vertex as usize));
        let same = |value: Value| Column::repeat(&value, vertices.len());
        let degrees = |is_inward| numbers.clone().map(move |v| self.links(is_inward).degree(v));
        Some(match (member.name.as_str(), &member.argument) {
            ("id", None) => self.names(vertices),
            ("label", None) => {
                numbers.map(|v| graph.vertices.labels.name(v).clone().into()).collect()
            }
            ("data", None) => self
                .data_column()
                .ok()?
                .map_or_else(|| same(Value::Unit), |data| data.take(vertices)),
            ("superstep", None) => same(self.control().superstep.into()),
            ("params", None) => same(self.params()),
            ("num_vertices", None) => same(graph.num_vertices().into()),
            ("num_edges", None) => same(graph.num_edges().into()),
            (name @ ("degree" | "out_degree" | "in_degree"), None) => {
                Column::from_ints(degrees(name == "in_degree").map(|n| n as i64).collect())
            }
            (name @ ("edges" | "in_edges"), None) => {
                let is_inward = name == "in_edges";
                Column::from_lists(degrees(is_inward), self.edges_of(vertices, is_inward).ok()?)
            }
            ("aggregated", Some(name)) => same(self.control().aggregated(name).ok()?.clone()),
            ("column", Some(name)) => graph.vertex_column(name).ok()?.take(vertices),
            _ => return None,
        })
    }

    /// Does one of the acts that native code has listed.
    #[inline]
    pub(super) fn replay(&self, acts: &Items, act: usize) -> Result<()> {
        let Some([methods, subjects, objects]) = acts.items.as_items() else { return Ok(()) };
        match methods.as_ints().map(|methods| methods[act]) {
            Some(0) => self.set_value(&objects.get(act)),
            Some(1) => {
                self.vote_to_halt();
                Ok(())
            }
            Some(2) => self.send(&subjects.get(act), &objects.get(act)),
            Some(3) => self.send_to_all(&objects.get(act)),
            _ => match subjects.get(act) {
                Value::Str(name) => self.aggregate(&name, &objects.get(act)),
                _ => Err(Error::new("an aggregator's name is a string")),
            },
        }
    }
}
