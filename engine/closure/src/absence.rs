//! A missing field reads as `()`, so a misspelt one would pass in silence. An operation shows its
//! rows here, and the host is told of the fields that the closure names and none of them had.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use rhai::{EvalAltResult, Position};
use rhaisin_value::{Cause, Column, Error, Result, Shape, Text, Value};
use serde::{Deserialize, Serialize};

use crate::Closure;
use crate::syntax::{mention, named_fields};

/// What a row is to an argument.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    Whole,
    /// The argument is an array of rows.
    Items,
}

/// Enough to find the name that was meant, without growing with the rows.
const KEPT_NAMES: usize = 2000;

/// One for each of the first two arguments.
#[derive(Default)]
pub(crate) struct FieldChecks([OnceLock<FieldCheck>; 2]);

struct FieldCheck {
    subject: Subject,
    is_content: AtomicBool,
    /// The fields that are yet to be seen, and the names that have been.
    names: Mutex<(Vec<Text>, Shape)>,
}

/// What a copy of a closure in another process has seen of an argument.
#[derive(Serialize, Deserialize)]
pub struct FieldsSeen {
    argument: usize,
    subject: Subject,
    is_content: bool,
    awaited: Vec<Text>,
    seen: Shape,
}

impl Closure<'_> {
    /// Ends a copy that has seen only a share of the rows, and so must not judge them.
    pub fn into_fields_seen(mut self) -> Vec<FieldsSeen> {
        let field_checks = self.field_checks.0.iter_mut().map(OnceLock::take).enumerate();
        let other = |(argument, field_check): (usize, Option<FieldCheck>)| {
            let FieldCheck { subject, is_content, names } = field_check?;
            let (awaited, seen) = names.into_inner().unwrap_or_else(PoisonError::into_inner);
            Some(FieldsSeen {
                argument,
                subject,
                is_content: is_content.into_inner(),
                awaited,
                seen,
            })
        };
        field_checks.filter_map(other).collect()
    }

    pub fn add_fields_seen(&self, other: &FieldsSeen) {
        let field_check = self.field_check(other.argument, other.subject);
        let (awaited, seen) =
            &mut *field_check.names.lock().unwrap_or_else(PoisonError::into_inner);
        awaited.retain(|name| other.awaited.contains(name));
        let new_names = other.seen.names().take(KEPT_NAMES.saturating_sub(seen.len()));
        new_names.for_each(|name| seen.push(name.clone()));
        field_check.is_content.fetch_or(other.is_content || awaited.is_empty(), Relaxed);
    }

    /// Refuses a closure that names a field which the rows of an argument are known to lack.
    pub fn require_fields(&self, argument: usize, subject: Subject, names: &Shape) -> Result<()> {
        self.require(argument, subject, None, names)
    }

    /// The same for the row that is the field `within` of the first argument.
    pub fn require_inner_fields(&self, within: &str, names: &Shape) -> Result<()> {
        self.require(0, Subject::Whole, Some(within), names)
    }

    fn require(
        &self,
        argument: usize,
        subject: Subject,
        within: Option<&str>,
        names: &Shape,
    ) -> Result<()> {
        let Some(function) = &self.definition else { return Ok(()) };
        let parameter = self.function.leading.len() + argument;
        let named = named_fields(function, parameter, subject, within, &self.environment);
        let Some(field) = named.iter().find(|field| !names.contains(field)) else { return Ok(()) };
        let Some(position) = mention(function, field, &self.environment) else {
            return names.require(field);
        };
        let message = format!("there is no column {:?}", field.as_str());
        let (inner, source) =
            (EvalAltResult::ErrorRuntime(message.into(), position), self.environment.0.source());
        let source = source.unwrap_or_default().to_owned();
        let call = EvalAltResult::ErrorInFunctionCall(
            function.name.to_string(),
            source,
            inner.into(),
            Position::NONE,
        );
        Err(Error::from(Cause::Script(Box::new(call))).with_help(names.advice(field)))
    }

    /// Whether the closure names a field that no row shown so far has had.
    fn lacks_fields(&self, argument: usize, subject: Subject) -> bool {
        !self.field_check(argument, subject).is_content.load(Relaxed)
    }

    pub fn show_rows(&self, argument: usize, subject: Subject, rows: &Column) {
        if !self.lacks_fields(argument, subject) {
            return;
        }
        let field_check = self.field_check(argument, subject);
        let (awaited, seen) =
            &mut *field_check.names.lock().unwrap_or_else(PoisonError::into_inner);
        let mut see = |shape: &Shape| {
            awaited.retain(|name| !shape.contains(name));
            shape
                .names()
                .take(KEPT_NAMES.saturating_sub(seen.len()))
                .for_each(|name| seen.push(name.clone()));
            awaited.is_empty()
        };
        let is_content = match rows.as_fields() {
            Some((shape, _)) => see(shape),
            // A property of anything but a map, such as `len`, is no field.
            None => rows.iter().any(|row| match row {
                Value::Record(record) => see(record.shape()),
                other => !other.is_unit(),
            }),
        };
        field_check.is_content.fetch_or(is_content, Relaxed);
    }

    fn field_check(&self, argument: usize, subject: Subject) -> &FieldCheck {
        self.field_checks.0[argument].get_or_init(|| {
            let parameter = self.function.leading.len() + argument;
            let named = self
                .definition
                .iter()
                .flat_map(|f| named_fields(f, parameter, subject, None, &self.environment));
            let named: Vec<Text> = named.collect::<Shape>().names().cloned().collect();
            FieldCheck {
                subject,
                is_content: named.is_empty().into(),
                names: Mutex::new((named, Shape::default())),
            }
        })
    }
}

/// The operation is over, and if it failed, an absent field is the likely cause.
impl Drop for Closure<'_> {
    fn drop(&mut self) {
        for field_check in self.field_checks.0.iter_mut().filter_map(OnceLock::take) {
            let (awaited, seen) =
                field_check.names.into_inner().unwrap_or_else(PoisonError::into_inner);
            if !field_check.is_content.into_inner()
                && !seen.is_empty()
                && !self.host.interrupt.is_raised()
            {
                awaited.iter().for_each(|field| (self.host.on_absent_field)(field, &seen));
            }
        }
    }
}
