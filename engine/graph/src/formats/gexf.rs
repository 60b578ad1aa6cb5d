//! Gephi's GEXF.

use std::fmt::Write as _;
use std::io::Write;

use indexmap::IndexMap;
use rhaisin_context::Context;
use rhaisin_formats::Input;
use rhaisin_value::{Column, Error, Result, Text, Value};

use super::cell::Kind;
use super::document::{
    CAPTION, Document, ELEMENTS, Item, KEY, is_serial_key, name_of, rename, values_of,
};
use super::write::Writer;
use super::xml::{self, DECLARATION, Element, Handler, escaped, kind_named, type_of, value_of};
use crate::{Builder, Properties, WEIGHT};

/// With this NetworkX tells parallel edges apart.
const NETWORKX_KEY: &str = "networkx_key";

pub(super) fn read(context: &Context, input: Input) -> Result<Builder> {
    let mut reader = Reader::default();
    xml::parse(context, input, &mut reader)?;
    if reader.has_spells {
        context.notice("the file has values that change over time, of which the first are taken");
    }
    let vertices = &mut reader.document.items[0];
    let is_id = |vertex: &Item| match vertex.get(CAPTION) {
        Some(Value::Str(caption)) => name_of(caption).to_string() == vertex.names[0].to_string(),
        _ => true,
    };
    if vertices.iter().all(is_id) {
        vertices.iter_mut().for_each(|vertex| drop(vertex.take(CAPTION)));
    }
    for (items, attributes) in reader.document.items.iter_mut().zip(&reader.attributes) {
        for given in attributes.values().filter(|given| !given.default.is_unit()) {
            items
                .iter_mut()
                .for_each(|item| item.values.push((given.name.clone(), given.default.clone())));
        }
    }
    reader.document.finish(context)
}

#[derive(Default)]
struct Reader {
    document: Document,
    attributes: [IndexMap<String, Attribute>; 2],
    /// The kind of item whose attributes are being declared.
    class: usize,
    /// The elements that are open, as their kinds and places among the items.
    open: Vec<(usize, usize)>,
    has_spells: bool,
}

struct Attribute {
    name: Text,
    kind: Kind,
    default: Value,
}

impl Reader {
    fn begin(&mut self, element: &Element, names: &[&str]) -> Result<()> {
        let kind = names.len() - 1;
        self.open.push((kind, self.document.items[kind].len()));
        let names = names.iter().map(|name| Ok(name_of(&element.required(name)?)));
        self.document.add(names.collect::<Result<_>>()?, Vec::new());
        self.copy(element, &[CAPTION, "kind"], Kind::Text)?;
        self.copy(element, &[WEIGHT], Kind::Number)?;
        self.copy(element, &["start", "end"], Kind::Any)
    }

    fn copy(&mut self, element: &Element, names: &[&str], kind: Kind) -> Result<()> {
        for &name in names {
            if let Some(text) = element.optional(name)? {
                self.set(name.into(), value_of(kind, &text)?);
            }
        }
        Ok(())
    }

    fn set(&mut self, name: Text, value: Value) {
        if let Some(&(kind, item)) = self.open.last() {
            self.document.items[kind][item].values.push((name, value));
        }
    }
}

impl Handler for Reader {
    const ROOT: &str = "gexf";

