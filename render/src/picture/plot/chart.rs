//! What every kind of chart needs while it is made: its rows, its panels and its axes.

use rhaisin_value::{Error, Result, Value, thousands};

use super::{Kind, Plot};
use crate::picture::colouring::Groups;
use crate::picture::order::{Usual, arrange};
use crate::picture::rows::{Chunk, Rows};
use crate::picture::scale::{Bins, Scale};
use crate::picture::summary::{Place, Summarised};
use crate::picture::ticks::Labels;
use crate::picture::{Axis, Legend, Marks, Order, Summary, Variable};

const MAX_PANELS: usize = 36;
const MAX_SERIES: usize = 1000;

pub(in crate::picture) struct Chart<'c> {
    pub(in crate::picture) plot: &'c mut Plot,
    pub(in crate::picture) kind: Kind,
    pub(in crate::picture) rows: Rows<'c>,
    /// The ends that the script has given to each axis.
    ends: [[Option<f64>; 2]; 2],
    pub(super) panel_titles: Vec<Option<String>>,
    /// That of each level of the facets, and then that of the rows without one.
    panel_of_level: Vec<u32>,
}

pub(in crate::picture) struct Drawn {
    pub(in crate::picture) axes: [Axis; 2],
    /// Those of each panel.
    pub(in crate::picture) layers: Vec<Vec<Marks>>,
    pub(in crate::picture) legends: Vec<Legend>,
    /// Whether it is better drawn so.
    pub(in crate::picture) is_horizontal: bool,
}

impl Drawn {
    pub(in crate::picture) fn new(
        axes: [Axis; 2],
        layers: impl Iterator<Item = Vec<Marks>>,
        legend: Option<Legend>,
    ) -> Self {
        Self {
            axes,
            layers: layers.collect(),
            legends: Vec::from_iter(legend),
            is_horizontal: false,
        }
    }
}

/// An axis, with the way there from a variable's values.
pub(in crate::picture) struct Side {
    pub(in crate::picture) axis: Axis,
    /// For names, the slot of each level. One that is not drawn has none.
    pub(in crate::picture) slots: Vec<Option<usize>>,
}

impl Side {
    pub(in crate::picture) fn of_names(variable: &Variable, order: &[usize]) -> Self {
        let (names, mut slots) =
            (variable.names(), vec![None; variable.level_count().unwrap_or(0)]);
        order.iter().enumerate().for_each(|(slot, &level)| slots[level] = Some(slot));
        Self {
            axis: Axis::of_names(
                &variable.name,
                order.iter().map(|&level| names[level].clone()).collect(),
            ),
            slots,
        }
    }

    #[inline]
    pub(in crate::picture) fn place(&self, value: f64) -> f64 {
        match self.slots.get(value as usize) {
            Some(slot) => self.axis.scale.place(slot.unwrap_or(0) as f64),
            None => self.axis.scale.place(value),
        }
    }
}

impl<'c> Chart<'c> {
    pub(super) fn new(plot: &'c mut Plot, kind: Kind, rows: Rows<'c>) -> Result<Self> {
        let mut chart = Self {
            plot,
            kind,
            rows,
            ends: Default::default(),
            panel_titles: vec![None],
            panel_of_level: vec![0],
        };
        (0..2).try_for_each(|side| chart.bound(side))?;
        let order = chart.listed();
        let Some(facet) = &mut chart.rows.variables.facet else { return Ok(chart) };
        let are_numbers = facet.is_numeric();
        if !facet.make_named(MAX_PANELS) {
            let count = facet.level_count().map_or("too many".to_owned(), thousands);
            return Err(Error::new(format!(
                "`{}` has {count} values, and `facet` takes {MAX_PANELS}",
                facet.name
            )));
        }
        let Side { axis, slots } =
            Side::of_names(facet, &arrange(facet, order.as_ref(), Usual::Name, &[]));
        let names = axis.names().unwrap_or_default().iter().map(String::as_str);
        let title = |name: &str| match are_numbers || ["true", "false", "()"].contains(&name) {
            true => format!("{} = {name}", facet.name),
            false => name.to_owned(),
        };
        chart.panel_titles =
            names.chain((facet.missing > 0).then_some("()")).map(title).map(Some).collect();
        chart.panel_of_level =
            slots.iter().flatten().chain([&slots.len()]).map(|&slot| slot as u32).collect();
        Ok(chart)
    }

