use rhai::Dynamic;
use rhaisin_formats::Columns;
use rhaisin_table::BLOCK_ROWS;
use rhaisin_value::{Batch, Column, Record, Result, Shape, Text, Value};

use super::delimiter;
use crate::registry::Call;
use crate::rows::contents_of;
use crate::tables::numbered;
use crate::{Function, Group, Parameter};

const INCLUDE_KEY: Parameter = Parameter::new(
    "include_key",
    "()",
    "Whether the keys of a table or of `Rows` are written, as a first column `key`. Unless this is
    given, they are written if they are more than row numbers.",
);

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::Files, "write_csv", write_csv)
            .takes(&["data", "path"])
            .option("delimiter", "()", "A comma, or a tab if the path ends in `.tsv`.")
            .options([INCLUDE_KEY])
            .summary("Writes a table, `Rows` or an array as CSV.")
            .details(
                "The file is replaced atomically, and compressed if it ends in `.gz`. Arrays and maps
                in cells are written as JSON.",
            )
            .example(
                "write_csv([#{n: 1, name: \"a, b\"}], \"out.csv\");\nread_lines(\"out.csv\").get(1)",
                r#""1,\"a, b\"""#,
            ),
        Function::new(Group::Files, "write_json", write_json)
            .takes(&["data", "path"])
            .options([INCLUDE_KEY])
            .summary("Writes a table, `Rows` or an array as JSON Lines.")
            .details("The file is replaced atomically, and compressed if it ends in `.gz`.")
            .example(
                "write_json(parallelize(#{a: 1}, #{include_key: true}), \"out.jsonl\");\nread_json(\"out.jsonl\").get(0)",
                r#"#{key: "a", value: 1}"#,
            ),
    ]
}

fn write_csv(call: &Call) -> Result<Dynamic> {
    let path = call.get::<String>("path")?;
    let is_tabbed = path.to_lowercase().trim_end_matches(".gz").ends_with(".tsv");
    let delimiter = delimiter(call)?.unwrap_or(if is_tabbed { b'\t' } else { b',' });
    write(call, |rows| rhaisin_formats::write_csv(&call.library.context, rows, &path, delimiter))
}

fn write_json(call: &Call) -> Result<Dynamic> {
    let path = call.get::<String>("path")?;
    write(call, |rows| rhaisin_formats::write_json(&call.library.context, rows, &path))
}

fn write(call: &Call, writer: impl FnOnce(Columns) -> Result<()>) -> Result<Dynamic> {
    let (rows, keys_matter) = match contents_of(call.dynamic("data"))? {
        Some(contents) => (contents.rows, !contents.numbered),
        None => (numbered(call, "data", BLOCK_ROWS)?, false),
    };
    let include_key = call.get::<Option<bool>>("include_key")?.unwrap_or(keys_matter);
    let to_column = move |batch: Batch| if include_key { with_keys(&batch) } else { batch.values };
    writer(&|| Box::new(rows.batches().map(move |batch| batch.map(to_column))))?;
    Ok(Dynamic::UNIT)
}

fn with_keys(batch: &Batch) -> Column {
    if let Some((shape, fields)) = batch.values.as_fields() {
        let fields = std::iter::once(&batch.keys).chain(fields).cloned().collect();
        return Column::from_fields(keyed_shape(shape), fields);
    }
    let plain: Shape = ["key", "value"].into_iter().collect();
    let row = |(key, value): (Value, Value)| match value {
        Value::Record(record) => {
            let values = std::iter::once(key).chain(record.values().iter().cloned());
            Record::new(keyed_shape(record.shape()), values).into()
        }
        other => Value::from(Record::new(plain.clone(), [key, other])),
    };
    batch.keys.iter().zip(batch.values.iter()).map(row).collect()
}

/// The key's column gives way to a field of the same name.
fn keyed_shape(shape: &Shape) -> Shape {
    let mut name = Text::from("key");
    while shape.contains(&name) {
        name.push('_');
    }
    std::iter::once(name).chain(shape.names().cloned()).collect()
}
