//! Sharing out the vertices among parts.

use std::cmp::Reverse;

use rhaisin_closure::Closure;
use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Column, Error, Record, Result, Text, Value, key_hash};

use super::Communities;
use crate::Graph;
use crate::parallel::{STRIDE, each_range, ranges, tabulate};

pub const MAX_PARTS: usize = 10_000;
/// How far above an even share [`Partitioner::MinCut`] may fill a part.
const SLACK: f64 = 1.03;
const REFINEMENTS: usize = 20;

pub enum Partitioner<'a> {
    Hash,
    Range,
    /// Hashes the vertices onto a grid, and puts each edge in its source's row and its target's column.
    /// The edges of a vertex then lie in few parts.
    Grid,
    MinCut,
    /// From a vertex's row and the number of parts to its part.
    Closure(&'a Closure<'a>),
}

pub fn partition(
    context: &Context,
    graph: &Graph,
    partitioner: &Partitioner,
    parts: usize,
    name: &Text,
) -> Result<Graph> {
    let count = graph.num_vertices();
    let hashed = |vertex| match graph.vertices.ids.get(vertex) {
        Value::Int(id) => id.rem_euclid(parts as i64) as usize,
        id => (key_hash(&id, 0) % parts as u64) as usize,
    };
    let part_of = match partitioner {
        Partitioner::Hash | Partitioner::Grid => tabulate(context, count, hashed)?,
        Partitioner::Range => tabulate(context, count, |vertex| vertex * parts / count)?,
        Partitioner::MinCut => min_cut(context, graph, parts)?,
        Partitioner::Closure(closure) => {
            context.serial_if(closure.prints(), || by_closure(context, graph, closure, parts))?
        }
    };
    let column = Column::from_ints(part_of.iter().map(|&part| part as i64).collect());
    let result = graph
        .with_result(vec![(name.clone(), column)], report(context, graph, &part_of, parts)?)?;
    if !matches!(partitioner, Partitioner::Grid) {
        return Ok(result);
    }
    let width = (1..=parts.isqrt()).rfind(|&width| parts.is_multiple_of(width)).unwrap_or(1);
    let ends = graph.edges.forward.sources().into_iter().zip(&graph.edges.forward.targets);
    let cell = |(from, &to): (u32, &u32)| {
        part_of[from as usize] / width * width + part_of[to as usize] % width
    };
    Ok(result
        .with_edge_column(name, Column::from_ints(ends.map(|ends| cell(ends) as i64).collect())))
}

fn report(context: &Context, graph: &Graph, part_of: &[usize], parts: usize) -> Result<Record> {
    let mut sizes = vec![0; parts];
    part_of.iter().for_each(|&part| sizes[part] += 1);
    let cut_at = |v: usize| {
        graph.edges.forward.of(v).iter().filter(|&&w| part_of[w as usize] != part_of[v]).count()
    };
    let cut: usize = each_range(context, part_of.len(), |some| some.map(cut_at).sum::<usize>())?
        .into_iter()
        .sum();
    let largest: usize = sizes.iter().copied().max().unwrap_or(0);
    Ok(Record::from_iter([
        ("parts", parts.into()),
        ("balance", ((largest * parts) as f64 / part_of.len().max(1) as f64).into()),
        ("cut", cut.into()),
        ("sizes", sizes.into_iter().map(Value::from).collect()),
    ]))
}

fn by_closure(
    context: &Context,
    graph: &Graph,
    closure: &Closure,
    parts: usize,
) -> Result<Vec<usize>> {
    let tasks = ranges(graph.num_vertices(), STRIDE);
    let found = context.outcomes(
        tasks,
        || closure.runner(),
        |runner, vertices| {
            let mut columns = graph.vertex_rows(vertices.clone());
            columns.retain(|(name, _)| name != "degree");
            columns.push((
                "degree".into(),
                vertices.map(|v| graph.outward().degree(v).into()).collect(),
            ));
            let part_of = |row: Value| {
                let part =
                    runner.call(|slots| *slots = [row.clone(), parts.into()]).and_then(|part| {
                        match part {
                            Value::Int(part) if (0..parts as i64).contains(&part) => {
                                Ok(part as usize)
                            }
                            other => Err(Error::new(format!(
                                "a partitioner must return a part from 0 to {}, but returned {}",
                                parts - 1,
                                Abbreviated(other, 60)
                            ))),
                        }
                    });
                part.map_err(|error| error.on_row(Abbreviated(&row, 400)))
            };
            crate::as_rows(columns).iter().map(part_of).collect()
        },
    );
    Ok(found.collect::<Result<Vec<Vec<_>>>>()?.concat())
}

