//! Any data as blocks, which are all that Spark carries. A parcel has a number, such as its sender's.

use rhaisin_store::{Block, IndexEntry, Run, Scratch};
use rhaisin_value::codec::encode_batch;
use rhaisin_value::{Batch, Column, Error, Projection, Result, Value, from_wire, to_wire};
use serde::Serialize;
use serde::de::DeserializeOwned;

const PIECE_BYTES: usize = 1 << 20;

/// Each block has one row, whose key is the parcel's number and whether the block is its last.
pub(super) fn pack(
    scratch: &Scratch,
    number: usize,
    content: &impl Serialize,
) -> Result<Vec<Block>> {
    let bytes = to_wire(content)?;
    let last = bytes.len().saturating_sub(1) / PIECE_BYTES;
    let block = |(index, piece): (usize, &[u8])| {
        let key = Value::from(2 * number + usize::from(index == last));
        let [keys, values] =
            [key.clone(), Value::Blob(piece.into())].map(|value| Column::from_values(vec![value]));
        let entry = IndexEntry { rows: 1, bytes: piece.len(), last_key: key };
        Block::received(entry, encode_batch(&Batch { keys, values }).into(), scratch, true)
    };
    bytes.chunks(PIECE_BYTES).enumerate().map(block).collect()
}

/// The number and the blocks of each parcel.
pub(super) fn parcels(blocks: &[Block]) -> impl Iterator<Item = (usize, &[Block])> {
    let key =
        |block: &Block| if let Value::Int(key) = block.last_key() { *key as usize } else { 0 };
    blocks
        .split_inclusive(move |block| key(block) % 2 == 1)
        .map(move |blocks| (key(&blocks[0]) / 2, blocks))
}

pub(super) fn unpack<T: DeserializeOwned>(blocks: &[Block]) -> Result<T> {
    let mut bytes = Vec::with_capacity(blocks.iter().map(Block::bytes).sum());
    for block in blocks {
        let Value::Blob(piece) = block.load(Projection::VALUES)?.values.get(0) else {
            return Err(Error::bailout());
        };
        bytes.extend_from_slice(&piece);
    }
    from_wire(&bytes)
}

/// One after another, as together they may not fit in memory.
pub(super) fn unpack_each<T: DeserializeOwned>(
    blocks: &[Block],
) -> impl Iterator<Item = Result<T>> {
    parcels(blocks).map(|(_, blocks)| unpack(blocks))
}

/// The values of rows that are no parcels.
pub(super) fn values_of(rows: &Run) -> Result<Column> {
    Ok(Column::concat(&rows.columns().collect::<Result<Vec<_>>>()?))
}
