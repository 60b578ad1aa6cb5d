//! Where the vertices of a graph go. Each connected part is laid out by forces, and the parts are
//! packed side by side. The result depends on the graph alone.

use std::collections::VecDeque;

use rhaisin_context::Context;
use rhaisin_value::Result;

use super::Point;

const SPRING_ROUNDS: usize = 15;
const FORCE_ROUNDS: usize = 120;
const SEPARATING_ROUNDS: usize = 30;
/// The room around a part, in lengths of an edge.
const GAP: f64 = 1.0;

/// Points that fill a frame which is `aspect` times as wide as it is high.
pub(super) fn lay_out(
    context: &Context,
    count: usize,
    links: &[[usize; 2]],
    aspect: f64,
) -> Result<Vec<Point>> {
    let mut neighbours = vec![Vec::new(); count];
    for &[from, to] in links.iter().filter(|[from, to]| from != to) {
        neighbours[from].push(to);
        neighbours[to].push(from);
    }
    neighbours.iter_mut().for_each(|list| {
        list.sort_unstable();
        list.dedup();
    });
    let (mut points, mut parts, mut is_placed) =
        (vec![[0.0; 2]; count], Vec::new(), vec![false; count]);
    for start in 0..count {
        if !is_placed[start] {
            let members: Vec<usize> =
                hops_from(start, &neighbours).map(|(member, _)| member).collect();
            members.iter().for_each(|&member| is_placed[member] = true);
            springs(context, &members, &neighbours, &mut points)?;
            forces(context, &members, &neighbours, &mut points)?;
            lay_flat(&members, &mut points);
            parts.push(members);
        }
    }
    pack(parts, aspect, &mut points);
    let [low, high] = bounds(points.iter());
    let size = [0, 1].map(|side| high[side] - low[side]);
    // A side is stretched to fill the frame, but by no more than half.
    let room = [size[0].max(size[1] * aspect / 1.5), size[1].max(size[0] / aspect / 1.5)];
    let place = |point: Point| {
        [0, 1].map(|i| 0.5 + (point[i] - low[i] - size[i] / 2.0) / room[i].max(1e-9))
    };
    Ok(points.into_iter().map(place).collect())
}

/// Moves dots apart until they have a gap between them, in a frame of so many pixels.
pub(super) fn separate(
    context: &Context,
    points: &mut [Point],
    radii: &[f64],
    gap: f64,
    pixels: [f64; 2],
) -> Result<()> {
    for _ in 0..SEPARATING_ROUNDS {
        context.interrupt().check()?;
        for a in 0..points.len() {
            for b in 0..a {
                let (x, y) = (points[a][0] - points[b][0], points[a][1] - points[b][1]);
                let (across, up, wanted) =
                    (x * pixels[0], y * pixels[1], radii[a] + radii[b] + gap);
                if across * across + up * up < wanted * wanted {
                    let share = (wanted / across.hypot(up).max(1e-9) - 1.0) / 2.0;
                    points[a] = [points[a][0] + share * x, points[a][1] + share * y]
                        .map(|n| n.clamp(0.0, 1.0));
                    points[b] = [points[b][0] - share * x, points[b][1] - share * y]
                        .map(|n| n.clamp(0.0, 1.0));
                }
            }
        }
    }
    Ok(())
}

fn hops_from(start: usize, neighbours: &[Vec<usize>]) -> impl Iterator<Item = (usize, u32)> {
    let (mut queue, mut is_seen) = (VecDeque::from([(start, 0)]), vec![false; neighbours.len()]);
    is_seen[start] = true;
    std::iter::from_fn(move || {
        let (vertex, hops) = queue.pop_front()?;
        let new =
            neighbours[vertex].iter().filter(|&&next| !std::mem::replace(&mut is_seen[next], true));
        queue.extend(new.map(|&next| (next, hops + 1)));
        Some((vertex, hops))
    })
}

/// Untangles a part, with a spring between any two vertices that is as long as the path between
/// them (Zheng, Pawar and Goodman, "Graph Drawing by Stochastic Gradient Descent").
fn springs(
    context: &Context,
    members: &[usize],
    neighbours: &[Vec<usize>],
    points: &mut [Point],
) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(0);
    members.iter().for_each(|&member| points[member] = [random.f64(), random.f64()]);
    let from = |&a: &usize| {
        hops_from(a, neighbours)
            .filter(move |b| b.0 > a)
            .map(move |(b, hops)| (a as u32, b as u32, hops))
    };
    let mut pairs: Vec<(u32, u32, u32)> = members.iter().flat_map(from).collect();
    let widest = f64::from(pairs.iter().map(|pair| pair.2).max().unwrap_or(1)).powi(2);
    random.shuffle(&mut pairs);
    for round in 0..SPRING_ROUNDS {
        context.interrupt().check()?;
        let step = widest * (0.1 / widest).powf(round as f64 / (SPRING_ROUNDS - 1) as f64);
        for &(a, b, hops) in &pairs {
            let (a, b, length) = (a as usize, b as usize, f64::from(hops));
            let (x, y) = (points[a][0] - points[b][0], points[a][1] - points[b][1]);
            let distance = (x * x + y * y).sqrt().max(1e-9);
            let share =
                (step / (length * length)).min(1.0) * (distance - length) / (2.0 * distance);
            points[a] = [points[a][0] - share * x, points[a][1] - share * y];
            points[b] = [points[b][0] + share * x, points[b][1] + share * y];
        }
    }
    Ok(())
}

