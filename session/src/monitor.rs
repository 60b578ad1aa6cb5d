//! Stands between a cell and its console, and shows a progress bar when the cell falls silent.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, SyncSender};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rhaisin_context::Progress;
use rhaisin_render::{Bar, Shown, printable};
use rhaisin_stdlib::{Console, Stream, View};
use rhaisin_value::Result;

const SILENCE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

pub(crate) struct Monitor {
    console: Arc<dyn Console>,
    pub(crate) progress: Progress,
    /// Held during any output, so that the bar never cuts into it.
    cell: Mutex<Option<Running>>,
    wake: SyncSender<()>,
    pub(crate) gives_notes: AtomicBool,
}

struct Running {
    started: Instant,
    last_output: Instant,
    has_bar: bool,
    notices: HashSet<String>,
}

impl Monitor {
    pub(crate) fn new(console: Arc<dyn Console>, gives_notes: bool) -> Arc<Self> {
        let (wake, woken) = mpsc::sync_channel(1);
        let monitor = Arc::new(Self {
            console,
            progress: Progress::default(),
            cell: None.into(),
            wake,
            gives_notes: gives_notes.into(),
        });
        let weak = Arc::downgrade(&monitor);
        let tick = move || {
            for () in woken {
                std::thread::sleep(TICK);
                while weak.upgrade().is_some_and(|monitor| monitor.tick()) {
                    std::thread::sleep(TICK);
                }
            }
        };
        // Without this thread there is merely no bar.
        drop(std::thread::Builder::new().spawn(tick));
        monitor
    }

    pub(crate) fn start_cell(&self) {
        let (started, notices) = (Instant::now(), HashSet::new());
        *self.cell.lock() =
            Some(Running { started, last_output: started, has_bar: false, notices });
        let _ = self.wake.try_send(());
    }

    pub(crate) fn end_cell(&self) {
        if self.cell.lock().take().is_some_and(|cell| cell.has_bar) {
            self.console.progress(None);
        }
    }

    /// A cell says each thing once, however often it loops.
    pub(crate) fn notice(&self, text: &str) {
        let is_new = self.cell.lock().as_mut().is_none_or(|cell| cell.notices.insert(text.into()));
        if is_new {
            self.note(&format!("note: {}", printable(text)));
        }
    }

    pub(crate) fn note(&self, report: &str) {
        if self.gives_notes.load(Relaxed) {
            self.write(Stream::Err, &format!("{report}\n"));
        }
    }

    /// Tells whether a cell is still running.
    fn tick(&self) -> bool {
        let Some(cell) = &mut *self.cell.lock() else { return false };
        match self.progress.read() {
            // A pause in a demo is no work.
            (Some("sleep"), _) => self.break_silence(cell),
            (activity, share) if cell.last_output.elapsed() >= SILENCE => {
                let (label, elapsed) = (activity.unwrap_or("running"), cell.started.elapsed());
                self.console.progress(Some(&Bar { label, share, elapsed }));
                cell.has_bar = true;
            }
            _ => {}
        }
        true
    }

    fn without_bar<T>(&self, output: impl FnOnce() -> T) -> T {
        let mut cell = self.cell.lock();
        cell.iter_mut().for_each(|cell| self.break_silence(cell));
        let result = output();
        cell.iter_mut().for_each(|cell| cell.last_output = Instant::now());
        result
    }

    fn break_silence(&self, cell: &mut Running) {
        cell.last_output = Instant::now();
        if std::mem::take(&mut cell.has_bar) {
            self.console.progress(None);
        }
    }
}

impl Console for Monitor {
    fn write(&self, stream: Stream, text: &str) {
        self.without_bar(|| self.console.write(stream, text));
    }

    fn display(&self, shown: &Shown) {
        self.without_bar(|| self.console.display(shown));
    }

    fn explores(&self) -> bool {
        self.console.explores()
    }

    fn update(&self, id: &str, shown: &Shown) {
        self.without_bar(|| self.console.update(id, shown));
    }

    fn echo(&self, code: &str) {
        self.without_bar(|| self.console.echo(code));
    }

    fn progress(&self, bar: Option<&Bar>) {
        self.console.progress(bar);
    }

    fn clear(&self, wait: bool) {
        self.without_bar(|| self.console.clear(wait));
    }

    fn input(&self, prompt: &str) -> Result<String> {
        self.without_bar(|| self.console.input(prompt))
    }

    fn edit(&self, file: &Path) -> Result<()> {
        self.without_bar(|| self.console.edit(file))
    }

    /// A view runs verbs, which may give notes, so the cell's lock cannot be held meanwhile.
    fn browse(&self, view: View) -> Result<()> {
        self.end_cell();
        self.console.browse(view)
    }
}
