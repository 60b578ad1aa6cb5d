//! The texts that a worker has parsed. A long script takes longer to parse than most tasks to run.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use rhai::{AST, Engine, ParseError};

use crate::{Host, Watch};

/// Past this, a worker starts afresh.
const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Parsed(Mutex<HashMap<String, Functions>>);

/// Those of one text, and their watches.
type Functions = (AST, Vec<Arc<Watch>>);

impl Host {
    /// Forgets all of the earlier tasks that could show in a result.
    pub fn start_task(&self) {
        let mut parsed = self.parsed.0.lock();
        if parsed.keys().map(String::len).sum::<usize>() > MAX_TEXT_BYTES {
            parsed.clear();
            self.forget_code();
        }
        self.orders.clear();
        self.watches.clear();
    }

    pub(super) fn functions_in(&self, engine: &Engine, text: &str) -> Result<AST, ParseError> {
        if let Some((functions, watches)) = self.parsed.0.lock().get(text) {
            self.watches.reopen(watches);
            return Ok(functions.clone());
        }
        let functions = engine.compile(text)?.clone_functions_only();
        let watches = self.watches.add_for_task(&functions);
        let functions = self.prepare(engine, &functions);
        self.parsed.0.lock().insert(text.to_owned(), (functions.clone(), watches));
        Ok(functions)
    }
}
