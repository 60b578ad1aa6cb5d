//! One request to a JVM of its own, which ends when the request or this process does.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use rhaisin_context::{Context, Interrupt};
use rhaisin_value::{Abbreviated, Column, Error, Result};

use crate::jdk::Host;
use crate::wire::{put_bytes, put_count, put_texts, take, take_column, take_text};

/// A user's class, with all that it needs to run.
pub struct Java<'a> {
    pub context: &'a Context,
    pub class: String,
    /// Of those that have a class, the first wins.
    pub jars: Vec<PathBuf>,
    /// Keys and values for Giraph's configuration.
    pub options: Vec<[String; 2]>,
    pub print: Print<'a>,
}

/// Takes what is printed, and whether that went to standard error.
type Print<'a> = Box<dyn Fn(&str, bool) + Sync + 'a>;

/// Writes the rest of a request.
type Request<'a> = &'a (dyn Fn(&mut dyn Write) -> Result<()> + Sync);

struct Jvm {
    process: Child,
    log: File,
}

impl Java<'_> {
    /// Gives the columns that the host sends. The text that it writes goes to `file`.
    pub(crate) fn ask(
        &self,
        request: &str,
        send: Request,
        file: &mut dyn Write,
    ) -> Result<Vec<Column>> {
        let (host, (socket, theirs)) = (Host::ready()?, UnixStream::pair()?);
        socket.set_read_timeout(Some(Duration::from_millis(20)))?;
        let mut jvm = Jvm::start(&host, theirs)?;
        let send_all = || {
            let out = &mut BufWriter::new(Lenient(&socket));
            let jars = self.jars.iter().chain([&host.stand_ins]);
            put_bytes(out, request)?;
            put_texts(out, &Vec::from_iter(jars.map(|jar| jar.to_string_lossy().into_owned())))?;
            put_count(out, self.context.threads())?;
            put_texts(out, self.options.as_flattened())?;
            put_bytes(out, &self.class)?;
            send(out).and_then(|()| Ok(out.flush()?))
        };
        // The JVM may print while it is still being sent to.
        std::thread::scope(|scope| {
            let sending =
                scope.spawn(|| send_all().inspect_err(|_| drop(socket.shutdown(Shutdown::Both))));
            let received =
                self.receive(&mut BufReader::new(Patient(&socket, self.context.interrupt())), file);
            let _ = jvm.process.kill();
            sending.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            self.context.interrupt().check()?;
            received.unwrap_or_else(|_| Err(jvm.last_words()))
        })
    }

    /// The outer error is that of the socket.
    fn receive(
        &self,
        input: &mut dyn Read,
        file: &mut dyn Write,
    ) -> io::Result<Result<Vec<Column>>> {
        let mut columns = Vec::new();
        loop {
            match take(input)? {
                [b'c'] => columns.push(take_column(input)?),
                [kind @ (b'o' | b'e')] => (self.print)(&take_text(input)?, kind == b'e'),
                [b'n'] => self.context.notice(&take_text(input)?),
                [b't'] => {
                    if let Err(error) = file.write_all(take_text(input)?.as_bytes()) {
                        return Ok(Err(error.into()));
                    }
                }
                [b'.'] => return Ok(Ok(columns)),
                _ => {
                    let (error, help) = (Error::new(take_text(input)?), take_text(input)?);
                    return Ok(Err(if help.is_empty() { error } else { error.with_help(help) }));
                }
            }
        }
    }
}

impl Jvm {
    fn start(host: &Host, socket: UnixStream) -> Result<Self> {
        let (log, mut command) = (tempfile::tempfile()?, Command::new(&host.java));
        command.args(["-XX:MaxRAMPercentage=50", "-XX:-UsePerfData", "-cp"]).arg(&host.classes);
        // In a group of its own, it does not get the Ctrl-C that is meant for a cell.
        command.arg("rhaisin.giraph.Main").process_group(0);
        command.stdin(OwnedFd::from(socket)).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let process = command.spawn().map_err(|e| Error::from(e).within("cannot start Java"))?;
        Ok(Self { process, log })
    }

    fn last_words(&mut self) -> Error {
        let (status, mut said) =
            (self.process.wait().map(|status| status.to_string()), String::new());
        let _ = self.log.rewind().and_then(|()| self.log.read_to_string(&mut said));
        let message = format!(
            "Java ended early ({})\n{}",
            status.unwrap_or_default(),
            Abbreviated(said, 500)
        );
        Error::new(message.trim_end())
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Waits for as long as it takes, unless it is interrupted.
struct Patient<'a>(&'a UnixStream, &'a Interrupt);

impl Read for Patient<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            self.1.check().map_err(io::Error::other)?;
            match self.0.read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
        }
    }
}

/// A JVM that has stopped listening has its reason, which the reading side learns.
struct Lenient<'a>(&'a UnixStream);

impl Write for Lenient<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .write(bytes)
            .or_else(|e| if e.kind() == ErrorKind::Interrupted { Err(e) } else { Ok(bytes.len()) })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
