//! Turning columns into a chart of some kind.

use rhaisin_value::{Error, Result, counted};

use super::variable::Sort;
use super::{Axis, Frame, Legend, Marks, Picture, Summary, Variable, bars, heat, points};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Line,
    Bar,
    Scatter,
    Histogram,
    HeatMap,
}

impl Kind {
    pub const NAMED: [(&str, Self); 5] = [
        ("line", Self::Line),
        ("bar", Self::Bar),
        ("scatter", Self::Scatter),
        ("histogram", Self::Histogram),
        ("heatmap", Self::HeatMap),
    ];
}

/// Columns of equal length, and how to draw them.
pub struct Plot {
    pub kind: Option<Kind>,
    pub x: Variable,
    pub y: Option<Variable>,
    pub color: Option<Variable>,
    pub is_discrete: Option<bool>,
    pub summary: Summary,
    pub bins: Option<usize>,
    /// For x and for y, as are the labels.
    pub is_logarithmic: [bool; 2],
    pub labels: [Option<String>; 2],
    pub frame: Frame,
}

pub(super) type Drawn = ([Axis; 2], Marks, Option<Legend>);

impl Plot {
    /// Takes several columns for y, one below another, and colours each.
    pub fn with_series(mut self, mut series: Vec<Variable>) -> Result<Self> {
        if series.len() <= 1 {
            return Ok(Self { y: series.pop(), ..self });
        } else if self.color.is_some() {
            return Err(Error::new("each column in `y` gets a colour, so there can be no `color`"));
        }
        series.iter().try_for_each(|y| y.require_numbers("a plot of several columns"))?;
        let places =
            (0..series.len()).flat_map(|i| std::iter::repeat_n(i as f64, self.x.values.len()));
        let sort = Sort::Names(series.iter().map(|y| y.name.clone()).collect());
        self.color = Some(Variable { name: String::new(), values: places.collect(), sort });
        self.x.values = self.x.values.repeat(series.len());
        self.y =
            Some(Variable::numbers("value", series.into_iter().flat_map(|y| y.values).collect()));
        Ok(self)
    }

    pub fn draw(mut self) -> Result<Picture> {
        let kind = self.kind.unwrap_or_else(|| self.fitting_kind());
        self.drop_undrawable(kind)?;
        // With groups, names repeat even in rows that were put in order.
        if self.color.is_none() || kind == Kind::HeatMap {
            (self.x, self.y) = (self.x.tidied(), self.y.map(Variable::tidied));
        }
        let (mut axes, marks, legend) = match kind {
            Kind::Line => points::lines(&self)?,
            Kind::Scatter => points::scatter(&self)?,
            Kind::Bar => bars::bars(&mut self)?,
            Kind::Histogram => bars::histogram(&self)?,
            Kind::HeatMap => heat::heat_map(&self)?,
        };
        for (axis, label) in axes.iter_mut().zip(self.labels) {
            axis.title = label.unwrap_or(std::mem::take(&mut axis.title));
        }
        Ok(Picture { frame: self.frame, axes: Some(axes), marks, legend })
    }

    fn fitting_kind(&self) -> Kind {
        let Some(y) = &self.y else {
            return if self.x.is_text() { Kind::Bar } else { Kind::Histogram };
        };
        match (&self.x.sort, y.is_numeric()) {
            (Sort::Names(_), true) => Kind::Bar,
            (Sort::Names(_), false) => Kind::HeatMap,
            (Sort::Times, true) => Kind::Line,
            (Sort::Numbers, true) if points::rises_in_each_group(self) => Kind::Line,
            _ => Kind::Scatter,
        }
    }

    fn drop_undrawable(&mut self, kind: Kind) -> Result<()> {
        let [x, y] = self.is_logarithmic;
        // Bars are summarised first, so their rows may have any sign.
        let y = y && matches!(kind, Kind::Scatter | Kind::HeatMap | Kind::Line);
        let shade = self.color.as_ref().filter(|_| kind == Kind::HeatMap);
        let mut is_kept = vec![true; self.x.values.len()];
        for (variable, is_logarithmic) in [(Some(&self.x), x), (self.y.as_ref(), y), (shade, false)]
        {
            let Some(variable) = variable else { continue };
            if is_logarithmic && !variable.is_numeric() {
                return Err(Error::new(format!(
                    "`log` needs numbers, which `{}` lacks",
                    variable.name
                )));
            }
            let least = if is_logarithmic { 0.0 } else { f64::NEG_INFINITY };
            is_kept.iter_mut().zip(&variable.values).for_each(|(kept, &x)| *kept &= x > least);
        }
        let dropped = is_kept.iter().filter(|&&is_kept| !is_kept).count();
        if dropped > 0 {
            let noun = if self.color.as_ref().is_some_and(|color| color.name.is_empty()) {
                "point"
            } else {
                "row"
            };
            let lacking = if x || y { "a value above 0" } else { "a value" };
            self.frame
                .notes
                .push(format!("leaves out {} without {lacking}", counted(dropped, noun)));
            let variables = [Some(&mut self.x), self.y.as_mut(), self.color.as_mut()];
            variables.into_iter().flatten().for_each(|variable| variable.keep(&is_kept));
        }
        Ok(())
    }

    /// Anything can be counted, but only numbers can be summarised in another way.
    pub(super) fn require_measure(&self, measure: &Option<Variable>, user: &str) -> Result<()> {
        let measure = measure.as_ref().filter(|_| self.summary != Summary::Count);
        measure.map_or(Ok(()), |measure| measure.require_numbers(user))
    }

    pub(super) fn required_y(&self, user: &str) -> Result<&Variable> {
        self.y.as_ref().ok_or_else(|| Error::new(format!("{user} needs a column for `y`")))
    }
}
