//! A cell's text, taken apart into its commands and its code.

use std::ops::Range;

use crate::scan::{TokenKind, scan};

pub(crate) struct Cell<'a> {
    /// They stand before any code, each with its argument.
    pub(crate) commands: Vec<(&'a str, &'a str)>,
    /// With spaces in place of what is not Rhai, so that positions are those of the whole cell.
    pub(crate) code: String,
}

impl<'a> Cell<'a> {
    pub(crate) fn of(text: &'a str) -> Self {
        let (mut cell, mut end) = (Self { commands: Vec::new(), code: text.to_owned() }, 0);
        while let Some(start) = first_token(&text[end..]).map(|offset| end + offset)
            && let Some((command, length)) =
                command(text[start..].lines().next().unwrap_or_default())
        {
            end = start + length;
            cell.commands.push(command);
            cell.blank(start..end);
        }
        // `#!` starts a script, and `#|` an option of Quarto.
        if text.starts_with("#!") || text.contains("#|") {
            let foreign = scan(&cell.code).into_iter().filter(|token| {
                token.kind == TokenKind::Comment
                    && (token.text.starts_with("#|")
                        || token.span.start == 0 && text.starts_with("#!"))
            });
            Vec::from_iter(foreign.map(|token| token.span))
                .into_iter()
                .for_each(|span| cell.blank(span));
        }
        cell
    }

    fn blank(&mut self, span: Range<usize>) {
        self.code.replace_range(span.clone(), &" ".repeat(span.len()));
    }
}

fn first_token(text: &str) -> Option<usize> {
    if !text.trim_start().starts_with(['/', '#']) {
        return text.find(|c: char| !c.is_whitespace());
    }
    let mut tokens = scan(text).into_iter();
    Some(
        tokens
            .find(|token| !matches!(token.kind, TokenKind::Space | TokenKind::Comment))?
            .span
            .start,
    )
}

/// The command that a line starts with, and how many of its bytes that takes.
fn command(line: &str) -> Option<((&str, &str), usize)> {
    let is_name = |name: &&str| {
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.:".contains(c))
    };
    let subject = line.strip_prefix('?').or(line.trim_end().strip_suffix('?').filter(is_name));
    let (name, argument) = match subject {
        Some(subject) => (":help", subject),
        None if line.starts_with(':') => line.split_once(char::is_whitespace).unwrap_or((line, "")),
        None => return None,
    };
    // Code follows these.
    Some(match name {
        ":time" | ":view" => ((name, ""), name.len()),
        _ => ((name, argument.trim()), line.len()),
    })
}
