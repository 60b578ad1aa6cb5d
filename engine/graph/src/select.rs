//! Selectors, such as `v.id` and `e:knows.weight`, which name a column of a graph.

use std::ops::Range;

use rhaisin_value::{Column, Error, Result, Text, Value};

use crate::edges::EdgeColumn;
use crate::vertices::Labels;
use crate::{Graph, Properties, Weight};

#[derive(Clone)]
pub struct Selector {
    pub is_edge: bool,
    pub label: Option<Text>,
    pub name: Text,
}

impl Selector {
    pub fn parse(text: &str) -> Result<Self> {
        let parsed = text.split_once('.').and_then(|(scope, name)| {
            let (kind, label) = scope.split_once(':').map_or((scope, None), |(k, l)| (k, Some(l)));
            let is_edge = ["v", "e"].iter().position(|&known| known == kind)? == 1;
            Some(Self { is_edge, label: label.map(Text::from), name: name.into() })
        });
        parsed.ok_or_else(|| {
            Error::new(format!("{text:?} is no selector of a graph")).with_help(
                "write `v.id`, `v.data` for the last app's result, `v.NAME`, `e.src`, `e.dst`, \
                 `e.NAME`, or `v:LABEL.NAME`",
            )
        })
    }
}

impl Graph {
    pub fn select(&self, selector: &Selector) -> Result<Column> {
        let column = match selector.is_edge {
            true => self.edge_values(&selector.name)?,
            false => self.vertex_values(&selector.name)?,
        };
        Ok(self.rows_of(selector)?.map_or_else(|| column.clone(), |rows| column.take(&rows)))
    }

    /// The columns side by side. A label that one selector names holds for all.
    pub fn select_all(&self, selectors: &[(Text, Selector)]) -> Result<Properties> {
        let label = selectors.iter().find_map(|(_, selector)| selector.label.clone());
        let select = |(name, selector): &(Text, Selector)| {
            let clash = if selector.is_edge != selectors[0].1.is_edge {
                "vertices and edges"
            } else if selector.label.is_some() && selector.label != label {
                "different labels"
            } else {
                let selector = Selector { label: label.clone(), ..selector.clone() };
                return Ok((name.clone(), self.select(&selector)?));
            };
            Err(Error::new(format!("the selectors name {clash}, which have different rows")))
        };
        selectors.iter().map(select).collect()
    }

    /// For each row that a selector gives, a key that tells it from the others: the vertex, or the
    /// two ends of the edge.
    pub fn keys(&self, selector: &Selector) -> Result<Column> {
        let (vertices, rows) = (&self.vertices, self.rows_of(selector)?);
        if !selector.is_edge {
            let all = || vertices.names(&(0..self.num_vertices() as u32).collect::<Vec<_>>());
            return Ok(rows.map_or_else(all, |rows| vertices.ids.take(&rows)));
        }
        let (sources, targets) = (self.edges.forward.sources(), &self.edges.forward.targets);
        let ends = |edge: u32| {
            let [from, to] =
                [&sources, targets].map(|ends| vertices.name(ends[edge as usize] as usize));
            Value::pair(from, to)
        };
        Ok(rows
            .unwrap_or_else(|| (0..sources.len() as u32).collect())
            .into_iter()
            .map(ends)
            .collect())
    }

    fn rows_of(&self, selector: &Selector) -> Result<Option<Vec<u32>>> {
        let Some(label) = &selector.label else { return Ok(None) };
        let (labels, count, kind) = match selector.is_edge {
            true => (&self.edges.labels, self.num_edges(), "edge"),
            false => (&self.vertices.labels, self.num_vertices(), "vertex"),
        };
        let wanted = labels.find(label, kind)?;
        Ok(Some((0..count as u32).filter(|&row| labels.number(row as usize) == wanted).collect()))
    }

    /// The id, any label and every column of the given vertices.
    pub fn vertex_rows(&self, rows: Range<usize>) -> Properties {
        let id = ("id".into(), self.vertices.ids.slice(rows.clone()));
        let labels = &self.vertices.labels;
        let label = (labels.are_given() && self.vertex_column("label").is_err())
            .then(|| ("label".into(), label_column(labels, rows.clone())));
        let columns =
            self.vertex_columns.iter().map(|(name, c)| (name.clone(), c.slice(rows.clone())));
        std::iter::once(id).chain(label).chain(columns).collect()
    }

    /// The ends, any label and every column of all edges.
    pub fn edge_rows(&self) -> Properties {
        self.some_edge_rows(0..self.num_edges(), |_| true)
    }

