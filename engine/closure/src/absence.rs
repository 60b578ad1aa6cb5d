//! A missing field reads as `()`, so a misspelt one would pass in silence. An operation shows its
//! rows here, and the host is told of the fields that the closure names and none of them had.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use rhaisin_value::{Column, Shape, Text, Value};
use serde::{Deserialize, Serialize};

use crate::Closure;
use crate::syntax::named_fields;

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
pub(crate) struct Lookouts([OnceLock<Lookout>; 2]);

struct Lookout {
    subject: Subject,
    is_content: AtomicBool,
    /// The fields that are yet to be seen, and the names that have been.
    names: Mutex<(Vec<Text>, Shape)>,
}

/// What a copy of a closure in another process has seen of an argument.
#[derive(Serialize, Deserialize)]
pub struct Sighting {
    argument: usize,
    subject: Subject,
    is_content: bool,
    awaited: Vec<Text>,
    seen: Shape,
}

impl Closure<'_> {
    /// Ends a copy that has seen only a share of the rows, and so must not judge them.
    pub fn into_sightings(mut self) -> Vec<Sighting> {
        let lookouts = self.lookouts.0.iter_mut().map(OnceLock::take).enumerate();
        let sighting = |(argument, lookout): (usize, Option<Lookout>)| {
            let Lookout { subject, is_content, names } = lookout?;
            let (awaited, seen) = names.into_inner().unwrap_or_else(PoisonError::into_inner);
            Some(Sighting { argument, subject, is_content: is_content.into_inner(), awaited, seen })
        };
        lookouts.filter_map(sighting).collect()
    }

    pub fn add_sighting(&self, sighting: &Sighting) {
        let lookout = self.lookout(sighting.argument, sighting.subject);
        let (awaited, seen) = &mut *lookout.names.lock().unwrap_or_else(PoisonError::into_inner);
        awaited.retain(|name| sighting.awaited.contains(name));
        let new_names = sighting.seen.names().take(KEPT_NAMES.saturating_sub(seen.len()));
        new_names.for_each(|name| seen.push(name.clone()));
        lookout.is_content.fetch_or(sighting.is_content || awaited.is_empty(), Relaxed);
    }

    /// Whether the rows shown so far would give a note.
    pub fn has_absent_fields(&self) -> bool {
        self.lookouts.0.iter().filter_map(OnceLock::get).any(|lookout| {
            let (_, seen) = &*lookout.names.lock().unwrap_or_else(PoisonError::into_inner);
            !lookout.is_content.load(Relaxed) && !seen.is_empty()
        })
    }

    /// Whether the closure names a field that no row shown so far has had.
    pub fn lacks_fields(&self, argument: usize, subject: Subject) -> bool {
        !self.lookout(argument, subject).is_content.load(Relaxed)
    }

    pub fn show_rows(&self, argument: usize, subject: Subject, rows: &Column) {
        if !self.lacks_fields(argument, subject) {
            return;
        }
        let lookout = self.lookout(argument, subject);
        let (awaited, seen) = &mut *lookout.names.lock().unwrap_or_else(PoisonError::into_inner);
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
        lookout.is_content.fetch_or(is_content, Relaxed);
    }

    fn lookout(&self, argument: usize, subject: Subject) -> &Lookout {
        self.lookouts.0[argument].get_or_init(|| {
            let parameter = self.function.leading.len() + argument;
            let named = self
                .definition
                .iter()
                .flat_map(|f| named_fields(f, parameter, subject, &self.environment));
            let named: Vec<Text> = named.collect::<Shape>().names().cloned().collect();
            Lookout {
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
        for lookout in self.lookouts.0.iter_mut().filter_map(OnceLock::take) {
            let (awaited, seen) =
                lookout.names.into_inner().unwrap_or_else(PoisonError::into_inner);
            if !lookout.is_content.into_inner()
                && !seen.is_empty()
                && !self.host.interrupt.is_raised()
            {
                awaited.iter().for_each(|field| (self.host.on_absent_field)(field, &seen));
            }
        }
    }
}
