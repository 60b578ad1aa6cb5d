//! Where a store's files lie. Every path here starts within the store.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use rhaisin_bucket::{Expected, Location};
use rhaisin_value::Result;
use serde::Deserialize;

use crate::Spark;

/// The one file of a folder that has been published.
const PUBLISHED: &str = "manifest";

pub(super) enum Volume {
    /// Any file system that Spark can reach, under this URL.
    Hadoop(Arc<Spark>, String),
    Bucket(Location),
}

/// A file or a folder.
#[derive(Clone, PartialEq, Deserialize)]
pub(crate) struct Listed {
    pub(super) name: String,
    /// In milliseconds since 1970, if that is known.
    changed: Option<u64>,
    /// An object's time is only to the second.
    tag: Option<String>,
}

impl Listed {
    /// By the store's own clock.
    pub(super) fn time_since(&self, earlier: &Self) -> Duration {
        let millis = self.changed.zip(earlier.changed).map(|(now, then)| now.saturating_sub(then));
        Duration::from_millis(millis.unwrap_or(0))
    }

    /// What has no time is never old.
    pub(super) fn is_older_than(&self, age: Duration) -> bool {
        let changed = self.changed.map(|millis| UNIX_EPOCH + Duration::from_millis(millis));
        changed.is_some_and(|changed| changed.elapsed().is_ok_and(|own| own > age))
    }
}

impl Volume {
    pub(super) fn url(&self, path: &str) -> String {
        match self {
            Self::Hadoop(_, root) => format!("{root}/{path}"),
            Self::Bucket(root) => root.join(path).to_string(),
        }
    }

    /// A store may hold up conditional puts that meet, and a put may be sent again. A renaming is instant.
    pub(super) fn longest_publishing(&self) -> Duration {
        match self {
            Self::Hadoop(..) => Duration::ZERO,
            Self::Bucket(_) => Duration::from_secs(120),
        }
    }

    /// A folder that does not exist is empty.
    pub(super) fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        let folder = match self {
            Self::Hadoop(spark, _) => return spark.list(&self.url(folder)),
            Self::Bucket(root) => root.join(folder),
        };
        let mut all = Vec::<Listed>::new();
        for object in folder.list()?.into_iter().filter(|object| !object.is_trial()) {
            let Some(name) =
                object.location.within(&folder).and_then(|path| path.split('/').next())
            else {
                continue;
            };
            let changed = object.changed.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            let changed = changed.map(|time| time.as_millis() as u64);
            match all.last_mut().filter(|last| last.name == name) {
                Some(last) => (last.changed, last.tag) = (last.changed.max(changed), object.tag),
                None => all.push(Listed { name: name.to_owned(), changed, tag: object.tag }),
            }
        }
        Ok(all)
    }

    /// What [`Self::publish`] wrote, unless it has been removed.
    pub(super) fn read_published(&self, folder: &str) -> Result<Option<Arc<[u8]>>> {
        match self {
            Self::Hadoop(spark, _) => spark.read_published(&self.url(folder)),
            Self::Bucket(root) => {
                Ok(root.join(folder).join(PUBLISHED).get()?.map(|(_, bytes)| bytes[..].into()))
            }
        }
    }

    /// Makes a folder with one file in a single step. Gives `false` if someone else was first.
    pub(super) fn publish(&self, folder: &str, bytes: &[u8]) -> Result<bool> {
        match self {
            Self::Hadoop(spark, _) => spark.publish(&self.url(folder), bytes),
            Self::Bucket(root) => {
                root.join(folder).join(PUBLISHED).put_if(Expected::Nothing, bytes)
            }
        }
    }

    /// Makes an empty file, or makes it again.
    pub(super) fn touch(&self, file: &str) -> Result<()> {
        match self {
            Self::Hadoop(spark, _) => spark.touch(&self.url(file)),
            Self::Bucket(root) => root.join(file).put(Vec::new()),
        }
    }

    pub(super) fn remove_file(&self, file: &str) -> Result<()> {
        match self {
            Self::Hadoop(..) => self.remove(file),
            Self::Bucket(root) => root.join(file).remove(),
        }
    }

    /// In a bucket, the greatest number goes last, so that a table never steps back to an older version.
    pub(super) fn remove(&self, folder: &str) -> Result<()> {
        let mut objects = match self {
            Self::Hadoop(spark, _) => return spark.remove(&self.url(folder)),
            Self::Bucket(root) => root.join(folder).list_regardless()?,
        };
        objects.sort_by_key(|object| object.location.key().len());
        objects.iter().try_for_each(|object| object.location.remove())
    }
}
