//! The ids and labels of a graph's vertices, which are numbered in the order of id and then label.

use std::ops::Deref;

use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Column, Error, Result, Text, Value, compare_keys, nearest};

use crate::UNLABELLED;
use crate::parallel::tabulate;

/// The most ids that a misspelt one is compared with, and the longest that is compared.
const MAX_COMPARED: usize = 50_000;
const MAX_COMPARED_BYTES: usize = 64;

/// Which label each vertex or each edge has.
#[derive(Clone)]
pub(crate) struct Labels {
    pub(crate) names: Vec<Text>,
    /// Empty if there is only one name.
    pub(crate) numbers: Vec<u16>,
}

impl Labels {
    /// Leaves out the names that nothing has.
    pub(crate) fn new(names: Vec<Text>, mut numbers: Vec<u16>) -> Self {
        if names.len() <= 1 || numbers.is_empty() {
            let name = names.into_iter().next().unwrap_or(UNLABELLED.into());
            return Self { names: vec![name], numbers: Vec::new() };
        }
        let mut is_used = vec![false; names.len()];
        numbers.iter().for_each(|&number| is_used[number as usize] = true);
        let (mut kept, mut renumbered) = (Vec::new(), Vec::new());
        for (name, is_used) in names.into_iter().zip(is_used) {
            renumbered.push(kept.len() as u16);
            kept.extend(is_used.then_some(name));
        }
        numbers.iter_mut().for_each(|number| *number = renumbered[*number as usize]);
        Self { numbers: if kept.len() > 1 { numbers } else { Vec::new() }, names: kept }
    }

    #[inline]
    pub(crate) fn number(&self, item: usize) -> usize {
        self.numbers.get(item).map_or(0, |&number| number.into())
    }

    pub(crate) fn name(&self, item: usize) -> &Text {
        &self.names[self.number(item)]
    }

    pub(crate) fn are_given(&self) -> bool {
        self.names != [UNLABELLED]
    }

    /// `kind` is "vertex" or "edge".
    pub(crate) fn find(&self, name: &str, kind: &str) -> Result<usize> {
        self.names.iter().position(|known| known == name).ok_or_else(|| {
            Error::new(format!("the graph has no {kind} label {name:?}")).with_help(
                match self.are_given() {
                    true => format!("its {kind} labels are {}", self.names.join(", ")),
                    false => format!("it has no {kind} labels"),
                },
            )
        })
    }

    /// For each label, whether it is one of those named.
    pub(crate) fn mask(&self, names: &[impl Deref<Target = str>], kind: &str) -> Result<Vec<bool>> {
        let mut is_named = vec![false; self.names.len()];
        for name in names {
            is_named[self.find(name, kind)?] = true;
        }
        Ok(is_named)
    }

    pub(crate) fn take(&self, items: &[u32]) -> Self {
        let numbers = items.iter().filter_map(|&item| self.numbers.get(item as usize).copied());
        Self::new(self.names.clone(), numbers.collect())
    }

    pub(crate) fn counts(&self, total: usize) -> Vec<(&Text, usize)> {
        let mut counts: Vec<_> = self.names.iter().map(|name| (name, 0)).collect();
        counts[0].1 = total - self.numbers.len();
        self.numbers.iter().for_each(|&number| counts[number as usize].1 += 1);
        counts
    }
}

pub(crate) struct Vertices {
    pub(crate) ids: Column,
    pub(crate) labels: Labels,
    /// Whether two labels have an id in common. A vertex is then named `[label, id]`.
    pub(crate) share_ids: bool,
}

impl Vertices {
    pub(crate) fn new(ids: Column, labels: Labels) -> Self {
        let repeats = |v: usize| compare_keys(&ids.get(v - 1), &ids.get(v)).is_eq();
        let share_ids = labels.names.len() > 1 && (1..ids.len()).any(repeats);
        Self { ids, labels, share_ids }
    }

    pub(crate) fn name(&self, vertex: usize) -> Value {
        match self.share_ids {
            true => Value::pair(self.labels.name(vertex).clone().into(), self.ids.get(vertex)),
            false => self.ids.get(vertex),
        }
    }

    /// For a format whose names are plain: `label:id` in place of `[label, id]`.
    pub(crate) fn flat_name(&self, vertex: usize) -> Value {
        match (self.share_ids, self.ids.get(vertex)) {
            (false, id) => id,
            (true, Value::Str(id)) => format!("{}:{id}", self.labels.name(vertex)).into(),
            (true, id) => format!("{}:{id}", self.labels.name(vertex)).into(),
        }
    }

    pub(crate) fn names(&self, vertices: &[u32]) -> Column {
        match self.share_ids {
            true => vertices.iter().map(|&vertex| self.name(vertex as usize)).collect(),
            false => self.ids.take(vertices),
        }
    }

