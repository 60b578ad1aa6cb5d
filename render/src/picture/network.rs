//! Drawing a graph's vertices and edges.

use rhaisin_context::Context;
use rhaisin_value::{Column, Result, counted};

use super::colouring::{Painter, Sizes};
use super::layout::{lay_out, separate};
use super::{Dot, Frame, Marks, Palette, Panel, Picture, Variable, placing};
use crate::cell::{CELL_CHARS, Cell};

/// A graph to draw. Each column has a row for each vertex.
pub struct Network {
    pub vertices: usize,
    pub links: Vec<[usize; 2]>,
    pub is_directed: bool,
    /// With its name, as `size` has.
    pub color: Option<(String, Column)>,
    pub is_discrete: Option<bool>,
    pub size: Option<(String, Column)>,
    pub labels: Option<Column>,
    pub placing: Placing,
    /// Across and up. They take the place of `placing`.
    pub places: Option<[(String, Column); 2]>,
    /// This has a row for each link.
    pub width: Option<(String, Column)>,
    pub frame: Frame,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Placing {
    Force,
    Circle,
    Layers,
}

/// The least and the greatest width of a link, in pixels.
const WIDTHS: [f64; 2] = [0.5, 6.0];

/// More edges would be a grey blot.
const MAX_LINKS: usize = 5000;
/// Among more edges, arrows would hide more than they tell.
const MAX_ARROWS: usize = 300;

/// About this much of a frame's side is left for the marks.
const MARKS_SHARE: f64 = 0.8;
/// Up to this many vertices can have room for a label between them.
const ROOMY: usize = 100;

impl Network {
    pub fn draw(mut self, context: &Context) -> Result<Picture> {
        let mut widths = Vec::new();
        if let Some(given) = &self.width {
            let (numbers, [least, most]) =
                numbers(given, "`edge_width`", "width", &mut self.frame.notes)?;
            let base = least.min(0.0);
            let share = |x: f64| {
                if x.is_finite() && most > base { (x - base) / (most - base) } else { 0.0 }
            };
            widths.extend(
                numbers.into_iter().map(|x| WIDTHS[0] + share(x) * (WIDTHS[1] - WIDTHS[0])),
            );
        }
        // Parallel links lie on each other, so only the widest shows.
        let mut links = Vec::from_iter(
            self.links.iter().enumerate().map(|(link, &ends)| (ends, widths.get(link).copied())),
        );
        links.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.unwrap_or(0.0).total_cmp(&a.1.unwrap_or(0.0))));
        links.dedup_by_key(|link| link.0);
        self.links = links.iter().map(|link| link.0).collect();
        let variable = |(name, column): &(String, Column)| Variable::of_column(name, column);
        let mut color = self.color.as_ref().map(variable).transpose()?;
        let painter = Painter::new(color.as_mut(), None, self.is_discrete)?;
        let colours = color
            .zip(self.color.as_ref())
            .map(|(color, given)| color.encode(&given.1))
            .unwrap_or_default();
        let usual = (60.0 / (self.vertices as f64).sqrt()).clamp(2.5, 10.0);
        let (mut radii, mut size_legend) = (vec![usual; self.vertices], None);
        if let Some((size, given)) =
            self.size.as_ref().map(variable).transpose()?.zip(self.size.as_ref())
        {
            let (sizes, legend) = Sizes::new(&size, [0.6 * usual, usual + 9.0])?;
            (radii, size_legend) =
                (size.encode(&given.1).iter().map(|&x| sizes.radius(x)).collect(), Some(legend));
        }
        let pixels = [self.frame.width, self.frame.height].map(|side| MARKS_SHARE * side as f64);
        let gap = if self.labels.is_some() && self.vertices <= ROOMY { 16.0 } else { 2.0 };
        let aspect = self.frame.width as f64 / self.frame.height as f64;
        let points = match (&self.places, self.placing) {
            (Some([x, y]), _) => {
                let notes = &mut self.frame.notes;
                placing::given(
                    [numbers(x, "`x`", "across", notes)?, numbers(y, "`y`", "up", notes)?],
                    aspect,
                )
            }
            (_, Placing::Circle) => placing::circle(self.vertices, &colours, aspect),
            (_, Placing::Layers) => placing::layers(self.vertices, &self.links, self.is_directed),
            (_, Placing::Force) => {
                let mut points = lay_out(context, self.vertices, &self.links, aspect)?;
                separate(context, &mut points, &radii, gap, pixels).map(|()| points)?
            }
        };
        let label = |vertex| {
            let value = self.labels.as_ref()?.get(vertex);
            (!value.is_unit()).then(|| Cell::of(&value, false, CELL_CHARS).text)
        };
        let dot = |v: usize| Dot {
            at: points[v],
            radius: radii[v],
            paint: painter.paint(&colours, v),
            label: label(v),
        };
        let dots = (0..self.vertices).map(dot).collect();

        if links.len() > MAX_LINKS {
            let choice = if self.width.is_some() { "the widest" } else { "picked at random" };
            self.frame.notes.push(format!("{} drawn, {choice}", counted(MAX_LINKS, "edge")));
            fastrand::Rng::with_seed(0).shuffle(&mut links);
            links.sort_by(|a, b| b.1.unwrap_or(0.0).total_cmp(&a.1.unwrap_or(0.0)));
            links.truncate(MAX_LINKS);
        }
        let has_arrows = self.is_directed && links.len() <= MAX_ARROWS;
        let widths = links.iter().filter_map(|link| link.1).collect();
        let marks = Marks::Network {
            dots,
            links: links.iter().map(|link| link.0).collect(),
            widths,
            has_arrows,
            is_layered: self.places.is_none() && self.placing == Placing::Layers,
        };
        Ok(Picture {
            frame: self.frame,
            axes: None,
            panels: vec![Panel { title: None, layers: vec![marks] }],
            legends: painter.legend().into_iter().chain(size_legend).collect(),
            palette: Palette::default(),
            is_horizontal: false,
        })
    }
}

/// A column's numbers and their range. It has no axis or legend, so a note tells what it shows.
fn numbers(
    (name, column): &(String, Column),
    option: &str,
    role: &str,
    notes: &mut Vec<String>,
) -> Result<(Vec<f64>, [f64; 2])> {
    let variable = Variable::of_column(name, column)?;
    variable.require_numbers(option)?;
    let numbers = variable.encode(column).into_owned();
    let finite = || (0..numbers.len()).filter(|&row| numbers[row].is_finite());
    let order = |a: &usize, b: &usize| numbers[*a].total_cmp(&numbers[*b]);
    let Some((least, most)) = finite().min_by(order).zip(finite().max_by(order)) else {
        return Ok((numbers, [0.0; 2]));
    };
    let [low, high] = [least, most].map(|row| Cell::of(&column.get(row), false, CELL_CHARS).text);
    notes.push(format!("{role}: {name}, {low} to {high}"));
    let range = [numbers[least], numbers[most]];
    Ok((numbers, range))
}
