//! Completion of names, methods and options.

use std::any::TypeId;

use rhaisin_stdlib::{Handle, module_members};
use rhaisin_value::Value;

use super::inferred::Inferred;
use super::strings::paths;
use super::walk::Surroundings;
use crate::Session;
use crate::cell::Cell;
use crate::commands::COMMANDS;
use crate::scan::{KEYWORDS, Token, TokenKind, open_brackets, scan, significant};

/// Any candidate can replace the text from the byte `start` to the cursor.
pub struct Completion {
    pub start: usize,
    pub candidates: Vec<Candidate>,
}

pub struct Candidate {
    pub text: String,
    /// Such as "column" or "function".
    pub kind: &'static str,
}

pub(super) fn candidates<T: ToString>(
    kind: &'static str,
    texts: impl IntoIterator<Item = T>,
) -> Vec<Candidate> {
    let mut all =
        Vec::from_iter(texts.into_iter().map(|text| Candidate { text: text.to_string(), kind }));
    all.sort_by(|a, b| a.text.cmp(&b.text));
    all
}

/// Those that start with what is typed, or else those that do so in another case. None comes twice.
fn matching(typed: &str, mut all: Vec<Candidate>) -> Vec<Candidate> {
    let is_exact = all.iter().any(|candidate| candidate.text.starts_with(typed));
    let (lower, mut seen) = (typed.to_lowercase(), std::collections::HashSet::new());
    all.retain(|Candidate { text, .. }| {
        let matches = if is_exact {
            text.starts_with(typed)
        } else {
            text.to_lowercase().starts_with(&lower)
        };
        matches && seen.insert(text.clone())
    });
    all
}

impl Session {
    /// `cursor` is a byte offset.
    pub fn complete(&self, text: &str, cursor: usize) -> Completion {
        let text = &text[..cursor];
        let Cell { commands, code } = Cell::of(text);
        let line = text.rsplit('\n').next().unwrap_or_default().trim_start();
        let is_in_command = code[cursor - line.len()..].trim().is_empty() && !line.is_empty();
        let (typed, all) = match commands.last().filter(|_| is_in_command) {
            Some(_) if line.starts_with(':') && !line.contains(' ') => {
                (line, candidates("command", COMMANDS.map(|command| command.0)))
            }
            Some((":load" | ":save" | ":edit", path)) => {
                paths(&line[line.trim_end().len() - path.len()..])
            }
            Some((":help", subject)) if line.ends_with(subject) => {
                let Completion { start, candidates } = self.complete_code(subject);
                return Completion { start: cursor - subject.len() + start, candidates };
            }
            Some((":notes", typed)) => (*typed, candidates("value", ["on", "off"])),
            _ => return self.complete_code(&code),
        };
        Completion { start: cursor - typed.len(), candidates: matching(typed, all) }
    }

    fn complete_code(&self, code: &str) -> Completion {
        let complete = |typed: &str, all| Completion {
            start: code.len() - typed.len(),
            candidates: matching(typed, all),
        };
        let typed = match scan(code).pop() {
            Some(Token { kind: TokenKind::Name | TokenKind::Keyword, text, .. }) => text,
            Some(Token { kind: TokenKind::Text, text, is_unfinished: true, span })
                if text.starts_with(['"', '`']) =>
            {
                let (typed, all) = self.in_string(&text[1..], &significant(&code[..span.start]));
                return complete(typed, all);
            }
            Some(Token { kind: TokenKind::Text, text, .. }) if text.ends_with("${") => "",
            Some(Token {
                kind: TokenKind::Text | TokenKind::Comment | TokenKind::Number, ..
            }) => {
                return complete("", Vec::new());
            }
            _ => "",
        };
        let before = significant(&code[..code.len() - typed.len()]);
        let around = self.surroundings(&before);
        match &before[..] {
            [.., dot] if matches!(dot.text, "." | "?.") => {
                let members =
                    complete(typed, self.members(around.receiver.unwrap_or_default(), typed));
                self.bracketed(members, dot)
            }
            [.., module, last] if last.text == "::" => {
                complete(typed, self.module_members(module.text))
            }
            _ => complete(
                typed,
                self.keys(&before, &around).unwrap_or_else(|| self.globals(&around)),
            ),
        }
    }

