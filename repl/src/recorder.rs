//! The console of a notebook that is run from the command line.

use std::collections::HashMap;

use parking_lot::Mutex;
use rhaisin_session::{Bar, Bundle, Console, Result, Shown, Stream};
use serde_json::{Value, json};

use crate::console::Terminal;

/// Shows a cell's output in the terminal, and keeps it as a notebook holds it.
pub(crate) struct Recorder {
    pub(crate) terminal: Terminal,
    /// `None` if no notebook is to be written.
    kept: Option<Mutex<Kept>>,
}

#[derive(Default)]
struct Kept {
    outputs: Vec<Value>,
    /// The places of those that a script has named.
    named: HashMap<String, usize>,
    /// The next output replaces them.
    are_stale: bool,
}

impl Recorder {
    pub(crate) fn new(terminal: Terminal, keeps: bool) -> Self {
        Self { terminal, kept: keeps.then(Mutex::default) }
    }

    pub(crate) fn result(&self, shown: &Shown, count: usize) {
        self.terminal.display(shown);
        self.keep(|Kept { outputs, .. }| {
            let mut output = rich("execute_result", shown);
            output["execution_count"] = count.into();
            outputs.push(output);
        });
    }

    pub(crate) fn take(&self) -> Vec<Value> {
        self.kept.as_ref().map(|kept| std::mem::take(&mut *kept.lock()).outputs).unwrap_or_default()
    }

    fn keep(&self, add: impl FnOnce(&mut Kept)) {
        let Some(mut kept) = self.kept.as_ref().map(Mutex::lock) else { return };
        if kept.are_stale {
            *kept = Kept::default();
        }
        add(&mut kept);
    }
}

impl Console for Recorder {
    fn write(&self, stream: Stream, text: &str) {
        self.terminal.write(stream, text);
        let name = if stream == Stream::Out { "stdout" } else { "stderr" };
        self.keep(|Kept { outputs, .. }| {
            let same_stream = outputs.last_mut().filter(|last| last["name"] == name);
            match same_stream.and_then(|last| last["text"].as_array_mut()) {
                Some(earlier) => earlier.extend(lines(text)),
                None => outputs
                    .push(json!({"output_type": "stream", "name": name, "text": lines(text)})),
            }
        });
    }

    fn display(&self, shown: &Shown) {
        self.terminal.display(shown);
        self.keep(|Kept { outputs, .. }| outputs.push(rich("display_data", shown)));
    }

    fn update(&self, id: &str, shown: &Shown) {
        self.terminal.display(shown);
        self.keep(|Kept { outputs, named, .. }| {
            let place = *named.entry(id.to_owned()).or_insert(outputs.len());
            outputs.resize(outputs.len().max(place + 1), Value::Null);
            outputs[place] = rich("display_data", shown);
        });
    }

    fn echo(&self, code: &str) {
        self.terminal.echo(code);
    }

    fn progress(&self, bar: Option<&Bar>) {
        self.terminal.progress(bar);
    }

    fn clear(&self, wait: bool) {
        self.terminal.clear(wait);
        self.kept.iter().for_each(|kept| kept.lock().are_stale = true);
        if !wait {
            self.keep(|_| {});
        }
    }

    fn input(&self, prompt: &str) -> Result<String> {
        self.terminal.input(prompt)
    }
}

fn rich(kind: &str, shown: &Shown) -> Value {
    let Bundle { mut data, metadata } = shown.bundle();
    for form in data.as_object_mut().into_iter().flat_map(|forms| forms.values_mut()) {
        if let Some(text) = form.as_str() {
            *form = lines(text).into();
        }
    }
    json!({"output_type": kind, "data": data, "metadata": metadata})
}

/// Notebooks hold text as an array of lines, which makes for readable differences.
pub(crate) fn lines(text: &str) -> Vec<Value> {
    text.split_inclusive('\n').map(Value::from).collect()
}
