//! The verbs that add, change and remove columns.

use rhai::Dynamic;
use rhaisin_closure::Subject;
use rhaisin_exec::operators::{Purpose, Reshape};
use rhaisin_exec::{Operator, Step};
use rhaisin_formats::CAST_TYPES;
use rhaisin_value::{Error, Result, Text, Value, check_value, quoted};

use super::grouping::{beside_group, sees_group};
use super::{Chain, Groups, verb};
use crate::Function;
use crate::callback::Callback;
use crate::registry::{Argument, Call, Options, invalid};

pub(super) fn functions() -> Vec<Function> {
    vec![
        verb("derive", derive)
            .also_on::<Groups>()
            .calls("f", &["r"])
            .summary("Adds or replaces the columns of the map that the closure gives.")
            .details(
                "A closure `|r, g|` also gets the row's group, or all the rows, and each summary of that is
                computed once.",
            )
            .example("[#{a: 5, b: 2}, #{a: 1, b: ()}].derive(|r| #{gain: r.a - r.b})[\"gain\"]", "[3, ()]")
            .example("[#{n: 1}, #{n: 3}].derive(|r, g| #{n: r.n - g.mean(\"n\")})", "[#{n: -1.0}, #{n: 1.0}]"),
        verb("map", map)
            .calls("f", &["r"])
            .summary("Makes rows of each row.")
            .details("The closure gives a map, an array of maps, or `()` for none. Any other value is a row with the column `value`.")
            .example("to_rows([#{a: 2}]).map(|r| r.a * 10)", "[#{value: 20}]"),
        verb("select", select)
            .takes(&["columns"])
            .summary("Keeps some columns, in the order given.")
            .details("A closure is asked about the name of each column.")
            .example("[#{a: 1, b: 2}].select(\"b\")", "[#{b: 2}]")
            .example("[#{q1: 1, q2: 2, id: 7}].select(|name| name.starts_with(\"q\"))", "[#{q1: 1, q2: 2}]"),
        verb("drop", drop)
            .takes(&["columns"])
            .summary("Removes some columns, given as for `select`.")
            .example("[#{a: 1, b: 2}].drop(\"b\")", "[#{a: 1}]"),
        verb("rename", rename)
            .takes(&["names"])
            .summary("Renames columns, by a map from the old names to the new, or by a closure that gets each name.")
            .example("[#{a: 1}].rename(#{a: \"b\"})", "[#{b: 1}]")
            .example("[#{Price: 1}].rename(|name| name.to_lower())", "[#{price: 1}]"),
        verb("fill_nulls", fill_nulls)
            .takes(&["values"])
            .summary("Replaces `()` by a value for each column of a map.")
            .details("A value that is no map serves for all the columns. Outside a `Graph`, an integer fills floats as a float.")
            .example("[#{a: (), b: ()}].fill_nulls(#{a: 0})", "[#{a: 0, b: ()}]"),
        verb("cast", cast)
            .takes(&["types"])
            .option("strict", "true", "Whether a cell that cannot be cast is an error. Otherwise it becomes `()`.")
            .summary("Converts columns, by a map to their new types.")
            .details(
                "The types are \"int\", \"float\", \"bool\", \"string\", \"date\" and \"datetime\". A float
                loses its fraction as an integer.",
            )
            .example("[#{n: \"7\"}, #{n: \"?\"}].cast(#{n: \"int\"}, #{strict: false})", "[#{n: 7}, #{n: ()}]"),
    ]
}

fn derive(call: &Call) -> Result<Dynamic> {
    let chain = Chain::grouped(call)?;
    if sees_group(&chain, "f") {
        return beside_group(chain, "f", Purpose::Derive);
    }
    let closure = chain.closure("f", &[Subject::Whole])?;
    chain.end(Operator::Step(Step::Derive(closure, None)))
}

fn map(call: &Call) -> Result<Dynamic> {
    let chain = Chain::of(call)?;
    let closure = chain.closure("f", &[Subject::Whole])?;
    chain.end(Operator::Step(Step::Project(closure)))
}

