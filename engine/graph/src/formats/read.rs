//! Choosing the reader for a file.

use std::path::Path;

use rhaisin_closure::Closure;
use rhaisin_context::Context;
use rhaisin_formats::{
    Files, Format as DataFormat, GivenType, Input, Pushdown, ReadOptions, Source, ending,
};
use rhaisin_value::{Batch, Column, Error, Result, Text, Type, Value};
use serde::{Deserialize, Serialize};

use super::cell::Kind;
use super::columns::Columns;
use super::heading::{Heading, TEXT_IDS};
use super::lines::{Lines, read_chunks};
use super::lists::Lists;
use super::{
    Format, Role, dot, gexf, gml, graphml, lists, matrix_market, node_link, pajek, stored,
};
use crate::build::Collector;
use crate::{Builder, Fields, Graph};

const LIST_ENDINGS: [&str; 8] = ["txt", "csv", "tsv", "e", "v", "el", "edges", "edgelist"];

/// How to read the vertices or the edges of a graph.
#[derive(Serialize, Deserialize)]
pub struct Reading<'a> {
    pub role: Role,
    /// Without one, the file's ending or its first line tells.
    pub format: Option<Format<'a>>,
    pub has_header: Option<bool>,
    pub fields: Fields,
}

/// The graph in a file of our own format, or `None` for any other.
pub fn read_whole(context: &Context, source: &Source) -> Result<Option<Graph>> {
    let mut graph = None;
    if source.paths().len() == 1 {
        source.each(context, |_, input| {
            if stored::has_magic(input.sample()) {
                graph = Some(stored::load(context, input.text_from(0))?);
            }
            Ok(())
        })?;
    }
    Ok(graph)
}

pub fn read(context: &Context, source: &Source, reading: &Reading) -> Result<Builder> {
    if reading.format.is_none()
        && let Some(graph) = as_node_link(context, source)?
    {
        return Ok(graph);
    }
    let Some((format, options)) = reading.table(context, source)? else {
        let mut all = Builder::default();
        source.each(context, |path, input| {
            reading.text(context, path, input).map(|some| all.add(some))
        })?;
        return Ok(all);
    };
    let text_ids = Vec::from_iter(options.types.iter().map(|(name, _)| name.clone()));
    let batches = Files::open(context, source.clone(), format, options)?.read(
        context,
        Pushdown::default(),
        |rows, all| {
            all.push(with_empty_ids(rows, &text_ids).map(|rows| Batch::numbered(0, rows)));
            Ok(())
        },
    )?;
    let batches = batches.into_iter();
    reading.rows(context, batches, false).map_err(|error| error.within(source))
}

/// A JSON file may also be a table of vertices or of edges.
fn as_node_link(context: &Context, source: &Source) -> Result<Option<Builder>> {
    let mut graph = None;
    if let [path] = source.paths()[..]
        && ending(path) == "json"
    {
        source.each(context, |_, input| {
            if node_link::may_start(input.sample()) {
                graph = node_link::read(context, input)?;
            }
            Ok(())
        })?;
    }
    Ok(graph)
}

/// The types that keep the ids of a CSV file strings, if it marks them so.
fn text_ids(
    context: &Context,
    source: &Source,
    reading: &Reading,
) -> Result<Vec<(Text, GivenType)>> {
    let mut types = Vec::new();
    if source.paths().len() == 1 {
        source.each(context, |_, input| {
            let Heading { names, has_text_ids, .. } =
                Heading::of(input.sample(), reading.has_header, true, true);
            let usual: &[&str] =
                if reading.role == Role::Edges { &["src", "dst"] } else { &["id"] };
            if has_text_ids && names.iter().take(usual.len()).eq(usual) {
                types.extend(usual.iter().map(|&name| (name.into(), GivenType::Plain(Type::Text))));
            }
            Ok(())
        })?;
    }
    Ok(types)
}

/// A table's reader takes `""` for a missing value.
fn with_empty_ids(rows: Column, ids: &[Text]) -> Result<Column> {
    let or_empty = |id: Value| if id.is_unit() { "".into() } else { id };
    ids.iter().try_fold(rows, |rows, name| {
        let ids = rows.field(name)?.iter().map(or_empty).collect();
        rows.with_fields(&Column::from_named([(name.clone(), ids)], rows.len()))
    })
}

pub fn is_csv(path: &Path) -> bool {
    matches!(ending(path).as_str(), "csv" | "tsv")
}

fn guess(path: &Path, sample: &str) -> Format<'static> {
    match (Format::of_path(path), sample.trim_start()) {
        _ if matrix_market::has_banner(sample) => Format::MatrixMarket,
        (_, start) if start.starts_with('<') && sample.contains("<gexf") => Format::Gexf,
        (_, start) if start.starts_with("<?xml") || start.starts_with("<graphml") => {
            Format::GraphMl
        }
        _ if gml::is_start(sample) => Format::Gml,
        _ if pajek::is_start(sample) => Format::Pajek,
        _ if dot::is_start(sample) => Format::Dot,
        _ if node_link::may_start(sample) => Format::NodeLink("edges"),
        // Other programs' lists of edges end in `.net` too.
        (Some(Format::Csv | Format::Pajek) | None, _) => Format::EdgeList,
        (Some(format), _) => format,
    }
}

fn is_empty(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() == 0)
}

