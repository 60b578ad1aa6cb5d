//! `--param NAME=VALUE`. The value is written into the code, so that an echo or a saved notebook
//! shows what ran.

use std::ops::Range;
use std::str::FromStr;

use rhaisin_stdlib::nearest;
use rhaisin_stdlib::string_literal;
use rhaisin_value::{Error, Result, Value};

use crate::cell::Cell;
use crate::scan::{Token, TokenKind, scan, significant};
use crate::statements::{Statement, statements};

#[derive(Clone)]
pub struct Parameter {
    name: String,
    value: String,
}

impl FromStr for Parameter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
        match scan(name)[..] {
            [Token { kind: TokenKind::Name, .. }] => {
                Ok(Self { name: name.into(), value: value.into() })
            }
            _ => Err("what stands before `=` must be the name of a variable"),
        }
    }
}

/// Puts each value in the first outermost `let` or `const` of its name. Gives the statements that
/// must run first, for the names that have none.
pub fn set_parameters(parameters: &[Parameter], cells: &mut [&mut String]) -> Result<String> {
    let mut first = Vec::new();
    for parameter in parameters {
        let found = cells
            .iter()
            .enumerate()
            .find_map(|(index, text)| Some((index, parameter.edit_of(text)?)));
        match found {
            Some((index, (span, value))) => {
                parameter.require_like(&cells[index][span.clone()], &value)?;
                cells[index].replace_range(span, &value);
            }
            None => {
                parameter.require_use(cells)?;
                first.push(format!("let {} = {};", parameter.name, parameter.literal(&[])));
            }
        }
    }
    Ok(first.join("\n"))
}

impl Parameter {
    fn edit_of(&self, text: &str) -> Option<(Range<usize>, String)> {
        let code = Cell::of(text).code;
        statements(&code).iter().find_map(|Statement { tokens }| {
            let [keyword, name, equals, rest @ ..] = &tokens[..] else { return None };
            let default = rest
                .split(|token| token.span.end == rest[rest.len() - 1].span.end && token.text == ";")
                .next()?;
            let span = default.first()?.span.start..default.last()?.span.end;
            // Later lines keep their numbers.
            let line_ends: String = code[span.clone()].matches('\n').collect();
            (matches!(keyword.text, "let" | "const")
                && name.text == self.name
                && equals.text == "=")
                .then(|| (span, self.literal(default) + line_ends.as_str()))
        })
    }

    /// A plain literal stands as it is typed, and anything else is a string. A default that is a
    /// string or a float keeps its type.
    fn literal(&self, default: &[Token]) -> String {
        let (value, tokens) = (self.value.trim(), significant(&self.value));
        let last = default.last().filter(|_| default.len() <= 2);
        let wants_text = last.is_some_and(|last| last.kind == TokenKind::Text);
        let wants_float =
            last.is_some_and(|last| last.kind == TokenKind::Number && last.text.contains('.'));
        let is_quoted = matches!(&tokens[..], [only] if only.text == value && value.starts_with('"') && !only.is_unfinished);
        let is_array_or_map =
            (value.starts_with('[') || value.starts_with("#{")) && is_data(value, &tokens);
        let has_leading_zero = matches!(value.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let text = || string_literal(&self.value);
        match (value.parse::<i64>(), value.parse::<f64>()) {
            _ if is_quoted => value.to_owned(),
            _ if wants_text || has_leading_zero && default.is_empty() => text(),
            (Ok(whole), _) if !wants_float => whole.to_string(),
            (_, Ok(number)) if number.is_finite() => Value::Float(number).to_string(),
            _ if matches!(value.to_lowercase().as_str(), "true" | "false" | "()") => {
                value.to_lowercase()
            }
            _ if is_array_or_map => value.to_owned(),
            _ => text(),
        }
    }

    /// In Rhai a comparison with a string is merely false, so a slip such as `3O` would go unseen.
    fn require_like(&self, default: &str, literal: &str) -> Result<()> {
        let wanted = match default {
            "true" | "false" => "`true` or `false`",
            _ if default.replace('_', "").parse::<f64>().is_ok() => "a number",
            _ if default.starts_with('[') && default.ends_with(']') => "an array such as `[1, 2]`",
            _ => return Ok(()),
        };
        match literal.starts_with('"') {
            true => Err(Error::new(format!(
                "`--param {}` must be {wanted}, as its default is, not {:?}",
                self.name, self.value
            ))),
            false => Ok(()),
        }
    }

    fn require_use(&self, cells: &[&mut String]) -> Result<()> {
        let tokens = cells.iter().flat_map(|text| scan(text));
        let names: Vec<&str> = tokens
            .filter(|token| token.kind != TokenKind::Comment)
            .map(|token| token.text.trim_matches('"'))
            .collect();
        if names.contains(&self.name.as_str()) {
            return Ok(());
        }
        let error =
            Error::new(format!("`--param` sets `{}`, which the file never uses", self.name));
        Err(match nearest(&self.name, names) {
            Some(near) => error.with_help(format!("did you mean `{near}`?")),
            None => error,
        })
    }
}

/// Whether it is one expression that calls nothing and reads no variable.
fn is_data(value: &str, tokens: &[Token]) -> bool {
    let is_plain = |(index, token): (usize, &Token)| match token.kind {
        TokenKind::Name => tokens.get(index + 1).is_some_and(|next| next.text == ":"),
        TokenKind::Keyword => matches!(token.text, "true" | "false"),
        TokenKind::Symbol => matches!(token.text, "," | ":" | "-"),
        _ => !token.text.starts_with('`'),
    };
    tokens.iter().enumerate().all(is_plain)
        && tokens
            .last()
            .is_some_and(|last| last.kind == TokenKind::Close && value.ends_with(last.text))
        && rhai::Engine::new_raw().compile_expression(value).is_ok()
}
