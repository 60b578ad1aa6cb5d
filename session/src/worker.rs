//! The tasks of a cluster's job, one after another from standard input to standard output.

use std::fs::File;
use std::io::{BufReader, BufWriter, Write, stdin, stdout};
use std::num::NonZeroUsize;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use parking_lot::Mutex;
use rhaisin_closure::Mode;
use rhaisin_cluster::{Assignment, Printed, read_frame};
use rhaisin_context::{Interrupt, Meter};
use rhaisin_render::{Bar, NOTEBOOK_WIDTH, Shown};
use rhaisin_stdlib::{Console, Role, Stream};
use rhaisin_value::{Error, Result};

use crate::{Session, Settings};

/// What a task prints travels with its report, through the memory of Spark's driver.
const MAX_PRINTED_BYTES: usize = 4 << 20;

const PIPE_BYTES: usize = 256 << 10;

/// How many frames may wait to be taken in.
const READ_AHEAD: usize = 32;

/// A task's own error is part of the output. One that this gives makes Spark try again.
pub fn work(settings: &Settings) -> Result<()> {
    let (frames, interrupt) = (read_input()?, Interrupt::default());
    interrupt.make_current();
    // Rust's own handle would search every block for the ends of lines.
    let mut output =
        BufWriter::with_capacity(PIPE_BYTES, File::from(stdout().as_fd().try_clone_to_owned()?));
    let mut kept = None::<Worker>;
    while let (Ok(spec), Ok(body)) = (frames.recv(), frames.recv()) {
        let assignment = Assignment::of(&spec, &body)?;
        let wanted = (assignment.mode(), assignment.memory_bytes());
        kept.take_if(|worker| worker.made_for != wanted);
        let worker = kept.get_or_insert_with(|| Worker::new(settings, wanted, &interrupt));
        worker.perform(assignment, &frames, &mut output)?;
    }
    Ok(())
}

/// It keeps the code that its tasks have parsed and compiled.
struct Worker {
    session: Session,
    transcript: Arc<Transcript>,
    /// The mode, and the memory for rows.
    made_for: (Mode, usize),
}

impl Worker {
    fn new(
        settings: &Settings,
        made_for @ (mode, memory): (Mode, usize),
        interrupt: &Interrupt,
    ) -> Self {
        let settings = Settings {
            // Spark starts a task for each core.
            threads: Some(NonZeroUsize::MIN),
            memory: Some(memory as u64),
            interpret: mode == Mode::Interpreted,
            native: (mode != Mode::Adaptive).then_some(mode == Mode::Native),
            ..settings.clone()
        };
        let transcript = Arc::<Transcript>::default();
        let session =
            Session::in_role(Role::Worker, &settings, transcript.clone(), interrupt.clone());
        Self { session, transcript, made_for }
    }

    fn perform(
        &self,
        assignment: Assignment,
        frames: &Receiver<Arc<[u8]>>,
        output: &mut dyn Write,
    ) -> Result<()> {
        let Session { library, engine, meter, interrupt, max_memory, .. } = &self.session;
        let inputs = assignment.read_blocks(library.catalog.scratch(), frames.iter())?;
        library.host.start_task();
        meter.inspect(|meter| meter.start(*max_memory, interrupt));
        let mut performed = library.perform(engine, assignment, inputs);
        if meter.is_some_and(Meter::stop) {
            interrupt.clear();
            performed.outcome = Err(Error::new("a task ran out of memory on its executor")
                .with_help("`RHAISIN_MAX_MEMORY` on the executors sets the limit"));
        }
        let (printed, _) = std::mem::take(&mut *self.transcript.0.lock());
        performed.write(&library.host, printed, output)?;
        library.catalog.reset();
        library.catalog.rest();
        Ok(())
    }
}

/// The process ends with its input. That is how a task is called off, and how a worker learns that its
/// executor has died.
fn read_input() -> Result<Receiver<Arc<[u8]>>> {
    let (sender, frames) = sync_channel(READ_AHEAD);
    std::thread::Builder::new().spawn(move || {
        let mut input = BufReader::with_capacity(PIPE_BYTES, stdin().lock());
        while read_frame(&mut input).is_ok_and(|frame| sender.send(frame).is_ok()) {}
        std::process::exit(1);
    })?;
    Ok(frames)
}

/// What has been printed, and how many bytes that was.
#[derive(Default)]
struct Transcript(Mutex<(Vec<Printed>, usize)>);

impl Console for Transcript {
    fn write(&self, stream: Stream, text: &str) {
        let ((printed, bytes), is_error) = (&mut *self.0.lock(), stream == Stream::Err);
        let before = std::mem::replace(bytes, *bytes + text.len());
        match printed.last_mut() {
            _ if before > MAX_PRINTED_BYTES => {}
            _ if *bytes > MAX_PRINTED_BYTES => {
                let text = "note: a task printed more than 4 MB, and the rest is left out\n".into();
                printed.push(Printed { is_error: true, text });
            }
            Some(last) if last.is_error == is_error => last.text.push_str(text),
            _ => printed.push(Printed { is_error, text: text.to_owned() }),
        }
    }

    fn display(&self, shown: &Shown) {
        self.write(Stream::Out, &format!("{}\n", shown.text(NOTEBOOK_WIDTH)));
    }

    fn progress(&self, _: Option<&Bar>) {}

    fn clear(&self, _: bool) {}

    fn input(&self, _: &str) -> Result<String> {
        Err(Error::new("a closure on a cluster cannot ask for input"))
    }
}
