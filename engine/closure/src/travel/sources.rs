//! The texts that functions were compiled from.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use parking_lot::Mutex;
use rhai::ScriptFuncDef;

/// The text of each living function, by the function's address.
#[derive(Default)]
pub(crate) struct Sources(Mutex<HashMap<usize, Source>>);

struct Source {
    /// Keeps the address from being used again.
    function: Weak<ScriptFuncDef>,
    text: Arc<str>,
}

impl Sources {
    pub(crate) fn remember<'f>(
        &self,
        functions: impl Iterator<Item = &'f Arc<ScriptFuncDef>>,
        text: &str,
    ) {
        let (mut known, mut shared) = (self.0.lock(), None::<Arc<str>>);
        for function in functions {
            if known.len() == known.capacity() {
                known.retain(|_, source| source.function.strong_count() > 0);
                let living = known.len();
                known.reserve(living);
            }
            let text = shared.get_or_insert_with(|| text.into()).clone();
            let source = Source { function: Arc::downgrade(function), text };
            known.insert(Arc::as_ptr(function).addr(), source);
        }
    }

    pub(crate) fn of(&self, function: &Arc<ScriptFuncDef>) -> Option<Arc<str>> {
        self.0.lock().get(&Arc::as_ptr(function).addr()).map(|source| source.text.clone())
    }
}
