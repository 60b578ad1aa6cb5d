//! The places of a graph's vertices where no forces set them: by columns, on a circle or in layers.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::Point;

/// Columns whose ranges differ by less are taken to have one unit, as those of a map do.
const MAX_STRETCH: f64 = 5.0;
const ORDERING_ROUNDS: usize = 8;

/// Each side has its numbers and their range.
pub(super) fn given(sides: [(Vec<f64>, [f64; 2]); 2], aspect: f64) -> Vec<Point> {
    let size = sides.each_ref().map(|(_, [least, most])| most / 2.0 - least / 2.0);
    let room = match size[0].max(size[1]) < MAX_STRETCH * size[0].min(size[1]) {
        true => [size[0].max(size[1] * aspect), size[1].max(size[0] / aspect)],
        false => size,
    };
    let place = |vertex: usize, side: usize| {
        let (numbers, [least, most]) = &sides[side];
        0.5 + (numbers[vertex] / 2.0 - least.midpoint(*most) / 2.0)
            / room[side].max(f64::MIN_POSITIVE)
    };
    (0..sides[0].0.len()).map(|vertex| [0, 1].map(|side| place(vertex, side))).collect()
}

/// Clockwise from the top, in the order of any colours.
pub(super) fn circle(count: usize, colours: &[f64], aspect: f64) -> Vec<Point> {
    let (mut order, mut points) = (Vec::from_iter(0..count), vec![[0.0; 2]; count]);
    let colour = |vertex: usize| colours.get(vertex).copied().unwrap_or(0.0);
    order.sort_by(|&a, &b| colour(a).total_cmp(&colour(b)));
    for (place, vertex) in order.into_iter().enumerate() {
        let (sin, cos) = (std::f64::consts::TAU * place as f64 / count as f64).sin_cos();
        points[vertex] = [0.5 + 0.5 * sin / aspect.max(1.0), 0.5 + 0.5 * cos * aspect.min(1.0)];
    }
    points
}

/// From the top down. Each vertex is drawn towards the mean of its neighbours, so that few edges cross.
pub(super) fn layers(count: usize, links: &[[usize; 2]], is_directed: bool) -> Vec<Point> {
    let (mut successors, mut neighbours) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for &[from, to] in links.iter().filter(|[from, to]| from != to) {
        successors[from].push(to);
        neighbours[from].push(to);
        neighbours[to].push(from);
    }
    let depths = is_directed.then(|| longest_paths(&successors)).flatten();
    let depths = depths
        .unwrap_or_else(|| hops(if is_directed { &successors } else { &neighbours }, &neighbours));
    let mut layers = vec![Vec::new(); depths.iter().max().map_or(0, |deepest| deepest + 1)];
    (0..count).for_each(|vertex| layers[depths[vertex]].push(vertex));
    let mut across = vec![0.5; count];
    for round in 0..=ORDERING_ROUNDS {
        for (depth, layer) in layers.iter_mut().enumerate() {
            // Rounds look up and down by turns, and end with up.
            let counts = |&&other: &&usize| {
                if round % 2 == 0 { depths[other] < depth } else { depths[other] > depth }
            };
            let mean =
                |vertex: usize| match Vec::from_iter(neighbours[vertex].iter().filter(counts)) {
                    none if none.is_empty() => across[vertex],
                    some => {
                        some.iter().map(|&&other| across[other]).sum::<f64>() / some.len() as f64
                    }
                };
            layer.sort_by_cached_key(|&vertex| mean(vertex).to_bits());
            for (place, &vertex) in layer.iter().enumerate() {
                across[vertex] = (place as f64 + 0.5) / layer.len() as f64;
            }
        }
    }
    let up = |depth: usize| {
        if layers.len() > 1 { 1.0 - depth as f64 / (layers.len() - 1) as f64 } else { 0.5 }
    };
    (0..count).map(|vertex| [across[vertex], up(depths[vertex])]).collect()
}

/// By these every edge leads down. There are none if the graph has a cycle.
fn longest_paths(successors: &[Vec<usize>]) -> Option<Vec<usize>> {
    let (mut waiting, mut depths) = (vec![0; successors.len()], vec![0; successors.len()]);
    successors.iter().flatten().for_each(|&to| waiting[to] += 1);
    let mut ready = Vec::from_iter((0..waiting.len()).filter(|&vertex| waiting[vertex] == 0));
    while let Some(vertex) = ready.pop() {
        for &next in &successors[vertex] {
            (depths[next], waiting[next]) =
                (depths[next].max(depths[vertex] + 1), waiting[next] - 1);
            ready.extend((waiting[next] == 0).then_some(next));
        }
    }
    waiting.iter().all(|&edges| edges == 0).then_some(depths)
}

/// The edges from the nearest root. Vertices that no edge reaches are roots first, and then hubs.
fn hops(successors: &[Vec<usize>], neighbours: &[Vec<usize>]) -> Vec<usize> {
    let (mut roots, mut depths) =
        (Vec::from_iter(0..successors.len()), vec![None; successors.len()]);
    roots.sort_by_key(|&v| {
        (successors[v].len() < neighbours[v].len(), Reverse(neighbours[v].len()))
    });
    for root in roots {
        let mut queue = VecDeque::from([(root, 0)]);
        while let Some((vertex, depth)) = queue.pop_front() {
            if depths[vertex].is_none() {
                depths[vertex] = Some(depth);
                queue.extend(successors[vertex].iter().map(|&next| (next, depth + 1)));
            }
        }
    }
    depths.into_iter().flatten().collect()
}
