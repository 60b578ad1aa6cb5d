//! Rows on their way: an input, and the row-wise steps that each task takes its share through.

mod chain;
mod requirement;
mod shipped;
mod waves;

use std::ops::ControlFlow;

use rhaisin_table::Scratch;
use rhaisin_value::{Column, Error, Result, Text};

pub(crate) use self::chain::Link;
use self::requirement::Requirement;
pub(crate) use self::shipped::Pass;
use self::shipped::Stages;
use self::waves::{Piece, Waves};
use crate::Series;
use crate::groups::Grouping;
use crate::steps::Joining;

/// Where rows come from.
pub enum Input<'a> {
    Series(Series),
    /// Hands every row to its argument in order, unless that fails. It is called at most once.
    Stream(Box<dyn FnOnce(Emit) -> Result<()> + 'a>),
}

type Emit<'a> = &'a mut dyn FnMut(Column) -> Result<()>;
/// Takes the rows in order, a part at a time, and may ask for no more.
type Consume<'a> = &'a mut dyn FnMut(Series) -> Result<ControlFlow<()>>;

/// Takes pieces of the input through the links, and hands on what comes out.
trait Passage {
    fn push(&mut self, piece: Piece) -> Result<ControlFlow<()>>;

    /// Comes after the last piece.
    fn flush(&mut self) -> Result<ControlFlow<()>>;
}

pub(crate) struct Flow<'a> {
    scratch: &'a Scratch,
    input: Input<'a>,
    /// On a cluster, a join that comes before the links, with its right side.
    join: Option<(Joining, Series)>,
    links: Vec<Link<'a>>,
}

impl<'a> Flow<'a> {
    pub(crate) fn new(scratch: &'a Scratch, input: Input<'a>) -> Self {
        Self { scratch, input, join: None, links: Vec::new() }
    }

    pub(crate) fn joined_by_each_task(self, joining: Joining, right: Series) -> Self {
        Self { join: Some((joining, right)), ..self }
    }

    pub(crate) fn scratch(&self) -> &'a Scratch {
        self.scratch
    }

    pub(crate) fn then(mut self, link: Link<'a>) -> Self {
        self.links.push(link);
        self
    }

    /// Makes it an error if there are rows, and none of them has one of these columns.
    pub(crate) fn requiring(self, columns: &[Text], user: &'static str) -> Self {
        self.then(Link::Require(Requirement::new(columns, user)))
    }

    pub(crate) fn collect(self) -> Result<Series> {
        if let (Input::Series(series), None) = (&self.input, &self.join)
            && let Some(requirements) =
                self.links.iter().map(Link::requirement).collect::<Option<Vec<_>>>()
        {
            requirements
                .iter()
                .try_for_each(|required| required.check_series(series, self.scratch))?;
            return Ok(series.clone());
        }
        self.gather(None)
    }

    pub(crate) fn collect_thinned(self, thin: &Grouping) -> Result<Series> {
        self.gather(Some(thin))
    }

    fn gather(self, thin: Option<&Grouping>) -> Result<Series> {
        let mut blocks = Vec::new();
        self.drive(thin, None, &mut |part| {
            blocks.extend_from_slice(part.blocks());
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(Series::new(blocks))
    }

    pub(crate) fn for_each(self, mut consume: impl FnMut(Series) -> Result<()>) -> Result<()> {
        self.drive(None, None, &mut |part| consume(part).map(ControlFlow::Continue))
    }

    /// Reads little more of the input than `consume` takes before it has so many rows.
    pub(crate) fn until_enough(self, enough: usize, consume: Consume) -> Result<()> {
        self.drive(None, Some(enough), consume)
    }

    fn drive(self, thin: Option<&Grouping>, enough: Option<usize>, consume: Consume) -> Result<()> {
        let Self { scratch, input, join, links } = self;
        let outcome = match scratch.cluster() {
            Some(cluster) => feed(
                scratch,
                input,
                &mut Stages::new(scratch, &cluster, join, &links, thin, enough, consume),
            ),
            None => feed(
                scratch,
                input,
                &mut Waves::new(scratch, &links, thin, enough.is_some(), consume),
            ),
        };
        scratch.context().interrupt().check()?;
        // A missing column is the likely cause of any failure after it.
        links.iter().filter_map(Link::requirement).try_for_each(Requirement::check).and(outcome)
    }
}

fn feed(scratch: &Scratch, input: Input, waves: &mut dyn Passage) -> Result<()> {
    // An input would put its file's name on our errors, so they wait here while it unwinds.
    let mut end = None;
    let mut push = |piece| match waves.push(piece) {
        Ok(ControlFlow::Continue(())) => Ok(()),
        outcome => {
            end = Some(outcome);
            Err(Error::interrupted())
        }
    };
    let stage;
    let read = match input {
        Input::Series(series) => {
            stage = scratch.context().progress().stage(Some(series.len()));
            series.blocks().iter().try_for_each(|block| {
                stage.begin(block.rows());
                push(Piece::Block(block.clone()))
            })
        }
        Input::Stream(stream) => stream(&mut |rows| push(Piece::Column(rows))),
    };
    // The rows before a fault in the input come first, and may be all that is wanted.
    let outcome = end.unwrap_or_else(|| waves.flush());
    if outcome?.is_continue() { read } else { Ok(()) }
}
