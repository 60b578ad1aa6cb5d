//! The columns that a picture shows.

use std::collections::HashMap;

use indexmap::IndexSet;
use rhaisin_value::{Abbreviated, Column, Error, Result, Text, Value};

use crate::cell::Cell;

/// A column of numbers, times or names, as floats. What is missing or infinite is NaN.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub(super) values: Vec<f64>,
    pub(super) sort: Sort,
}

#[derive(Clone)]
pub(super) enum Sort {
    Numbers,
    /// Seconds since 1970 began.
    Times,
    /// A value is the place of its name.
    Names(Vec<String>),
}

impl Variable {
    pub fn new(name: &str, parts: impl IntoIterator<Item = Result<Column>>) -> Result<Self> {
        let (mut values, mut names, mut a_number) = (Vec::new(), IndexSet::<Text>::new(), None);
        for part in parts {
            for value in part?.iter() {
                values.push(match value {
                    Value::Unit => f64::NAN,
                    Value::Int(_) | Value::Float(_) => {
                        let number = value.as_number().filter(|number| number.is_finite());
                        a_number.get_or_insert(value);
                        number.unwrap_or(f64::NAN)
                    }
                    Value::Str(text) => names.insert_full(text).0 as f64,
                    Value::Char(c) => names.insert_full(c.into()).0 as f64,
                    Value::Bool(b) => names.insert_full(b.to_string().into()).0 as f64,
                    other => return Err(not_drawable(name, format!("{}", Abbreviated(other, 40)))),
                });
            }
        }
        let sort = match (a_number, names.first()) {
            (Some(number), Some(text)) => {
                let text = Abbreviated(Value::from(text.clone()), 40);
                return Err(not_drawable(name, format!("both {number} and {text}")));
            }
            (_, None) => Sort::Numbers,
            (None, _) => Sort::Names(names.iter().map(|name| Cell::label(name).text).collect()),
        };
        Ok(Self { name: Cell::label(name).text, values, sort })
    }

    pub(super) fn numbers(name: &str, values: Vec<f64>) -> Self {
        Self { name: name.to_owned(), values, sort: Sort::Numbers }
    }

    /// Takes its names for times, if `parse` knows them all.
    pub fn or_times(self, parse: impl Fn(&str) -> Option<f64>) -> Self {
        let times = self.names().and_then(|names| names.iter().map(|name| parse(name)).collect());
        times.map_or_else(|| self.clone(), |times: Vec<f64>| self.mapped(&times, Sort::Times))
    }

    /// Puts its names in order, so that a name has the same colour in every picture.
    pub fn sorted(self) -> Self {
        let Some(names) = self.names() else { return self };
        let mut sorted = names.to_vec();
        sorted.sort();
        let places: Vec<f64> =
            names.iter().map(|name| sorted.partition_point(|other| other < name) as f64).collect();
        self.mapped(&places, Sort::Names(sorted))
    }

    /// The order in which a few names come, such as months, may mean something. Many names that
    /// repeat are easier to find when sorted.
    pub(super) fn tidied(self) -> Self {
        let count = self.names().map_or(0, <[_]>::len);
        if count > 12 && count < self.values.len() { self.sorted() } else { self }
    }

    pub fn is_text(&self) -> bool {
        self.names().is_some()
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.sort, Sort::Numbers)
    }

    pub(super) fn names(&self) -> Option<&[String]> {
        if let Sort::Names(names) = &self.sort { Some(names) } else { None }
    }

    pub(super) fn present(&self) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().copied().filter(|value| !value.is_nan())
    }

    pub(super) fn is_whole(&self) -> bool {
        self.present().all(|value| value.fract() == 0.0)
    }

    /// With a name for each value, in their order, unless there are more than `most`.
    pub(super) fn named(&self, most: usize) -> Option<Self> {
        if let Some(names) = self.names() {
            return (names.len() <= most).then(|| self.clone());
        }
        // Adding zero makes the two zeros one.
        let (bits, mut places) = (|value: f64| (value + 0.0).to_bits(), HashMap::new());
        for value in self.present() {
            places.insert(bits(value), 0.0);
            if places.len() > most {
                return None;
            }
        }
        let mut distinct: Vec<f64> = places.keys().map(|&bits| f64::from_bits(bits)).collect();
        distinct.sort_by(f64::total_cmp);
        places.extend(distinct.iter().zip(0..).map(|(&value, place)| (bits(value), place.into())));
        let place = |&value: &f64| places.get(&bits(value)).copied().unwrap_or(f64::NAN);
        let name = |value: f64| match self.sort {
            Sort::Times => super::ticks::time(value),
            _ => value.to_string(),
        };
        let sort = Sort::Names(distinct.into_iter().map(name).collect());
        Some(Self {
            name: self.name.clone(),
            values: self.values.iter().map(place).collect(),
            sort,
        })
    }

    /// Puts `values[i]` for its name number `i`.
    pub(super) fn mapped(&self, values: &[f64], sort: Sort) -> Self {
        let new = |&old: &f64| if old.is_nan() { old } else { values[old as usize] };
        Self { name: self.name.clone(), values: self.values.iter().map(new).collect(), sort }
    }

    pub(super) fn keep(&mut self, is_kept: &[bool]) {
        let mut is_kept = is_kept.iter();
        self.values.retain(|_| is_kept.next() == Some(&true));
    }

    pub(super) fn require_numbers(&self, user: &str) -> Result<()> {
        let Some([first, ..]) = self.names() else { return Ok(()) };
        Err(Error::new(format!("{user} needs numbers, but `{}` holds {first:?}", self.name)))
    }
}

fn not_drawable(name: &str, held: String) -> Error {
    Error::new(format!("`{}` cannot be drawn, as it holds {held}", Cell::label(name).text))
        .with_help("a column must hold only numbers or only text, and `()` for what is missing")
}
