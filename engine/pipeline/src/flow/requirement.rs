use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rhaisin_table::Scratch;
use rhaisin_value::{Column, Error, Result, Shape, Text};

use crate::describe::quoted;
use crate::rows::add_names;
use crate::steps::names_in;
use crate::{Series, cluster};

/// Watches rows for the columns that a step names. Any row may lack one, but not every row.
pub(crate) struct Requirement {
    pub(super) columns: Vec<Text>,
    user: &'static str,
    is_met: AtomicBool,
    /// The names in the rows so far, once there has been a row.
    pub(super) seen: Mutex<Option<Shape>>,
}

const LISTED_NAMES: usize = 50;

impl Requirement {
    pub(super) fn new(columns: &[Text], user: &'static str) -> Self {
        let is_met = columns.is_empty().into();
        Self { columns: columns.to_vec(), user, is_met, seen: Mutex::default() }
    }

    pub(super) fn see(&self, rows: &Column) -> Result<()> {
        if self.is_met.load(Relaxed) {
            return Ok(());
        }
        let mut names = Shape::default();
        add_names(rows, &mut names).map(|()| self.see_names(&names))
    }

    pub(super) fn see_names(&self, names: &Shape) {
        let mut seen = self.seen.lock();
        let seen = seen.get_or_insert_default();
        for name in names.names() {
            if seen.len() <= LISTED_NAMES || self.columns.contains(name) {
                seen.push(name.clone());
            }
        }
        self.is_met.store(self.columns.iter().all(|name| seen.contains(name)), Relaxed);
    }

    pub(super) fn check_series(&self, series: &Series, scratch: &Scratch) -> Result<()> {
        let mut columns = series.columns();
        while !self.is_met.load(Relaxed)
            && let Some(rows) = columns.next()
        {
            scratch.context().interrupt().check()?;
            self.see(&rows?)?;
            if !self.is_met.load(Relaxed) && cluster::is_worth_a_job(series) {
                self.see_names(&names_in(scratch, series)?);
                break;
            }
        }
        self.check()
    }

    pub(super) fn check(&self) -> Result<()> {
        let Some(seen) = &*self.seen.lock() else { return Ok(()) };
        let Some(missing) = self.columns.iter().find(|name| !seen.contains(name)) else {
            return Ok(());
        };
        let help = match (seen.len(), quoted(seen.names().take(LISTED_NAMES))) {
            (0, _) => "the rows are empty".to_owned(),
            (1..=LISTED_NAMES, names) => format!("the columns are {names}"),
            (_, names) => format!("the columns are {names} and more"),
        };
        Err(Error::new(format!(
            "{} needs the column {:?}, which no row has",
            self.user,
            missing.as_str()
        ))
        .with_help(help))
    }
}
