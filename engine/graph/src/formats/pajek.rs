//! Pajek's networks. A vertex's label is its id, and pairs of a name and a value may end a line.

use std::fmt::Write as _;
use std::io::Write;

use rhaisin_context::Context;
use rhaisin_formats::Input;
use rhaisin_value::{Column, Error, Result, Text, Value, thousands};

use super::cell::{Kind, Style, as_text, expected};
use super::document::{
    CAPTION, Document, Item, KEY, LABEL_KEYS, at_line, rename, values_of, whole_text,
};
use super::lines::Lines;
use super::write::Writer;
use crate::{Builder, Properties, WEIGHT};

/// One short line asks for this many vertices, so it is held to what a machine may have room for.
const MAX_VERTICES: usize = 20_000_000;
/// Other values can only follow a weight, so a file may have weights that the graph has not.
const NO_WEIGHTS: &str = "% The third number of an edge only holds a place.";
const SHAPES: [&str; 8] =
    ["ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man"];

pub(super) fn is_start(sample: &str) -> bool {
    let line = Lines::new(sample).next_data().unwrap_or_default().to_lowercase();
    line.starts_with("*vertices") || line.starts_with("*network")
}

pub(super) fn read(context: &Context, input: Input) -> Result<Builder> {
    let text = whole_text(input)?;
    let (mut lines, mut reader) = (Lines::new(&text), Reader::default());
    reader.ignores_weights = text.starts_with(NO_WEIGHTS);
    while let Some(line) = lines.next_data() {
        context.interrupt().check()?;
        let goes_on = reader.take(line);
        if !goes_on.map_err(|error| at_line(error, &text, lines.end.saturating_sub(2)))? {
            context
                .notice(&format!("only the first network is read, and nothing from `{line}` on"));
            break;
        }
    }
    let Reader { mut document, mut undirected, has_arcs, has_vertices: true, .. } = reader else {
        return Err(Error::new("expected `*Vertices`, but the file ends"));
    };
    document.is_directed =
        Some(has_arcs && (undirected.is_empty() || !document.items[1].is_empty()));
    if document.is_directed == Some(true) && !undirected.is_empty() {
        context.notice(
            "the network has arcs and edges, so each edge becomes an arc in both directions",
        );
        let back = |edge: &Item| Item {
            names: edge.names.iter().rev().cloned().collect(),
            values: edge.values.clone(),
        };
        let is_no_loop = |edge: &&Item| edge.names[0].to_string() != edge.names[1].to_string();
        document.items[1].extend(undirected.iter().filter(is_no_loop).map(back));
    }
    document.items[1].append(&mut undirected);
    // NetworkX puts every vertex that has no place at the origin.
    let is_placed = |vertex: &Item| {
        ["x", "y"]
            .iter()
            .any(|side| vertex.get(side).is_some_and(|place| place.as_number() != Some(0.0)))
    };
    if !document.items[0].iter().any(is_placed) {
        document.items[0].iter_mut().for_each(|vertex| drop([vertex.take("x"), vertex.take("y")]));
    }
    document.name_by(CAPTION)?;
    document.finish(context)
}

#[derive(Default)]
struct Reader {
    /// Its edges are the arcs.
    document: Document,
    undirected: Vec<Item>,
    section: String,
    /// The name that the section gives its edges.
    relation: Option<Text>,
    /// The size of the first set, in a network of two.
    first_set: usize,
    /// The cells of a matrix that have been read.
    cells: usize,
    has_vertices: bool,
    has_arcs: bool,
    ignores_weights: bool,
}

/// A word, and whether it was in quotes.
type Word = (String, bool);

impl Reader {
    /// Tells whether the network goes on.
    fn take(&mut self, line: &str) -> Result<bool> {
        let words = words(line)?;
        if let Some(section) = line.strip_prefix('*').map(|_| words[0].0[1..].to_lowercase()) {
            return self.begin(section, &words[1..]);
        }
        match self.section.as_str() {
            "vertices" => self.vertex(&words)?,
            "arcs" | "edges" => {
                let [from, to, rest @ ..] = &words[..] else {
                    return Err(expected("two vertices", line));
                };
                let weight = rest.first().and_then(|weight| Kind::Number.value(&weight.0).ok());
                let values = pairs(&rest[usize::from(weight.is_some())..]);
                let weight = weight.filter(|_| !self.ignores_weights);
                let values = weight.map(|weight| (WEIGHT.into(), weight)).into_iter().chain(values);
                self.edge([self.number(from)?, self.number(to)?], values.collect());
            }
            "arcslist" | "edgeslist" => {
                for to in &words[1..] {
                    self.edge([self.number(&words[0])?, self.number(to)?], Vec::new());
                }
            }
            "matrix" => words.iter().try_for_each(|word| self.cell(word))?,
            _ => return Err(expected("`*Vertices`", line)),
        }
        Ok(true)
    }

