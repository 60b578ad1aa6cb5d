//! The five sockets, and the kernel's life from start to exit.

use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use jupyter_protocol::{ConnectionInfo, Status};
use rhaisin_session::{Error, Result, Session, Settings, stack_bytes};
use rustix::io::Errno;
use rustix::process::{Pid, getppid, test_kill_process};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::{sleep, timeout};
use zeromq::{RepSocket, RouterRecvHalf, RouterSocket, Socket, SocketRecv, SocketSend, ZmqMessage};

use crate::console::CellConsole;
use crate::control::Control;
use crate::explorer::Explorer;
use crate::iopub::Outbox;
use crate::publisher::Publisher;
use crate::shell::Shell;
use crate::wire::{Content, Origin, Request, Wire};

/// Runs a kernel until it is shut down, or until the client that it belongs to ends. `has_lexer` tells
/// that Pygments has been given one for Rhai.
pub fn serve(connection_file: &Path, settings: Settings, has_lexer: bool) -> Result<()> {
    let connection = read_connection(connection_file).map_err(|error| {
        error.within(format_args!("cannot use the connection file {}", connection_file.display()))
    })?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(run(&connection, settings, has_lexer));
    if result.is_ok() {
        urls(&connection).iter().for_each(|url| remove_socket_file(url));
    }
    result
}

fn read_connection(path: &Path) -> Result<ConnectionInfo> {
    let connection: ConnectionInfo = serde_json::from_slice(&std::fs::read(path)?)
        .map_err(|error| Error::new(error.to_string()))?;
    match connection.signature_scheme.as_str() {
        "hmac-sha256" => Ok(connection),
        _ if connection.key.is_empty() => Ok(connection),
        other => Err(Error::new(format!("messages can be signed by hmac-sha256, not {other:?}"))),
    }
}

fn urls(to: &ConnectionInfo) -> [String; 5] {
    [to.shell_url(), to.control_url(), to.stdin_url(), to.iopub_url(), to.hb_url()]
}

async fn run(connection: &ConnectionInfo, settings: Settings, has_lexer: bool) -> Result<()> {
    let (has_owner_ended, mut sigint) = (watch_owner(), signal(SignalKind::interrupt())?);
    let mut sigterm = signal(SignalKind::terminate())?;
    let [shell_url, control_url, stdin_url, iopub_url, heartbeat_url] = urls(connection);
    let (wire, outbox) = (Arc::new(Wire::new(&connection.key)), Arc::new(Outbox::default()));
    let control = Control { has_lexer, ..Control::default() };
    outbox.publish(&Origin::default(), Status::starting());
    let (subscribed, subscriptions) = unbounded_channel();
    remove_socket_file(&iopub_url);
    let publisher = Publisher::bind(&iopub_url, subscribed).await;
    let publisher = publisher.map_err(|error| cannot_listen(&iopub_url, error))?;
    tokio::spawn(outbox.clone().serve(publisher, subscriptions, wire.clone()));
    tokio::spawn(echo(bind(&heartbeat_url).await?));
    let (replies, requests) = Replies::serve(bind(&shell_url).await?, &wire);
    let (questions, answers) = Replies::serve(bind(&stdin_url).await?, &wire);
    let (control_replies, mut control_requests) = Replies::serve(bind(&control_url).await?, &wire);

    let explorer = Explorer::new(outbox.clone(), settings.clone());
    let console = Arc::new(CellConsole {
        explorer: explorer.clone(),
        outbox: outbox.clone(),
        interrupt: control.interrupt.clone(),
        cell: Default::default(),
        questions,
        answers: answers.forward(Some).into(),
    });
    let requests = requests.forward(move |request| explorer.take(request));
    start_shell(settings, console, control.clone(), requests, replies)?;
    loop {
        tokio::select! {
            request = control_requests.next() => outbox.while_busy(&request.origin, || {
                if let Some(reply) = control.answer(&request) {
                    control_replies.send(&request.origin, reply);
                }
            }),
            _ = sigint.recv() => control.interrupt.raise(),
            _ = sigterm.recv() => break,
            () = control.shutdown.notified() => break,
            () = sleep(Duration::from_secs(1)) => if has_owner_ended() { break },
        }
    }
    control.interrupt.raise();
    // Closing a socket does not flush it.
    let flush = async {
        sleep(Duration::from_millis(30)).await;
        while outbox.unsent_bytes() > 0 {
            sleep(Duration::from_millis(5)).await;
        }
    };
    let _ = timeout(Duration::from_millis(500), flush).await;
    Ok(())
}

