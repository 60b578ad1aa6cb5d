//! The handles that a closure can take to the executors.

use std::sync::Arc;

use rhai::Dynamic;
use rhaisin_closure::Foreign;
use rhaisin_cluster::Bundle;
use rhaisin_store::{Block, Contents, Partitions, Scratch, Table, TableName};
use rhaisin_value::{Error, Result, Value, from_wire, thousands, to_wire};
use serde::{Deserialize, Serialize};

use crate::pure::Regex;
use crate::registry::Argument;
use crate::rows::{Held, Rows};

/// Every task gets all of it, by way of Spark's driver.
const MAX_BROADCAST_BYTES: usize = 100_000_000;

#[derive(Serialize, Deserialize)]
enum Packed {
    Table { name: String, namespace: String, persistent: bool, pairs: Pairs },
    Pairs(Pairs),
    Values(Bundle),
    Regex(String),
}

#[derive(Serialize, Deserialize)]
struct Pairs(Bundle, Partitions, bool);

pub(crate) fn pack_handle(value: &Value) -> Result<Vec<u8>> {
    let handle = value.downcast::<Foreign>().map_or(&Dynamic::UNIT, Foreign::dynamic);
    let pairs = |Contents { rows, partitions, numbered, .. }: &Contents, what: &str| {
        bundle(rows.blocks(), what).map(|rows| Pairs(rows, *partitions, *numbered))
    };
    to_wire(&if let Some(table) = Table::read(handle) {
        Packed::Table {
            name: table.name().name().to_owned(),
            namespace: table.name().namespace().to_owned(),
            persistent: table.is_persistent(),
            pairs: pairs(&table.contents()?, &format!("the table {}", table.name()))?,
        }
    } else if let Some(rows) = Rows::read(handle) {
        match rows.held()? {
            Held::Pairs(contents) => Packed::Pairs(pairs(contents, "`Rows`")?),
            Held::Values(run) => Packed::Values(bundle(run.blocks(), "`Rows`")?),
        }
    } else if let Some(regex) = handle.read_lock::<Regex>() {
        Packed::Regex(regex.pattern().to_owned())
    } else {
        let kind = value.type_name();
        return Err(Error::new(format!(
            "a closure cannot take a value of type {kind} to the cluster"
        ))
        .with_help(
            "it can capture plain data, ranges, closures, regular expressions, tables and `Rows`",
        ));
    })
}

fn bundle(blocks: &[Block], what: &str) -> Result<Bundle> {
    let bytes: usize = blocks.iter().map(Block::bytes).sum();
    if bytes > MAX_BROADCAST_BYTES {
        let [size, limit] = [bytes, MAX_BROADCAST_BYTES].map(|n| thousands(n.div_ceil(1_000_000)));
        return Err(Error::new(format!(
            "the closure captures {what} of {size} MB, and the limit on a cluster is {limit} MB"
        ))
        .with_help("`join` brings two large tables together"));
    }
    Bundle::of(blocks)
}

pub(super) fn unpack_handle(scratch: &Arc<Scratch>, bytes: &[u8]) -> Result<Dynamic> {
    let contents = |Pairs(rows, partitions, numbered)| {
        rows.into_run(scratch).map(|rows| Contents { rows, partitions, numbered, origin: None })
    };
    let rows = |held| Dynamic::from(Rows::new(held, 0));
    Ok(match from_wire(bytes)? {
        Packed::Table { name, namespace, persistent, pairs } => Dynamic::from(Table::view(
            TableName::new(&name, &namespace)?,
            scratch,
            contents(pairs)?,
            persistent,
        )),
        Packed::Pairs(pairs) => rows(Held::Pairs(contents(pairs)?)),
        Packed::Values(values) => rows(Held::Values(values.into_run(scratch)?)),
        Packed::Regex(pattern) => Dynamic::from(Regex::new(&pattern)?),
    })
}
