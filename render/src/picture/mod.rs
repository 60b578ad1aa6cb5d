//! Plots and drawings of graphs. Each becomes a [`Picture`] of a bounded number of marks, which is
//! drawn as SVG, as PNG made from that, or as text, which the plotting crates cannot do.
//!
//! A plot passes over its rows twice, on every core: `variable` surveys each column, and then the
//! module of its kind summarises the rows that fall in each place.

mod bars;
mod boxes;
mod colouring;
mod distributions;
mod heat;
mod labels;
mod layers;
mod layout;
mod lines;
mod network;
mod order;
mod palette;
mod placing;
mod plot;
mod png;
mod rows;
mod scale;
mod scatter;
mod stacking;
mod summary;
mod svg;
mod text;
mod ticks;
mod trend;
mod variable;

pub use network::{Network, Placing};
pub use order::Order;
pub use palette::Colors;
use palette::{Paint, Palette};
pub use plot::{Kind, Plot, Stack};
pub use rows::{Channels, Source};
use scale::Axis;
pub use summary::Summary;
pub use trend::Trend;
use variable::Variable;
pub use variable::seconds_of;

/// From 0 to 1 along the axes of x and y. What lies beyond is cut off.
type Point = [f64; 2];

#[derive(Clone)]
pub struct Picture {
    pub frame: Frame,
    axes: Option<[Axis; 2]>,
    /// They share the axes. Only facets make several.
    panels: Vec<Panel>,
    legends: Vec<Legend>,
    palette: Palette,
    /// Whether x runs downwards and y across.
    is_horizontal: bool,
}

/// What any picture has around its marks.
#[derive(Clone)]
pub struct Frame {
    pub title: Option<String>,
    /// What a reader should know of the data, such as what is left out.
    pub notes: Vec<String>,
    pub width: usize,
    pub height: usize,
}

#[derive(Clone)]
struct Panel {
    title: Option<String>,
    /// From the lowest to the uppermost.
    layers: Vec<Marks>,
}

#[derive(Clone)]
enum Marks {
    Lines(Vec<Line>),
    Trends(Vec<Line>),
    Areas {
        bands: Vec<Band>,
        overlap: bool,
    },
    Dots(Vec<Dot>),
    /// Each with its name and its figure, for the text form.
    Bars(Vec<(Patch, String, String)>),
    Bins(Vec<Patch>),
    /// Each with its figure.
    Cells(Vec<(Patch, String)>),
    Boxes(Vec<Spread>),
    Network {
        dots: Vec<Dot>,
        links: Vec<[usize; 2]>,
        /// One for each link, or none.
        widths: Vec<f64>,
        has_arrows: bool,
        /// Whether the dots stand in rows, where a straight link may run through others.
        is_layered: bool,
    },
}

#[derive(Clone)]
struct Line {
    points: Vec<Point>,
    paint: Paint,
}

/// What lies between a line and another with the same x.
#[derive(Clone)]
struct Band {
    top: Line,
    bottom: Vec<Point>,
}

#[derive(Clone)]
struct Dot {
    at: Point,
    /// In pixels.
    radius: f64,
    paint: Paint,
    label: Option<String>,
}

/// A rectangle between two opposite corners. A bar grows from the first.
#[derive(Clone)]
struct Patch {
    from: Point,
    to: Point,
    paint: Paint,
}

/// One box of a box plot. Its points lie on its middle line.
#[derive(Clone)]
struct Spread {
    /// From the first quartile to the third.
    body: Patch,
    median: Point,
    whiskers: [Point; 2],
    outliers: Vec<Point>,
    name: String,
    figure: String,
}

#[derive(Clone)]
struct Legend {
    title: String,
    entries: Entries,
}

#[derive(Clone)]
enum Entries {
    Groups(Vec<(Paint, String)>),
    Gradient {
        ticks: Vec<(f64, String)>,
        ends: [String; 2],
    },
    /// Each with its radius.
    Sizes(Vec<(f64, String)>),
}

impl Picture {
    /// How many panels stand in a row.
    fn panel_columns(&self) -> usize {
        match self.panels.len() {
            4 => 2,
            count @ ..=9 => count.clamp(1, 3),
            _ => 4,
        }
    }
}
