//! A look at the first rows of some data, for completion and help. It runs no closure.

use std::path::Path;

use rhai::Dynamic;
use rhaisin_formats::{Access, Files, Format, Pushdown, ReadOptions, Source, ending, expand_home};
use rhaisin_graph::as_rows;
use rhaisin_render::Row;
use rhaisin_value::{Result, Text, Value};

use crate::Library;
use crate::registry::Argument;
use crate::rows::Rows;
use crate::verbs::Groups;

const SAMPLED_ROWS: usize = 100;

/// A larger file is looked into only if its start can be read alone.
const SMALL_FILE_BYTES: u64 = 4 << 20;

#[derive(Default)]
pub struct Sample {
    pub values: Vec<Dynamic>,
    pub keys: Vec<Dynamic>,
    pub edges: Vec<Dynamic>,
    /// Whether verbs see the keys as a column.
    pub has_key_column: bool,
    /// The values only stand for their types, as the rows have not been made.
    pub is_example: bool,
    pub grouped_by: Vec<Text>,
}

impl Library {
    /// Of `Rows`, groups, a table or a graph.
    pub fn sample(&self, value: &Dynamic) -> Option<Sample> {
        if let Some(graph) = value.read_lock::<rhaisin_graph::Graph>() {
            let vertices = as_rows(graph.vertex_rows(0..graph.num_vertices().min(SAMPLED_ROWS)));
            let edges =
                as_rows(graph.some_edge_rows(0..graph.num_edges().min(SAMPLED_ROWS), |_| true));
            return Some(Sample {
                edges: self.sample_of(edges.iter()).values,
                ..self.sample_of(vertices.iter())
            });
        } else if let Some(groups) = Groups::read(value) {
            return Some(Sample { grouped_by: groups.key, ..self.sample_rows(&groups.rows).ok()? });
        }
        let rows = Rows::read(value).or_else(|| Some(Rows::new(Rows::of(value).ok()??, 0)))?;
        self.sample_rows(&rows).ok()
    }

    fn sample_rows(&self, rows: &Rows) -> Result<Sample> {
        let Some(length @ 1..) = rows.known_len().filter(|_| rows.is_at_hand()) else {
            let example = self.sample_of([rows.relation(self)?.example().into()]);
            return Ok(Sample { is_example: true, ..example });
        };
        let (keys, values): (Vec<_>, Vec<_>) = (rows.shown(0..length.min(SAMPLED_ROWS))?)
            .into_iter()
            .map(|Row { key, value }| (key, value))
            .unzip();
        let keys = self.sample_of(keys.into_iter().flatten()).values;
        Ok(Sample { keys, has_key_column: rows.has_key_column(), ..self.sample_of(values) })
    }

    /// Of what `read` would give. A URL, a pipe or a folder is left alone.
    pub fn sample_file(&self, path: &str) -> Option<Sample> {
        let file =
            expand_home(path).metadata().ok().filter(|file| file.is_file() && path != "-")?;
        let is_packed =
            Path::new(path).extension().is_none_or(|last| *last != *ending(path.as_ref()));
        let is_quick = match Format::of(path) {
            Some(Format::Csv(_) | Format::JsonLines) => true,
            Some(Format::Parquet | Format::Arrow) => !is_packed,
            _ => false,
        };
        (is_quick || file.len() <= SMALL_FILE_BYTES).then_some(())?;
        let access = Access { limits_gzip: true, ..Access::default() };
        let source = Source::new(&self.context, &[path], access).ok()?;
        let (format, options) =
            (source.format().ok()?, ReadOptions { interprets: true, ..ReadOptions::default() });
        let files = Files::open(&self.context, source, format, options).ok()?;
        let rows = files.morsels(&self.context, Pushdown::default()).next()?.ok()?.next()?.ok()?;
        Some(self.sample_of(rows.iter().take(SAMPLED_ROWS)))
    }

    fn sample_of(&self, rows: impl IntoIterator<Item = Value>) -> Sample {
        let mut converter = self.host.converter();
        let values = rows.into_iter().map(|row| converter.dynamic(&row)).collect();
        Sample { values, ..Sample::default() }
    }
}
