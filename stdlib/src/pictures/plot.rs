//! `plot`, which makes a chart of rows.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rhai::{Dynamic, Map};
use rhaisin_render::Cell;
use rhaisin_render::picture::{Channels, Colors, Kind, Order, Plot, Stack, Summary, Trend};
use rhaisin_value::{Error, Result, Value};

use super::columns::Columns;
use super::data::Data;
use super::{DISCRETE, TITLE, WIDTH, frame};
use crate::registry::{Argument, Call};
use crate::{Function, Group, Handle, Parameter};

const LOGARITHMIC: [(&str, [bool; 2]); 3] =
    [("x", [true, false]), ("y", [false, true]), ("xy", [true, true])];
const MAX_BINS: usize = 500;
/// A range that stands for an array has no more numbers than this.
const MAX_LISTED: usize = 20_000_000;

pub(super) fn function() -> Function {
    Function { rewrite: Some(with_arrays_in_a_map), ..Function::new(Group::Pictures, "plot", plot) }
        .takes(&["data"])
        .option("kind", "()", "\"line\", \"area\", \"bar\", \"scatter\", \"histogram\", \"density\", \"box\" or \"heatmap\". Unless this is given, the columns decide.")
        .option("x", "()", "The column across. Given alone, its values are counted.")
        .option("y", "()", "The column upwards, or an array of them.")
        .options([
            Parameter::new("color", "()", "The column that gives the colours, or the shades of a heat map.").alias("colour"),
            TITLE,
        ])
        .option("combine", "()", "What a bar, a line or a cell shows of several rows: \"mean\", unless this is \"median\", \"sum\", \"min\", \"max\" or \"count\".")
        .option("bins", "()", "How many bins a histogram or each side of a heat map has, up to 500.")
        .option("log", "()", "The logarithmic axes: \"x\", \"y\" or \"xy\".")
        .option("x_label", "()", "The title of the axis, if not its column's name.")
        .option("y_label", "()", "The same for the other axis.")
        .options([DISCRETE, WIDTH])
        .option("height", "()", "The same. Without it, it is 400, or more where names or panels need the room.")
        .option("facet", "()", "The column whose values get a panel each, up to 36. The panels share their axes.")
        .option("size", "()", "The column that gives the areas of a scatter plot's dots.")
        .option("stack", "()", "Whether the colours of bars, bins or areas lie on each other, as the last two do unasked. With \"percent\", each stack is 100%.")
        .option("horizontal", "()", "Whether x runs downwards and y across. Bars and boxes with long names do so unasked.")
        .option("trend", "()", "A line by least squares for each colour: `true` or \"line\" for a straight one, or \"smooth\".")
        .option("order", "()", "That of the names along x: \"rows\", \"name\", by height \"ascending\" or \"descending\", or an array, which orders colours and panels too.")
        .option("x_range", "()", "The two ends of the axis, as numbers or times. An end that is `()` is left to the data.")
        .option("y_range", "()", "The same for the other axis.")
        .options([Parameter::new("colors", "()", "A colour as CSS writes it, an array of them for the groups or along a gradient, or a map from groups to them.").alias("colours")])
        .gives(Handle::Picture)
        .summary("Draws a table, `Rows`, an array or a map as a chart.")
        .details(
            "Beside the fields of maps, the columns are `key`, `value`, and `key[0]` and so on for the parts
            of a key. It also takes a map of arrays, `plot(xs, ys)`, and for a heat map an array of arrays. Text
            that spells times makes an axis of time. `a + b` lays one picture over another.",
        )
        .example("let sales = [#{fruit: \"fig\", kg: 3}, #{fruit: \"plum\", kg: 5}];\nplot(sales, #{kind: \"bar\", x: \"fruit\", y: \"kg\"}).save(\"sales.png\")", "()")
        .example("let dots = plot(1..4, [2, 3, 7], #{kind: \"scatter\"});\n(dots + plot([1, 3], [1, 6], #{colors: \"red\"})).save(\"fit.png\")", "()")
}

/// `plot(xs, ys)` is `plot(#{x: xs, y: ys})`.
fn with_arrays_in_a_map(given: &[&mut Dynamic]) -> Option<Vec<Dynamic>> {
    let array = |given: &Dynamic| match numbers_of(given) {
        Some(range) => (range.size_hint().0 <= MAX_LISTED)
            .then(|| Dynamic::from_array(range.map(Dynamic::from).collect())),
        None => given.is_array().then(|| given.flatten_clone()),
    };
    let y = array(given.get(1)?)?;
    let map = Map::from([("x".into(), array(given[0])?), ("y".into(), y)]);
    Some(
        [map.into()]
            .into_iter()
            .chain(given[2..].iter().map(|rest| rest.flatten_clone()))
            .collect(),
    )
}

