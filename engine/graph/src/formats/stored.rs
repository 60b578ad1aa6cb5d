//! Our own format, which keeps all of a graph. `docs/storage.md` describes it, and a change here needs
//! a new version.

use std::io::{ErrorKind, Read, Write};

use rhaisin_context::Context;
use rhaisin_formats::Output;
use rhaisin_value::codec::{EncodedBatch, FORMAT_VERSION, encode_batch};
use rhaisin_value::{
    Batch, Column, ColumnBuilder, Error, Projection, Record, Result, Text, Value, compare_keys,
};

use crate::adjacency::{Adjacency, Entry};
use crate::edges::Edges;
use crate::parallel::ranges;
use crate::vertices::{Labels, Vertices};
use crate::{Graph, Properties};

const MAGIC: &str = "rhaisin graph\n\0\0";
const BLOCK_ROWS: usize = 1 << 16;

/// A file that is cut short within the magic's two words would pass for a list of one edge.
pub(super) fn has_magic(sample: &str) -> bool {
    sample.starts_with(MAGIC) || sample.contains(' ') && MAGIC.starts_with(sample)
}

pub fn save(context: &Context, graph: &Graph, file: &mut Output) -> Result<()> {
    let texts =
        |names: &mut dyn Iterator<Item = &Text>| names.cloned().map(Value::Str).collect::<Value>();
    let header = Record::from_iter([
        ("directed", graph.is_directed().into()),
        ("vertices", graph.num_vertices().into()),
        ("edges", graph.num_edges().into()),
        ("vertex_labels", texts(&mut graph.vertices.labels.names.iter())),
        ("edge_labels", texts(&mut graph.edges.labels.names.iter())),
        ("vertex_columns", texts(&mut graph.vertex_columns.iter().map(|(name, _)| name))),
        ("edge_columns", texts(&mut graph.edge_column_names())),
        ("computed_edge_columns", texts(&mut graph.computed_edge_columns.iter())),
        ("result", texts(&mut graph.result.iter())),
        ("report", graph.report.clone().into()),
    ]);
    file.write_all(MAGIC.as_bytes())?;
    file.write_all(&FORMAT_VERSION.to_le_bytes())?;
    let mut put = |column: &Column| {
        let encode = |rows: &std::ops::Range<usize>| {
            Ok(encode_batch(&Batch {
                keys: Column::from_ints(vec![0; rows.len()]),
                values: column.slice(rows.clone()),
            }))
        };
        context.stream(ranges(column.len(), BLOCK_ROWS).map(Ok), encode, |bytes| {
            file.write_all(&(bytes.len() as u64).to_le_bytes())?;
            Ok(file.write_all(&bytes)?)
        })
    };
    put(&Column::from_iter([header.into()]))?;
    put(&graph.vertices.ids)?;
    put(&integers(&graph.vertices.labels.numbers))?;
    graph.vertex_columns.iter().try_for_each(|(_, column)| put(column))?;
    put(&integers(&graph.edges.forward.sources()))?;
    put(&integers(&graph.edges.forward.targets))?;
    put(&integers(&graph.edges.labels.numbers))?;
    graph.edge_columns.iter().try_for_each(|column| put(&column.values))
}

fn integers<T: Copy + Into<i64>>(numbers: &[T]) -> Column {
    Column::from_ints(numbers.iter().map(|&number| number.into()).collect())
}

