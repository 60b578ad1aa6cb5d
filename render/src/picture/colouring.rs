//! Which colour each row gets, and the legend that tells of it.

use std::cmp::Reverse;

use colorous::{Color, TABLEAU10, VIRIDIS};
use rhaisin_value::counted;

use super::scale::Scale;
use super::{Entries, Legend, Paint, Variable, ticks};

/// Nine of Tableau's colours, and a paler one of each. Its tenth is a grey.
const HUES: usize = 9;
const COLOURS: usize = 2 * HUES;
/// Whole numbers with no more values than this are taken for groups.
const FEW: usize = 10;

/// Each row's group, with a colour for each of the largest groups.
pub(super) struct Groups {
    of_row: Vec<usize>,
    paints: Vec<Paint>,
    pub(super) legend: Option<Legend>,
}

impl Groups {
    /// Without a variable, all rows are in one group.
    pub(super) fn new(variable: Option<&Variable>) -> Self {
        let Some(variable) = variable.and_then(|variable| variable.named(usize::MAX)) else {
            return Self { of_row: Vec::new(), paints: vec![Paint::Group(0)], legend: None };
        };
        let names = variable.names().unwrap_or_default();
        let group = |&value: &f64| if value.is_nan() { names.len() } else { value as usize };
        let of_row: Vec<usize> = variable.values.iter().map(group).collect();
        let mut sizes = vec![0_usize; names.len() + 1];
        of_row.iter().for_each(|&group| sizes[group] += 1);

        let mut coloured: Vec<usize> = (0..names.len()).filter(|&group| sizes[group] > 0).collect();
        let others = coloured.len().saturating_sub(COLOURS);
        if others > 0 {
            coloured.sort_by_key(|&group| Reverse(sizes[group]));
            coloured.truncate(COLOURS);
        }
        let (mut paints, mut entries) = (vec![Paint::Grey; sizes.len()], Vec::new());
        for (colour, group) in coloured.into_iter().enumerate() {
            paints[group] = Paint::Group(colour);
            entries.push((paints[group], names[group].clone()));
        }
        let grey = [
            (others > 0).then(|| counted(others, "other")),
            (sizes[names.len()] > 0).then(|| "()".to_owned()),
        ];
        let grey = grey.into_iter().flatten().collect::<Vec<_>>().join(", ");
        entries.extend((!grey.is_empty()).then_some((Paint::Grey, grey)));
        let legend = Legend { title: variable.name.clone(), entries: Entries::Groups(entries) };
        Self { of_row, paints, legend: Some(legend) }
    }

    pub(super) fn group(&self, row: usize) -> usize {
        self.of_row.get(row).copied().unwrap_or(0)
    }

    pub(super) fn paint(&self, group: usize) -> Paint {
        self.paints[group]
    }

    /// The same number for the rows of one colour. The grey ones come last.
    pub(super) fn colour(&self, row: usize) -> usize {
        if let Paint::Group(colour) = self.paint(self.group(row)) { colour } else { COLOURS }
    }
}

/// The paint of a number from [`Groups::colour`].
pub(super) fn paint_of(colour: usize) -> Paint {
    if colour < COLOURS { Paint::Group(colour) } else { Paint::Grey }
}

/// A paint for each of so many rows: by group if the variable is discrete, and else by shade.
pub(super) fn paints(
    variable: Option<&Variable>,
    is_discrete: Option<bool>,
    rows: usize,
) -> (Vec<Paint>, Option<Legend>) {
    let seems_discrete = |variable: &Variable| variable.is_whole() && variable.named(FEW).is_some();
    match variable {
        Some(numbers)
            if numbers.is_numeric() && !is_discrete.unwrap_or_else(|| seems_discrete(numbers)) =>
        {
            shades(numbers)
        }
        _ => {
            let groups = Groups::new(variable);
            ((0..rows).map(|row| groups.paint(groups.group(row))).collect(), groups.legend)
        }
    }
}

pub(super) fn shades(numbers: &Variable) -> (Vec<Paint>, Option<Legend>) {
    let scale = Scale::tight(numbers.present(), false);
    let shade = |&x: &f64| if x.is_nan() { Paint::Grey } else { Paint::Shade(scale.place(x)) };
    let entries = Entries::Gradient {
        ticks: scale.axis(numbers).ticks,
        ends: scale.range().map(ticks::figure),
    };
    (
        numbers.values.iter().map(shade).collect(),
        Some(Legend { title: numbers.name.clone(), entries }),
    )
}

impl Paint {
    pub(super) fn colour(self) -> Color {
        match self {
            Self::Group(index @ ..HUES) => TABLEAU10[index],
            Self::Group(index) => {
                let [r, g, b] =
                    TABLEAU10[index % HUES].into_array().map(|part| part + (255 - part) / 2);
                Color { r, g, b }
            }
            Self::Shade(place) => VIRIDIS.eval_continuous(place),
            Self::Grey => Color { r: 190, g: 190, b: 190 },
        }
    }
}
