//! The DOT language of Graphviz.

use std::fmt::Write as _;
use std::io::Write;

use foldhash::HashMap;
use rhaisin_context::Context;
use rhaisin_formats::Input;
use rhaisin_value::{Error, Result, Text, Value};

use super::cell::{Kind, as_text, expected};
use super::document::{CAPTION, Document, LABEL_KEYS, at_line, name_of, values_of, whole_text};
use super::write::Writer;
use crate::{Builder, Properties};

const MAX_DEPTH: usize = 64;

type Attributes = Vec<(Text, Value)>;

pub(super) fn is_start(sample: &str) -> bool {
    Parser::new(sample).header().is_ok()
}

pub(super) fn read(context: &Context, input: Input) -> Result<Builder> {
    let text = whole_text(input)?;
    let mut parser = Parser::new(&text);
    let outcome = parser.header().and_then(|()| parser.block(context, Default::default(), 0));
    let outcome = outcome.and_then(|_| match parser.take("") && parser.rest.is_empty() {
        true => Ok(()),
        false => Err(parser.expected("the end of the file")),
    });
    outcome.map_err(|error| at_line(error, &text, text.len() - parser.rest.len()))?;
    parser.document.finish(context)
}

struct Parser<'a> {
    rest: &'a str,
    document: Document,
    /// Where each node is among the items.
    places: HashMap<String, usize>,
    /// The pairs that have an edge, in a graph that allows each only one.
    strict: Option<HashMap<[usize; 2], usize>>,
}

impl<'a> Parser<'a> {
    fn new(rest: &'a str) -> Self {
        Self { rest, document: Document::default(), places: HashMap::default(), strict: None }
    }

    fn header(&mut self) -> Result<()> {
        self.strict = self.keyword("strict").then(HashMap::default);
        let is_directed = self.keyword("digraph");
        if !is_directed && !self.keyword("graph") {
            return Err(self.expected("`graph` or `digraph`"));
        }
        self.document.is_directed = Some(is_directed);
        self.id().and_then(|_| self.expect("{"))
    }

    /// Reads up to `}`, and gives the nodes that were named. `defaults` are for nodes and for edges.
    fn block(
        &mut self,
        context: &Context,
        mut defaults: [Attributes; 2],
        depth: usize,
    ) -> Result<Vec<usize>> {
        if depth == MAX_DEPTH {
            return Err(Error::new(format!("subgraphs are nested more than {MAX_DEPTH} deep")));
        }
        let mut named = Vec::new();
        while !self.take("}") {
            context.interrupt().check()?;
            if self.take(";") || self.take(",") {
                continue;
            } else if let Some(kind) =
                ["node", "edge", "graph"].iter().position(|word| self.keyword(word))
            {
                let given = self.attributes()?;
                defaults
                    .get_mut(kind)
                    .into_iter()
                    .for_each(|all| drop(all.splice(..0, given.clone())));
                continue;
            }
            let before = self.rest;
            if self.id()?.is_some() && self.take("=") {
                self.id()?;
                continue;
            }
            self.rest = before;
            let mut chain = vec![self.end(context, &defaults, depth)?];
            while self.take("->") || self.take("--") {
                chain.push(self.end(context, &defaults, depth)?);
            }
            let given = self.attributes()?;
            for pair in chain.windows(2) {
                for ends in
                    pair[0].iter().flat_map(|&from| pair[1].iter().map(move |&to| [from, to]))
                {
                    context.interrupt().check()?;
                    self.edge(ends, [&given[..], &defaults[1]].concat());
                }
            }
            for &node in chain[0].iter().filter(|_| chain.len() == 1) {
                self.document.items[0][node].values.splice(..0, given.clone());
            }
            named.extend(chain.concat());
        }
        named.sort_unstable();
        named.dedup();
        Ok(named)
    }

    /// A node, or those of a subgraph.
    fn end(
        &mut self,
        context: &Context,
        defaults: &[Attributes; 2],
        depth: usize,
    ) -> Result<Vec<usize>> {
        if self.keyword("subgraph") {
            self.id()?;
        }
        if self.take("{") {
            return self.block(context, defaults.clone(), depth + 1);
        }
        let name = self.id()?.ok_or_else(|| self.expected("a node"))?;
        while self.take(":") {
            self.id()?;
        }
        let count = self.places.len();
        let place = *self.places.entry(name.clone()).or_insert(count);
        if place == count {
            self.document.add(vec![name_of(&name)], defaults[0].clone());
        }
        Ok(vec![place])
    }

