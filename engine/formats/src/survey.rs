//! What the passes over some files have learnt, and what the user should hear of it.

use std::ops::Deref;

use indexmap::IndexSet;
use parking_lot::Mutex;
use rhaisin_value::{Result, Text};
use serde::{Deserialize, Serialize};

use crate::{ReadOptions, Source, csv, typing};

/// A folder may have the same note on each of its files.
const MAX_NOTES: usize = 10;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Survey {
    pub(crate) csv: Shared<csv::Survey>,
    pub(crate) typing: Shared<typing::Survey>,
    rest: Shared<Rest>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Rest {
    names: IndexSet<Text>,
    notes: IndexSet<String>,
    corrections: usize,
}

/// What the threads of a pass add to.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Shared<T>(Mutex<T>);

impl<T: Clone> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.lock().clone().into())
    }
}

impl<T> Deref for Shared<T> {
    type Target = Mutex<T>;

    fn deref(&self) -> &Mutex<T> {
        &self.0
    }
}

impl Survey {
    /// How many passes have proved wrong.
    pub fn corrections(&self) -> usize {
        self.rest.lock().corrections
    }

    /// Takes in a pass over the files that follow.
    pub fn add_later(&self, later: Self) {
        self.csv.lock().add_later(later.csv.0.into_inner());
        self.typing.lock().add_later(later.typing.0.into_inner());
        let (rest, later) = (&mut *self.rest.lock(), later.rest.0.into_inner());
        rest.names.extend(later.names);
        rest.notes.extend(later.notes);
    }

    /// Keeps a note until the pass has proved right.
    pub(crate) fn note(&self, file: &str, note: impl std::fmt::Display) {
        self.rest.lock().notes.insert(format!("{file}: {note}"));
    }

    pub(crate) fn add_names<'n>(&self, names: impl Iterator<Item = &'n Text>) {
        self.rest.lock().names.extend(names.cloned());
    }

    pub(crate) fn names(&self) -> Vec<Text> {
        let (csv, typing) = (self.csv.lock(), self.typing.lock());
        csv.names().chain(&self.rest.lock().names).chain(typing.names()).cloned().collect()
    }

    /// The notes of a pass, or `None` if its rows do not stand.
    pub(crate) fn conclude(
        &self,
        options: &ReadOptions,
        source: &Source,
    ) -> Result<Option<Vec<String>>> {
        let of_csv = self.csv.lock().conclude(options)?;
        let of_types = match of_csv {
            Some(_) => self.typing.lock().conclude(options)?,
            // A column that has changed its type has told nothing yet.
            None => {
                *self.typing.lock() = typing::Survey::default();
                None
            }
        };
        let rest = &mut *self.rest.lock();
        let others = std::mem::take(&mut rest.notes);
        let Some((mut notes, of_types)) = of_csv.zip(of_types) else {
            rest.corrections += 1;
            return Ok(None);
        };
        notes.extend(others);
        if notes.len() > MAX_NOTES {
            let more = notes.drain(MAX_NOTES - 1..).count();
            notes.push(format!("{source}: there are {more} more notes"));
        }
        notes.extend(of_types.iter().map(|note| format!("{source}: {note}")));
        Ok(Some(notes))
    }
}
