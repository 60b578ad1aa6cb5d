//! The console of a cell that a Jupyter client runs.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use jupyter_protocol::{ClearOutput, InputRequest};
use parking_lot::{Mutex, RwLock};
use rhaisin_session::{Bar, Bundle, Console, Error, Interrupt, Result, Shown, Stream};
use serde_json::json;
use uuid::Uuid;

use crate::explorer::Explorer;
use crate::iopub::Outbox;
use crate::serve::Replies;
use crate::wire::{Content, Origin, Request};

/// Sends a cell's output to the client that ran it.
pub(crate) struct CellConsole {
    pub(crate) outbox: Arc<Outbox>,
    pub(crate) interrupt: Interrupt,
    pub(crate) explorer: Arc<Explorer>,
    pub(crate) cell: RwLock<RunningCell>,
    pub(crate) questions: Replies,
    pub(crate) answers: Mutex<Receiver<Request>>,
}

#[derive(Default)]
pub(crate) struct RunningCell {
    pub(crate) origin: Origin,
    pub(crate) is_silent: bool,
    pub(crate) allows_input: bool,
    pub(crate) outputs: Mutex<Outputs>,
}

#[derive(Default)]
pub(crate) struct Outputs {
    /// The id of the one that holds the progress bar, if there is one.
    bar: Option<String>,
    has_others: bool,
    /// The ids of those that a script has named.
    named: HashMap<String, String>,
}

/// The extension knows a bar by this start of its id, and keeps it out of the notebook.
const BAR_PREFIX: &str = "rhaisin-progress-";

/// A cell that writes faster than its client reads is held back at this much.
const MAX_UNSENT_BYTES: usize = 8 << 20;
const POLL: Duration = Duration::from_millis(5);

impl CellConsole {
    pub(crate) fn publish(&self, content: impl Into<Content>) {
        self.send(|origin| self.outbox.publish(origin, content));
    }

    fn send(&self, add: impl FnOnce(&Origin)) {
        let cell = self.cell.read();
        if !cell.is_silent {
            add(&cell.origin);
        }
        self.wait_while(|| self.outbox.unsent_bytes() > MAX_UNSENT_BYTES);
    }

    fn wait_while(&self, is_waiting: impl Fn() -> bool) {
        while is_waiting() && !self.interrupt.is_raised() {
            self.outbox.hurry();
            std::thread::sleep(POLL);
        }
    }
}

impl Console for CellConsole {
    fn write(&self, stream: Stream, text: &str) {
        self.cell.read().outputs.lock().has_others = true;
        self.send(|origin| self.outbox.print(origin, stream, text));
    }

    fn display(&self, shown: &Shown) {
        self.cell.read().outputs.lock().has_others = true;
        self.publish(output("display_data", self.explorer.bundle(shown)));
    }

    fn explores(&self) -> bool {
        self.explorer.is_wanted() && !self.cell.read().is_silent
    }

    fn update(&self, name: &str, shown: &Shown) {
        let (cell, bundle) = (self.cell.read(), self.explorer.bundle(shown));
        let mut outputs = cell.outputs.lock();
        let is_new = !outputs.named.contains_key(name);
        outputs.has_others = true;
        let id = outputs.named.entry(name.to_owned()).or_insert_with(|| Uuid::new_v4().to_string());
        self.publish(replaceable(id, is_new, bundle));
    }

    /// Outputs can be removed only all at once. Among others, a bar is left as one without any form,
    /// which takes no room. A client that takes no input has no one watching, and gets no bar.
    fn progress(&self, bar: Option<&Bar>) {
        let cell = self.cell.read();
        if !cell.allows_input {
            return;
        }
        let mut outputs = cell.outputs.lock();
        let is_new = outputs.bar.is_none();
        let id = outputs.bar.get_or_insert_with(|| format!("{BAR_PREFIX}{}", Uuid::new_v4()));
        let nothing = || Bundle { data: json!({}), metadata: json!({}) };
        self.publish(replaceable(id, is_new, bar.map_or_else(nothing, Bar::bundle)));
        if bar.is_none() && !outputs.has_others {
            outputs.bar = None;
            self.publish(ClearOutput { wait: false });
        }
    }

    fn clear(&self, wait: bool) {
        // Outputs that wait to be cleared are still to be seen.
        *self.cell.read().outputs.lock() = Outputs { has_others: wait, ..Outputs::default() };
        self.publish(ClearOutput { wait });
    }

    fn input(&self, prompt: &str) -> Result<String> {
        let (cell, answers) = (self.cell.read(), self.answers.lock());
        if !cell.allows_input {
            return Err(Error::new("this client cannot ask for input"));
        }
        cell.outputs.lock().has_others = true;
        // What was printed should stand above the prompt, which travels on another socket.
        let start = Instant::now();
        self.wait_while(|| self.outbox.unsent_bytes() > 0 && start.elapsed().as_secs() < 1);
        // These answer a question that was interrupted.
        answers.try_iter().for_each(drop);
        self.questions.send(&cell.origin, InputRequest { prompt: prompt.into(), password: false });
        loop {
            self.interrupt.check()?;
            match answers.recv_timeout(POLL) {
                Ok(answer) => {
                    if let Some(text) = answer.content.get("value").and_then(|v| v.as_str()) {
                        return Ok(text.to_owned());
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(Error::interrupted()),
            }
        }
    }
}

fn replaceable(id: &str, is_new: bool, bundle: Bundle) -> Content {
    let mut content = output(if is_new { "display_data" } else { "update_display_data" }, bundle);
    content.fields["transient"] = json!({"display_id": id});
    content
}

pub(crate) fn output(kind: &str, Bundle { data, metadata }: Bundle) -> Content {
    Content { kind: kind.to_owned(), fields: json!({"data": data, "metadata": metadata}) }
}
