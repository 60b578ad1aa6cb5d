//! The formats that have names.

use std::cell::Cell;

use rhaisin_value::{Error, Result};

use super::Format;
use super::base64::Base64;
use super::cell::{Kind, Style};
use super::lists::{ListedValue, ListedWeight, Lists};
use super::template::Template;

type Named = (&'static str, fn(&Conf) -> Result<Format<'static>>);

pub const BUILT_IN: [Named; 15] = [
    ("EdgeList", |_| Ok(Format::EdgeList)),
    ("Csv", |_| Ok(Format::Csv)),
    ("Adjacency", |_| plain(ListedValue::None, ListedWeight::None)),
    ("ADJVidFloatVidInt", |_| weighted(Kind::Float, Kind::Int)),
    ("ADJVidFloatVidFloat", |_| weighted(Kind::Float, Kind::Float)),
    ("ADJVidIntVidInt", |_| weighted(Kind::Int, Kind::Int)),
    ("ADJVidIntVidFloat", |_| weighted(Kind::Int, Kind::Float)),
    ("MatrixMarket", |_| Ok(Format::MatrixMarket)),
    ("GraphML", |_| Ok(Format::GraphMl)),
    ("GEXF", |_| Ok(Format::Gexf)),
    ("GML", |_| Ok(Format::Gml)),
    ("NodeLink", |_| Ok(Format::NodeLink("edges"))),
    ("D3", |_| Ok(Format::NodeLink("links"))),
    ("Pajek", |_| Ok(Format::Pajek)),
    ("Dot", |_| Ok(Format::Dot)),
];

const FORMATS: &str = "org.apache.giraph.io.formats";
const EXAMPLES: &str = "org.apache.giraph.examples";
const SCC: &str = "org.apache.giraph.examples.scc";
const EXAMPLE_FORMATS: &str = "org.apache.giraph.examples.io.formats";
const PAGE_RANK: &str = "org.apache.giraph.examples.SimplePageRankComputation";
const SUPERSTEP: &str = "org.apache.giraph.examples.SimpleSuperstepComputation";
const GRAPHSCOPE: &str = "com.alibaba.graphscope.example.giraph.format";

/// In Java these may give values of a class of their own, which their apps need.
pub const WITH_OWN_VALUES: [&str; 2] =
    ["SccLongLongNullTextInputFormat", "BrachaTouegDeadlockInputFormat"];

/// Each class with its package. All are both read and written.
pub const GIRAPH: [(&str, Named); 30] = {
    use Kind::{Any, Float, Int};
    use {ListedValue as V, ListedWeight as W};
    const DOUBLES: (V, W) = (V::Given(Float), W::Given(Float));
    const LIST_DELIMITER: &str = "adj.list.input.delimiter";
    const DELIMITER: &str = "output.delimiter";
    const EDGE_KEYS: [&str; 2] =
        ["giraph.textoutputformat.separator", "giraph.textoutputformat.reverse"];
    [
        (FORMATS, ("IntIntNullTextInputFormat", |_| java(Int, (V::Id, W::None), None))),
        (FORMATS, ("LongLongNullTextInputFormat", |_| java(Int, (V::Id, W::None), None))),
        (
            FORMATS,
            ("IntIntNullTextVertexInputFormat", |_| java(Int, (V::Given(Int), W::None), None)),
        ),
        (FORMATS, ("IntNullNullTextInputFormat", |_| line("{id:int}", false))),
        (FORMATS, ("IntIntTextVertexValueInputFormat", |_| line("{id:int}\t{data:int}", false))),
        (
            FORMATS,
            ("LongDoubleDoubleAdjacencyListVertexInputFormat", |conf| {
                java(Int, DOUBLES, conf.pattern(LIST_DELIMITER))
            }),
        ),
        (
            FORMATS,
            ("TextDoubleDoubleAdjacencyListVertexInputFormat", |conf| {
                java(Kind::Text, DOUBLES, conf.pattern(LIST_DELIMITER))
            }),
        ),
        (
            FORMATS,
            ("JsonLongDoubleFloatDoubleVertexInputFormat", |_| {
                Ok(Format::JsonLists { has_value: true })
            }),
        ),
        (FORMATS, ("JsonBase64VertexInputFormat", |conf| Base64::new(conf).map(Format::Base64))),
        (EXAMPLES, ("LongDoubleNullTextInputFormat", |_| java(Int, (V::Zero, W::None), None))),
        (EXAMPLES, ("LongDoubleDoubleTextInputFormat", |_| java(Int, (V::Zero, W::Share), None))),
        (
            EXAMPLES,
            ("LongDoubleFloatTextInputFormat", |_| java(Int, (V::Zero, W::AfterColon), None)),
        ),
        (
            EXAMPLES,
            ("NormalizingLongDoubleDoubleTextInputFormat", |_| {
                java(Int, (V::Zero, W::Normalized), None)
            }),
        ),
        (SCC, (WITH_OWN_VALUES[0], |_| java(Int, (V::Id, W::None), None))),
        (EXAMPLE_FORMATS, (WITH_OWN_VALUES[1], |_| Ok(Format::JsonLists { has_value: false }))),
        (FORMATS, ("IntNullTextEdgeInputFormat", |_| line("{src:int}\t{dst:int}", false))),
        (FORMATS, ("IntNullReverseTextEdgeInputFormat", |_| line("{src:int}\t{dst:int}", true))),
        (
            FORMATS,
            ("IdWithValueTextOutputFormat", |conf| {
                conf.line(&["{id}", "{data}"], [DELIMITER, "reverse.id.and.value"])
            }),
        ),
        (
            FORMATS,
            ("AdjacencyListTextVertexOutputFormat", |conf| {
                java(Any, (V::Given(Any), W::Given(Any)), conf.get(DELIMITER).map(Into::into))
            }),
        ),
        (
            FORMATS,
            ("SrcIdDstIdEdgeValueTextOutputFormat", |conf| {
                conf.line(&["{src}", "{dst}", "{data}"], EDGE_KEYS)
            }),
        ),
        (
            FORMATS,
            ("JsonLongDoubleFloatDoubleVertexOutputFormat", |_| {
                Ok(Format::JsonLists { has_value: true })
            }),
        ),
        (FORMATS, ("JsonBase64VertexOutputFormat", |conf| Base64::new(conf).map(Format::Base64))),
        (FORMATS, ("GraphvizOutputFormat", |_| Ok(Format::Dot))),
        (EXAMPLES, ("SimpleTextVertexOutputFormat", |_| line("{id}\t{data}", false))),
        (
            EXAMPLES,
            ("VertexWithDoubleValueNullEdgeTextOutputFormat", |_| {
                line("{id}\t{data:float}", false)
            }),
        ),
        (
            EXAMPLES,
            ("VertexWithDoubleValueDoubleEdgeTextOutputFormat", |_| {
                line("{id}\t{data:float}", false)
            }),
        ),
        (PAGE_RANK, ("SimplePageRankVertexOutputFormat", |_| line("{id}\t{data:float}", false))),
        (SUPERSTEP, ("SimpleSuperstepVertexOutputFormat", |_| line("{id}\t{data}", false))),
        (GRAPHSCOPE, ("P2PVertexInputFormat", |_| line("{id:int} {data:int}", false))),
        (GRAPHSCOPE, ("P2PEdgeInputFormat", |_| line("{src:int} {dst:int} {data:int}", false))),
    ]
};

