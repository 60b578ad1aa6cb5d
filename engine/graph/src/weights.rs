//! The edge column that an app weighs edges by, laid out beside the lists of neighbours.

use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Column, Error, Result, Text, Value, counted};

use crate::edges::EdgeColumn;
use crate::parallel::{each_range, tabulate};
use crate::{Graph, WEIGHT};

/// Which edge column an app weighs edges by.
pub enum Weight {
    None,
    /// `weight`, else the only numeric column, else none.
    Usual,
    Column(Text),
}

/// A column as floats, beside the entries of each list. An edge without a value weighs 1.
pub struct Weights {
    pub(crate) forward: Floats,
    pub(crate) backward: Floats,
    pub(crate) are_integers: bool,
    pub(crate) mean: f64,
    /// NaN if any weight is.
    pub(crate) least: f64,
    are_finite: bool,
    missing: usize,
}

pub(crate) enum Floats {
    /// If that loses nothing. Apps are bound by how fast they can read them.
    Narrow(Vec<f32>),
    Wide(Vec<f64>),
}

impl Floats {
    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<f64> {
        match self {
            Self::Narrow(all) => all.get(index).map(|&weight| weight.into()),
            Self::Wide(all) => all.get(index).copied(),
        }
    }
}

/// What is known of some weights.
#[derive(Clone, Copy)]
struct Survey {
    finite_sum: f64,
    least: f64,
    are_finite: bool,
    are_narrow: bool,
}

impl Survey {
    const EMPTY: Self =
        Self { finite_sum: 0.0, least: f64::INFINITY, are_finite: true, are_narrow: true };

    fn of(weight: f64) -> Self {
        let are_finite = weight.is_finite();
        let finite_sum = if are_finite { weight } else { 0.0 };
        Self {
            finite_sum,
            least: weight,
            are_finite,
            are_narrow: f64::from(weight as f32) == weight,
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            finite_sum: self.finite_sum + other.finite_sum,
            least: if other.least < self.least || other.least.is_nan() {
                other.least
            } else {
                self.least
            },
            are_finite: self.are_finite && other.are_finite,
            are_narrow: self.are_narrow && other.are_narrow,
        }
    }
}

impl Graph {
    pub(crate) fn weight_column(&self, weight: &Weight) -> Result<Option<&EdgeColumn>> {
        Ok(match weight {
            Weight::None => None,
            Weight::Column(name) => Some(self.edge_column(name)?),
            Weight::Usual => self.edge_column(WEIGHT).ok().or_else(|| {
                let mut numeric = self.edge_columns.iter().filter(|column| {
                    !self.computed_edge_columns.contains(&column.name) && column.is_numeric()
                });
                numeric.next().filter(|_| numeric.next().is_none()).map(|column| &**column)
            }),
        })
    }

    /// What [`crate::adjacency::Links::with_values`] needs for a column, if there is one.
    pub(crate) fn backward_edges_for(
        &self,
        context: &Context,
        column: Option<&Column>,
    ) -> Result<&[u32]> {
        column.map_or(Ok(&[]), |_| self.edges.backward_edges(context))
    }

    pub fn usual_weight(&self) -> Option<&Text> {
        self.weight_column(&Weight::Usual).ok().flatten().map(|column| &column.name)
    }

    /// The columns with numbers, which a user may expect to be weights.
    pub fn possible_weights(&self) -> Vec<&str> {
        let given =
            self.edge_columns.iter().filter(|c| !self.computed_edge_columns.contains(&c.name));
        let numeric = given.filter(|column| column.values.iter().any(|v| v.as_number().is_some()));
        numeric.map(|column| column.name.as_str()).collect()
    }

    /// Refuses weights that are negative.
    pub fn weights(&self, context: &Context, weight: &Weight) -> Result<Option<&Weights>> {
        let Some(column) = self.weight_column(weight)? else { return Ok(None) };
        let weights = self.weights_of(context, column)?;
        note_missing_weights(context, &column.name, weights.missing);
        self.check_sign(column, weights).map(|()| Some(weights))
    }

    pub(crate) fn check_sign(&self, column: &EdgeColumn, weights: &Weights) -> Result<()> {
        if weights.least >= 0.0 {
            return Ok(());
        }
        let is_bad = |value: Value| value.as_number().is_some_and(|x| x.is_nan() || x < 0.0);
        let edge = column.values.iter().position(is_bad).unwrap_or(0);
        Err(self.bad_weight(column, edge, "a number of 0 or more"))
    }

