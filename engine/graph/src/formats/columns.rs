//! Text with an edge or a vertex on each line, in the columns that are usual or that a header names.

use rhaisin_formats::parse_json;
use rhaisin_value::{Error, Record, Result, Text, Value};

use super::Role;
use super::cell::{Kind, expected, split};
use super::heading::Heading;
use super::lines::Lines;
use crate::build::{Collector, Fields, is_one_of};
use crate::{VALUE, WEIGHT};

pub(super) struct Columns {
    /// The column of the id, or those of the source and the target.
    ids: Vec<usize>,
    properties: Vec<(usize, Text, Kind)>,
    separator: Option<char>,
    has_tags: bool,
    has_text_ids: bool,
    /// A line as an error describes it.
    outline: String,
}

/// A wider line is not read by the quick path.
const QUICK_CELLS: usize = 4;

impl Columns {
    pub(super) fn new(heading: &Heading, role: Role, fields: &Fields) -> Result<Self> {
        let (usual, id_count): (&[&str], _) = match role {
            Role::Vertices => (&["id", VALUE], 1),
            Role::Edges => (&["src", "dst", WEIGHT], 2),
        };
        let mut given: Vec<&str> = heading.names.iter().map(String::as_str).collect();
        if given.len() < id_count {
            given = if fields.are_given() { vec![""; usual.len()] } else { usual.to_vec() };
        }
        given.resize(given.len().max(heading.width.unwrap_or(0)), "");
        let name = |(column, &name): (usize, &&str)| match name {
            "" => format!("column_{}", column + 1).into(),
            _ if given[..column].contains(&name) => format!("{name}_{}", column + 1).into(),
            _ => Text::from(name),
        };
        let names: Vec<Text> = given.iter().enumerate().map(name).collect();
        let shape = names.iter().cloned().collect();
        let ids = match role {
            Role::Vertices => Vec::from_iter(fields.id(&shape, false)?),
            Role::Edges => fields.ends(&shape)?.to_vec(),
        };
        let property = |(column, name): (usize, &Text)| match role {
            Role::Edges if is_one_of(name, &[WEIGHT]) => (column, WEIGHT.into(), Kind::Number),
            _ => (column, name.clone(), Kind::Any),
        };
        let properties = names.iter().enumerate().filter(|(column, _)| !ids.contains(column));
        let outline = |(column, name): (usize, &Text)| match ids.contains(&column) {
            true => name.to_string(),
            false => format!("[{name}]"),
        };
        Ok(Self {
            properties: properties.map(property).collect(),
            outline: format!(
                "`{}`",
                Vec::from_iter(names.iter().enumerate().map(outline)).join(" ")
            ),
            // Quotes around a first column that is no id say nothing of the ids.
            has_text_ids: heading.has_text_ids && ids.contains(&0),
            ids,
            separator: heading.separator,
            has_tags: heading.has_tags,
        })
    }

    pub(super) fn parse(&self, lines: &mut Lines, rows: &mut Collector) -> Result<()> {
        let (width, mut cells) = (self.ids.len() + self.properties.len(), Vec::new());
        let least = self.ids.iter().max().map_or(0, |last| last + 1);
        lines.has_tags = self.has_tags;
        loop {
            let quick = match width {
                _ if self.has_text_ids => None,
                1 => lines.next_integers::<1>(least).map(widen),
                2 => lines.next_integers::<2>(least).map(widen),
                3 => lines.next_integers::<3>(least).map(widen),
                _ => lines.next_integers::<QUICK_CELLS>(least),
            };
            // A bare pair has no properties to look for, which saves a fifth of its file's loading.
            if let (Some(([from, to, ..], 2)), [0, 1]) = (quick, &self.ids[..]) {
                rows.edge(from.into(), to.into());
                continue;
            } else if let Some((numbers, count)) = quick {
                let number = |column: usize| Ok(numbers[..count].get(column).copied().into());
                self.add(rows, number, |column, _| number(column))?;
                continue;
            }
            let Some(line) = lines.next_data() else { return Ok(()) };
            if self.ids == [0, 1]
                && line.ends_with('}')
                && let Some((ends, attributes)) = with_attributes(line)
            {
                split(ends, None, &mut cells);
                if let [from, to] = &cells[..] {
                    rows.edge(Kind::Any.id(from)?, Kind::Any.id(to)?);
                    attributes
                        .iter()
                        .for_each(|(name, value)| rows.set_on_edge(name, value.clone()));
                    continue;
                }
            }
            split(line, self.separator, &mut cells);
            if self.has_text_ids && line.contains("\"\"") {
                cells.resize(cells.len().max(least), "".into());
            }
            if line.matches('"').count() % 2 == 1 && cells.iter().any(|cell| cell.starts_with('"'))
            {
                return Err(Error::new("a quote is not closed")
                    .with_help("for cells of several lines, give the format `Fmt::Csv`"));
            } else if (least..=width).contains(&cells.len()) {
                let value = |column: usize, kind: Kind| {
                    cells.get(column).map_or(Ok(Value::Unit), |cell| kind.value(cell))
                };
                let id = |column: usize| match self.has_text_ids
                    && (line.contains("\"\"") || !cells[column].is_empty())
                {
                    true => Ok(cells[column].as_ref().into()),
                    false => Kind::Any.id(&cells[column]),
                };
                self.add(rows, id, value).map_err(|e| self.explain(e))?;
            } else if !cells.is_empty() {
                return Err(self.explain(expected(&self.outline, line)));
            }
        }
    }

    #[inline(always)]
    fn add(
        &self,
        rows: &mut Collector,
        id: impl Fn(usize) -> Result<Value>,
        value: impl Fn(usize, Kind) -> Result<Value>,
    ) -> Result<()> {
        match self.ids[..] {
            [from, to] => rows.edge(id(from)?, id(to)?),
            _ => rows.vertex(id(self.ids[0])?),
        }
        for (column, name, kind) in &self.properties {
            match self.ids.len() {
                2 => rows.set_on_edge(name, value(*column, *kind)?),
                _ => rows.set_on_vertex(name, value(*column, *kind)?),
            }
        }
        Ok(())
    }

    fn explain(&self, error: Error) -> Error {
        error.or_help(format!(
            "each line is read as {}; for other lines give a format, such as `Fmt::Adjacency` or \
             \"{{src}} {{dst}} {{kind}}\"",
            self.outline
        ))
    }
}

#[inline(always)]
fn widen<const N: usize>((numbers, count): ([i64; N], usize)) -> ([i64; QUICK_CELLS], usize) {
    (std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(0)), count)
}

/// The ends and the attributes in a line of NetworkX's, such as `1 2 {'weight': 0.5}`.
fn with_attributes(line: &str) -> Option<(&str, Record)> {
    let (ends, attributes) = line.split_at(line.find("{'").or(line.rfind("{}"))?);
    let spellings = [
        ("'", "\""),
        ("\": True", "\": true"),
        ("\": False", "\": false"),
        ("\": None", "\": null"),
    ];
    let json = spellings
        .iter()
        .fold(attributes.to_owned(), |text, (python, json)| text.replace(python, json));
    if let Ok(Value::Record(attributes)) = parse_json(&json) {
        Some((ends, attributes))
    } else {
        None
    }
}