fn select(call: &Call) -> Result<Dynamic> {
    let mut chain = Chain::of(call)?;
    let columns = match chosen_by_closure(&mut chain)? {
        Some(chosen) if chosen.is_empty() => {
            let names = chain.relation.names.unwrap_or_default();
            return Err(Error::new("the closure chose no column").with_help(names.advice("")));
        }
        Some(chosen) => chosen,
        None => chain.columns("columns")?,
    };
    chain.end(Operator::Step(Step::Select(columns)))
}

fn drop(call: &Call) -> Result<Dynamic> {
    let mut chain = Chain::of(call)?;
    let columns = chosen_by_closure(&mut chain)?.map_or_else(|| call.columns("columns"), Ok)?;
    chain.end_reshaped(Reshape::Drop(columns))
}

fn chosen_by_closure(chain: &mut Chain) -> Result<Option<Vec<Text>>> {
    let answers = answers_by_name::<bool>(chain, "columns")?;
    Ok(answers
        .map(|answers| answers.into_iter().filter(|pair| pair.1).map(|pair| pair.0).collect()))
}

fn rename(call: &Call) -> Result<Dynamic> {
    let mut chain = Chain::of(call)?;
    let pairs = match answers_by_name::<String>(&mut chain, "names")? {
        Some(answers) => answers.into_iter().map(|(old, new)| (old, new.into())).collect(),
        None => Vec::from_iter(
            call.get::<Options>("names")?.into_iter().map(|(old, new)| (old.into(), new.into())),
        ),
    };
    chain.end_reshaped(Reshape::Rename(pairs))
}

/// What an argument gives for the name of each column, if it is a closure.
fn answers_by_name<T: Argument>(
    chain: &mut Chain,
    parameter: &str,
) -> Result<Option<Vec<(Text, T)>>> {
    let call = chain.call;
    if !call.dynamic(parameter).is_fnptr() {
        return Ok(None);
    } else if chain.graph.is_some() {
        return Err(Error::new("a `Graph` does not know its columns before it runs")
            .with_help("name the columns, or use the verb on the result of `run`"));
    }
    chain.learn_names()?;
    let (closure, names) =
        (Callback::of(call, parameter)?, chain.relation.names.clone().unwrap_or_default());
    let answer = |name: &Text| {
        let given = closure.call(call, vec![name.as_str().into()])?;
        let subject = format!("the closure's result for {:?}", name.as_str());
        let read =
            T::read(&given).ok_or_else(|| invalid(call.library, &subject, T::EXPECTED, &given))?;
        Ok((name.clone(), read))
    };
    names.names().map(answer).collect::<Result<_>>().map(Some)
}

fn fill_nulls(call: &Call) -> Result<Dynamic> {
    let (chain, given) = (Chain::of(call)?, call.value("values")?);
    check_value(&given)?;
    let pairs = match (&given, &chain.relation.names) {
        (Value::Record(values), _) => {
            values.iter().map(|(name, value)| (name.clone(), value.clone())).collect()
        }
        (_, Some(names)) => names.names().map(|name| (name.clone(), given.clone())).collect(),
        _ if chain.graph.is_none() => Vec::new(),
        _ => {
            return Err(call.refuse(
                "values",
                "a map from columns to values",
                call.dynamic("values"),
            ));
        }
    };
    chain.end_filled(pairs)
}

fn cast(call: &Call) -> Result<Dynamic> {
    let to_type = |(column, name): (String, String)| {
        let found = CAST_TYPES.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name));
        found.map(|&(_, found)| (Text::from(column), found)).ok_or_else(|| {
            Error::new(format!("there is no column type {name:?}")).with_help(format!(
                "the types are {}",
                quoted(CAST_TYPES.iter().take(6).map(|known| known.0))
            ))
        })
    };
    let types = call.get::<Options>("types")?.into_iter().map(to_type).collect::<Result<_>>()?;
    Chain::of(call)?.end_reshaped(Reshape::Cast { types, is_strict: call.get("strict")? })
}
