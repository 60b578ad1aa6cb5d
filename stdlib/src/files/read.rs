//! The functions that read files.

use rhai::Dynamic;
use rhaisin_exec::MIN_STREAMED_BYTES;
use rhaisin_formats::{Files, Format, Pushdown};
use rhaisin_store::{Partitions, Run};
use rhaisin_value::{Result, Value};

use super::options::{
    self, ANY_FORMAT, CSV, ENCODING, FIELD, MORE_CSV, NULLS, OTHER_FORMATS, TYPES,
};
use crate::registry::Call;
use crate::rows::{Held, Made, Relation, Rows};
use crate::tables::{Deferred, may_defer, table_of};
use crate::{Function, Group, Handle, Library, Parameter};

const KEY: Parameter =
    Parameter::new("key", "()", "A column whose values are the keys. Otherwise rows count from 0.");
const PARTITION: Parameter = Parameter::new("partition", "1", "How many partitions the table has.");

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::Files, "read", read)
            .takes(&["path"])
            .option(
                "format",
                "()",
                "\"csv\", \"tsv\", \"json\", \"jsonl\", \"parquet\", \"arrow\", \"xlsx\", \"xls\", \"ods\", \"sqlite\" or
                \"lines\". Without it, the file's name tells, or else its bytes.",
            )
            .options(CSV)
            .options(MORE_CSV)
            .options(OTHER_FORMATS)
            .options(ANY_FORMAT)
            .gives(Handle::Rows)
            .summary("Reads a file as `Rows`.")
            .details(
                "The path may be a glob, a folder, a URL, an `s3://` path, `\"-\"` for standard input, or an array of them, and a file
                may be compressed. A column of dates in any one spelling becomes dates. Of Parquet and Arrow, only what
                is used is decoded, and it is an error if the file has changed by then.",
            )
            .example("write([#{a: 1}, #{a: 5}], \"a.parquet\");\nread(\"a.parquet\").mean(\"a\")", "3.0"),
        Function::new(Group::Files, "read_csv", |call| read_table(call, "csv", Format::Csv(b',')))
            .takes(&["path"])
            .options([KEY])
            .options(CSV)
            .options([PARTITION])
            .options(MORE_CSV)
            .options(ANY_FORMAT)
            .gives(Handle::Table)
            .summary("Reads CSV into a table of maps.")
            .details("The path is as for `read`. Dates stay as they are spelled, and `NA` is `()` only among numbers.")
            .example(
                "write_csv([#{city: \"Oslo\", rain: 763}], \"rain.csv\");\nread_csv(\"rain.csv\", #{key: \"city\"}).get(\"Oslo\").rain",
                "763",
            ),
        Function::new(Group::Files, "read_json", |call| read_table(call, "json", Format::Json))
            .takes(&["path"])
            .options([KEY, ENCODING, PARTITION, TYPES, NULLS, FIELD])
            .options(ANY_FORMAT)
            .gives(Handle::Table)
            .summary("Reads a JSON array, or JSON Lines, into a table.")
            .details("The path is as for `read`. Without `field`, an object is one row.")
            .example("write_json([#{a: [1, 2]}], \"a.jsonl\");\nread_json(\"a.jsonl\").get(0)", "#{a: [1, 2]}"),
        Function::new(Group::Files, "read_parquet", |call| read_table(call, "parquet", Format::Parquet))
            .takes(&["path"])
            .options([KEY, PARTITION, TYPES, NULLS])
            .options(ANY_FORMAT)
            .gives(Handle::Table)
            .summary("Reads Parquet into a table of maps.")
            .details("The path is as for `read`. Lists become arrays, structs maps, and dates ISO 8601 text.")
            .example("write_parquet([#{a: [1, 2]}], \"a.parquet\");\nread_parquet(\"a.parquet\").get(0)", "#{a: [1, 2]}"),
        Function::new(Group::Files, "read_lines", |call| read_table(call, "lines", Format::Lines))
            .takes(&["path"])
            .options([ENCODING, PARTITION])
            .options(ANY_FORMAT)
            .gives(Handle::Table)
            .summary("Reads a text file into a table of its lines.")
            .details("The path is as for `read`.")
            .example("write_json([1, 2], \"n.txt\");\nread_lines(\"n.txt\").collect()", r#"[[0, "1"], [1, "2"]]"#),
    ]
}

fn read(call: &Call) -> Result<Dynamic> {
    let (library, options, format) =
        (call.library, options::read_options(call, true)?, options::format(call)?);
    let source = options::source(call, true)?;
    let format = format.map_or_else(|| source.format(), Ok)?;
    options::check_options(call, format)?;
    let files = Files::open(&library.context, source, format, options)?;
    if let Some(layout) =
        files.layout().filter(|layout| layout.1 != Some(0) && !files.guesses_types())
    {
        return Ok(Dynamic::from(Rows::planned(library, Relation::of_files(files, layout)?)));
    }
    let rows = all_rows(call.library, &files)?;
    if rows.is_empty() {
        let example = files
            .names()
            .names()
            .map(|name| {
                (
                    name.clone(),
                    rows.schema().get(name).map_or(Value::Unit, rhaisin_formats::example),
                )
            })
            .collect();
        return Ok(Dynamic::from(Rows::made(Made {
            example: Some(example),
            ..Made::of(Held::Values(rows))
        })));
    }
    Relation::of(library, &Held::Values(rows))?
        .run(library)
        .map(|made| Dynamic::from(Rows::made(made)))
}

fn read_table(call: &Call, origin: &'static str, format: Format) -> Result<Dynamic> {
    let (key, partitions) =
        (options::given::<String>(call, "key")?, Partitions::new(call.get("partition")?)?);
    let (options, source) = (options::read_options(call, false)?, options::source(call, false)?);
    // A chain skips the columns that it does not read, and each given type must be checked.
    let may_stream = key.is_none() && options.types.is_empty() && may_defer(call);
    let files = Files::open(&call.library.context, source, format, options)?;
    if may_stream && files.source.bytes() >= MIN_STREAMED_BYTES && !files.guesses_types() {
        return Ok(Dynamic::from(Deferred::reading(call, origin, files, partitions)));
    }
    table_of(call, origin, &all_rows(call.library, &files)?, key.as_deref(), partitions)
        .map_err(|error| error.within(&files.source))
}

pub(crate) fn all_rows(library: &Library, files: &Files) -> Result<Run> {
    let blocks = library.executor.backend().read(files, Pushdown::default())?;
    Ok(Run::new(blocks).with_schema(files.schema()))
}
