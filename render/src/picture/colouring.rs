//! Which colour and size each row gets, and the legends that tell of them.

use std::cmp::Reverse;

use rhaisin_value::{Error, Result, counted, thousands};

use super::order::{Usual, arrange};
use super::palette::COLOURS;
use super::scale::Scale;
use super::{Entries, Legend, Order, Paint, Variable, ticks};

/// Whole numbers with no more values than this are taken for groups.
const FEW: usize = 10;
/// Numbers and times get no more levels than this, and so no more groups.
pub(super) const MAX_GROUPS: usize = 100_000;

/// The groups of the rows by their colours, in the order of the legend.
pub(super) struct Groups {
    /// That of each level, and then that of the rows without one.
    of_level: Vec<usize>,
    pub(super) paints: Vec<Paint>,
    pub(super) names: Vec<String>,
    pub(super) legend: Option<Legend>,
}

impl Groups {
    /// Without a variable, all rows are in one group. Only the largest groups get a colour. The others
    /// are grey, and are one group unless they are to stay apart.
    pub(super) fn new(
        variable: Option<&mut Variable>,
        order: Option<&Order>,
        is_shaded: bool,
        stay_apart: bool,
    ) -> Result<Self> {
        let Some(variable) = variable else {
            return Ok(Self {
                of_level: vec![0],
                paints: vec![Paint::Group(0)],
                names: vec![String::new()],
                legend: None,
            });
        };
        let shades = (is_shaded && !variable.is_named()).then(|| Shades::new(variable));
        if !variable.make_named(usize::MAX) {
            return Err(Error::new(format!(
                "`{}` has over {} values, too many for groups",
                variable.name,
                thousands(MAX_GROUPS)
            ))
            .with_help("a scatter plot can shade each point"));
        }
        let (names, counts, values) =
            (variable.names(), variable.counts(), variable.level_values());
        let mut levels = arrange(variable, order, Usual::Name, &[]);
        let coloured = if shades.is_some() { levels.len() } else { levels.len().min(COLOURS) };
        if coloured < levels.len() {
            levels.sort_by_key(|&level| Reverse(counts[level]));
        }
        let grey = [
            (coloured < levels.len()).then(|| counted(levels.len() - coloured, "other")),
            (variable.missing > 0).then(|| "()".to_owned()),
        ];
        let grey = Vec::from_iter(grey.into_iter().flatten()).join(", ");
        let apart = if stay_apart { levels.len() } else { coloured };
        let mut groups = Self {
            of_level: vec![apart; levels.len() + 1],
            paints: Vec::new(),
            names: Vec::new(),
            legend: None,
        };
        for (group, &level) in levels[..apart].iter().enumerate() {
            groups.of_level[level] = group;
            groups.names.push(names[level].clone());
            groups.paints.push(match (&shades, &values) {
                (Some(shades), Some(values)) => shades.paint(values[level]),
                _ if group < coloured => Paint::Group(group),
                _ => Paint::Grey,
            });
        }
        let entries =
            groups.paints.iter().copied().zip(groups.names.iter().cloned()).take(coloured);
        let entries = Entries::Groups(
            entries.chain((!grey.is_empty()).then(|| (Paint::Grey, grey.clone()))).collect(),
        );
        groups.legend = Some(
            shades.map_or(Legend { title: variable.name.clone(), entries }, |shades| shades.legend),
        );
        groups.paints.push(Paint::Grey);
        groups.names.push(grey);
        Ok(groups)
    }

    pub(super) fn len(&self) -> usize {
        self.paints.len()
    }

    /// `colours` is that channel of a chunk.
    #[inline]
    pub(super) fn of(&self, colours: &[f64], row: usize) -> usize {
        let level = colours.get(row).filter(|level| !level.is_nan());
        self.of_level[level.map_or(self.of_level.len() - 1, |&level| level as usize)]
    }
}

/// Numbers along a gradient.
pub(super) struct Shades {
    scale: Scale,
    pub(super) legend: Legend,
}

impl Shades {
    fn new(variable: &Variable) -> Self {
        Self::of(&variable.name, Scale::tight(variable.range, false), variable.into())
    }

    pub(super) fn of(title: &str, scale: Scale, labels: ticks::Labels) -> Self {
        let ends = scale.range().map(|end| labels.figure(end));
        let entries = Entries::Gradient { ticks: scale.ticks(&labels, 6), ends };
        Self { scale, legend: Legend { title: title.to_owned(), entries } }
    }

    pub(super) fn paint(&self, value: f64) -> Paint {
        if value.is_nan() {
            Paint::Grey
        } else {
            Paint::Shade(self.scale.place(value).clamp(0.0, 1.0))
        }
    }
}

/// The colours of single dots: by group if the variable is discrete, and else by shade.
pub(super) enum Painter {
    Groups(Groups),
    Shades(Shades),
}

impl Painter {
    pub(super) fn new(
        variable: Option<&mut Variable>,
        order: Option<&Order>,
        is_discrete: Option<bool>,
    ) -> Result<Self> {
        let seems_discrete =
            |v: &Variable| v.is_whole && v.level_count().is_some_and(|count| count <= FEW);
        match variable {
            Some(numbers)
                if !numbers.is_named()
                    && !is_discrete.unwrap_or_else(|| seems_discrete(numbers)) =>
            {
                Ok(Self::Shades(Shades::new(numbers)))
            }
            variable => Groups::new(variable, order, false, false).map(Self::Groups),
        }
    }

    pub(super) fn paint(&self, colours: &[f64], row: usize) -> Paint {
        match self {
            Self::Groups(groups) => groups.paints[groups.of(colours, row)],
            Self::Shades(shades) => shades.paint(colours[row]),
        }
    }

    pub(super) fn legend(self) -> Option<Legend> {
        match self {
            Self::Groups(groups) => groups.legend,
            Self::Shades(shades) => Some(shades.legend),
        }
    }
}

/// A dot's area grows with its value.
pub(super) struct Sizes {
    scale: Scale,
    radii: [f64; 2],
}

impl Sizes {
    pub(super) fn new(variable: &Variable, radii: [f64; 2]) -> Result<(Self, Legend)> {
        variable.require_numbers("`size`")?;
        let sizes = Self { scale: Scale::tight(variable.range, false), radii };
        let ticks = sizes.scale.ticks(&variable.into(), 5).into_iter();
        let entries = Entries::Sizes(ticks.map(|(place, text)| (sizes.at(place), text)).collect());
        Ok((sizes, Legend { title: variable.name.clone(), entries }))
    }

    pub(super) fn radius(&self, value: f64) -> f64 {
        self.at(self.scale.place(value))
    }

    fn at(&self, place: f64) -> f64 {
        let [least, most] = self.radii.map(|radius| radius * radius);
        (least + place.max(0.0) * (most - least)).sqrt()
    }
}
