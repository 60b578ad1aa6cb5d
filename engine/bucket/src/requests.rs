//! What can be asked of a store.

use std::io::Read;
use std::ops::Range;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3;
use object_store::path::Path;
use object_store::{
    Error as Refusal, GetOptions, ObjectStore, ObjectStoreExt, PutMode, UpdateVersion,
    coalesce_ranges,
};
use rhaisin_context::Interrupt;
use rhaisin_value::{Error, Result};

use crate::client::wait;
use crate::{Location, Object};

/// An upload has at most 10,000 parts, which some stores want to be of one size.
const MIN_PART_BYTES: u64 = 8 << 20;
const MAX_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 4;

const GETS_AT_ONCE: usize = 32;

/// Fetching a gap of this size takes less time than one more request.
const MAX_GAP_BYTES: u64 = 256 << 10;

/// How the name starts of an object that only tries out conditional puts.
const TRIAL: &str = ".trial-";

/// What a conditional put must find.
#[derive(Clone, Copy)]
pub enum Expected<'a> {
    Nothing,
    Object(&'a Object),
}

impl Location {
    pub fn find(&self) -> Result<Option<Object>> {
        if self.key().is_empty() {
            return Ok(None);
        }
        let found = self.ask(async |store, path| if_found(store.head(path).await))?;
        Ok(found.map(|found| self.object(found)))
    }

    /// All objects in this folder and in those within it, in the order of their keys.
    pub fn list(&self) -> Result<Vec<Object>> {
        self.list_until(&Interrupt::current())
    }

    /// As [`Self::list`], for tidying after an interrupt.
    pub fn list_regardless(&self) -> Result<Vec<Object>> {
        self.list_until(&Interrupt::default())
    }

    fn list_until(&self, interrupt: &Interrupt) -> Result<Vec<Object>> {
        let found: Vec<_> = self
            .ask_until(interrupt, async |store, path| store.list(Some(path)).try_collect().await)?;
        let mut all = Vec::from_iter(found.into_iter().map(|found| self.object(found)));
        all.sort_by(|a, b| a.location.key().split('/').cmp(b.location.key().split('/')));
        Ok(all)
    }

    pub fn get(&self) -> Result<Option<(Object, Bytes)>> {
        self.get_all(std::slice::from_ref(self)).map(|mut found| found.pop())
    }

    /// Those of some small objects in this bucket that exist, in order.
    pub fn get_all(&self, objects: &[Self]) -> Result<Vec<(Object, Bytes)>> {
        let paths = objects.iter().map(Self::path).collect::<Result<Vec<_>>>()?;
        self.ask(async |store, _| {
            let get = async |path| {
                let Some(found) = if_found(store.get(path).await)? else { return Ok(None) };
                Ok(Some((self.object(found.meta.clone()), found.bytes().await?)))
            };
            let found = stream::iter(&paths).map(get).buffered(GETS_AT_ONCE);
            found.try_filter_map(async |found| Ok(found)).try_collect().await
        })
    }

    pub fn put(&self, bytes: Vec<u8>) -> Result<()> {
        self.ask(async |store, path| store.put(path, bytes.into()).await).map(drop)
    }

    /// Gives `false` if someone else was first. No other writer may have the same bytes.
    pub fn put_if(&self, expected: Expected, bytes: &[u8]) -> Result<bool> {
        self.check_conditions()?;
        Interrupt::current().check()?;
        let mode = match expected {
            Expected::Nothing => PutMode::Create,
            Expected::Object(old) => {
                PutMode::Update(UpdateVersion { e_tag: old.tag.clone(), version: None })
            }
        };
        // Once it has begun, the caller must learn how it ended.
        self.ask_until(&Interrupt::default(), async |store, path| {
            if is_accepted(store.put_opts(path, bytes.to_vec().into(), mode.into()).await)? {
                return Ok(true);
            }
            // A put whose answer was lost is sent again, and then meets itself.
            let Some(found) = if_found(store.get(path).await)? else { return Ok(false) };
            Ok(found.bytes().await? == bytes)
        })
    }

