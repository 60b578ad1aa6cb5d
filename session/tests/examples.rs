//! Runs every example in the help, and holds the reference page to the same declarations.

use std::path::Path;
use std::sync::Arc;

use rhaisin_session::{
    Bar, Console, Interrupt, Outcome, Result, STACK_BYTES, Session, Settings, Shown, Stream,
};
use rhaisin_stdlib::{Example, stock_examples};

struct Quiet;

impl Console for Quiet {
    fn write(&self, _: Stream, _: &str) {}
    fn display(&self, _: &Shown) {}
    fn progress(&self, _: Option<&Bar>) {}
    fn clear(&self, _: bool) {}
    fn input(&self, _: &str) -> Result<String> {
        Ok("an answer".to_owned())
    }
}

fn session(folder: &Path) -> Session {
    let settings = Settings { data_dir: Some(folder.to_owned()), ..Settings::default() };
    Session::new(&settings, Arc::new(Quiet), Interrupt::default())
}

fn run_examples() {
    for function in session(Path::new("unused")).registry().functions() {
        assert!(!function.examples.is_empty(), "`{}` has no example", function.name);
        function.examples.iter().for_each(run_example);
    }
    stock_examples().for_each(|example| run_example(&example));
}

fn run_example(example: &Example) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    std::env::set_current_dir(&folder).expect("a current folder");
    let check = format!("assert_eq({{ {} }}, {});", example.code, example.result);
    match session(folder.path()).execute("example", &check) {
        Ok(outcome) => assert!(matches!(outcome, Outcome::Done(None))),
        Err(failure) => panic!("{}", failure.report()),
    }
}

#[test]
fn every_example_gives_its_result() {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run_examples);
    thread.expect("a thread").join().expect("the examples pass");
}

#[test]
fn the_reference_page_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference.md");
    let page = session(Path::new("unused")).registry().reference();
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        std::fs::write(path, &page).expect("a writable page");
    }
    let is_current = std::fs::read_to_string(path).is_ok_and(|saved| saved == page);
    assert!(is_current, "run `UPDATE_REFERENCE=1 cargo test -p rhaisin-session`");
}
