//! The functions that read files into tables.

use rhai::Dynamic;
use rhaisin_formats::{ColumnType, CsvOptions, Decimal, Files, InputFormat, Pushdown, Source};
use rhaisin_store::{Partitions, Run};
use rhaisin_value::{Error, Result, Value};

use super::delimiter;
use crate::registry::{Call, Options};
use crate::rows::{Held, Made, Relation, Rows};
use crate::tables::table_of;
use crate::{Function, Group, Handle, Parameter};

const KEY: Parameter =
    Parameter::new("key", "()", "A column whose values are the keys. Otherwise rows count from 0.");
const ENCODING: Parameter = Parameter::new(
    "encoding",
    "()",
    "Such as \"windows-1252\". Without it the text is UTF-8, or what its byte-order mark says.",
);
const PARTITION: Parameter = Parameter::new("partition", "1", "How many partitions the table has.");

const CSV: [Parameter; 7] = [
    Parameter::new(
        "delimiter",
        "()",
        "One character. A comma, semicolon, tab or bar is recognised.",
    ),
    Parameter::new("header", "()", "Whether the first row names the columns."),
    Parameter::new("skip", "()", "How many lines lie above the header."),
    ENCODING,
    Parameter::new(
        "types",
        "()",
        "A map from columns to \"int\", \"float\", \"bool\" or \"string\".",
    ),
    Parameter::new("nulls", "()", "Cells that mean `()` in any column, such as `[\"-\"]`."),
    Parameter::new("decimal", "()", "What starts a fraction: \".\" or \",\"."),
];

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::Files, "read", read_rows)
            .takes(&["path"])
            .option("format", "()", "\"csv\", \"json\", \"parquet\" or \"lines\". Without it, the file's name tells.")
            .options(CSV)
            .gives(Handle::Rows)
            .summary("Reads a file, or those of a glob, as `Rows`.")
            .details(
                "Of Parquet, only the columns and row groups that are used are decoded, and it is an error
                if the file has changed by then. The options after `format` are those of `read_csv`.",
            )
            .example("write_parquet([#{a: 1}, #{a: 5}], \"a.parquet\");\nread(\"a.parquet\").mean(\"a\")", "3.0"),
        Function::new(Group::Files, "read_csv", read_csv)
            .takes(&["path"])
            .options([KEY])
            .options(CSV)
            .options([PARTITION])
            .gives(Handle::Table)
            .summary("Reads CSV into a table of maps.")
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
            .gives(Handle::Table)
            .summary("Reads a JSON array, or JSON Lines, into a table.")
            .details("The path may be a glob, and a file may end in `.gz`.")
            .example("write_json([#{a: [1, 2]}], \"a.jsonl\");\nread_json(\"a.jsonl\").get(0)", "#{a: [1, 2]}"),
        Function::new(Group::Files, "read_parquet", read_parquet)
            .takes(&["path"])
            .options([KEY, PARTITION])
            .gives(Handle::Table)
            .summary("Reads Parquet into a table of maps.")
            .details("The path may be a glob. Lists become arrays, structs maps, and dates ISO 8601 text.")
            .example("write_parquet([#{a: [1, 2]}], \"a.parquet\");\nread_parquet(\"a.parquet\").get(0)", "#{a: [1, 2]}"),
        Function::new(Group::Files, "read_lines", read_lines)
            .takes(&["path"])
            .options([ENCODING, PARTITION])
            .gives(Handle::Table)
            .summary("Reads a text file into a table of its lines.")
            .details("The path may be a glob, and a file may end in `.gz`.")
            .example("write_json([1, 2], \"n.txt\");\nread_lines(\"n.txt\").collect()", r#"[[0, "1"], [1, "2"]]"#),
    ]
}

fn read_rows(call: &Call) -> Result<Dynamic> {
    let source = source(call, call.get("encoding")?)?;
    let formats = [
        ("csv", "csv"),
        ("tsv", "csv"),
        ("json", "json"),
        ("jsonl", "json"),
        ("parquet", "parquet"),
        ("lines", "lines"),
    ];
    let path = source.paths()[0].to_string_lossy().to_lowercase();
    let extension = path.trim_end_matches(".gz").rsplit('.').next().unwrap_or_default();
    let format = match call.choice("format", &formats)?.unwrap_or(extension) {
        "csv" | "tsv" | "tab" | "psv" | "txt" => InputFormat::Csv(csv_options(call)?),
        "json" | "jsonl" | "ndjson" => InputFormat::Json,
        "parquet" | "pq" => InputFormat::Parquet,
        "lines" => InputFormat::Lines,
        _ => {
            return Err(Error::new(format!("the name of {:?} does not tell its format", source.to_string()))
                .with_help("give it, as in `#{format: \"csv\"}`; the others are \"json\", \"parquet\" and \"lines\""));
        }
    };
    let is_given =
        |option: &&Parameter| option.name != "encoding" && !call.dynamic(option.name).is_unit();
    if let Some(option) =
        CSV.iter().find(is_given).filter(|_| !matches!(format, InputFormat::Csv(_)))
    {
        return Err(Error::new(format!(
            "`{}` is an option for CSV, and {:?} is not that",
            option.name,
            source.to_string()
        )));
    }
    let files = Files::new(source, format);
    if let Some(layout) = files.layout()? {
        return Ok(Dynamic::from(Rows::planned(call.library, Relation::of_files(files, layout)?)));
    }
    let rows = Run::new(call.library.executor.backend().read(&files, Pushdown::default())?);
    if rows.is_empty() {
        let example = files.survey.names().into_iter().map(|name| (name, Value::Unit)).collect();
        let made = Made { example: Some(example), ..Made::of(Held::Values(rows)) };
        return Ok(Dynamic::from(Rows::made(made)));
    }
    let relation = Relation::of(call.library, &Held::Values(rows))?;
    relation.run(call.library).map(|made| Dynamic::from(Rows::made(made)))
}

fn read_csv(call: &Call) -> Result<Dynamic> {
    read(call, "csv", call.get("key")?, call.get("encoding")?, InputFormat::Csv(csv_options(call)?))
}

fn csv_options(call: &Call) -> Result<CsvOptions> {
    let types = call.get::<Option<Options>>("types")?.unwrap_or_default().into_iter();
    Ok(CsvOptions {
        delimiter: delimiter(call)?,
        header: call.get("header")?,
        skip: call.get("skip")?,
        decimal: call.get::<Option<String>>("decimal")?.map(|sign| decimal(&sign)).transpose()?,
        types: types.map(|(name, kind)| Ok((name, column_type(&kind)?))).collect::<Result<_>>()?,
        nulls: call.get::<Option<_>>("nulls")?.unwrap_or_default(),
    })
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
    let (partitions, files) =
        (Partitions::new(call.get("partition")?)?, Files::new(source(call, encoding)?, format));
    let blocks = call.library.executor.backend().read(&files, Pushdown::default())?;
    table_of(call, origin, blocks, key.as_deref(), partitions)
        .map_err(|error| error.within(&files.source))
}

fn source(call: &Call, encoding: Option<String>) -> Result<Source> {
    Source::new(&call.get::<String>("path")?, encoding.as_deref())
}
