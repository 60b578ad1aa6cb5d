//! Help on the name under the cursor.

use rhaisin_value::Result;

use super::open_call;
use crate::Session;
use crate::scan::{TokenKind, significant};

impl Session {
    /// Explains the name at a byte offset, or else the call that the offset lies in.
    pub fn inspect(&self, code: &str, cursor: usize) -> Option<String> {
        let mut tokens = significant(code);
        tokens.retain(|token| token.span.start <= cursor);
        let touched = tokens.iter().rfind(|t| t.kind == TokenKind::Name && t.span.end >= cursor);
        let touched = touched.and_then(|token| self.explain_name(token.text).ok());
        tokens.retain(|token| token.span.start < cursor);
        touched.or_else(|| self.explain_name(open_call(&tokens)?).ok())
    }

    /// A variable's value, a script function's signature or a built-in function's page.
    pub(crate) fn explain_name(&self, name: &str) -> Result<String> {
        if let Some(value) = self.state.variable(&self.library.host, name, usize::MAX).as_deref() {
            return Ok(format!("{name}: {} = {}", self.type_of(value), self.library.spell(value)?));
        }
        let overloads = self.state.overloads(name).iter();
        let signatures: Vec<String> = overloads
            .map(|known| format!("fn {}, defined in {}", known.function, known.source.name))
            .collect();
        if signatures.is_empty() {
            return self.library.help(&self.engine, Some(name));
        }
        Ok(signatures.join("\n"))
    }
}
