//! The operations that run closures on every core.

use rhai::Dynamic;
use rhaisin_closure::Closure;
use rhaisin_exec::{NewKeys, Operator, Step};
use rhaisin_store::{Contents, Partitions};
use rhaisin_value::{Error, Result, key_hash};

use super::operation::{apply, fold};
use super::storage::this;
use crate::registry::Call;
use crate::verbs::{names_function, takes};
use crate::{Function, Group, Handle, Parameter};

pub(super) fn functions() -> Vec<Function> {
    let to_tables = [on_rows(), on_two_tables(), on_partitions()].into_iter().flatten();
    to_tables.map(|function| function.gives(Handle::Table)).chain(to_one_value()).collect()
}

fn method(name: &'static str, run: fn(&Call) -> Result<Dynamic>) -> Function {
    Function::new(Group::Computing, name, run)
}

fn on_rows() -> Vec<Function> {
    vec![
        method("map_values", |call| step(call, Step::MapValues(call.closure("f")?)))
            .alias("mapValues")
            .calls("f", &["v"])
            .summary("Computes a new value for each key.")
            .example("parallelize([1, 2]).map_values(|v| v * 10).collect()", "[[0, 10], [1, 20]]"),
        method("filter", |call| step(call, Step::FilterPairs(call.closure("f")?)))
            .calls("f", &["k", "v"])
            .or_verb(|call, given| takes(call, given[1], 1))
            .summary("Keeps the rows for which the closure is true.")
            .details("With a closure of one parameter, it is the verb.")
            .example("parallelize([5, 6, 7]).filter(|k, v| v != 6).collect()", "[[0, 5], [2, 7]]"),
        method("map", |call| rekey(call, NewKeys::Pair(call.closure("f")?), None))
            .calls("f", &["k", "v"])
            .or_verb(|call, given| takes(call, given[1], 1))
            .summary("Makes a new `[key, value]` pair of each row.")
            .details("If a key repeats, the pair from the greatest source key wins. With a closure of one parameter, it is the verb.")
            .example(r#"parallelize(["b", "a"]).map(|k, v| [v, k]).collect()"#, r#"[["a", 1], ["b", 0]]"#),
        method("flat_map", |call| rekey(call, NewKeys::Pairs(call.closure("f")?), None))
            .alias("flatMap")
            .calls("f", &["k", "v"])
            .summary("Makes an array of pairs of each row.")
            .details("`()` counts as none. If a key repeats, the pair from the greatest source key wins.")
            .example("parallelize([10]).flat_map(|k, v| [[v, 1], [v + 1, 2]]).collect()", "[[10, 1], [11, 2]]"),
        method("map_reduce", |call| rekey(call, NewKeys::Pairs(call.closure("map")?), Some(call.closure("reduce")?)))
            .calls("map", &["k", "v"])
            .calls("reduce", &["a", "b"])
            .summary("Makes pairs of each row, and combines each key's values.")
            .details(
                "The first closure returns an array of pairs. The second must be associative; it gets
                the values in the order of their source keys.",
            )
            .example(
                "parallelize([\"a b\", \"b\"])\n    .map_reduce(|k, v| words(v).map(|w| [w, 1]), |a, b| a + b)\n    .collect()",
                r#"[["a", 1], ["b", 2]]"#,
            ),
        method("sample", sample)
            .takes(&["fraction"])
            .option("seed", "()", "A number. The same seed picks the same keys in any table.")
            .or_verb(|_, given| given[1].is_map())
            .summary("Keeps each row with a probability.")
            .details("With only a map of options, it is the verb.")
            .example("parallelize(0..1000).sample(0.1, 81).count() in 60..140", "true"),
    ]
}

fn on_two_tables() -> Vec<Function> {
    vec![
        method("join", join)
            .takes(&["other"])
            .calls("f", &["a", "b"])
            .or_verb(|call, given| {
                // A column may be named as a function is, such as "hour".
                let has_rows = given[1].is::<crate::rows::Rows>() || given[1].is_array();
                has_rows && given[2].is_string() || !names_function(call, given[2])
            })
            .summary("Combines the values of the keys that both tables have.")
            .details("With columns or options in place of the closure, it is the verb.")
            .example("parallelize([1, 2]).join(parallelize([10]), |a, b| a + b).collect()", "[[0, 11]]"),
        method("union", union)
            .takes(&["other"])
            .options([Parameter::new(
                "func",
                "()",
                "Combines the two values of a key that both tables have. Without it, this table's wins.",
            )
            .closure(&["a", "b"])])
            .summary("The rows of both tables.")
            .example("parallelize([1]).union(parallelize([10, 20]), |a, b| a + b).collect()", "[[0, 11], [1, 20]]"),
        method("subtract_by_key", |call| apply(call, Operator::Step(Step::Subtract), Some(call.get("other")?)))
            .alias("subtractByKey")
            .takes(&["other"])
            .summary("The rows whose keys the other table lacks.")
            .example("parallelize([7, 8]).subtract_by_key(parallelize([0])).collect()", "[[1, 8]]"),
    ]
}

fn on_partitions() -> Vec<Function> {
    vec![
        method("map_partitions", |call| map_partitions(call, Some(call.closure("f")?)))
            .alias("mapPartitions")
            .calls("f", &["pairs"])
            .summary("Makes one value of each partition's pairs.")
            .details("Its key is the partition's last. An empty partition gives no row.")
            .example(
                "parallelize(0..5, #{partition: 2}).map_partitions(|pairs| pairs.len()).collect()",
                "[[3, 2], [4, 3]]",
            ),
        method("glom", |call| map_partitions(call, None))
            .summary("Gathers each partition's pairs under its last key.")
            .example("parallelize([5, 6, 7], #{partition: 2}).glom().get(2)", "[[0, 5], [2, 7]]"),
        method("repartition", repartition)
            .takes(&["n"])
            .summary("The same rows in another number of partitions.")
            .details(
                "An integer key belongs to partition `key % n`, and any other to one by its hash.
                Operations use every core whatever the number.",
            )
            .example("parallelize(0..10).repartition(3).partitions", "3"),
    ]
}

fn to_one_value() -> Vec<Function> {
    vec![
        method("reduce", reduce)
            .calls("f", &["a", "b"])
            .summary("Combines all values into one, or gives `()` for none.")
            .details(
                "The closure must be associative. It goes in key order within a partition, then in
                partition order.",
            )
            .example("parallelize(1..=5).reduce(|a, b| a + b)", "15"),
        method("aggregate", aggregate)
            .takes(&["zero"])
            .calls("add", &["acc", "v"])
            .calls("merge", &["a", "b"])
            .summary("Folds all values into a total of another type.")
            .details(
                "Each batch of rows is folded from `zero` by the first closure, and the second
                merges the totals, in key order. So merging with `zero` must change nothing.",
            )
            .example(
                r#"parallelize(["ab", "c"]).aggregate(0, |n, v| n + v.len(), |a, b| a + b)"#,
                "3",
            ),
    ]
}

fn step<'a>(call: &Call<'a>, step: Step<Closure<'a>>) -> Result<Dynamic> {
    apply(call, Operator::Step(step), None)
}