/// Packs whole communities into parts, and then moves single vertices to where their neighbours are.
fn min_cut(context: &Context, graph: &Graph, parts: usize) -> Result<Vec<usize>> {
    let count = graph.num_vertices();
    let even = count.div_ceil(parts);
    let mut packing =
        Packing { graph, part_of: vec![None; count], sizes: vec![0; parts], ties: vec![0; parts] };
    for members in connected_communities(context, graph)? {
        let mut rest = &members[..];
        while !rest.is_empty() {
            context.interrupt().check()?;
            let tied = packing.most_tied(rest, |size| size + rest.len() <= even);
            let part =
                tied.or_else(|| (0..parts).min_by_key(|&part| packing.sizes[part])).unwrap_or(0);
            let (fitting, others) = rest.split_at(rest.len().min(even - packing.sizes[part]));
            fitting.iter().for_each(|&vertex| packing.put(vertex, part));
            rest = others;
        }
    }
    let most = even.max((count as f64 / parts as f64 * SLACK) as usize);
    for _ in 0..REFINEMENTS {
        let before = packing.part_of.clone();
        for vertex in 0..count {
            context.interrupt().check()?;
            if let Some(part) = packing.most_tied(&[vertex], |size| size < most) {
                packing.put(vertex, part);
            }
        }
        if before == packing.part_of {
            break;
        }
    }
    Ok(packing.part_of.into_iter().flatten().collect())
}

/// The communities, largest first, each in breadth-first order so that it can be cut in two.
fn connected_communities(context: &Context, graph: &Graph) -> Result<Vec<Vec<usize>>> {
    let (community_of, _) = Communities::PLAIN.find(context, graph)?;
    let (mut is_seen, mut found) = (vec![false; community_of.len()], Vec::new());
    for (start, &community) in community_of.iter().enumerate() {
        let mut claim =
            |&v: &usize| community_of[v] == community && !std::mem::replace(&mut is_seen[v], true);
        let (mut members, mut visited) = (Vec::from_iter(Some(start).filter(&mut claim)), 0);
        while let Some(&vertex) = members.get(visited) {
            members.extend(graph.either().of(vertex).filter(&mut claim));
            visited += 1;
        }
        found.extend(Some(members).filter(|members| !members.is_empty()));
    }
    found.sort_by_key(|members| Reverse(members.len()));
    Ok(found)
}

struct Packing<'a> {
    graph: &'a Graph,
    part_of: Vec<Option<usize>>,
    sizes: Vec<usize>,
    /// All 0 between calls.
    ties: Vec<usize>,
}

impl Packing<'_> {
    /// The part with room that has the most of the vertices' neighbours. The part that they are in
    /// has room, and wins a tie.
    fn most_tied(&mut self, vertices: &[usize], has_room: impl Fn(usize) -> bool) -> Option<usize> {
        let (links, own) = (self.graph.either(), self.part_of[vertices[0]]);
        let neighbours =
            vertices.iter().flat_map(|&v| links.of(v).filter(move |&other| other != v));
        let parts = neighbours.filter_map(|neighbour| self.part_of[neighbour]);
        parts.clone().for_each(|part| self.ties[part] += 1);
        let open = parts.clone().filter(|&part| Some(part) == own || has_room(self.sizes[part]));
        let best = open.max_by_key(|&part| (self.ties[part], Some(part) == own));
        parts.for_each(|part| self.ties[part] = 0);
        best
    }

    fn put(&mut self, vertex: usize, part: usize) {
        if let Some(old) = self.part_of[vertex].replace(part) {
            self.sizes[old] -= 1;
        }
        self.sizes[part] += 1;
    }
}
