//! The closure that a match must satisfy. It gets a map of the rows of the variables that it reads.

use rhaisin_closure::{Closure, Runner, Subject};
use rhaisin_value::{Abbreviated, Error, Record, Result, Shape, Text, Value};

use super::Pattern;
use crate::Graph;

pub(super) struct Predicate {
    pub(super) nodes: Vec<usize>,
    pub(super) links: Vec<usize>,
    /// The names of the nodes, and then those of the links.
    shape: Shape,
}

impl Predicate {
    pub(super) fn new(closure: &Closure, pattern: &Pattern, graph: &Graph) -> Result<Self> {
        let nodes = pattern.nodes.iter().map(|node| &node.name).enumerate();
        let links = pattern.links.iter().enumerate().filter(|(_, link)| link.is_edge());
        let links = links.filter_map(|(index, link)| Some((index, link.name.as_ref()?)));
        let names =
            Vec::from_iter(nodes.clone().chain(links.clone()).map(|(_, name)| name.clone()));
        if let Some(index) = (0..names.len()).find(|&index| names[..index].contains(&names[index]))
        {
            return Err(Error::new(format!(
                "the pattern has two things called `{}`",
                names[index]
            )));
        }
        let mut paths = pattern.links.iter().filter(|link| !link.is_edge()).flat_map(|l| &l.name);
        if let Some(name) = paths.find(|name| closure.fields_read(0).unwrap_or(&[]).contains(name))
        {
            return Err(Error::new(format!("`{name}` is a path, and `where` reads single edges"))
                .with_help("to hold each edge of a path to a test, `filter_edges` comes first"));
        }
        let [of_vertices, of_edges] = graph.row_names();
        for (place, name) in names.iter().enumerate() {
            let fields = if place < pattern.nodes.len() { &of_vertices } else { &of_edges };
            closure.require_inner_fields(name, fields)?;
        }
        closure.require_fields(0, Subject::Whole, &names.into_iter().collect())?;
        let is_read = |(_, name): &(usize, &Text)| {
            closure.fields_read(0).is_none_or(|read| read.contains(name))
        };
        let (nodes, links) =
            (Vec::from_iter(nodes.filter(is_read)), Vec::from_iter(links.filter(is_read)));
        Ok(Self {
            shape: nodes.iter().chain(&links).map(|&(_, name)| name.clone()).collect(),
            nodes: nodes.into_iter().map(|(node, _)| node).collect(),
            links: links.into_iter().map(|(link, _)| link).collect(),
        })
    }

    /// Each link may have several parallel edges, and it is enough that one choice of them passes.
    pub(super) fn passes(
        &self,
        runner: &mut Runner,
        graph: &Graph,
        rows: &mut Vec<Value>,
        edges: &[Vec<usize>],
    ) -> Result<bool> {
        let Some((choices, later)) = edges.split_first() else {
            let row = Value::from(Record::new(self.shape.clone(), rows.iter().cloned()));
            let verdict =
                runner.call(|[slot]| slot.clone_from(&row)).and_then(|verdict| match verdict {
                    Value::Bool(passes) => Ok(passes),
                    Value::Unit => Ok(false),
                    other => {
                        let other = Abbreviated(other, 60);
                        Err(Error::new(format!(
                            "`where` must give true or false, but gave {other}"
                        )))
                    }
                });
            return verdict.map_err(|error| error.on_row(Abbreviated(&row, 400)));
        };
        for &edge in choices {
            rows.push(graph.edge_row(edge).into());
            if self.passes(runner, graph, rows, later)? {
                return Ok(true);
            }
            rows.pop();
        }
        Ok(false)
    }
}
