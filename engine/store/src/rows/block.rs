//! A batch of rows at rest, which is read in the same way wherever it lies.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use rhaisin_context::{Context, Reservation};
use rhaisin_value::codec::{EncodedBatch, encode_batch};
use rhaisin_value::{Batch, Column, Projection, Result, Value};

use super::Scratch;
use crate::disk::{IndexEntry, Snapshot, Spilled};

/// The bytes of a block that another machine holds.
pub trait RemoteBlock: Any + Send + Sync {
    fn fetch(&self) -> Result<Arc<[u8]>>;
}

/// Some rows, never none. Clones share them.
#[derive(Clone)]
pub struct Block(Arc<Inner>);

struct Inner {
    rows: usize,
    bytes: usize,
    last_key: Value,
    /// Set from the start for a block in memory, and for another once it has served a look-up.
    resident: OnceLock<(Batch, Arc<Reservation>)>,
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
    Remote(Arc<dyn RemoteBlock>),
    /// The integers from this one on, which whoever reads them makes.
    Counting(i64),
}

impl Block {
    pub(crate) fn in_memory(batch: Batch, reservation: Reservation) -> Self {
        let block = Self::of(&batch, Place::Memory);
        block.0.resident.get_or_init(|| (batch, reservation.into()));
        block
    }

    pub(crate) fn spilled(batch: &Batch, spilled: Spilled) -> Self {
        Self::of(batch, Place::Spilled(spilled.into()))
    }

    pub(crate) fn stored(rows: usize, bytes: usize, last_key: Value, from: Arc<Snapshot>) -> Self {
        Self::new(rows, bytes, last_key, Place::Stored(from, Arc::default()))
    }

    /// Bytes from another process. Past the budget they spill, if `may_spill`.
    pub fn received(
        entry: IndexEntry,
        bytes: Arc<[u8]>,
        scratch: &Scratch,
        may_spill: bool,
    ) -> Result<Self> {
        let place = match scratch.context.reserve(bytes.len()) {
            None if may_spill => Place::Spilled(scratch.spill.write(&bytes)?.into()),
            reservation => Place::Encoded { bytes, _reservation: reservation.into() },
        };
        Ok(Self::new(entry.rows, entry.bytes, entry.last_key, place))
    }

    pub fn on_cluster(entry: IndexEntry, remote: impl RemoteBlock) -> Self {
        Self::new(entry.rows, entry.bytes, entry.last_key, Place::Remote(Arc::new(remote)))
    }

    /// Consecutive integers from `first`, keyed by some positions.
    pub fn counting(first: i64, positions: Range<usize>) -> Self {
        let rows = positions.len();
        Self::new(rows, rows * 2 * size_of::<i64>(), Value::Unit, Place::Counting(first))
            .numbered(positions.start)
    }

    pub fn counts_from(&self) -> Option<i64> {
        if let Place::Counting(first) = self.0.place { Some(first) } else { None }
    }

    fn counted(&self, first: i64) -> Batch {
        let values = (0..self.rows() as i64).map(|row| first + row).collect();
        Batch::numbered(self.first_number().unwrap_or(0), Column::from_ints(values))
    }

    /// The same values keyed by consecutive integers, without reading them. Not for a stored block.
    pub fn numbered(&self, first: usize) -> Self {
        if let (Place::Memory, Some((batch, reservation))) = (&self.0.place, self.0.resident.get())
        {
            let batch = Batch::numbered(first, batch.values.clone());
            let block = Self::of(&batch, Place::Memory);
            block.0.resident.get_or_init(|| (batch, reservation.clone()));
            return block;
        }
        let Inner { rows, bytes, .. } = *self.0;
        let (last_key, place) = ((first + rows - 1).into(), self.0.place.clone());
        let (resident, first_number) = (OnceLock::new(), Some(first));
        Self(Arc::new(Inner { rows, bytes, last_key, resident, place, first_number }))
    }

    pub fn first_number(&self) -> Option<usize> {
        self.0.first_number
    }

    fn of(batch: &Batch, place: Place) -> Self {
        Self::new(batch.len(), bytes_of(batch), batch.keys.get(batch.len() - 1), place)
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

    pub fn last_key(&self) -> &Value {
        &self.0.last_key
    }

    pub(crate) fn is_stored(&self) -> bool {
        matches!(self.0.place, Place::Stored(..))
    }

    /// Tells it from every other block that is alive.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub fn entry(&self) -> IndexEntry {
        IndexEntry { rows: self.rows(), bytes: self.bytes(), last_key: self.last_key().clone() }
    }

    pub fn remote<T: RemoteBlock>(&self) -> Option<&T> {
        let Place::Remote(remote) = &self.0.place else { return None };
        (&**remote as &dyn Any).downcast_ref()
    }

