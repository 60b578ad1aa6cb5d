//! The addresses of objects.

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use object_store::ObjectMeta;
use object_store::path::Path;
use rhaisin_value::{Error, Result, Text};
use serde::{Deserialize, Serialize};

use crate::settings::Settings;

const SCHEME: &str = "s3://";

/// An object or a folder of them, with the means to reach it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub(crate) bucket: Text,
    /// It has no slash at either end.
    key: Text,
    pub(crate) settings: Settings,
}

/// One state of an object.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub location: Location,
    pub length: u64,
    /// Some stores give no time.
    pub changed: Option<SystemTime>,
    pub tag: Option<String>,
}

impl Location {
    /// Gives `None` for a path that does not start with `s3://`.
    pub fn of(path: &str) -> Result<Option<Self>> {
        let Some((_, rest)) = path.split_at_checked(SCHEME.len()).filter(|_| Self::is_one(path))
        else {
            return Ok(None);
        };
        let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
        // The path is not quoted, as it may be `s3://KEY:SECRET@bucket`.
        if !bucket.starts_with(|c: char| c.is_ascii_alphanumeric()) || !bucket.bytes().all(is_plain)
        {
            return Err(Error::new("an object's path starts with `s3://` and the name of its bucket")
                .with_help("keys go in `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`, and an address in `AWS_ENDPOINT_URL`"));
        }
        let location = Self {
            bucket: bucket.into(),
            key: key.trim_matches('/').into(),
            settings: Settings::of_environment(),
        };
        location.path().map(|_| Some(location))
    }

    pub fn is_one(path: &str) -> bool {
        path.get(..SCHEME.len()).is_some_and(|start| start.eq_ignore_ascii_case(SCHEME))
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn name(&self) -> &str {
        self.key.rsplit('/').next().unwrap_or_default()
    }

    /// Another key in the same bucket.
    pub fn with_key(&self, key: &str) -> Self {
        Self { key: key.trim_matches('/').into(), ..self.clone() }
    }

    pub fn join(&self, rest: &str) -> Self {
        self.with_key(&format!("{}/{rest}", self.key))
    }

    /// That of a bucket is the bucket.
    pub fn parent(&self) -> Self {
        self.with_key(self.key.rsplit_once('/').map_or("", |(parent, _)| parent))
    }

    /// The rest of its key, if it lies in a folder.
    pub fn within(&self, folder: &Self) -> Option<&str> {
        let rest = self.key.strip_prefix(folder.key())?;
        if folder.key.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    pub(crate) fn path(&self) -> Result<Path> {
        Path::parse(self.key()).map_err(|_| {
            Error::new(format!(
                "the key {:?} has `//`, `.`, `..` or a control character",
                self.key()
            ))
        })
    }

    pub(crate) fn object(&self, found: ObjectMeta) -> Object {
        let millis =
            u64::try_from(found.last_modified.timestamp_millis()).ok().filter(|&ms| ms > 0);
        Object {
            location: self.with_key(found.location.as_ref()),
            length: found.size,
            changed: millis.map(|millis| UNIX_EPOCH + Duration::from_millis(millis)),
            tag: found.e_tag,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.key.is_empty() { "" } else { "/" };
        write!(f, "{SCHEME}{}{slash}{}", self.bucket, self.key)
    }
}
