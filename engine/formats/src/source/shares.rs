//! Sharing files out among readers that know nothing of each other.
//!
//! Parquet and Arrow are cut between their row groups, and plain text between its rows. Where a row
//! of CSV starts is a guess, as a cell may hold line ends. A wrong guess leaves a quote open at the end
//! of the part before, whose reader then fails.

use std::io::Read;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use memchr::{memchr, memchr_iter};
use rhaisin_context::Context;
use rhaisin_value::{Error, Result};

use super::input::SAMPLE_BYTES;
use super::{Codec, Entry, Source};
use crate::json::is_json_lines;
use crate::shared_file::SharedFile;
use crate::{Files, Format, Pushdown};

/// How much is read to find a row's start. No part is shorter, so the last has all of a footer.
const WINDOW_BYTES: u64 = 64 << 10;

/// The parts of a file, each with its weight in bytes. `None` is all of it.
type Parts = Vec<(Option<Range<u64>>, u64)>;

impl Files {
    /// In order, about so many sources as `count` makes of their bytes. There is at least one.
    pub fn shares(
        &self,
        context: &Context,
        pushdown: Pushdown,
        count: impl FnOnce(usize) -> Result<usize>,
    ) -> Result<Vec<Source>> {
        let files =
            Vec::from_iter(self.source.files.iter().filter(|f| self.may_match(f, pushdown)));
        let weight = |all: &[Parts]| all.iter().flatten().map(|(_, bytes)| bytes).sum::<u64>();
        let mut parts = context.run(&files, |file| {
            let groups =
                self.stated.as_ref().map(|stated| stated.row_groups(file, &self.options, pushdown));
            // The reader of a file that cannot be opened will say why.
            let cut = |groups: Vec<_>| {
                groups.into_iter().map(|(rows, bytes)| (Some(rows), bytes)).collect()
            };
            Ok(groups.and_then(Result::ok).map_or_else(|| vec![(None, file.length())], cut))
        })?;
        let count = count(weight(&parts) as usize)? as u64;
        let size = weight(&parts) / count + 1;
        for (file, parts) in files.iter().zip(&mut parts) {
            let pieces = file.length().div_ceil(size).min(file.length() / (2 * WINDOW_BYTES));
            if pieces > 1 && self.can_cut(file).unwrap_or(false) {
                let starts =
                    self.row_starts(context, file, pieces).map_err(|e| e.within(&file.name))?;
                *parts = starts.windows(2).map(|at| (Some(at[0]..at[1]), at[1] - at[0])).collect();
            }
        }

        let (mut shares, mut before) = (vec![Vec::<Entry>::new(); count as usize], 0);
        for (&file, parts) in files.iter().zip(parts) {
            for (index, (part, bytes)) in parts.into_iter().enumerate() {
                let share = &mut shares[((before + bytes / 2) / size).min(count - 1) as usize];
                before += bytes;
                let last =
                    share.last_mut().and_then(|last| last.part.as_mut()).filter(|_| index > 0);
                match (last, &part) {
                    (Some(last), Some(part)) if last.end == part.start => last.end = part.end,
                    _ => share.push(Entry {
                        part,
                        shared_length: Some(file.length()),
                        ..file.clone()
                    }),
                }
            }
        }
        shares.retain(|files| !files.is_empty());
        shares.resize(shares.len().max(1), Vec::new());
        Ok(shares.into_iter().map(|files| self.source.with_files(files)).collect())
    }

    /// The same shares, but each text is whole in the one that has its start.
    pub fn uncut(&self, shares: &[Source]) -> Option<Vec<Source>> {
        let is_cut = |share: &Source| share.files.iter().any(|file| file.part.is_some());
        let uncut = |share: &Source| {
            let starts =
                share.files.iter().filter(|f| f.part.as_ref().is_none_or(|part| part.start == 0));
            share.with_files(starts.map(|file| Entry { part: None, ..file.clone() }).collect())
        };
        (self.stated.is_none() && shares.iter().any(is_cut))
            .then(|| shares.iter().map(uncut).collect())
    }