/// Lets clusters show: vertices repel each other, and edges pull (Fruchterman and Reingold).
fn forces(
    context: &Context,
    members: &[usize],
    neighbours: &[Vec<usize>],
    points: &mut [Point],
) -> Result<()> {
    let mut moves = vec![[0.0; 2]; members.len()];
    for round in 0..FORCE_ROUNDS {
        context.interrupt().check()?;
        let places: Vec<Point> = members.iter().map(|&member| points[member]).collect();
        for (&vertex, movement) in members.iter().zip(&mut moves) {
            let ([own_x, own_y], [mut across, mut up]) = (points[vertex], [0.0; 2]);
            for &[x, y] in &places {
                let (x, y) = (own_x - x, own_y - y);
                let push = 1.0 / (x * x + y * y + 1e-3);
                (across, up) = (across + push * x, up + push * y);
            }
            for &other in &neighbours[vertex] {
                let (x, y) = (own_x - points[other][0], own_y - points[other][1]);
                // A hub pulls less, or a dense core would shrink to a blot.
                let degree = neighbours[vertex].len().min(neighbours[other].len());
                let pull = (x * x + y * y).sqrt() / (degree as f64).sqrt();
                (across, up) = (across - pull * x, up - pull * y);
            }
            *movement = [across, up];
        }
        let most =
            (members.len() as f64).sqrt() / 20.0 * (1.0 - round as f64 / FORCE_ROUNDS as f64);
        for (&vertex, &[x, y]) in members.iter().zip(&moves) {
            let share = (most / x.hypot(y).max(1e-9)).min(0.2);
            points[vertex] = [points[vertex][0] + share * x, points[vertex][1] + share * y];
        }
    }
    Ok(())
}

/// Turns a part so that its longest extent is across.
fn lay_flat(members: &[usize], points: &mut [Point]) {
    let mean = |of: &dyn Fn(Point) -> f64| {
        members.iter().map(|&v| of(points[v])).sum::<f64>() / members.len() as f64
    };
    let [x, y] = [mean(&|point| point[0]), mean(&|point| point[1])];
    let slant = mean(&|[a, b]| 2.0 * (a - x) * (b - y));
    let (sin, cos) =
        (slant.atan2(mean(&|[a, b]| (a - x).powi(2) - (b - y).powi(2))) / 2.0).sin_cos();
    for &member in members {
        let [a, b] = points[member];
        points[member] = [a * cos + b * sin, b * cos - a * sin];
    }
}

/// Puts the parts in columns, from the largest on.
fn pack(mut parts: Vec<Vec<usize>>, aspect: f64, points: &mut [Point]) {
    parts.sort_by_key(|members| std::cmp::Reverse(members.len()));
    let boxes: Vec<_> =
        parts.iter().map(|members| bounds(members.iter().map(|&v| &points[v]))).collect();
    let tallest = boxes.iter().map(|[low, high]| high[1] - low[1]).fold(0.0, f64::max);
    let gap = GAP.max(tallest / 20.0);
    let size = |&[low, high]: &[Point; 2]| [0, 1].map(|side| high[side] - low[side] + gap);
    let area: f64 = boxes.iter().map(size).map(|[width, height]| width * height).sum();
    let (height, mut corner, mut next_column) =
        ((area / aspect).sqrt().max(tallest + gap), [0.0; 2], 0.0_f64);
    for (members, bounds) in parts.iter().zip(&boxes) {
        if corner[1] + size(bounds)[1] > height + gap / 2.0 {
            corner = [next_column, 0.0];
        }
        for &member in members {
            let [x, y] = points[member];
            points[member] = [corner[0] + x - bounds[0][0], -(corner[1] + y - bounds[0][1])];
        }
        next_column = next_column.max(corner[0] + size(bounds)[0]);
        corner[1] += size(bounds)[1];
    }
}

fn bounds<'a>(points: impl Iterator<Item = &'a Point>) -> [Point; 2] {
    points.fold([[f64::MAX; 2], [f64::MIN; 2]], |[low, high], point| {
        [
            [0, 1].map(|side| low[side].min(point[side])),
            [0, 1].map(|side| high[side].max(point[side])),
        ]
    })
}