    /// A field that cannot follow a `.` is written `["home town"]` in its place.
    fn bracketed(&self, mut completion: Completion, dot: &Token) -> Completion {
        let is_odd =
            |found: &Candidate| found.kind != "function" && !self.is_field_name(&found.text);
        if completion.candidates.iter().any(is_odd) {
            completion.start = dot.span.start;
            for found in &mut completion.candidates {
                found.text = match is_odd(found) {
                    true => format!(
                        "{}[{}]",
                        dot.text.trim_end_matches('.'),
                        Value::from(found.text.as_str())
                    ),
                    false => format!("{}{}", dot.text, found.text),
                };
            }
        }
        completion
    }

    /// The parser knows which words are reserved.
    fn is_field_name(&self, name: &str) -> bool {
        rhai::is_valid_identifier(name)
            && self.engine.compile_expression(format!("x.{name}")).is_ok()
    }

    /// The options of the function in whose last map a key is being typed, or else the columns.
    fn keys(&self, before: &[Token], around: &Surroundings) -> Option<Vec<Candidate>> {
        let ([.., bracket, map], call) = (&open_brackets(before)[..], around.calls.last()?) else {
            return None;
        };
        let is_key = before[*map].text == "#{" && matches!(before.last()?.text, "#{" | ",");
        if !is_key || before[*bracket].text != "(" || call.is_in_closure {
            return None;
        } else if call.arguments.len() == 1 && matches!(call.name, "rename" | "cast" | "fill_nulls")
        {
            let key = |name: &String| match self.is_field_name(name) {
                true => name.clone(),
                false => Value::from(name.as_str()).to_string(),
            };
            return Some(candidates("column", call.argument(0).row().fields.keys().map(key)));
        }
        let options = self.functions_of(call).into_iter().flat_map(|function| &function.options);
        Some(candidates("option", options.map(|option| option.name)))
    }

    fn globals(&self, around: &Surroundings) -> Vec<Candidate> {
        let outer = self.state.variable_names().filter(|_| !around.is_in_function);
        let variables = around.locals.iter().map(|local| local.0).chain(outer).chain(["INF"]);
        let imports = self.state.global.iter_imports().map(|(name, _)| name);
        let modules = self.built_in_modules.iter().map(|module| module.name).chain(imports);
        let own = around.functions.iter().copied().chain(["print", "debug", "type_of"]);
        let functions = self.function_names(|first| Handle::with_type(first).is_none());
        let groups = [
            candidates("variable", variables),
            candidates("function", functions.iter().map(String::as_str).chain(own)),
            candidates("module", modules.chain(around.modules.iter().copied())),
            candidates("keyword", KEYWORDS),
        ];
        groups.into_iter().flatten().collect()
    }

    /// A row's methods would bury its columns, so they come only if no column fits.
    fn members(&self, receiver: Inferred, typed: &str) -> Vec<Candidate> {
        let Some(type_id) = receiver.type_id else {
            return candidates("function", self.function_names(|_| true));
        };
        let map = receiver.members();
        let mut members = matching(
            typed,
            candidates(if map.is_row { "column" } else { "field" }, map.fields.keys()),
        );
        if receiver.is_row && !members.is_empty() {
            return members;
        }
        let getters = self.natives().into_iter().filter(|(_, first)| *first == Some(type_id));
        let getters = getters.filter_map(|(name, _)| Some(name.strip_prefix("get$")?.to_owned()));
        let suited = self.library.registry.functions().iter().filter(|f| f.suits(type_id));
        let methods = self.function_names(|first| first == type_id).into_iter().chain(getters);
        members.extend(candidates("function", methods.chain(suited.map(|f| f.name.to_owned()))));
        members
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

    fn module_members(&self, name: &str) -> Vec<Candidate> {
        let imported = self.state.global.iter_imports().find(|(known, _)| *known == name);
        let built_in = self.built_in_modules.iter().find(|module| module.name == name);
        let members = imported.map(|(_, module)| module_members(module));
        candidates(
            "member",
            members.or(built_in.map(|module| module.members.clone())).unwrap_or_default(),
        )
    }
}
