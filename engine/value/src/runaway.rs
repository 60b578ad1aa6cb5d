//! Limits on the values of a running script, which are looser than those on stored ones.

use std::cell::Cell;

use crate::{Error, MAX_DEPTH, Result, Value, thousands};

/// How deeply a running script's values may nest. Dropping one recurses, and relies on this.
const MAX_HELD_DEPTH: usize = 10_000;

/// How many parts a probe usually looks at, for each level that it finds.
const PARTS_PER_LEVEL: usize = 4096;

thread_local! {
    static PROBES: Cell<u16> = const { Cell::new(0) };
}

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

struct Probe<'p, T> {
    parts: Parts<'p, T>,
    allowance: usize,
    deepest: usize,
    steps: usize,
}

impl<T> Probe<'_, T> {
    /// A part never gets all the steps that are left, so that a large one hides no deep one after it.
    fn is_shallow(&mut self, value: &T, depth: usize, mut left: usize) -> bool {
        if depth > self.deepest {
            (self.deepest, left) = (depth, self.allowance);
        }
        let parts = self.parts;
        if left > 0 && depth <= MAX_HELD_DEPTH {
            parts(value, &mut |part| {
                let (before, deepest) = (self.steps, self.deepest);
                self.steps += 1;
                let is_shallow = self.is_shallow(part, depth + 1, left * 7 / 8);
                let spent = (self.steps - before).min(left);
                left = if self.deepest > deepest { self.allowance } else { left - spent };
                is_shallow && left > 0
            });
        }
        self.deepest <= MAX_HELD_DEPTH
    }
}

/// Looks for runaway nesting in a bounded number of steps, and gives about how many it took.
pub fn probe_depth<T>(value: &T, parts: Parts<T>) -> Result<usize> {
    // Every second probe looks twice as far, every fourth four times, and so on.
    let doublings = PROBES.replace(PROBES.get().wrapping_add(1)).wrapping_add(1).trailing_zeros();
    let allowance = PARTS_PER_LEVEL << doublings.min(8);
    let mut probe = Probe { parts, allowance, deepest: 0, steps: 0 };
    if probe.is_shallow(value, 0, allowance) {
        // Callers put off the next probe by four steps for each, which must not carry far past the limit.
        let room = MAX_HELD_DEPTH - probe.deepest;
        return Ok(probe.steps.min(if probe.deepest > MAX_DEPTH { room / 4 } else { room }));
    }
    Err(Error::new(format!("a value nests more than {} levels deep", thousands(MAX_HELD_DEPTH)))
        .with_help("to gather items, `push` them to one array"))
}

impl Value {
    /// See [`probe_depth`].
    pub fn probe_depth(&self) -> Result<usize> {
        probe_depth(self, &|value, visit| match value {
            Self::Array(items) => items.as_values().unwrap_or_default().iter().all(visit),
            Self::Record(record) => record.values().iter().all(visit),
            Self::Opaque(opaque) => opaque.parts().iter().all(visit),
            _ => true,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_sibling_hides_a_chain() {
        let wide = Value::from_iter((0..5000).map(Value::Int));
        let deep = (0..20).fold(Value::Unit, |inner, _| Value::pair(Value::Unit, inner));
        let probe = move || {
            for sibling in [Value::Unit, wide, deep] {
                let link = |inner| Value::from_iter([sibling.clone(), sibling.clone(), inner]);
                let chain = |length| (0..length).fold(Value::Unit, |inner, _| link(inner));
                assert!(chain(50).probe_depth().is_ok());
                assert!(chain(MAX_HELD_DEPTH + 1).probe_depth().is_err());
            }
        };
        std::thread::Builder::new().stack_size(64 << 20).spawn(probe).unwrap().join().unwrap();
    }
}
