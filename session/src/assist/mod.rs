//! Help with code that is being typed. None of it runs the code: `walk` reads up to the cursor, and
//! infers what each expression holds from literals and from the variables that exist.

mod calls;
mod complete;
mod completeness;
mod inferred;
mod inspect;
mod strings;
mod verbs;
mod walk;

use std::any::TypeId;

pub use complete::{Candidate, Completion};
pub use completeness::{Completeness, Syntax, indentation};

use crate::Session;

impl Session {
    /// Each function that is written in Rust, with the type of its first parameter.
    pub(crate) fn natives(&self) -> Vec<(String, Option<TypeId>)> {
        let describe = |info: rhai::FuncInfo| {
            Some((info.metadata.name.to_string(), info.metadata.param_types.first().copied()))
        };
        self.engine.collect_fn_metadata(None, describe, true)
    }
}
