//! What a joined row looks like.

use rhaisin_value::{Column, Record, Result, Shape, Text, Value};
use serde::{Deserialize, Serialize};

use crate::Join;

pub(crate) const SUFFIXES: [&str; 2] = ["_left", "_right"];

/// The columns of the left and the right side.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Layout {
    names: [Shape; 2],
    /// What each is called in a joined row. A right key that the left one stands for has no name.
    renamed: [Vec<Option<Text>>; 2],
}

impl Layout {
    /// A side has its key columns even if it is empty, so that those are named as usual.
    pub(crate) fn new(mut names: [Shape; 2], join: &Join) -> Self {
        let keys = [0, 1].map(|side| join.compared(side));
        for (names, keys) in names.iter_mut().zip(&keys) {
            keys.iter().for_each(|key| names.push(key.clone()));
        }
        let is_shared_key =
            |name: &Text| keys[0].iter().zip(&keys[1]).any(|(a, b)| a == name && b == name);
        let mut taken: Shape = names.iter().flat_map(Shape::names).cloned().collect();
        let renamed = [0, 1].map(|side| {
            let rename = |name: &Text| {
                let mut new = name.clone();
                if join.is_verb && (side == 0 || is_shared_key(name)) {
                    return (side == 0).then_some(new);
                }
                while names[1 - side].contains(name) && taken.contains(&new) {
                    new.push_str(SUFFIXES[side]);
                }
                taken.push(new.clone());
                Some(new)
            };
            names[side].names().map(rename).collect()
        });
        Self { names, renamed }
    }

    pub(crate) fn names(&self) -> Shape {
        self.renamed.iter().flatten().flatten().cloned().collect()
    }

    /// Whether a column of a side has its own name in a joined row.
    pub(crate) fn keeps(&self, side: usize, name: &Text) -> bool {
        self.names[side]
            .index_of(name)
            .is_some_and(|index| self.renamed[side][index].as_ref() == Some(name))
    }

    /// The left sides of right rows that have no partner: `()`, but for the keys that stand for both.
    pub(super) fn left_of(&self, right: &Column) -> Result<Column> {
        let field = |name: &Text| match self.names[1].index_of(name) {
            Some(index) if self.renamed[1][index].is_none() => {
                Ok((name.clone(), right.field(name)?))
            }
            _ => Ok((name.clone(), Column::nulls(right.len()))),
        };
        Ok(Column::from_named(
            self.names[0].names().map(field).collect::<Result<Vec<_>>>()?,
            right.len(),
        ))
    }

    /// One row that stands for a missing one of the right side.
    pub(super) fn blank(&self) -> Column {
        let names = &self.names[1];
        Column::from_iter([Record::new(names.clone(), vec![Value::Unit; names.len()]).into()])
    }

    /// Joins each left row with the right one in the same place.
    pub(super) fn combine(&self, left: &Column, right: &Column) -> Result<Column> {
        if let (Some(left), Some(right)) = (left.as_fields(), right.as_fields()) {
            return Ok(Column::from_fields(
                self.shape([left.0, right.0]),
                left.1.iter().chain(self.kept(right.0, right.1)).cloned().collect(),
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
            Ok(Record::new(
                shape,
                left.values().iter().chain(self.kept(right.shape(), right.values())).cloned(),
            )
            .into())
        };
        left.iter().zip(right.iter()).map(combine).collect()
    }

    /// The fields of a right row that a joined one has.
    fn kept<'f, T>(&self, shape: &'f Shape, fields: &'f [T]) -> impl Iterator<Item = &'f T> {
        let is_kept = |name: &Text| {
            self.names[1].index_of(name).is_some_and(|index| self.renamed[1][index].is_some())
        };
        shape.names().zip(fields).filter(move |(name, _)| is_kept(name)).map(|(_, field)| field)
    }

    fn shape(&self, sides: [&Shape; 2]) -> Shape {
        let renamed = |side: usize| {
            let indexes =
                sides[side].names().filter_map(move |name| self.names[side].index_of(name));
            indexes.filter_map(move |index| self.renamed[side][index].clone())
        };
        renamed(0).chain(renamed(1)).collect()
    }
}

const RECENT_SHAPES: usize = 16;
