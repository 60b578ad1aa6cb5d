//! Values that a notebook shows as HTML, Markdown, LaTeX or a Vega-Lite chart.

use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_formats::{FieldOrder, to_json};
use rhaisin_render::{Document, Form};
use rhaisin_value::{Error, Record, Result, Value, thousands};

use crate::registry::Call;
use crate::verbs::rows_of;
use crate::{Function, Group};

/// The rows are part of the notebook, and a browser draws each.
const MAX_CHART_ROWS: usize = 50_000;

pub(super) fn functions() -> Vec<Function> {
    let of_text = |name, run| Function::new(Group::Pictures, name, run).takes(&["text"]);
    vec![
        of_text("html", |call| document(Form::Html, &call.get::<String>("text")?))
            .summary("A value that a notebook shows as HTML.")
            .details(
                "The text is not escaped. A terminal shows it as it is, as it does the next three.",
            )
            .example(r#"html("<b>done</b>").to_string()"#, r#""<b>done</b>""#),
        of_text("markdown", |call| document(Form::Markdown, &call.get::<String>("text")?))
            .summary("A value that a notebook shows as Markdown.")
            .example("display(markdown(`The total is **${2 + 3}**.`))", "()"),
        of_text("latex", |call| document(Form::Latex, &call.get::<String>("text")?))
            .summary("A value that a notebook shows as a formula.")
            .details("Text without `$` or `\\begin` is taken for one formula.")
            .example(r##"display(latex(#"\sqrt{x}"#))"##, "()"),
        Function::new(Group::Pictures, "vega_lite", vega_lite)
            .takes(&["spec"])
            .options([crate::Parameter::new(
                "data",
                "()",
                "Up to 50,000 rows, unless the spec has its own.",
            )
            .map()])
            .summary("A chart that a notebook draws from a map in Vega-Lite's grammar.")
            .example(
                "display(vega_lite(#{mark: \"bar\", encoding: #{x: #{field: \"n\"}}}, [#{n: 1}]))",
                "()",
            ),
    ]
}

pub(super) fn install(module: &mut Module) {
    module.set_custom_type::<Document>("Document");
    for name in ["to_string", "to_debug"] {
        FuncRegistration::new(name)
            .set_into_module(module, |document: &mut Document| document.source.to_string());
    }
}

fn document(form: Form, source: &str) -> Result<Dynamic> {
    Ok(Dynamic::from(Document { form, source: source.into() }))
}

fn vega_lite(call: &Call) -> Result<Dynamic> {
    let Value::Record(spec) = call.value("spec")? else {
        return Err(call.refuse("spec", "a map", call.dynamic("spec")));
    };
    let (mut fields, given) = (
        Vec::from_iter(spec.iter().map(|(name, value)| (name.clone(), value.clone()))),
        call.dynamic("data"),
    );
    if !given.is_unit() {
        let rows = rows_of(call, "data", given)?;
        if rows.len()? > MAX_CHART_ROWS {
            return Err(Error::new(format!(
                "`vega_lite` takes up to {} rows",
                thousands(MAX_CHART_ROWS)
            ))
            .with_help("summarise them first, or use `plot`"));
        }
        let mut values = Vec::new();
        for some in rows.relation(call.library)?.run(call.library)?.held.columns() {
            values.extend(some?.iter());
        }
        fields.retain(|(name, _)| name != "data");
        fields.push((
            "data".into(),
            Record::from_iter([("values", Value::from_iter(values))]).into(),
        ));
    }
    document(Form::VegaLite, &to_json(&Record::from_iter(fields).into(), FieldOrder::ByName)?)
}