    /// Leaves out the rows that an axis cannot show. The heights of bars and lines are summaries, which
    /// may need rows beyond their own range.
    fn bound(&mut self, side: usize) -> Result<()> {
        let option = ["x_range", "y_range"][side];
        let variables = &mut self.rows.variables;
        let mut variable =
            [variables.x.as_mut(), variables.y.as_mut()].into_iter().nth(side).flatten();
        let shows_rows = side == 0 || matches!(self.kind, Kind::Scatter | Kind::HeatMap);
        let is_logarithmic = self.plot.is_logarithmic[side];
        for (end, given) in
            self.ends[side].iter_mut().zip(&self.plot.ranges[side]).filter(|pair| !pair.1.is_unit())
        {
            let number = || given.as_number().filter(|number| number.is_finite());
            let found = variable
                .as_ref()
                .filter(|v| shows_rows || !v.is_named())
                .map_or_else(number, |v| v.bound(given));
            *end = Some(
                found
                    .filter(|&end| end > 0.0 || !is_logarithmic)
                    .ok_or_else(|| no_end(option, given))?,
            );
        }
        if let [Some(low), Some(high)] = self.ends[side]
            && low >= high
        {
            return Err(Error::new(format!("`{option}` must go from a lower end to a higher one")));
        }
        let Some(variable) = &mut variable else { return Ok(()) };
        variable.require();
        if shows_rows {
            variable.restrict([
                self.ends[side][0].unwrap_or(f64::MIN),
                self.ends[side][1].unwrap_or(f64::MAX),
            ]);
        }
        if is_logarithmic && (shows_rows || matches!(self.kind, Kind::Line | Kind::Box)) {
            if !variable.is_numeric() {
                return Err(Error::new(format!(
                    "`log` needs numbers, which `{}` lacks",
                    variable.name
                )));
            }
            variable.restrict_to_positive();
        }
        Ok(())
    }

    pub(in crate::picture) fn panels(&self) -> usize {
        self.panel_titles.len()
    }

    #[inline]
    pub(in crate::picture) fn panel(&self, chunk: &Chunk, row: usize) -> u32 {
        let level = chunk.facet.get(row).filter(|level| !level.is_nan());
        self.panel_of_level[level.map_or(self.panel_of_level.len() - 1, |&level| level as usize)]
    }

    /// A list of names orders colours and panels too.
    pub(in crate::picture) fn listed(&self) -> Option<Order> {
        self.plot.order.clone().filter(|order| matches!(order, Order::Listed(_)))
    }

    pub(in crate::picture) fn colour_order(&self) -> Option<Order> {
        self.listed().or(self.plot.has_series.then_some(Order::Rows))
    }

    pub(in crate::picture) fn groups(&mut self, stay_apart: bool) -> Result<Groups> {
        let (order, is_shaded) = (self.colour_order(), self.plot.is_discrete == Some(false));
        let groups =
            Groups::new(self.rows.variables.color.as_mut(), order.as_ref(), is_shaded, stay_apart)?;
        if groups.len() > MAX_SERIES + 1 {
            let (count, most) = (thousands(groups.len() - 1), thousands(MAX_SERIES));
            return Err(Error::new(format!(
                "`color` would make {count} groups, and the limit is {most}"
            ))
            .with_help("a scatter plot can shade each point"));
        }
        Ok(groups)
    }

    pub(in crate::picture) fn variable(&self, side: usize, user: &str) -> Result<&Variable> {
        let variable = [&self.rows.variables.x, &self.rows.variables.y][side].as_ref();
        variable
            .ok_or_else(|| Error::new(format!("{user} needs a column for `{}`", ["x", "y"][side])))
    }

    /// The axis on which single values of a variable have their places.
    pub(in crate::picture) fn side(&self, side: usize, variable: &Variable, usual: Usual) -> Side {
        if variable.is_named() {
            return Side::of_names(
                variable,
                &arrange(variable, self.plot.order.as_ref(), usual, &[]),
            );
        }
        let range = variable.range.into_iter().filter(|_| variable.range[0] <= variable.range[1]);
        let scale = Scale::around(range, self.plot.is_logarithmic[side]);
        Side { axis: self.axis(side, &variable.name, scale, variable.into()), slots: Vec::new() }
    }

