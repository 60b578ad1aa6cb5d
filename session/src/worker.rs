//! One task of a cluster's job, from standard input to standard output.

use std::io::{BufWriter, Read, stdin, stdout};
use std::num::NonZeroUsize;
use std::sync::Arc;

use parking_lot::Mutex;
use rhaisin_closure::Mode;
use rhaisin_cluster::{Assignment, Printed};
use rhaisin_context::{Interrupt, Meter};
use rhaisin_render::{Bar, NOTEBOOK_WIDTH, Shown};
use rhaisin_stdlib::{Console, Role, Stream};
use rhaisin_value::{Error, Result};

use crate::{Session, Settings};

/// What a task prints travels with its report, through the memory of Spark's driver.
const MAX_PRINTED_BYTES: usize = 4 << 20;

const PIPE_BYTES: usize = 256 << 10;

/// The task's own error is part of the output. One that this gives makes Spark try again.
pub fn work(settings: Settings) -> Result<()> {
    let mut input = stdin().lock();
    let assignment = Assignment::read(&mut input)?;
    let mode = assignment.mode();
    let settings = Settings {
        // Spark starts a task for each core.
        threads: Some(NonZeroUsize::MIN),
        memory: Some(assignment.memory_bytes() as u64),
        interpret: mode == Mode::Interpreted,
        native: (mode != Mode::Adaptive).then_some(mode == Mode::Native),
        ..settings
    };
    let transcript = Arc::<Transcript>::default();
    let session =
        Session::in_role(Role::Worker, &settings, transcript.clone(), Interrupt::default());
    let inputs = assignment.read_blocks(session.library.catalog.scratch(), &mut input)?;
    drop(input);
    end_with_the_input()?;

    session.meter.inspect(|meter| meter.start(session.max_memory, &session.interrupt));
    let mut performed = session.library.perform(&session.engine, &assignment, inputs);
    if session.meter.is_some_and(Meter::stop) {
        session.interrupt.clear();
        performed.outcome = Err(Error::new("a task ran out of memory on its executor")
            .with_help("`RHAISIN_MAX_MEMORY` on the executors sets the limit"));
    }
    let printed = std::mem::take(&mut transcript.0.lock().0);
    performed.write(
        &session.library.host,
        printed,
        &mut BufWriter::with_capacity(PIPE_BYTES, stdout()),
    )
}

/// That is how a task is called off, and how a worker learns that its executor has died.
fn end_with_the_input() -> Result<()> {
    let wait = || {
        let _ = stdin().read(&mut [0]);
        std::process::exit(1);
    };
    Ok(std::thread::Builder::new().spawn(wait).map(drop)?)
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
