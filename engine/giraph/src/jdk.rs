//! Finding a JDK, and compiling the host with it once.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use include_dir::{Dir, File, include_dir};
use rhaisin_value::{Abbreviated, Error, Result};
use xxhash_rust::xxh3::Xxh3;

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/java");

const INSTALL: &str =
    "install a JDK of version 11 or later, such as the package `default-jdk-headless`";

pub(crate) struct Host {
    pub(crate) java: PathBuf,
    /// These win over any of a jar's.
    pub(crate) classes: PathBuf,
    /// A little of Guava. A jar that has the real one needs all of that.
    pub(crate) stand_ins: PathBuf,
}

/// What `javac` needs to compile an app.
pub fn class_path() -> Result<OsString> {
    let Host { classes, stand_ins, .. } = Host::ready()?;
    std::env::join_paths([classes, stand_ins]).map_err(|error| Error::new(error.to_string()))
}

impl Host {
    pub(crate) fn ready() -> Result<Self> {
        let (javac, sources) = (javac()?, files(&SOURCES));
        // An older JDK could not run what a newer one has compiled.
        let mut version = Xxh3::new();
        version.update(javac.as_os_str().as_encoded_bytes());
        sources.iter().for_each(|source| version.update(source.contents()));
        let cache = dirs::cache_dir().ok_or_else(|| Error::new("there is no cache folder"))?;
        let folder = cache.join(format!("rhaisin/giraph-{:016x}", version.digest()));
        if !folder.is_dir() {
            compile(&javac, &sources, &folder).map_err(|e| {
                e.within(format_args!("cannot compile the Java host into {}", folder.display()))
            })?;
        }
        let [classes, stand_ins] = ["classes", "stand-ins"].map(|name| folder.join(name));
        Ok(Self { java: javac.with_file_name("java"), classes, stand_ins })
    }
}

fn javac() -> Result<PathBuf> {
    let (found, place) = match std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
        Some(home) => (Some(Path::new(&home).join("bin/javac")), "in `JAVA_HOME`"),
        None => (which::which("javac").ok(), "on the path"),
    };
    found.and_then(|javac| javac.canonicalize().ok()).ok_or_else(|| {
        Error::new(format!("Java classes need a JDK, and there is no `javac` {place}"))
            .with_help(INSTALL)
    })
}

fn files<'d>(folder: &'d Dir) -> Vec<&'d File<'d>> {
    folder.files().chain(folder.dirs().flat_map(|inner| files(inner))).collect()
}

/// The folder gets its name last, so that nobody sees a part of it.
fn compile(javac: &Path, sources: &[&File], folder: &Path) -> Result<()> {
    let parent = folder.parent().unwrap_or(folder);
    fs::create_dir_all(parent)?;
    let draft = tempfile::tempdir_in(parent)?;
    let [source, classes, stand_ins] =
        ["source", "classes", "stand-ins"].map(|name| draft.path().join(name));
    [&source, &classes, &stand_ins].into_iter().try_for_each(fs::create_dir)?;
    SOURCES.extract(&source)?;
    let mut command = Command::new(javac);
    command.args(["-proc:none", "-cp", ".", "-d"]).arg(&classes).current_dir(source);
    let output = command.args(sources.iter().map(|file| file.path())).output()?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new(Abbreviated(said.trim(), 500).to_string()).with_help(INSTALL));
    }
    fs::rename(classes.join("com"), stand_ins.join("com"))?;
    // Another process may have been quicker.
    fs::rename(draft.path(), folder)
        .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error.into()) })
}
