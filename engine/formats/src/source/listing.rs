//! Finding the files of a path, a glob or a folder.

use std::path::{Path, PathBuf};

use rhaisin_context::Context;
use rhaisin_value::{Error, Result};

use super::Entry;

/// Folders that nest more deeply are taken for a loop of links.
const MAX_DEPTH: usize = 32;

/// In the order of their names. There is at least one.
pub(super) fn files(context: &Context, pattern: &str) -> Result<Vec<Entry>> {
    let (path, mut found) = (expand_home(pattern), Vec::new());
    let paths = match path.exists() {
        true => vec![path.clone()],
        false => {
            let options =
                glob::MatchOptions { require_literal_leading_dot: true, ..Default::default() };
            let paths = glob::glob_with(&path.to_string_lossy(), options).into_iter().flatten();
            let paths = paths.collect::<Result<Vec<_>, _>>().map_err(crate::failure)?;
            // A pattern such as `out/*` also matches the marks that a job leaves.
            paths
                .into_iter()
                .filter(|path| !is_hidden(path) || path.extension().is_some())
                .collect()
        }
    };
    for path in paths {
        add(context, &path, 0, &mut found)?;
    }
    match std::env::current_dir() {
        _ if !found.is_empty() => Ok(found),
        _ if path.is_dir() => Err(Error::new(format!("the folder {pattern:?} has no files"))),
        Ok(here) if path.is_relative() => {
            Err(missing(pattern).with_help(format!("the current folder is {}", here.display())))
        }
        _ => Err(missing(pattern)),
    }
}

pub(super) fn delta_table() -> Error {
    Error::new("this is a Delta table, whose files also hold removed rows")
        .with_help("export it as Parquet, or name its files with a glob to read them all")
}

pub(super) fn missing(pattern: &str) -> Error {
    Error::new(format!("there is no file {pattern:?}"))
}

fn add(context: &Context, path: &Path, depth: usize, found: &mut Vec<Entry>) -> Result<()> {
    let name = path.display().to_string();
    let locate = |error: std::io::Error| Error::from(error).within(&name);
    let kind = path.metadata().map_err(locate)?;
    if kind.is_file() {
        found.push(Entry { path: path.into(), name, is_in_folder: depth > 0, ..Entry::default() });
        return context.interrupt().check();
    } else if !kind.is_dir() {
        // A pipe or a device could not be read twice, and might never end.
        return Err(Error::new(format!("{name}: this is not a file"))
            .with_help("the path \"-\" reads standard input"));
    } else if depth > MAX_DEPTH {
        return Err(Error::new(format!("{name}: the folders nest more than {MAX_DEPTH} deep")));
    } else if path.join("_delta_log").is_dir() {
        return Err(delta_table().within(name));
    }
    let listed = path.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.map_err(locate)?;
    paths.sort();
    paths
        .iter()
        .filter(|path| !is_hidden(path))
        .try_for_each(|path| add(context, path, depth + 1, found))
}

/// Hadoop's marks start with `_`, and Excel's lock files with `~$`.
pub(crate) fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || name.starts_with("~$") || name.starts_with('_') && !name.contains('=')
}

/// Takes a leading `~/` for the home folder, and leaves out `file://`.
pub fn expand_home(path: &str) -> PathBuf {
    let path = path.strip_prefix("file://").unwrap_or(path);
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
