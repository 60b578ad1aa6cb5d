//! Finding the files that a path names, and opening them as text.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use rhaisin_context::{Context, Stage};
use rhaisin_value::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::chunks::{Chunk, Chunks, line_ends};

/// The files that a path or a glob names.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    pub(crate) pattern: String,
    pub(crate) paths: Vec<PathBuf>,
    /// Its name, unless it is UTF-8.
    pub(crate) encoding: Option<String>,
    /// If it is only some whole lines of one file, where they are.
    pub(crate) lines: Option<Range<u64>>,
}

/// A file's text, with its start at hand to judge the rest by.
pub struct Input {
    pub(crate) sample: Vec<u8>,
    pub(crate) is_whole: bool,
    rest: Box<dyn Read + Send>,
}

const SAMPLE_BYTES: usize = 256 << 10;

impl Source {
    pub fn new(pattern: &str, encoding: Option<&str>) -> Result<Self> {
        let encoding = encoding.map(|label| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                Error::new(format!("there is no encoding called {label:?}")).with_help(
                    "common ones are \"utf-8\", \"utf-16\", \"latin1\" and \"shift_jis\"",
                )
            })
        });
        // Without an encoding the bytes pass through, so that bad UTF-8 is refused, not replaced.
        let encoding = encoding.transpose()?.filter(|&encoding| encoding != UTF_8);
        let encoding = encoding.map(|encoding| encoding.name().to_owned());
        Ok(Self {
            pattern: pattern.to_owned(),
            paths: matching_paths(pattern)?,
            encoding,
            lines: None,
        })
    }

    /// Calls `read` for each file, and names the file if it fails.
    pub fn each(
        &self,
        context: &Context,
        mut read: impl FnMut(&Path, Input) -> Result<()>,
    ) -> Result<()> {
        self.inputs(context).try_for_each(|input| {
            let (path, input) = input?;
            read(path, input).map_err(|error| error.within(path.display()))
        })
    }

    pub(crate) fn inputs(
        &self,
        context: &Context,
    ) -> impl Iterator<Item = Result<(&Path, Input)>> + Send + use<'_> {
        let stage = Arc::new(context.progress().stage(Some(self.bytes())));
        self.checked_paths().map(move |path| {
            let path = path?;
            Ok((path, self.open(path, stage.clone()).map_err(|e| e.within(path.display()))?))
        })
    }

    pub(crate) fn checked_paths(&self) -> impl Iterator<Item = Result<&Path>> + Send {
        let check = |path| check_file(path).map(|()| path).map_err(|e| e.within(path.display()));
        self.paths.iter().map(PathBuf::as_path).map(check)
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    fn open(&self, path: &Path, stage: Arc<Stage>) -> Result<Input> {
        let (mut file, Range { start, end }) =
            (File::open(path)?, self.lines.clone().unwrap_or(0..u64::MAX));
        file.seek(SeekFrom::Start(start))?;
        let mut bytes: Box<dyn Read + Send> = Box::new(Counted(file, stage).take(end - start));
        if is_gzip(path) {
            bytes = Box::new(MultiGzDecoder::new(bytes));
        }
        let mut decoder = DecodeReaderBytesBuilder::new();
        let encoding = self.encoding.as_ref().and_then(|name| Encoding::for_label(name.as_bytes()));
        decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        let (mut rest, mut sample) =
            (if start == 0 { Box::new(decoder.build(bytes)) } else { bytes }, Vec::new());
        let is_whole =
            rest.by_ref().take(SAMPLE_BYTES as u64).read_to_end(&mut sample)? < SAMPLE_BYTES;
        Ok(Input { sample, is_whole, rest })
    }
}

struct Counted(File, Arc<Stage>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| self.1.finish(bytes))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.pattern)
    }
}

impl Input {
    /// The start of the text, up to any bytes that are not UTF-8.
    pub fn sample(&self) -> &str {
        self.sample.utf8_chunks().next().map_or("", |start| start.valid())
    }

    /// The whole lines from a place in the sample on, many at a time.
    pub fn chunks(self, start: usize) -> impl Iterator<Item = Result<Chunk>> + Send {
        let first_line = 1 + line_ends(&self.sample[..start]);
        Chunks::new(self.text_from(start), first_line, None)
    }

    /// The text from a place in the sample to its end.
    pub fn text_from(mut self, start: usize) -> impl BufRead + Send {
        self.sample.drain(..start);
        BufReader::new(Cursor::new(self.sample).chain(self.rest))
    }
}

/// A pipe or a device could not be read twice, and might never end.
fn check_file(path: &Path) -> Result<()> {
    if path.metadata()?.is_file() {
        return Ok(());
    }
    Err(Error::new("this is not a file")
        .with_help("to read the files in a folder, use a pattern such as `data/*.csv`"))
}

fn matching_paths(pattern: &str) -> Result<Vec<PathBuf>> {
    let path = expand_home(pattern);
    if path.exists() {
        return Ok(vec![path]);
    }
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..Default::default() };
    let paths = glob::glob_with(&path.to_string_lossy(), options).into_iter().flatten();
    let paths = paths.collect::<Result<Vec<_>, _>>().map_err(|e| Error::new(e.to_string()))?;
    if paths.is_empty() {
        let error = Error::new(format!("there is no file {pattern:?}"));
        return Err(match std::env::current_dir() {
            Ok(here) if path.is_relative() => {
                error.with_help(format!("the current folder is {}", here.display()))
            }
            _ => error,
        });
    }
    Ok(paths)
}

/// Takes a leading `~/` for the home folder, and leaves out `file://`.
pub fn expand_home(path: &str) -> PathBuf {
    let path = path.strip_prefix("file://").unwrap_or(path);
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

pub(crate) fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}
