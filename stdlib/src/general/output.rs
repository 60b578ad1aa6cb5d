//! The functions that talk to the console.

use std::time::{Duration, Instant};

use rhai::Dynamic;
use rhaisin_render::{Extent, Shown};
use rhaisin_value::{Cause, Error, Result};

use crate::registry::Call;
use crate::{Function, Group, Stream};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::General, "display", display)
            .takes(&["value"])
            .option("rows", "()", "How many rows of a table to show, up to 10,000.")
            .option(
                "columns",
                "()",
                "How many columns to show, up to 1,000. Text goes on in further panels.",
            )
            .option("chars", "()", "How many characters of a cell to show, in place of 100 and up to a million. Long ones then wrap.")
.option(
                "id",
                "()",
                "In a notebook, it replaces what this cell has shown under that name.",
            )
            .summary("Shows a value as the end of a cell would.")
            .example("display(parallelize(0..100), #{rows: 20})", "()"),
        Function::new(Group::General, "clear_output", clear_output)
            .option("wait", "false", "Keeps the old output until there is new, against flicker.")
            .summary("Clears the cell's output, or the terminal.")
            .example("clear_output()", "()"),
        Function::new(Group::General, "eprint", eprint)
            .takes(&["value"])
            .summary("Prints to standard error.")
            .example(r#"eprint("careful")"#, "()"),
        Function::new(Group::General, "input", input)
            .option("prompt", r#""""#, "What to show before the answer.")
            .summary("Asks the user for a line of text.")
            .example(r#"let name = input("Your name: ");"#, "()"),
        Function::new(Group::General, "sleep", sleep)
            .takes(&["seconds"])
            .overrides::<i64>()
            .overrides::<f64>()
            .summary("Waits. An interrupt ends the wait.")
            .example("sleep(0.01)", "()"),
    ]
}

const MAX_DISPLAYED_ROWS: usize = 10_000;
const MAX_DISPLAYED_COLUMNS: usize = 1000;
const MAX_DISPLAYED_CHARS: usize = 1_000_000;

fn display(call: &Call) -> Result<Dynamic> {
    let most = |name: &str, limit: usize| {
        let asked = call.get::<Option<usize>>(name)?;
        Ok::<_, Error>((asked.map(|asked| asked.min(limit)), asked > Some(limit)))
    };
    let ((rows, has_rows_capped), (columns, has_columns_capped)) =
        (most("rows", MAX_DISPLAYED_ROWS)?, most("columns", MAX_DISPLAYED_COLUMNS)?);
    let chars =
        call.get::<Option<usize>>("chars")?.map(|chars| chars.clamp(1, MAX_DISPLAYED_CHARS));
    let shown = call
        .library
        .show(call.dynamic("value"), Extent { rows, columns, chars, is_asked: false })?;
    if let Shown::Table(preview) = &shown
        && (has_rows_capped && preview.shown_rows() == MAX_DISPLAYED_ROWS
            || has_columns_capped && preview.columns.len() > MAX_DISPLAYED_COLUMNS)
    {
        call.library.context.notice(
            "`display` shows at most 10,000 rows and 1,000 columns; `write` saves them all",
        );
    }
    match call.get::<Option<String>>("id")? {
        Some(id) => call.library.console.update(&id, &shown),
        None => call.library.console.display(&shown),
    }
    Ok(Dynamic::UNIT)
}

fn clear_output(call: &Call) -> Result<Dynamic> {
    call.library.console.clear(call.get("wait")?);
    Ok(Dynamic::UNIT)
}

fn eprint(call: &Call) -> Result<Dynamic> {
    let text = call.rhai.call_native_fn::<Dynamic>("to_string", (call.dynamic("value").clone(),));
    let text = text.map_err(|error| Cause::Script(error))?;
    call.library.console.write(Stream::Err, &format!("{text}\n"));
    Ok(Dynamic::UNIT)
}

fn input(call: &Call) -> Result<Dynamic> {
    Ok(call.library.console.input(&call.get::<String>("prompt")?)?.into())
}

fn sleep(call: &Call) -> Result<Dynamic> {
    let seconds = call.get::<f64>("seconds")?;
    if seconds.is_nan() {
        return Err(Error::new("cannot sleep for NaN seconds"));
    }
    let length = Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX);
    let start = Instant::now();
    while let Some(left) = length.checked_sub(start.elapsed()) {
        call.library.context.interrupt().check()?;
        std::thread::sleep(left.min(Duration::from_millis(20)));
    }
    Ok(Dynamic::UNIT)
}
