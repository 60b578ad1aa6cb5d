//! Serves the extension's explorers of tables, over one comm for each notebook.
//!
//! Their messages pass the shell's queue by, and have a thread of their own. They get no busy or idle
//! status, which would make a kernel that is running a cell look idle.

mod answers;

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Weak};

use answers::Question;
use parking_lot::{Condvar, Mutex};
use rhaisin_session::{
    Bundle, Interrupt, Settings, Shown, View, Viewed, Viewer, guarded, stack_bytes,
};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::iopub::Outbox;
use crate::wire::{Content, Origin, Request};

const TARGET: &str = "rhaisin.tables";
const MEDIA_TYPE: &str = "application/vnd.rhaisin.table+json";

/// A table goes when its output does. Beyond this many, or the memory budget, the oldest go too.
const MAX_TABLES: usize = 100;
/// So many keep their sorted or filtered rows. The others make them again when they are asked.
const MAX_ARRANGED: usize = 3;

pub(crate) struct Explorer {
    outbox: Arc<Outbox>,
    settings: Settings,
    interrupt: Interrupt,
    state: Mutex<State>,
    has_jobs: Condvar,
}

#[derive(Default)]
struct State {
    comms: HashSet<String>,
    /// The one that was used last comes last.
    tables: VecDeque<Arc<Table>>,
    jobs: VecDeque<Job>,
    /// The id of the table that is being worked on.
    running: Option<String>,
    has_thread: bool,
}

struct Table {
    id: String,
    viewed: Arc<Viewed>,
    view: Mutex<Option<View>>,
}

struct Job {
    table: Arc<Table>,
    reply: Reply,
    question: Value,
}

struct Reply {
    origin: Origin,
    comm: String,
    /// The client's number for the question.
    number: Value,
}

impl Explorer {
    pub(crate) fn new(outbox: Arc<Outbox>, settings: Settings) -> Arc<Self> {
        let (interrupt, state, has_jobs) = Default::default();
        Arc::new(Self { outbox, settings, interrupt, state, has_jobs })
    }

    pub(crate) fn is_wanted(&self) -> bool {
        !self.state.lock().comms.is_empty()
    }

    /// As `comm_info_reply` lists them.
    pub(crate) fn comms(&self, target: Option<&str>) -> Value {
        let all = self
            .state
            .lock()
            .comms
            .clone()
            .into_iter()
            .filter(|_| target.is_none_or(|name| name == TARGET));
        Value::Object(all.map(|id| (id, json!({"target_name": TARGET}))).collect())
    }

    /// A table that came with its source is kept, and its bundle names it.
    pub(crate) fn bundle(&self, shown: &Shown) -> Bundle {
        let mut bundle = shown.bundle();
        let Shown::Table(preview) = shown else { return bundle };
        let Some(Ok(viewed)) = preview.source.clone().map(Arc::downcast::<Viewed>) else {
            return bundle;
        };
        let id = Uuid::new_v4().simple().to_string()[..12].to_owned();
        bundle.data[MEDIA_TYPE] = json!({"id": id, "rows": preview.shown_rows()});
        let tables = &mut self.state.lock().tables;
        tables.push_back(Table { id, viewed, view: None.into() }.into());
        let mut bytes = 0;
        let fitting = tables.iter().rev().take(MAX_TABLES).take_while(|table| {
            bytes += table.viewed.bytes();
            bytes <= self.settings.memory()
        });
        tables.drain(..tables.len() - fitting.count().max(1));
        bundle
    }

    /// Gives back a request that is for the shell.
    pub(crate) fn take(self: &Arc<Self>, request: Request) -> Option<Request> {
        let text = |name| request.content.get(name).and_then(Value::as_str);
        let (mut state, comm) = (self.state.lock(), text("comm_id").unwrap_or_default().to_owned());
        match request.kind.as_str() {
            "comm_open" if text("target_name") == Some(TARGET) => _ = state.comms.insert(comm),
            "comm_close" if state.comms.remove(&comm) => {}
            "comm_msg" if state.comms.contains(&comm) => {
                let question = request.content.get("data").cloned().unwrap_or_default();
                let reply =
                    Reply { origin: request.origin, comm, number: question["number"].clone() };
                self.accept(&mut state, reply, question);
            }
            _ => return Some(request),
        }
        None
    }

    fn accept(self: &Arc<Self>, state: &mut State, reply: Reply, question: Value) {
        let place = state.tables.iter().position(|table| question["table"] == *table.id);
        let Some(table) = place.and_then(|place| state.tables.remove(place)) else {
            return self.send(reply, json!({"error": "gone"}));
        };
        if question["action"] != "close" {
            state.tables.push_back(table.clone());
        }
        if question["action"] == "cancel" || question["action"] == "close" {
            let (dropped, kept) = state.jobs.drain(..).partition(|job| job.table.id == table.id);
            state.jobs = kept;
            if state.running.as_ref() == Some(&table.id) {
                self.interrupt.raise();
            }
            let replies = VecDeque::into_iter(dropped).map(|job: Job| job.reply).chain([reply]);
            return replies.for_each(|reply| self.send(reply, json!({"error": "cancelled"})));
        }
        if !state.has_thread {
            let (this, thread) =
                (self.clone(), std::thread::Builder::new().stack_size(stack_bytes()));
            if let Err(error) = thread.name("explorer".to_owned()).spawn(move || this.work()) {
                return self.send(reply, json!({"error": error.to_string()}));
            }
            state.has_thread = true;
        }
        state.jobs.push_back(Job { table, reply, question });
        self.has_jobs.notify_one();
    }

    fn work(&self) {
        let viewer = Viewer::new(&self.settings, self.interrupt.clone());
        let mut arranged = VecDeque::<Weak<Table>>::new();
        loop {
            let Job { table, reply, question } = self.next_job();
            let answer = guarded(|| {
                let question: Question =
                    serde_json::from_value(question).map_err(std::io::Error::from)?;
                let mut slot = table.view.lock();
                let view = slot.take().map_or_else(|| viewer.open(&table.viewed), Ok)?;
                question.answer(slot.insert(view))
            });
            self.send(
                reply,
                match answer.and_then(|answer| Ok(answer?)) {
                    Ok(answer) => answer,
                    Err(_) if self.interrupt.is_raised() => json!({"error": "cancelled"}),
                    Err(failure) => json!({"error": failure.message()}),
                },
            );
            arranged.retain(|other| other.upgrade().is_some_and(|other| other.id != table.id));
            if table
                .view
                .lock()
                .as_ref()
                .is_some_and(|view| *view.arrangement() != Default::default())
            {
                arranged.push_front(Arc::downgrade(&table));
            }
            let oldest = arranged
                .drain(arranged.len().min(MAX_ARRANGED)..)
                .filter_map(|table| table.upgrade());
            oldest.for_each(|table| *table.view.lock() = None);
        }
    }

    fn next_job(&self) -> Job {
        let mut state = self.state.lock();
        loop {
            let job = state.jobs.pop_front();
            state.running = job.as_ref().map(|job| job.table.id.clone());
            self.interrupt.clear();
            match job {
                Some(job) => return job,
                None => self.has_jobs.wait(&mut state),
            }
        }
    }

    fn send(&self, Reply { origin, comm, number }: Reply, mut data: Value) {
        data["number"] = number;
        let fields = json!({"comm_id": comm, "data": data});
        self.outbox.publish(&origin, Content { kind: "comm_msg".to_owned(), fields });
    }
}
