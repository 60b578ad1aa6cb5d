//! Many vertices at once, for native code: their properties as columns, and their messages and edges
//! as lists within columns. That code has no handles, so it lists what each vertex would do, and this
//! replays it.

use std::ops::Range;

use rhaisin_closure::{Closure, Items, Member, Method};
use rhaisin_value::{Column, Shape, Value};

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
            ("num_vertices", None) => same(self.size().vertices.into()),
            ("num_edges", None) => same(self.size().edges.into()),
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

    /// Does the acts that native code has listed for one of its rows after another, and tells `end` of
    /// each row with its new value, if it has one. It stops at a row that fails, and gives that.
    pub(super) fn replay(
        &self,
        acts: &Items,
        rows: Range<usize>,
        vertices: &[u32],
        mut end: impl FnMut(usize, Option<Value>, bool),
    ) -> Option<usize> {
        let (methods, subjects, objects) = match acts.items.as_items() {
            Some([methods, subjects, objects]) => {
                (methods.as_ints().unwrap_or_default(), subjects, objects)
            }
            _ => (&[][..], &acts.items, &acts.items),
        };
        let (graph, visit, floats) = (self.graph(), &mut *self.visit(), objects.as_floats());
        let object =
            |act: usize| floats.map_or_else(|| objects.get(act), |floats| floats[act].into());
        let mut act = acts.sources.partition_point(|&row| (row as usize) < rows.start);
        for row in rows {
            visit.go_to(vertices[row] as usize);
            let mut has_value = false;
            while acts.sources.get(act) == Some(&(row as u32)) {
                has_value |= methods[act] == 0;
                visit.is_halted |= methods[act] == 1;
                let outcome = match methods[act] {
                    0 => visit.set_value(object(act)),
                    1 => Ok(()),
                    2 => visit.send(graph, &subjects.get(act), object(act)),
                    3 => visit.send_to_all(graph, object(act)),
                    _ if let Value::Str(name) = subjects.get(act) => {
                        visit.aggregate(self.control(), &name, object(act))
                    }
                    _ => return Some(row),
                };
                if outcome.is_err() {
                    return Some(row);
                }
                act += 1;
            }
            visit.commit();
            end(row, has_value.then(|| visit.value.take()), visit.is_halted);
        }
        None
    }
}