fn numbers_of(given: &Dynamic) -> Option<RangeInclusive<i64>> {
    let open =
        given.read_lock::<Range<i64>>().map(|range| range.start..=range.end.saturating_sub(1));
    open.or_else(|| given.read_lock::<RangeInclusive<i64>>().map(|range| range.clone()))
}

fn plot(call: &Call) -> Result<Dynamic> {
    let kind = call.choice("kind", &Kind::NAMED)?;
    let data = Data::of(call, kind == Some(Kind::HeatMap))?;
    let Columns { mut x, mut y, color } = Columns::choose(call, &data, kind)?;
    let (mut labels, mut ranges) = (
        [call.get("x_label")?, call.get("y_label")?],
        [range(call, "x_range")?, range(call, "y_range")?],
    );
    let mut is_logarithmic = call.choice("log", &LOGARITHMIC)?.unwrap_or_default();
    let (mut is_horizontal, summary) =
        (call.get::<Option<bool>>("horizontal")?, call.choice("combine", &Summary::NAMED)?);
    // Names upwards and numbers across ask for bars or boxes that lie on their side.
    if let (Some(Kind::Bar | Kind::Box), Some(across), [up]) = (kind, &mut x, &mut y[..])
        && data.is_numeric(across)
        && data.is_text(up)
        && summary != Some(Summary::Count)
    {
        std::mem::swap(across, up);
        labels.reverse();
        ranges.reverse();
        is_logarithmic.reverse();
        is_horizontal = Some(true);
    }
    if y.len() > 1 && color.is_some() {
        return Err(Error::new("each column in `y` gets a colour, so there can be no `color`"));
    }
    let source = data.select(
        call,
        Channels { x, y: None, color, size: call.get("size")?, facet: call.get("facet")? },
        y,
    )?;
    let plot = Plot {
        kind,
        names: source.titles(),
        has_series: source.has_series(),
        is_discrete: call.get("discrete")?,
        summary,
        bins: call
            .get::<Option<usize>>("bins")?
            .map(|_| call.within("bins", 1..=MAX_BINS))
            .transpose()?,
        stack: match call.dynamic("stack").as_bool() {
            Ok(is_stacked) => Some(if is_stacked { Stack::Values } else { Stack::Apart }),
            Err(_) => call.choice("stack", &[("percent", Stack::Percentages)])?,
        },
        is_horizontal,
        trend: match call.dynamic("trend").as_bool() {
            Ok(is_wanted) => is_wanted.then_some(Trend::Straight),
            Err(_) => {
                call.choice("trend", &[("line", Trend::Straight), ("smooth", Trend::Smooth)])?
            }
        },
        order: order(call)?,
        colors: colors(call)?,
        is_logarithmic,
        labels,
        ranges,
        frame: frame(call, 400)?,
        may_grow: call.dynamic("height").is_unit(),
    };
    Ok(Dynamic::from(Arc::new(plot.draw(&call.library.context, &source)?)))
}

fn range(call: &Call, name: &str) -> Result<[Value; 2]> {
    let given = call.dynamic(name);
    let open = given.read_lock::<Range<i64>>().map(|range| range.start..=range.end);
    match (open.or_else(|| numbers_of(given)), call.value(name)?) {
        (Some(range), _) => Ok([*range.start(), *range.end()].map(Value::Int)),
        (_, Value::Unit) => Ok(Default::default()),
        (_, ends) => ends
            .as_pair()
            .map(|(low, high)| [low.clone(), high.clone()])
            .ok_or_else(|| call.refuse(name, "an array of two ends", given)),
    }
}

fn order(call: &Call) -> Result<Option<Order>> {
    if let Value::Array(names) = call.value("order")? {
        let name = |name: &Value| {
            if let Value::Str(text) = name { Cell::label(text).text } else { name.to_string() }
        };
        return Ok(Some(Order::Listed(names.iter().map(name).collect())));
    }
    let places =
        Vec::from_iter(Order::NAMED.iter().enumerate().map(|(place, named)| (named.0, place)));
    Ok(call.choice("order", &places)?.map(|place| Order::NAMED[place].1.clone()))
}

fn colors(call: &Call) -> Result<Colors> {
    let (given, mut colors) = (call.dynamic("colors"), Colors::default());
    let refuse = || call.refuse("colors", "a colour, or an array or a map of them", given);
    if let Ok(map) = given.as_map_ref() {
        map.iter().try_for_each(|(name, colour)| {
            colors.add(Some(name), &String::read(colour).ok_or_else(refuse)?)
        })?;
    } else if !given.is_unit() {
        Vec::<String>::read(given)
            .ok_or_else(refuse)?
            .iter()
            .try_for_each(|colour| colors.add(None, colour))?;
    }
    Ok(colors)
}
