//! Turning columns into a chart of some kind.

mod chart;

use std::sync::atomic::Ordering::Relaxed;

pub(super) use chart::{Chart, Drawn, Side};
use rhaisin_context::Context;
use rhaisin_value::{Error, Result, Value, counted};

use super::colouring::MAX_GROUPS;
use super::rows::{Channels, Rows, Source, pass};
use super::variable::{Sort, Survey};
use super::{
    Colors, Entries, Frame, Order, Palette, Panel, Picture, Summary, Trend, Variable, bars, boxes,
    distributions, heat, lines, scatter,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Line,
    Area,
    Bar,
    Scatter,
    Histogram,
    Density,
    Box,
    HeatMap,
}

impl Kind {
    pub const NAMED: [(&str, Self); 8] = [
        ("line", Self::Line),
        ("area", Self::Area),
        ("bar", Self::Bar),
        ("scatter", Self::Scatter),
        ("histogram", Self::Histogram),
        ("density", Self::Density),
        ("box", Self::Box),
        ("heatmap", Self::HeatMap),
    ];
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stack {
    Apart,
    Values,
    Percentages,
}

/// How to draw some columns.
pub struct Plot {
    pub kind: Option<Kind>,
    pub names: Channels<Option<String>>,
    /// Whether the colours stand for several columns of y, whose names have an order.
    pub has_series: bool,
    pub is_discrete: Option<bool>,
    pub summary: Option<Summary>,
    pub bins: Option<usize>,
    pub stack: Option<Stack>,
    pub is_horizontal: Option<bool>,
    pub trend: Option<Trend>,
    pub order: Option<Order>,
    pub colors: Colors,
    /// For x and for y, as are the next two.
    pub is_logarithmic: [bool; 2],
    pub labels: [Option<String>; 2],
    /// An end that is `()` is left to the data.
    pub ranges: [[Value; 2]; 2],
    pub frame: Frame,
    /// Whether the frame may be higher than it is, to give each name and each panel its room.
    pub may_grow: bool,
}

/// Numbers and times on an axis get no more levels than this.
const AXIS_LEVELS: usize = 2000;

/// In pixels: a name on the upright axis, the least of a panel, and all that is around the panels.
const NAME_HEIGHT: usize = 16;
const PANEL_HEIGHT: usize = 150;
const FRAME_HEIGHT: usize = 130;
const MAX_HEIGHT: usize = 4000;

impl Plot {
    pub fn draw(mut self, context: &Context, source: &dyn Source) -> Result<Picture> {
        let rows = Rows {
            context,
            source,
            variables: self.survey(context, source)?,
            dropped: Default::default(),
        };
        let kind = self.kind.map_or_else(|| self.fitting_kind(&rows), Ok)?;
        self.check_options(kind)?;
        if let Some(x) = rows.variables.x.as_ref().filter(|x| x.is_ambiguous) {
            let cause = "either the day or the month could come first";
            self.frame.notes.push(format!("{} is drawn as names, as {cause}", x.name));
        }
        let mut chart = Chart::new(&mut self, kind, rows)?;
        let Drawn { mut axes, layers, legends, is_horizontal } = match kind {
            Kind::Line | Kind::Area => lines::lines(&mut chart)?,
            Kind::Scatter => scatter::scatter(&mut chart)?,
            Kind::Bar => bars::bars(&mut chart)?,
            Kind::Histogram => distributions::histogram(&mut chart)?,
            Kind::Density => distributions::density(&mut chart)?,
            Kind::Box => boxes::boxes(&mut chart)?,
            Kind::HeatMap => heat::heat_map(&mut chart)?,
        };
        let (dropped, titles) =
            (chart.rows.dropped.each_ref().map(|n| n.load(Relaxed)), chart.panel_titles);
        self.note_dropped(dropped);
        for (axis, label) in axes.iter_mut().zip(self.labels) {
            axis.title = label.unwrap_or(std::mem::take(&mut axis.title));
        }
        let groups = legends.iter().flat_map(|legend| match &legend.entries {
            Entries::Groups(groups) => &groups[..],
            _ => &[],
        });
        let palette =
            Palette::new(&self.colors, &Vec::from_iter(groups.map(|group| group.1.as_str())))?;
        let is_horizontal = self.is_horizontal.unwrap_or(is_horizontal);
        let upright_names = axes[usize::from(!is_horizontal)].names().map_or(0, <[_]>::len);
        let panels =
            titles.into_iter().zip(layers).map(|(title, layers)| Panel { title, layers }).collect();
        let mut picture = Picture {
            frame: self.frame,
            axes: Some(axes),
            panels,
            legends,
            palette,
            is_horizontal,
        };
        if self.may_grow {
            let rows = picture.panels.len().div_ceil(picture.panel_columns());
            let needed = FRAME_HEIGHT + rows * PANEL_HEIGHT.max(upright_names * NAME_HEIGHT + 30);
            picture.frame.height = needed.clamp(picture.frame.height, MAX_HEIGHT);
        }
        Ok(picture)
    }

