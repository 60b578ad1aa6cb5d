//! Rows on their way: an input, and the row-wise steps that each task takes its share through.

mod chain;
mod requirement;
mod waves;

use std::ops::ControlFlow;

use rhaisin_table::Scratch;
use rhaisin_value::{Column, Error, Result, Text};

pub(crate) use self::chain::Link;
use self::requirement::Requirement;
use self::waves::{Piece, Waves};
use crate::Series;

/// Where rows come from.
pub enum Input<'a> {
    Series(Series),
    /// Hands every row to its argument in order, unless that fails. It is called at most once.
    Stream(Box<dyn FnOnce(Emit) -> Result<()> + 'a>),
}

type Emit<'a> = &'a mut dyn FnMut(Column) -> Result<()>;
/// Makes fewer rows of a task's rows, such that the next step gives the same result.
type Thinning<'a> = &'a (dyn Fn(Vec<Column>) -> Result<Column> + Sync);
/// Takes the rows in order, a part at a time, and may ask for no more.
type Consume<'a> = &'a mut dyn FnMut(Series) -> Result<ControlFlow<()>>;

pub(crate) struct Flow<'a> {
    scratch: &'a Scratch,
    input: Input<'a>,
    links: Vec<Link<'a>>,
}

impl<'a> Flow<'a> {
    pub(crate) fn new(scratch: &'a Scratch, input: Input<'a>) -> Self {
        Self { scratch, input, links: Vec::new() }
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
        if let Input::Series(series) = &self.input
            && let Some(requirements) =
                self.links.iter().map(Link::requirement).collect::<Option<Vec<_>>>()
        {
            let interrupt = self.scratch.context().interrupt();
            requirements
                .iter()
                .try_for_each(|required| required.check_series(series, interrupt))?;
            return Ok(series.clone());
        }
        self.gather(None)
    }

    pub(crate) fn collect_thinned(self, thin: Thinning) -> Result<Series> {
        self.gather(Some(thin))
    }

    fn gather(self, thin: Option<Thinning>) -> Result<Series> {
        let mut blocks = Vec::new();
        self.drive(thin, false, &mut |part| {
            blocks.extend_from_slice(part.blocks());
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(Series::new(blocks))
    }

    pub(crate) fn for_each(self, mut consume: impl FnMut(Series) -> Result<()>) -> Result<()> {
        self.drive(None, false, &mut |part| consume(part).map(ControlFlow::Continue))
    }

    /// Reads little more of the input than `consume` takes before it has enough.
    pub(crate) fn until_enough(self, consume: Consume) -> Result<()> {
        self.drive(None, true, consume)
    }

    fn drive(self, thin: Option<Thinning>, starts_small: bool, consume: Consume) -> Result<()> {
        let mut waves = Waves::new(self.scratch, &self.links, thin, starts_small, consume);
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
        let read = match self.input {
            Input::Series(series) => {
                stage = self.scratch.context().progress().stage(Some(series.len()));
                series.blocks().iter().try_for_each(|block| {
                    stage.begin(block.rows());
                    push(Piece::Block(block.clone()))
                })
            }
            Input::Stream(stream) => stream(&mut |rows| push(Piece::Column(rows))),
        };
        // The rows before a fault in the input come first, and may be all that is wanted.
        let outcome = end.unwrap_or_else(|| waves.flush());
        self.scratch.context().interrupt().check()?;
        // A missing column is the likely cause of any failure after it.
        self.links.iter().filter_map(Link::requirement).try_for_each(Requirement::check)?;
        if outcome?.is_continue() { read } else { Ok(()) }
    }
}
