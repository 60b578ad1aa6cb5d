//! Writing a graph as text, a line for each vertex or each edge.

use std::io::Write;
use std::path::Path;

use rhaisin_closure::Closure;
use rhaisin_context::Context;
use rhaisin_formats::{Output, ending};
use rhaisin_value::{Abbreviated, BLOCK_ROWS, Column, Error, Record, Result, Shape, Text, Value};

use super::cell::{Kind, Style, as_text};
use super::heading::TEXT_IDS;
use super::lists::{Listed, write_json_list};
use super::template::Template;
use super::{Format, Role, dot, gexf, gml, graphml, matrix_market, node_link, pajek};
use crate::parallel::ranges;
use crate::{Graph, VALUE, as_rows};

impl Format<'_> {
    /// The text format that a path's ending names.
    pub fn of_path(path: &Path) -> Option<Self> {
        Some(match ending(path).as_str() {
            "csv" => Self::Csv,
            "mtx" => Self::MatrixMarket,
            "graphml" => Self::GraphMl,
            "gexf" => Self::Gexf,
            "gml" => Self::Gml,
            "json" => Self::NodeLink("edges"),
            "net" | "paj" => Self::Pajek,
            "dot" | "gv" => Self::Dot,
            _ => return None,
        })
    }
}

pub fn write(
    context: &Context,
    graph: &Graph,
    format: &Format,
    role: Role,
    file: &mut Output,
) -> Result<()> {
    let names_labels = format.is_whole_graph()
        || matches!(format, Format::Closure(_))
        || (role == Role::Vertices && matches!(format, Format::Csv | Format::Template(_)));
    if graph.vertices.share_ids && !names_labels {
        return Err(Error::new(
            "two labels share an id, and this format could not tell their vertices apart",
        )
        .with_help("`project` one label, or save as GraphML or without a format"));
    }
    let mut writer = Writer { context, graph, file };
    match format {
        Format::EdgeList => writer.mark_text_ids().and_then(|()| writer.columns(role)),
        Format::Template(template) => writer.template(template, role),
        Format::Closure(closure) => {
            context.serial_if(closure.prints(), || writer.by_closure(closure, role))
        }
        &Format::JsonLists { has_value } => {
            writer.lists([has_value, true], |vertex, out| write_json_list(vertex, has_value, out))
        }
        Format::Base64(types) => writer.lists([true; 2], |vertex, out| types.write(vertex, out)),
        Format::Lists(lists) => {
            if lists.style == Style::Plain {
                writer.mark_text_ids()?;
            }
            writer.lists([lists.writes_value(), lists.writes_weights()], |vertex, out| {
                lists.write(vertex, out)
            })
        }
        Format::Csv if writer.has_text_ids() => writer.quoted_csv(&writer.rows(role)),
        Format::Csv => {
            let rows = writer.rows(role);
            let blocks = || ranges(rows.len(), BLOCK_ROWS).map(|some| Ok(rows.slice(some)));
            let csv = rhaisin_formats::Writer::new(rhaisin_formats::Format::Csv(b','));
            csv.write(context, &|| Box::new(blocks()), writer.file).map(drop)
        }
        Format::MatrixMarket => matrix_market::write(&mut writer),
        Format::GraphMl => graphml::write(&mut writer),
        Format::Gexf => gexf::write(&mut writer),
        Format::Gml => gml::write(&mut writer),
        Format::NodeLink(list) => node_link::write(&mut writer, list),
        Format::Pajek => pajek::write(&mut writer),
        Format::Dot => dot::write(&mut writer),
    }
}

pub(super) struct Writer<'a> {
    pub(super) context: &'a Context,
    pub(super) graph: &'a Graph,
    pub(super) file: &'a mut Output,
}

