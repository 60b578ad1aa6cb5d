//! A line with a `scanf` format or a template, then a file to read by it and to write again.

#![no_main]

use libfuzzer_sys::fuzz_target;
use rhaisin_fuzz::{load_graph, save_graph};
use rhaisin_graph::formats::{Format, Role};

fuzz_target!(|text: &str| {
    let (template, file) = text.split_once('\n').unwrap_or((text, ""));
    let Ok(format) = Format::pattern(template) else { return };
    for role in [Role::Vertices, Role::Edges] {
        if let Ok(graph) = load_graph(file.as_bytes(), Format::pattern(template).ok(), role) {
            let _ = save_graph(&graph, Some(&format));
        }
    }
});
