//! Summing floats in the order of their rows. Each addition must wait for the one before it, so a
//! thread takes two morsels side by side.

use rhaisin_context::Context;
use rhaisin_store::Run;
use rhaisin_value::{Column, Error, Projection, Result};

/// The sum of each morsel. Gives `None` unless all values are floats and can be read.
pub(super) fn float_sums(context: &Context, run: &Run, morsel_rows: usize) -> Option<Vec<f64>> {
    let starts = Vec::from_iter((0..run.len()).step_by(morsel_rows));
    let morsel = |&start: &usize| -> Result<Vec<Column>> {
        let spans = run.spans(start..run.len().min(start + morsel_rows));
        spans
            .map(|(block, rows)| {
                let values = block.slice(rows, Projection::VALUES)?.values.without_decimals();
                if values.as_floats().is_some() { Ok(values) } else { Err(Error::bailout()) }
            })
            .collect()
    };
    let sums = context.run(&Vec::from_iter(starts.chunks(2)), |pair| {
        let second = pair.get(1).map(morsel).transpose()?.unwrap_or_default();
        Ok(side_by_side([&morsel(&pair[0])?, &second]))
    });
    Some(sums.ok()?.into_iter().flatten().take(starts.len()).collect())
}

fn side_by_side(morsels: [&[Column]; 2]) -> [f64; 2] {
    let mut pieces = morsels.map(|columns| columns.iter().filter_map(Column::as_floats));
    // Only the negative zero leaves every float as it is.
    let (mut sums, mut rests) = ([-0.0; 2], pieces.each_mut().map(Iterator::next));
    while let [Some(a), Some(b)] = rests {
        sums = a.iter().zip(b).fold(sums, |[s, t], (x, y)| [s + x, t + y]);
        for (rest, pieces) in rests.iter_mut().zip(&mut pieces) {
            let left = rest.map(|rest| &rest[a.len().min(b.len())..]);
            *rest = left.filter(|left| !left.is_empty()).or_else(|| pieces.next());
        }
    }
    [0, 1].map(|side| {
        let rest = rests[side].into_iter().chain(&mut pieces[side]).flatten();
        rest.fold(sums[side], |sum, x| sum + x)
    })
}

#[cfg(test)]
mod tests {
    use rhaisin_value::Batch;

    use super::*;
    use crate::testing::scratch;

    #[test]
    fn each_morsel_has_the_bits_that_a_loop_gives() {
        let (scratch, mut rng) = (scratch(4000), fastrand::Rng::with_seed(1));
        let mut floats =
            Vec::from_iter((0..1000).map(|_| (rng.f64() - 0.5) * (rng.f64() * 40.0).exp()));
        floats[..7].fill(-0.0);
        let block = |values| scratch.block(Batch::keyless(values)).unwrap();
        let mut blocks =
            Vec::from_iter(floats.chunks(37).map(|some| block(Column::from_floats(some.into()))));
        for rows in [1, 7, 37, 100, 334, 1000, 5000] {
            let sums = float_sums(scratch.context(), &Run::new(blocks.clone()), rows).unwrap();
            let looped =
                floats.chunks(rows).flat_map(|some| some.iter().copied().reduce(|a, b| a + b));
            assert!(sums.into_iter().map(f64::to_bits).eq(looped.map(f64::to_bits)), "{rows}");
        }
        blocks.push(block(Column::from_ints(vec![1])));
        assert!(float_sums(scratch.context(), &Run::new(blocks), 100).is_none());
    }
}
