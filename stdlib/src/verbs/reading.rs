//! Making `Rows` of other data, and other data of `Rows`.

use rhai::{Array, Dynamic};
use rhaisin_exec::operators::Reshape;
use rhaisin_exec::{Operator, Step};
use rhaisin_store::{Partitions, Run, Table};
use rhaisin_value::{
    BLOCK_ROWS, Batch, Column, Error, Record, Result, Text, Type, Value, check_value, counted,
};

use super::Chain;
use super::chain::rows_of;
use crate::registry::Call;
use crate::rows::{Held, Made, Relation, Rows};
use crate::tables::{numbered, table_of};
use crate::{Function, Group, Handle, Library};

pub(super) fn functions() -> Vec<Function> {
    let method = |name, run| Function::new(Group::Rows, name, run).also_on::<Table>();
    vec![
        Function { receiver: None, ..Function::new(Group::Rows, "to_rows", to_rows) }
            .takes(&["data"])
            .gives(Handle::Rows)
            .summary("`Rows` of a table, an array, a range, or a map of equally long arrays.")
            .details(
                "Values that are no maps make the column `value`. A table's keys make the column `key`, if they are
                more than row numbers.",
            )
            .example("to_rows(#{a: [1, 2], b: [true, false]})", "[#{a: 1, b: true}, #{a: 2, b: false}]")
            .example("to_rows(5..7)", "[#{value: 5}, #{value: 6}]"),
        method("len", |call| call.result(subject(call)?.len()?))
            .summary("The number of rows.")
            .details(
                "`Rows` is what `read`, the verbs, `collect` and `run` give. It also supports `for`, `[i]`, `[a..b]`
                and `list`, any number of times, and keeps showing the data as it was when it was made.",
            )
            .example("let rows = parallelize([\"a\", \"b\"]).collect();\n[rows.len(), rows[-1]]", r#"[2, [1, "b"]]"#),
        method("is_empty", |call| call.result(subject(call)?.len()? == 0))
            .summary("Whether there are no rows.")
            .example("parallelize([]).collect().is_empty()", "true"),
        method("columns", columns)
            .also_on::<Array>()
            .summary("The names of the columns.")
            .example("[#{a: 1, b: 2}].columns()", r#"["a", "b"]"#),
        method("schema", schema)
            .also_on::<Array>()
            .summary("A map from each column to its type.")
            .details("Rows know both even when they are empty. Text in the form of ISO 8601 is a `date` or a `datetime`.")
            .example("to_rows([#{n: 1, day: \"2024-01-31\"}]).head(0).schema()", r#"#{n: "i64", day: "date"}"#),
        method("column", |call| subject(call)?.column(call.library, &call.get::<String>("name")?))
            .takes(&["name"])
            .summary("A column as an array. `rows[name]` is the same.")
            .example("to_rows([#{a: 1}, #{a: 2}]).column(\"a\")", "[1, 2]"),
        method("to_table", to_table)
            .also_on::<Array>()
            .option("key", "()", "A column whose values are the keys. Otherwise rows count from 0.")
            .option("partition", "1", "How many partitions the table has.")
            .gives(Handle::Table)
            .summary("A table of the rows, which `save_as` can keep.")
            .example("[#{id: \"a\", n: 1}].to_table(\"id\").get(\"a\").n", "1"),
    ]
}

fn subject(call: &Call) -> Result<Rows> {
    rows_of(call, "rows", call.subject())
}

fn to_rows(call: &Call) -> Result<Dynamic> {
    let data = call.dynamic("data");
    let rows = match data {
        _ if data.is_map() => of_arrays(call)?,
        _ if data.is::<Rows>() || data.is::<Table>() => subject(call)?,
        _ => Rows::new(Held::Values(numbered(call, "data", data, BLOCK_ROWS)?), 0),
    };
    Chain::on(call, rows.relation(call.library)?).finish()
}

pub(crate) fn of_arrays(call: &Call) -> Result<Rows> {
    let given = call.value("data")?;
    let (mut arrays, mut blocks) = (Vec::<(&Text, &[Value])>::new(), Vec::new());
    for (name, array) in given.as_row()?.iter() {
        let Value::Array(items) = array else {
            return Err(Error::new(format!("the field {:?} is no array", name.as_str()))
                .with_help("`to_rows` takes a map of arrays; one row is written `[#{..}]`"));
        };
        if let Some((first, others)) = arrays.first().filter(|first| first.1.len() != items.len()) {
            let (first, name, items) =
                (first.as_str(), name.as_str(), counted(items.len(), "item"));
            return Err(Error::new(format!(
                "{name:?} has {items}, but {first:?} has {}",
                others.len()
            )));
        }
        items.iter().try_for_each(|item| check_value(item).map(drop))?;
        arrays.push((name, items));
    }
    let length = arrays.first().map_or(0, |first| first.1.len());
    for some in (0..length).step_by(BLOCK_ROWS).map(|start| start..length.min(start + BLOCK_ROWS)) {
        let fields = arrays
            .iter()
            .map(|&(name, items)| (name.clone(), items[some.clone()].iter().cloned().collect()));
        call.library
            .catalog
            .scratch()
            .keep(&Batch::keyless(Column::from_named(fields, some.len())), &mut blocks)?;
    }
    let example = (length == 0)
        .then(|| arrays.iter().map(|&(name, _)| (name.clone(), Value::Unit)).collect());
    Ok(Rows::made(Made { example, ..Made::of(Held::Values(Run::new(blocks))) }))
}

fn columns(call: &Call) -> Result<Dynamic> {
    let names = subject(call)?.relation(call.library)?.names.unwrap_or_default();
    call.result(Value::from_iter(names.names().cloned().map(Value::from)))
}

fn schema(call: &Call) -> Result<Dynamic> {
    let relation = subject(call)?.relation(call.library)?;
    let types = types(call.library, &relation, relation.files().is_some())?;
    call.result(Record::from_iter(
        types.into_iter().map(|(name, found)| (name, Value::from(found.name()))),
    ))
}

/// The type of each column. A file states one for each, so its first values can tell.
pub(super) fn types(
    library: &Library,
    relation: &Relation,
    by_first: bool,
) -> Result<Vec<(Text, Type)>> {
    let first = |rows: &Relation| rows.then(&Operator::Limit(BLOCK_ROWS), None, None)?.run(library);
    let made = if by_first { first(relation) } else { relation.run(library) }?;
    let mut types = types_in(library, &made, relation)?;
    for (name, found) in types.iter_mut().filter(|(_, found)| by_first && *found == Type::Null) {
        let column = relation
            .step(Step::Select(vec![name.clone()]))?
            .step(Step::Reshape(Reshape::DropNulls(None)))?;
        *found = types_in(library, &first(&column)?, &column)?[0].1;
    }
    Ok(types)
}

fn types_in(library: &Library, made: &Made, relation: &Relation) -> Result<Vec<(Text, Type)>> {
    let names = Vec::from_iter(relation.names.iter().flat_map(|names| names.names().cloned()));
    let of_example = |name: &Text| {
        made.example.as_ref().and_then(|row| row.get(name)).map_or(Type::Null, Type::of)
    };
    let of_blocks = library.context.run(made.held.run().blocks(), |block| {
        let fields = block.load(rhaisin_value::Projection::VALUES)?.values.fields(&names)?;
        Ok(Vec::from_iter(fields.iter().map(Column::value_type)))
    })?;
    let of_column = |(place, name): (usize, &Text)| {
        (name.clone(), of_blocks.iter().map(|types| types[place]).fold(of_example(name), Type::or))
    };
    Ok(names.iter().enumerate().map(of_column).collect())
}

fn to_table(call: &Call) -> Result<Dynamic> {
    let (relation, key) =
        (subject(call)?.relation(call.library)?, call.get::<Option<String>>("key")?);
    relation.require(&key.as_deref().map(Text::from))?;
    let (partitions, made) =
        (Partitions::new(call.get("partition")?)?, relation.run(call.library)?);
    table_of(call, "rows", made.held.run(), key.as_deref(), partitions)
}
