//! The files that some paths name, wherever they lie and however they are packed.

mod compression;
mod download;
mod entry;
mod input;
mod listing;
mod objects;
mod partitions;
mod shares;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use compression::{Codec, check_archive};
use encoding_rs::{Encoding, UTF_8};
pub(crate) use entry::{Entry, Stamp};
pub use input::Input;
pub use listing::expand_home;
pub(crate) use listing::is_hidden;
pub(crate) use partitions::give_types;
pub use partitions::partition_folders;
use rhaisin_bucket::Location;
use rhaisin_context::Context;
use rhaisin_value::{Error, Result, counted};
use serde::{Deserialize, Serialize};
pub use shares::unseen;
use tempfile::TempDir;

use crate::{Format, signature};

#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    name: String,
    /// There is at least one, except in a share.
    pub(crate) files: Vec<Entry>,
    pub(crate) access: Access,
    /// The folders of the files that were fetched or unpacked.
    #[serde(skip)]
    copies: Vec<Arc<TempDir>>,
}

/// How to get at the bytes of a file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Access {
    pub encoding: Option<String>,
    /// How long a server may be silent.
    pub timeout: Option<Duration>,
    /// How many bytes a file may expand to, in place of the usual limit.
    pub max_size: Option<u64>,
    /// The first readers took any `.gz`, and so still do.
    pub limits_gzip: bool,
}

impl Source {
    /// Each pattern is a file, a folder, a glob, a URL, any of the first three in a bucket, or `-` for standard input.
    pub fn new(
        context: &Context,
        patterns: &[impl AsRef<str>],
        mut access: Access,
    ) -> Result<Self> {
        access.encoding = access.encoding.as_deref().map(encoding_name).transpose()?.flatten();
        let names = Vec::from_iter(patterns.iter().map(|pattern| download::name(pattern.as_ref())));
        let name = match &names[..] {
            [] => return Err(Error::new("the array of paths is empty")),
            [only] => only.clone(),
            [first, rest @ ..] => format!("{first} and {} more", rest.len()),
        };
        let mut source = Self { name, files: Vec::new(), access, copies: Vec::new() };
        for (pattern, name) in patterns.iter().map(AsRef::as_ref).zip(names) {
            let timeout = source.access.timeout;
            let found = match download::file_name(pattern) {
                None if let Some(location) = Location::of(pattern)? => {
                    objects::files(context, &location)?
                }
                None => listing::files(context, pattern)?,
                Some(file_name) => {
                    let path = source
                        .copy(&file_name, |file| download::fetch(context, pattern, timeout, file));
                    vec![Entry {
                        path: path.map_err(|error| error.within(&name))?,
                        name,
                        ..Entry::default()
                    }]
                }
            };
            source.files.extend(found);
        }
        partitions::find(patterns, &mut source.files);
        source.replace_each(|source, file| compression::unzip(context, source, file))?;
        Ok(source)
    }

    /// Whether a pattern names bytes that this process would copy.
    pub fn is_download(pattern: &str) -> bool {
        download::file_name(pattern).is_some()
    }

    pub fn paths(&self) -> Vec<&Path> {
        self.files.iter().map(|file| &*file.path).collect()
    }

    /// The length of its files, also of those that it has only a part of.
    pub fn bytes(&self) -> usize {
        self.files.iter().map(|file| file.length() as usize).sum()
    }

    /// Whether it has files that only this process can see.
    pub fn is_private(&self) -> bool {
        !self.copies.is_empty()
    }

    /// The format that the names of the files state, or else the first one's bytes.
    pub fn format(&self) -> Result<Format> {
        let file = &self.files[0];
        let guess = || {
            file.start()
                .map(|start| signature::guess(&start))
                .map_err(|error| error.within(&file.name))
        };
        self.named_format()?.map_or_else(guess, Ok)
    }

    pub fn named_format(&self) -> Result<Option<Format>> {
        let mut named = self.files.iter().filter_map(|file| Some((Format::of(&file.path)?, file)));
        let Some((format, first)) = named.next() else { return Ok(None) };
        match named.find(|(other, file)| file.is_in_folder && other.family() != format.family()) {
            None => Ok(Some(format)),
            Some((_, other)) => Err(Error::new(format!(
                "{self} has files of several formats, such as {} and {}",
                first.name, other.name
            ))
            .with_help(format!("choose one, as in `#{{format: {:?}}}`", format.name()))),
        }
    }

    /// Leaves out what else a folder holds beside the files of a format.
    pub(crate) fn keep(&mut self, context: &Context, format: Format) {
        let fits = |file: &Entry| {
            Format::of(&file.path).is_some_and(|own| own.family() == format.family())
        };
        if self.files.iter().any(fits) {
            let others =
                Vec::from_iter(self.files.extract_if(.., |file| file.is_in_folder && !fits(file)));
            if let Some(first) = others.first() {
                let count = counted(others.len(), "file");
                context.notice(&format!(
                    "{self}: passed over {count} of another kind, such as {}",
                    first.name
                ));
            }
        }
    }

    /// Expands the compressed files, for a format that is not read from start to end. The readers of
    /// those without a schema also need objects on a disk.
    pub(crate) fn expand(&mut self, context: &Context, format: Format) -> Result<()> {
        self.replace_each(|source, file| {
            if Codec::of_file(file)?.is_none() && (file.object.is_none() || format.has_schema()) {
                return Ok(None);
            }
            let bytes = compression::expanded(file, &source.access, |file| file)?;
            source.copy("expanded", |copy| copy_all(context, bytes, copy)).map(Some)
        })
    }

    fn replace_each(
        &mut self,
        replace: impl Fn(&mut Self, &Entry) -> Result<Option<PathBuf>>,
    ) -> Result<()> {
        for mut file in std::mem::take(&mut self.files) {
            if let Some(copy) = replace(self, &file).map_err(|error| error.within(&file.name))? {
                (file.path, file.object, file.head) = (copy, None, Default::default());
            }
            self.files.push(file);
        }
        Ok(())
    }

    /// A file that lasts as long as this does. Only the endings of `name` are used, as it may come
    /// from a server or an archive.
    fn copy(&mut self, name: &str, fill: impl FnOnce(File) -> Result<()>) -> Result<PathBuf> {
        let folder = TempDir::with_prefix("rhaisin-")?;
        let endings = Vec::from_iter(name.split('.').skip(1).filter(|ending| {
            (1..10).contains(&ending.len())
                && ending.bytes().all(|byte| byte.is_ascii_alphanumeric())
        }));
        let endings = endings[endings.len().saturating_sub(2)..].join(".");
        let path = folder.path().join("copy").with_extension(endings);
        self.copies.push(folder.into());
        fill(File::create(&path)?).map(|()| path)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// UTF-8 gives `None`. Its bytes then pass through, so that bad ones are refused, not replaced.
fn encoding_name(label: &str) -> Result<Option<String>> {
    let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::new(format!("there is no encoding called {label:?}"))
            .with_help("common ones are \"utf-8\", \"utf-16\", \"latin1\" and \"shift_jis\"")
    })?;
    Ok((encoding != UTF_8).then(|| encoding.name().to_owned()))
}

fn copy_all(context: &Context, mut from: impl Read, mut to: impl io::Write) -> Result<()> {
    while io::copy(&mut from.by_ref().take(1 << 20), &mut to)? > 0 {
        context.interrupt().check()?;
    }
    Ok(())
}
