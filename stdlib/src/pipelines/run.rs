//! `run`: a script's values as inputs, and the result as `Rows` or a file.

use std::cell::RefCell;

use rhai::{Dynamic, FnPtr};
use rhaisin_exec::operators::FileSink;
use rhaisin_exec::{Input, Query};
use rhaisin_formats::{Access, Files, Format, Output, ReadOptions, Source, Writer};
use rhaisin_store::Run;
use rhaisin_value::{BLOCK_BYTES, BLOCK_ROWS, Cause, Column, ColumnBuilder, Error, Result, quoted};

use super::Graph;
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
            is called until it returns `()`. A graph with one input also takes that alone. A file has the
            format that its name tells, as for `read`, and otherwise is JSON.",
        )
        .example(
            "Graph(\"t\").run(#{t: [#{n: 1}]}, #{output: \"t.csv\"});\nGraph(\"t\").run(\"t.csv\")",
            "[#{n: 1}]",
        )
}

fn run(call: &Call) -> Result<Dynamic> {
    let plan = call.receiver::<Graph>()?.compile(call)?;
    let (names, inputs) = (plan.input_names().collect::<Vec<_>>(), call.dynamic("inputs"));
    let map = inputs.as_map_ref().ok();
    let given = |name: &str| match &map {
        Some(map) => map.get(name).ok_or_else(|| missing(name, &names, map)),
        None if names.len() == 1 => Ok(inputs),
        None => Err(Error::new(format!("the graph has the inputs {}", quoted(&names)))
            .with_help(format!("give them in a map: `#{{{}: ..}}`", names.join(": .., ")))),
    };
    let inputs = names.iter().map(|name| input(call, name, given(name)?)).collect::<Result<_>>()?;
    let query = Query { executor: &call.library.executor, plan: &plan, inputs };
    let Some(path) = call.get::<Option<String>>("output")? else {
        return Ok(Dynamic::from(Rows::new(Held::Values(Run::new(query.rows()?)), 0)));
    };
    // A path that cannot be written is refused before any step runs.
    Output::create(&path)?;
    let writer = Writer::new(
        Format::of(&path).filter(|&format| format != Format::Json).unwrap_or(Format::JsonLines),
    );
    writer.check().and_then(|()| query.write(&FileSink::new(path, writer))).map(Dynamic::from)
}

fn missing(name: &str, needed: &[&str], given: &rhai::Map) -> Error {
    let given: Vec<&str> = given.keys().map(|key| key.as_str()).collect();
    let given = if given.is_empty() { "none".to_owned() } else { quoted(&given) };
    Error::new(format!("the input {name:?} is missing"))
        .with_help(format!("the graph reads {}, and `run` was given {given}", quoted(needed)))
}

fn input<'a>(call: &'a Call, name: &str, given: &Dynamic) -> Result<Input<'a>> {
    let subject = format!("the input {name:?}");
    if let Some(rows) = Rows::of(given)? {
        Ok(Input::Rows(rows.run().clone()))
    } else if let Ok(path) = given.as_immutable_string_ref() {
        let context = &call.library.context;
        let source = Source::new(context, &[path.as_str()], Access::default())?;
        let format = source.named_format()?.unwrap_or(Format::Json);
        Ok(Input::Files(Files::open(context, source, format, ReadOptions::default())?.into()))
    } else if let Some(pointer) = given.read_lock::<FnPtr>() {
        let columns = RefCell::new(generate(call, pointer.clone()));
        Ok(Input::Generator(Box::new(move || columns.borrow_mut().next())))
    } else if given.is_array()
        || given.is::<std::ops::Range<i64>>()
        || given.is::<std::ops::RangeInclusive<i64>>()
    {
        numbered(call, name, given, BLOCK_ROWS)
            .map(Input::Rows)
            .map_err(|error| error.within(subject))
    } else {
        Err(invalid(
            call.library,
            &subject,
            "an array, a table, `Rows`, a path or a closure",
            given,
        ))
    }
}

/// Gives the first rows in small numbers, as a `limit` may need no more. Those before a failure come
/// before it.
fn generate<'a>(call: &'a Call, generator: FnPtr) -> impl Iterator<Item = Result<Column>> + 'a {
    let (mut converter, mut wanted) = (call.library.host.converter(), Some(1));
    let next = move || {
        let (enough, mut rows) = (wanted.take()?, ColumnBuilder::default());
        while rows.len() < enough && rows.heap_bytes() <= BLOCK_BYTES {
            let pushed = match generator.call_raw(call.rhai, None, []) {
                Ok(row) if row.is_unit() => return Some(vec![Ok(rows.finish())]),
                Ok(row) => converter.value(&row).and_then(|row| rows.push_checked(row)),
                Err(error) => Err(Cause::Script(error).into()),
            };
            if let Err(error) = pushed {
                return Some(vec![Ok(rows.finish()), Err(error)]);
            }
        }
        wanted = Some(BLOCK_ROWS.min(2 * enough));
        Some(vec![Ok(rows.finish())])
    };
    std::iter::from_fn(next).flatten()
}
