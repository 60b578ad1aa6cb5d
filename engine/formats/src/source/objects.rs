//! Finding the objects of a key, a glob or a folder in a bucket.

use std::path::Path;

use rhaisin_bucket::{Location, Object};
use rhaisin_context::Context;
use rhaisin_value::{Error, Result, counted};

use super::listing::{delta_table, missing};
use super::{Entry, is_hidden};
use crate::output::{committed, is_folder_mark};

/// In the order of their names. There is at least one.
pub(super) fn files(context: &Context, pattern: &Location) -> Result<Vec<Entry>> {
    let found = find(context, pattern).map_err(|error| error.within(pattern))?;
    if found.is_empty() { Err(missing(&pattern.to_string())) } else { Ok(found) }
}

fn find(context: &Context, pattern: &Location) -> Result<Vec<Entry>> {
    if let Some(object) = pattern.find()?.filter(|object| object.length > 0) {
        return Ok(vec![entry(object, false)]);
    }
    let key = pattern.key();
    let wildcard = key.find(['*', '?', '[']);
    let folder =
        wildcard.map_or(key, |at| key[..at].rsplit_once('/').map_or("", |(folder, _)| folder));
    let folder = pattern.with_key(folder);
    let glob = wildcard.map(|_| glob::Pattern::new(key)).transpose();
    let glob = glob.map_err(|error| Error::new(format!("this is no glob: {}", error.msg)))?;
    let options = glob::MatchOptions {
        require_literal_separator: true,
        require_literal_leading_dot: true,
        ..Default::default()
    };
    let is_named = |path: &Path| match &glob {
        Some(glob) => {
            glob.matches_path_with(path, options)
                && (!is_hidden(path) || path.extension().is_some())
        }
        None => path == key,
    };

    let (objects, uncommitted) = committed(&folder)?;
    if uncommitted > 0 {
        let count = counted(uncommitted, "file");
        context.notice(&format!(
            "{pattern}: passed over {count} that the last whole write did not make"
        ));
    }
    let mut found = Vec::new();
    for object in objects.into_iter().filter(|object| !is_folder_mark(object)) {
        let path = Path::new(object.location.key());
        let Some(depth) = path.ancestors().position(is_named) else { continue };
        if path.ancestors().take(depth).any(|part| part.ends_with("_delta_log")) {
            return Err(delta_table());
        } else if !path.ancestors().take(depth).any(is_hidden) {
            found.push(entry(object, depth > 0));
        }
    }
    if found.is_empty() {
        found.extend(pattern.find()?.map(|empty| entry(empty, false)));
    }
    Ok(found)
}

fn entry(object: Object, is_in_folder: bool) -> Entry {
    let name = object.location.to_string();
    Entry {
        path: name.clone().into(),
        name,
        object: Some(object),
        is_in_folder,
        ..Entry::default()
    }
}
