//! Drawing a graph's vertices and edges.

use rhaisin_context::Context;
use rhaisin_value::{Column, Result, counted};

use super::colouring::{Painter, Sizes};
use super::layout::{lay_out, separate};
use super::{Dot, Frame, Marks, Palette, Panel, Picture, Variable};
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
    pub frame: Frame,
}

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
        self.links.sort_unstable();
        self.links.dedup();
        let aspect = self.frame.width as f64 / self.frame.height as f64;
        let mut points = lay_out(context, self.vertices, &self.links, aspect)?;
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
        separate(context, &mut points, &radii, gap, pixels)?;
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

        if self.links.len() > MAX_LINKS {
            self.frame
                .notes
                .push(format!("{} drawn, picked at random", counted(MAX_LINKS, "edge")));
            fastrand::Rng::with_seed(0).shuffle(&mut self.links);
            self.links.truncate(MAX_LINKS);
        }
        let has_arrows = self.is_directed && self.links.len() <= MAX_ARROWS;
        let marks = Marks::Network { dots, links: self.links, has_arrows };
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
