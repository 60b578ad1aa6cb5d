//! Opening files as text.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use rhaisin_context::{Context, Stage};
use rhaisin_value::Result;

use super::{Entry, Source, compression};
use crate::chunks::{Chunk, Chunks, MAX_ROW_BYTES, line_ends};

/// A file's text, with its start at hand to judge the rest by.
pub struct Input {
    pub(crate) sample: Vec<u8>,
    pub(crate) is_whole: bool,
    rest: Box<dyn Read + Send>,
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
        let bytes = match self.lines {
            None => compression::expanded(&file.path, &self.access, |file| Counted(file, stage))?,
            Some(Range { start, end }) => {
                let mut file = File::open(&file.path)?;
                file.seek(SeekFrom::Start(start))?;
                Box::new(Counted(file, stage).take(end - start))
            }
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        let encoding =
            self.access.encoding.as_ref().and_then(|name| Encoding::for_label(name.as_bytes()));
        decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        // Only whole files can have a byte-order mark or another encoding.
        let (mut rest, mut sample) =
            (if self.lines.is_none() { Box::new(decoder.build(bytes)) } else { bytes }, Vec::new());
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

impl Input {
    pub(crate) fn of_text(text: String) -> Self {
        let mut rest = Cursor::new(text.into_bytes());
        let sample = rest.get_ref()[..rest.get_ref().len().min(SAMPLE_BYTES)].to_vec();
        rest.set_position(sample.len() as u64);
        Self { is_whole: sample.len() < SAMPLE_BYTES, sample, rest: Box::new(rest) }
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

    /// The whole lines from a place in the sample on, many at a time.
    pub fn chunks(self, start: usize) -> impl Iterator<Item = Result<Chunk>> + Send {
        let first_line = 1 + line_ends(&self.sample[..start]);
        Chunks::of_lines(self.text_from(start), first_line)
    }

    /// The text from a place in the sample to its end.
    pub fn text_from(mut self, start: usize) -> impl BufRead + Send {
        self.sample.drain(..start);
        BufReader::new(Cursor::new(self.sample).chain(self.rest))
    }
}
