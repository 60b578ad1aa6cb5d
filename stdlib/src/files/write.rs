//! The functions that write rows to a file.

use rhai::Dynamic;
use rhaisin_exec::operators::FileSink;
use rhaisin_exec::{Needs, Operator, Order, Pipeline};
use rhaisin_formats::{Format, Writer, ending, schema_of};
use rhaisin_store::Run;
use rhaisin_value::{BLOCK_ROWS, Column, Error, Result, Schema, Text};

use super::options::{self, given};
use crate::registry::{Argument, Call};
use crate::rows::{Held, Relation, Rows};
use crate::tables::numbered;
use crate::{Function, Group, Parameter};

const DELIMITER: Parameter =
    Parameter::new("delimiter", "()", "A comma, or a tab if the path ends in `.tsv`.");
const INCLUDE_KEY: Parameter = Parameter::new(
    "include_key",
    "()",
    "Whether the keys of a table or of `Rows` are written, as a first column `key`. Unless this is
    given, they are written if they are more than row numbers.",
);
const ESCAPE_FORMULAS: Parameter = Parameter::new(
    "escape_formulas",
    "()",
    "Whether text in CSV that a spreadsheet would run as a formula gets a `'` before it. Unless this is
    given, such text gets a note.",
);

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::Files, "write", write)
            .takes(&["data", "path"])
            .option(
                "format",
                "()",
                "\"csv\", \"tsv\", \"json\", \"jsonl\", \"parquet\", \"arrow\", \"arrows\" for a stream, or \"xlsx\". Without
                it, the file's name tells.",
            )
            .option("partition_by", "()", "One column or several. The path is then a folder, with one for each value within it.")
            .option("sheet", "()", "The name of the sheet in xlsx.")
            .options([DELIMITER, INCLUDE_KEY, ESCAPE_FORMULAS])
            .summary("Writes `Rows`, a table or an array to a file.")
            .details(
                "The file is replaced atomically, and compressed if it ends in `.gz`, `.zst`, `.bz2`, `.xz` or `.zip`.
                Parquet and Arrow get the types back that the columns were read with. A path that ends in `/` is a folder,
                of Parquet unless `format` says otherwise, to which all of a cluster's tasks write at once. The path may
                start with `s3://`.",
            )
            .example("write([#{day: \"2024-01-31\", n: 1}], \"out.xlsx\");\nread(\"out.xlsx\").schema()", r#"#{day: "date", n: "i64"}"#),
        Function::new(Group::Files, "write_csv", write_csv)
            .takes(&["data", "path"])
            .options([DELIMITER, INCLUDE_KEY, ESCAPE_FORMULAS])
            .summary("Writes a table, `Rows` or an array as CSV, whatever the file's name.")
            .details("Arrays and maps in cells are written as JSON.")
            .example(
                "write_csv([#{n: 1, name: \"a, b\"}], \"out.csv\");\nread_lines(\"out.csv\").get(1)",
                r#""1,\"a, b\"""#,
            ),
        Function::new(Group::Files, "write_json", |call| write_with(call, Writer::new(Format::JsonLines)))
            .takes(&["data", "path"])
            .options([INCLUDE_KEY])
            .summary("Writes a table, `Rows` or an array as JSON Lines, whatever the file's name.")
            .details("NaN and the infinities become `null`.")
            .example(
                "write_json(parallelize(#{a: 1}, #{include_key: true}), \"out.jsonl\");\nread_json(\"out.jsonl\").get(0)",
                r#"#{key: "a", value: 1}"#,
            ),
        Function::new(Group::Files, "write_parquet", |call| write_with(call, Writer::new(Format::Parquet)))
            .takes(&["data", "path"])
            .options([INCLUDE_KEY])
            .summary("Writes a table, `Rows` or an array as Parquet, whatever the file's name.")
            .details("The values of a column must have one type, or be `()`.")
            .example("write_parquet([#{a: 1}, #{b: true}], \"out.parquet\");\nread_parquet(\"out.parquet\").get(0)", "#{a: 1, b: ()}"),
    ]
}

