//! The verbs that take a second set of rows.

use rhai::Dynamic;
use rhaisin_exec::operators::Reshape;
use rhaisin_exec::{AsOf, Join, Operator, Step, Strategy};
use rhaisin_value::{Error, Result, Shape, Text, quoted};

use super::chain::rows_of;
use super::{Chain, verb};
use crate::Function;
use crate::pipelines::{Graph, source};
use crate::registry::Call;
use crate::rows::Relation;

pub(super) fn functions() -> Vec<Function> {
    vec![
        verb("join", join)
            .takes(&["other"])
            .option("on", "()", "The column, or the columns, that both sides have. They appear once.")
            .option("how", r#""inner""#, "One of \"inner\", \"left\", \"right\", \"full\", \"semi\", \"anti\", \"cross\" and \"asof\".")
            .option("left_on", "()", "With `right_on`, in place of `on`. Keys of different names both stay.")
            .option("right_on", "()", "As many columns as `left_on` has.")
            .option("by", "()", "For an asof join, the columns that must be equal.")
            .option("direction", "()", "An asof join takes the last right row at or before the left one (\"backward\"), or the first at or after it (\"forward\").")
            .summary("Joins with other rows.")
            .details(
                "Rows keep the left order, with unmatched right rows last. Any other column that both sides have
                gets `_right` on the right. `()` matches nothing, and keys of types that cannot match are an error.",
            )
            .example(
                "[#{id: 1}, #{id: 2}].join([#{id: 2, n: 9}], #{on: \"id\", how: \"left\"})",
                "[#{id: 1, n: ()}, #{id: 2, n: 9}]",
            ),
        verb("concat", concat)
            .takes(&["other"])
            .summary("The rows, and then those of another.")
            .details("Columns are matched by name, and one that a side lacks is `()` there.")
            .example("[#{a: 1}].concat([#{b: 2}])", "[#{a: 1, b: ()}, #{a: (), b: 2}]"),
    ]
}

/// A `Graph` also takes another, or the name of an input.
fn other(chain: &Chain) -> Result<Relation> {
    let (call, given) = (chain.call, chain.call.dynamic("other"));
    if chain.graph.is_some() && (given.is_string() || given.is::<Graph>()) {
        return source(call, "other").map(Relation::of_steps);
    }
    rows_of(call, "other", given)?.relation(call.library)
}

fn join(call: &Call) -> Result<Dynamic> {
    use Strategy::*;
    let mut chain = Chain::of(call)?;
    let named = [Inner, Left, Right, Full, Semi, Anti, Cross]
        .map(|strategy| (strategy.name(), Some(strategy)));
    let how = call
        .choice("how", &[&named[..], &[("asof", None), ("outer", Some(Full))]].concat())?
        .flatten();
    let (other, by) = (other(&chain)?, call.optional_columns("by")?);
    let is_forward = call.choice("direction", &[("backward", false), ("forward", true)])?;
    let (keys, as_of) = match (how, keys(call)?) {
        (Some(_), _) if by.is_some() || is_forward.is_some() => {
            return Err(Error::new("`by` and `direction` are options of an asof join")
                .with_help("write `how: \"asof\"`"));
        }
        (Some(Cross), None) => Default::default(),
        (Some(Cross), _) => return Err(Error::new("a cross join has no keys")),
        (_, None) => return Err(no_keys([&chain.relation, &other])),
        (Some(_), Some(keys)) => (keys, None),
        (None, Some([left, right])) if left.len() == 1 => {
            let (columns, by) = ([left[0].clone(), right[0].clone()], by.unwrap_or_default());
            ([by.clone(), by], Some(AsOf { columns, is_forward: is_forward == Some(true) }))
        }
        _ => {
            return Err(Error::new("an asof join is `on` one column")
                .with_help("`by` names those that must be equal"));
        }
    };
    let join = Join { strategy: how.unwrap_or(Left), keys, as_of, is_verb: true, watch: None };
    for (side, (relation, name)) in
        [(&chain.relation, "left"), (&other, "right")].into_iter().enumerate()
    {
        relation
            .require(&join.compared(side))
            .map_err(|error| error.within(format_args!("the {name} side of `join`")))?;
    }
    chain.combine(Operator::Join(join), Some(&other))?;
    chain.finish()
}

fn keys(call: &Call) -> Result<Option<[Vec<Text>; 2]>> {
    let given = |name| (!call.dynamic(name).is_unit()).then(|| call.some_columns(name)).transpose();
    match (given("on")?, given("left_on")?, given("right_on")?) {
        (None, None, None) => Ok(None),
        (Some(both), None, None) => Ok(Some([both.clone(), both])),
        (None, Some(left), Some(right)) if left.len() == right.len() => Ok(Some([left, right])),
        (None, ..) => Err(Error::new("`left_on` and `right_on` must name equally many columns")),
        _ => Err(Error::new("give either `on`, or `left_on` and `right_on`")),
    }
}

fn no_keys(sides: [&Relation; 2]) -> Error {
    let [left, right] = sides.map(|side| side.names.clone().unwrap_or_default());
    let help = match quoted(left.names().filter(|name| right.contains(name))) {
        shared if shared.is_empty() => {
            "write `#{on: ..}`, or `#{left_on: .., right_on: ..}`".to_owned()
        }
        shared => format!("write `#{{on: ..}}`; both sides have {shared}"),
    };
    Error::new("`join` needs the columns to join on").with_help(help)
}

fn concat(call: &Call) -> Result<Dynamic> {
    let mut chain = Chain::of(call)?;
    let mut other = other(&chain)?;
    let sides = [&chain.relation.names, &other.names];
    let all: Shape = sides.into_iter().flatten().flat_map(Shape::names).cloned().collect();
    if chain.graph.is_none() {
        for side in [&mut chain.relation, &mut other] {
            *side = side.widened(&all)?;
        }
    }
    chain.combine(Operator::Concat, Some(&other))?;
    chain.finish()
}

impl Relation {
    /// The same rows with just these columns, which may be more than they have.
    fn widened(&self, all: &Shape) -> Result<Self> {
        if self.names.as_ref() == Some(all) || all.is_empty() {
            return Ok(self.clone());
        }
        let missing =
            all.names().filter(|name| !self.names.as_ref().is_some_and(|own| own.contains(name)));
        self.step(Step::Reshape(Reshape::AddNulls(missing.cloned().collect())))?
            .step(Step::Select(all.names().cloned().collect()))
    }
}
