//! Rows for unit tests.

use rhaisin_context::Context;
use rhaisin_store::{Run, Scratch};
use rhaisin_value::{Batch, Column};

/// With no `memory`, every block spills.
pub(crate) fn scratch(memory: usize) -> Scratch {
    let threads = 3.try_into().expect("that is not zero");
    let context = Context::new(threads, memory, Default::default(), Default::default(), |_| {});
    Scratch::new(context.into(), std::env::temp_dir())
}

/// Pairs of integers, in blocks of random lengths up to `longest`.
pub(crate) fn run(
    scratch: &Scratch,
    rng: &mut fastrand::Rng,
    mut pairs: &[(i64, i64)],
    longest: usize,
) -> Run {
    let mut blocks = Vec::new();
    while let Some(some @ [_, ..]) = pairs.split_off(..rng.usize(1..=longest).min(pairs.len())) {
        let (keys, values) = some.iter().copied().unzip();
        let batch = Batch { keys: Column::from_ints(keys), values: Column::from_ints(values) };
        blocks.push(scratch.block(batch).expect("a block can be kept"));
    }
    Run::new(blocks)
}

pub(crate) fn pairs(run: &Run) -> Vec<(i64, i64)> {
    let number = |value: rhaisin_value::Value| value.as_number().map_or(-1, |number| number as i64);
    let rows = run.rows(0..run.len()).expect("the blocks can be read");
    rows.into_iter().map(|(key, value)| (number(key), number(value))).collect()
}
