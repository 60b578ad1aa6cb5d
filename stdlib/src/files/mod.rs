mod format;
mod keys;
mod read;
mod reader;
mod write;
mod writer;

use std::path::Path;

use rhaisin_table::cluster::{Desk, Performer};
use rhaisin_value::{Error, Result};

use crate::Function;
use crate::registry::Call;

pub(crate) use format::Format;
pub(crate) use reader::Reader;
pub(crate) use writer::Writer;

pub(crate) const PERFORMERS: [Performer; 3] = [
    Performer::of::<reader::ReadShare>(),
    Performer::of::<keys::KeyBy>(),
    Performer::of::<Writer>(),
];

pub(crate) fn functions() -> Vec<Function> {
    read::functions().into_iter().chain(write::functions()).collect()
}

/// On an executor, a path must mean what it means to the script.
fn check_seen(desk: &Desk, path: &Path, must_exist: bool) -> Result<()> {
    if (path.is_absolute() || desk.is_in_folder) && (!must_exist || path.exists()) {
        return Ok(());
    }
    Err(Error::new(format!("an executor cannot see {}", path.display()))
        .with_help("on a cluster, files lie on a disk that every machine has under the same path"))
}

fn delimiter(call: &Call) -> Result<Option<u8>> {
    let Some(text) = call.get::<Option<String>>("delimiter")? else { return Ok(None) };
    match *text.as_bytes() {
        [byte] if !b"\"\r\n".contains(&byte) => Ok(Some(byte)),
        _ => Err(Error::new(format!("{text:?} cannot be a delimiter"))
            .with_help("give one ASCII character, such as \";\" or \"\\t\"")),
    }
}
