//! Reading and writing a table's rows.

use rhai::Dynamic;
use rhaisin_exec::operators::Repeats;
use rhaisin_store::{Contents, OpenOptions, Partitions, Run, Table, TableName};
use rhaisin_value::{Result, Value};

use super::catalog::{MODE, namespace};
use super::loading::keyed;
use crate::pure::with_handle;
use crate::registry::Call;
use crate::rows::{Held, Rows, pairs};
use crate::{Function, Group, Handle, Parameter};

const KEYS_ONLY: Parameter =
    Parameter::new("keys_only", "false", "Gives keys, not pairs.").alias("keysOnly");

pub(super) fn functions() -> Vec<Function> {
    let method = |name, run| Function::new(Group::Storage, name, run);
    vec![
        method("collect", collect)
            .option(
                "min_chunk_size",
                "0",
                "The least bytes that a loop fetches at a time. If negative, it fetches all at once.",
            )
            .gives(Handle::Rows).summary("Every `[key, value]` pair in key order, as `Rows`.")
            .example("parallelize([5, 7]).collect()", "[[0, 5], [1, 7]]"),
        method("count", |call| call.result(this(call)?.count()?))
            .summary("The number of rows.")
            .example("parallelize(0..10).count()", "10"),
        Function::pure(Group::Storage, "get", |table, key| with_handle(table, |table: &Table| table.get(&key[0]).map(Value::from)))
            .takes(&["key"])
            .summary("The value of a key, or `()`.")
            .example(r#"parallelize(["a", "b"]).get(1)"#, r#""b""#),
        method("first", |call| Ok(take(call, 1)?.pop().unwrap_or_default()))
            .options([KEYS_ONLY])
            .summary("The pair with the least key, or `()`.")
            .example("parallelize([1, 2, 3]).first()", "[0, 1]"),
        method("take", |call| Ok(take(call, call.get("n")?)?.into()))
            .takes(&["n"])
            .options([KEYS_ONLY])
            .summary("The first pairs in key order, as an array.")
            .example("parallelize([7, 8, 9]).take(2)", "[[0, 7], [1, 8]]")
            .example("parallelize([7, 8, 9]).take(2, #{keys_only: true})", "[0, 1]"),
        method("put", |call| Ok(this(call)?.put(&call.value("key")?, &call.value("value")?)?.into()))
            .takes(&["key", "value"])
            .summary("Stores a value under a key.")
            .details(
                "A key must be under 512 bytes and a value under 32 MB. Each write to a persistent
                table waits for the disk, so use `put_all` for many rows.",
            )
            .example("let t = parallelize([]);\nt.put(\"x\", 1);\nt.collect()", r#"[["x", 1]]"#),
        method("put_all", put_all)
            .takes(&["pairs"])
            .summary("Stores many pairs: all of them, or none.")
            .details("They come in an array, `Rows`, a table or a map.")
            .example("let t = parallelize([]);\nt.put_all([[3, 4], [1, 2]]);\nt.collect()", "[[1, 2], [3, 4]]"),
        method("put_if_absent", put_if_absent)
            .takes(&["key", "value"])
            .summary("Stores a value unless the key has one.")
            .details("Returns the value that was there, or `()`.")
            .example(r#"parallelize(["old"]).put_if_absent(0, "new")"#, r#""old""#),
        method("delete", |call| call.result(this(call)?.delete(&call.value("key")?)?))
            .takes(&["key"])
            .summary("Removes a key, and returns its value or `()`.")
            .example(r#"parallelize(["a", "b"]).delete(1)"#, r#""b""#),
        method("save_as", save_as)
            .takes(&["name"])
            .option("namespace", "()", "The job's id, if not given.")
            .option("partition", "1", "How many partitions the saved table has.")
            .options([MODE])
            .gives(Handle::Table).summary("Saves the rows as a persistent table, and returns it.")
            .details("A table of that name is replaced, atomically.")
            .example("parallelize(0..5).save_as(\"five\", \"demo\");\ntable(\"five\", \"demo\").count()", "5"),
        method("destroy", |call| Ok(call.library.catalog.destroy(&this(call)?)?.into()))
            .summary("Removes the table and its storage.")
            .example("table(\"scrap\", \"demo\").destroy();\ntables()", "[]"),
    ]
}

pub(super) fn this(call: &Call) -> Result<Table> {
    call.receiver()
}

fn collect(call: &Call) -> Result<Dynamic> {
    let fetched_bytes = call.get::<i64>("min_chunk_size")?.try_into().unwrap_or(usize::MAX);
    Ok(Dynamic::from(Rows::new(Held::Pairs(this(call)?.contents()?), fetched_bytes)))
}

fn take(call: &Call, count: usize) -> Result<Vec<Dynamic>> {
    let (keys_only, mut converter) = (call.get("keys_only")?, call.library.host.converter());
    let (mut batches, mut taken) = (this(call)?.contents()?.rows.batches(), Vec::new());
    while taken.len() < count
        && let Some(batch) = batches.next()
    {
        call.library.context.interrupt().check()?;
        let (batch, wanted) = (batch?, count - taken.len());
        if keys_only {
            taken.extend(batch.keys.iter().take(wanted).map(|key| converter.dynamic(&key)));
        } else {
            taken.extend(
                pairs(&batch.slice(0..wanted.min(batch.len())))
                    .iter()
                    .map(|pair| converter.dynamic(&pair)),
            );
        }
    }
    Ok(taken)
}

fn put_all(call: &Call) -> Result<Dynamic> {
    let backend = call.library.executor.backend();
    let overlay = |old: &Run, new: &Run| {
        backend.merge(vec![old.clone(), new.clone()], Repeats::KeepLast).map(Run::new)
    };
    this(call)?.put_all(&keyed(call, "pairs")?, &overlay).map(Dynamic::from)
}

fn put_if_absent(call: &Call) -> Result<Dynamic> {
    let present: Option<Value> =
        this(call)?.put_if_absent(&call.value("key")?, &call.value("value")?)?;
    call.result(present)
}

fn save_as(call: &Call) -> Result<Dynamic> {
    let name = TableName::new(&call.get::<String>("name")?, &namespace(call)?)?;
    let partitions = Partitions::new(call.get("partition")?)?;
    let options = OpenOptions {
        persistent: true,
        mode: call.get("mode")?,
        partitions,
        create_if_missing: true,
        error_if_exist: false,
    };
    let contents = Contents { partitions, ..this(call)?.contents()? };
    Ok(Dynamic::from(call.library.catalog.create(&name, contents, options)?))
}
