//! A source of rows, and the steps that each batch goes through while it is in the cache.

use rhaisin_closure::Closure;
use rhaisin_formats::{Files, Predicate};
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_value::{Batch, Column, Error, Projection, Result, Shape, Text};
use serde::{Deserialize, Serialize};

use crate::Step;
use crate::operators::Requirement;
use crate::profile::Meter;

pub struct Pipeline<'a> {
    pub source: Source<'a>,
    /// What is read of the source.
    pub needs: Needs,
    pub links: Vec<Link<'a>>,
    /// That of the source, if reading it is the work of an operator.
    pub meter: Option<&'a Meter>,
}

pub enum Source<'a> {
    Rows(Run),
    Files(&'a Files, Vec<&'a dyn Predicate>),
    /// Gives the next rows each time that it is called, on the thread that runs the plan.
    Generator(&'a dyn Fn() -> Option<Result<Column>>),
}

/// A step, with its second input. That is empty if it has none.
pub struct Link<'a> {
    pub step: Step<&'a Closure<'a>>,
    pub other: Run,
    pub meter: Option<&'a Meter>,
}

/// A [`Projection`] that owns its names.
#[derive(Clone, Serialize, Deserialize)]
pub struct Needs {
    pub keys: bool,
    pub fields: Option<Vec<Text>>,
}

/// How a consumer of rows has fared.
pub type Flow = Result<(), Stop>;

pub enum Stop {
    /// No more rows are wanted.
    Enough,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Stop {
    pub fn into_result(self) -> Result<()> {
        if let Self::Failed(error) = self { Err(error) } else { Ok(()) }
    }
}

impl Needs {
    pub const ALL: Self = Self { keys: true, fields: None };
    pub(crate) const VALUES: Self = Self { keys: false, fields: None };
    pub(crate) const NONE: Self = Self { keys: false, fields: Some(Vec::new()) };

    pub(crate) fn projection(&self) -> Projection<'_> {
        Projection { keys: self.keys, fields: self.fields.as_deref() }
    }

    /// What either needs.
    pub(crate) fn with(self, other: &Self) -> Self {
        let fields = self.fields.zip(other.fields.as_ref()).map(|(ours, theirs)| {
            Shape::from_iter(ours.iter().chain(theirs).cloned()).names().cloned().collect()
        });
        Self { keys: self.keys || other.keys, fields }
    }
}

/// How much of what a generator makes is taken at first, if only a few rows may be wanted.
const FIRST_PART_BYTES: usize = 1;

impl<'a> Pipeline<'a> {
    pub fn of(rows: Run, needs: Needs) -> Self {
        Self { source: Source::Rows(rows), needs, links: Vec::new(), meter: None }
    }

    pub(crate) fn then(
        mut self,
        step: Step<&'a Closure<'a>>,
        other: Run,
        meter: Option<&'a Meter>,
    ) -> Self {
        self.links.push(Link { step, other, meter });
        self
    }

    /// Makes it an error if there are rows, and none of them has one of these columns.
    pub(crate) fn requiring(self, columns: &[Text], user: &str) -> Self {
        match columns {
            [] => self,
            _ => self.then(Step::Require(Requirement::new(columns, user)), Run::default(), None),
        }
    }

    pub fn closures(&self) -> impl Iterator<Item = &'a Closure<'a>> {
        self.links.iter().filter_map(|link| link.step.closure().copied())
    }

    pub fn requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.links.iter().filter_map(|link| match &link.step {
            Step::Require(requirement) => Some(requirement),
            _ => None,
        })
    }

    /// The source, if it is rows at rest and the steps give one row for each of them.
    pub fn counted_rows(&self) -> Option<&Run> {
        let keeps_count = |link: &Link| matches!(link.step, Step::MapValues(_) | Step::Require(_));
        match &self.source {
            Source::Rows(rows) if self.links.iter().all(keeps_count) => Some(rows),
            _ => None,
        }
    }

    /// The source, if it is rows at rest and no step changes them.
    pub fn unchanged_rows(&self) -> Option<&Run> {
        self.counted_rows().filter(|_| self.closures().next().is_none())
    }

    /// How many rows the source has, if that is known.
    pub(crate) fn source_rows(&self) -> Option<usize> {
        match &self.source {
            Source::Rows(rows) => Some(rows.len()),
            Source::Files(files, _) => files.layout()?.1,
            Source::Generator(_) => None,
        }
    }

    /// A missing column is the likely cause of any failure after it.
    pub fn judge(&self, scratch: &Scratch, outcome: Flow) -> Result<()> {
        scratch.context().interrupt().check()?;
        self.requirements().try_for_each(Requirement::check).and(outcome.or_else(Stop::into_result))
    }
}

/// Hands on what a generator makes, in parts that grow by a factor up to `max_bytes`. Without
/// `growth`, all have that size. The rows before a failure come first, as they may be enough.
pub fn generate(
    scratch: &Scratch,
    next: &dyn Fn() -> Option<Result<Column>>,
    (max_bytes, growth): (usize, Option<usize>),
    mut consume: impl FnMut(Run) -> Flow,
) -> Flow {
    let mut enough = growth.map_or(max_bytes, |_| FIRST_PART_BYTES);
    let (mut blocks, mut bytes) = (Vec::new(), 0);
    loop {
        scratch.context().interrupt().check()?;
        let rows = match next() {
            Some(Ok(rows)) => rows,
            end => {
                return consume(Run::new(blocks))
                    .and(end.transpose().map(drop).map_err(Stop::from));
            }
        };
        let before = blocks.len();
        scratch.keep(&Batch::keyless(rows), &mut blocks)?;
        bytes += blocks[before..].iter().map(Block::bytes).sum::<usize>();
        if bytes >= enough {
            enough = max_bytes.min(growth.unwrap_or(1) * std::mem::take(&mut bytes));
            consume(Run::new(std::mem::take(&mut blocks)))?;
        }
    }
}
