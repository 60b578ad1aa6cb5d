//! Blocks that do not fit in memory, each in a slot of one sparse file.
//!
//! This is no LMDB file, as LMDB searches its whole list of free pages for each large value. With
//! hundreds of thousands of blocks coming and going, that takes longer than all else.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use foldhash::HashMap;
use memmap2::{MmapOptions, MmapRaw};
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
    used: HashMap<usize, Vec<Slot>>,
    /// The same, once their disk has been given back.
    hollow: HashMap<usize, Vec<Slot>>,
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
    /// Parts of it are written while others are read, so no reference may ever cover the whole.
    bytes: MmapRaw,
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

    /// Gives back the disk of the free slots. That can be slow, and while work goes on they soon find
    /// another use.
    pub(crate) fn rest(&self) {
        let Some(spill) = self.file.lock().upgrade() else { return };
        let (mut room, mut holes) = (spill.room.lock(), Vec::new());
        for (size, slots) in std::mem::take(&mut room.used) {
            holes.extend(slots.iter().map(|slot| slot.offset()..slot.offset() + size as u64));
            room.hollow.entry(size).or_default().extend(slots);
        }
        holes.sort_unstable_by_key(|hole| hole.start);
        for run in holes.chunk_by(|a, b| a.end == b.start) {
            punch_hole(&spill.file, run[0].start..run[run.len() - 1].end);
        }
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
        let take = |free: &mut HashMap<usize, Vec<Slot>>| free.get_mut(&size).and_then(Vec::pop);
        if let Some(slot) = take(&mut room.used).or_else(|| take(&mut room.hollow)) {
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
                let bytes =
                    MmapOptions::new().offset(offset).len(length).map_raw_read_only(&self.file)?;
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

/// Where there are no holes, the disk waits for the slot's next use.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn punch_hole(file: &File, bytes: Range<u64>) {
    #[cfg(target_os = "linux")]
    if bytes.end - bytes.start >= PAGE_BYTES as u64 {
        use rustix::fs::{FallocateFlags, fallocate};
        let hole = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        let _ = fallocate(file, hole, bytes.start, bytes.end - bytes.start);
    }
}

impl Slot {
    fn offset(&self) -> u64 {
        self.segment.offset + self.start as u64
    }
}

impl Spilled {
    pub(crate) fn bytes(&self) -> &[u8] {
        let Slot { segment, start } = &self.slot;
        assert!(start + self.length <= segment.bytes.len());
        // SAFETY: the bytes lie within the map, which lives as long as `self`. They were written before
        // `self` was handed out, and the slot is neither written nor punched until `self` is dropped.
        // The file has no name, so no other process changes it.
        #[allow(unsafe_code)]
        unsafe {
            std::slice::from_raw_parts(segment.bytes.as_ptr().add(*start), self.length)
        }
    }
}

impl Drop for Spilled {
    fn drop(&mut self) {
        let mut room = self.file.room.lock();
        room.used.entry(slot_size(self.length)).or_default().push(self.slot.clone());
    }
}