    /// Ends and labels take time to make, so those that are not wanted are `()`.
    pub fn some_edge_rows(
        &self,
        rows: Range<usize>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Properties {
        let (lists, ids) = (&self.edges.forward, &self.vertices.ids);
        let has_label = self.edges.labels.are_given() && self.edge_column("label").is_err();
        let fixed = ["src", "dst"].into_iter().chain(has_label.then_some("label")).map(|name| {
            let values = match name {
                _ if !is_wanted(name) => Column::nulls(rows.len()),
                "src" => ids.take(&lists.sources_of(rows.clone())),
                "dst" => ids.take(&lists.targets[rows.clone()]),
                _ => label_column(&self.edges.labels, rows.clone()),
            };
            (name.into(), values)
        });
        let columns =
            self.edge_columns.iter().map(|c| (c.name.clone(), c.values.slice(rows.clone())));
        fixed.chain(columns).collect()
    }

    pub fn edge_column_names(&self) -> impl Iterator<Item = &Text> {
        self.edge_columns.iter().map(|column| &column.name)
    }

    pub fn vertex_values(&self, name: &str) -> Result<Column> {
        match (name, self.vertex_column(name)) {
            ("id", _) => Ok(self.vertices.ids.clone()),
            ("data", _) => self.vertex_data()?.cloned().ok_or_else(|| {
                Error::new("the vertices have no data")
                    .with_help("run an app first, such as `pagerank`")
            }),
            ("label", Err(_)) => Ok(label_column(&self.vertices.labels, 0..self.num_vertices())),
            (_, column) => column.cloned(),
        }
    }

    pub(crate) fn vertex_data(&self) -> Result<Option<&Column>> {
        self.vertex_data_name()?.map(|name| self.vertex_column(&name)).transpose()
    }

    /// The last app's column, or else the only one.
    pub fn vertex_data_name(&self) -> Result<Option<Text>> {
        let names: Vec<&str> = match &self.result[..] {
            [] if self.vertex_column("data").is_ok() => vec!["data"],
            [] => self.vertex_columns.iter().map(|(name, _)| name.as_str()).collect(),
            result => result.iter().map(Text::as_str).collect(),
        };
        Ok(only(&names, "v")?.map(Text::from))
    }

    pub(crate) fn vertex_column(&self, name: &str) -> Result<&Column> {
        let found = self.vertex_columns.iter().find(|(known, _)| known == name);
        found.map(|(_, column)| column).ok_or_else(|| {
            let names = self.vertex_columns.iter().map(|(name, _)| name.as_str());
            no_column("vertices", name, std::iter::once("id").chain(names))
        })
    }

    pub(crate) fn edge_values(&self, name: &str) -> Result<Column> {
        match (name, self.edge_column(name)) {
            ("src", _) => Ok(self.vertices.ids.take(&self.edges.forward.sources())),
            ("dst", _) => Ok(self.vertices.ids.take(&self.edges.forward.targets)),
            ("label", Err(_)) => Ok(label_column(&self.edges.labels, 0..self.num_edges())),
            ("data", Err(_)) => {
                self.edge_data()?.cloned().ok_or_else(|| Error::new("the edges have no data"))
            }
            (_, column) => column.map(|column| column.values.clone()),
        }
    }

    pub(crate) fn edge_data(&self) -> Result<Option<&Column>> {
        self.edge_data_name()?.map(|name| Ok(&self.edge_column(&name)?.values)).transpose()
    }

    /// The usual weight, or else the column `data`, or else the only one.
    pub fn edge_data_name(&self) -> Result<Option<Text>> {
        if let Some(column) = self.weight_column(&Weight::Usual)?.or(self.edge_column("data").ok())
        {
            return Ok(Some(column.name.clone()));
        }
        let names: Vec<&str> = self.edge_column_names().map(Text::as_str).collect();
        Ok(only(&names, "e")?.map(Text::from))
    }

    pub(crate) fn edge_column(&self, name: &str) -> Result<&EdgeColumn> {
        let found = self.edge_columns.iter().find(|column| column.name == name);
        found.map(|column| &**column).ok_or_else(|| {
            let names = self.edge_column_names().map(Text::as_str);
            no_column("edges", name, ["src", "dst"].into_iter().chain(names))
        })
    }
}

fn label_column(labels: &Labels, rows: Range<usize>) -> Column {
    let names: Column = labels.names.iter().map(|name| name.clone().into()).collect();
    names.take(&Vec::from_iter(rows.map(|row| labels.number(row) as u32)))
}

fn only<'a>(names: &[&'a str], kind: &str) -> Result<Option<&'a str>> {
    if names.len() <= 1 {
        return Ok(names.first().copied());
    }
    let choices: Vec<String> = names.iter().map(|name| format!("`{kind}.{name}`")).collect();
    Err(Error::new(format!("`{kind}.data` could mean {}", choices.join(" or ")))
        .with_help("select one of them by its name"))
}

fn no_column<'a>(items: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    Error::new(format!("the {items} have no column {name:?}"))
        .with_help(format!("they have {}", known.collect::<Vec<_>>().join(", ")))
}
