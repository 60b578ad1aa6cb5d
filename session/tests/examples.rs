//! Runs every example in the help, and holds the reference page to the same declarations.

mod common;

use std::path::Path;

use rhaisin_session::{Session, Settings};
use rhaisin_stdlib::{Example, stock_examples};

fn session(folder: &Path) -> Session {
    common::session(folder, Settings::default())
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
    common::run(&mut session(folder.path()), &check);
}

#[test]
fn every_example_gives_its_result() {
    common::on_large_stack(run_examples);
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