    fn start(&mut self, name: &str, element: &Element) -> Result<()> {
        let is_directed = |key| {
            Ok::<_, Error>(element.optional(key)?.map(|kind| kind.eq_ignore_ascii_case("directed")))
        };
        match name {
            "graph" => self.document.is_directed = is_directed("defaultedgetype")?.or(Some(false)),
            "attributes" => self.class = usize::from(element.required("class")? == ELEMENTS[1]),
            "attribute" => {
                let (id, kind) =
                    (element.required("id")?, kind_named(element.optional("type")?.as_deref()));
                let name = element.optional("title")?.unwrap_or(id.clone()).into();
                self.attributes[self.class]
                    .insert(id, Attribute { name, kind, default: Value::Unit });
            }
            "node" => self.begin(element, &["id"])?,
            "edge" => {
                let is_directed = is_directed("type")?.or(self.document.is_directed) == Some(true);
                self.document.has_edges[usize::from(is_directed)] = true;
                self.begin(element, &["source", "target"])?;
            }
            "attvalue" if let Some(&(kind, item)) = self.open.last() => {
                let id = element.optional("for")?.map_or_else(|| element.required("id"), Ok)?;
                let (name, value_kind) = match self.attributes[kind].get(&id) {
                    Some(given) => (given.name.clone(), given.kind),
                    None if id == WEIGHT => (WEIGHT.into(), Kind::Number),
                    None => {
                        return Err(Error::new(format!("the attribute {id:?} is not declared")));
                    }
                };
                self.has_spells |=
                    self.document.items[kind][item].get(&name).is_some() && name != CAPTION;
                let value = value_of(value_kind, &element.required("value")?)?;
                let is_key = name == NETWORKX_KEY;
                let given = (if is_key { KEY.into() } else { name }, value);
                if !(is_key && is_serial_key(&given)) {
                    self.set(given.0, given.1);
                }
            }
            "position" => self.copy(element, &["x", "y"], Kind::Float)?,
            "size" | "thickness" => {
                self.set(name.into(), value_of(Kind::Float, &element.required("value")?)?)
            }
            "color" => {
                let part = |name| {
                    Ok::<_, Error>(element.optional(name)?.and_then(|part| part.parse::<u8>().ok()))
                };
                let rgb = part("r")?.zip(part("g")?).zip(part("b")?);
                let hex = rgb.map(|((r, g), b)| format!("#{r:02x}{g:02x}{b:02x}"));
                self.set(name.into(), hex.or(element.optional("hex")?).into());
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, name: &str, text: &str) -> Result<()> {
        match name {
            "node" | "edge" => drop(self.open.pop()),
            "default" if let Some((_, given)) = self.attributes[self.class].last_mut() => {
                given.default = value_of(given.kind, text)?;
            }
            _ => {}
        }
        Ok(())
    }
}

pub(super) fn write(writer: &mut Writer) -> Result<()> {
    let (graph, mut columns) = (writer.graph, writer.graph.document_columns(false)?);
    rename(writer.context, &mut columns[1], &[KEY], str::to_owned);
    // These have places of their own in the format.
    let take = |columns: &mut Properties, name: &str, types: &[&str]| {
        let place = columns
            .iter()
            .position(|(known, values)| known == name && types.contains(&type_of(values)));
        place.map(|place| columns.remove(place).1)
    };
    let captions = columns.each_mut().map(|columns| take(columns, CAPTION, &["string"]));
    let weights = take(&mut columns[1], WEIGHT, &["long", "double"]);
    let kind = if graph.is_directed() { "directed" } else { "undirected" };
    writeln!(
        writer.file,
        "{DECLARATION}\n<gexf xmlns=\"http://www.gexf.net/1.2draft\" version=\"1.2\">"
    )?;
    writeln!(writer.file, r#"  <graph defaultedgetype="{kind}" mode="static">"#)?;
    for (element, columns) in
        ELEMENTS.iter().zip(&columns).filter(|(_, columns)| !columns.is_empty())
    {
        writeln!(writer.file, r#"    <attributes class="{element}" mode="static">"#)?;
        for (index, (name, column)) in columns.iter().enumerate() {
            let (name, kind) = (escaped(&name.clone().into())?, type_of(column));
            writeln!(
                writer.file,
                r#"      <attribute id="{index}" title="{name}" type="{kind}"/>"#
            )?;
        }
        writeln!(writer.file, "    </attributes>")?;
    }
    let name = |vertex: usize| escaped(&graph.vertices.flat_name(vertex));
    let attribute = |name: &str, column: &Option<Column>, row: usize| {
        let value = column.as_ref().map(|column| column.get(row)).filter(|value| !value.is_unit());
        value.map_or(Ok(String::new()), |value| {
            escaped(&value).map(|text| format!(r#" {name}="{text}""#))
        })
    };
    let close = |kind: usize, row: usize, out: &mut String| {
        let value = |(index, _, value)| {
            Ok(format!(r#"<attvalue for="{index}" value="{}"/>"#, escaped(&value)?))
        };
        let _ =
            match values_of(&columns[kind], row).map(value).collect::<Result<String>>()?.as_str() {
                "" => write!(out, "/>"),
                values => write!(out, "><attvalues>{values}</attvalues></{}>", ELEMENTS[kind]),
            };
        Ok(())
    };
    writeln!(writer.file, "    <nodes>")?;
    writer.lines(graph.num_vertices(), |vertex, out| {
        let (id, caption) = (name(vertex)?, attribute(CAPTION, &captions[0], vertex)?);
        let _ = match captions[0] {
            Some(_) => write!(out, r#"      <node id="{id}"{caption}"#),
            None => write!(out, r#"      <node id="{id}" label="{id}""#),
        };
        close(0, vertex, out)
    })?;
    writeln!(writer.file, "    </nodes>\n    <edges>")?;
    writer.edges(|edge, [from, to], out| {
        let own =
            [attribute(WEIGHT, &weights, edge)?, attribute(CAPTION, &captions[1], edge)?].concat();
        let _ = write!(
            out,
            r#"      <edge id="{edge}" source="{}" target="{}"{own}"#,
            name(from)?,
            name(to)?
        );
        close(1, edge, out)
    })?;
    Ok(writeln!(writer.file, "    </edges>\n  </graph>\n</gexf>")?)
}