    fn can_cut(&self, file: &Entry) -> Result<bool> {
        let mut sample = Vec::new();
        // An escaped line end leaves no quote open, so a wrong cut there would not show.
        Ok(self.format.is_text()
            && self.options.escape.is_none()
            && self.source.access.encoding.is_none()
            && Codec::of_file(file)?.is_none()
            && file.open()?.part(0..SAMPLE_BYTES as u64).read_to_end(&mut sample)? > 0
            && Encoding::for_bom(&sample).is_none_or(|(encoding, _)| encoding == UTF_8)
            && (self.format.family() != Format::Json
                || self.options.field.is_none() && is_json_lines(&sample)))
    }

    /// Where each of about so many parts starts, and then where the last ends.
    fn row_starts(&self, context: &Context, entry: &Entry, parts: u64) -> Result<Vec<u64>> {
        let file = entry.open()?;
        let found = context.run(&Vec::from_iter(1..parts), |part| {
            let near = file.length / parts * part;
            let text = SharedFile::bytes(&file, near, WINDOW_BYTES as usize)?;
            let start = match self.format {
                Format::Csv(_) => csv_row_start(&text),
                _ => memchr(b'\n', &text).map(|at| at + 1),
            };
            Ok(start.map(|start| near + start as u64))
        })?;
        Ok([0].into_iter().chain(found.into_iter().flatten()).chain([file.length]).collect())
    }
}

impl Source {
    fn with_files(&self, files: Vec<Entry>) -> Self {
        Self { name: self.name.clone(), files, access: self.access.clone(), copies: Vec::new() }
    }

    /// All of it, as one share.
    pub fn as_share(&self) -> Self {
        self.with_files(
            self.files
                .iter()
                .map(|file| Entry { shared_length: Some(file.length()), ..file.clone() })
                .collect(),
        )
    }

    pub fn first(&self) -> Self {
        Self {
            copies: self.copies.clone(),
            ..self.with_files(self.files.iter().take(1).cloned().collect())
        }
    }

    /// The same source, for a message that goes with each of its shares.
    pub(crate) fn without_files(&self) -> Self {
        self.with_files(Vec::new())
    }

    /// Fails unless this machine has the files that were shared out. Relative paths can be right only
    /// `is_in_folder`.
    pub fn check_seen(&self, is_in_folder: bool) -> Result<()> {
        let is_seen = |file: &&Entry| {
            let length = file.path.metadata().ok().map(|file| file.len());
            file.object.is_some()
                || (is_in_folder || file.path.is_absolute()) && length == file.shared_length
        };
        self.files.iter().find(|file| !is_seen(file)).map_or(Ok(()), |file| Err(unseen(&file.name)))
    }
}

/// The error for a path that means something else to an executor.
pub fn unseen(path: &str) -> Error {
    Error::new(format!("an executor cannot see {path} as this machine does")).with_help(
        "on a cluster, files lie at an `s3://` path, or on a disk that every machine has under the same path",
    )
}

/// A quote with a cell's end on one side alone either opens or closes a cell. From there on, quotes
/// take turns (Ge, Li, Eilebrecht, Chandramouli and Kossmann, 2019).
fn csv_row_start(text: &[u8]) -> Option<usize> {
    let is_end = |byte: u8| b",;\t|\r\n".contains(&byte);
    let telling = memchr_iter(b'"', text).find_map(|at| {
        let [before, after] = [*text.get(at.checked_sub(1)?)?, *text.get(at + 1)?];
        let is_plain = ![before, after].contains(&b'"') && before != b'\\';
        (is_plain && is_end(before) != is_end(after)).then_some((at + 1, is_end(before)))
    });
    let (start, mut is_quoted) = telling.unwrap_or((0, false));
    let ends_row = |&byte: &u8| {
        is_quoted ^= byte == b'"';
        byte == b'\n' && !is_quoted
    };
    text[start..].iter().position(ends_row).map(|at| start + at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_found_from_anywhere_among_cells_with_line_ends() {
        let row = "7,\"a \"\"b\"\" c\n1,2\nd\",\"\",e\n";
        let text = row.repeat(4);
        for near in 0..row.len() {
            let start = csv_row_start(&text.as_bytes()[near..]).unwrap();
            assert_eq!((near + start) % row.len(), 0, "{near}");
        }
    }
}
