//! Deciding whether a graph is loaded onto the cluster, and doing so.

use rhaisin_cluster::{ClusterGraph, GraphInput, MAX_FRAGMENTS};
use rhaisin_formats::Source;
use rhaisin_graph::Weight;
use rhaisin_graph::formats::Role;
use rhaisin_store::{Block, WorkMode};
use rhaisin_value::{Error, Result};

use crate::Parameter;
use crate::graphs::java;
use crate::graphs::load::{given_rows, note_both_directions, reading, source};
use crate::registry::Call;
use crate::rows::Rows;

pub(in crate::graphs) const OPTIONS: [Parameter; 2] = [
    Parameter::new(
        "distributed",
        "()",
        "On a cluster, whether the graph stays on the executors. Unless this is given, it does if they have or can read 64 MB of it.",
    ),
    Parameter::new(
        "fragments",
        "()",
        "Into how many parts it is cut there, if not into as few as fit their tasks.",
    ),
];

/// One machine is done with a smaller graph before a cluster has begun.
const LARGE_BYTES: usize = 64 << 20;

/// `parts` are the arguments that have data, each with that of its format and its role. Gives `None` for
/// a graph that is to be loaded on this machine.
pub(in crate::graphs) fn load(
    call: &Call,
    parts: &[(&str, &str, Option<Role>)],
) -> Result<Option<ClusterGraph>> {
    let library = call.library;
    let fragments =
        (!call.dynamic("fragments").is_unit()).then(|| call.within("fragments", 1..=MAX_FRAGMENTS));
    let (fragments, choice) = (fragments.transpose()?, call.get::<Option<bool>>("distributed")?);
    let choice = choice.or(fragments.map(|_| true));
    let cluster = library
        .last_cluster
        .lock()
        .clone()
        .filter(|_| library.catalog.work_mode() == WorkMode::Cluster);
    let Some(cluster) = cluster.filter(|_| choice != Some(false)) else { return Ok(None) };
    let is_asked = choice.is_some();
    let stay = |reason: &str| match is_asked {
        true => Err(Error::new(format!("the graph cannot be distributed, as {reason}"))),
        false => {
            library.context.notice(&format!("the graph is loaded on this machine, as {reason}"));
            Ok(None)
        }
    };

    let (mut given, mut bytes) = (Vec::new(), 0);
    for &(data, ..) in parts {
        given.push(match call.get::<String>(data) {
            Ok(path) if Source::is_download(&path) => {
                return if is_asked { stay("it is a download") } else { Ok(None) };
            }
            Ok(_) => Some(source(call, data).inspect(|source| bytes += source.bytes())?),
            Err(_) => {
                let held = Rows::of(call.dynamic(data))?;
                let blocks = held.iter().flat_map(|held| held.run().blocks());
                bytes += blocks.filter(|block| block.is_remote()).map(Block::bytes).sum::<usize>();
                None
            }
        });
    }
    if !is_asked && bytes < LARGE_BYTES {
        return Ok(None);
    }

    let mut inputs = Vec::new();
    for (&(data, format, role), files) in parts.iter().zip(given) {
        if java::format_of(call, format)?.is_some() {
            return stay("its format is a Java class");
        }
        let reading = reading(call, data, format, role)?;
        let input = match files {
            None => given_rows(call, data, &reading)
                .map(|(rows, are_keyed)| GraphInput::Rows(rows, are_keyed))?,
            Some(source) if !cluster.sees(&source)? => {
                return stay(&format!("the executors cannot see {source}"));
            }
            Some(source) => match GraphInput::of_files(&cluster, &source, &reading)? {
                Some(input) => input,
                None => {
                    return stay(
                        "only a table's format, or a built-in one of lines, is read in parts",
                    );
                }
            },
        };
        inputs.push((input, reading));
    }
    let is_directed = call.get::<Option<bool>>("directed")?.unwrap_or(true);
    let Some((graph, mutual_pairs)) = cluster.load_graph(&inputs, is_directed, fragments)? else {
        return stay("it has undirected lists of neighbours beside other edges");
    };
    // This notes missing weights, as loading on one machine does.
    let _ = graph.sketch.weight_column(&library.context, &Weight::Usual);
    note_both_directions(call, mutual_pairs, graph.sketch.size().edges);
    Ok(Some(graph))
}