pub(super) fn load(context: &Context, bytes: impl Read) -> Result<Graph> {
    let mut file = Stored { context, bytes };
    file.take::<{ MAGIC.len() }>()?;
    let version = u32::from_le_bytes(file.take()?);
    if !(1..=FORMAT_VERSION).contains(&version) {
        return Err(Error::new(format!(
            "the graph has format version {version}, and this Rhaisin reads up to {FORMAT_VERSION}"
        ))
        .with_help("open it with a newer Rhaisin"));
    }
    let Value::Record(header) = file.column(1)?.get(0) else { return Err(damaged()) };
    let texts = |field| match header.get(field) {
        Some(Value::Array(items)) => items
            .iter()
            .map(|item| if let Value::Str(text) = item { Ok(text.clone()) } else { Err(damaged()) })
            .collect(),
        _ => Err::<Vec<Text>, _>(damaged()),
    };
    let count = |field| match header.get(field) {
        Some(&Value::Int(count)) => {
            u32::try_from(count).map(|count| count as usize).map_err(|_| damaged())
        }
        _ => Err(damaged()),
    };
    let (Some(&Value::Bool(is_directed)), Some(Value::Record(report))) =
        (header.get("directed"), header.get("report"))
    else {
        return Err(damaged());
    };
    let (vertices, edges) = (count("vertices")?, count("edges")?);

    let (ids, vertex_labels) =
        (file.column(vertices)?, file.labels(texts("vertex_labels")?, vertices)?);
    let vertex_columns = file.properties(texts("vertex_columns")?, vertices)?;
    let (sources, targets) = (file.numbers(edges, vertices)?, file.numbers(edges, vertices)?);
    let edge_labels = file.labels(texts("edge_labels")?, edges)?;
    let edge_columns = file.properties(texts("edge_columns")?, edges)?;
    if !sources.iter().zip(&targets).is_sorted()
        || !ids.iter().is_sorted_by(|a, b| compare_keys(a, b).is_le())
    {
        return Err(damaged());
    }
    let entries = |edges: std::ops::Range<usize>, entries: &mut Vec<Entry>| {
        entries.extend(edges.map(|edge| Entry { from: sources[edge], to: targets[edge], tag: 0 }));
    };
    let (forward, _) =
        Adjacency::build(context, vertices, ranges(edges, BLOCK_ROWS), entries, false)?;
    let edges = Edges::new(context, forward, edge_labels, is_directed, !edge_columns.is_empty())?;
    Ok(Graph {
        computed_edge_columns: texts("computed_edge_columns")?,
        result: texts("result")?,
        report: report.clone(),
        ..Graph::new(Vertices::new(ids, vertex_labels), edges, vertex_columns, edge_columns)
    })
}

struct Stored<'a, R> {
    context: &'a Context,
    bytes: R,
}

impl<R: Read> Stored<'_, R> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        match self.bytes.read_exact(&mut bytes) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(damaged()),
            read => Ok(read.map(|()| bytes)?),
        }
    }

    fn column(&mut self, rows: usize) -> Result<Column> {
        let (mut column, mut block) = (ColumnBuilder::default(), Vec::new());
        while column.len() < rows {
            self.context.interrupt().check()?;
            let length = u64::from_le_bytes(self.take()?);
            block.clear();
            let found = self.bytes.by_ref().take(length).read_to_end(&mut block)?;
            if found as u64 != length || EncodedBatch::verify(&block).is_err() {
                return Err(damaged());
            }
            column.append(&EncodedBatch::new(&block)?.decode(Projection::VALUES)?.values);
        }
        Some(column.finish()).filter(|column| column.len() == rows).ok_or_else(damaged)
    }

    fn numbers(&mut self, rows: usize, limit: usize) -> Result<Vec<u32>> {
        let number = |value: Value| match value {
            Value::Int(number) if (0..limit as i64).contains(&number) => Ok(number as u32),
            _ => Err(damaged()),
        };
        self.column(rows)?.iter().map(number).collect()
    }

    fn labels(&mut self, names: Vec<Text>, rows: usize) -> Result<Labels> {
        let numbers =
            self.numbers(if names.len() > 1 { rows } else { 0 }, names.len().min(1 << u16::BITS))?;
        Ok(Labels::new(names, numbers.into_iter().map(|number| number as u16).collect()))
    }

    fn properties(&mut self, names: Vec<Text>, rows: usize) -> Result<Properties> {
        names.into_iter().map(|name| Ok((name, self.column(rows)?))).collect()
    }
}

fn damaged() -> Error {
    Error::new("the graph's file is damaged or cut short")
}
