//! Files of blocks in a bucket, which workers write and read. They are the sequence files that Hadoop
//! makes elsewhere, so a store can be copied from one place to another.

use rhaisin_bucket::Location;
use rhaisin_store::persistent::damaged;
use rhaisin_store::{Block, IndexEntry};
use rhaisin_value::{Error, Result, Value};
use serde::{Deserialize, Serialize};

use crate::stage::Task;
use crate::worker::TaskContext;

/// The version, the classes of keys and values, two flags for no compression, and no metadata.
const HEADER: &[u8] = b"SEQ\x06\x20org.apache.hadoop.io.IntWritable\x22org.apache.hadoop.io.BytesWritable\0\0\0\0\0\0";

/// The header ends in so many random bytes. Hadoop repeats them between records, after a length of -1.
const SYNC_BYTES: usize = 16;

/// A record's length, that of its key, its key, and the length of its value.
const RECORD_HEAD_BYTES: usize = 16;

#[derive(Serialize, Deserialize)]
pub(crate) enum BlockFile {
    /// With the file's number.
    Write(Location, u32),
    Read(Location),
}

impl Task for BlockFile {
    type Answer = ();

    fn perform(self, context: &TaskContext, (): &mut ()) -> Result<()> {
        match self {
            Self::Write(file, number) => {
                let mut bytes = [HEADER, uuid::Uuid::new_v4().as_bytes()].concat();
                for block in context.inputs[0].blocks() {
                    let block = block.encoded()?;
                    let length = block.len() as u32;
                    bytes.extend(
                        [length + 8, 4, number, length].map(u32::to_be_bytes).as_flattened(),
                    );
                    bytes.extend_from_slice(&block);
                }
                file.upload(&bytes[..], bytes.len() as u64).map_err(|error| error.within(&file))
            }
            Self::Read(file) => read(context, &file).map_err(|error| error.within(&file)),
        }
    }
}

fn read(context: &TaskContext, file: &Location) -> Result<()> {
    let (_, bytes) = file.get()?.ok_or_else(|| Error::new("the file does not exist"))?;
    let mut rest =
        bytes.strip_prefix(HEADER).and_then(|rest| rest.get(SYNC_BYTES..)).ok_or_else(damaged)?;
    let mut blocks = Vec::new();
    while let Some(&length) = rest.first_chunk() {
        let length = usize::try_from(i32::from_be_bytes(length)).ok();
        let record;
        (record, rest) =
            rest.split_at_checked(length.map_or(4 + SYNC_BYTES, |n| 8 + n)).ok_or_else(damaged)?;
        if length.is_some() {
            // The block only passes through, and the manifest has its entry.
            let entry = IndexEntry { rows: 1, bytes: 0, last_key: Value::Unit };
            let block = record.get(RECORD_HEAD_BYTES..).ok_or_else(damaged)?;
            blocks.push(Block::received(entry, block.into(), context.scratch(), true)?);
        }
    }
    context.output(blocks);
    Ok(())
}