    /// An infinite length closes an edge to paths, but an infinite share of a score means nothing.
    pub fn check_finite(&self, context: &Context, weight: &Weight) -> Result<()> {
        let Some(column) = self.weight_column(weight)? else { return Ok(()) };
        if self.weights_of(context, column)?.are_finite {
            return Ok(());
        }
        let is_bad = |value: Value| value.as_number().is_some_and(|x| !x.is_finite());
        let edge = column.values.iter().position(is_bad).unwrap_or(0);
        Err(self.bad_weight(column, edge, "a finite number"))
    }

    pub(crate) fn weights_of<'a>(
        &self,
        context: &Context,
        column: &'a EdgeColumn,
    ) -> Result<&'a Weights> {
        if let Some(weights) = column.weights.get() {
            return Ok(weights);
        }
        let values = &column.values;
        let number = |value: Value| if value.is_unit() { Some(1.0) } else { value.as_number() };
        if !column.is_numeric() {
            let edge = values.iter().position(|value| number(value).is_none()).unwrap_or(0);
            return Err(self.bad_weight(column, edge, "a number"));
        }
        let (ints, floats) = (values.as_ints(), values.as_floats());
        let weight = |edge: usize| match (ints, floats) {
            (Some(ints), _) => ints[edge] as f64,
            (_, Some(floats)) => floats[edge],
            _ => number(values.get(edge)).unwrap_or(1.0),
        };
        let surveys = each_range(context, values.len(), |edges| {
            edges.map(|edge| Survey::of(weight(edge))).fold(Survey::EMPTY, Survey::and)
        })?;
        let survey = surveys.into_iter().fold(Survey::EMPTY, Survey::and);
        let backward_edges = self.edges.backward_edges(context)?;
        let [forward, backward] = match survey.are_narrow {
            true => both_ways(context, values.len(), backward_edges, |e| weight(e) as f32)?
                .map(Floats::Narrow),
            false => both_ways(context, values.len(), backward_edges, weight)?.map(Floats::Wide),
        };
        let are_integers = ints.is_some() || !values.iter().any(|v| matches!(v, Value::Float(_)));
        let (mean, least) = (survey.finite_sum / values.len().max(1) as f64, survey.least);
        let are_finite = survey.are_finite;
        let is_plain = ints.is_some() || floats.is_some();
        let missing = if is_plain { 0 } else { values.iter().filter(Value::is_unit).count() };
        Ok(column.weights.get_or_init(|| Weights {
            forward,
            backward,
            are_integers,
            mean,
            least,
            are_finite,
            missing,
        }))
    }

    #[cold]
    fn bad_weight(&self, column: &EdgeColumn, edge: usize, wanted: &str) -> Error {
        let ends = [self.edges.forward.sources()[edge], self.edges.forward.targets[edge]];
        let [from, to] = ends.map(|end| Abbreviated(self.vertices.name(end as usize), 60));
        let (name, value) = (&column.name, Abbreviated(column.values.get(edge), 60));
        let kind = if value.0.as_number().is_some_and(|x| x < 0.0) { "negative " } else { "" };
        Error::new(format!("the edge from {from} to {to} has the {kind}weight {value}"))
            .with_help(format!(
                "each value of `{name}` must be {wanted}; the option `weight` names another column, \
                 or is `false` for none"
            ))
    }
}

pub(crate) fn note_missing_weights(context: &Context, name: &str, missing: usize) {
    if missing > 0 {
        let edges = counted(missing, "edge");
        context.notice(&format!(
            "`{name}` is missing on {edges}, and counts as 1 there; `filter_edges` can leave them out, and \
             `derive_edges` fill it in"
        ));
    }
}

fn both_ways<T: Copy + Default + Send + Sync>(
    context: &Context,
    edges: usize,
    backward_edges: &[u32],
    weight: impl Fn(usize) -> T + Sync,
) -> Result<[Vec<T>; 2]> {
    let forward = tabulate(context, edges, weight)?;
    let backward =
        tabulate(context, backward_edges.len(), |entry| forward[backward_edges[entry] as usize])?;
    Ok([forward, backward])
}
