//! The functions that read files into tables.

use rhai::Dynamic;
use rhaisin_exec::{Input, NewKeys, Operator, Plan, Query};
use rhaisin_formats::{ColumnType, CsvOptions, Decimal, Files, InputFormat, Pushdown, Source};
use rhaisin_store::{Contents, Partitions, Run};
use rhaisin_value::{Error, Result};

use super::delimiter;
use crate::registry::{Call, Options};
use crate::{Function, Group, Handle, Parameter};

const KEY: Parameter =
    Parameter::new("key", "()", "A column whose values are the keys. Otherwise rows count from 0.");
const ENCODING: Parameter = Parameter::new(
    "encoding",
    "()",
    "Such as \"windows-1252\". Without it the text is UTF-8, or what its byte-order mark says.",
);
const PARTITION: Parameter = Parameter::new("partition", "1", "How many partitions the table has.");

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::Files, "read_csv", read_csv)
            .takes(&["path"])
            .options([KEY])
            .option("delimiter", "()", "One character. A comma, semicolon, tab or bar is recognised.")
            .option("header", "()", "Whether the first row names the columns.")
            .option("skip", "()", "How many lines lie above the header.")
            .options([ENCODING])
            .option("types", "()", "A map from columns to \"int\", \"float\", \"bool\" or \"string\".")
            .option("nulls", "()", "Cells that mean `()` in any column, such as `[\"-\"]`.")
            .option("decimal", "()", "What starts a fraction: \".\" or \",\".")
            .options([PARTITION])
            .gives(Handle::Table).summary("Reads CSV into a table of maps.")
            .details(
                "The path may be a glob, and a file may end in `.gz`. A column has one type, judged
                on the whole file. An empty cell is `()`, and so are `NA`, `N/A` and `null` among
                numbers. `007` stays text.",
            )
            .example(
                "write_csv([#{city: \"Oslo\", rain: 763}], \"rain.csv\");\nread_csv(\"rain.csv\", #{key: \"city\"}).get(\"Oslo\").rain",
                "763",
            ),
        Function::new(Group::Files, "read_json", read_json)
            .takes(&["path"])
            .options([KEY, ENCODING, PARTITION])
            .gives(Handle::Table).summary("Reads a JSON array, or JSON Lines, into a table.")
            .details("The path may be a glob, and a file may end in `.gz`.")
            .example("write_json([#{a: [1, 2]}], \"a.jsonl\");\nread_json(\"a.jsonl\").get(0)", "#{a: [1, 2]}"),
        Function::new(Group::Files, "read_parquet", read_parquet).takes(&["path"]).options([KEY, PARTITION]).gives(Handle::Table)
.summary("Reads Parquet into a table of maps.")
.details("The path may be a glob. Lists become arrays, structs maps, and dates ISO 8601 text.")
.example("write_parquet([#{a: [1, 2]}], \"a.parquet\");\nread_parquet(\"a.parquet\").get(0)", "#{a: [1, 2]}"),
Function::new(Group::Files, "read_lines", read_lines)
            .takes(&["path"])
            .options([ENCODING, PARTITION])
            .gives(Handle::Table).summary("Reads a text file into a table of its lines.")
            .details("The path may be a glob, and a file may end in `.gz`.")
            .example("write_json([1, 2], \"n.txt\");\nread_lines(\"n.txt\").collect()", r#"[[0, "1"], [1, "2"]]"#),
    ]
}

fn read_csv(call: &Call) -> Result<Dynamic> {
    let types = call.get::<Option<Options>>("types")?.unwrap_or_default().into_iter();
    let options = CsvOptions {
        delimiter: delimiter(call)?,
        header: call.get("header")?,
        skip: call.get("skip")?,
        decimal: call.get::<Option<String>>("decimal")?.map(|sign| decimal(&sign)).transpose()?,
        types: types.map(|(name, kind)| Ok((name, column_type(&kind)?))).collect::<Result<_>>()?,
        nulls: call.get::<Option<_>>("nulls")?.unwrap_or_default(),
    };
    read(call, "csv", call.get("key")?, call.get("encoding")?, InputFormat::Csv(options))
}

fn read_json(call: &Call) -> Result<Dynamic> {
    read(call, "json", call.get("key")?, call.get("encoding")?, InputFormat::Json)
}

fn read_parquet(call: &Call) -> Result<Dynamic> {
    read(call, "parquet", call.get("key")?, None, InputFormat::Parquet)
}

fn read_lines(call: &Call) -> Result<Dynamic> {
    read(call, "lines", None, call.get("encoding")?, InputFormat::Lines)
}

fn decimal(sign: &str) -> Result<Decimal> {
    match sign {
        "." => Ok(Decimal::Point),
        "," => Ok(Decimal::Comma),
        _ => Err(Error::new(format!("`decimal` must be \".\" or \",\", but is {sign:?}"))),
    }
}

fn column_type(name: &str) -> Result<ColumnType> {
    match name.to_lowercase().as_str() {
        "int" | "integer" | "i64" => Ok(ColumnType::Int),
        "float" | "f64" => Ok(ColumnType::Float),
        "bool" | "boolean" => Ok(ColumnType::Bool),
        "string" | "str" | "text" => Ok(ColumnType::Text),
        _ => Err(Error::new(format!("there is no column type {name:?}"))
            .with_help("the types are \"int\", \"float\", \"bool\" and \"string\"")),
    }
}

fn read(
    call: &Call,
    origin: &str,
    key: Option<String>,
    encoding: Option<String>,
    format: InputFormat,
) -> Result<Dynamic> {
    let (catalog, partitions) = (&call.library.catalog, Partitions::new(call.get("partition")?)?);

    let source = Source::new(&call.get::<String>("path")?, encoding.as_deref())?;
    let (executor, files) = (&call.library.executor, Files::new(source, format));
    let blocks = executor.backend().read(&files, Pushdown::default())?;
    let rows = match &key {
        None => catalog.scratch().number(blocks)?,
        Some(column) => {
            let mut plan = Plan::default();
            let input = plan.push(Operator::Input(String::new()), Vec::new());
            plan.push(
                Operator::Rekey { keys: NewKeys::Field(column.into()), reduce: None },
                vec![input],
            );
            let query =
                Query { executor, plan: &plan, inputs: vec![Input::Rows(Run::new(blocks))] };
            catalog
                .scratch()
                .coalesce(query.rows().map_err(|error| error.within(&files.source))?)?
        }
    };
    let contents = Contents { rows, partitions, numbered: key.is_none() };
    Ok(Dynamic::from(catalog.create_unnamed(origin, &catalog.job_id(), contents)?))
}