    fn begin(&mut self, section: String, words: &[Word]) -> Result<bool> {
        match section.as_str() {
            "network" if !self.has_vertices => {}
            "vertices" if !self.has_vertices => {
                let size =
                    |place: usize| words.get(place).and_then(|word| word.0.parse::<usize>().ok());
                let count = size(0).ok_or_else(|| {
                    expected("the number of vertices", words.first().map_or("", |w| &w.0))
                })?;
                if count > MAX_VERTICES {
                    return Err(Error::new(format!(
                        "the network has more than {} vertices",
                        thousands(MAX_VERTICES)
                    )));
                }
                (1..=count).for_each(|number| self.document.add(vec![number.into()], Vec::new()));
                (self.has_vertices, self.first_set) = (true, size(1).unwrap_or(0).min(count));
            }
            "arcs" | "arcslist" | "matrix" | "edges" | "edgeslist" => {
                self.has_arcs |=
                    section.starts_with("arcs") || (section == "matrix" && self.first_set == 0);
                self.relation = words.iter().find(|word| word.1).map(|word| word.0.as_str().into());
                self.cells = 0;
            }
            _ => return Ok(false),
        }
        self.section = section;
        Ok(true)
    }

    fn number(&self, (word, _): &Word) -> Result<usize> {
        let count = self.document.items[0].len();
        let number = word.parse().ok().filter(|number| (1..=count).contains(number));
        number.ok_or_else(|| expected(&format!("a number from 1 to {count}"), word))
    }

    fn vertex(&mut self, words: &[Word]) -> Result<()> {
        let (number, mut rest) = (self.number(&words[0])?, words.get(2..).unwrap_or_default());
        let values = &mut self.document.items[0][number - 1].values;
        values.extend(words.get(1).map(|label| (CAPTION.into(), label.0.as_str().into())));
        for side in ["x", "y", "z"] {
            let Some(place) =
                rest.first().filter(|word| !word.1).and_then(|word| word.0.parse::<f64>().ok())
            else {
                break;
            };
            values.extend((side != "z").then(|| (side.into(), place.into())));
            rest = &rest[1..];
        }
        let has_shape = rest.len() % 2 == 1 && SHAPES.contains(&rest[0].0.as_str());
        values.extend(pairs(&rest[usize::from(has_shape)..]));
        Ok(())
    }

    fn cell(&mut self, (word, _): &Word) -> Result<()> {
        let columns = (self.document.items[0].len() - self.first_set).max(1);
        let ends = [1 + self.cells / columns, 1 + self.first_set + self.cells % columns];
        self.cells += 1;
        match Kind::Number.value(word)? {
            _ if ends[0] > self.document.items[0].len() => {
                return Err(Error::new("the matrix has too many cells"));
            }
            weight if weight.as_number().is_none_or(|weight| weight == 0.0) => {}
            weight => self.edge(ends, vec![(WEIGHT.into(), weight)]),
        }
        Ok(())
    }

    fn edge(&mut self, ends: [usize; 2], mut values: Vec<(Text, Value)>) {
        values.extend(self.relation.clone().map(|name| (LABEL_KEYS[1].into(), name.into())));
        let is_arc =
            self.section.starts_with("arcs") || (self.section == "matrix" && self.first_set == 0);
        let edges = if is_arc { &mut self.document.items[1] } else { &mut self.undirected };
        edges.push(Item { names: ends.map(Value::from).into(), values });
    }
}

fn pairs(words: &[Word]) -> impl Iterator<Item = (Text, Value)> {
    words.as_chunks().0.iter().map(|[(name, _), (text, is_quoted)]| {
        let value = (!is_quoted).then(|| Kind::Any.value(text).ok()).flatten();
        (name.as_str().into(), value.unwrap_or_else(|| text.as_str().into()))
    })
}