fn write(call: &Call) -> Result<Dynamic> {
    let path = call.get::<String>("path")?;
    let is_folder = path.ends_with('/') || !call.dynamic("partition_by").is_unit();
    let usual = match &*ending(path.as_ref()) {
        "txt" => Some(Format::Csv(b',')),
        "" if is_folder => Some(Format::Parquet),
        named => Format::named(named),
    };
    let format = options::format(call)?.or(usual).ok_or_else(|| {
        Error::new(format!("the name {path:?} does not tell a format"))
            .with_help("end it in `.csv`, `.json`, `.jsonl`, `.parquet`, `.arrow` or `.xlsx`, or pass such as `#{format: \"csv\"}`")
    })?;
    options::check_options(call, format)?;
    write_with(call, Writer { interprets: true, sheet: call.get("sheet")?, ..Writer::new(format) })
}

fn write_csv(call: &Call) -> Result<Dynamic> {
    let is_tabbed = ending(call.get::<String>("path")?.as_ref()) == "tsv";
    write_with(call, Writer::new(Format::Csv(if is_tabbed { b'\t' } else { b',' })))
}

fn write_with(call: &Call, mut writer: Writer) -> Result<Dynamic> {
    writer.check()?;
    writer.format = options::character(call, "delimiter")?.map_or(writer.format, Format::Csv);
    writer.escapes_formulas = given(call, "escape_formulas")?;
    let (library, data) = (call.library, call.dynamic("data"));
    let held = match Rows::of(data)? {
        Some(held) => held,
        None => Held::Values(numbered(call, "data", data, BLOCK_ROWS)?),
    };
    let keys_matter = matches!(&held, Held::Pairs(contents) if !contents.numbered);
    let mut file = FileSink::new(call.get("path")?, writer);
    file.include_key = call.get::<Option<bool>>("include_key")?.unwrap_or(keys_matter);
    file.writer.schema = held.run().schema().clone();
    let mut rows = match &held {
        Held::Values(rows) if file.include_key => {
            library.catalog.scratch().number(rows.blocks().to_vec())?
        }
        _ => held.run().clone(),
    };
    if let Some(given) = Rows::read(data).filter(|_| rows.is_empty()) {
        file.writer.schema = schema_of_empty(call, &given, &file.writer)?;
    }
    if call.declares("partition_by") && !call.dynamic("partition_by").is_unit() {
        file.partition_by = call.some_columns("partition_by")?;
        rows = sorted(call, rows, std::mem::take(&mut file.include_key), &file.partition_by)?;
    }
    let note = library.executor.backend().write(&Pipeline::of(rows, Needs::ALL), &file)?;
    note.inspect(|note| library.context.notice(&format!("{}: {note}", file.path)));
    Ok(Dynamic::UNIT)
}

/// A row of their types stands in for the rows that there are not.
fn schema_of_empty(call: &Call, rows: &Rows, writer: &Writer) -> Result<Schema> {
    let Some(example) = rows.force()?.example.clone() else { return Ok(writer.schema.clone()) };
    let row = Column::from_iter([example.into()]);
    let mut schema =
        schema_of(&call.library.context, &|| Box::new([Ok(row.clone())].into_iter()), writer)
            .unwrap_or_default();
    schema.extend(writer.schema.clone());
    Ok(schema)
}

fn sorted(call: &Call, rows: Run, with_keys: bool, columns: &[Text]) -> Result<Run> {
    if rows.is_empty() {
        return Ok(rows);
    }
    let relation = Relation::of_run(call.library, &rows, with_keys)?;
    relation.require(columns)?;
    if relation.names.as_ref().is_some_and(|names| names.len() == columns.len()) {
        return Err(Error::new(
            "`partition_by` names every column, which leaves none for the files",
        ));
    }
    let order =
        Order { columns: columns.to_vec(), reversed: vec![false; columns.len()], nulls_last: true };
    Ok(relation.then(&Operator::Sort(order), None, None)?.run(call.library)?.held.run().clone())
}
