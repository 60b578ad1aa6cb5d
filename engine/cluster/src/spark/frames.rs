//! Bytes on a pipe or a socket: their length in eight bytes, and then themselves.

use std::io::{Read, Result, Write};

pub(crate) fn write_frame(to: &mut dyn Write, bytes: &[u8]) -> Result<()> {
    to.write_all(&(bytes.len() as u64).to_le_bytes())?;
    to.write_all(bytes)
}

pub(crate) fn read_frame(from: &mut dyn Read) -> Result<Vec<u8>> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
    from.read_exact(&mut bytes).map(|()| bytes)
}