fn rekey<'a>(
    call: &Call<'a>,
    keys: NewKeys<Closure<'a>>,
    reduce: Option<Closure<'a>>,
) -> Result<Dynamic> {
    apply(call, Operator::Rekey { keys, reduce }, None)
}

fn map_partitions<'a>(call: &Call<'a>, closure: Option<Closure<'a>>) -> Result<Dynamic> {
    apply(call, Operator::MapPartitions(closure, this(call)?.partitions()?), None)
}

fn repartition(call: &Call) -> Result<Dynamic> {
    let (partitions, table, catalog) =
        (Partitions::new(call.get("n")?)?, this(call)?, &call.library.catalog);
    let Contents { rows, numbered, origin, .. } = table.contents()?;
    let contents = Contents {
        rows: catalog.scratch().coalesce(rows.blocks().to_vec())?,
        partitions,
        numbered,
        origin,
    };
    Ok(Dynamic::from(
        catalog.register(catalog.name_result(table.name(), call.name(), 0)?, contents),
    ))
}

fn join(call: &Call) -> Result<Dynamic> {
    let other = call.get("other")?;
    apply(call, Operator::Step(Step::MergeJoin(call.closure("f")?)), Some(other))
}

fn union(call: &Call) -> Result<Dynamic> {
    let combine = (!call.dynamic("func").is_unit()).then(|| call.closure("func")).transpose()?;
    apply(call, Operator::Union(combine), Some(call.get("other")?))
}

fn sample(call: &Call) -> Result<Dynamic> {
    let fraction = call.get("fraction")?;
    if !(0.0..=1.0).contains(&fraction) {
        return Err(Error::new(format!("`fraction` must be from 0 to 1, but is {fraction}")));
    }
    let seed = match call.get::<Option<f64>>("seed")? {
        Some(_) => key_hash(&call.value("seed")?, 0),
        None => fastrand::u64(..),
    };
    step(call, Step::Sample { fraction, seed })
}

fn reduce(call: &Call) -> Result<Dynamic> {
    fold(call, call.closure("f")?, None, None)
}

fn aggregate(call: &Call) -> Result<Dynamic> {
    let (add, merge) = (call.closure("add")?, call.closure("merge")?);
    fold(call, add, Some(call.value("zero")?), Some(merge))
}