impl Reading<'_> {
    /// The keys of the batches mean something if `are_keyed`.
    pub fn rows(
        &self,
        context: &Context,
        batches: impl Iterator<Item = Result<Batch>> + Send,
        are_keyed: bool,
    ) -> Result<Builder> {
        match self.role {
            Role::Vertices => Builder::of_vertex_rows(context, batches, are_keyed, &self.fields),
            Role::Edges => Builder::of_edge_rows(context, batches, are_keyed, &self.fields),
        }
    }

    /// Whether each line of a source can be read by itself, in another process.
    pub fn is_by_line(&self, context: &Context, source: &Source) -> Result<bool> {
        let mut is_so = self.table(context, source)?.is_none();
        if is_so {
            source.first().each(context, |path, input| {
                let guessed =
                    if self.format.is_none() { Some(guess(path, input.sample())) } else { None };
                let format = self.format.as_ref().or(guessed.as_ref());
                is_so = !stored::has_magic(input.sample())
                    && format
                        .is_some_and(|f| !f.is_whole_graph() && !matches!(f, Format::Closure(_)));
                Ok(())
            })?;
        }
        Ok(is_so)
    }

    /// The reader of a source whose rows are a table's, if that is all there is to do.
    pub fn plain_table(&self, context: &Context, source: &Source) -> Result<Option<Files>> {
        let table = self.table(context, source)?;
        let table = table
            .filter(|(format, options)| options.types.is_empty() && *format != DataFormat::Json);
        table
            .map(|(format, options)| Files::open(context, source.clone(), format, options))
            .transpose()
    }

    fn table(
        &self,
        context: &Context,
        source: &Source,
    ) -> Result<Option<(DataFormat, ReadOptions)>> {
        let options = ReadOptions { header: self.has_header, ..ReadOptions::default() };
        Ok(match (&self.format, source.paths().first().and_then(DataFormat::of)) {
            (Some(Format::Csv), _) => Some((
                DataFormat::Csv(b','),
                ReadOptions { types: text_ids(context, source, self)?, ..options },
            )),
            (None, Some(format)) if !matches!(format, DataFormat::Csv(_) | DataFormat::Lines) => {
                Some((format, options))
            }
            _ => None,
        })
    }

    fn text(&self, context: &Context, path: &Path, input: Input) -> Result<Builder> {
        let (sample, [continues, _]) = (input.sample(), input.is_cut());
        let format = match &self.format {
            _ if stored::has_magic(sample) => {
                return Err(Error::new("this file holds a whole graph")
                    .with_help("open it with `load_from(path)`"));
            }
            Some(format) => format,
            None if is_empty(path) && !LIST_ENDINGS.contains(&ending(path).as_str()) => {
                return Err(Error::new("the file is empty, and may be a graph that was cut short")
                    .with_help("if it is a list of no edges, name its format: `Fmt::EdgeList`"));
            }
            None => &guess(path, sample),
        };
        let heading = |guesses| {
            let heading = Heading::of(sample, self.has_header, guesses, guesses && is_csv(path));
            heading
                .notice
                .iter()
                .filter(|_| !continues)
                .for_each(|notice| context.notice(&format!("{}: {notice}", path.display())));
            heading
        };
        match format {
            Format::EdgeList | Format::Csv => {
                let heading = heading(true);
                let columns = Columns::new(&heading, self.role, &self.fields)?;
                read_chunks(context, input, heading.end, |lines, rows| columns.parse(lines, rows))
            }
            Format::Lists(lists) => {
                let Heading { end, separator, .. } = heading(false);
                let id =
                    if sample.lines().next() == Some(TEXT_IDS) { Kind::Text } else { lists.id };
                let lists = Lists { id, ..lists.clone() };
                read_chunks(context, input, end, |lines, rows| lists.parse(lines, separator, rows))
            }
            Format::Template(template) => {
                let start = heading(false).end;
                read_chunks(context, input, start, template.parser(self.role)?)
            }
            Format::Closure(closure) => {
                let start = if self.has_header == Some(true) { heading(false).end } else { 0 };
                let parse =
                    |lines: &mut Lines, rows: &mut Collector| self.by_closure(closure, lines, rows);
                context.serial_if(closure.prints(), || read_chunks(context, input, start, parse))
            }
            &Format::JsonLists { has_value } => read_chunks(context, input, 0, |lines, rows| {
                lists::parse_json_lists(lines, has_value, rows)
            }),
            Format::Base64(types) => {
                read_chunks(context, input, 0, |lines, rows| types.parse(lines, rows))
            }
            Format::MatrixMarket => matrix_market::read(context, input),
            Format::GraphMl => graphml::read(context, input),
            Format::Gexf => gexf::read(context, input),
            Format::Gml => gml::read(context, input),
            Format::NodeLink(_) => node_link::read(context, input)?.ok_or_else(|| {
                Error::new("expected an object with `nodes`, and `edges` or `links`")
            }),
            Format::Pajek => pajek::read(context, input),
            Format::Dot => dot::read(context, input),
        }
    }

    fn by_closure(&self, closure: &Closure, lines: &mut Lines, rows: &mut Collector) -> Result<()> {
        let mut runner = closure.runner();
        let mut add = |row: &Value| match (self.role, row) {
            (_, Value::Unit) => Ok(()),
            (Role::Vertices, Value::Record(edge))
                if let (Some(_), Some(_), None) =
                    (edge.get("src"), edge.get("dst"), edge.get("id")) =>
            {
                rows.note_lists();
                rows.edge_row(None, row, &self.fields)
            }
            (Role::Vertices, _) => rows.vertex_row(None, row, &self.fields),
            (Role::Edges, _) => rows.edge_row(None, row, &self.fields),
        };
        let is_row =
            |item: &Value| matches!(item, Value::Record(_) | Value::Array(_) | Value::Unit);
        lines.try_for_each(|line| match runner.call(|[slot]| *slot = line.into())? {
            Value::Array(several) if several.iter().all(is_row) => {
                several.iter().try_for_each(&mut add)
            }
            row => add(&row),
        })
    }
}
