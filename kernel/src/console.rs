//! The console of a cell that a Jupyter client runs.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use jupyter_protocol::{ClearOutput, InputRequest};
use parking_lot::{Mutex, RwLock};
use rhaisin_session::{Bar, Bundle, Console, Error, Interrupt, Result, Shown, Stream};
use serde_json::json;
use uuid::Uuid;

use crate::iopub::Outbox;
use crate::serve::Replies;
use crate::wire::{Content, Origin, Request};

/// Sends a cell's output to the client that ran it.
pub(crate) struct CellConsole {
    pub(crate) outbox: Arc<Outbox>,
    pub(crate) interrupt: Interrupt,
    pub(crate) cell: RwLock<RunningCell>,
    pub(crate) questions: Replies,
    pub(crate) answers: Mutex<Receiver<Request>>,
}

#[derive(Default)]
pub(crate) struct RunningCell {
    pub(crate) origin: Origin,
    pub(crate) is_silent: bool,
    pub(crate) allows_input: bool,
    /// The id of the output that holds its progress bar, once there is one.
    pub(crate) bar: Mutex<Option<String>>,
}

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
        self.send(|origin| self.outbox.print(origin, stream, text));
    }

    fn display(&self, shown: &Shown) {
        self.publish(output("display_data", shown.bundle()));
    }

    /// An output cannot be removed, but one without any form takes no room.
    fn progress(&self, bar: Option<&Bar>) {
        let (kind, id) = match &mut *self.cell.read().bar.lock() {
            Some(id) => ("update_display_data", id.clone()),
            none => ("display_data", none.insert(Uuid::new_v4().to_string()).clone()),
        };
        let nothing = || Bundle { data: json!({}), metadata: json!({}) };
        let mut content = output(kind, bar.map_or_else(nothing, Bar::bundle));
        content.fields["transient"] = json!({"display_id": id});
        self.publish(content);
    }

    fn clear(&self, wait: bool) {
        *self.cell.read().bar.lock() = None;
        self.publish(ClearOutput { wait });
    }

    fn input(&self, prompt: &str) -> Result<String> {
        let (cell, answers) = (self.cell.read(), self.answers.lock());
        if !cell.allows_input {
            return Err(Error::new("this client cannot ask for input"));
        }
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

pub(crate) fn output(kind: &str, Bundle { data, metadata }: Bundle) -> Content {
    Content { kind: kind.to_owned(), fields: json!({"data": data, "metadata": metadata}) }
}
