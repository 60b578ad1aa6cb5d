//! The error of every engine crate.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed, in words for the person who asked for it.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    cause: Cause,
    help: Option<String>,
    row: Option<String>,
    origin: Option<u64>,
}

#[derive(Debug)]
pub enum Cause {
    Interrupted,
    /// A quick way to do some work has given up, and whoever chose it does the work the plain way.
    Bailout,
    /// A file has outgrown its memory map, and its transaction starts again with a larger one.
    MapFull,
    Message(String),
    /// A script's own error, kept whole so that it can be caught and located.
    Script(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Cause::Message(message.into()).into()
    }

    pub fn interrupted() -> Self {
        Cause::Interrupted.into()
    }

    pub fn bailout() -> Self {
        Cause::Bailout.into()
    }

    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Keeps any help that it has, which is nearer to the cause.
    pub fn or_help(mut self, help: impl Into<String>) -> Self {
        self.0.help.get_or_insert_with(|| help.into());
        self
    }

    /// Names the row that was being processed, such as `key 3, value "x"`.
    pub fn on_row(mut self, row: impl fmt::Display) -> Self {
        self.0.row.get_or_insert_with(|| row.to_string());
        self
    }

    /// Says where it arose, such as a file and a line. A script's error stays whole, so its row tells.
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        if let (Cause::Message(text), _) | (Cause::Script(_), Some(text)) =
            (&mut self.0.cause, &mut self.0.row)
        {
            *text = format!("{place}: {text}");
        }
        self
    }

    /// Tells which part of a plan it arose in, by a number that the plan's builder chose.
    pub fn from_origin(mut self, origin: Option<u64>) -> Self {
        self.0.origin = self.0.origin.or(origin);
        self
    }

    pub fn origin(&self) -> Option<u64> {
        self.0.origin
    }

    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    pub fn row(&self) -> Option<&str> {
        self.0.row.as_deref()
    }

    pub fn into_cause(self) -> Cause {
        self.0.cause
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self(Box::new(Details { cause, help: None, row: None, origin: None }))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        // One of ours may have passed through a reader, and keeps its help.
        error.downcast().unwrap_or_else(|error| Self::new(error.to_string()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.cause {
            Cause::Interrupted => f.write_str("interrupted"),
            Cause::Bailout => f.write_str("internal error: a bailout was not taken up"),
            Cause::MapFull => f.write_str("a file has outgrown its memory map"),
            Cause::Message(message) => f.write_str(message),
            Cause::Script(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
