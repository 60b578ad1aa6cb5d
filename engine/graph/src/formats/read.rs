//! Choosing the reader for a file.

use std::path::Path;

use rhaisin_closure::Closure;
use rhaisin_context::Context;
use rhaisin_formats::{Files, Format as DataFormat, Input, Pushdown, ReadOptions, Source, ending};
use rhaisin_value::{Batch, Error, Result, Value};

use super::columns::Columns;
use super::heading::Heading;
use super::lines::{Lines, read_chunks};
use super::{Format, Role, graphml, lists, matrix_market, stored};
use crate::build::Collector;
use crate::{Builder, Fields, Graph};

const LIST_ENDINGS: [&str; 8] = ["txt", "csv", "tsv", "e", "v", "el", "edges", "edgelist"];

/// How to read the vertices or the edges of a graph.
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
    let format = match (&reading.format, DataFormat::of(source.paths()[0])) {
        (Some(Format::Csv), _) => DataFormat::Csv(b','),
        (None, Some(format)) if !matches!(format, DataFormat::Csv(_) | DataFormat::Lines) => format,
        _ => {
            let mut all = Builder::default();
            source.each(context, |path, input| {
                reading.text(context, path, input).map(|some| all.add(some))
            })?;
            return Ok(all);
        }
    };
    let options = ReadOptions { header: reading.has_header, ..ReadOptions::default() };
    let batches = Files::open(context, source.clone(), format, options)?.read(
        context,
        Pushdown::default(),
        |rows, all| {
            all.push(Ok(Batch::numbered(0, rows)));
            Ok(())
        },
    )?;
    let batches = batches.into_iter();
    reading.rows(context, batches, false).map_err(|error| error.within(source))
}

pub fn is_csv(path: &Path) -> bool {
    matches!(ending(path).as_str(), "csv" | "tsv")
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

    fn text(&self, context: &Context, path: &Path, input: Input) -> Result<Builder> {
        let sample = input.sample();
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
            None if ending(path) == "mtx" || matrix_market::has_banner(sample) => {
                &Format::MatrixMarket
            }
            None if ending(path) == "graphml" || sample.starts_with("<?xml") => &Format::GraphMl,
            None if matches!(ending(path).as_str(), "dot" | "gv") => &Format::Dot,
            None => &Format::EdgeList,
        };
        let heading = |guesses| {
            let heading = Heading::of(sample, self.has_header, guesses, guesses && is_csv(path));
            heading
                .notice
                .iter()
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
            Format::JsonLists => read_chunks(context, input, 0, lists::parse_json_lists),
            Format::MatrixMarket => matrix_market::read(context, input),
            Format::GraphMl => graphml::read(context, input),
            Format::Dot => Err(Error::new("DOT is written, but not read")),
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
