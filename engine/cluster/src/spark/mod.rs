//! Apache Spark, which schedules tasks, shuffles their blocks and makes lost ones again.
//!
//! The driver in `python/` runs under `spark-submit` and takes requests over a socket. Here a block is
//! opaque bytes, named by the checksum that it starts with.

mod channel;
mod dataset;
mod files;
mod frames;
mod launch;
mod output;
mod routes;
mod stage;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use rhaisin_context::Interrupt;
use rhaisin_value::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use self::channel::{Channel, Reply};
use self::dataset::Fetched;
pub(crate) use self::dataset::{BlockId, Dataset, Remote, block_id};
pub use self::frames::read_frame;
use self::frames::write_frame;
pub use self::launch::Settings;
use self::launch::launch;
pub(crate) use self::output::Delivery;
pub(crate) use self::routes::Piece;
pub(crate) use self::stage::Order;

/// A running Spark application. It ends with its last handle, or with this process.
pub struct Spark {
    pub settings: Settings,
    channel: Channel,
    interrupt: Interrupt,
    datasets_made: AtomicU64,
    fetched: Mutex<Fetched>,
}

impl Spark {
    pub fn start(
        settings: Settings,
        interrupt: &Interrupt,
        notify: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Arc<Self>> {
        let (socket, log) = launch(&settings, interrupt)?;
        let spark = Self {
            settings,
            channel: Channel::new(socket, log, Box::new(notify))?,
            interrupt: interrupt.clone(),
            datasets_made: 0.into(),
            fetched: Mutex::default(),
        };
        spark.parallelism().map(|_| spark.into())
    }

    /// How many tasks can run at once, which changes as executors come and go.
    pub(crate) fn parallelism(&self) -> Result<usize> {
        self.ask(json!({"do": "parallelism"}), &[])?.result()
    }

    pub fn is_running(&self) -> bool {
        self.ask_until(&Interrupt::default(), json!({"do": "parallelism"}), &[]).is_ok()
    }

    fn ask(&self, request: Json, blobs: &[&[u8]]) -> Result<Reply> {
        self.ask_until(&self.interrupt, request, blobs)
    }

    fn ask_until(&self, interrupt: &Interrupt, request: Json, blobs: &[&[u8]]) -> Result<Reply> {
        self.channel
            .ask(request, blobs, interrupt, &mut |_, _| Ok(true))?
            .ok_or_else(Error::interrupted)
    }
}

impl Reply {
    pub(super) fn result<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.result)
            .map_err(|e| Error::new(format!("Spark's reply is damaged: {e}")))
    }
}
