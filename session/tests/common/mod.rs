//! A session for tests.

use std::sync::Arc;

use rhaisin_session::{
    Bar, Console, Interrupt, Result, Session, Settings, Shown, Stream, stack_bytes,
};

/// Drops all output. No script can make the product panic, so this does when it is to print that.
struct Quiet;

impl Console for Quiet {
    fn write(&self, _: Stream, text: &str) {
        assert!(text != "panic\n", "as asked");
    }
    fn display(&self, _: &Shown) {}
    fn progress(&self, _: Option<&Bar>) {}
    fn clear(&self, _: bool) {}
    fn input(&self, _: &str) -> Result<String> {
        Ok("an answer".to_owned())
    }
}

pub(crate) fn session(folder: &std::path::Path, settings: Settings) -> Session {
    let settings = Settings { data_dir: Some(folder.to_owned()), ..settings };
    Session::new(&settings, Arc::new(Quiet), Interrupt::default())
}

pub(crate) fn run(session: &mut Session, code: &str) {
    if let Err(failure) = session.execute("cell", code) {
        panic!("{}", failure.report(100));
    }
}

pub(crate) fn on_large_stack(test: fn()) {
    let thread = std::thread::Builder::new().stack_size(stack_bytes()).spawn(test);
    thread.expect("a thread").join().expect("the test passes");
}