    pub(in crate::picture) fn axis(
        &self,
        side: usize,
        title: &str,
        scale: Scale,
        labels: Labels,
    ) -> Axis {
        Axis { title: title.to_owned(), scale: scale.ending(self.ends[side]), labels }
    }

    /// Those that `bins` asks for, or else about so many.
    pub(in crate::picture) fn bins(&self, side: usize, variable: &Variable, usual: usize) -> Bins {
        let range = if variable.range[0] <= variable.range[1] { variable.range } else { [1.0; 2] };
        let scale = Scale::tight(range, self.plot.is_logarithmic[side]).ending(self.ends[side]);
        match self.plot.bins {
            None if !scale.is_logarithmic && !variable.is_numeric() => {
                Bins::of_times(range, variable.resolution, usual)
            }
            None if !scale.is_logarithmic => Bins::round(range, variable.is_whole, usual),
            count => Bins::new(scale, count.unwrap_or(usual / 2)),
        }
    }

    pub(in crate::picture) fn has_range(&self, side: usize) -> bool {
        self.ends[side] != [None; 2]
    }

    /// The axis for the lengths of bars, bins and areas, which mislead unless they start from zero.
    pub(in crate::picture) fn lengths(
        &mut self,
        title: &str,
        ends: impl Iterator<Item = f64>,
        labels: Labels,
    ) -> Axis {
        let ends = Vec::from_iter(ends);
        let scale = Scale::of_bars(ends.iter().copied(), self.plot.is_logarithmic[1]);
        let axis = self.upright(title, scale, labels, ends);
        if axis.scale.is_logarithmic {
            self.note("the axis is logarithmic".to_owned());
        } else if !axis.scale.holds(0.0) {
            self.note("the axis does not start at 0".to_owned());
        }
        axis
    }

    /// The axis for marks that would look whole if a range cut them. `usual` holds them all.
    pub(in crate::picture) fn upright(
        &mut self,
        title: &str,
        usual: Scale,
        labels: Labels,
        values: impl IntoIterator<Item = f64>,
    ) -> Axis {
        let axis = self.axis(1, title, usual, labels);
        if self.has_range(1) && !values.into_iter().all(|value| axis.scale.holds(value)) {
            self.note("some values lie beyond the range".to_owned());
        }
        axis
    }

    /// The summary of y for each panel, group and `at`.
    pub(in crate::picture) fn summarise(
        &self,
        groups: &Groups,
        user: &str,
        at: impl Fn(f64) -> u64 + Sync,
    ) -> Result<Summarised> {
        let (summary, y) =
            (self.plot.summary.unwrap_or(Summary::Mean), self.rows.variables.y.as_ref());
        // Anything can be counted, but only numbers can be summarised in another way.
        y.filter(|_| summary != Summary::Count).map(|y| y.require_numbers(user)).transpose()?;
        summary.by_place(
            &self.rows,
            y,
            |chunk| &chunk.y,
            |chunk, row| Place {
                panel: self.panel(chunk, row),
                group: groups.of(&chunk.color, row) as u32,
                at: at(chunk.x[row]),
            },
        )
    }

    /// What the summaries of y are.
    pub(in crate::picture) fn labels_of(&self, mut summaries: impl Iterator<Item = f64>) -> Labels {
        match self.rows.variables.y.as_ref().map(Labels::from) {
            Some(times @ Labels::Times(_))
                if !matches!(self.plot.summary, Some(Summary::Count | Summary::Sum)) =>
            {
                times
            }
            _ => Labels::Numbers { are_whole: summaries.all(|x| x.fract() == 0.0) },
        }
    }

    pub(in crate::picture) fn note(&mut self, note: String) {
        self.plot.frame.notes.push(note);
    }
}

fn no_end(option: &str, given: &Value) -> Error {
    Error::new(format!("{given} cannot be an end of `{option}`"))
        .with_help("an end is a number or a time that the axis has, or `()`; filter the rows to choose among names")
}
