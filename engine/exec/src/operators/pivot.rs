//! Spreading rows out: one for each index, with a column for each value of one column.

use rhaisin_store::{Block, Scratch};
use rhaisin_value::{
    Abbreviated, BLOCK_ROWS, Column, Error, GroupTable, Groups, NO_KEY, Projection, Result, Text,
    Value, thousands,
};
use serde::{Deserialize, Serialize};

use super::Part;
use super::exchange::{GroupOperator, keep};
use super::reshape::check_unique;

/// The most columns that a pivot makes.
pub const MAX_PIVOTED: usize = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Pivot {
    pub index: Vec<Text>,
    /// The column whose values name the new ones.
    pub names: Text,
    pub values: Text,
    /// Those values, once the executor has found them.
    pub labels: Vec<Value>,
}

impl Pivot {
    pub(crate) fn with_labels(&self, labels: Vec<Value>) -> Result<Self> {
        let pivot = Self { labels, ..self.clone() };
        check_unique(self.index.iter().cloned().chain(pivot.labels.iter().map(label)))
            .map(|()| pivot)
    }

    pub(crate) fn check_width(&self, columns: usize) -> Result<()> {
        if columns <= MAX_PIVOTED {
            return Ok(());
        }
        let [columns, most] = [columns, MAX_PIVOTED].map(thousands);
        Err(Error::new(format!(
            "`pivot` would make {columns} columns of {:?}, and the limit is {most}",
            self.names.as_str()
        ))
        .with_help("name a column with fewer different values, or use `group_by` with both"))
    }

    fn repeated(&self, rows: &Column, row: usize) -> Result<Error> {
        let names = self.index.iter().chain([&self.names]);
        let cell = names.map(|name| Ok((name.clone(), rows.field(name)?.get(row))));
        let cell = Value::Record(cell.collect::<Result<_>>()?);
        Ok(Error::new(format!("more than one row has {}", Abbreviated(cell, 200)))
            .with_help("say how to make one value of them, as in `combine: \"sum\"`"))
    }
}

fn label(value: &Value) -> Text {
    match value {
        Value::Str(text) => text.clone(),
        &Value::Char(c) => c.into(),
        Value::Unit => "null".into(),
        other => other.to_string().into(),
    }
}

impl GroupOperator for Pivot {
    fn keys(&self, _: usize, rows: &Column) -> Result<Vec<Column>> {
        rows.fields(&self.index)
    }

    fn prefers_parts(&self) -> bool {
        !self.index.is_empty()
    }

    fn work(&self, scratch: &Scratch, sides: &[Part], is_placed: bool) -> Result<Vec<Block>> {
        let batch = sides[0].load(scratch.context(), 0..sides[0].rows.len(), Projection::ALL)?;
        let (rows, mut table, mut labels) =
            (&batch.values, GroupTable::new(self.index.len()), GroupTable::new(1));
        let (index, values) = (self.keys(0, rows)?, rows.field(&self.values)?);
        let numbers = table.number(&index, rows.len());
        let groups = Groups::by_number(numbers.iter().map(|&number| number as usize), table.len());
        labels.number(&[self.labels.iter().cloned().collect()], self.labels.len());
        let (columns, firsts) =
            (labels.find(&[rows.field(&self.names)?], rows.len()), groups.firsts());
        let mut blocks = Vec::new();
        for (firsts, start) in firsts.chunks(BLOCK_ROWS).zip((0..).step_by(BLOCK_ROWS)) {
            let mut sources = vec![vec![NO_KEY; firsts.len()]; self.labels.len()];
            for (place, members) in
                (start..start + firsts.len()).map(|group| groups.members(group)).enumerate()
            {
                for &row in members {
                    if std::mem::replace(&mut sources[columns[row as usize] as usize][place], row)
                        != NO_KEY
                    {
                        return Err(self.repeated(rows, row as usize)?);
                    }
                }
            }
            let names = self.index.iter().cloned().chain(self.labels.iter().map(label));
            let fields = index
                .iter()
                .map(|key| key.take(firsts))
                .chain(sources.iter().map(|rows| values.take_or_null(rows)));
            let made = Column::from_named(names.zip(fields), firsts.len());
            keep(scratch, made, firsts, is_placed.then_some(&batch.keys), &mut blocks)?;
        }
        Ok(blocks)
    }
}
