//! `plot`, which makes a chart of rows.

use std::sync::Arc;

use rhai::Dynamic;
use rhaisin_render::picture::{Kind, Plot, Summary, Variable};
use rhaisin_value::{Error, Result};

use super::data::Data;
use super::{DISCRETE, TITLE, frame, sides};
use crate::pure::seconds_of;
use crate::registry::Call;
use crate::{Function, Group, Handle, Parameter};

const LOGARITHMIC: [(&str, [bool; 2]); 3] =
    [("x", [true, false]), ("y", [false, true]), ("xy", [true, true])];
const MAX_BINS: usize = 500;

pub(super) fn function() -> Function {
    Function::new(Group::Pictures, "plot", plot)
        .takes(&["data"])
        .option("kind", "()", "\"line\", \"bar\", \"scatter\", \"histogram\" or \"heatmap\". Unless this is given, the columns decide.")
        .option("x", "()", "The column across. Given alone, its values are counted.")
        .option("y", "()", "The column upwards, or an array of them.")
        .options([
            Parameter::new("color", "()", "The column that gives the colours, or the shades of a heat map.").alias("colour"),
            TITLE,
        ])
        .option("combine", "()", "What a bar, a line or a cell shows of several rows: \"mean\", unless this is \"sum\", \"min\", \"max\" or \"count\".")
        .option("bins", "()", "How many bins a histogram or each side of a heat map has, up to 500.")
        .option("log", "()", "The logarithmic axes: \"x\", \"y\" or \"xy\".")
        .option("x_label", "()", "The title of the axis, if not its column's name.")
        .option("y_label", "()", "The same for the other axis.")
        .options([DISCRETE])
        .options(sides("720", "400"))
        .gives(Handle::Picture)
        .summary("Draws a table, `Rows`, an array or a map as a chart.")
        .details(
            "Beside the fields of maps, the columns are `key`, `value`, and `key[0]` and so on for the parts
            of a key. Text that spells times makes an axis of time. A heat map also takes an array of arrays.",
        )
        .example("let sales = [#{fruit: \"fig\", kg: 3}, #{fruit: \"plum\", kg: 5}];\nplot(sales, #{kind: \"bar\", x: \"fruit\", y: \"kg\"}).save(\"sales.png\")", "()")
}

fn plot(call: &Call) -> Result<Dynamic> {
    let kind = call.choice("kind", &Kind::NAMED)?;
    let data = Data::of(call, kind == Some(Kind::HeatMap))?;
    let Columns { x, y, color } = Columns::choose(call, &data, kind)?;
    let x = data.variable(&x)?;
    let summary = call.choice("combine", &Summary::NAMED)?;
    if summary.is_some() && kind == Some(Kind::Scatter) {
        return Err(Error::new("a scatter plot shows each row, so it takes no `combine`"));
    }
    let x = if kind == Some(Kind::Bar) { x } else { x.or_times(seconds_of) };
    let combined = if x.is_text() { Kind::Bar } else { Kind::Line };
    let plot = Plot {
        kind: kind.or(summary.map(|_| combined)),
        x,
        y: None,
        color: color.map(|name| data.variable(&name).map(Variable::sorted)).transpose()?,
        is_discrete: call.get("discrete")?,
        summary: summary.unwrap_or(Summary::Mean),
        bins: call
            .get::<Option<usize>>("bins")?
            .map(|_| call.within("bins", 1..=MAX_BINS))
            .transpose()?,
        is_logarithmic: call.choice("log", &LOGARITHMIC)?.unwrap_or_default(),
        labels: [call.get("x_label")?, call.get("y_label")?],
        frame: frame(call)?,
    };
    let series = y.iter().map(|name| data.variable(name)).collect::<Result<_>>()?;
    Ok(Dynamic::from(Arc::new(plot.with_series(series)?.draw()?)))
}

struct Columns {
    x: String,
    y: Vec<String>,
    color: Option<String>,
}

impl Columns {
    /// Those that the call names, and for the rest the first that fit.
    fn choose(call: &Call, data: &Data, kind: Option<Kind>) -> Result<Self> {
        let (x, mut color): (Option<String>, Option<String>) = (call.get("x")?, call.get("color")?);
        let mut y = call.get::<Option<Vec<String>>>("y")?.unwrap_or_default();
        let mut free: Vec<String> = data.candidates().into_iter().map(str::to_owned).collect();
        free.retain(|name| !x.iter().chain(&y).chain(&color).any(|named| named == name));
        let has_pair_keys = free.starts_with(&["key[0]".into(), "key[1]".into()]);
        let is_field = |name: &String| data.names.iter().any(|field| field == name.as_str());
        let mut take =
            |is_fit: &dyn Fn(&String) -> bool| Some(free.remove(free.iter().position(is_fit)?));
        let is_measure = |name: &String| is_field(name) && data.is_numeric(name);

        if kind == Some(Kind::Histogram) {
            if x.iter().len() + y.len() > 1 {
                return Err(Error::new("a histogram counts one column; name it as `x`"));
            }
            let x = x.or(y.pop()).or_else(|| take(&is_measure)).or_else(|| take(&is_field));
            return Ok(Self { x: x.unwrap_or_else(|| "key".to_owned()), y, color });
        }
        let is_counted =
            x.is_some() && y.is_empty() && matches!(kind, None | Some(Kind::Bar | Kind::Line));
        let is_named = x.is_some() || !y.is_empty();
        let x = x.or_else(|| take(&|_| true)).unwrap_or_else(|| "key".to_owned());
        if kind == Some(Kind::HeatMap) {
            y = if y.is_empty() { take(&|_| true).into_iter().collect() } else { y };
            color =
                color.or_else(|| take(&is_measure).filter(|_| !is_named || data.names.len() == 1));
        } else if y.is_empty() && !is_counted {
            color = color.or_else(|| take(&|name| has_pair_keys && name == "key[1]"));
            match take(&is_measure) {
                Some(measure) => y.push(measure),
                // A lone column of text is counted.
                None if !is_named
                    && x == "key"
                    && let Some(x) = take(&is_field) =>
                {
                    return Ok(Self { x, y, color });
                }
                None => {}
            }
        }
        Ok(Self { x, y, color })
    }
}
