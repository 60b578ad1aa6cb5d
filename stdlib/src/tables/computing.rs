//! The operations that run closures on every core.

use rhai::Dynamic;
use rhaisin_table::{Operation, Partitions, Reduction};
use rhaisin_value::{Error, Result, key_hash};

use super::storage::this;
use crate::registry::Call;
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
        method("map_values", |call| apply(call, Operation::MapValues(call.closure("f")?)))
            .alias("mapValues")
            .calls("f", &["v"])
            .summary("Computes a new value for each key.")
            .example("parallelize([1, 2]).map_values(|v| v * 10).collect()", "[[0, 10], [1, 20]]"),
        method("filter", |call| apply(call, Operation::Filter(call.closure("f")?)))
            .calls("f", &["k", "v"])
            .summary("Keeps the rows for which the closure is true.")
            .example("parallelize([5, 6, 7]).filter(|k, v| v != 6).collect()", "[[0, 5], [2, 7]]"),
        method("map", |call| apply(call, Operation::Map(call.closure("f")?)))
            .calls("f", &["k", "v"])
            .summary("Makes a new `[key, value]` pair of each row.")
            .details("If a key repeats, the pair from the greatest source key wins.")
            .example(r#"parallelize(["b", "a"]).map(|k, v| [v, k]).collect()"#, r#"[["a", 1], ["b", 0]]"#),
        method("flat_map", |call| apply(call, Operation::FlatMap(call.closure("f")?)))
            .alias("flatMap")
            .calls("f", &["k", "v"])
            .summary("Makes an array of pairs of each row.")
            .details("`()` counts as none. If a key repeats, the pair from the greatest source key wins.")
            .example("parallelize([10]).flat_map(|k, v| [[v, 1], [v + 1, 2]]).collect()", "[[10, 1], [11, 2]]"),
        method("map_reduce", map_reduce)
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
            .summary("Keeps each row with a probability.")
            .example("parallelize(0..1000).sample(0.1, 81).count() in 60..140", "true"),
    ]
}

fn on_two_tables() -> Vec<Function> {
    vec![
        method("join", |call| apply(call, Operation::Join(call.get("other")?, call.closure("f")?)))
            .takes(&["other"])
            .calls("f", &["a", "b"])
            .summary("Combines the values of the keys that both tables have.")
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
        method("subtract_by_key", |call| apply(call, Operation::SubtractByKey(call.get("other")?)))
            .alias("subtractByKey")
            .takes(&["other"])
            .summary("The rows whose keys the other table lacks.")
            .example("parallelize([7, 8]).subtract_by_key(parallelize([0])).collect()", "[[1, 8]]"),
    ]
}

fn on_partitions() -> Vec<Function> {
    vec![
        method("map_partitions", |call| apply(call, Operation::MapPartitions(call.closure("f")?)))
            .alias("mapPartitions")
            .calls("f", &["pairs"])
            .summary("Makes one value of each partition's pairs.")
            .details("Its key is the partition's last. An empty partition gives no row.")
            .example(
                "parallelize(0..5, #{partition: 2}).map_partitions(|pairs| pairs.len()).collect()",
                "[[3, 2], [4, 3]]",
            ),
        method("glom", |call| apply(call, Operation::Glom))
            .summary("Gathers each partition's pairs under its last key.")
            .example("parallelize([5, 6, 7], #{partition: 2}).glom().get(2)", "[[0, 5], [2, 7]]"),
        method("repartition", |call| {
            apply(call, Operation::Repartition(Partitions::new(call.get("n")?)?))
        })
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
        method("reduce", |call| reduce(call, Reduction::Reduce(call.closure("f")?)))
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
                "Each stretch of rows is folded from `zero` by the first closure, and the second
                merges the totals, in key order. So merging with `zero` must change nothing.",
            )
            .example(
                r#"parallelize(["ab", "c"]).aggregate(0, |n, v| n + v.len(), |a, b| a + b)"#,
                "3",
            ),
    ]
}

fn apply(call: &Call, operation: Operation) -> Result<Dynamic> {
    Ok(Dynamic::from(call.library.catalog.apply(&this(call)?, &operation)?))
}

fn reduce(call: &Call, reduction: Reduction) -> Result<Dynamic> {
    call.result(call.library.catalog.reduce(&this(call)?, &reduction)?)
}

fn map_reduce(call: &Call) -> Result<Dynamic> {
    apply(
        call,
        Operation::MapReduce { map: call.closure("map")?, reduce: call.closure("reduce")?.into() },
    )
}

fn union(call: &Call) -> Result<Dynamic> {
    let combine = (!call.dynamic("func").is_unit()).then(|| call.closure("func")).transpose()?;
    apply(call, Operation::Union(call.get("other")?, combine))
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
    apply(call, Operation::Sample { fraction, seed })
}

fn aggregate(call: &Call) -> Result<Dynamic> {
    let (add, merge) = (call.closure("add")?, call.closure("merge")?.into());
    reduce(call, Reduction::Aggregate { zero: call.value("zero")?, add, merge })
}
