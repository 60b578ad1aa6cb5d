//! A notebook file of format 4. It is held as JSON, so that what we do not know of is kept.

use std::io::Write;

use rhaisin_formats::Output;
use rhaisin_session::{
    Error, Failure, Outcome, Parameter, Result, Session, cells_of, set_parameters,
};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use crate::console::report;
use crate::recorder::{Recorder, lines};

/// Cells have ids from this minor version on.
const WITH_IDS: u64 = 5;

pub struct Notebook(Value);

impl Notebook {
    pub fn of_code(code: &str) -> Self {
        let metadata = json!({
            "kernelspec": {"display_name": "Rhaisin", "language": "rhai", "name": "rhaisin"},
            "language_info": {"name": "rhai"},
        });
        let mut notebook = Self(
            json!({"cells": [], "metadata": metadata, "nbformat": 4, "nbformat_minor": WITH_IDS}),
        );
        cells_of(code).iter().rev().for_each(|cell| notebook.prepend(cell, &[]));
        notebook
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        let json: Value = serde_json::from_str(text)
            .map_err(|e| Error::new(format!("this is no notebook: {e}")))?;
        let is_cell = |cell: &Value| cell["cell_type"].is_string() && source(cell).is_some();
        if json["nbformat"] != 4
            || !json["cells"].as_array().is_some_and(|cells| cells.iter().all(is_cell))
        {
            return Err(Error::new("this is no notebook of format 4"));
        }
        match json["metadata"]["kernelspec"]["language"].as_str() {
            Some(other) if !other.eq_ignore_ascii_case("rhai") => {
                Err(Error::new(format!("the notebook's language is {other:?}, not Rhai")))
            }
            _ => Ok(Self(json)),
        }
    }

    pub(crate) fn set_parameters(&mut self, parameters: &[Parameter]) -> Result<()> {
        let mut sources: Vec<String> = self.code_cells().filter_map(|cell| source(cell)).collect();
        let first = set_parameters(parameters, &mut sources.iter_mut().collect::<Vec<_>>())?;
        self.code_cells()
            .zip(&sources)
            .for_each(|(cell, code)| cell["source"] = lines(code).into());
        if !first.is_empty() {
            self.prepend(&first, &["injected-parameters"]);
        }
        Ok(())
    }

    /// It stops at a failure, unless the cell is tagged `raises-exception`.
    pub(crate) fn run(
        &mut self,
        session: &mut Session,
        recorder: &Recorder,
    ) -> Result<(), Failure> {
        for cell in self.code_cells() {
            (cell["outputs"], cell["execution_count"]) = (json!([]), Value::Null);
        }
        let filled = self
            .code_cells()
            .filter_map(|cell| Some((source(cell).filter(|code| !code.trim().is_empty())?, cell)));
        for ((code, cell), count) in filled.zip(1..) {
            let outcome = session.execute(&format!("cell {count}"), &code);
            if let Ok(Outcome::Done(Some(shown))) = &outcome {
                recorder.result(shown, count);
            }
            let outputs =
                recorder.take().into_iter().chain(outcome.as_ref().err().map(error_output));
            (cell["outputs"], cell["execution_count"]) = (outputs.collect(), count.into());
            let tags = cell.pointer("/metadata/tags").and_then(Value::as_array);
            let may_fail = tags.is_some_and(|tags| tags.contains(&json!("raises-exception")));
            match outcome {
                Ok(Outcome::Done(_)) => {}
                Ok(Outcome::Quit) => break,
                Err(failure) if may_fail && !failure.is_interrupt() => drop(report(&failure)),
                Err(failure) => return Err(failure),
            }
        }
        Ok(())
    }

    /// It is laid out as Jupyter would save it.
    pub fn write(&self, mut file: Output) -> Result<()> {
        let mut writer = Serializer::with_formatter(&mut file, PrettyFormatter::with_indent(b" "));
        self.0.serialize(&mut writer).map_err(std::io::Error::from)?;
        writeln!(file)?;
        file.commit()
    }

    fn code_cells(&mut self) -> impl Iterator<Item = &mut Value> {
        self.0["cells"]
            .as_array_mut()
            .into_iter()
            .flatten()
            .filter(|cell| cell["cell_type"] == "code")
    }

    fn prepend(&mut self, code: &str, tags: &[&str]) {
        let has_ids = self.0["nbformat_minor"].as_u64() >= Some(WITH_IDS);
        let Some(cells) = self.0["cells"].as_array_mut() else { return };
        let metadata = if tags.is_empty() { json!({}) } else { json!({"tags": tags}) };
        let mut cell = json!({"cell_type": "code", "execution_count": null, "metadata": metadata, "outputs": [], "source": lines(code)});
        let mut ids = (0..).map(|number| format!("added-{number}"));
        if has_ids {
            cell["id"] = ids.find(|id| cells.iter().all(|cell| cell["id"] != *id)).into();
        }
        cells.insert(0, cell);
    }
}

fn source(cell: &Value) -> Option<String> {
    match &cell["source"] {
        Value::Array(lines) => lines.iter().map(Value::as_str).collect(),
        text => text.as_str().map(str::to_owned),
    }
}

fn error_output(failure: &Failure) -> Value {
    json!({"output_type": "error", "ename": failure.name(), "evalue": failure.message(), "traceback": failure.traceback()})
}
