//! Help on the name under the cursor.

use indexmap::IndexSet;
use rhai::{Array, ImmutableString, Map};
use rhaisin_render::printable;
use rhaisin_value::{Abbreviated, Result, Type};

use super::inferred::Inferred;
use super::walk::unquoted;
use crate::Session;
use crate::cell::Cell;
use crate::scan::{Token, TokenKind, significant};

const SHOWN_VALUES: usize = 5;
const SHOWN_COLUMNS: usize = 40;

impl Session {
    /// Explains the name at a byte offset, or else the call that the offset lies in.
    pub fn inspect(&self, text: &str, cursor: usize) -> Option<String> {
        let code = Cell::of(text).code;
        let tokens = significant(&code);
        let is_touched = |Token { kind, span, .. }: &Token| match kind {
            TokenKind::Name => (span.start..=span.end).contains(&cursor),
            _ => *kind == TokenKind::Text && (span.start + 1..span.end).contains(&cursor),
        };
        let touched =
            tokens.iter().position(is_touched).and_then(|at| self.explain_token(&tokens, at));
        touched.or_else(|| {
            let before = &tokens[..tokens.partition_point(|token| token.span.start < cursor)];
            let call = self.surroundings(before).calls.pop()?;
            let head =
                before.windows(2).rfind(|pair| [pair[0].text, pair[1].text] == ["fn", call.name]);
            let written =
                head.and_then(|head| code[head[0].span.start..].split_inclusive(')').next());
            written
                .map(str::to_owned)
                .or_else(|| self.explain_function(call.name, &call.argument(0)))
        })
    }

    /// What `:help` tells of a name, or of a method such as `rows.join`.
    pub(crate) fn explain(&self, subject: &str) -> Result<String> {
        let tokens = significant(subject);
        let last = tokens.last().filter(|last| last.kind == TokenKind::Name);
        let found = last.and_then(|_| self.explain_token(&tokens, tokens.len() - 1));
        found.map_or_else(|| self.library.help(&self.engine, Some(subject)), Ok)
    }

    fn explain_token(&self, tokens: &[Token], at: usize) -> Option<String> {
        let (name, around) = (tokens[at].text, self.surroundings(&tokens[..at]));
        let last = at.checked_sub(1).map_or("", |last| tokens[last].text);
        let next = tokens.get(at + 1).map_or("", |next| next.text);
        if tokens[at].kind == TokenKind::Text {
            return self.explain_field(&self.named_by_string(&around, last)?, unquoted(name)?);
        } else if matches!(last, "." | "?.") {
            let receiver = around.receiver.unwrap_or_default();
            let field = self.explain_field(&receiver.members(), name).filter(|_| next != "(");
            // Without its brackets, a name in a closure is more likely a column than a method.
            let is_in_closure = around.calls.iter().any(|call| call.is_in_closure);
            let may_be_field = receiver.is_row || receiver.type_id.is_none() && is_in_closure;
            return field.or_else(|| {
                self.explain_function(name, &receiver).filter(|_| next == "(" || !may_be_field)
            });
        } else if next == ":" {
            return None;
        } else if next != "(" && last != "::" {
            if let Some((_, local)) = around.locals.iter().rfind(|local| local.0 == name) {
                return Some(self.describe(name, local));
            } else if let Some(variable) =
                self.explain_variable(name).filter(|_| !around.is_in_function)
            {
                return Some(variable);
            }
        }
        self.explain_function(name, &Inferred::default())
    }

    fn explain_variable(&self, name: &str) -> Option<String> {
        let value = self.state.variable(&self.library.host, name, usize::MAX)?;
        let (kind, spelling) = (self.type_of(&value), self.library.spell(&value).ok()?);
        let inferred = Inferred::variable(&self.library, &value);
        let columns = inferred.as_handle().map(|_| self.list_fields(&inferred.row()));
        Some(format!("{name}: {kind} = {spelling}{}", columns.unwrap_or_default()))
    }

    /// A script function's signature, or the pages of the built-in ones that suit a first argument.
    fn explain_function(&self, name: &str, first: &Inferred) -> Option<String> {
        let overloads = self.state.overloads(name).iter();
        let signatures = overloads
            .map(|known| format!("fn {}, defined in {}", known.function, known.source.name));
        let signatures =
            Some(Vec::from_iter(signatures).join("\n")).filter(|text| !text.is_empty());
        let has_rows = first.as_handle().is_some() || first.item().is::<Map>();
        let suited = || self.library.registry.page_for(name, first.type_id?, has_rows);
        signatures.or_else(suited).or_else(|| self.library.help(&self.engine, Some(name)).ok())
    }

    fn explain_field(&self, map: &Inferred, name: &str) -> Option<String> {
        let kind = if map.is_row { "column" } else { "field" };
        Some(format!("{kind} {}", self.describe(name, map.fields.get(name)?)))
    }

    fn describe(&self, name: &str, value: &Inferred) -> String {
        let fields = match value.as_handle().is_some() || value.item().is::<Map>() {
            true => self.list_fields(&value.row()),
            false => self.list_fields(value),
        };
        self.line(name, value) + fields.as_str()
    }

    fn list_fields(&self, map: &Inferred) -> String {
        let lines =
            map.fields.iter().take(SHOWN_COLUMNS).map(|(name, field)| self.line(name, field));
        let rest =
            map.fields.len().checked_sub(SHOWN_COLUMNS + 1).map(|n| format!("… {} more", n + 1));
        lines.chain(rest).map(|line| format!("\n  {line}")).collect()
    }

    /// Its type, and a few of its values.
    fn line(&self, name: &str, value: &Inferred) -> String {
        let mut converter = self.library.host.converter();
        let samples = Vec::from_iter(value.samples.iter().filter_map(|v| converter.value(v).ok()));
        let kind = match samples.iter().map(Type::of).reduce(Type::or) {
            Some(kind) => kind.name(),
            None => type_name(value),
        };
        let spelled =
            samples.iter().filter(|_| !value.is_example).map(|v| Abbreviated(v, 30).to_string());
        let distinct =
            Vec::from_iter(spelled.collect::<IndexSet<_>>().into_iter().take(SHOWN_VALUES));
        let values =
            if distinct.is_empty() { "" } else { &format!(", such as {}", distinct.join(", ")) };
        format!("{}: {kind}{values}", printable(name))
    }
}

fn type_name(value: &Inferred) -> &'static str {
    let plain = [
        (value.is::<i64>(), "i64"),
        (value.is::<f64>(), "f64"),
        (value.is::<bool>(), "bool"),
        (value.is::<char>(), "char"),
        (value.is::<ImmutableString>(), "string"),
        (value.is::<Array>(), "array"),
        (value.is::<Map>(), "map"),
    ];
    let plain = plain.into_iter().find_map(|(holds, name)| holds.then_some(name));
    plain.or(value.as_handle().map(|handle| handle.name())).unwrap_or("known once it has run")
}
