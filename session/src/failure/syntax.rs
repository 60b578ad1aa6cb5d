//! Finds the cause of a syntax error where Rhai's parser names only what it expected, which is mostly
//! a `;`.

use std::ops::Range;

use rhaisin_stdlib::nearest;

use super::Parts;
use crate::scan::{KEYWORDS, Token, TokenKind, significant};

struct Cause {
    span: Range<usize>,
    message: String,
    help: String,
}

/// Tells whether it has found one, and has put it in the place of Rhai's words.
pub(super) fn diagnose(parts: &mut Parts) -> bool {
    let Some(spot) = parts.spots.first_mut() else { return false };
    let text = &spot.source.text;
    let tokens = significant(text);
    let (before, after) =
        tokens.split_at(tokens.partition_point(|t| t.span.end <= spot.span.start));
    let are_neighbours =
        before.last().zip(after.first()).is_some_and(|(a, b)| a.is_on_line_of(b, text));
    let cause = format_in_template(before, after)
        .or_else(|| {
            are_neighbours
                .then(|| spaced_field(before, after).or_else(|| misspelt_keyword(before, after)))?
        })
        .or_else(|| unclosed_bracket(text, &tokens, after.first()));
    cause.is_some_and(|cause| {
        (spot.span, parts.message, parts.help) = (cause.span, cause.message, Some(cause.help));
        true
    })
}

fn format_in_template(before: &[Token], after: &[Token]) -> Option<Cause> {
    let is_template_part =
        |token: &Token| token.kind == TokenKind::Text && token.text.starts_with(['`', '}']);
    let start =
        before.iter().rposition(is_template_part).filter(|&i| before[i].text.ends_with("${"))?;
    let [colon, rest @ ..] = after else { return None };
    let joined = |tokens: &[Token]| String::from_iter(tokens.iter().map(|token| token.text));
    let (value, spec) =
        (joined(&before[start + 1..]), joined(&rest[..rest.iter().position(is_template_part)?]));
    // Python's `.2` counts all digits, and Rust's only the decimals.
    let kind = if spec.contains('.') && spec.ends_with(char::is_numeric) { "f" } else { "" };
    (colon.text == ":" && !value.contains('{')).then(|| Cause {
        span: colon.span.clone(),
        message: "`${..}` takes no format".to_owned(),
        help: format!("write `${{format({value}, \"{spec}{kind}\")}}`"),
    })
}

fn spaced_field(before: &[Token], after: &[Token]) -> Option<Cause> {
    let [.., owner, Token { text: ".", .. }, first] = before else { return None };
    let is_word = |token: &&Token| matches!(token.kind, TokenKind::Name | TokenKind::Number);
    let words = Vec::from_iter([first].into_iter().chain(after).take_while(is_word));
    // The last word may start another field or statement, before which a separator is missing.
    let next = after.get(words.len().checked_sub(1)?).map(|token| token.text);
    let is_other_advice =
        super::python::word(words.get(1)?.text).is_some() || matches!(next, Some(":" | "(" | "="));
    let name = Vec::from_iter(words.iter().map(|word| word.text)).join(" ");
    let owner = if owner.kind == TokenKind::Name { owner.text } else { "row" };
    (!is_other_advice).then(|| Cause {
        span: first.span.start..words[words.len() - 1].span.end,
        message: "a name after `.` cannot have a space".to_owned(),
        help: format!("write `{owner}[\"{name}\"]`"),
    })
}

fn misspelt_keyword(before: &[Token], after: &[Token]) -> Option<Cause> {
    let (word, earlier) = before.split_last()?;
    let starts_statement = earlier.last().is_none_or(|token| matches!(token.text, ";" | "{" | "}"));
    (starts_statement && word.kind == TokenKind::Name && after[0].kind != TokenKind::Symbol)
        .then_some(())?;
    let is_type = matches!(word.text, "int" | "float" | "str");
    let is_habit = |token: &Token| super::python::word(token.text).is_some();
    ((is_type || !is_habit(word)) && !is_habit(&after[0])).then_some(())?;
    let help = match (nearest(word.text, KEYWORDS), after.get(1).map(|token| token.text)) {
        _ if word.text == "print" => "write `print(..)`, with brackets".to_owned(),
        (Some(keyword), _) if !is_type => format!("did you mean `{keyword}`?"),
        (_, Some("=")) => format!("a variable is declared as `let {} = ..`", after[0].text),
        (_, Some("(")) => format!("a function is written `fn {}(x) {{ .. }}`", after[0].text),
        _ => return None,
    };
    let message = format!("`{}` is no keyword", word.text);
    (after[0].kind != TokenKind::Close).then(|| Cause { span: word.span.clone(), message, help })
}

/// The parser notices only at the end of the code, or at what cannot stand within the bracket.
fn unclosed_bracket(text: &str, tokens: &[Token], current: Option<&Token>) -> Option<Cause> {
    let count = |kind| tokens.iter().filter(|token| token.kind == kind).count();
    let is_noticed = current.is_none_or(|token| {
        matches!(token.kind, TokenKind::Close) || matches!(token.text, ";" | "fn" | "let" | "else")
    });
    let is_short = count(TokenKind::Open) > count(TokenKind::Close);
    (is_noticed && is_short && !tokens.iter().any(|token| token.is_unfinished)).then_some(())?;
    let line_before =
        |token: &Token| text[..token.span.start].rsplit('\n').next().unwrap_or_default();
    let indent =
        |token: &Token| line_before(token).chars().take_while(|c| c.is_whitespace()).count();
    let mut open: Vec<&Token> = Vec::new();
    for token in tokens {
        match (token.kind, open.last()) {
            (TokenKind::Open, _) => open.push(token),
            _ if token.text == "else" && current.is_some_and(|at| at.span == token.span) => break,
            // A bracket that starts a line closes one on a line that is indented no further.
            (TokenKind::Close, Some(last))
                if closer(last) != token.text
                    || line_before(token).trim().is_empty() && indent(token) < indent(last) =>
            {
                break;
            }
            (TokenKind::Close, _) => drop(open.pop()),
            _ => {}
        }
    }
    open.last().map(|bracket| Cause {
        span: bracket.span.clone(),
        message: format!("this `{}` is never closed", bracket.text),
        help: format!("a `{}` is missing", closer(bracket)),
    })
}

fn closer(bracket: &Token) -> &'static str {
    match bracket.text {
        "(" => ")",
        "[" | "?[" => "]",
        _ => "}",
    }
}