    /// Counting distinct numbers takes time, so it is done only where they could be names.
    fn survey(&self, context: &Context, source: &dyn Source) -> Result<Channels<Option<Variable>>> {
        let on_axis = |is_wanted: bool| if is_wanted { AXIS_LEVELS } else { 0 };
        let is_binned = matches!(self.kind, Some(Kind::Histogram | Kind::Density));
        let max_levels = [
            on_axis(!is_binned),
            on_axis(self.kind == Some(Kind::HeatMap)),
            MAX_GROUPS,
            0,
            AXIS_LEVELS,
        ];
        let start = || -> [_; 5] {
            std::array::from_fn(|place| {
                Some(Survey::new(self.names.all()[place].as_ref()?, max_levels[place]))
            })
        };
        let parts = pass(context, source, start, |surveys, columns| {
            let both = surveys.iter_mut().zip(columns.all());
            both.filter_map(|(survey, column)| survey.as_mut().zip(column.as_ref()))
                .try_for_each(|(survey, column)| survey.add(column))
        })?;
        let mut all = start();
        for part in parts {
            all.iter_mut()
                .zip(part)
                .for_each(|(own, later)| *own = own.take().zip(later).map(|(a, b)| a.merge(b)));
        }
        let [x, y, color, size, facet] = all.map(|survey| survey.map(Survey::finish).transpose());
        Ok(Channels { x: x?, y: y?, color: color?, size: size?, facet: facet? })
    }

    fn fitting_kind(&self, rows: &Rows) -> Result<Kind> {
        let Channels { x: Some(x), y, size, .. } = &rows.variables else { return Ok(Kind::Box) };
        Ok(match (x.sort, y.as_ref().map(Variable::is_numeric)) {
            (_, Some(_)) if size.is_some() => Kind::Scatter,
            (Sort::Names, _) if self.summary.is_some() => Kind::Bar,
            (_, Some(_)) if self.stack.is_some() || self.is_horizontal == Some(true) => Kind::Bar,
            _ if self.summary.is_some() => Kind::Line,
            (Sort::Names, None | Some(true)) => Kind::Bar,
            (_, None) => Kind::Histogram,
            (Sort::Names, Some(false)) => Kind::HeatMap,
            (Sort::Times(_), Some(true)) => Kind::Line,
            (Sort::Numbers, Some(true))
                if self.trend.is_none() && lines::rises_in_each_group(rows)? =>
            {
                Kind::Line
            }
            _ => Kind::Scatter,
        })
    }

    /// An option that would do nothing is more likely a mistake than not.
    fn check_options(&self, kind: Kind) -> Result<()> {
        use Kind::*;
        let rules: [(bool, &str, &[Kind]); 3] = [
            (self.names.size.is_some(), "size", &[Scatter]),
            (self.trend.is_some(), "trend", &[Scatter, Line]),
            (self.stack.is_some(), "stack", &[Bar, Area, Histogram]),
        ];
        let name = |kind: &Kind| {
            format!(
                "{:?}",
                Kind::NAMED.iter().find(|named| named.1 == *kind).map_or("", |named| named.0)
            )
        };
        if let Some((_, option, kinds)) =
            rules.iter().find(|rule| rule.0 && !rule.2.contains(&kind))
        {
            let kinds = Vec::from_iter(kinds.iter().map(name)).join(" or ");
            return Err(Error::new(format!(
                "`{option}` is for the kind {kinds}, and this is {}",
                name(&kind)
            )));
        } else if self.summary.is_some() && kind == Scatter {
            return Err(Error::new("a scatter plot shows each row, so it takes no `combine`"));
        } else if self.is_logarithmic[1] && self.stack.is_some_and(|stack| stack != Stack::Apart) {
            return Err(Error::new("on a logarithmic axis, a stack would favour its lowest part"));
        }
        Ok(())
    }

    fn note_dropped(&mut self, [lacking, outside]: [usize; 2]) {
        let noun = if self.has_series { "point" } else { "row" };
        let has_range = self.ranges.as_flattened().iter().any(|end| !end.is_unit());
        let beyond = if has_range { "outside the range" } else { "without a value above 0" };
        for (count, reason) in [(lacking, "without a value"), (outside, beyond)] {
            self.frame.notes.extend(
                (count > 0).then(|| format!("leaves out {} {reason}", counted(count, noun))),
            );
        }
    }
}
