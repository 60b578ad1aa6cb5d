//! Completion inside a string: paths, tables, columns, their values and the choices of an option.

use std::path::Path;

use rhai::Map;
use rhaisin_stdlib::{Function, Group};

use super::calls::Call;
use super::complete::{Candidate, candidates};
use super::inferred::Inferred;
use super::walk::Surroundings;
use crate::Session;
use crate::scan::Token;

impl Session {
    /// Gives the part of `typed` that the candidates would replace.
    pub(super) fn in_string<'c>(
        &self,
        typed: &'c str,
        before: &[Token],
    ) -> (&'c str, Vec<Candidate>) {
        let (around, last) =
            (self.surroundings(before), before.last().map_or("", |last| last.text));
        let call = around.calls.last().filter(|call| !call.is_in_closure);
        let option = match before {
            [.., option, _] if last == ":" => option.text,
            _ => "",
        };
        let choices = call
            .into_iter()
            .flat_map(|call| self.functions_of(call))
            .flat_map(|f| f.choices(option));
        let choices = candidates("value", choices);
        let found = match (call.map(|call| call.name), &around.receiver) {
            (_, Some(compared)) if matches!(last, "==" | "!=") => {
                candidates("value", compared.texts().iter().filter(|_| !compared.is_example))
            }
            (_, None) if !choices.is_empty() => choices,
            _ if option == "title" || option.ends_with("_label") => Vec::new(),
            _ if let Some(map) = self.named_by_string(&around, last) => {
                candidates(if map.is_row { "column" } else { "field" }, map.fields.keys())
            }
            (Some("help"), _) => candidates("function", self.function_names(|_| true)),
            (Some("table" | "cleanup" | "save_as"), _) => {
                let tables = self.library.catalog.list(None).unwrap_or_default();
                let names = tables.iter().map(|table| table.name());
                candidates(
                    "table",
                    names.map(|name| if last == "(" { name.name() } else { name.namespace() }),
                )
            }
            // A closure seldom names a file.
            _ if around.calls.iter().any(|call| call.is_in_closure) => Vec::new(),
            _ => return paths(typed),
        };
        (typed, found.into_iter().filter(|found| is_plain(&found.text)).collect())
    }

    /// The row or the map in which a string after the token `last` names a field, as a rule.
    pub(super) fn named_by_string(&self, around: &Surroundings, last: &str) -> Option<Inferred> {
        if let Some(receiver) = around.receiver.as_ref().filter(|_| last.ends_with('[')) {
            return Some(if receiver.is::<Map>() { receiver.clone() } else { receiver.row() });
        }
        let call = around.calls.last().filter(|call| !call.is_in_closure)?;
        let subject = call.argument(0);
        if subject.is::<Map>() && ["get", "set", "remove", "contains"].contains(&call.name) {
            return Some(subject);
        } else if call.name == "join" && call.option == "right_on" {
            return Some(call.argument(1).row());
        }
        use Group::*;
        let mut groups = self.functions_of(call).into_iter().map(|function| function.group);
        let names_columns = groups
            .any(|group| matches!(group, Verbs | Rows | Summaries | Pictures | Steps | Series));
        names_columns.then(|| subject.row())
    }

    /// Those of a call's name that suit its first argument, or else all of that name.
    pub(super) fn functions_of<'a>(&'a self, call: &'a Call) -> Vec<&'a Function> {
        let registry = &self.library.registry;
        let suited = call.argument(0).type_id.map(|first| registry.find_for(call.name, first));
        suited
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| registry.find(call.name).collect())
    }
}

/// What would end a string or steer the terminal is not offered.
fn is_plain(text: &str) -> bool {
    !text.contains(|c: char| c.is_control() || "\"\\".contains(c))
}

/// The last part of a path, and the entries of its folder.
pub(super) fn paths(typed: &str) -> (&str, Vec<Candidate>) {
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
    (name, candidates("path", entries.filter(|entry| is_plain(entry)).filter(is_shown)))
}
