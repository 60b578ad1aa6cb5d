//! Sharing files out among readers that know nothing of each other.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use rhaisin_value::Result;

use crate::Source;
use crate::input::is_gzip;
use crate::json::is_json_lines;

/// Where a file may be cut.
#[derive(Clone, Copy, PartialEq)]
pub enum Cuts {
    Nowhere,
    AtLines,
    AtLinesOfJson,
}

const SAMPLE_BYTES: u64 = 256 << 10;

impl Source {
    pub fn bytes(&self) -> usize {
        self.paths.iter().map(|path| length(path) as usize).sum()
    }

    /// In order, about `count` sources of one size. A part of a file counts its lines from 1.
    pub fn shares(&self, count: usize, cuts: Cuts) -> Result<Vec<Self>> {
        let (size, mut shares, mut room) =
            ((self.bytes() / count) as u64 + 1, Vec::<Self>::new(), 0);
        let share =
            |path: &PathBuf, lines| Self { paths: vec![path.clone()], lines, ..self.clone() };
        for path in &self.paths {
            let length = length(path);
            if length > size && self.can_cut(path, cuts) {
                let starts = line_starts(path, length, length.div_ceil(size))?;
                shares.extend(starts.windows(2).map(|ends| share(path, Some(ends[0]..ends[1]))));
                room = 0;
            } else if let Some(last) = shares.last_mut().filter(|_| length / 2 < room) {
                last.paths.push(path.clone());
                room = room.saturating_sub(length);
            } else {
                shares.push(share(path, None));
                room = size.saturating_sub(length);
            }
        }
        Ok(shares)
    }

    /// For a part of a file, that file.
    pub fn uncut(&self) -> Option<Self> {
        self.lines.as_ref().map(|_| Self { lines: None, ..self.clone() })
    }

    fn can_cut(&self, path: &Path, cuts: Cuts) -> bool {
        let mut sample = Vec::new();
        cuts != Cuts::Nowhere
            && self.encoding.is_none()
            && !is_gzip(path)
            && File::open(path)
                .and_then(|file| file.take(SAMPLE_BYTES).read_to_end(&mut sample))
                .is_ok()
            && Encoding::for_bom(&sample).is_none()
            && (cuts == Cuts::AtLines || is_json_lines(&sample))
    }
}

fn length(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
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
