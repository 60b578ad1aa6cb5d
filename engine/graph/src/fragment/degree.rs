//! Degrees, which each fragment knows of its own vertices.

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};
use serde::{Deserialize, Serialize};

use super::{Algorithm, Fragment, Inbox, Outbox, WeightColumn};
use crate::apps::strengths;
use crate::raw::Raw;
use crate::{Direction, EXACT};

/// Gives a column for each direction.
#[derive(Clone, Serialize, Deserialize)]
pub struct Degree {
    weight: Option<WeightColumn>,
    /// For each of [`DIRECTIONS`] that is wanted, whether its sums are all integers.
    are_integers: Vec<bool>,
}

const DIRECTIONS: [Direction; 3] = [Direction::Both, Direction::In, Direction::Out];

impl Degree {
    /// Of both directions together, and with `is_directed` then of the edges in and of those out.
    pub fn new(weight: Option<WeightColumn>, is_directed: bool) -> Self {
        let are_integers = weight.as_ref().is_none_or(|weight| weight.are_integers);
        Self { weight, are_integers: vec![are_integers; if is_directed { 3 } else { 1 }] }
    }
}

impl Algorithm for Degree {
    type Layout = Vec<Raw<f64>>;
    type State = ();
    type Message = ();
    type Summary = Vec<bool>;

    fn lay_out(&self, context: &Context, fragment: &Fragment) -> Result<Self::Layout> {
        let weights = fragment.weights(context, self.weight.as_ref(), true)?;
        let of = |&way| {
            Ok(Raw(
                strengths(context, &fragment.graph, way, weights)?[fragment.ranges.own()].to_vec()
            ))
        };
        DIRECTIONS[..self.are_integers.len()].iter().map(of).collect()
    }

    fn superstep(
        &self,
        sums: &Self::Layout,
        _: Option<()>,
        _: Inbox<()>,
        _: Outbox<()>,
    ) -> Result<((), Vec<bool>)> {
        Ok(((), sums.iter().map(|sums| sums.0.iter().all(|&sum| sum < EXACT)).collect()))
    }

    fn goes_on(&mut self, _: &Context, summaries: Vec<Vec<bool>>) -> bool {
        for are_exact in summaries {
            self.are_integers.iter_mut().zip(are_exact).for_each(|(all, own)| *all &= own);
        }
        false
    }

    fn finish(&self, layout: impl FnOnce() -> Result<Self::Layout>, (): ()) -> Result<Vec<Column>> {
        let sums = layout()?;
        let column = |(Raw(sums), &are_integers): (Raw<f64>, &bool)| match are_integers {
            true => Column::from_ints(sums.into_iter().map(|sum| sum as i64).collect()),
            false => Column::from_floats(sums),
        };
        Ok(sums.into_iter().zip(&self.are_integers).map(column).collect())
    }
}
