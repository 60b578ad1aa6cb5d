//! Reading files into tables, and writing rows to files.

mod read;
mod write;

use rhaisin_value::{Error, Result};

use crate::Function;
use crate::registry::Call;

pub(crate) fn functions() -> Vec<Function> {
    read::functions().into_iter().chain(write::functions()).collect()
}

fn delimiter(call: &Call) -> Result<Option<u8>> {
    let Some(text) = call.get::<Option<String>>("delimiter")? else { return Ok(None) };
    match *text.as_bytes() {
        [byte] if !b"\"\r\n".contains(&byte) => Ok(Some(byte)),
        _ => Err(Error::new(format!("{text:?} cannot be a delimiter"))
            .with_help("give one ASCII character, such as \";\" or \"\\t\"")),
    }
}
