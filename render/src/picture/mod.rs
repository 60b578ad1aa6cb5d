//! Plots and drawings of graphs. Each becomes a [`Picture`] of a bounded number of marks, which is
//! drawn as SVG, as PNG made from that, or as text, which the plotting crates cannot do.

mod bars;
mod colouring;
mod heat;
mod layout;
mod network;
mod plot;
mod png;
mod points;
mod scale;
mod summary;
mod svg;
mod text;
mod ticks;
mod variable;

pub use network::Network;
pub use plot::{Kind, Plot};
pub use summary::Summary;
pub use variable::Variable;

/// From 0 to 1, rightwards and upwards.
type Point = [f64; 2];

pub struct Picture {
    pub frame: Frame,
    axes: Option<[Axis; 2]>,
    marks: Marks,
    legend: Option<Legend>,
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

struct Axis {
    title: String,
    /// Each with its place from 0 to 1, in rising order.
    ticks: Vec<(f64, String)>,
    is_discrete: bool,
}

enum Marks {
    Lines(Vec<(Paint, Vec<Point>)>),
    Dots(Vec<Dot>),
    /// Each with its name and its figure, for the text form.
    Bars(Vec<(Patch, String, String)>),
    Bins(Vec<Patch>),
    /// Each with its figure.
    Cells(Vec<(Patch, String)>),
    Network {
        dots: Vec<Dot>,
        links: Vec<[usize; 2]>,
        has_arrows: bool,
    },
}

struct Dot {
    at: Point,
    /// In pixels.
    radius: f64,
    paint: Paint,
    label: Option<String>,
}

/// A rectangle between two opposite corners. A bar grows from the first.
struct Patch {
    from: Point,
    to: Point,
    paint: Paint,
}

#[derive(Clone, Copy, PartialEq)]
enum Paint {
    Group(usize),
    /// A place on the gradient, from 0 to 1.
    Shade(f64),
    /// For what has no value, or no colour of its own.
    Grey,
}

struct Legend {
    title: String,
    entries: Entries,
}

enum Entries {
    Groups(Vec<(Paint, String)>),
    Gradient { ticks: Vec<(f64, String)>, ends: [String; 2] },
}
