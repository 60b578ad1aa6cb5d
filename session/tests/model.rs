//! Seeded sequences of operations on a table, beside the same on a `BTreeMap`.

mod common;

use std::collections::BTreeMap;

use common::{on_large_stack, run, session};
use fastrand::Rng;
use rhaisin_session::Settings;

/// A table holds each number within a text, and some texts are longer than a page of LMDB.
type Model = BTreeMap<i64, i64>;

const PRELUDE: &str = r#"
    fn cell(n) { let text = ""; text.pad(if n % 50 == 0 { 9000 } else { n % 90 }, "x"); #{n: n, text: text} }
    fn rows(start, count, step, n) { parallelize(0..count).map(|k, v| [start + k * step, cell(n + k)]) }
    fn check(data, expected) {
        let found = Graph("t").map(|r| #{ok: r == cell(r.n)}).filter(|r| !r.ok).run(#{t: data});
        assert_eq(found.len(), 0);
        assert_eq(list(parallelize(data, true).map_values(|v| v.n)), expected);
    }
    let t = parallelize([]);
    let held = [];"#;

const KEYS: i64 = 3000;

#[test]
fn random_operations_agree_with_a_btree_map() {
    on_large_stack(|| {
        let seeds = std::env::var("MODEL_SEEDS").map_or(3, |n| n.parse().expect("a number"));
        (0..seeds).for_each(follow_seed);
    });
}

fn follow_seed(seed: u64) {
    let (mut rng, mut model, mut held) = (Rng::with_seed(seed), Model::new(), Vec::new());
    let folder = tempfile::tempdir().expect("a temporary folder");
    let memory = [None, Some(1000), Some(300_000)][seed as usize % 3];
    let session = &mut session(folder.path(), Settings { memory, ..Settings::default() });
    run(session, PRELUDE);
    for step in 0..150 {
        let code = operation(&mut rng, &mut model);
        run(session, &format!("{code};\nassert_eq(t.count(), {});", model.len()));
        if step % 5 == 0 {
            run(session, "held.push(t.collect());");
            held.push(spelled(&model));
        }
    }
    for (index, expected) in held.iter().enumerate() {
        run(session, &format!("check(held[{index}], {expected})"));
    }
    run(session, &format!("check(t, {})", spelled(&model)));
}

/// Changes the model, and gives the code that does the same to `t`.
fn operation(rng: &mut Rng, model: &mut Model) -> String {
    let (key, n, count, step) = (rng.i64(0..KEYS), rng.i64(0..999), rng.i64(0..400), rng.i64(1..9));
    let key = model.range(key..).next().filter(|_| rng.bool()).map_or(key, |(&key, _)| key);
    let other: Model = (0..count).map(|k| (key + k * step, n + k)).collect();
    let rows = format!("rows({key}, {count}, {step}, {n})");
    let gives = |call: String, old: Option<i64>| {
        format!("assert_eq({call}, {})", old.map_or("()".to_owned(), |n| format!("cell({n})")))
    };
    match rng.u8(..18) {
        0 => gives(format!("t.get({key})"), model.get(&key).copied()),
        1 | 2 => gives(format!("t.delete({key})"), model.remove(&key)),
        3 | 4 => {
            model.insert(key, n);
            format!("t.put({key}, cell({n}))")
        }
        5 => {
            let old = model.get(&key).copied();
            model.entry(key).or_insert(n);
            gives(format!("t.put_if_absent({key}, cell({n}))"), old)
        }
        6 | 7 => {
            model.extend(other);
            format!("t.put_all({rows})")
        }
        8 => {
            model.values_mut().for_each(|value| *value += n);
            format!("t = t.map_values(|v| cell(v.n + {n}))")
        }
        9 => {
            other.into_iter().for_each(|(key, n)| *model.entry(key).or_default() += n);
            format!("t = t.union({rows}, |a, b| cell(a.n + b.n))")
        }
        10 => {
            model.retain(|key, _| !other.contains_key(key));
            format!("t = t.subtract_by_key({rows})")
        }
        11 => {
            model.retain(|key, _| *key < KEYS);
            model.iter_mut().for_each(|(key, value)| *value += key);
            format!("t = t.join(parallelize(0..{KEYS}), |a, b| cell(a.n + b))")
        }
        12 => {
            model.retain(|key, value| (key + *value) % (step + 1) != 0);
            format!("t = t.filter(|k, v| (k + v.n) % {} != 0)", step + 1)
        }
        13 => {
            for (key, value) in std::mem::take(model) {
                *model.entry((key * step + n) % KEYS).or_default() += value;
            }
            format!(
                "t = t.map_reduce(|k, v| [[(k * {step} + {n}) % {KEYS}, v]], |a, b| cell(a.n + b.n))"
            )
        }
        14 => format!(
            "try {{ t.map_values(|v| {{ throw 1 }}); t.put_all([[{key}, 1], 2]) }} catch {{}}"
        ),
        15 => format!("let old = t; t = t.repartition({step}); old.destroy()"),
        _ => format!(
            r#"t.save_as("t", "n", {step}); t = table("t", "n", #{{in_place_computing: {}}})"#,
            rng.bool()
        ),
    }
}

fn spelled(model: &Model) -> String {
    format!("{:?}", model.iter().map(|(&key, &n)| [key, n]).collect::<Vec<_>>())
}
