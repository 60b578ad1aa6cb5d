//! The formats that have names.

use rhaisin_value::Result;

use super::Format;
use super::cell::{Kind, Style};
use super::lists::{ListedValue, ListedWeight, Lists};
use super::template::Template;

type Named = (&'static str, fn() -> Format<'static>);

pub const BUILT_IN: [Named; 10] = [
    ("EdgeList", || Format::EdgeList),
    ("Csv", || Format::Csv),
    ("Adjacency", || plain(ListedValue::None, ListedWeight::None)),
    ("ADJVidFloatVidInt", || weighted(Kind::Float, Kind::Int)),
    ("ADJVidFloatVidFloat", || weighted(Kind::Float, Kind::Float)),
    ("ADJVidIntVidInt", || weighted(Kind::Int, Kind::Int)),
    ("ADJVidIntVidFloat", || weighted(Kind::Int, Kind::Float)),
    ("MatrixMarket", || Format::MatrixMarket),
    ("GraphML", || Format::GraphMl),
    ("Dot", || Format::Dot),
];

const FORMATS: &str = "org.apache.giraph.io.formats";
const EXAMPLES: &str = "org.apache.giraph.examples";
const GRAPHSCOPE: &str = "com.alibaba.graphscope.example.giraph.format";

/// Each class with its package. All are both read and written, but for Graphviz.
pub const GIRAPH: [(&str, Named); 20] = {
    use Kind::{Any, Float, Int};
    use {ListedValue as V, ListedWeight as W};
    const DOUBLES: (V, W) = (V::Given(Float), W::Given(Float));
    [
        (FORMATS, ("IntIntNullTextInputFormat", || java(Int, (V::Id, W::None)))),
        (FORMATS, ("LongLongNullTextInputFormat", || java(Int, (V::Id, W::None)))),
        (FORMATS, ("IntIntNullTextVertexInputFormat", || java(Int, (V::Given(Int), W::None)))),
        (FORMATS, ("IntNullNullTextInputFormat", || line("{id:int}", false))),
        (FORMATS, ("IntIntTextVertexValueInputFormat", || line("{id:int}\t{data:int}", false))),
        (FORMATS, ("LongDoubleDoubleAdjacencyListVertexInputFormat", || java(Int, DOUBLES))),
        (FORMATS, ("TextDoubleDoubleAdjacencyListVertexInputFormat", || java(Kind::Text, DOUBLES))),
        (FORMATS, ("JsonLongDoubleFloatDoubleVertexInputFormat", || Format::JsonLists)),
        (EXAMPLES, ("LongDoubleNullTextInputFormat", || java(Int, (V::Zero, W::None)))),
        (EXAMPLES, ("LongDoubleDoubleTextInputFormat", || java(Int, (V::Zero, W::Share)))),
        (EXAMPLES, ("LongDoubleFloatTextInputFormat", || java(Int, (V::Zero, W::AfterColon)))),
        (FORMATS, ("IntNullTextEdgeInputFormat", || line("{src:int}\t{dst:int}", false))),
        (FORMATS, ("IntNullReverseTextEdgeInputFormat", || line("{src:int}\t{dst:int}", true))),
        (FORMATS, ("IdWithValueTextOutputFormat", || line("{id}\t{data}", false))),
        (
            FORMATS,
            ("AdjacencyListTextVertexOutputFormat", || java(Any, (V::Given(Any), W::Given(Any)))),
        ),
        (FORMATS, ("SrcIdDstIdEdgeValueTextOutputFormat", || line("{src}\t{dst}\t{data}", false))),
        (FORMATS, ("JsonLongDoubleFloatDoubleVertexOutputFormat", || Format::JsonLists)),
        (FORMATS, ("GraphvizOutputFormat", || Format::Dot)),
        (GRAPHSCOPE, ("P2PVertexInputFormat", || line("{id:int} {data:int}", false))),
        (GRAPHSCOPE, ("P2PEdgeInputFormat", || line("{src:int} {dst:int} {data:int}", false))),
    ]
};

impl Format<'_> {
    /// By its name in `Fmt`, or by a Giraph class with or without its package.
    pub fn named(name: &str) -> Option<Self> {
        let class = name.strip_prefix("giraph:").unwrap_or(name);
        let (package, class) = class.rsplit_once('.').map_or((None, class), |(p, c)| (Some(p), c));
        let giraph = GIRAPH.iter().filter(|(home, _)| package.is_none_or(|given| given == *home));
        let built_in = BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let found = built_in.or(giraph.map(|(_, named)| named).find(|(known, _)| *known == class));
        found.map(|(_, make)| make())
    }

    /// A format in the manner of `scanf`, or a template with named fields.
    pub fn pattern(text: &str) -> Result<Self> {
        Template::parse(text, Style::Plain).map(Self::Template)
    }
}

fn plain(value: ListedValue, weight: ListedWeight) -> Format<'static> {
    Format::Lists(Lists { id: Kind::Any, value, weight, style: Style::Plain })
}

fn weighted(value: Kind, weight: Kind) -> Format<'static> {
    plain(ListedValue::Given(value), ListedWeight::Given(weight))
}

fn java(id: Kind, (value, weight): (ListedValue, ListedWeight)) -> Format<'static> {
    Format::Lists(Lists { id, value, weight, style: Style::Java })
}

fn line(text: &str, is_mirrored: bool) -> Format<'static> {
    let template = Template::parse(text, Style::Java).expect("the template is valid");
    Format::Template(Template { is_mirrored, ..template })
}
