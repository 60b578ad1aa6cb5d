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
use rhaisin_value::Result;

/// How much of the file is mapped at a time.
const SEGMENT_BYTES: usize = 256 << 20;

/// A slot that needs half a page or more gets whole ones, whose disk can be given back.
const PAGE_BYTES: usize = 4096;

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

    pub(crate) fn write(&self, bytes: &[u8]) -> Result<Spilled> {
        let written = self.file().and_then(|file| file.write(bytes));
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
        let spilled = Spilled { file: self, slot, length: bytes.len() };
        spilled.file.file.write_all_at(bytes, spilled.slot.offset())?;
        Ok(spilled)
    }

    fn take_slot(&self, size: usize) -> Result<Slot> {
        let mut room = self.room.lock();
        if let Some(slot) = room.free.get_mut(&size).and_then(Vec::pop) {
            return Ok(slot);
        }
        let fits = |rest: &Slot| rest.start + size <= rest.segment.bytes.len();
        let alignment = if size < PAGE_BYTES { 1 } else { PAGE_BYTES };
        let aligned = |rest: Slot| Slot { start: rest.start.next_multiple_of(alignment), ..rest };
        let slot = match room.rest.take().map(aligned).filter(fits) {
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
    let least_step = if length < PAGE_BYTES / 2 { 512 } else { PAGE_BYTES };
    length.next_multiple_of((length.next_power_of_two() / 8).max(least_step))
}

impl Slot {
    fn offset(&self) -> u64 {
        self.segment.offset + self.start as u64
    }
}

impl Spilled {
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.slot.segment.bytes[self.slot.start..][..self.length]
    }
}

impl Drop for Spilled {
    fn drop(&mut self) {
        let size = slot_size(self.length);
        #[cfg(target_os = "linux")]
        if size >= PAGE_BYTES {
            use rustix::fs::{FallocateFlags, fallocate};
            let hole = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
            // Where there are no holes, the disk waits for the slot's next use.
            let _ = fallocate(&self.file.file, hole, self.slot.offset(), size as u64);
        }
        self.file.room.lock().free.entry(size).or_default().push(self.slot.clone());
    }
}
