//! What a joined row looks like.

use rhaisin_value::{Column, Record, Result, Shape, Text, Value};
use serde::{Deserialize, Serialize};

pub(crate) const SUFFIXES: [&str; 2] = ["_left", "_right"];

/// The columns of the left and the right side.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Layout {
    names: [Shape; 2],
    /// What each is called in a joined row.
    renamed: [Vec<Text>; 2],
}

impl Layout {
    /// A side has its key columns even if it is empty, so that those are named as usual.
    pub(super) fn new(mut names: [Shape; 2], keys: &[Vec<Text>; 2]) -> Self {
        for (names, keys) in names.iter_mut().zip(keys) {
            keys.iter().for_each(|key| names.push(key.clone()));
        }
        let mut taken: Shape = names.iter().flat_map(Shape::names).cloned().collect();
        let renamed = [0, 1].map(|side| {
            let rename = |name: &Text| {
                let mut new = name.clone();
                while names[1 - side].contains(name) && taken.contains(&new) {
                    new.push_str(SUFFIXES[side]);
                }
                taken.push(new.clone());
                new
            };
            names[side].names().map(rename).collect()
        });
        Self { names, renamed }
    }

    /// One row that stands for a missing one of a side.
    pub(super) fn blank(&self, side: usize) -> Column {
        let names = &self.names[side];
        Column::from_iter([Record::new(names.clone(), vec![Value::Unit; names.len()]).into()])
    }

    /// Joins each left row with the right one in the same place.
    pub(super) fn combine(&self, left: &Column, right: &Column) -> Result<Column> {
        if let (Some(left), Some(right)) = (left.as_fields(), right.as_fields()) {
            return Ok(Column::from_fields(
                self.shape([left.0, right.0]),
                [left.1, right.1].concat(),
            ));
        }
        let mut shapes = Vec::<([Shape; 2], Shape)>::new();
        let combine = |(left, right): (Value, Value)| {
            let (left, right) = (left.as_row()?, right.as_row()?);
            let sides = [left.shape(), right.shape()];
            let known = shapes
                .iter()
                .rev()
                .take(RECENT_SHAPES)
                .find(|(known, _)| known.each_ref() == sides);
            let shape = known.map(|(_, shape)| shape.clone()).unwrap_or_else(|| {
                shapes.push((sides.map(Shape::clone), self.shape(sides)));
                shapes[shapes.len() - 1].1.clone()
            });
            Ok(Record::new(shape, left.values().iter().chain(right.values()).cloned()).into())
        };
        left.iter().zip(right.iter()).map(combine).collect()
    }

    fn shape(&self, sides: [&Shape; 2]) -> Shape {
        let renamed = |side: usize| {
            let indexes =
                sides[side].names().filter_map(move |name| self.names[side].index_of(name));
            indexes.map(move |index| self.renamed[side][index].clone())
        };
        renamed(0).chain(renamed(1)).collect()
    }
}

const RECENT_SHAPES: usize = 16;
