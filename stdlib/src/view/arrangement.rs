//! How a view is searched, filtered and sorted, and the verbs that do that.

use indexmap::IndexMap;
use rhai::Engine;
use rhaisin_value::{Error, Result, Text, Type, Value};
use serde::Deserialize;

/// The test for a search of more columns would be too long to read.
const LISTED_COLUMNS: usize = 12;

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Arrangement {
    /// A row is kept if one of its cells has this text, in either case.
    pub search: String,
    pub filters: Vec<Filter>,
    /// The number of a column, and whether it is sorted from the greatest down.
    pub order: Option<(usize, bool)>,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Filter {
    pub column: usize,
    /// The least and the greatest value as they were typed. An empty one sets no bound.
    pub range: [String; 2],
    /// The literals of the values to keep.
    pub picked: Vec<String>,
}

pub(super) struct Columns<'c> {
    pub(super) types: &'c IndexMap<Text, Type>,
    /// Its parser knows which names can follow a `.`.
    pub(super) engine: &'c Engine,
}

impl Columns<'_> {
    /// Each starts with its `.`.
    pub(super) fn verbs(&self, arrangement: &Arrangement) -> Result<Vec<String>> {
        let mut tests = arrangement
            .filters
            .iter()
            .map(|filter| self.tests(filter))
            .collect::<Result<Vec<_>>>()?;
        tests.extend(
            (!arrangement.search.is_empty()).then(|| vec![self.search(&arrangement.search)]),
        );
        let tests = tests.iter().filter(|tests| !tests.is_empty());
        let mut verbs =
            Vec::from_iter(tests.map(|tests| format!(".filter(|r| {})", tests.join(" && "))));
        if let Some((column, reverse)) = arrangement.order {
            let options = if reverse { ", #{reverse: true}" } else { "" };
            verbs.push(format!(".sort_by({}{options})", string_literal(self.get(column)?.0)));
        }
        Ok(verbs)
    }

    pub(super) fn get(&self, column: usize) -> Result<(&Text, Type)> {
        let found = self.types.get_index(column).map(|(name, found)| (name, *found));
        found.ok_or_else(|| Error::new(format!("there is no column {column}")))
    }

    /// The code that reads a column of the row `r`.
    pub(super) fn cell(&self, name: &str) -> String {
        let is_plain = rhai::is_valid_identifier(name)
            && self.engine.compile_expression(format!("r.{name}")).is_ok();
        if is_plain { format!("r.{name}") } else { format!("r[{}]", string_literal(name)) }
    }

    fn tests(&self, filter: &Filter) -> Result<Vec<String>> {
        let (name, found) = self.get(filter.column)?;
        let (cell, mut tests) = (self.cell(name), Vec::new());
        for (typed, operator) in filter
            .range
            .iter()
            .map(|end| end.trim())
            .zip([">=", "<="])
            .filter(|end| !end.0.is_empty())
        {
            let number =
                typed.parse().map(Value::Int).ok().or_else(|| typed.parse().ok().map(Value::Float));
            tests.push(match number.as_ref().and_then(literal) {
                Some(number) if matches!(found.family(), Type::Number | Type::Mixed) => {
                    format!("{cell} {operator} {number}")
                }
                _ if found.family() == Type::Number => {
                    return Err(Error::new(format!("{typed:?} is no number")));
                }
                // A day is a bound for all its times.
                _ if found == Type::DateTime && Type::of(&typed.into()) == Type::Date => {
                    format!("to_date({cell}) {operator} {}", string_literal(typed))
                }
                _ => format!("{cell} {operator} {}", string_literal(typed)),
            });
        }
        let (missing, values): (Vec<&str>, Vec<_>) =
            filter.picked.iter().map(String::as_str).partition(|&value| value == "()");
        let mut choices = Vec::from_iter(missing.first().map(|_| format!("{cell} == ()")));
        match values[..] {
            [] => {}
            [only] => choices.push(format!("{cell} == {only}")),
            _ => choices.push(format!("{cell} in [{}]", values.join(", "))),
        }
        let choices = choices.join(" || ");
        tests.extend(
            (!choices.is_empty())
                .then(|| if tests.is_empty() { choices.clone() } else { format!("({choices})") }),
        );
        Ok(tests)
    }

    /// Only the columns that could spell the text are asked.
    fn search(&self, text: &str) -> String {
        let (text, sought) = (text.to_lowercase(), string_literal(&text.to_lowercase()));
        let is_of =
            |characters: &str| text.chars().all(|c| c.is_ascii_digit() || characters.contains(c));
        let test = |(name, found): (&Text, &Type)| match found {
            Type::Text => Some(format!("{sought} in {}.to_lower()", self.cell(name))),
            Type::Int | Type::Date if !is_of("-") => None,
            Type::Float | Type::Number if !is_of("-.e") && !"-inf nan".contains(&text) => None,
            Type::Bool if !"true false".contains(&text) => None,
            _ => Some(format!("{sought} in `${{{} ?? \"\"}}`.to_lower()", self.cell(name))),
        };
        match Vec::from_iter(self.types.iter().filter_map(test)) {
            tests if tests.is_empty() => "false".to_owned(),
            tests if tests.len() <= LISTED_COLUMNS => tests.join(" || "),
            _ => format!("r.values().some(|v| {sought} in `${{v ?? \"\"}}`.to_lower())"),
        }
    }
}

/// The code for a value that can be compared with `==`.
pub(super) fn literal(value: &Value) -> Option<String> {
    match value {
        Value::Str(text) => Some(string_literal(text)),
        Value::Float(x) if x.is_finite() => {
            let text = format!("{x:?}");
            Some(if text.contains('.') { text } else { text.replacen('e', ".0e", 1) })
        }
        Value::Unit | Value::Bool(_) | Value::Int(_) => Some(value.to_string()),
        _ => None,
    }
}

pub fn string_literal(text: &str) -> String {
    let spell = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\x{:02x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(spell).collect::<String>())
}
