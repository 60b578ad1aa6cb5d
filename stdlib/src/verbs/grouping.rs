//! `group_by`, and the verbs whose closures get a group.

use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_closure::{Aggregated, Subject};
use rhaisin_exec::operators::{Purpose, Window};
use rhaisin_exec::{Operator, Order, Step};
use rhaisin_render::{Extent, Preview, Shown};
use rhaisin_summary::Aggregate;
use rhaisin_value::{Error, Result, Text, quoted};

use super::{Chain, takes, verb};
use crate::errors::to_rhai;
use crate::registry::{Argument, Call};
use crate::rows::{PRINTED_WIDTH, Rows};
use crate::{Function, Handle};

/// What `group_by` gives.
#[derive(Clone)]
pub(crate) struct Groups {
    pub(crate) rows: Rows,
    pub(crate) key: Vec<Text>,
    /// The columns that the closure of `group_by` wrote over.
    replaced: Vec<Text>,
}

pub(super) fn functions() -> Vec<Function> {
    vec![
        verb("group_by", group_by)
            .takes(&["columns"])
            .gives(Handle::Groups)
            .summary("Groups the rows by some columns, or by those of the map that a closure gives.")
            .details(
                "A closure's columns are added to the rows. A plain value is named `key`, or `key_` if that is taken.
                Groups come in the order of their first rows, and `()` is a group. They take `summarize`,
                `derive`, `filter`, `window`, `head`, `tail`, `top`, `bottom`, `counts` and any summary.",
            )
            .example("[#{k: 7, n: 1}, #{k: 7, n: 2}].group_by(\"k\").sum(\"n\")", "[#{k: 7, n: 3}]")
            .example("to_rows(1..4).group_by(|r| #{odd: r.value % 2 == 1}).max(\"value\")", "[#{odd: true, value: 3}, #{odd: false, value: 2}]"),
        verb("summarize", summarize)
            .alias("summarise")
            .also_on::<Groups>()
            .calls("f", &["g"])
            .summary("One row for each group: its keys, and the map that the closure gives.")
            .details("`g` is an array of the group's rows. Without `group_by`, all the rows are one group.")
            .example(
                "[#{k: 7, n: 1}, #{k: 7, n: 2}].group_by(\"k\")\n    .summarize(|g| #{rows: g.len(), large: g.mean(|r| r.n > 1)})",
                "[#{k: 7, rows: 2, large: 0.5}]",
            ),
        verb("window", window)
            .also_on::<Groups>()
            .calls("f", &["g"])
            .summary("Adds columns that depend on a row's neighbours in its group.")
            .details(
                "The closure gives a map. Each field is an array as long as the group, or one value for all its
                rows. The rows keep their order, so sort them first.",
            )
            .example("[#{n: 1}, #{n: 4}].window(|g| #{step: g.column(\"n\").diff()})", "[#{n: 1, step: ()}, #{n: 4, step: 3}]"),
        verb("counts", counts)
            .also_on::<Groups>()
            .option("columns", "()", "One, an array or a closure, as for `group_by`. Without it, all count.")
            .summary("Each set of values in some columns with its `count`, the commonest first.")
            .example("to_rows([#{k: 1}, #{k: 2}, #{k: 2}]).counts(\"k\")", "[#{k: 2, count: 2}, #{k: 1, count: 1}]"),
    ]
}

pub(crate) fn install(module: &mut Module) {
    module.set_custom_type::<Groups>("Groups");
    for name in ["to_string", "to_debug"] {
        FuncRegistration::new(name).set_into_module(module, move |groups: &mut Groups| {
            let preview = groups.preview(Extent::default()).map_err(|error| to_rhai(error, name));
            preview.map(|preview| Shown::Table(preview).text(PRINTED_WIDTH))
        });
    }
}

pub(crate) fn unused_groups() -> Error {
    Error::new("this does not take groups")
        .with_help("`group_by` is followed by `summarize`, `derive`, `filter`, `window`, `head`, `tail`, `top` or `bottom`")
}

