//! Opening files as text.

use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use rhaisin_context::{Context, Stage};
use rhaisin_value::Result;

use super::{Entry, Source, compression};
use crate::chunks::{Chunk, Chunks, MAX_ROW_BYTES, line_ends};
use crate::shared_file::SharedFile;

/// A file's text, with its start at hand to judge the rest by.
pub struct Input {
    pub(crate) sample: Vec<u8>,
    pub(crate) is_whole: bool,
    rest: Box<dyn Read + Send>,
    /// If only some of the text is wanted, that. The sample is still the start of the whole.
    part: Option<Part>,
}

struct Part {
    file: SharedFile,
    bytes: std::ops::Range<u64>,
    /// The length of the byte-order mark, which the sample lacks.
    mark: u64,
}

pub(super) const SAMPLE_BYTES: usize = 256 << 10;

impl Source {
    /// Calls `read` for each file, and names the file if it fails.
    pub fn each(
        &self,
        context: &Context,
        mut read: impl FnMut(&Path, Input) -> Result<()>,
    ) -> Result<()> {
        let stage = Arc::new(context.progress().stage(Some(self.bytes())));
        self.files.iter().try_for_each(|file| {
            let outcome = self.open(file, stage.clone()).and_then(|input| read(&file.path, input));
            outcome.map_err(|error| error.within(&file.name))
        })
    }

    pub(crate) fn open(&self, file: &Entry, stage: Arc<Stage>) -> Result<Input> {
        let bytes = compression::expanded(file, &self.access, |file| Counted(file, stage))?;
        let part = |bytes| -> Result<_> {
            let mark = Encoding::for_bom(&file.head()?).map_or(0, |(_, length)| length as u64);
            Ok(Part { file: file.open()?, bytes, mark })
        };
        let part = file.part.clone().map(part).transpose()?;
        let mut decoder = DecodeReaderBytesBuilder::new();
        let encoding =
            self.access.encoding.as_ref().and_then(|name| Encoding::for_label(name.as_bytes()));
        decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        let (mut rest, mut sample) = (Box::new(decoder.build(bytes)), Vec::new());
        let is_whole =
            rest.by_ref().take(SAMPLE_BYTES as u64).read_to_end(&mut sample)? < SAMPLE_BYTES;
        Ok(Input { sample, is_whole, rest, part })
    }
}

struct Counted(SharedFile, Arc<Stage>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| self.1.finish(bytes))
    }
}

impl Input {
    pub(crate) fn of_text(text: String) -> Self {
        let mut rest = Cursor::new(text.into_bytes());
        let sample = rest.get_ref()[..rest.get_ref().len().min(SAMPLE_BYTES)].to_vec();
        rest.set_position(sample.len() as u64);
        Self { is_whole: sample.len() < SAMPLE_BYTES, sample, rest: Box::new(rest), part: None }
    }

    /// Lengthens the sample until it has some whole lines, or is longer than any row may be.
    pub(crate) fn sample_lines(&mut self, lines: usize) -> Result<()> {
        while !self.is_whole
            && line_ends(&self.sample) < lines
            && self.sample.len() <= MAX_ROW_BYTES
        {
            let more = self.sample.len();
            self.is_whole =
                self.rest.by_ref().take(more as u64).read_to_end(&mut self.sample)? < more;
        }
        Ok(())
    }

    /// The start of the text, up to any bytes that are not UTF-8.
    pub fn sample(&self) -> &str {
        self.sample.utf8_chunks().next().map_or("", |start| start.valid())
    }

    /// Whether some of the file's text lies before what is wanted, and whether some lies after it.
    pub fn is_cut(&self) -> [bool; 2] {
        let is_cut = |part: &Part| [part.bytes.start > 0, part.bytes.end < part.file.length];
        self.part.as_ref().map(is_cut).unwrap_or_default()
    }

    /// The number of the line at a place in the sample. A later part of a file counts from 1.
    pub(crate) fn line_at(&self, start: usize) -> usize {
        1 + if self.is_cut()[0] { 0 } else { line_ends(&self.sample[..start]) }
    }

    /// The whole lines from a place in the sample on, many at a time.
    pub fn chunks(self, start: usize) -> impl Iterator<Item = Result<Chunk>> + Send {
        let first_line = self.line_at(start);
        Chunks::of_lines(self.text_from(start), first_line)
    }

    /// The text from a place in the sample to its end, as far as it is wanted.
    pub fn text_from(mut self, start: usize) -> impl BufRead + Send {
        self.sample.drain(..start);
        if let Some(Part { file, bytes, mark }) = self.part {
            self.sample.clear();
            self.rest = Box::new(file.part(bytes.start.max(mark + start as u64)..bytes.end));
        }
        BufReader::new(Cursor::new(self.sample).chain(self.rest))
    }
}