    /// Older stores pass over the condition of a put, and would lose a write without a word.
    fn check_conditions(&self) -> Result<()> {
        let client = self.client()?;
        let mut is_known = client.heeds_conditions.lock();
        if !*is_known {
            let trial = self.parent().join(&format!("{TRIAL}{:x}", fastrand::Rng::new().u64(..)));
            *is_known = trial.ask_until(&Interrupt::default(), async |store, path| {
                store.put(path, "".into()).await?;
                let again =
                    is_accepted(store.put_opts(path, "".into(), PutMode::Create.into()).await);
                // A writer need not have the right to delete.
                let _ = store.delete(path).await;
                again.map(|is_accepted| !is_accepted)
            })?;
        }
        is_known.then_some(()).ok_or_else(|| {
            Error::new("this object store has no conditional put, so a write could be lost")
                .with_help("it must heed `If-None-Match`, as newer versions of most stores do")
        })
    }

    /// The object is replaced once all the bytes are there.
    pub fn upload(&self, mut bytes: impl Read, length: u64) -> Result<()> {
        let size = MIN_PART_BYTES.max(length.div_ceil(MAX_PARTS));
        let mut next = || {
            let mut part = Vec::with_capacity(size.min(length) as usize);
            bytes.by_ref().take(size).read_to_end(&mut part).map(|_| part)
        };
        if length <= size {
            return self.put(next()?);
        }
        let mut upload = self.ask(async |store, path| store.put_multipart(path).await)?;
        let outcome = self.ask(async |_, _| {
            let unread =
                |error: std::io::Error| Refusal::Generic { store: "S3", source: error.into() };
            let parts = stream::iter(0..length.div_ceil(size));
            let parts =
                parts.map(|_| next().map(|part| upload.put_part(part.into())).map_err(unread));
            parts.try_buffer_unordered(PARTS_AT_ONCE).try_collect::<()>().await?;
            upload.complete().await
        });
        outcome.map(drop).inspect_err(|_| drop(wait(&Interrupt::default(), upload.abort())))
    }

    /// It is no error if there is none. Tidying goes on after an interrupt.
    pub fn remove(&self) -> Result<()> {
        self.ask_until(&Interrupt::default(), async |store, path| {
            if_found(store.delete(path).await)
        })
        .map(drop)
    }

    fn ask<T>(
        &self,
        request: impl AsyncFnOnce(&AmazonS3, &Path) -> Result<T, Refusal>,
    ) -> Result<T> {
        self.ask_until(&Interrupt::current(), request)
    }

    fn ask_until<T>(
        &self,
        interrupt: &Interrupt,
        request: impl AsyncFnOnce(&AmazonS3, &Path) -> Result<T, Refusal>,
    ) -> Result<T> {
        wait(interrupt, request(&self.client()?.store, &self.path()?))?
            .map_err(|e| self.explain(&e))
    }
}

impl Object {
    pub fn is_trial(&self) -> bool {
        self.location.name().starts_with(TRIAL)
    }

    /// Fails if the object is no longer in this state. No range is empty.
    pub fn read(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        self.location.ask(async |store, path| {
            let fetch = |range: Range<u64>| async move {
                let options =
                    GetOptions::new().with_range(Some(range)).with_if_match(self.tag.clone());
                store.get_opts(path, options).await?.bytes().await
            };
            coalesce_ranges(ranges, fetch, MAX_GAP_BYTES).await
        })
    }
}

fn if_found<T>(outcome: Result<T, Refusal>) -> Result<Option<T>, Refusal> {
    match outcome {
        Err(Refusal::NotFound { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn is_accepted<T>(outcome: Result<T, Refusal>) -> Result<bool, Refusal> {
    match outcome {
        Err(Refusal::AlreadyExists { .. } | Refusal::Precondition { .. }) => Ok(false),
        outcome => outcome.map(|_| true),
    }
}