    /// As [`Self::names`] for as many vertices as the graph has, on every thread.
    pub(crate) fn names_by(
        &self,
        context: &Context,
        vertex_at: impl Fn(usize) -> u32 + Sync,
    ) -> Result<Column> {
        let count = self.ids.len();
        Ok(match self.ids.as_ints().filter(|_| !self.share_ids) {
            Some(ids) => {
                Column::from_ints(tabulate(context, count, |at| ids[vertex_at(at) as usize])?)
            }
            None => self.names(&tabulate(context, count, vertex_at)?),
        })
    }

    /// The vertex with an id, or with a `[label, id]`.
    pub(crate) fn find(&self, name: &Value) -> Result<usize> {
        let id = match name.as_pair() {
            Some((Value::Str(label), id)) => self.labels.find(label, "vertex").map(|_| id)?,
            _ => name,
        };
        let mut found = self.named(name);
        match (found.next(), found.next()) {
            (Some(vertex), None) => Ok(vertex),
            (Some(vertex), Some(_)) => {
                Err(Error::new(format!("several labels have a vertex {}", Abbreviated(id, 60)))
                    .with_help(format!("name one, as in `{}`", Abbreviated(self.name(vertex), 80))))
            }
            (None, _) => Err(self.missing(name, id)),
        }
    }

    /// The vertices that an id or a `[label, id]` could mean.
    pub(crate) fn named(&self, name: &Value) -> impl Iterator<Item = usize> {
        let (label, id) = match name.as_pair() {
            Some((Value::Str(label), id)) => (Some(label), id),
            _ => (None, name),
        };
        self.with_id(id).filter(move |&v| label.is_none_or(|label| self.labels.name(v) == label))
    }

    fn with_id(&self, id: &Value) -> impl Iterator<Item = usize> {
        let first = match (self.ids.as_ints(), id) {
            (Some(ids @ [least, ..]), &Value::Int(id)) => {
                // Ids tend to follow on without gaps.
                let guess = id.wrapping_sub(*least) as usize;
                match !self.share_ids && ids.get(guess) == Some(&id) {
                    true => guess,
                    false => ids.partition_point(|&other| other < id),
                }
            }
            _ => self.first_not_below(id),
        };
        (first..self.ids.len()).take_while(move |&v| compare_keys(&self.ids.get(v), id).is_eq())
    }

    pub(crate) fn first_not_below(&self, id: &Value) -> usize {
        let (mut low, mut high) = (0, self.ids.len());
        while low < high {
            let middle = low.midpoint(high);
            match compare_keys(&self.ids.get(middle), id).is_lt() {
                true => low = middle + 1,
                false => high = middle,
            }
        }
        low
    }

    #[cold]
    fn missing(&self, name: &Value, id: &Value) -> Error {
        let error = Error::new(format!("the graph has no vertex {}", Abbreviated(name, 60)));
        let Some(vertex) = self.nearest(id) else { return error };
        error.with_help(format!("the nearest id is {}", Abbreviated(self.name(vertex), 80)))
    }

    /// The same id as text or as a number, or else one of like spelling, or else the next in order.
    fn nearest(&self, id: &Value) -> Option<usize> {
        let (place, last) = (self.first_not_below(id), self.ids.len().checked_sub(1)?);
        let retyped = match id {
            Value::Str(text) => text.trim().parse::<i64>().ok().into(),
            other => Value::from(other.to_string()),
        };
        let respelt = || {
            let Value::Str(text) = id else { return None };
            if text.len() > MAX_COMPARED_BYTES {
                return None;
            }
            // A closure may catch this error for every row, so only so many ids are compared.
            let around = place.saturating_sub(MAX_COMPARED / 2)..=last;
            let ids = Vec::from_iter(around.take(MAX_COMPARED).map(|v| self.ids.get(v)));
            let texts = ids.iter().filter_map(|id| match id {
                Value::Str(id) if id.len().abs_diff(text.len()) <= text.len() / 3 => {
                    Some(id.as_str())
                }
                _ => None,
            });
            let best = nearest(text, texts)?;
            self.with_id(&best.into()).next()
        };
        let gap = |&vertex: &usize| match (self.ids.get(vertex), id) {
            (Value::Str(a), Value::Str(b)) => {
                -(a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count() as f64)
            }
            (a, b) => a.as_number().zip(b.as_number()).map_or(f64::MAX, |(a, b)| (a - b).abs()),
        };
        let beside = [place.saturating_sub(1), place.min(last)].into_iter();
        let found = self.with_id(id).chain(self.with_id(&retyped)).next().or_else(respelt);
        found.or_else(|| beside.min_by(|a, b| gap(a).total_cmp(&gap(b))))
    }
}
