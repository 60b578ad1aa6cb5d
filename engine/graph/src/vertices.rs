//! The ids and labels of a graph's vertices, which are numbered in the order of id and then label.

use std::ops::Deref;

use rhaisin_value::{Abbreviated, Column, Error, Result, Text, Value, compare_keys};

use crate::UNLABELLED;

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

    /// The vertex with an id, or with a `[label, id]`.
    pub(crate) fn find(&self, name: &Value) -> Result<usize> {
        let (label, id) = match name.as_pair() {
            Some((Value::Str(label), id)) => (Some(self.labels.find(label, "vertex")?), id),
            _ => (None, name),
        };
        let mut found =
            self.with_id(id).filter(|&v| label.is_none_or(|label| self.labels.number(v) == label));
        match (found.next(), found.next()) {
            (Some(vertex), None) => Ok(vertex),
            (Some(vertex), Some(_)) => {
                Err(Error::new(format!("several labels have a vertex {}", Abbreviated(id, 60)))
                    .with_help(format!("name one, as in `{}`", Abbreviated(self.name(vertex), 80))))
            }
            (None, _) => Err(self.missing(name)),
        }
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

    fn first_not_below(&self, id: &Value) -> usize {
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
    fn missing(&self, name: &Value) -> Error {
        let error = Error::new(format!("the graph has no vertex {}", Abbreviated(name, 60)));
        let Some(last) = self.ids.len().checked_sub(1) else { return error };
        let [first, last] = [0, last].map(|vertex| Abbreviated(self.ids.get(vertex), 40));
        error.with_help(format!("its ids run from {first} to {last}"))
    }
}