fn group_by(call: &Call) -> Result<Dynamic> {
    let mut chain = Chain::of(call)?;
    let before = chain.relation.names.clone().filter(|_| call.dynamic("columns").is_fnptr());
    let (before, key) = (before.unwrap_or_default(), key(&mut chain)?);
    let replaced = key.iter().filter(|name| before.contains(name)).cloned().collect();
    match chain.graph.take() {
        Some(graph) => graph.set_state(chain.relation.node, Some(key)),
        None => Ok(Dynamic::from(Groups { rows: chain.into_rows()?, key, replaced })),
    }
}

/// The columns that the argument names, or that its closure adds. A plain value is the column `key`.
fn key(chain: &mut Chain) -> Result<Vec<Text>> {
    if !chain.call.dynamic("columns").is_fnptr() {
        return chain.columns("columns");
    }
    let closure = chain.closure("columns", &[Subject::Whole])?;
    let named = closure.result_names().map(|names| Vec::from_iter(names.names().cloned()));
    let plain = named.is_none().then(|| chain.unused_name("key"));
    chain.push(Operator::Step(Step::Derive(closure, plain.clone())))?;
    Ok(named.unwrap_or_else(|| plain.into_iter().collect()))
}

fn summarize(call: &Call) -> Result<Dynamic> {
    let chain = Chain::grouped(call)?;
    let (reducer, key) = (chain.closure("f", &[Subject::Items])?, chain.key.clone());
    let replaced = Groups::read(call.subject()).map(|groups| groups.replaced).unwrap_or_default();
    // pandas and Polars would summarise the old column here, and dplyr the new one.
    if !replaced.is_empty()
        && let Some(usage) = reducer.usage(0, Subject::Items)
        && let Some(name) = replaced.iter().find(|name| usage.fields.contains(name))
    {
        let message = format!("`group_by` has replaced {:?} by a key of that name", name.as_str());
        return Err(Error::new(message).with_help("name the key differently to read the column"));
    }
    chain.end(Operator::Reduce { reducer, key, keeps_key: true })
}

fn window(call: &Call) -> Result<Dynamic> {
    let chain = Chain::grouped(call)?;
    let (closure, key) = (chain.closure("f", &[Subject::Items])?, chain.key.clone());
    chain.end(Operator::Window(closure, Window { key, purpose: Purpose::Columns }))
}

/// After `group_by`, a closure of one parameter is refused, as it may well take that for the group.
pub(super) fn sees_group(chain: &Chain, closure: &str) -> bool {
    !chain.key.is_empty() || takes(chain.call.rhai, chain.call.dynamic(closure), 2)
}

pub(super) fn beside_group(chain: Chain, closure: &str, purpose: Purpose) -> Result<Dynamic> {
    let (closure, key) =
        (chain.closure(closure, &[Subject::Whole, Subject::Items])?, chain.key.clone());
    chain.end(Operator::Window(closure, Window { key, purpose }))
}

fn counts(call: &Call) -> Result<Dynamic> {
    let mut chain = Chain::grouped(call)?;
    let own = match (call.dynamic("columns").is_unit(), &chain.relation.names) {
        (true, _) if !chain.key.is_empty() => Vec::new(),
        (true, Some(names)) => names.names().cloned().collect(),
        _ => key(&mut chain)?,
    };
    let (key, name) = ([chain.key.clone(), own].concat(), Text::from("count"));
    if key.contains(&name) {
        return Err(Error::new("`counts` adds the column \"count\", and so cannot count by it")
            .with_help("`rename` it first"));
    }
    let length = Aggregated { view: 0, fields: Vec::new(), aggregate: Aggregate::Len };
    chain.push(Operator::Summarize { key, outputs: vec![(name.clone(), length)] })?;
    chain.end(Operator::Sort(Order::by(name, true)))
}

impl Groups {
    pub(crate) fn preview(&self, extent: Extent) -> Result<Preview> {
        self.rows.preview(Some(&format!("grouped by {}", quoted(&self.key))), extent)
    }
}

impl Argument for Groups {
    const EXPECTED: &'static str = "the result of `group_by`";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|groups| groups.clone())
    }
}
