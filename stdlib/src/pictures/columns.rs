//! Which columns a plot shows.

use rhaisin_render::picture::Kind;
use rhaisin_value::{Error, Result};

use super::data::Data;
use crate::registry::Call;

pub(super) struct Columns {
    pub(super) x: Option<String>,
    pub(super) y: Vec<String>,
    pub(super) color: Option<String>,
}

impl Columns {
    /// Those that the call names, and for the rest the first that fit.
    pub(super) fn choose(call: &Call, data: &Data, kind: Option<Kind>) -> Result<Self> {
        let (mut x, mut color): (Option<String>, Option<String>) =
            (call.get("x")?, call.get("color")?);
        let mut y = call.get::<Option<Vec<String>>>("y")?.unwrap_or_default();
        let others: [Option<String>; 2] = [call.get("size")?, call.get("facet")?];
        if data.has_axes && x.is_none() && y.is_empty() && !is_distribution(kind) {
            (x, y) = (Some("x".to_owned()), vec!["y".to_owned()]);
        }
        let mut free: Vec<String> = data.candidates().into_iter().map(str::to_owned).collect();
        free.retain(|name| {
            !x.iter()
                .chain(&y)
                .chain(&color)
                .chain(others.iter().flatten())
                .any(|named| named == name)
        });
        let has_pair_keys = free.starts_with(&["key[0]".into(), "key[1]".into()]);
        let is_field = |name: &String| data.names.iter().any(|field| field == name.as_str());
        let mut take =
            |is_fit: &dyn Fn(&String) -> bool| Some(free.remove(free.iter().position(is_fit)?));
        let is_measure = |name: &String| is_field(name) && data.is_numeric(name);

        if is_distribution(kind) {
            if x.iter().len() + y.len() > 1 {
                return Err(Error::new(
                    "a histogram or a density is of one column; name it as `x`",
                ));
            }
            let x = x.or(y.pop()).or_else(|| take(&is_measure)).or_else(|| take(&is_field));
            return Ok(Self { x: x.or(Some("key".to_owned())), y, color });
        } else if kind == Some(Kind::Box) {
            // A lone column of numbers makes one box.
            if y.is_empty() {
                y.extend(x.take_if(|x| data.is_numeric(x)).or_else(|| take(&is_measure)));
            }
            return Ok(Self { x, y, color });
        }
        let is_counted = x.is_some()
            && y.is_empty()
            && matches!(kind, None | Some(Kind::Bar | Kind::Line | Kind::Area));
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
                    return Ok(Self { x: Some(x), y, color });
                }
                None => {}
            }
        }
        Ok(Self { x: Some(x), y, color })
    }
}

fn is_distribution(kind: Option<Kind>) -> bool {
    matches!(kind, Some(Kind::Histogram | Kind::Density))
}