impl Writer<'_> {
    /// Ends each line that `write` appends something for.
    pub(super) fn lines(
        &mut self,
        count: usize,
        write: impl Fn(usize, &mut String) -> Result<()> + Sync,
    ) -> Result<()> {
        self.lines_with(count, || (), |(), row, out| write(row, out))
    }

    /// As [`Self::lines`], for each edge with its ends.
    pub(super) fn edges(
        &mut self,
        write: impl Fn(usize, [usize; 2], &mut String) -> Result<()> + Sync,
    ) -> Result<()> {
        let (sources, targets) =
            (self.graph.edges.forward.sources(), &self.graph.edges.forward.targets);
        self.lines(targets.len(), |edge, out| {
            write(edge, [sources[edge], targets[edge]].map(|end| end as usize), out)
        })
    }

    /// Whether all ids are strings, and some would not be read as such.
    fn has_text_ids(&self) -> bool {
        let (graph, count) = (self.graph, self.graph.num_vertices());
        graph.vertices.ids.iter().all(|id| matches!(id, Value::Str(_)))
            && (0..count).any(|v| graph.needs_quotes(v))
    }

    fn mark_text_ids(&mut self) -> Result<()> {
        if self.has_text_ids() {
            writeln!(self.file, "{TEXT_IDS}")?;
        }
        Ok(())
    }

    /// All text is in quotes, and the header is not. That tells strings from numbers, as no comment can.
    fn quoted_csv(&mut self, rows: &Column) -> Result<()> {
        let Some((names, columns)) = rows.as_fields() else { return Ok(()) };
        let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
        let name = |name: &Text| {
            if name.contains([',', '"', '\n', '\r']) { quoted(name) } else { name.to_string() }
        };
        writeln!(self.file, "{}", Vec::from_iter(names.names().map(name)).join(","))?;
        self.lines(rows.len(), |row, out| {
            for (index, value) in columns.iter().map(|column| column.get(row)).enumerate() {
                out.extend((index > 0).then_some(','));
                match value {
                    Value::Unit => {}
                    Value::Int(_) | Value::Float(_) | Value::Bool(_) => {
                        Kind::Any.write(&value, Style::Plain, |_| false, out)?
                    }
                    _ => out.push_str(&quoted(&as_text(&value)?)),
                }
            }
            Ok(())
        })
    }

    fn lines_with<S>(
        &mut self,
        count: usize,
        new_state: impl Fn() -> S + Sync,
        write: impl Fn(&mut S, usize, &mut String) -> Result<()> + Sync,
    ) -> Result<()> {
        let work = |rows: &std::ops::Range<usize>| {
            let (mut state, mut text) = (new_state(), String::new());
            for row in rows.clone() {
                let before = text.len();
                write(&mut state, row, &mut text)?;
                text.extend((text.len() > before && !text.ends_with('\n')).then_some('\n'));
            }
            Ok(text)
        };
        self.context.stream(ranges(count, BLOCK_ROWS).map(Ok), work, |text| {
            Ok(self.file.write_all(text.as_bytes())?)
        })
    }

    fn rows(&self, role: Role) -> Column {
        as_rows(match role {
            Role::Vertices => self.graph.vertex_rows(0..self.graph.num_vertices()),
            Role::Edges => self.graph.edge_rows(),
        })
    }

    fn columns(&mut self, role: Role) -> Result<()> {
        let graph = self.graph;
        let (mut columns, data) = match role {
            Role::Vertices => (vec![graph.vertices.ids.clone()], graph.vertex_data()?),
            Role::Edges => {
                let weights = graph.weight_column(&crate::Weight::Usual)?;
                (
                    vec![graph.edge_values("src")?, graph.edge_values("dst")?],
                    weights.map(|column| &column.values),
                )
            }
        };
        columns.extend(data.cloned());
        self.lines(columns[0].len(), |row, out| {
            for (index, column) in columns.iter().enumerate() {
                out.extend((index > 0).then_some(' '));
                Kind::Any.write(&column.get(row), Style::Plain, |c| " \t;,|\"".contains(c), out)?;
            }
            Ok(())
        })
    }

    fn template(&mut self, template: &Template, role: Role) -> Result<()> {
        let (graph, (ids, names)) = (self.graph, template.names(role)?);
        let are_edges = ids.len() == 2;
        let column = |name: &str| match (name, are_edges) {
            ("data", true) => graph.edge_data().map(Option::<&Column>::cloned),
            ("data", false) => graph.vertex_data().map(Option::<&Column>::cloned),
            ("_", _) => Ok(None),
            (_, true) => graph.edge_values(name).map(Some),
            (_, false) => graph.vertex_values(name).map(Some),
        };
        let columns = names.iter().map(|name| column(name)).collect::<Result<Vec<_>>>()?;
        self.lines(if are_edges { graph.num_edges() } else { graph.num_vertices() }, |row, out| {
            template.write(
                columns.iter().map(|column| column.as_ref().map(|c| c.get(row)).into()),
                &ids,
                out,
            )
        })
    }

    fn lists(
        &mut self,
        wanted: [bool; 2],
        write: impl Fn(Listed, &mut String) -> Result<()> + Sync,
    ) -> Result<()> {
        let lister = Lister::new(self.context, self.graph, wanted)?;
        self.lines(self.graph.num_vertices(), |vertex, out| write(lister.list(vertex), out))
    }

    /// A vertex's map also has its `data` and its `edges`, where those are plain.
    fn by_closure(&mut self, closure: &Closure, role: Role) -> Result<()> {
        let (graph, rows) = (self.graph, self.rows(role));
        let is_read = |name: &str| {
            role == Role::Vertices
                && closure.fields_read(0).is_none_or(|read| read.iter().any(|field| field == name))
        };
        let lister = Lister::new(
            self.context,
            graph,
            [false, is_read("edges") && graph.edge_data().is_ok()],
        )?;
        let data = if role == Role::Vertices { graph.vertex_data() } else { graph.edge_data() }
            .ok()
            .flatten();
        let (lists_edges, shape) = (is_read("edges"), Shape::from_iter(["target", VALUE]));
        self.lines_with(
            rows.len(),
            || closure.runner(),
            |runner, index, out| {
                let mut row = rows.get(index);
                if let Value::Record(record) = &mut row {
                    data.into_iter()
                        .for_each(|data| *record.entry(&"data".into()) = data.get(index));
                    if lists_edges {
                        let edge = |(to, value): (Value, Option<Value>)| {
                            Value::from(Record::new(shape.clone(), [to, value.into()]))
                        };
                        *record.entry(&"edges".into()) =
                            lister.list(index).edges.into_iter().map(edge).collect();
                    }
                }
                let line =
                    runner.call(|[slot]| slot.clone_from(&row)).and_then(|line| match line {
                        Value::Unit => Ok(()),
                        Value::Str(line) => {
                            out.push_str(&line);
                            Ok(())
                        }
                        other => Err(Error::new(format!(
                            "the closure must return a line or (), but returned {}",
                            Abbreviated(other, 80)
                        ))),
                    });
                line.map_err(|error| error.on_row(Abbreviated(&row, 400)))
            },
        )
    }
}

/// Gives each vertex with the edges that leave it. An undirected edge leaves both its ends.
struct Lister<'a> {
    graph: &'a Graph,
    values: Option<&'a Column>,
    weights: Option<&'a Column>,
    backward_edges: &'a [u32],
}

impl<'a> Lister<'a> {
    fn new(
        context: &Context,
        graph: &'a Graph,
        [with_values, with_weights]: [bool; 2],
    ) -> Result<Self> {
        let values = if with_values { graph.vertex_data()? } else { None };
        let weights = if with_weights { graph.edge_data()? } else { None };
        Ok(Self {
            graph,
            values,
            weights,
            backward_edges: graph.backward_edges_for(context, weights)?,
        })
    }

    fn list(&self, vertex: usize) -> Listed {
        let ids = &self.graph.vertices.ids;
        let edges = self.graph.outward().with_values(vertex, self.weights, self.backward_edges);
        Listed {
            id: ids.get(vertex),
            value: self.values.map(|values| values.get(vertex)),
            edges: edges.map(|(target, weight)| (ids.get(target), weight)).collect(),
        }
    }
}
