//! Errors as the user sees them: a headline, the spot in the source, and advice.

mod hints;
mod python;
mod trace;
mod wording;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use rhaisin_render::printable;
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

    /// The whole report, coloured for a terminal.
    pub fn report(&self) -> String {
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
        Renderer::styled().render(&[group.elements(row).elements(help)])
    }

    pub(crate) fn of_panic(panic: &(dyn Any + Send)) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref().copied()).unwrap_or("no message");
        Self(Box::new(Parts {
            kind: Kind::Internal,
            message: format!("internal error: {text}"),
            help: Some("this is a bug in Rhaisin; the variables are kept".to_owned()),
            ..Parts::default()
        }))
    }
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
