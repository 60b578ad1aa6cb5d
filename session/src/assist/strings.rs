//! Completion inside a string: paths, tables, columns and the choices of an option.

use std::path::Path;

use rhaisin_stdlib::Group;

use super::open_call;
use crate::Session;
use crate::scan::{Token, TokenKind, open_brackets};

impl Session {
    pub(super) fn in_string<'c>(&self, typed: &'c str, before: &[Token]) -> (&'c str, Vec<String>) {
        let call = open_call(before);
        let is_first = before.last().is_some_and(|token| token.text == "(");
        match call {
            Some("help") => (typed, self.function_names(|_| true)),
            Some("table" | "cleanup" | "save_as") => {
                let names = self.library.catalog.list(None).unwrap_or_default().into_iter();
                let part = |name: &rhaisin_store::TableName| {
                    if is_first { name.name() } else { name.namespace() }.to_owned()
                };
                (typed, names.map(|table| part(table.name())).collect())
            }
            _ if is_indexing(before) => (typed, self.columns_at_hand(before)),
            Some(name) if let Some(choices) = self.choices(name, before) => (typed, choices),
            Some(name) if self.names_columns(name) => (typed, self.columns_at_hand(before)),
            _ => paths(typed),
        }
    }

    /// Whether a string among a function's arguments is, as a rule, the name of a column.
    fn names_columns(&self, function: &str) -> bool {
        use Group::*;
        let mut groups = self.library.registry.find(function).map(|function| function.group);
        function == "sort"
            || groups.any(|group| matches!(group, Verbs | Rows | Summaries | Pictures))
    }

    /// The strings that help lists for the option that is being typed, or for the whole function.
    fn choices(&self, function: &str, before: &[Token]) -> Option<Vec<String>> {
        let option = match before {
            [.., option, colon] if colon.text == ":" => option.text,
            _ => "",
        };
        let choices = self.library.registry.find(function).flat_map(|f| f.choices(option));
        Some(Vec::from_iter(choices.map(str::to_owned))).filter(|choices| !choices.is_empty())
    }

    /// Those of the variables that the statement names, and those that its closures add. Without any,
    /// they are those of the last variable that the code names, or else of all variables.
    pub(super) fn columns_at_hand(&self, before: &[Token]) -> Vec<String> {
        let of = |name: &str| {
            let names =
                self.library.column_names(&*self.state.variable(&self.library.host, name, 1)?);
            Some(names).filter(|names| !names.is_empty())
        };
        let statement = last_statement(before);
        let own = Vec::from_iter(statement.iter().filter_map(|token| of(token.text)).flatten());
        let mut names = Some(own)
            .filter(|own| !own.is_empty())
            .or_else(|| before.iter().rev().find_map(|token| of(token.text)))
            .unwrap_or_else(|| self.state.variable_names().filter_map(of).flatten().collect());
        names.extend(added_columns(statement));
        names.retain(|name| is_plain(name));
        names
    }
}

fn last_statement<'t, 'c>(tokens: &'t [Token<'c>]) -> &'t [Token<'c>] {
    let (mut depth, mut start) = (0_usize, 0);
    for (place, token) in tokens.iter().enumerate() {
        match token.kind {
            TokenKind::Open => depth += 1,
            TokenKind::Close => depth = depth.saturating_sub(1),
            _ if depth == 0 && token.text == ";" => start = place,
            _ => {}
        }
    }
    &tokens[start..]
}

/// Whether the tokens end with the `[` of `rows[`, and not with that of an array.
fn is_indexing(before: &[Token]) -> bool {
    matches!(before, [.., subject, bracket]
        if bracket.text == "[" && (subject.kind == TokenKind::Name || subject.text == ")"))
}

/// The keys of the maps that the finished closures of a statement give.
fn added_columns(statement: &[Token]) -> Vec<String> {
    let (open, mut brackets, mut names) = (open_brackets(statement), Vec::new(), Vec::new());
    for (place, token) in statement.iter().enumerate() {
        match (token.kind, brackets.last()) {
            (TokenKind::Open, _) => brackets.push(place),
            (TokenKind::Close, _) => drop(brackets.pop()),
            (_, Some(&map @ 1..))
                if [statement[map - 1].text, statement[map].text, token.text]
                    == ["|", "#{", ":"]
                    && open.binary_search(&map).is_err() =>
            {
                names.push(statement[place - 1].text.trim_matches('"').to_owned());
            }
            _ => {}
        }
    }
    names
}

/// What would end a string or steer the terminal is not offered.
fn is_plain(text: &str) -> bool {
    !text.contains(|c: char| c.is_control() || "\"\\".contains(c))
}

/// The last part of a path, and the entries of its folder.
pub(super) fn paths(typed: &str) -> (&str, Vec<String>) {
    let (folder, name) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let folder = match (folder.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => Path::new(".").join(folder),
    };
    let entries = folder.read_dir().into_iter().flatten().flatten().filter_map(|entry| {
        let slash = if entry.path().is_dir() { "/" } else { "" };
        Some(entry.file_name().into_string().ok()? + slash)
    });
    let is_shown = |entry: &String| name.starts_with('.') || !entry.starts_with('.');
    (name, entries.filter(|entry| is_plain(entry)).filter(is_shown).collect())
}
