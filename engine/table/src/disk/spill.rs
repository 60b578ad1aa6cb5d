//! Blocks that do not fit in memory, each in a slot of one sparse file.
//!
//! This is no LMDB file, as LMDB searches its whole list of free pages for each large value. With
//! hundreds of thousands of blocks coming and going, that takes longer than all else.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use foldhash::HashMap;
use memmap2::{Mmap, MmapOptions};
use parking_lot::Mutex;
use rhaisin_value::codec::{EncodedBatch, encode_batch};
use rhaisin_value::{Batch, Result};

/// How much of the file is mapped at a time.
const SEGMENT_BYTES: usize = 256 << 20;

/// Takes the blocks that do not fit in memory. Its file lasts as long as any of them.
pub(crate) struct Spill {
    folder: PathBuf,
    file: Mutex<Weak<SpillFile>>,
}

struct SpillFile {
    file: File,
    room: Mutex<Room>,
}

#[derive(Default)]
struct Room {
    /// Slots that nothing needs any more, by their size.
    free: HashMap<usize, Vec<Slot>>,
    /// The part of the last segment that has never been used.
    rest: Option<Slot>,
    end: u64,
}

#[derive(Clone)]
struct Slot {
    segment: Arc<Segment>,
    start: usize,
}

struct Segment {
    offset: u64,
    bytes: Mmap,
}

pub(crate) struct Spilled {
    file: Arc<SpillFile>,
    slot: Slot,
    length: usize,
}

impl Spill {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, file: Mutex::default() }
    }

    pub(crate) fn write(&self, batch: &Batch) -> Result<Spilled> {
        let written = self.file().and_then(|file| file.write(&encode_batch(batch)));
        written.map_err(|e| e.within(format_args!("cannot spill to {}", self.folder.display())))
    }

    fn file(&self) -> Result<Arc<SpillFile>> {
        let mut current = self.file.lock();
        if let Some(file) = current.upgrade() {
            return Ok(file);
        }
        std::fs::create_dir_all(&self.folder)?;
        // The file has no name, so not even a kill leaves it behind.
        let file = tempfile::tempfile_in(&self.folder)?;
        let file = Arc::new(SpillFile { file, room: Mutex::default() });
        *current = Arc::downgrade(&file);
        Ok(file)
    }
}

impl SpillFile {
    fn write(self: Arc<Self>, bytes: &[u8]) -> Result<Spilled> {
        let slot = self.take_slot(slot_size(bytes.len()))?;
        let offset = slot.segment.offset + slot.start as u64;
        let spilled = Spilled { file: self, slot, length: bytes.len() };
        spilled.file.file.write_all_at(bytes, offset)?;
        Ok(spilled)
    }

    fn take_slot(&self, size: usize) -> Result<Slot> {
        let mut room = self.room.lock();
        if let Some(slot) = room.free.get_mut(&size).and_then(Vec::pop) {
            return Ok(slot);
        }
        let fits = |rest: &Slot| rest.start + size <= rest.segment.bytes.len();
        let slot = match room.rest.take().filter(fits) {
            Some(rest) => rest,
            None => {
                let (offset, length) = (room.end, size.next_multiple_of(SEGMENT_BYTES));
                self.file.set_len(offset + length as u64)?;
                // SAFETY: no other process can open the file, and a slot is read only between its
                // one write and the drop of the `Spilled` that owns it.
                #[allow(unsafe_code)]
                let bytes =
                    unsafe { MmapOptions::new().offset(offset).len(length).map(&self.file) }?;
                room.end += length as u64;
                Slot { segment: Arc::new(Segment { offset, bytes }), start: 0 }
            }
        };
        room.rest = Some(Slot { start: slot.start + size, ..slot.clone() });
        Ok(slot)
    }
}

/// Four sizes to each doubling, so that a freed slot soon finds a use and wastes little.
fn slot_size(length: usize) -> usize {
    length.next_multiple_of((length.next_power_of_two() / 8).max(512))
}

impl Spilled {
    pub(crate) fn read<T>(&self, decode: impl FnOnce(&EncodedBatch) -> Result<T>) -> Result<T> {
        decode(&EncodedBatch::new(&self.slot.segment.bytes[self.slot.start..][..self.length])?)
    }
}

impl Drop for Spilled {
    fn drop(&mut self) {
        let mut room = self.file.room.lock();
        room.free.entry(slot_size(self.length)).or_default().push(self.slot.clone());
    }
}
