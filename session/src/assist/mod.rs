//! Help with code that is being typed. None of it runs the code.

mod complete;
mod completeness;
mod inspect;
mod strings;

use std::any::TypeId;

pub use complete::Completion;
pub use completeness::Completeness;

use crate::Session;
use crate::scan::{Token, TokenKind, open_brackets};

impl Session {
    /// Each function that is written in Rust, with the type of its first parameter.
    pub(crate) fn natives(&self) -> Vec<(String, Option<TypeId>)> {
        let describe = |info: rhai::FuncInfo| {
            Some((info.metadata.name.to_string(), info.metadata.param_types.first().copied()))
        };
        self.engine.collect_fn_metadata(None, describe, true)
    }
}

/// The name of the innermost call that is still open after the last token.
fn open_call<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    open_brackets(tokens).into_iter().rev().find_map(|index| callee(tokens, index))
}

/// The function whose arguments start at a bracket.
fn callee<'a>(tokens: &[Token<'a>], bracket: usize) -> Option<&'a str> {
    let name = &tokens[bracket.checked_sub(1)?];
    (tokens[bracket].text == "(" && name.kind == TokenKind::Name).then_some(name.text)
}
