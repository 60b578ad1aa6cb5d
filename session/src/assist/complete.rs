//! Completion of names, methods and options.

use std::any::TypeId;

use rhai::Dynamic;
use rhaisin_stdlib::{Handle, module_members};

use super::callee;
use super::strings::paths;
use crate::Session;
use crate::commands::COMMANDS;
use crate::scan::{KEYWORDS, Token, TokenKind, open_brackets, scan, significant};

/// Any candidate can replace the text from the byte `start` to the cursor.
pub struct Completion {
    pub start: usize,
    pub candidates: Vec<String>,
}

impl Session {
    /// `cursor` is a byte offset.
    pub fn complete(&self, code: &str, cursor: usize) -> Completion {
        let code = &code[..cursor];
        let (typed, mut candidates) = self.in_command(code).unwrap_or_else(|| self.in_code(code));
        candidates.retain(|candidate| candidate.starts_with(typed));
        candidates.sort();
        candidates.dedup();
        Completion { start: cursor - typed.len(), candidates }
    }

    fn in_command<'c>(&self, code: &'c str) -> Option<(&'c str, Vec<String>)> {
        let line = code.rsplit('\n').next()?.trim_start();
        if let Some(path) = line.strip_prefix(":load ") {
            return Some(paths(path.trim_start()));
        }
        let is_command = line.starts_with(':') && !line.contains(' ') && code.trim() == line;
        is_command.then(|| (line, COMMANDS.map(|command| command.0.to_owned()).to_vec()))
    }

    fn in_code<'c>(&self, code: &'c str) -> (&'c str, Vec<String>) {
        let last = scan(code).pop();
        let typed = match &last {
            Some(Token { kind: TokenKind::Name | TokenKind::Keyword, text, .. }) => text,
            Some(Token { kind: TokenKind::Text, text, is_unfinished: true, span }) => {
                return self.in_string(&text[1..], &significant(&code[..span.start]));
            }
            Some(Token {
                kind: TokenKind::Text | TokenKind::Comment | TokenKind::Number, ..
            }) => {
                return ("", Vec::new());
            }
            _ => "",
        };
        let before = significant(&code[..code.len() - typed.len()]);
        let candidates = match before.split_last() {
            Some((last, receiver)) if matches!(last.text, "." | "?.") => {
                self.members(receiver, typed)
            }
            Some((last, [.., module])) if last.text == "::" => self.module_members(module.text),
            _ => self.options(&before).unwrap_or_else(|| self.globals(&before)),
        };
        (typed, candidates)
    }

    /// The options of the function in whose last map a key is being typed, or else the columns.
    fn options(&self, before: &[Token]) -> Option<Vec<String>> {
        let [.., call, map] = open_brackets(before)[..] else { return None };
        if before[map].text != "#{" || !matches!(before.last()?.text, "#{" | ",") {
            return None;
        }
        let name = callee(before, call)?;
        if map == call + 1 && matches!(name, "rename" | "cast" | "fill_nulls") {
            return Some(self.columns_at_hand(before));
        }
        let functions = self.library.registry.find(name);
        Some(functions.flat_map(|f| &f.options).map(|option| option.name.to_owned()).collect())
    }

    fn globals(&self, before: &[Token]) -> Vec<String> {
        let written = before.iter().filter(|token| token.kind == TokenKind::Name).map(|t| t.text);
        let imports = self.state.global.iter_imports().map(|(name, _)| name);
        let modules = self.built_in_modules.iter().map(|module| module.name);
        let names = self.state.variable_names().chain(written).chain(imports).chain(modules);
        let names = names.chain(KEYWORDS).chain(["INF", "print", "debug", "type_of"]);
        let is_free = |receiver| Handle::with_type(receiver).is_none();
        names.map(str::to_owned).chain(self.function_names(is_free)).collect()
    }

    fn members(&self, receiver: &[Token], typed: &str) -> Vec<String> {
        let value = self.value_at_end(receiver);
        let Some(type_id) = value.as_ref().map(|v| v.type_id).or(self.result_type(receiver)) else {
            let is_parameter =
                receiver.split_last().is_some_and(|(name, before)| is_parameter(name, before));
            let columns = if is_parameter { self.columns_at_hand(receiver) } else { Vec::new() };
            let has_match = columns.iter().any(|column| column.starts_with(typed));
            return if has_match { columns } else { self.function_names(|_| true) };
        };
        let getters = self.natives().into_iter().filter(|(_, first)| *first == Some(type_id));
        let getters = getters.filter_map(|(name, _)| Some(name.strip_prefix("get$")?.to_owned()));
        let mut members = self.function_names(|first| first == type_id);
        members.extend(general_methods(type_id).iter().map(|&name| name.to_owned()));
        members.extend(getters.chain(value.into_iter().flat_map(|value| value.fields)));
        members
    }

    /// The value of the `variable.field.field` that the tokens end with.
    fn value_at_end(&self, tokens: &[Token]) -> Option<Glimpse> {
        let mut path = vec![tokens.last()?.text];
        let mut rest = &tokens[..tokens.len() - 1];
        while let [before @ .., name, dot] = rest
            && dot.text == "."
        {
            path.insert(0, name.text);
            rest = before;
        }
        glimpse(&*self.state.variable(&self.library.host, path[0], 1)?, &path[1..])
    }

    /// The type of the literal or the call that the tokens end with.
    fn result_type(&self, tokens: &[Token]) -> Option<TypeId> {
        let Some((last, before)) = tokens.split_last() else {
            return (!self.last_value.is_unit()).then(|| self.last_value.type_id());
        };
        if last.kind == TokenKind::Text {
            return Some(TypeId::of::<rhai::ImmutableString>());
        }
        let bracket = open_brackets(before).pop().filter(|_| last.text == ")")?;
        let name = callee(before, bracket)?;
        let receiver = match &before[..bracket - 1] {
            [receiver @ .., dot] if dot.text == "." => {
                let value = self.value_at_end(receiver).map(|value| value.type_id);
                Some(value.or_else(|| self.result_type(receiver))?)
            }
            _ => None,
        };
        self.library.registry.result_type(name, receiver)
    }

    /// Script functions, and the native ones whose first parameter is of a wanted type.
    pub(super) fn function_names(&self, is_wanted: impl Fn(TypeId) -> bool) -> Vec<String> {
        let natives = self.natives().into_iter().filter(|(name, first)| {
            is_wanted(first.unwrap_or(TypeId::of::<()>()))
                && name.chars().all(|c| c.is_alphanumeric() || c == '_')
                && !self.library.registry.is_alias(name)
        });
        natives.map(|(name, _)| name).chain(self.state.function_names().map(Into::into)).collect()
    }

    fn module_members(&self, name: &str) -> Vec<String> {
        let imported = self.state.global.iter_imports().find(|(known, _)| *known == name);
        let built_in = self.built_in_modules.iter().find(|module| module.name == name);
        let members = imported.map(|(_, module)| module_members(module));
        members.or(built_in.map(|module| module.members.clone())).unwrap_or_default()
    }
}

