//! The outermost statements of a text, found without parsing it.

use std::ops::Range;

use crate::scan::{Token, significant};

/// A statement that starts so ends with its last block.
const BLOCK_STARTS: [&str; 9] =
    ["fn", "private", "if", "switch", "for", "while", "loop", "try", "{"];

pub(crate) struct Statement<'a> {
    /// There is at least one. A final `;` is among them.
    pub(crate) tokens: Vec<Token<'a>>,
}

impl Statement<'_> {
    pub(crate) fn span(&self) -> Range<usize> {
        self.tokens[0].span.start..self.tokens[self.tokens.len() - 1].span.end
    }
}

pub(crate) fn statements(code: &str) -> Vec<Statement<'_>> {
    let (mut statements, mut tokens, mut depth) = (Vec::new(), Vec::<Token>::new(), 0_usize);
    let mut all = significant(code).into_iter().peekable();
    while let Some(token) = all.next() {
        depth = depth.saturating_add_signed(token.nesting());
        let goes_on =
            all.peek().is_some_and(|next| matches!(next.text, "else" | "catch" | ";" | "{" | "."));
        let is_block = tokens.first().is_some_and(|first| BLOCK_STARTS.contains(&first.text));
        let is_last =
            depth == 0 && (token.text == ";" || token.text == "}" && is_block && !goes_on);
        tokens.push(token);
        if is_last || all.peek().is_none() {
            statements.push(Statement { tokens: std::mem::take(&mut tokens) });
        }
    }
    statements
}
