use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use rhaisin_cluster::Remote;
use rhaisin_context::{Context, Reservation};
use rhaisin_value::codec::{EncodedBatch, encode_batch};
use rhaisin_value::{Batch, Column, Projection, Result, Value};

use crate::disk::{IndexEntry, Snapshot, Spill, Spilled};

/// Some rows in key order, never none. Clones share them.
#[derive(Clone)]
pub struct Block(Arc<Inner>);

struct Inner {
    rows: usize,
    bytes: usize,
    last_key: Value,
    /// Set from the start for a block in memory, and for another once it has served a look-up.
    resident: OnceLock<(Batch, Reservation)>,
    place: Place,
    /// If its keys are not those in its bytes, the first of the row numbers that they are.
    first_number: Option<usize>,
}

#[derive(Clone)]
enum Place {
    Memory,
    Spilled(Arc<Spilled>),
    /// With whether a look-up has checked it.
    Stored(Arc<Snapshot>, Arc<AtomicBool>),
    /// As it came from another process.
    Encoded {
        bytes: Arc<[u8]>,
        _reservation: Arc<Option<Reservation>>,
    },
    Remote(Remote),
    /// The integers from this one on, which whoever reads them makes.
    Counting(i64),
}

impl Block {
    pub(crate) fn in_memory(batch: Batch, reservation: Reservation) -> Self {
        let block = Self::of(&batch, Place::Memory);
        block.0.resident.get_or_init(|| (batch, reservation));
        block
    }

    pub(crate) fn spilled(batch: &Batch, spilled: Spilled) -> Self {
        Self::of(batch, Place::Spilled(spilled.into()))
    }

    pub(crate) fn stored(rows: usize, bytes: usize, last_key: Value, from: Arc<Snapshot>) -> Self {
        Self::new(rows, bytes, last_key, Place::Stored(from, Arc::default()))
    }

    /// It stays in memory if the budget allows, and otherwise goes to `spill`, if there is one.
    pub(crate) fn received(
        entry: IndexEntry,
        bytes: Arc<[u8]>,
        context: &Context,
        spill: Option<&Spill>,
    ) -> Result<Self> {
        let place = match (context.reserve(bytes.len()), spill) {
            (None, Some(spill)) => Place::Spilled(spill.write(&bytes)?.into()),
            (reservation, _) => Place::Encoded { bytes, _reservation: reservation.into() },
        };
        Ok(Self::new(entry.rows, entry.bytes, entry.last_key, place))
    }

    pub(crate) fn on_cluster(entry: IndexEntry, remote: Remote) -> Self {
        Self::new(entry.rows, entry.bytes, entry.last_key, Place::Remote(remote))
    }

    /// Consecutive integers from `first`, keyed by some positions.
    pub(crate) fn counting(first: i64, positions: Range<usize>) -> Self {
        let rows = positions.len();
        Self::new(rows, rows * 2 * size_of::<i64>(), Value::Unit, Place::Counting(first))
            .numbered(positions.start)
    }

    pub(crate) fn counts_from(&self) -> Option<i64> {
        if let Place::Counting(first) = self.0.place { Some(first) } else { None }
    }

    fn counted(&self, first: i64) -> Batch {
        let values = (0..self.rows() as i64).map(|row| first + row).collect();
        Batch::numbered(self.first_number().unwrap_or(0), Column::from_ints(values))
    }

    /// The same values keyed by consecutive integers, without reading them. Only for a block that is
    /// on a cluster, or was received from one.
    pub(crate) fn numbered(&self, first: usize) -> Self {
        let Inner { rows, bytes, .. } = *self.0;
        let (last_key, place) = ((first + rows - 1).into(), self.0.place.clone());
        Self(Arc::new(Inner {
            rows,
            bytes,
            last_key,
            resident: OnceLock::new(),
            place,
            first_number: Some(first),
        }))
    }

    pub(crate) fn first_number(&self) -> Option<usize> {
        self.0.first_number
    }

    fn of(batch: &Batch, place: Place) -> Self {
        Self::new(batch.len(), batch.bytes(), batch.keys.get(batch.len() - 1), place)
    }

    fn new(rows: usize, bytes: usize, last_key: Value, place: Place) -> Self {
        Self(Arc::new(Inner {
            rows,
            bytes,
            last_key,
            resident: OnceLock::new(),
            place,
            first_number: None,
        }))
    }

    pub fn rows(&self) -> usize {
        self.0.rows
    }

    /// An estimate of the memory that the rows take when loaded.
    pub fn bytes(&self) -> usize {
        self.0.bytes
    }

    pub(crate) fn last_key(&self) -> &Value {
        &self.0.last_key
    }