    fn edge(&mut self, mut ends: [usize; 2], values: Attributes) {
        let [nodes, edges] = &mut self.document.items;
        let names = ends.map(|end| nodes[end].names[0].clone());
        if self.document.is_directed == Some(false) {
            ends.sort_unstable();
        }
        match self.strict.as_mut().map(|known| *known.entry(ends).or_insert(edges.len())) {
            Some(edge) if edge < edges.len() => drop(edges[edge].values.splice(..0, values)),
            _ => self.document.add(names.into(), values),
        }
    }

    /// The last comes first, as it is the one that counts.
    fn attributes(&mut self) -> Result<Attributes> {
        let mut all = Vec::new();
        while self.take("[") {
            while !self.take("]") {
                let name = self.id()?.ok_or_else(|| self.expected("an attribute"))?;
                self.expect("=")?;
                let text = self.id()?.ok_or_else(|| self.expected("a value"))?;
                all.push((name.into(), Kind::Any.value(&text).unwrap_or_else(|_| text.into())));
                let _ = self.take(",") || self.take(";");
            }
        }
        all.reverse();
        Ok(all)
    }

    fn id(&mut self) -> Result<Option<String>> {
        let unclosed = || Error::new("a quote is not closed");
        if self.take("\"") {
            let (mut text, mut rest) = (String::new(), self.rest.chars());
            loop {
                match rest.next().ok_or_else(unclosed)? {
                    '"' => break,
                    '\\' => match rest.next().ok_or_else(unclosed)? {
                        'n' => text.push('\n'),
                        '\n' => {}
                        c @ ('"' | '\\') => text.push(c),
                        c => text.extend(['\\', c]),
                    },
                    c => text.push(c),
                }
            }
            self.rest = rest.as_str();
            return Ok(Some(text));
        }
        let (text, mut depth) = (self.rest, 0);
        let length = if text.starts_with('<') {
            let closes = |c: char| {
                depth += i64::from(c == '<') - i64::from(c == '>');
                depth == 0
            };
            1 + text.find(closes).ok_or_else(unclosed)?
        } else {
            let number = text.strip_prefix('-').filter(|rest| !rest.starts_with(['-', '>']));
            let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '.' || !c.is_ascii();
            text.len() - number.unwrap_or(text).trim_start_matches(is_part).len()
        };
        self.rest = &text[length..];
        Ok((length > 0).then(|| text[..length].to_owned()))
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.take("");
        let length =
            self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len());
        self.rest[..length]
            .eq_ignore_ascii_case(word)
            .then(|| self.rest = &self.rest[length..])
            .is_some()
    }

    /// Passes over space and comments in any case.
    fn take(&mut self, sign: &str) -> bool {
        loop {
            self.rest = self.rest.trim_start();
            let comments = [("/*", "*/"), ("//", "\n"), ("#", "\n")];
            let Some((_, end)) = comments.iter().find(|(start, _)| self.rest.starts_with(start))
            else {
                return self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some();
            };
            self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    fn expect(&mut self, sign: &str) -> Result<()> {
        if self.take(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    fn expected(&self, wanted: &str) -> Error {
        expected(wanted, self.rest.lines().next().unwrap_or_default())
    }
}

pub(super) fn write(writer: &mut Writer) -> Result<()> {
    let (graph, mut columns) = (writer.graph, writer.graph.document_columns(false)?);
    // Graphviz draws only an attribute of this name.
    if graph.edge_column(CAPTION).is_err()
        && let Some((_, labels)) = columns[1].pop_if(|(name, _)| name == LABEL_KEYS[1])
    {
        columns[1].insert(0, (CAPTION.into(), labels));
    }
    let (kind, arrow) = if graph.is_directed() { ("digraph", "->") } else { ("graph", "--") };
    let name = |vertex: usize| quoted(&graph.vertices.flat_name(vertex));
    writeln!(writer.file, "{kind} {{")?;
    writer.lines(graph.num_vertices(), |vertex, out| {
        let _ = write!(out, "  {}", name(vertex)?);
        attributes(&columns[0], vertex, out)
    })?;
    writer.edges(|edge, [from, to], out| {
        let _ = write!(out, "  {} {arrow} {}", name(from)?, name(to)?);
        attributes(&columns[1], edge, out)
    })?;
    Ok(writeln!(writer.file, "}}")?)
}

fn attributes(columns: &Properties, row: usize, out: &mut String) -> Result<()> {
    let pairs = values_of(columns, row).map(|(_, name, value)| {
        Ok(format!("{}={}", quoted(&name.clone().into())?, quoted(&value)?))
    });
    let _ = match pairs.collect::<Result<Vec<_>>>()?.join(", ").as_str() {
        "" => write!(out, ";"),
        pairs => write!(out, " [{pairs}];"),
    };
    Ok(())
}

fn quoted(value: &Value) -> Result<String> {
    Ok(format!(
        "\"{}\"",
        as_text(value)?.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
    ))
}
