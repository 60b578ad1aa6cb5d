//! A byte that picks a format, and a file. A graph that loads must be fit to use and to save.

#![no_main]

use libfuzzer_sys::fuzz_target;
use rhaisin_fuzz::{CONTEXT, load_graph, save_graph};
use rhaisin_graph::formats::{BUILT_IN, Conf, Format, GIRAPH, Role};
use rhaisin_graph::{Graph, Selector, apps};
use rhaisin_value::Value;
use xxhash_rust::xxh3::xxh3_64;

fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, file)) = bytes.split_first() else { return };
    let mut named = BUILT_IN.iter().chain(GIRAPH.iter().map(|(_, named)| named));
    let chosen = named.nth(usize::from(choice % 64));
    let format = || chosen.and_then(|(_, make)| make(&Conf::new(Vec::new())).ok());
    if may_ask_for_millions(file, format()) {
        return;
    }
    let usual = format().map_or(Role::Edges, |format| format.usual_role());
    let role = if choice < 128 { usual } else { Role::Vertices };
    let Ok(graph) = load_graph(&with_right_checksums(file), format(), role) else { return };

    let _ = (apps::wcc(&CONTEXT, &graph), apps::triangles(&CONTEXT, &graph));
    let _ = save_graph(&graph, Some(&format().unwrap_or(Format::GraphMl)));
    let saved = save_graph(&graph, None).expect("any graph can be saved");
    let again = load_graph(&saved, None, role).expect("it was just saved");
    assert_eq!(spelled(&again), spelled(&graph));
});

fn spelled(graph: &Graph) -> Vec<String> {
    let select = |name| Selector::parse(name).and_then(|selector| graph.select(&selector)).ok();
    let chosen = ["v.data", "e.src", "e.dst", "e.data"].into_iter().filter_map(select);
    let vertices = graph.vertex_rows(0..graph.num_vertices()).into_iter().map(|(_, column)| column);
    let columns = vertices.chain(chosen).map(|column| Value::from_iter(column.iter()).to_string());
    columns.chain([graph.size().to_string(), format!("{:?}", graph.label_counts())]).collect()
}

/// One line of Matrix Market or Pajek may rightly ask for gigabytes of vertices.
fn may_ask_for_millions(file: &[u8], format: Option<Format>) -> bool {
    let may_count = matches!(format, None | Some(Format::MatrixMarket | Format::Pajek));
    may_count
        && file.iter().any(|byte| b"%*".contains(byte))
        && file.windows(5).any(|run| run.iter().all(u8::is_ascii_digit))
}

/// Otherwise no change to a file of our own format would get past them.
fn with_right_checksums(file: &[u8]) -> Vec<u8> {
    let mut file = file.to_vec();
    let start = if file.starts_with(b"rhaisin graph") { 20 } else { file.len() };
    let mut rest = file.get_mut(start..).unwrap_or_default();
    while let Some(length) = rest.split_off_mut(..8).and_then(|bytes| bytes.first_chunk())
        && let Some(block) = rest.split_off_mut(..u64::from_le_bytes(*length) as usize)
        && let Some((checksum, content)) = block.split_first_chunk_mut()
    {
        *checksum = xxh3_64(content).to_le_bytes();
    }
    file
}
