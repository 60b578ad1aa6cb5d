//! Blocks that do not fit in memory, each in a slot of one sparse file.
//!
//! This is no LMDB file, as LMDB searches its whole list of free pages for each large value. With
//! hundreds of thousands of blocks coming and going, that takes longer than all else.

use std::borrow::Cow;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use memmap2::{MmapOptions, MmapRaw};
use parking_lot::Mutex;
use rhaisin_context::address_space;
use rhaisin_value::Result;

use super::free_space::FreeSpace;

/// How much of the file is mapped at a time.
const SEGMENT_BYTES: usize = 256 << 20;

/// Lies unused between segments, so that no free extent spans two. It suits any size of page.
const GAP_BYTES: u64 = 64 << 10;

/// Slots are multiples of this, so that none leaves a useless sliver.
const SECTOR_BYTES: usize = 512;

/// Takes the blocks that do not fit in memory. Its file lasts as long as any of them.
pub(crate) struct Spill {
    folder: PathBuf,
    file: Mutex<Weak<SpillFile>>,
}

struct SpillFile {
    /// It is closed first, so that the maps are the last to let go of it.
    file: File,
    room: Mutex<Room>,
}

#[derive(Default)]
struct Room {
    free: FreeSpace,
    segments: Vec<Arc<Segment>>,
}

struct Slot {
    segment: Arc<Segment>,
    start: usize,
}

struct Segment {
    offset: u64,
    length: usize,
    /// Parts of it are written while others are read, so no reference may ever cover the whole. Under
    /// `ulimit -v` there is none, as maps count against that like memory.
    map: Option<MmapRaw>,
}

pub(crate) struct Spilled {
    /// It is dropped before its file, which then holds the last reference to each map.
    slot: Slot,
    file: Arc<SpillFile>,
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
        spill.room.lock().free.take_disk().for_each(|hole| punch_hole(&spill.file, hole));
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
        let spilled = Spilled { slot, file: self, length: bytes.len() };
        spilled.file.file.write_all_at(bytes, spilled.slot.offset())?;
        Ok(spilled)
    }

    fn take_slot(&self, size: usize) -> Result<Slot> {
        let mut room = self.room.lock();
        let offset = loop {
            match room.free.take(size as u64) {
                Some(offset) => break offset,
                None => self.grow(&mut room, size.next_multiple_of(SEGMENT_BYTES))?,
            }
        };
        let segment = &room.segments[room.segments.partition_point(|s| s.offset <= offset) - 1];
        Ok(Slot { start: (offset - segment.offset) as usize, segment: segment.clone() })
    }

    fn grow(&self, room: &mut Room, length: usize) -> Result<()> {
        let after = |last: &Arc<Segment>| last.offset + last.length as u64 + GAP_BYTES;
        let offset = room.segments.last().map_or(0, after);
        self.file.set_len(offset + length as u64)?;
        let map = || MmapOptions::new().offset(offset).len(length).map_raw_read_only(&self.file);
        let map = address_space().is_none().then(map).transpose()?;
        room.segments.push(Arc::new(Segment { offset, length, map }));
        room.free.give(offset..offset + length as u64, false);
        Ok(())
    }
}

impl Drop for Room {
    /// The system can take seconds to free a large file, and no result has to wait for that.
    fn drop(&mut self) {
        if self.segments.len() > 1 {
            let segments = std::mem::take(&mut self.segments);
            // If no thread starts, they are freed here.
            let _ = std::thread::Builder::new().spawn(move || drop(segments));
        }
    }
}

fn slot_size(length: usize) -> usize {
    length.max(1).next_multiple_of(SECTOR_BYTES)
}

/// Where there are no holes, the disk waits for the slot's next use.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn punch_hole(file: &File, bytes: Range<u64>) {
    #[cfg(target_os = "linux")]
    {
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
    pub(crate) fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        let Slot { segment, start } = &self.slot;
        let Some(map) = &segment.map else {
            let mut bytes = vec![0; self.length];
            self.file.file.read_exact_at(&mut bytes, self.slot.offset())?;
            return Ok(bytes.into());
        };
        assert!(start + self.length <= map.len());
        // SAFETY: the bytes lie within the map, which lives as long as `self`. They were written before
        // `self` was handed out, and the slot is neither written nor punched until `self` is dropped.
        // The file has no name, so no other process changes it.
        #[allow(unsafe_code)]
        Ok(unsafe { std::slice::from_raw_parts(map.as_ptr().add(*start), self.length) }.into())
    }
}

impl Drop for Spilled {
    fn drop(&mut self) {
        let start = self.slot.offset();
        self.file.room.lock().free.give(start..start + slot_size(self.length) as u64, true);
    }
}
