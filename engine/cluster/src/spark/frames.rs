//! Bytes on a pipe or a socket: their length in eight bytes, and then themselves.

use std::io::{Read, Result, Write};
use std::sync::Arc;

pub(crate) fn write_frame(to: &mut dyn Write, bytes: &[u8]) -> Result<()> {
    to.write_all(&(bytes.len() as u64).to_le_bytes())?;
    to.write_all(bytes)
}

pub fn read_frame(from: &mut dyn Read) -> Result<Arc<[u8]>> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let mut bytes = Arc::from_iter(std::iter::repeat_n(0, u64::from_le_bytes(length) as usize));
    from.read_exact(Arc::make_mut(&mut bytes)).map(|()| bytes)
}