/// The functions that take any value, and read well as methods of a type.
fn general_methods(type_id: TypeId) -> &'static [&'static str] {
    match Handle::with_type(type_id) {
        Some(Handle::PropertyGraph) => &["draw"],
        Some(Handle::Table | Handle::Rows) => &["describe", "plot"],
        None if type_id == TypeId::of::<rhai::Array>() => &["describe", "plot"],
        _ => &[],
    }
}

/// What completion needs of a value, without a copy of it.
struct Glimpse {
    type_id: TypeId,
    fields: Vec<String>,
}

fn glimpse(value: &Dynamic, path: &[&str]) -> Option<Glimpse> {
    let map = value.as_map_ref().ok();
    if let Some((field, rest)) = path.split_first() {
        return glimpse(map?.get(*field)?, rest);
    }
    let fields = map.iter().flat_map(|map| map.keys()).map(ToString::to_string).collect();
    Some(Glimpse { type_id: value.type_id(), fields })
}

/// Whether a name has stood between the bars of a closure.
fn is_parameter(name: &Token, before: &[Token]) -> bool {
    let is_listed = |near: &[Token]| {
        near[1].text == name.text
            && matches!((near[0].text, near[2].text), ("|" | ",", "|") | ("|", ","))
    };
    before.windows(3).any(is_listed)
}
