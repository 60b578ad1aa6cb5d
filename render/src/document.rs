//! Text in a form that a notebook draws itself.

use std::sync::Arc;

use rhaisin_value::Abbreviated;
use serde_json::Value;

use crate::printable;

/// A chart's source holds all its rows.
const SHOWN_CHART_CHARS: usize = 200;

#[derive(Clone)]
pub struct Document {
    pub form: Form,
    pub source: Arc<str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Html,
    Markdown,
    Latex,
    /// The source is JSON.
    VegaLite,
}

impl Document {
    pub(crate) fn text(&self) -> String {
        match self.form {
            Form::VegaLite => printable(&format!(
                "<Vega-Lite chart: {}>",
                Abbreviated(&self.source, SHOWN_CHART_CHARS)
            )),
            _ => Vec::from_iter(self.source.lines().map(printable)).join("\n"),
        }
    }

    /// Its media type, and its content there.
    pub(crate) fn media(&self) -> (&'static str, Value) {
        let source = &*self.source;
        match self.form {
            Form::Html => ("text/html", source.into()),
            Form::Markdown => ("text/markdown", source.into()),
            Form::Latex if source.contains('$') || source.contains("\\begin") => {
                ("text/latex", source.into())
            }
            Form::Latex => ("text/latex", format!("$${source}$$").into()),
            Form::VegaLite => (
                "application/vnd.vegalite.v5+json",
                serde_json::from_str(source).unwrap_or_default(),
            ),
        }
    }
}
