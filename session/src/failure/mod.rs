//! Errors as the user sees them: a headline, the spot in the source, and advice.

mod hints;
mod python;
mod syntax;
mod trace;
mod traceback;
mod values;
mod wording;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use bytesize::ByteSize;
use rhaisin_render::printable;
use rhaisin_stdlib::{INTERNAL, panic_message};
use rhaisin_value::{Abbreviated, Cause, Error};

use crate::source::Source;

/// Why a cell failed.
pub struct Failure(Box<Parts>);

#[derive(Default)]
struct Parts {
    kind: Kind,
    message: String,
    /// Where it failed, then the calls that led there.
    spots: Vec<Spot>,
    row: Option<String>,
    help: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    Syntax,
    #[default]
    Runtime,
    Interrupted,
    Internal,
}

struct Spot {
    source: Arc<Source>,
    span: Range<usize>,
    label: Option<String>,
}

const MAX_MESSAGE_CHARS: usize = 2000;

const OUT_OF_MEMORY: &str = "keep large data in a table, which spills to disk; free a variable with \
                             `name = ()`, or raise `--max-memory`";

impl Failure {
    pub fn name(&self) -> &'static str {
        match self.0.kind {
            Kind::Syntax => "SyntaxError",
            Kind::Runtime => "Error",
            Kind::Interrupted => "Interrupted",
            Kind::Internal => "InternalError",
        }
    }

    pub fn is_interrupt(&self) -> bool {
        self.0.kind == Kind::Interrupted
    }

    pub fn message(&self) -> String {
        let message = Abbreviated(&self.0.message, MAX_MESSAGE_CHARS).to_string();
        message.lines().map(printable).collect::<Vec<_>>().join("\n")
    }

    /// The whole report, coloured for a terminal of some width.
    pub fn report(&self, width: usize) -> String {
        let Parts { spots, row, help, .. } = &*self.0;
        let mut group = Group::with_title(Level::ERROR.primary_title(self.message()));
        for (index, spot) in spots.iter().enumerate() {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let mark = kind.span(spot.span.clone()).label(spot.label.as_deref());
            let snippet = Snippet::source(&spot.source.text).path(printable(&spot.source.name));
            group = group.element(snippet.annotation(mark));
        }
        let row = row.iter().map(|row| Level::NOTE.with_name("row").message(printable(row)));
        let help = help.iter().map(|help| Level::HELP.message(printable(help)));
        Renderer::styled().term_width(width).render(&[group.elements(row).elements(help)])
    }

    /// `stopped` is what came of the interrupt that the meter raised.
    pub(crate) fn out_of_memory(limit: usize, stopped: Option<Self>) -> Self {
        let limit = ByteSize::b(limit as u64).display().si();
        Self(Box::new(Parts {
            message: format!("out of memory: this would take the process past {limit}"),
            help: Some(OUT_OF_MEMORY.to_owned()),
            spots: stopped.map(|failure| failure.0.spots).unwrap_or_default(),
            ..Parts::default()
        }))
    }
}

impl Parts {
    fn of_panic(text: &str) -> Self {
        Self {
            kind: Kind::Internal,
            message: format!("{INTERNAL}: {text}"),
            help: Some("this is a bug in Rhaisin; the variables are kept".to_owned()),
            ..Self::default()
        }
    }
}

/// Turns a panic into a failure, so that a fault of ours does not cost the user their variables.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|panic| Failure(Parts::of_panic(panic_message(&*panic)).into()))
}

/// An error that lies in no script.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let (message, help) = (error.to_string(), error.help().map(str::to_owned));
        let is_interrupt = matches!(error.into_cause(), Cause::Interrupted);
        let kind = if is_interrupt { Kind::Interrupted } else { Kind::Runtime };
        Self(Box::new(Parts { kind, message, help, ..Parts::default() }))
    }
}
