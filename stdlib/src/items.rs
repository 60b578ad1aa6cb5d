//! An argument that is a series: an array, a range, or whatever else `for` can loop over.

use std::ops::{Range, RangeInclusive};

use rhai::{Dynamic, EvalAltResult, FnPtr, Scope};
use rhaisin_value::{Cause, Result};

use crate::registry::{Call, invalid};

pub(crate) enum Items<'a> {
    Integers(RangeInclusive<i64>),
    Array(&'a Dynamic),
    Collected(Vec<Dynamic>),
}

impl<'a> Items<'a> {
    pub(crate) fn of(call: &Call, name: &str, given: &'a Dynamic) -> Result<Self> {
        if let Some(range) = given.read_lock::<Range<i64>>() {
            let last = range.end.checked_sub(1);
            return Ok(Self::Integers(
                last.map_or(RangeInclusive::new(1, 0), |last| range.start..=last),
            ));
        } else if let Some(range) = given.read_lock::<RangeInclusive<i64>>() {
            return Ok(Self::Integers(range.clone()));
        } else if given.is_array() {
            return Ok(Self::Array(given));
        }
        let refuse = || {
            invalid(
                call.library,
                &format!("`{name}`"),
                "an array, a range, a table or `Rows`",
                given,
            )
        };
        // Looping over a string's characters is seldom what a caller meant.
        if given.is_string() || given.is::<FnPtr>() {
            return Err(refuse());
        }
        // Rhai keeps its iterators, such as that of `range(0, 10, 2)`, to itself.
        let mut scope = Scope::new();
        scope.push_dynamic("series", given.clone());
        let collect = "let items = []; for item in series { items.push(item) } items";
        match call.rhai.engine().eval_with_scope(&mut scope, collect) {
            Ok(items) => Ok(Self::Collected(items)),
            Err(error) if matches!(*error, EvalAltResult::ErrorFor(_)) => Err(refuse()),
            Err(mut error) => {
                error.clear_position();
                Err(Cause::Script(error).into())
            }
        }
    }

    pub(crate) fn known_length(&self) -> Option<usize> {
        match self {
            Self::Integers(range) => Some(range.size_hint().0),
            Self::Array(_) | Self::Collected(_) => None,
        }
    }

    pub(crate) fn each(self, mut visit: impl FnMut(&Dynamic) -> Result<()>) -> Result<()> {
        match self {
            Self::Integers(mut range) => range.try_for_each(|n| visit(&n.into())),
            Self::Array(array) => {
                array.as_array_ref().map_or(Ok(()), |a| a.iter().try_for_each(visit))
            }
            Self::Collected(items) => items.iter().try_for_each(visit),
        }
    }
}