    pub(crate) fn is_stored(&self) -> bool {
        matches!(self.0.place, Place::Stored(..))
    }

    /// Tells it from every other block that is alive.
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(crate) fn entry(&self) -> IndexEntry {
        IndexEntry { rows: self.rows(), bytes: self.bytes(), last_key: self.last_key().clone() }
    }

    pub(crate) fn remote(&self) -> Option<&Remote> {
        if let Place::Remote(remote) = &self.0.place { Some(remote) } else { None }
    }

    /// Whether a cluster has its rows, or can make them.
    pub fn is_remote(&self) -> bool {
        matches!(self.0.place, Place::Remote(_) | Place::Counting(_))
    }

    pub(crate) fn encoded(&self) -> Result<Arc<[u8]>> {
        let encode = || self.load(Projection::ALL).map(|batch| encode_batch(&batch).into());
        Ok(match &self.0.place {
            _ if self.first_number().is_some() => encode()?,
            Place::Encoded { bytes, .. } => bytes.clone(),
            Place::Spilled(spilled) => spilled.bytes().into(),
            Place::Remote(remote) => remote.fetch()?,
            Place::Memory | Place::Stored(..) | Place::Counting(_) => encode()?,
        })
    }

    pub fn load(&self, wanted: Projection) -> Result<Batch> {
        match self.0.resident.get() {
            Some((batch, _)) => Ok(batch.clone()),
            None if let Some(first) = self.counts_from() => Ok(self.counted(first)),
            None => self.read(|encoded| encoded.decode(wanted)),
        }
    }

    /// The given rows, whole. On disk, the others are not decoded.
    pub fn rows_at(&self, rows: &[u32]) -> Result<Batch> {
        match self.0.resident.get() {
            Some((batch, _)) => Ok(batch.filter(rows)),
            None => self.read(|encoded| encoded.take(rows)),
        }
    }

    /// The rows with keys above one and up to another. On disk, other values are not decoded.
    pub(crate) fn between(&self, above: Option<&Value>, through: &Value) -> Result<Batch> {
        let rows = |b: &Batch| above.map_or(0, |key| keys_below(b, key))..keys_below(b, through);
        match self.0.resident.get() {
            Some((batch, _)) => Ok(batch.slice(rows(batch))),
            None => self.read(|encoded| {
                let rows = rows(&encoded.decode(Projection::KEYS)?);
                encoded.take(&Vec::from_iter(rows.map(|row| row as u32)))
            }),
        }
    }

    /// Look-ups come in numbers, so the first makes the block resident if the budget allows.
    pub(crate) fn get(&self, key: &Value, context: &Context) -> Result<Option<Value>> {
        if self.0.resident.get().is_none()
            && let Some(reservation) = context.reserve(self.bytes())
        {
            let batch = self.load(Projection::ALL)?;
            self.0.resident.get_or_init(|| (batch, reservation));
        }
        match self.0.resident.get() {
            Some((batch, _)) => Ok(find(batch, key).ok().map(|row| batch.values.get(row))),
            None if let Place::Stored(snapshot, is_verified) = &self.0.place => {
                snapshot.get(self.last_key(), key, is_verified)
            }
            None => self.read(|encoded| encoded.get(key)),
        }
    }

    fn read<T>(&self, decode: impl FnOnce(&EncodedBatch) -> Result<T>) -> Result<T> {
        let fetched;
        let encoded = EncodedBatch::new(match &self.0.place {
            Place::Memory => unreachable!("a block in memory is resident"),
            Place::Stored(snapshot, _) => return snapshot.read(self.last_key(), decode),
            Place::Spilled(spilled) => spilled.bytes(),
            Place::Encoded { bytes, .. } => bytes,
            Place::Counting(_) => {
                fetched = self.encoded()?;
                &fetched
            }
            Place::Remote(remote) => {
                fetched = remote.fetch()?;
                EncodedBatch::verify(&fetched).map(|()| &fetched[..])?
            }
        })?;
        decode(&self.first_number().into_iter().fold(encoded, EncodedBatch::numbered))
    }
}

pub(crate) fn find(batch: &Batch, key: &Value) -> Result<usize, usize> {
    batch.keys.search(key)
}

pub(crate) fn keys_below(batch: &Batch, bound: &Value) -> usize {
    batch.keys.rows_below(bound, true)
}

/// Cuts a batch into even parts of at most `rows` rows and about `bytes` bytes.
pub(crate) fn cut(batch: &Batch, rows: usize, bytes: usize) -> impl Iterator<Item = Batch> {
    let total = batch.len();
    let parts = total.div_ceil(rows).max(batch.bytes() / bytes).min(total);
    (0..parts).map(move |part| batch.slice(total * part / parts..total * (part + 1) / parts))
}
