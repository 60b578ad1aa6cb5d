//! Requests to the driver, and its replies. A message is a frame of JSON and then the frames of bytes
//! that this announces.

use std::io::{self, BufReader, BufWriter, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use parking_lot::Mutex;
use rhaisin_context::Interrupt;
use rhaisin_value::{Error, Result};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::launch::Log;
use super::{read_frame, write_frame};

pub(super) struct Channel {
    socket: Mutex<BufWriter<UnixStream>>,
    /// With the number of the last request. Held from a request until its last reply.
    replies: Mutex<(Receiver<Reply>, u64)>,
    log: Log,
    notify: Notify,
}

pub(super) type Notify = Box<dyn Fn(&str) + Send + Sync>;

#[derive(Deserialize)]
pub(super) struct Reply {
    request: u64,
    frames: usize,
    /// Set on a task's report, which is not the last reply.
    task: Option<usize>,
    error: Option<String>,
    help: Option<String>,
    /// What the user should hear while the work goes on.
    notice: Option<String>,
    #[serde(default)]
    pub(super) result: Json,
    #[serde(skip)]
    pub(super) blobs: Vec<Arc<[u8]>>,
}

/// Takes a task's report, and tells whether the work should go on.
pub(super) type OnReport<'a> = &'a mut dyn FnMut(usize, Reply) -> Result<bool>;

impl Channel {
    pub(super) fn new(socket: UnixStream, log: Log, notify: Notify) -> Result<Self> {
        let ((sender, replies), mut incoming) =
            (mpsc::channel(), BufReader::new(socket.try_clone()?));
        std::thread::Builder::new().spawn(move || {
            while read_reply(&mut incoming).is_ok_and(|reply| sender.send(reply).is_ok()) {}
        })?;
        Ok(Self {
            socket: Mutex::new(BufWriter::new(socket)),
            replies: Mutex::new((replies, 0)),
            log,
            notify,
        })
    }

    /// For a request that has no reply.
    pub(super) fn tell(&self, request: Json, blobs: &[&[u8]]) {
        // If Spark has ended, the next request that waits will say so.
        let _ = self.send(request, blobs);
    }

    /// Gives the last reply, or `None` if `on_report` has called the work off.
    pub(super) fn ask(
        &self,
        mut request: Json,
        blobs: &[&[u8]],
        interrupt: &Interrupt,
        on_report: OnReport,
    ) -> Result<Option<Reply>> {
        let (replies, number) = &mut *self.replies.lock();
        interrupt.check()?;
        *number += 1;
        request["request"] = (*number).into();
        self.send(request, blobs).map_err(|_| self.ended())?;
        let mut wait = || loop {
            interrupt.check()?;
            match replies.recv_timeout(Duration::from_millis(20)) {
                Ok(reply) if reply.request != *number => {}
                Ok(Reply { error: Some(error), help, .. }) => {
                    return Err(help.into_iter().fold(Error::new(error), Error::with_help));
                }
                Ok(Reply { notice: Some(notice), .. }) => (self.notify)(&notice),
                Ok(reply @ Reply { task: None, .. }) => return Ok(Some(reply)),
                Ok(reply @ Reply { task: Some(task), .. }) => {
                    if !on_report(task, reply)? {
                        return Ok(None);
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(self.ended()),
            }
        };
        let outcome = wait();
        if !matches!(outcome, Ok(Some(_))) {
            self.tell(json!({"do": "cancel", "request": *number}), &[]);
        }
        outcome
    }

    fn send(&self, mut request: Json, blobs: &[&[u8]]) -> io::Result<()> {
        request["frames"] = blobs.len().into();
        let socket = &mut *self.socket.lock();
        write_frame(socket, request.to_string().as_bytes())?;
        blobs.iter().try_for_each(|blob| write_frame(socket, blob))?;
        socket.flush()
    }

    fn ended(&self) -> Error {
        self.log.explain("Spark has ended").with_help(
            "`init` starts it again; its temporary tables are lost, and persistent ones are not",
        )
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        let _ = self.socket.get_mut().get_ref().shutdown(Shutdown::Both);
    }
}

fn read_reply(incoming: &mut BufReader<UnixStream>) -> io::Result<Reply> {
    let reply: Reply = serde_json::from_slice(&read_frame(incoming)?)?;
    let blobs = (0..reply.frames).map(|_| read_frame(incoming)).collect::<io::Result<_>>()?;
    Ok(Reply { blobs, ..reply })
}
