//! Sharing files out among readers that know nothing of each other.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs::Encoding;
use rhaisin_value::Result;

use super::input::SAMPLE_BYTES;
use super::{Codec, Entry, Source};
use crate::Format;
use crate::json::is_json_lines;

impl Source {
    /// In order, about `count` sources of one size. A part of a file counts its lines from 1.
    pub(crate) fn shares(&self, count: usize, format: Format) -> Result<Vec<Self>> {
        let (size, mut shares, mut room) =
            ((self.bytes() / count) as u64 + 1, Vec::<Self>::new(), 0);
        let empty = Self { files: Vec::new(), ..self.clone() };
        let share =
            |file: &Entry, lines| Self { files: vec![file.clone()], lines, ..empty.clone() };
        for file in &self.files {
            let length = file.length();
            if length > size && self.can_cut(&file.path, format) {
                let starts = line_starts(&file.path, length, length.div_ceil(size))?;
                shares.extend(starts.windows(2).map(|ends| share(file, Some(ends[0]..ends[1]))));
                room = 0;
            } else if let Some(last) = shares.last_mut().filter(|_| length / 2 < room) {
                last.files.push(file.clone());
                room = room.saturating_sub(length);
            } else {
                shares.push(share(file, None));
                room = size.saturating_sub(length);
            }
        }
        Ok(shares)
    }

    /// For a part of a file, that file.
    pub fn uncut(&self) -> Option<Self> {
        self.lines.as_ref().map(|_| Self { lines: None, ..self.clone() })
    }

    fn can_cut(&self, path: &Path, format: Format) -> bool {
        let mut sample = Vec::new();
        matches!(format.family(), Format::Lines | Format::Json)
            && self.access.encoding.is_none()
            && Codec::of_file(path).is_ok_and(|codec| codec.is_none())
            && File::open(path)
                .and_then(|file| file.take(SAMPLE_BYTES as u64).read_to_end(&mut sample))
                .is_ok()
            && Encoding::for_bom(&sample).is_none()
            && (format == Format::Lines || is_json_lines(&sample))
    }
}

/// Where each of so many parts starts, and then where the last ends.
fn line_starts(path: &Path, length: u64, parts: u64) -> Result<Vec<u64>> {
    let (mut file, mut starts) = (BufReader::new(File::open(path)?), vec![0]);
    for part in 1..parts {
        let near =
            file.seek(SeekFrom::Start((length / parts * part).max(starts[starts.len() - 1])))?;
        starts.push(length.min(near + file.skip_until(b'\n')? as u64));
    }
    starts.push(length);
    starts.dedup();
    Ok(starts)
}
