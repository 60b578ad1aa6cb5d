//! The one ordered queue through which all output and status leave.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use jupyter_protocol::{IoPubWelcome, Status, StreamContent};
use parking_lot::Mutex;
use rhaisin_session::Stream;
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until, timeout};

use crate::publisher::Publisher;
use crate::wire::{Content, Origin, Wire};

/// Printed text waits this long for more, as Jupyter's server drops a flood of messages.
const BATCHING: Duration = Duration::from_millis(50);
/// What is sent before anyone has subscribed is lost.
const WAIT_FOR_SUBSCRIBER: Duration = Duration::from_secs(3);
/// Past this many messages, text joins its stream's last one even if the other stream came between.
const INTERLEAVED: usize = 16;

/// Adding to it never waits.
#[derive(Default)]
pub(crate) struct Outbox {
    queue: Mutex<Queue>,
    changed: Notify,
}

#[derive(Default)]
struct Queue {
    items: VecDeque<(Origin, Item)>,
    is_urgent: bool,
    /// Of what is queued or being sent, roughly.
    bytes: usize,
}

enum Item {
    Text(Stream, String),
    Message(Content),
}

/// What a message is counted as, beside any printed text in it.
const MESSAGE_BYTES: usize = 16 << 10;

impl Outbox {
    /// Every request is handled in here, so that it is busy first and idle after all its output.
    pub(crate) fn while_busy<T>(&self, origin: &Origin, work: impl FnOnce() -> T) -> T {
        self.publish(origin, Status::busy());
        let result = work();
        self.publish(origin, Status::idle());
        result
    }

    pub(crate) fn publish(&self, origin: &Origin, content: impl Into<Content>) {
        let item = Item::Message(content.into());
        let mut queue = self.queue.lock();
        queue.items.push_back((origin.clone(), item));
        queue.bytes += MESSAGE_BYTES;
        drop(queue);
        self.hurry();
    }

    pub(crate) fn print(&self, origin: &Origin, stream: Stream, text: &str) {
        let mut queue = self.queue.lock();
        queue.bytes += text.len();
        let reach = if queue.items.len() > INTERLEAVED { 2 } else { 1 };
        for (from, item) in queue.items.iter_mut().rev().take(reach) {
            match item {
                Item::Text(known, earlier) if *known == stream && from == origin => {
                    return earlier.push_str(text);
                }
                Item::Text(..) => {}
                Item::Message(_) => break,
            }
        }
        queue.items.push_back((origin.clone(), Item::Text(stream, text.to_owned())));
        queue.bytes += MESSAGE_BYTES;
        self.changed.notify_one();
    }

    /// Ends the wait for more text.
    pub(crate) fn hurry(&self) {
        self.queue.lock().is_urgent = true;
        self.changed.notify_one();
    }

    pub(crate) fn unsent_bytes(&self) -> usize {
        self.queue.lock().bytes
    }

    pub(crate) async fn serve(
        self: Arc<Self>,
        socket: Arc<Publisher>,
        mut subscriptions: UnboundedReceiver<Bytes>,
        wire: Arc<Wire>,
    ) {
        if let Ok(Some(topic)) = timeout(WAIT_FOR_SUBSCRIBER, subscriptions.recv()).await {
            welcome(&socket, &wire, topic).await;
        }
        let mut deadline = None;
        loop {
            tokio::select! {
                Some(topic) = subscriptions.recv() => welcome(&socket, &wire, topic).await,
                () = self.changed.notified() => {}
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {}
            }
            for (origin, item) in self.take_due(&mut deadline) {
                let (content, bytes) = item.into_content();
                let topic = Bytes::from(content.kind.clone());
                socket.send(wire.broadcast(topic, &origin, &content)).await;
                // The message is written before it counts as sent.
                tokio::task::yield_now().await;
                self.queue.lock().bytes -= bytes;
            }
        }
    }

    fn take_due(&self, deadline: &mut Option<Instant>) -> VecDeque<(Origin, Item)> {
        let mut queue = self.queue.lock();
        let is_due = std::mem::take(&mut queue.is_urgent)
            || queue.items.is_empty()
            || *deadline.get_or_insert_with(|| Instant::now() + BATCHING) <= Instant::now();
        if !is_due {
            return VecDeque::new();
        }
        *deadline = None;
        std::mem::take(&mut queue.items)
    }
}

impl Item {
    fn into_content(self) -> (Content, usize) {
        match self {
            Self::Message(content) => (content, MESSAGE_BYTES),
            Self::Text(stream, text) => {
                let of = if stream == Stream::Out {
                    StreamContent::stdout
                } else {
                    StreamContent::stderr
                };
                (of(&text).into(), MESSAGE_BYTES + text.len())
            }
        }
    }
}

async fn welcome(socket: &Publisher, wire: &Wire, topic: Bytes) {
    if let Ok(subscription) = String::from_utf8(topic.to_vec()) {
        let content = IoPubWelcome { subscription }.into();
        socket.send(wire.broadcast(topic, &Origin::default(), &content)).await;
    }
}