/// Jupyter names the process that a kernel belongs to, unless the kernel is to be independent.
fn watch_owner() -> impl Fn() -> bool {
    let owner = std::env::var("JPY_PARENT_PID")
        .ok()
        .and_then(|id| Pid::from_raw(id.parse::<u32>().ok()?.try_into().ok()?));
    let was_parent = getppid() == owner;
    move || match owner {
        // A process that has ended can be found until it is waited for, but it has no children.
        Some(_) if was_parent => getppid() != owner,
        Some(owner) => test_kill_process(owner) == Err(Errno::SRCH),
        None => false,
    }
}

fn start_shell(
    settings: Settings,
    console: Arc<CellConsole>,
    control: Control,
    requests: mpsc::Receiver<Request>,
    replies: Replies,
) -> Result<()> {
    let thread = std::thread::Builder::new().name("session".to_owned()).stack_size(stack_bytes());
    thread.spawn(move || {
        let session = Session::new(&settings, console.clone(), control.interrupt.clone());
        let (history, after_failure) = Default::default();
        Shell { session, console, control, requests, replies, history, after_failure }.run();
    })?;
    Ok(())
}

async fn bind<S: Socket>(url: &str) -> Result<S> {
    remove_socket_file(url);
    let mut socket = S::new();
    socket.bind(url).await.map_err(|error| cannot_listen(url, error))?;
    Ok(socket)
}

fn cannot_listen(url: &str, error: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot listen on {url}: {error}"))
}

/// A killed kernel leaves these behind, and its successor has the same connection file.
fn remove_socket_file(url: &str) {
    if let Some(path) = url.strip_prefix("ipc://")
        && std::fs::metadata(path).is_ok_and(|file| file.file_type().is_socket())
    {
        let _ = std::fs::remove_file(path);
    }
}

async fn echo(mut socket: RepSocket) {
    loop {
        if let Ok(ping) = socket.recv().await {
            let _ = socket.send(ping).await;
        }
    }
}

/// Sends on a ROUTER socket from any thread, without waiting.
pub(crate) struct Replies {
    queue: UnboundedSender<ZmqMessage>,
    wire: Arc<Wire>,
}

struct Requests {
    socket: RouterRecvHalf,
    wire: Arc<Wire>,
}

impl Replies {
    fn serve(socket: RouterSocket, wire: &Arc<Wire>) -> (Self, Requests) {
        let ((mut sender, socket), (queue, mut queued)) = (socket.split(), unbounded_channel());
        tokio::spawn(async move {
            while let Some(message) = queued.recv().await {
                // It is routine for a client to have left.
                let _ = sender.send(message).await;
            }
        });
        (Self { queue, wire: wire.clone() }, Requests { socket, wire: wire.clone() })
    }

    pub(crate) fn send(&self, origin: &Origin, content: impl Into<Content>) {
        let _ = self.queue.send(self.wire.reply(origin, &content.into()));
    }
}

impl Requests {
    /// The next message that is well formed and rightly signed.
    async fn next(&mut self) -> Request {
        loop {
            match self.socket.recv().await.map(|message| self.wire.open(message)) {
                Ok(Ok(request)) => return request,
                Ok(Err(fault)) => eprintln!("rhaisin: dropped a message with {fault}"),
                Err(_) => tokio::task::yield_now().await,
            }
        }
    }

    /// Sends on to another thread what `leave` does not take for itself.
    fn forward(
        mut self,
        leave: impl Fn(Request) -> Option<Request> + Send + 'static,
    ) -> mpsc::Receiver<Request> {
        let (sender, receiver) = mpsc::channel();
        tokio::spawn(async move {
            loop {
                let request = self.next().await;
                if leave(request).is_some_and(|request| sender.send(request).is_err()) {
                    return;
                }
            }
        });
        receiver
    }
}
