//! The functions that write rows to a file.

use rhai::Dynamic;
use rhaisin_exec::operators::FileSink;
use rhaisin_exec::{Needs, Pipeline};
use rhaisin_formats::OutputFormat as Format;
use rhaisin_value::BLOCK_ROWS;
use rhaisin_value::Result;

use super::delimiter;
use crate::registry::Call;
use crate::rows::{Held, Rows};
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
        Function::new(Group::Files, "write_json", |call| write(call, Format::Json))
            .takes(&["data", "path"])
            .options([INCLUDE_KEY])
            .summary("Writes a table, `Rows` or an array as JSON Lines.")
            .details("The file is replaced atomically, and compressed if it ends in `.gz`.")
            .example(
                "write_json(parallelize(#{a: 1}, #{include_key: true}), \"out.jsonl\");\nread_json(\"out.jsonl\").get(0)",
                r#"#{key: "a", value: 1}"#),
Function::new(Group::Files, "write_parquet", |call| write(call, Format::Parquet)).takes(&["data", "path"]).options([INCLUDE_KEY])
.summary("Writes a table, `Rows` or an array as Parquet.")
.details("The file is replaced atomically. The values of a column must have one type, or be `()`.")
.example("write_parquet([#{a: 1}, #{b: true}], \"out.parquet\");\nread_parquet(\"out.parquet\").get(0)", "#{a: 1, b: ()}"),
    ]
}

fn write_csv(call: &Call) -> Result<Dynamic> {
    let is_tabbed = Format::of(call.get::<String>("path")?) == Format::Csv(b'\t');
    write(call, Format::Csv(delimiter(call)?.unwrap_or(if is_tabbed { b'\t' } else { b',' })))
}

fn write(call: &Call, format: Format) -> Result<Dynamic> {
    let data = call.dynamic("data");
    let (rows, keys_matter) = match Rows::of(data)? {
        Some(Held::Pairs(contents)) => (contents.rows.clone(), !contents.numbered),
        _ => (numbered(call, "data", data, BLOCK_ROWS)?, false),
    };
    let include_key = call.get::<Option<bool>>("include_key")?.unwrap_or(keys_matter);
    let file = FileSink { path: call.get("path")?, format, include_key };
    call.library.executor.backend().write(&Pipeline::of(rows, Needs::ALL), &file).map(Dynamic::from)
}
