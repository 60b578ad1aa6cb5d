//! Lines that a user describes: `"%d %d"` as for `scanf`, or `"{src:int} {dst:int}"` with names.

use rhaisin_value::{Error, Result, Text, Value};
use serde::{Deserialize, Serialize};

use super::Role;
use super::cell::{Kind, Style, expected, take_cell};
use super::lines::Lines;
use crate::build::{Collector, EDGE_ENDS, VERTEX_IDS, is_one_of};
use crate::{VALUE, WEIGHT};

#[derive(Serialize, Deserialize)]
pub struct Template {
    pub(super) text: String,
    /// What stands before the first field.
    pub(super) lead: String,
    pub(super) fields: Vec<Field>,
    pub(super) style: Style,
    /// Each edge is also added in reverse.
    pub(super) is_mirrored: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Field {
    /// Empty for one of `scanf`'s, and `_` for one that is passed over.
    name: Text,
    kind: Kind,
    /// How many decimals are written, as in `%.3f`.
    decimals: Option<usize>,
    /// What stands between it and the next.
    after: String,
}

const SKIPPED: &str = "_";
const MAX_DECIMALS: usize = 100;

impl Template {
    pub(super) fn parse(text: &str, style: Style) -> Result<Self> {
        let (mut lead, mut fields) = (String::new(), Vec::<Field>::new());
        let mut rest = text.trim_end_matches('\n');
        while let Some(sign) = rest.chars().next() {
            rest = &rest[sign.len_utf8()..];
            let is_doubled = "%{}".contains(sign) && rest.starts_with(sign);
            match sign {
                '%' if !is_doubled => fields.push(conversion(&mut rest)?),
                '{' if !is_doubled => fields.push(placeholder(&mut rest)?),
                _ => fields.last_mut().map_or(&mut lead, |field| &mut field.after).push(sign),
            }
            rest = &rest[usize::from(is_doubled)..];
        }
        Ok(Self { text: text.to_owned(), lead, fields, style, is_mirrored: false })
    }

    fn position_of(&self, known: &[&str]) -> Option<usize> {
        self.fields.iter().position(|field| is_one_of(&field.name, known))
    }

    /// Two leading fields of one type of id are taken for the ends of an edge.
    pub(super) fn usual_role(&self) -> Role {
        let has_ends = match &self.fields[..] {
            [a, b, ..] if a.name.is_empty() => a.kind == b.kind,
            _ => EDGE_ENDS.iter().all(|known| self.position_of(known).is_some()),
        };
        if has_ends { Role::Edges } else { Role::Vertices }
    }

    /// The fields of the id or of the two ends, and each field's column as a selector names it.
    pub(super) fn names(&self, role: Role) -> Result<(Vec<usize>, Vec<Text>)> {
        let is_named =
            self.fields.iter().any(|field| !field.name.is_empty() && field.name != SKIPPED);
        let (known, ids): (&[&[&str]], &[&str]) = match role {
            Role::Vertices if !is_named || self.usual_role() == role => (&[VERTEX_IDS], &["id"]),
            _ => (&EDGE_ENDS, &["src", "dst"]),
        };
        let named: Vec<_> = known.iter().map(|known| self.position_of(known)).collect();
        let read = (0..self.fields.len()).filter(|&field| self.fields[field].name != SKIPPED);
        let mut free = read.filter(|&field| !named.contains(&Some(field)));
        let fields: Option<Vec<usize>> =
            named.iter().map(|field| field.or_else(|| free.next())).collect();
        let is_id =
            |&field: &usize| matches!(self.fields[field].kind, Kind::Any | Kind::Int | Kind::Text);
        let Some(fields) = fields.filter(|fields| fields.iter().all(is_id)) else {
            return Err(Error::new(format!(
                "the format {:?} needs an integer or a string for `{}`",
                self.text,
                ids.join("` and for `")
            )));
        };
        let data = free.next();
        let name = |(index, field): (usize, &Field)| match fields.iter().position(|&id| id == index)
        {
            Some(id) => ids[id].into(),
            None if !field.name.is_empty() => field.name.clone(),
            None if Some(index) == data => "data".into(),
            None => format!("column_{}", index + 1).into(),
        };
        let names = self.fields.iter().enumerate().map(name).collect();
        Ok((fields, names))
    }

    pub(super) fn parser(
        &self,
        role: Role,
    ) -> Result<impl Fn(&mut Lines, &mut Collector) -> Result<()> + Sync> {
        if self.fields.iter().rev().skip(1).any(|field| field.after.is_empty()) {
            return Err(Error::new(format!(
                "the format {:?} has nothing between two fields",
                self.text
            )));
        }
        let (ids, mut names) = self.names(role)?;
        for name in names.iter_mut().filter(|name| *name == "data") {
            *name = if ids.len() == 2 { WEIGHT } else { VALUE }.into();
        }
        let reads_comments = super::cell::is_comment(&self.lead);
        Ok(move |lines: &mut Lines, rows: &mut Collector| {
            let mut values = Vec::new();
            while let Some(line) = if reads_comments { lines.next() } else { lines.next_data() } {
                self.scan(line, &ids, &mut values).map_err(|error| {
                    error.or_help(format!("each line is read as {:?}", self.text))
                })?;
                let properties =
                    || names.iter().zip(&values).enumerate().filter(|(i, _)| !ids.contains(i));
                let [from, to] = ids[..] else {
                    rows.vertex(values[ids[0]].clone());
                    properties()
                        .for_each(|(_, (name, value))| rows.set_on_vertex(name, value.clone()));
                    continue;
                };
                for (from, to) in
                    [(from, to), (to, from)].into_iter().take(1 + usize::from(self.is_mirrored))
                {
                    match self.is_mirrored {
                        true => rows.neighbour(&values[from], values[to].clone(), Value::Unit),
                        false => rows.edge(values[from].clone(), values[to].clone()),
                    }
                    properties()
                        .for_each(|(_, (name, value))| rows.set_on_edge(name, value.clone()));
                }
            }
            Ok(())
        })
    }

