//! Strong components. Two parallel searches from a hub take out the giant one, and Kosaraju's
//! algorithm finds the others.

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use super::bfs::{UNREACHED, depths};
use crate::Graph;

pub fn scc(context: &Context, graph: &Graph) -> Result<Column> {
    let (outward, inward, count) = (graph.outward(), graph.inward(), graph.num_vertices());
    let hub = (0..count).max_by_key(|&v| outward.degree(v) * inward.degree(v));
    let Some(hub) = hub.filter(|_| graph.is_directed()) else { return super::wcc(context, graph) };
    let from_hub = depths(context, [outward, inward], count, hub)?;
    let to_hub = depths(context, [inward, outward], count, hub)?;
    let mut is_seen: Vec<bool> =
        (0..count).map(|v| from_hub[v].max(to_hub[v]) != UNREACHED).collect();
    let least = is_seen.iter().position(|&is_member| is_member).unwrap_or(hub) as u32;
    let mut labels: Vec<Option<u32>> =
        is_seen.iter().map(|is_member| is_member.then_some(least)).collect();

    let (mut finished, mut path) = (Vec::new(), Vec::new());
    for start in 0..count {
        if !std::mem::replace(&mut is_seen[start], true) {
            path.push((start, outward.of(start)));
        }
        while let Some((vertex, rest)) = path.last_mut() {
            context.interrupt().check()?;
            if let Some(next) = rest.find(|&next| !std::mem::replace(&mut is_seen[next], true)) {
                path.push((next, outward.of(next)));
            } else {
                finished.push(*vertex);
                path.pop();
            }
        }
    }

    let mut members = Vec::new();
    for start in finished.into_iter().rev() {
        let mut claim =
            |&vertex: &usize| labels[vertex].is_none() && labels[vertex].replace(0).is_none();
        members.extend(Some(start).filter(&mut claim));
        let mut visited = 0;
        while let Some(&vertex) = members.get(visited) {
            context.interrupt().check()?;
            members.extend(inward.of(vertex).filter(&mut claim));
            visited += 1;
        }
        let least = members.iter().min().map(|&least| least as u32);
        members.drain(..).for_each(|member| labels[member] = least);
    }
    Ok(graph.vertices.names(&labels.into_iter().flatten().collect::<Vec<_>>()))
}
