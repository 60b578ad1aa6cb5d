//! A pattern, matched in a small graph.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use rhaisin_fuzz::{CONTEXT, load_graph};
use rhaisin_graph::Graph;
use rhaisin_graph::formats::Role;
use rhaisin_graph::pattern::Matches;

static GRAPH: LazyLock<Graph> = LazyLock::new(|| {
    load_graph(b"1 2\n2 3\n3 1\n3 3\n3 4\n3 4\n", None, Role::Edges).expect("it is an edge list")
});

fuzz_target!(|pattern: &str| {
    if let Ok(matches) = Matches::find(&CONTEXT, &GRAPH, pattern, Some(100), None) {
        assert!(matches.count() <= 100);
        let columns = matches.columns(0..matches.count());
        assert!(columns.iter().all(|(_, column)| column.len() == matches.count()));
    }
});
