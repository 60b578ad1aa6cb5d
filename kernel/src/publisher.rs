//! The iopub socket: the publishing side of ZMTP 3.0, with a queue for each subscriber.
//!
//! The `zeromq` crate has nothing that fits. Its XPUB writes to one subscriber after another, so one
//! that is suspended stops them all. Its PUB never drops, and does not tell who has subscribed.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bytes::{BufMut, Bytes};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, UnixListener};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use zeromq::ZmqMessage;

/// A subscriber that is so far behind is waited for, and after [`PATIENCE`] loses messages.
const MAX_QUEUED_BYTES: u32 = 16 << 20;
const PATIENCE: Duration = Duration::from_secs(2);

/// A subscriber sends only its topics.
const MAX_FRAME_BYTES: u64 = 64 << 10;
const MAX_TOPICS: usize = 1024;

const GREETING_BYTES: usize = 64;
/// The signature, the version and the mechanism. Zeros follow.
const GREETING: &[u8] = b"\xff\0\0\0\0\0\0\0\0\x7f\x03\0NULL";
const READY: &[u8] = b"\x05READY\x0bSocket-Type\0\0\0\x04XPUB";

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;

pub(crate) struct Publisher {
    subscribers: Mutex<Vec<Arc<Subscriber>>>,
    /// Gets the topic of each new subscription.
    subscriptions: UnboundedSender<Bytes>,
}

struct Subscriber {
    topics: Mutex<Vec<Bytes>>,
    queue: UnboundedSender<(Bytes, OwnedSemaphorePermit)>,
    /// A permit for each byte that the queue still takes.
    room: Arc<Semaphore>,
    /// It has been waited for in vain, and has not caught up since.
    is_stalled: AtomicBool,
}

impl Publisher {
    pub(crate) async fn bind(
        url: &str,
        subscriptions: UnboundedSender<Bytes>,
    ) -> io::Result<Arc<Self>> {
        let publisher = Arc::new(Self { subscribers: Mutex::default(), subscriptions });
        let own = publisher.clone();
        if let Some(path) = url.strip_prefix("ipc://") {
            let listener = UnixListener::bind(path)?;
            tokio::spawn(async move {
                loop {
                    own.admit(listener.accept().await.map(|(stream, _)| stream)).await;
                }
            });
        } else {
            let listener = TcpListener::bind(url.trim_start_matches("tcp://")).await?;
            tokio::spawn(async move {
                loop {
                    let stream = listener.accept().await.map(|(stream, _)| stream);
                    own.admit(stream.and_then(|s| s.set_nodelay(true).map(|()| s))).await;
                }
            });
        }
        Ok(publisher)
    }

    pub(crate) async fn send(&self, message: ZmqMessage) {
        let (frames, mut bytes) = (message.into_vec(), Vec::new());
        for (number, frame) in frames.iter().enumerate() {
            put_frame(&mut bytes, if number + 1 < frames.len() { MORE } else { 0 }, frame);
        }
        let (bytes, subscribers) = (Bytes::from(bytes), self.subscribers.lock().clone());
        for subscriber in subscribers {
            if subscriber.topics.lock().iter().any(|topic| frames[0].starts_with(topic)) {
                subscriber.offer(bytes.clone()).await;
            }
        }
    }

    async fn admit(
        self: &Arc<Self>,
        stream: io::Result<impl AsyncRead + AsyncWrite + Send + 'static>,
    ) {
        match stream {
            Ok(stream) => drop(tokio::spawn(self.clone().serve(stream))),
            // The process may be out of descriptors for a while.
            Err(_) => sleep(Duration::from_millis(100)).await,
        }
    }

    async fn serve(self: Arc<Self>, stream: impl AsyncRead + AsyncWrite) {
        let ((input, mut output), (queue, mut queued)) =
            (tokio::io::split(stream), unbounded_channel());
        let room = Arc::new(Semaphore::new(MAX_QUEUED_BYTES as usize));
        let (topics, is_stalled) = Default::default();
        let subscriber = Arc::new(Subscriber { topics, queue, room, is_stalled });
        self.subscribers.lock().push(subscriber.clone());
        let write = async {
            let mut greeting = GREETING.to_vec();
            greeting.resize(GREETING_BYTES, 0);
            put_frame(&mut greeting, COMMAND, READY);
            output.write_all(&greeting).await?;
            while let Some((bytes, _room)) = queued.recv().await {
                output.write_all(&bytes).await?;
            }
            io::Result::Ok(())
        };
        // It is routine for a client to leave.
        tokio::select! {
            _ = write => {}
            _ = self.listen(&subscriber, BufReader::new(input)) => {}
        }
        self.subscribers.lock().retain(|other| !Arc::ptr_eq(other, &subscriber));
    }

    async fn listen(
        &self,
        subscriber: &Subscriber,
        mut input: impl AsyncRead + Unpin,
    ) -> io::Result<()> {
        input.read_exact(&mut [0; GREETING_BYTES]).await?;
        loop {
            let flags = input.read_u8().await?;
            let length = match flags & LONG {
                0 => input.read_u8().await?.into(),
                _ => input.read_u64().await?,
            };
            if length > MAX_FRAME_BYTES || subscriber.topics.lock().len() > MAX_TOPICS {
                return Err(io::ErrorKind::InvalidData.into());
            }
            let mut frame = vec![0; length as usize];
            input.read_exact(&mut frame).await?;
            let mut topics = subscriber.topics.lock();
            match (flags & COMMAND, &frame[..]) {
                (0, [1, topic @ ..]) => {
                    topics.push(Bytes::copy_from_slice(topic));
                    let _ = self.subscriptions.send(Bytes::copy_from_slice(topic));
                }
                (0, [0, topic @ ..]) => topics.retain(|known| known != topic),
                _ => {}
            }
        }
    }
}

impl Subscriber {
    async fn offer(&self, bytes: Bytes) {
        let size = bytes.len().min(MAX_QUEUED_BYTES as usize) as u32;
        if self.room.available_permits() == MAX_QUEUED_BYTES as usize {
            self.is_stalled.store(false, Relaxed);
        }
        let room = match self.room.clone().try_acquire_many_owned(size) {
            Ok(room) => Some(room),
            Err(_) if self.is_stalled.load(Relaxed) => None,
            Err(_) => timeout(PATIENCE, self.room.clone().acquire_many_owned(size))
                .await
                .ok()
                .and_then(Result::ok),
        };
        match room {
            Some(room) => drop(self.queue.send((bytes, room))),
            None => self.is_stalled.store(true, Relaxed),
        }
    }
}

fn put_frame(bytes: &mut Vec<u8>, flags: u8, body: &[u8]) {
    match u8::try_from(body.len()) {
        Ok(length) => bytes.put_slice(&[flags, length]),
        Err(_) => {
            bytes.put_u8(flags | LONG);
            bytes.put_u64(body.len() as u64);
        }
    }
    bytes.put_slice(body);
}
