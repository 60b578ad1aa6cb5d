//! `describe`. What needs all the values of a column at once is computed one column at a time.

use rhai::Dynamic;
use rhaisin_closure::Aggregated;
use rhaisin_summary::{Aggregate, Summary};
use rhaisin_value::{BLOCK_ROWS, Record, Result, Text, Value, thousands};

use super::summaries::{of_all, one};
use crate::registry::Call;
use crate::rows::{Held, Relation, Rows};
use crate::tables::numbered;

const QUARTILES: [(&str, f64); 3] = [("q1", 0.25), ("median", 0.5), ("q3", 0.75)];

/// Quartiles hold a column's numbers in memory.
const MAX_ORDERED_ROWS: usize = 100_000_000;

pub(crate) fn describe(call: &Call) -> Result<Dynamic> {
    let (library, data) = (call.library, call.dynamic("data"));
    let run = match Rows::of(data)? {
        Some(held) => held.run().clone(),
        None => numbered(call, "data", data, BLOCK_ROWS)?,
    };
    let (profiles, has_quartiles) =
        (library.executor.describe(&run)?, run.len() <= MAX_ORDERED_ROWS);
    if !has_quartiles {
        library.context.notice(&format!(
            "`describe` leaves out the quartiles of more than {} rows",
            thousands(MAX_ORDERED_ROWS)
        ));
    }
    let rows = Relation::of(library, &Held::Values(run))?;
    let complete = |profile: &Value| {
        let profile = profile.as_row()?;
        let text = |field| {
            if let Some(Value::Str(text)) = profile.get(field) { text.clone() } else { Text::new() }
        };
        let of = |summary| Aggregated {
            view: 0,
            fields: vec![text("column")],
            aggregate: Aggregate::Summary(summary),
        };
        let distinct = one(library, &rows, Summary::CountDistinct, of(Summary::CountDistinct))?;
        let quartiles = match has_quartiles
            && text("type").split(", ").all(|name| matches!(name, "i64" | "f64"))
        {
            true => of_all(
                library,
                &rows,
                QUARTILES.map(|(name, share)| (name.into(), of(Summary::Quantile(share)))).to_vec(),
            )?,
            false => QUARTILES.iter().map(|&(name, _)| (name, Value::Unit)).collect(),
        };
        let mut fields = Vec::new();
        for (name, value) in profile.iter() {
            fields.push((name.clone(), value.clone()));
            match name.as_str() {
                "missing" => fields.push(("distinct".into(), distinct.clone())),
                "min" => fields
                    .extend(quartiles.iter().map(|(name, value)| (name.clone(), value.clone()))),
                _ => {}
            }
        }
        Ok(Value::from(Record::from_iter(fields)))
    };
    call.result(profiles.iter().map(complete).collect::<Result<Value>>()?)
}
