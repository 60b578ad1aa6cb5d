//! What the targets share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rhaisin_context::{Context, Interrupt, Progress};
use rhaisin_formats::{Output, Source};
use rhaisin_graph::formats::{self, Format, Reading, Role};
use rhaisin_graph::{Fields, Graph};
use rhaisin_value::Result;

pub static CONTEXT: LazyLock<Arc<Context>> = LazyLock::new(|| {
    let (interrupt, progress) = (Interrupt::default(), Progress::default());
    Context::new(NonZeroUsize::MIN, 64 << 20, interrupt, progress, |_| {}).into()
});

static FOLDER: LazyLock<PathBuf> =
    LazyLock::new(|| tempfile::tempdir().expect("there is a temporary folder").keep());

pub fn folder() -> &'static Path {
    &FOLDER
}

/// Reads a file's bytes as `load_from` does.
pub fn load_graph(bytes: &[u8], format: Option<Format>, role: Role) -> Result<Graph> {
    let path = folder().join("in");
    std::fs::write(&path, bytes)?;
    let source = Source::new(&CONTEXT, &[path.to_string_lossy()], Default::default())?;
    if let Some(graph) = formats::read_whole(&CONTEXT, &source)? {
        return Ok(graph);
    }
    let reading = Reading { role, format, has_header: None, fields: Fields::default() };
    formats::read(&CONTEXT, &source, &reading)?.finish(&CONTEXT, None)
}

/// The bytes of a graph's file, in our own format if none is given.
pub fn save_graph(graph: &Graph, format: Option<&Format>) -> Result<Vec<u8>> {
    let path = folder().join("out");
    let mut file = Output::create(&path.to_string_lossy())?;
    match format {
        Some(format) => formats::write(&CONTEXT, graph, format, format.usual_role(), &mut file)?,
        None => formats::save(&CONTEXT, graph, &mut file)?,
    }
    file.commit()?;
    Ok(std::fs::read(path)?)
}
