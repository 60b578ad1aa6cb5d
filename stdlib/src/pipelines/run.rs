//! `run`: a script's values as inputs, and the result as `Rows` or a file.

use rhai::{Dynamic, FnPtr};
use rhaisin_formats::{CsvOptions, Output, Sink, Source, read_json, read_parquet};
use rhaisin_pipeline::{Input, Series};
use rhaisin_table::{BLOCK_BYTES, BLOCK_ROWS};
use rhaisin_value::{Cause, Column, ColumnBuilder, Error, Result};

use super::Graph;
use crate::files::{Format, Reader, Writer};
use crate::registry::{Call, invalid};
use crate::rows::{Held, Rows};
use crate::tables::numbered;
use crate::{Function, Group, Handle};

pub(super) fn function() -> Function {
    Function::new(Group::Steps, "run", run)
        .takes(&["inputs"])
        .option("output", "()", "A file to write the rows to, in place of returning them.")
        .gives(Handle::Rows)
        .summary("Runs the graph, and gives its `Rows`.")
        .details(
            "`inputs` maps each name to an array, a table (its values), `Rows`, a path, or a closure that
            is called until it returns `()`. A graph with one input also takes that alone. A file that ends in `.csv`,
            `.tsv` or `.parquet` has that format, and any other is JSON.",
        )
        .example(
            "Graph(\"t\").run(#{t: [#{n: 1}]}, #{output: \"t.csv\"});\nGraph(\"t\").run(\"t.csv\")",
            "[#{n: 1}]",
        )
}

fn run(call: &Call) -> Result<Dynamic> {
    let (plan, scratch) =
        (call.receiver::<Graph>()?.compile(call)?, call.library.catalog.scratch());
    let (names, inputs) = (plan.input_names().collect::<Vec<_>>(), call.dynamic("inputs"));
    let map = inputs.as_map_ref().ok();
    let given = |name: &str| match &map {
        Some(map) => map.get(name).ok_or_else(|| missing(name, &names, map)),
        None if names.len() == 1 => Ok(inputs),
        None => Err(Error::new(format!("the graph has the inputs {}", quoted(&names)))
            .with_help(format!("give them in a map: `#{{{}: ..}}`", names.join(": .., ")))),
    };
    // Every input is checked before any step runs.
    names.iter().try_for_each(|name| Given::of(call, name, given(name)?).map(drop))?;
    let open = |name: &str| Given::of(call, name, given(name)?)?.open(call, name);

    let Some(path) = call.get::<Option<String>>("output")? else {
        return Ok(Dynamic::from(Rows::new(Held::Values(plan.run(scratch, &open)?), 0)));
    };
    let (format, mut file) = (Format::of(&path), Output::create(&path)?);
    if scratch.cluster().is_some() {
        let (writer, rows) =
            (Writer { path, format, include_key: false }, plan.run(scratch, &open)?);
        return writer.write(scratch, rows.blocks()).map(Dynamic::from);
    }
    let mut write =
        |rows: Series| format.write(scratch.context(), &|| Box::new(rows.columns()), &mut file);
    match format {
        Format::Json => plan.stream(scratch, &open, write)?,
        // These start with their columns, which only the last row settles.
        Format::Csv(_) | Format::Parquet => write(plan.run(scratch, &open)?)?,
    }
    file.commit().map(Dynamic::from)
}

fn missing(name: &str, needed: &[&str], given: &rhai::Map) -> Error {
    let given: Vec<&str> = given.keys().map(|key| key.as_str()).collect();
    let given = if given.is_empty() { "none".to_owned() } else { quoted(&given) };
    Error::new(format!("the input {name:?} is missing"))
        .with_help(format!("the graph reads {}, and `run` was given {given}", quoted(needed)))
}

fn quoted(names: &[&str]) -> String {
    names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
}

enum Given<'a> {
    Rows(Rows),
    Files(Source, Format),
    Generator(FnPtr),
    Items(&'a Dynamic),
}

impl<'a> Given<'a> {
    fn of(call: &Call, name: &str, value: &'a Dynamic) -> Result<Self> {
        if let Some(rows) = Rows::of(value)? {
            Ok(Self::Rows(rows))
        } else if let Ok(path) = value.as_immutable_string_ref() {
            let source = Source::new(&path, None)?;
            let format = Format::of(&source.paths()[0]);
            Ok(Self::Files(source, format))
        } else if let Some(pointer) = value.read_lock::<FnPtr>() {
            Ok(Self::Generator(pointer.clone()))
        } else if value.is_array()
            || value.is::<std::ops::Range<i64>>()
            || value.is::<std::ops::RangeInclusive<i64>>()
        {
            Ok(Self::Items(value))
        } else {
            Err(invalid(
                call.library,
                &format!("the input {name:?}"),
                "an array, a table, `Rows`, a path or a closure",
                value,
            ))
        }
    }

    fn open(self, call: &'a Call, name: &str) -> Result<Input<'a>> {
        let (scratch, context) = (call.library.catalog.scratch(), &call.library.context);
        let run = match self {
            Self::Rows(rows) => return Ok(Input::Series(rows.values())),
            Self::Generator(pointer) => {
                return Ok(Input::Stream(Box::new(move |emit| generate(call, &pointer, emit))));
            }
            Self::Items(items) => numbered(call, name, items, BLOCK_ROWS)
                .map_err(|e| e.within(format_args!("the input {name:?}")))?,
            // The types of its columns are known only at its end.
            Self::Files(source, Format::Csv(_)) => {
                Reader::Csv(CsvOptions::default()).load(scratch, &source)?
            }
            Self::Files(source, format) if scratch.cluster().is_some() => {
                if format == Format::Parquet { Reader::Parquet } else { Reader::Json }
                    .load(scratch, &source)?
            }
            Self::Files(source, format) => {
                let read = if format == Format::Parquet { read_parquet } else { read_json };
                return Ok(Input::Stream(Box::new(move |emit| {
                    read(context, &source, &mut Stream(emit))
                })));
            }
        };
        Ok(Input::Series(Series::of_values(&run)))
    }
}

/// Passes the first rows on in small numbers, as a `limit` may need no more.
fn generate(
    call: &Call,
    generator: &FnPtr,
    emit: &mut dyn FnMut(Column) -> Result<()>,
) -> Result<()> {
    let (mut edge, mut rows, mut enough) = (call.library.host.edge(), ColumnBuilder::default(), 1);
    loop {
        let row =
            generator.call_raw(call.rhai, None, []).map_err(|error| Cause::Script(error).into());
        let is_last = row.as_ref().is_ok_and(Dynamic::is_unit);
        let pushed =
            if is_last { Ok(()) } else { row.and_then(|row| rows.push_checked(edge.value(&row)?)) };
        if is_last || pushed.is_err() {
            return emit(rows.finish()).and(pushed);
        } else if rows.len() == enough || rows.heap_bytes() > BLOCK_BYTES {
            emit(std::mem::take(&mut rows).finish())?;
            enough = BLOCK_ROWS.min(2 * enough);
        }
    }
}

struct Stream<'a>(&'a mut dyn FnMut(Column) -> Result<()>);

impl Sink for Stream<'_> {
    fn push(&mut self, rows: Column) -> Result<()> {
        self.0(rows)
    }
}
