//! Copying what lies at a URL, or comes on standard input, as a reader may need it more than once.

use std::fs::File;
use std::io::{IsTerminal, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use rhaisin_context::Context;
use rhaisin_value::{Error, Result};
use ureq::tls::{RootCerts, TlsConfig};

const TIMEOUT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(50);

enum Part {
    Length(Option<u64>),
    Bytes(Vec<u8>),
}

/// A URL without its password and its query, which may hold a secret. Any other pattern stays.
pub(super) fn name(pattern: &str) -> String {
    let Some((scheme, rest)) = split_url(pattern) else { return pattern.to_owned() };
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    format!("{scheme}://{}{path}", authority.rsplit('@').next().unwrap_or_default())
}

/// Gives `None` for a pattern that names files on a disk.
pub(super) fn file_name(pattern: &str) -> Option<String> {
    let is_remote = split_url(pattern).is_some() || pattern == "-" && !Path::new(pattern).exists();
    is_remote.then(|| name(pattern).splitn(4, '/').nth(3).unwrap_or_default().to_owned())
}

fn split_url(pattern: &str) -> Option<(&str, &str)> {
    pattern
        .split_once("://")
        .filter(|(scheme, _)| ["http", "https"].contains(&&*scheme.to_lowercase()))
}

pub(super) fn fetch(
    context: &Context,
    pattern: &str,
    timeout: Option<Duration>,
    mut file: File,
) -> Result<()> {
    // A read that blocks cannot be interrupted, but the wait for its thread can.
    let ((sender, receiver), pattern) = (sync_channel(4), pattern.to_owned());
    let reader = std::thread::Builder::new().spawn(move || match &*pattern {
        "-" => send_stdin(&sender),
        url => send_url(url, timeout.unwrap_or(TIMEOUT), &sender),
    })?;
    let mut stage = None;
    loop {
        context.interrupt().check()?;
        match receiver.recv_timeout(POLL) {
            Ok(Part::Length(bytes)) => {
                stage = Some(context.progress().stage(bytes.map(|n| n as usize)))
            }
            Ok(Part::Bytes(bytes)) => {
                file.write_all(&bytes)?;
                stage.iter().for_each(|stage| stage.finish(bytes.len()));
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            }
        }
    }
}

fn send_stdin(sender: &SyncSender<Part>) -> Result<()> {
    static IS_READ: AtomicBool = AtomicBool::new(false);
    let refuse = |cause: &str| {
        Error::new(format!("standard input {cause}"))
            .with_help("pipe a file in, as in `cat x.csv | rhaisin -e 'read(\"-\")'`")
    };
    if std::io::stdin().is_terminal() {
        return Err(refuse("is the terminal"));
    } else if IS_READ.swap(true, Relaxed) {
        return Err(Error::new("standard input has been read already")
            .with_help("keep its rows in a variable"));
    }
    send_all(std::io::stdin(), sender)?.then_some(()).ok_or_else(|| refuse("is empty"))
}

fn send_url(url: &str, timeout: Duration, sender: &SyncSender<Part>) -> Result<()> {
    #[expect(
        deprecated,
        reason = "it lacks post-quantum keys, but the other provider takes minutes to build"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider.into());
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("rhaisin/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .timeout_resolve(Some(timeout))
        .timeout_connect(Some(timeout))
        .timeout_per_read(Some(timeout));
    let explain = |error: ureq::Error| match error {
        ureq::Error::Timeout(_) => Error::new(format!(
            "timed out, as the server sent nothing for {} s",
            timeout.as_secs_f64()
        ))
        .with_help("`timeout` sets how many seconds to wait"),
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => Error::new("this is not a valid URL"),
        ureq::Error::Io(error) => Error::new(format!("the download failed: {error}")),
        other => Error::new(format!("the download failed: {other}")),
    };
    let response =
        config.build().new_agent().get(url.replace(' ', "%20")).call().map_err(explain)?;
    if !response.status().is_success() {
        return Err(Error::new(format!("the server answered {}", response.status())));
    }
    sender
        .send(Part::Length(response.body().content_length()))
        .map_err(|_| Error::interrupted())?;
    send_all(response.into_body().into_reader(), sender)
        .map(drop)
        .map_err(|error| explain(error.into()))
}

/// Tells whether there were any bytes.
fn send_all(mut from: impl Read, sender: &SyncSender<Part>) -> std::io::Result<bool> {
    let (mut buffer, mut has_bytes) = (vec![0; 128 << 10], false);
    while let length @ 1.. = from.read(&mut buffer)?
        && sender.send(Part::Bytes(buffer[..length].to_vec())).is_ok()
    {
        has_bytes = true;
    }
    Ok(has_bytes)
}