/// The keys and values of Giraph's configuration, each with whether a format has read it.
#[derive(Default)]
pub struct Conf(Vec<([String; 2], Cell<bool>)>);

impl Conf {
    pub fn new(options: Vec<[String; 2]>) -> Self {
        Self(options.into_iter().map(|option| (option, Cell::new(false))).collect())
    }

    pub fn unread(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, is_read)| !is_read.get()).map(|([key, _], _)| key.as_str())
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        let ([_, value], is_read) = self.0.iter().find(|([known, _], _)| known == key)?;
        is_read.set(true);
        Some(value)
    }

    /// Giraph takes this delimiter for a regular expression, so it may have escapes.
    fn pattern(&self, key: &str) -> Option<String> {
        self.get(key).map(|pattern| pattern.replace("\\t", "\t").replace('\\', ""))
    }

    /// The keys are those of the delimiter, and of whether the fields are reversed.
    fn line(&self, fields: &[&str], [delimiter, reverse]: [&str; 2]) -> Result<Format<'static>> {
        let mut fields = fields.to_vec();
        match self.get(reverse).map(str::to_lowercase).as_deref() {
            Some("true") => fields.reverse(),
            Some("false") | None => {}
            Some(other) => {
                return Err(Error::new(format!(
                    "the option `{reverse}` must be true or false, but is {other}"
                )));
            }
        }
        let delimiter = self.get(delimiter).unwrap_or("\t");
        line(
            &fields.join(&delimiter.replace('{', "{{").replace('}', "}}").replace('%', "%%")),
            false,
        )
    }
}

impl Format<'_> {
    /// By its name in `Fmt`, or by a Giraph class with or without its package.
    pub fn named(name: &str, conf: &Conf) -> Option<Result<Self>> {
        let class = name.strip_prefix("giraph:").unwrap_or(name).replace('$', ".");
        let is_meant = |(package, (known, _)): &&(&str, Named)| {
            format!(".{package}.{known}").ends_with(&format!(".{class}"))
        };
        let built_in = BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        built_in
            .or(GIRAPH.iter().find(is_meant).map(|(_, named)| named))
            .map(|(_, make)| make(conf))
    }

    /// A format in the manner of `scanf`, or a template with named fields.
    pub fn pattern(text: &str) -> Result<Self> {
        Template::parse(text, Style::Plain).map(Self::Template)
    }
}

fn plain(value: ListedValue, weight: ListedWeight) -> Result<Format<'static>> {
    Ok(Format::Lists(Lists { id: Kind::Any, value, weight, style: Style::Plain, delimiter: None }))
}

fn weighted(value: Kind, weight: Kind) -> Result<Format<'static>> {
    plain(ListedValue::Given(value), ListedWeight::Given(weight))
}

fn java(
    id: Kind,
    (value, weight): (ListedValue, ListedWeight),
    delimiter: Option<String>,
) -> Result<Format<'static>> {
    if delimiter.as_deref() == Some("") {
        return Err(Error::new("a delimiter cannot be empty"));
    }
    Ok(Format::Lists(Lists { id, value, weight, style: Style::Java, delimiter }))
}

fn line(text: &str, is_mirrored: bool) -> Result<Format<'static>> {
    Ok(Format::Template(Template { is_mirrored, ..Template::parse(text, Style::Java)? }))
}