fn words(line: &str) -> Result<Vec<Word>> {
    let (mut words, mut rest) = (Vec::new(), line.chars().peekable());
    while let Some(first) = rest.find(|c| !c.is_whitespace()) {
        let mut word = String::from_iter((first != '"').then_some(first));
        loop {
            match rest.next() {
                None if first == '"' => return Err(Error::new("a quote is not closed")),
                Some('"') if first == '"' => break,
                Some('\\') if first == '"' => {
                    word.push(rest.next_if(|c| "\"\\".contains(*c)).unwrap_or('\\'))
                }
                Some(c) if first == '"' || !c.is_whitespace() => word.push(c),
                _ => break,
            }
        }
        words.push((word, first == '"'));
    }
    Ok(words)
}

pub(super) fn write(writer: &mut Writer) -> Result<()> {
    let (graph, mut columns) = (writer.graph, writer.graph.document_columns(false)?);
    rename(writer.context, &mut columns[0], &[CAPTION], str::to_owned);
    if graph.has_parallel_edges() {
        rename(writer.context, &mut columns[1], &[KEY], str::to_owned);
    }
    let is_finite = |value: &Value| value.as_number().is_some_and(f64::is_finite);
    // These have places of their own in a line, if they are whole.
    let take = |columns: &mut Properties, names: &[&str]| {
        let is_it = |(name, values): &(Text, Column)| {
            names.contains(&name.as_str()) && values.iter().all(|value| is_finite(&value))
        };
        let has_all = columns.iter().filter(|column| is_it(column)).count() == names.len();
        Properties::from_iter(columns.extract_if(.., |column| has_all && is_it(column)))
    };
    let (mut places, weights) =
        (take(&mut columns[0], &["x", "y"]), take(&mut columns[1], &[WEIGHT]));
    places.sort_by(|a, b| a.0.cmp(&b.0));
    if weights.is_empty() && !columns[1].is_empty() {
        writeln!(writer.file, "{NO_WEIGHTS}")?;
    }
    let pairs = |kind: usize, row: usize, out: &mut String| {
        values_of(&columns[kind], row).try_for_each(|(_, name, value)| {
            write_word(&name.clone().into(), out).and_then(|()| write_word(&value, out))
        })
    };
    writeln!(writer.file, "*Vertices {}", graph.num_vertices())?;
    writer.lines(graph.num_vertices(), |vertex, out| {
        let _ = write!(out, "{}", vertex + 1);
        write_word(&as_text(&graph.vertices.flat_name(vertex))?.as_ref().into(), out)?;
        if !places.is_empty() || !columns[0].is_empty() {
            let place = |side| {
                places.get(side).map_or(0.0.into(), |(_, all): &(_, Column)| all.get(vertex))
            };
            (0..2).try_for_each(|side| write_word(&place(side), out))?;
            let _ = write!(out, " {}", SHAPES[0]);
        }
        pairs(0, vertex, out)
    })?;
    writeln!(writer.file, "{}", if graph.is_directed() { "*Arcs" } else { "*Edges" })?;
    writer.edges(|edge, [from, to], out| {
        let _ = write!(out, "{} {}", from + 1, to + 1);
        let given = values_of(&columns[1], edge)
            .find(|(_, name, value)| *name == WEIGHT && is_finite(value));
        let weight =
            weights.first().map(|(_, weights)| weights.get(edge)).or(given.map(|given| given.2));
        let weight = weight.or(values_of(&columns[1], edge).next().map(|_| Value::Int(1)));
        weight.iter().try_for_each(|weight| write_word(weight, out))?;
        pairs(1, edge, out)
    })
}

fn write_word(value: &Value, out: &mut String) -> Result<()> {
    out.push(' ');
    if matches!(value, Value::Int(_) | Value::Float(_) | Value::Bool(_)) {
        return Kind::Any.write(value, Style::Plain, |_| false, out);
    }
    let text = as_text(value)?;
    if text.contains(['\n', '\r']) {
        return Err(Error::new(format!("Pajek cannot hold the line break in {value}")));
    }
    let _ = write!(out, "\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    Ok(())
}
