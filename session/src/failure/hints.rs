//! Advice on misspelt names, on Rhai's surprises and on habits from Python.

use rhai::{EvalAltResult, ParseErrorType};
use rhaisin_stdlib::{Group, Handle, nearest, notes};
use rhaisin_value::counted;

use super::wording::split_signature;
use super::{Spot, python, values};
use crate::Session;
use crate::scan::{Token, TokenKind, open_brackets, significant};
use crate::state::is_closure_name;

/// Where an error arose.
pub(super) struct Scene<'a> {
    pub(super) session: &'a Session,
    pub(super) spot: Option<&'a Spot>,
    /// The script function that it lies in.
    pub(super) function: Option<&'a str>,
    pub(super) is_in_array_reduce: bool,
}

/// The types that take the row verbs.
const FRAMES: [&str; 3] = ["Table", "Rows", "Groups"];

const PAIRS: &str = "the rows of a table are pairs, with the fields in `pair[1]`";

impl Scene<'_> {
    pub(super) fn hint(&self, error: &EvalAltResult) -> Option<String> {
        match error {
            EvalAltResult::ErrorVariableNotFound(name, _) => self.no_variable(name),
            EvalAltResult::ErrorFunctionNotFound(signature, _) => self.no_function(signature),
            EvalAltResult::ErrorParsing(fault, _) => self.syntax(fault),
            EvalAltResult::ErrorDotExpr(text, _) if text.ends_with("'()'") => Some(self.missing()),
            EvalAltResult::ErrorDotExpr(text, _) => self.no_property(text),
            EvalAltResult::ErrorIndexingType(text, _) if text.starts_with("Table") => {
                Some("`get(key)` reads a row of a table, and `[\"name\"]` a column".to_owned())
            }
            EvalAltResult::ErrorIndexingType(text, _) if text.starts_with("Rows") => Some(
                "`[..]` takes a position, a range or a column's name; see `select` and `filter`"
                    .to_owned(),
            ),
            EvalAltResult::ErrorIndexingType(text, _) if text.starts_with("Groups") => {
                Some("a summary takes the column, as in `group_by(\"k\").mean(\"x\")`".to_owned())
            }
            EvalAltResult::ErrorIndexingType(text, _) if text.starts_with("PropertyGraph") => {
                Some("`neighbors(id)` gives a vertex's neighbours, and `vertex(id)` its row".to_owned())
            }
            EvalAltResult::ErrorMismatchDataType(_, found, _)
                if found.contains("Range")
                    && self.tokens().0.iter().any(|token| token.text == "[") =>
            {
                Some("a part of an array is `array.extract(a..b)`".to_owned())
            }
            EvalAltResult::ErrorDataRace(..) => Some(
                "the callback of `map` and its kin may read the receiver, but not change it; any other closure needs a copy, and one that calls itself is called as `call(f, ..)`"
                    .to_owned(),
            ),
            EvalAltResult::ErrorStackOverflow(_) => Some(format!(
                "the limit is {} calls; does a recursion lack its end?",
                self.session.engine.max_call_levels()
            )),
            _ => values::hint(error),
        }
    }

    /// For a `()` where a value is needed.
    fn missing(&self) -> String {
        let (before, after) = self.tokens();
        // The call before a method, or else one within the first argument of a function.
        let arguments = after.windows(2).skip(1).take_while(|pair| pair[0].text != ")");
        let is_in_place = |name: &&str| notes::in_place_advice(name).is_some();
        let mut within = arguments.filter(|pair| pair[1].text == "(").map(|pair| pair[0].text);
        let is_function = after.first().is_some_and(|token| token.kind == TokenKind::Name);
        let call = last_call(&before).or_else(|| within.find(is_in_place).filter(|_| is_function));
        match (call.and_then(|name| Some((name, notes::in_place_advice(name)?))), after.first()) {
            (Some((name, advice)), _) => {
                format!("`{name}` works in place and gives `()`; {advice}")
            }
            (_, Some(operator)) if self.is_in_array_reduce && lacks_initial(&before, &after) => {
                let start = if matches!(operator.text, "*" | "/") { "1" } else { "start" };
                format!(
                    "an array's `reduce` starts from `()`; give the first total: `reduce(|a, b| .., {start})`"
                )
            }
            _ => "a value is missing, which is `()`; leave such rows out with `drop_nulls` or \
                  `x != ()`, or give a default with `??` where one is right"
                .to_owned(),
        }
    }

    /// Rhai reads `rows.name` as `rows["name"]`, so a method without brackets fails as a column.
    pub(super) fn no_column(&self) -> Option<String> {
        let [Token { text: ".", .. }, Token { text: name, .. }, ..] = self.tokens().1[..] else {
            return None;
        };
        python::of_rows(name).or_else(|| self.as_method(name))
    }

    fn as_method(&self, name: &str) -> Option<String> {
        let is_method = self.session.library.registry.find(name).any(|f| f.receiver.is_some());
        is_method.then(|| format!("`{name}` is a method: write `{name}()`"))
    }

    /// Rhai's text quotes first the property, and last the type.
    fn no_property(&self, text: &str) -> Option<String> {
        let (name, owner) = (text.split('\'').nth(1)?, text.rsplit('\'').nth(1)?);
        match owner {
            "array" => Some(format!(
                "an array has no fields; `column(\"{name}\")` reads one of each map, and {PAIRS}"
            )),
            "Groups" => Some(format!("a summary takes the column, as in `mean(\"{name}\")`")),
            "PropertyGraph" => python::of_graphs(name).or_else(|| self.as_method(name)),
            "Vertex" => Some(format!("`v.column(\"{name}\")` reads a column of the graph")),
            _ => None,
        }
    }

    fn no_variable(&self, name: &str) -> Option<String> {
        let state = &self.session.state;
        if let Some(function) = self.function.filter(|function| !is_closure_name(function))
            && state.scope.contains(name)
        {
            let is_constant = state.scope.is_constant(name) == Some(true);
            let advice = match is_constant {
                true => format!("write `global::{name}`"),
                false => format!("pass `{name}` to `{function}`, or use a closure"),
            };
            return Some(format!("a `fn` sees no outer variable; {advice}"));
        }
        let (before, after) = self.tokens();
        if after.get(1).is_some_and(|next| next.text == "=") {
            return Some(format!("a new variable needs `let`: `let {name} = ..`"));
        }
        if let [.., Token { text: "help", .. }, Token { text: "(", .. }] = before[..] {
            return Some(format!("write `help(\"{name}\")` or `?{name}`"));
        }
        if let [.., Token { text: ".", .. }, first, dash @ Token { text: "-", .. }] = &before[..]
            && first.span.end == dash.span.start
        {
            return Some(format!("a name with a `-` is written `row[\"{}-{name}\"]`", first.text));
        }
        let written = before.iter().filter(|token| token.kind == TokenKind::Name);
        let known = state.variable_names().chain(written.map(|token| token.text));
        python::word(name).or_else(|| suggest(name, known.filter(|known| *known != name)))
    }

    fn no_function(&self, signature: &str) -> Option<String> {
        let Session { state, library, engine, .. } = self.session;
        let (name, types) = split_signature(signature);
        let (before, _) = self.tokens();
        if is_closure_name(name) {
            let closure = state.overloads(name).last()?;
            let (own, text) = (&closure.function.params, &closure.source.text);
            // The variables that it captured come first.
            let written = |count: &usize| {
                let names =
                    Vec::from_iter(own[own.len() - count..].iter().map(|name| name.as_str()));
                text.replace(' ', "").contains(&format!("|{}|", names.join(",")))
            };
            let count = (0..=own.len()).rev().find(written)?;
            let given = types.len().checked_sub(own.len() - count)?;
            return Some(format!("it has {}, and is given {given}", counted(count, "parameter")));
        } else if let Some(advice) = values::conversion(name, &types) {
            return Some(advice.to_owned());
        }
        let is_bound = before.windows(2).any(|pair| pair[0].text == "let" && pair[1].text == name);
        if state.scope.get(name).is_some_and(rhai::Dynamic::is_fnptr) || is_bound {
            return Some(format!("a closure in a variable is called as `{name}.call(..)`"));
        }
        let ours = library.registry.find(name).map(|function| function.signature());
        let defined = state.overloads(name).iter().map(|known| known.function.to_string());
        let signatures: Vec<String> = ours.chain(defined).collect();
        let natives = library.host.native_names(engine);
        let is_frame = types.first().is_some_and(|first| FRAMES.contains(first));
        let habit = match types.first() {
            Some(&"Groups") if name == "size" => {
                Some("`count()` gives each group's size".to_owned())
            }
            _ if is_frame => python::of_rows(name)
                .or_else(|| python::function(name).filter(|_| !natives.contains(name))),
            Some(&"PropertyGraph") => python::of_graphs(name),
            Some(&"Vertex") => None,
            Some(&"Context")
                if library.registry.find(name).any(|f| f.receiver == Some(Handle::Rows)) =>
            {
                Some("`to_dataframe()` gives the result as rows".to_owned())
            }
            _ => python::function(name),
        };
        let has_form = |first: Handle| {
            let mut natives = self.session.natives().into_iter();
            natives
                .any(|(known, own)| known == name && own.and_then(Handle::with_type) == Some(first))
        };
        if habit.is_some() && state.overloads(name).is_empty() && !types.contains(&"()") {
            return habit;
        } else if types.first() == Some(&"Groups")
            && natives.contains(name)
            && !has_form(Handle::Groups)
        {
            return Some("groups take `summarize`, `derive`, `filter`, `window`, `head`, `top`, `count` and the other summaries".to_owned());
        } else if is_frame && library.registry.find(name).any(|f| f.group == Group::Series) {
            return Some(format!(
                "it takes an array, as in `window(|g| #{{y: g.column(\"x\").{name}()}})`"
            ));
        } else if types.first() == Some(&"Rows")
            && natives.contains(name)
            && !has_form(Handle::Rows)
        {
            return Some(
                "`list(rows)` makes an array, which has more methods, and `to_table()` a table"
                    .to_owned(),
            );
        } else if name == "print" && types.len() > 1 {
            return Some("`print` takes one value, such as a template: `n: ${n}`".to_owned());
        } else if name == "is_nan" && types == ["i64"] {
            return python::function("isna");
        } else if types.contains(&"()")
            && natives.contains(name)
            && (signatures.is_empty() || types[0] == "()")
        {
            return Some(self.missing());
        } else if !signatures.is_empty() {
            return Some(format!("it is called as `{}`", signatures.join("` or `")));
        }
        let known = natives.iter().map(String::as_str).chain(state.function_names());
        suggest(name, known).filter(|_| !natives.contains(name))
    }

    fn syntax(&self, fault: &ParseErrorType) -> Option<String> {
        let (before, after) = self.tokens();
        let (previous, current) = (before.last(), after.first());
        let bracket = open_brackets(&before).pop().map(|index| before[index].text);
        if let Some(advice) = python::syntax(&before, current, bracket) {
            return Some(advice);
        }
        let are_on_one_line = previous
            .zip(current)
            .zip(self.spot)
            .is_some_and(|((a, b), spot)| a.is_on_line_of(b, &spot.source.text));
        let (previous, current) = (previous.map(|t| t.text), current.map(|t| t.text));
        Some(match (fault, bracket, previous, current) {
            (_, Some("("), Some(name), Some("=")) => {
                format!("options go in a last map: `#{{{name}: ..}}`")
            }
            (_, Some("#{"), Some("#{" | ","), Some(word))
                if word.starts_with(char::is_alphabetic) =>
            {
                format!("`{word}` is reserved; as a key it needs quotes: `\"{word}\"`")
            }
            (_, _, Some("."), Some(word)) if word.starts_with(char::is_alphabetic) => {
                format!("`{word}` is reserved; read such a field as `row[\"{word}\"]`")
            }
            (_, _, Some("mut"), _) => "every variable can change: write `let x = ..`".to_owned(),
            (_, None, _, Some(close @ (")" | "]" | "}"))) => {
                format!("this `{close}` closes nothing")
            }
            (_, Some("{"), _, Some(":")) => "a map is written `#{name: value}`".to_owned(),
            (_, _, _, Some(":")) => "a block goes in braces: `if x > 0 { .. }`".to_owned(),
            (_, _, _, Some("#")) => "a comment starts with `//`".to_owned(),
            (_, _, _, Some(text)) if text.starts_with('\'') => {
                "a string goes in double quotes".to_owned()
            }
            (ParseErrorType::MissingToken(token, _), ..) if token == ";" && are_on_one_line => {
                "an operator is missing before this, or a `;` between two statements".to_owned()
            }
            (ParseErrorType::MissingToken(token, _), ..) if token == ";" => {
                "every statement but the last ends with `;`".to_owned()
            }
            (ParseErrorType::MissingToken(token, _), Some("("), _, Some(",")) if token == ")" => {
                "a pair is an array: `[key, value]`".to_owned()
            }
            _ => return None,
        })
    }

    /// The tokens before the spot, and those from it on.
    fn tokens(&self) -> (Vec<Token<'_>>, Vec<Token<'_>>) {
        let Some(spot) = self.spot else { return Default::default() };
        let tokens = significant(&spot.source.text).into_iter();
        tokens.partition(|token| token.span.end <= spot.span.start)
    }
}

/// The name of the call that the tokens end with, but for a `.`.
fn last_call<'t>(before: &[Token<'t>]) -> Option<&'t str> {
    let ([within @ .., Token { text: ")", .. }]
    | [within @ .., Token { text: ")", .. }, Token { text: ".", .. }]) = before
    else {
        return None;
    };
    Some(within.get(open_brackets(within).pop()?.checked_sub(1)?)?.text)
}

/// Whether the call of `reduce` around the spot has no argument after its closure.
fn lacks_initial(before: &[Token], after: &[Token]) -> bool {
    let is_reduce = |&open: &usize| open > 0 && before[open - 1].text.starts_with("reduce");
    let open = open_brackets(before);
    let Some(mut depth) = open.iter().rev().position(is_reduce) else { return false };
    for token in after {
        match token.kind {
            TokenKind::Open => depth += 1,
            TokenKind::Close if depth == 0 => return true,
            TokenKind::Close => depth -= 1,
            _ if depth == 0 && token.text == "," => return false,
            _ => {}
        }
    }
    false
}

fn suggest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    nearest(name, known).map(|nearest| format!("did you mean `{nearest}`?"))
}
