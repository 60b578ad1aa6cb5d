use std::ops::ControlFlow;

use rhaisin_value::Result;

use crate::flow::Flow;
use crate::series::{Series, keep, load};

pub(crate) fn limit(flow: Flow, mut wanted: usize) -> Result<Series> {
    let (scratch, mut blocks) = (flow.scratch(), Vec::new());
    flow.until_enough(wanted, &mut |part| {
        for block in part.blocks() {
            match wanted.checked_sub(block.rows()) {
                Some(_) => blocks.push(block.clone()),
                None => keep(scratch, load(block)?.slice(0..wanted), &mut blocks)?,
            }
            wanted = wanted.saturating_sub(block.rows());
        }
        Ok(if wanted == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(Series::new(blocks))
}
