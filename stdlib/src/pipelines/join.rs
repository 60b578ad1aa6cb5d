//! The step `join`.

use rhai::Dynamic;
use rhaisin_exec::{Join, Operator, Strategy};
use rhaisin_value::{Error, Result, Text};

use super::{add, source};
use crate::registry::Call;
use crate::{Function, Group, notes};

const STRATEGIES: [Strategy; 5] =
    [Strategy::Inner, Strategy::Left, Strategy::Right, Strategy::Full, Strategy::Cross];

pub(super) fn function() -> Function {
    Function::new(Group::Steps, "join", join)
        .takes_nameable("other", Some("on"))
        .option("key", "()", "A column that both sides have, or `[left, right]` for two names.")
        .option("strategy", r#""inner""#, "Or \"left\", \"right\", \"full\" or \"cross\".")
        .option("left_on", "()", "With `right_on`, joins on several columns.")
        .option("right_on", "()", "As many columns as `left_on` has.")
        .or_verb(|_, given| {
            let options = given.get(2).and_then(|last| last.as_map_ref().ok());
            options.is_some_and(|options| options.contains_key("on") || options.contains_key("how"))
        })
        .summary("Joins with another graph as it stands, or with a named input.")
        .details(
            "Columns that both sides have, a shared key too, get `_left` and `_right`. A missing side is
            `()`, and `()` matches nothing. Rows keep the left order, with unmatched right rows last.
            With the option `on` or `how`, it is the verb.",
        )
        .example(
            "Graph(\"users\").join(Graph(\"mail\"), #{key: [\"id\", \"to\"], strategy: \"left\"})\n    .run(#{users: [#{id: 1}, #{id: 2}], mail: [#{to: 2}]})",
            "[#{id: 1, to: ()}, #{id: 2, to: 2}]",
        )
}

fn join(call: &Call) -> Result<Dynamic> {
    let strategy = strategy(&call.get::<String>("strategy")?)?;
    let keys = match (keys(call)?, strategy) {
        // As in compute-graph, where every join has a key.
        (_, Strategy::Cross) => Default::default(),
        (Some(keys), _) => keys,
        (None, _) => {
            return Err(Error::new("`join` needs a key").with_help(
                "write `#{key: \"id\"}`, or `#{strategy: \"cross\"}` for every pair of rows",
            ));
        }
    };
    let watch = call.watch(notes::JOIN);
    add(
        call,
        Operator::Join(Join { strategy, keys, as_of: None, is_verb: false, watch }),
        Some(source(call, "other")?),
    )
}

fn strategy(name: &str) -> Result<Strategy> {
    let wanted = if name.eq_ignore_ascii_case("outer") { "full" } else { name };
    STRATEGIES.into_iter().find(|known| known.name().eq_ignore_ascii_case(wanted)).ok_or_else(
        || {
            Error::new(format!("there is no strategy {name:?}")).with_help(format!(
                "the strategies are {}",
                STRATEGIES.map(Strategy::name).join(", ")
            ))
        },
    )
}

fn keys(call: &Call) -> Result<Option<[Vec<Text>; 2]>> {
    let names = |option| -> Result<Vec<Text>> {
        Ok(call.get::<Option<Vec<String>>>(option)?.into_iter().flatten().map(Text::from).collect())
    };
    let (key, left, right) = (names("key")?, names("left_on")?, names("right_on")?);
    match (&key[..], left.len(), right.len()) {
        ([], 0, 0) => Ok(None),
        ([left @ right] | [left, right], 0, 0) => {
            Ok(Some([vec![left.clone()], vec![right.clone()]]))
        }
        ([], lefts, rights) if lefts == rights => Ok(Some([left, right])),
        ([], ..) => Err(Error::new("`left_on` and `right_on` must name equally many columns")),
        (_, 0, 0) => Err(Error::new("`key` is one name, or a left and a right one")
            .with_help("`left_on` and `right_on` join on several columns")),
        _ => Err(Error::new("give either `key`, or `left_on` and `right_on`")),
    }
}
