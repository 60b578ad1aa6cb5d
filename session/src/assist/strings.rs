//! Completion inside a string: paths, tables, columns and the choices of an option.

use std::path::Path;

use super::open_call;
use crate::Session;
use crate::scan::Token;

/// The functions in whose arguments a string is the name of a column.
const NAMING_COLUMNS: [&str; 12] = [
    "plot", "draw", "select", "sort", "top", "distinct", "sum", "mean", "median", "min", "max",
    "counts",
];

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
            Some("plot" | "draw")
                if let [.., option, _] = before
                    && let Some(choices) = self.choices("plot", option.text) =>
            {
                (typed, choices)
            }
            Some(name) if NAMING_COLUMNS.contains(&name) => (typed, self.columns_at_hand(before)),
            _ => paths(typed),
        }
    }

    /// The strings that the help of an option lists.
    fn choices(&self, function: &str, option: &str) -> Option<Vec<String>> {
        let mut options =
            self.library.registry.find(function).flat_map(|function| &function.options);
        let quoted = options.find(|known| known.name == option)?.help.split('"').skip(1).step_by(2);
        Some(quoted.map(str::to_owned).collect::<Vec<_>>()).filter(|choices| !choices.is_empty())
    }

    /// Those of the last variable with columns that the code names, or else of all variables.
    pub(super) fn columns_at_hand(&self, before: &[Token]) -> Vec<String> {
        let of =
            |name: &str| self.state.scope.get(name).map(|value| self.library.column_names(value));
        let named =
            before.iter().rev().filter_map(|token| of(token.text)).find(|names| !names.is_empty());
        let mut names =
            named.unwrap_or_else(|| self.state.variable_names().filter_map(of).flatten().collect());
        names.retain(|name| is_plain(name));
        names
    }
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