    /// The rows, if they are in memory as columns.
    pub fn resident(&self) -> Option<&Batch> {
        self.0.resident.get().map(|(batch, _)| batch)
    }

    /// Whether a cluster has its rows, or can make them.
    pub fn is_remote(&self) -> bool {
        matches!(self.0.place, Place::Remote(_) | Place::Counting(_))
    }

    pub fn encoded(&self) -> Result<Arc<[u8]>> {
        let encode = || self.load(Projection::ALL).map(|batch| encode_batch(&batch).into());
        Ok(match &self.0.place {
            _ if self.first_number().is_some() => encode()?,
            Place::Encoded { bytes, .. } => bytes.clone(),
            Place::Spilled(spilled) => spilled.bytes()?.into(),
            Place::Remote(remote) => remote.fetch()?,
            Place::Memory | Place::Stored(..) | Place::Counting(_) => encode()?,
        })
    }

    pub fn load(&self, projection: Projection) -> Result<Batch> {
        self.slice(0..self.rows(), projection)
    }

    /// Some neighbouring rows. On disk, the others are not decoded.
    pub fn slice(&self, rows: Range<usize>, projection: Projection) -> Result<Batch> {
        match self.resident() {
            Some(batch) => Ok(projection.apply(batch.clone()).slice(rows)),
            None if let Some(first) = self.counts_from() => Ok(self.counted(first).slice(rows)),
            None => self.read(|encoded| encoded.slice(rows, projection)),
        }
    }

    /// The given rows, whole. On disk, the others are not decoded.
    pub fn take(&self, rows: &[u32]) -> Result<Batch> {
        match self.resident() {
            Some(batch) => Ok(batch.take(rows)),
            None => self.read(|encoded| encoded.take(rows)),
        }
    }

    /// The rows with keys above one and up to another. On disk, the others are not decoded.
    pub fn between(&self, above: Option<&Value>, through: &Value) -> Result<Batch> {
        if let Some(batch) = self.resident() {
            let end = |key| batch.keys.rows_below(key, true);
            return Ok(batch.slice(above.map_or(0, end)..end(through)));
        }
        self.read(|encoded| {
            let end = |key| encoded.rows_below(key, true);
            encoded.slice(above.map_or(Ok(0), end)?..end(through)?, Projection::ALL)
        })
    }

    pub(crate) fn get(&self, key: &Value, context: &Context) -> Result<Option<Value>> {
        let in_memory =
            |batch: &Batch| batch.keys.search(key).ok().map(|row| batch.values.get(row));
        self.look_up(context, in_memory, |encoded| encoded.get(key))
    }

    pub(crate) fn row(&self, row: usize, context: &Context) -> Result<(Value, Value)> {
        self.look_up(context, |batch| batch.row(row), |encoded| encoded.row(row))
    }

    /// Look-ups come in numbers, so the first makes the block resident if the budget allows.
    fn look_up<T>(
        &self,
        context: &Context,
        in_memory: impl FnOnce(&Batch) -> T,
        in_place: impl FnOnce(&EncodedBatch) -> Result<T>,
    ) -> Result<T> {
        if self.resident().is_none()
            && let Some(reservation) = context.reserve(self.bytes())
        {
            let batch = self.load(Projection::ALL)?;
            self.0.resident.get_or_init(|| (batch, reservation.into()));
        }
        match self.resident() {
            Some(batch) => Ok(in_memory(batch)),
            None if let Place::Stored(snapshot, is_verified) = &self.0.place => {
                snapshot.read_in_place(self.last_key(), is_verified, in_place)
            }
            None => self.read(in_place),
        }
    }

    fn read<T>(&self, decode: impl FnOnce(&EncodedBatch) -> Result<T>) -> Result<T> {
        let (fetched, own);
        let encoded = EncodedBatch::new(match &self.0.place {
            Place::Memory => unreachable!("a block in memory is resident"),
            Place::Stored(snapshot, _) => return snapshot.read(self.last_key(), decode),
            Place::Spilled(spilled) => {
                own = spilled.bytes()?;
                &own[..]
            }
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

/// Rows that have no keys count as if they had numbers, which they may get later.
pub(super) fn bytes_of(batch: &Batch) -> usize {
    batch.values.bytes() + batch.keys.bytes().max(size_of::<i64>() * batch.len())
}

/// Cuts a batch into even parts of at most `rows` rows and about `bytes` bytes.
pub(crate) fn cut(batch: &Batch, rows: usize, bytes: usize) -> impl Iterator<Item = Batch> {
    let total = batch.len();
    let parts = total.div_ceil(rows).max(batch.bytes() / bytes).min(total);
    (0..parts).map(move |part| batch.slice(total * part / parts..total * (part + 1) / parts))
}
