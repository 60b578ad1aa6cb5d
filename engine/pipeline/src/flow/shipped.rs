//! A flow on a cluster: each task takes a shard through all the links.

use std::ops::ControlFlow;

use rhaisin_closure::Closure;
use rhaisin_table::cluster::{Cluster, Desk, Shard, Task};
use rhaisin_table::{Block, Scratch};
use rhaisin_value::{Result, Shape, Text};
use serde::{Deserialize, Serialize};

use super::waves::{Piece, Waves};
use super::{Consume, Flow, Input, Link, Passage, feed};
use crate::groups::Grouping;
use crate::series::{Series, keep};
use crate::steps::Joining;

/// How much of what a generator makes is sent at a time.
const SENT_BYTES: usize = 32 << 20;
/// Where a few rows may be enough, each stage is sent this many times as much as the last.
const GROWTH: usize = 16;

pub(super) struct Stages<'a> {
    scratch: &'a Scratch,
    cluster: &'a Cluster,
    right: Option<Series>,
    links: &'a [Link<'a>],
    pass: Pass,
    consume: Consume<'a>,
    pending: Vec<Block>,
    /// How much more a generator may make before the next stage, and how much before the last.
    room: (usize, usize),
}

/// Its closures are those of its links, in order.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pass {
    join: Option<Joining>,
    links: Vec<Shipped>,
    thin: Option<Grouping>,
    enough: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Shipped {
    Map,
    Filter,
    Select(Vec<Text>),
    Require(Vec<Text>),
}

impl<'a> Stages<'a> {
    pub(super) fn new(
        scratch: &'a Scratch,
        cluster: &'a Cluster,
        join: Option<(Joining, Series)>,
        links: &'a [Link<'a>],
        thin: Option<&Grouping>,
        enough: Option<usize>,
        consume: Consume<'a>,
    ) -> Self {
        let ship = |link: &Link| match link {
            Link::Map(_) => Shipped::Map,
            Link::Filter(_) => Shipped::Filter,
            Link::Select(columns) => Shipped::Select(columns.to_vec()),
            Link::Require(requirement) => Shipped::Require(requirement.columns.clone()),
            Link::Join(_) => unreachable!("only a worker indexes the rows of a cluster"),
        };
        let ((join, right), first) = (join.unzip(), enough.map_or(SENT_BYTES, |_| 1));
        let pass =
            Pass { join, links: links.iter().map(ship).collect(), thin: thin.cloned(), enough };
        Self {
            scratch,
            cluster,
            right,
            links,
            pass,
            consume,
            pending: Vec::new(),
            room: (first, first),
        }
    }
}

impl Passage for Stages<'_> {
    fn push(&mut self, piece: Piece) -> Result<ControlFlow<()>> {
        let rows = match piece {
            Piece::Column(rows) => rows,
            Piece::Block(block) => {
                self.pending.push(block);
                return Ok(ControlFlow::Continue(()));
            }
        };
        self.scratch.context().interrupt().check()?;
        let ((left, last), bytes) = (self.room, rows.bytes());
        keep(self.scratch, rows, &mut self.pending)?;
        if bytes < left {
            self.room.0 -= bytes;
            return Ok(ControlFlow::Continue(()));
        }
        let next = SENT_BYTES.min(GROWTH * last.max(bytes));
        self.room = (next, next);
        self.flush()
    }

    fn flush(&mut self) -> Result<ControlFlow<()>> {
        let (blocks, pass) = (std::mem::take(&mut self.pending), &self.pass);
        if blocks.is_empty()
            || (pass.links.is_empty() && pass.join.is_none() && pass.thin.is_none())
        {
            return (self.consume)(Series::new(blocks));
        }
        let closures: Vec<&Closure> = self.links.iter().filter_map(Link::closure).collect();
        let right = self.right.as_ref().map(|right| Shard::whole(right.blocks()));
        let task = |shard| (pass.clone(), [shard].into_iter().chain(right.clone()).collect());
        let tasks = self.cluster.shards(&blocks, 1)?.into_iter().map(task);
        // The rows before a failure may be all that is wanted.
        let (done, outcome) = self.cluster.attempt(&closures, tasks, pass.enough.is_some())?;
        let is_usable = outcome.is_ok() || pass.enough.is_some();
        let mut made = Vec::new();
        for done in done {
            for (required, seen) in self.links.iter().filter_map(Link::requirement).zip(done.answer)
            {
                seen.inspect(|names| required.see_names(names));
            }
            made.extend(done.outputs.concat());
        }
        if is_usable && (self.consume)(Series::new(made))?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
        outcome.map(ControlFlow::Continue)
    }
}

impl Task for Pass {
    /// The names that each requirement has seen. Only all tasks together can tell whether it is met.
    type Answer = Vec<Option<Shape>>;

    fn perform(self, desk: &Desk, answer: &mut Self::Answer) -> Result<()> {
        let (scratch, side) = (desk.scratch, |side| Series::of_values(&desk.inputs[side]));
        let mut flow = match self.join {
            Some(joining) => joining.stream(scratch, side(0), side(1))?,
            None => Flow::new(scratch, Input::Series(side(0))),
        };
        let mut closures = desk.closures.iter();
        let mut closure = || closures.next().expect("each map and filter has sent its closure");
        for link in &self.links {
            flow = match link {
                Shipped::Map => flow.then(Link::Map(closure())),
                Shipped::Filter => flow.then(Link::Filter(closure())),
                Shipped::Select(columns) => flow.then(Link::Select(columns)),
                Shipped::Require(columns) => flow.requiring(columns, ""),
            };
        }
        let (Flow { input, links, .. }, mut blocks, mut rows) = (flow, Vec::new(), 0);
        let mut gather = |part: Series| {
            blocks.extend_from_slice(part.blocks());
            rows += part.len();
            let has_enough = self.enough.is_some_and(|enough| rows >= enough);
            Ok(if has_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        let mut waves =
            Waves::new(scratch, &links, self.thin.as_ref(), self.enough.is_some(), &mut gather);
        let outcome = feed(scratch, input, &mut waves);
        answer.extend(links.iter().filter_map(Link::requirement).map(|r| r.seen.lock().clone()));
        desk.output_settled(blocks).and(outcome)
    }
}
