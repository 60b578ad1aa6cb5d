//! Limits on the values of a running script, which are looser than those on stored ones.

use crate::{Error, Result, Value, thousands};

/// How deeply a running script's values may nest. Dropping one recurses, and relies on this.
const MAX_HELD_DEPTH: usize = 10_000;

/// How many parts of a value [`probe_depth`] looks at.
const PROBED_PARTS: usize = 4 * MAX_HELD_DEPTH;

/// No string that a script builds may be this long.
pub const MAX_TEXT_BYTES: usize = 1 << 30;

pub fn check_text_length(bytes: usize) -> Result<()> {
    if bytes < MAX_TEXT_BYTES {
        return Ok(());
    }
    Err(Error::new("a string must be under 1 GiB")
        .with_help("a table holds more: keep the text as rows, and save it with `write_json`"))
}

/// Shows a visitor the parts of a value, until it gives `false`.
type Parts<'p, T> = &'p dyn Fn(&T, &mut dyn FnMut(&T) -> bool) -> bool;

/// Looks for runaway nesting in a bounded number of steps, and gives how many it took.
pub fn probe_depth<T>(value: &T, parts: Parts<T>) -> Result<usize> {
    fn goes_on<T>(value: &T, parts: Parts<T>, depth: usize, steps: &mut usize) -> bool {
        *steps += 1;
        *steps < PROBED_PARTS
            && depth <= MAX_HELD_DEPTH
            && parts(value, &mut |part| goes_on(part, parts, depth + 1, steps))
    }
    let mut steps = 0;
    if goes_on(value, parts, 0, &mut steps) || steps == PROBED_PARTS {
        return Ok(steps);
    }
    Err(Error::new(format!("a value nests more than {} levels deep", thousands(MAX_HELD_DEPTH)))
        .with_help("to gather items, `push` them to one array"))
}

impl Value {
    /// See [`probe_depth`].
    pub fn probe_depth(&self) -> Result<usize> {
        probe_depth(self, &|value, visit| match value {
            Self::Array(items) => items.iter().all(visit),
            Self::Record(record) => record.values().iter().all(visit),
            Self::Opaque(opaque) => opaque.parts().iter().all(visit),
            _ => true,
        })
    }
}