    fn scan(&self, line: &str, ids: &[usize], values: &mut Vec<Value>) -> Result<()> {
        values.clear();
        let (mut rest, has_tab) = (skip(line, &self.lead)?, line.contains('\t'));
        for (index, field) in self.fields.iter().enumerate() {
            let (is_id, end) = (ids.contains(&index), self.end_of(index, ids.contains(&index)));
            let end = if end == Some('\t') && !has_tab { Some(' ') } else { end };
            let (cell, after) =
                take_cell(rest, |c| Some(c) == end || (end == Some(' ') && c == '\t'));
            values.push(match field.name.as_str() {
                SKIPPED => Value::Unit,
                _ if is_id => field.kind.id(&cell)?,
                _ if rest.is_empty() && end.is_some() | !self.is_separated(index) => {
                    return Err(expected("another field", ""));
                }
                _ => field.kind.value(&cell)?,
            });
            rest = skip(after, &field.after)?;
        }
        if rest.is_empty() { Ok(()) } else { Err(expected("the end of the line", rest)) }
    }

    /// The sign that ends a field. The last takes the rest of the line if it is text that is no id.
    fn end_of(&self, index: usize, is_id: bool) -> Option<char> {
        let Field { after, kind, .. } = &self.fields[index];
        let is_word =
            (is_id && !self.is_separated(index)) || !matches!(kind, Kind::Any | Kind::Text);
        after
            .trim_start_matches(' ')
            .chars()
            .next()
            .or(after.chars().next())
            .or(is_word.then_some(' '))
    }

    /// Whether more than spaces stands before a field.
    fn is_separated(&self, index: usize) -> bool {
        index.checked_sub(1).is_some_and(|before| self.fields[before].after.contains(|c| c != ' '))
    }

    /// `values` has one for each field.
    pub(super) fn write(
        &self,
        values: impl Iterator<Item = Value>,
        ids: &[usize],
        out: &mut String,
    ) -> Result<()> {
        out.push_str(&self.lead);
        for (index, (field, value)) in self.fields.iter().zip(values).enumerate() {
            let end = self.end_of(index, ids.contains(&index));
            match field.decimals.zip(value.as_number()) {
                Some((decimals, x)) => out.push_str(&format!("{x:.decimals$}")),
                None => {
                    field.kind.write(&value, self.style, |c| Some(c) == end || c == '\t', out)?
                }
            }
            out.push_str(&field.after);
        }
        Ok(())
    }
}

/// The text after what the template has there. Any amount of space matches any other.
fn skip<'a>(text: &'a str, literal: &str) -> Result<&'a str> {
    literal.split_whitespace().try_fold(text.trim_start(), |rest, word| {
        rest.strip_prefix(word)
            .map(str::trim_start)
            .ok_or_else(|| expected(&format!("`{word}`"), rest))
    })
}

/// What follows a `%`.
fn conversion(rest: &mut &str) -> Result<Field> {
    let letters = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "*.lh".contains(c));
    let modifiers = &rest[..rest.len() - letters.len()];
    let kind = match letters.chars().next() {
        Some('d' | 'i' | 'u') => Kind::Int,
        Some('f' | 'g' | 'e') => Kind::Float,
        Some('s') => Kind::Text,
        _ => {
            return Err(Error::new(format!("the format has an unknown conversion at `%{rest}`"))
                .with_help("use `%d`, `%f` or `%s`, and `%*s` for a field to pass over"));
        }
    };
    *rest = &letters[1..];
    let decimals =
        modifiers.split_once('.').and_then(|(_, digits)| digits.trim_end_matches('l').parse().ok());
    let name = if modifiers.starts_with('*') { SKIPPED } else { "" };
    Ok(Field {
        name: name.into(),
        kind,
        decimals: decimals.filter(|&n| kind == Kind::Float && n <= MAX_DECIMALS),
        after: String::new(),
    })
}

/// What follows a `{`.
fn placeholder(rest: &mut &str) -> Result<Field> {
    let (inside, after) = rest
        .split_once('}')
        .ok_or_else(|| Error::new("the format has a `{` that is never closed"))?;
    let (name, kind) = inside.split_once(':').unwrap_or((inside, ""));
    let kind = match kind.trim().to_lowercase().as_str() {
        "" => Kind::Any,
        "int" | "long" | "i64" => Kind::Int,
        "float" | "double" | "f64" => Kind::Float,
        "string" | "str" | "text" => Kind::Text,
        "bool" => Kind::Bool,
        _ => {
            return Err(Error::new(format!("the format has no type {kind:?}")).with_help(
                "the types are `int`, `float`, `string` and `bool`; write `{{` for a plain brace",
            ));
        }
    };
    *rest = after;
    Ok(Field { name: name.trim().into(), kind, decimals: None, after: String::new() })
}
