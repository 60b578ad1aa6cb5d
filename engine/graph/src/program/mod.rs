//! Users' vertex programs, run in supersteps as Giraph runs them.
//!
//! The vertices are cut into shards by their number alone, and messages and contributions are taken
//! in the order of their senders. So no result depends on the threads.

mod batch;
mod changes;
mod combiner;
mod fragment;
mod mail;
mod shard;
mod vertex;
mod visit;
mod whole;

use indexmap::IndexMap;
use rhaisin_closure::Closure;
use rhaisin_context::Context;
use rhaisin_value::{Error, Record, Result, Text, Value};
use serde::{Deserialize, Serialize};

pub use self::combiner::{Combiner, Operation};
pub use self::fragment::{Post, Progress, Stage, State};
pub use self::vertex::Vertex;
use crate::Size;

/// `F` is a closure.
#[derive(Serialize, Deserialize)]
pub struct Program<F> {
    pub init: Option<F>,
    pub compute: F,
    pub combine: Option<Combiner<F>>,
    pub aggregators: Vec<Aggregator<F>>,
    pub most_supersteps: Option<usize>,
    /// Whether a message for a vertex that is not there adds it.
    pub creates_vertices: bool,
    pub params: Value,
}

pub type Compiled<'a> = Program<&'a Closure<'a>>;

#[derive(Serialize, Deserialize)]
pub struct Aggregator<F> {
    pub name: Text,
    pub combine: Combiner<F>,
    pub initial: Value,
    /// Otherwise it starts again in each superstep.
    pub is_persistent: bool,
}

/// The vertices of a run, wherever they are.
pub trait Supersteps {
    fn size(&self) -> Size;

    /// Whether any vertex is awake or has messages.
    fn is_busy(&self) -> bool;

    /// Gives, for some vertices after others, the total of their contributions to each aggregator. With
    /// `only_starts`, the vertices get their first values and do not compute.
    fn compute(&mut self, control: &Control, only_starts: bool) -> Result<Vec<Vec<Value>>>;

    /// Makes the changes that have been asked for, and posts the messages.
    fn deliver(&mut self) -> Result<()>;
}

pub type Master<'a> = &'a mut dyn FnMut(Size, &mut Control) -> Result<()>;

/// What a program's master sees and may change before each superstep.
#[derive(Clone, Serialize, Deserialize)]
pub struct Control {
    pub superstep: usize,
    pub is_halted: bool,
    /// What the vertices made of each aggregator in the last superstep.
    aggregated: IndexMap<Text, Value>,
}

impl Control {
    pub fn aggregated(&self, name: &str) -> Result<&Value> {
        Ok(&self.aggregated[self.index_of(name)?])
    }

    pub fn set_aggregated(&mut self, name: &str, value: Value) -> Result<()> {
        self.index_of(name).map(|index| self.aggregated[index] = value)
    }

    fn index_of(&self, name: &str) -> Result<usize> {
        // There are few, so this is quicker than hashing.
        self.aggregated.keys().position(|known| known == name).ok_or_else(|| {
            Error::new(format!("the app has no aggregator {name:?}"))
                .with_help(format!("declare it, as in `aggregators: #{{{name}: \"sum\"}}`"))
        })
    }
}

impl<F> Program<F> {
    pub fn convert<'f, G>(&'f self, mut convert: impl FnMut(&'f F) -> G) -> Program<G> {
        let (init, compute) = (self.init.as_ref().map(&mut convert), convert(&self.compute));
        let combine = self.combine.as_ref().map(|combine| combine.convert(&mut convert));
        let aggregator = |own: &'f Aggregator<F>| Aggregator {
            name: own.name.clone(),
            combine: own.combine.convert(&mut convert),
            initial: own.initial.clone(),
            is_persistent: own.is_persistent,
        };
        let (aggregators, params) =
            (self.aggregators.iter().map(aggregator).collect(), self.params.clone());
        let Self { most_supersteps, creates_vertices, .. } = *self;
        Program { init, compute, combine, aggregators, most_supersteps, creates_vertices, params }
    }
}

impl Compiled<'_> {
    /// Gives a report of the supersteps and the aggregators.
    pub fn drive(
        &self,
        context: &Context,
        vertices: &mut dyn Supersteps,
        master: Master,
    ) -> Result<Record> {
        let initial = self.aggregators.iter().map(|a| (a.name.clone(), a.initial.clone()));
        let mut control = Control { superstep: 0, is_halted: false, aggregated: initial.collect() };
        let stage = context.progress().stage(self.most_supersteps);
        while self.most_supersteps.is_none_or(|most| control.superstep < most.max(1))
            && vertices.is_busy()
        {
            stage.begin(1);
            master(vertices.size(), &mut control)?;
            let only_starts = control.is_halted || self.most_supersteps == Some(0);
            if only_starts && control.superstep > 0 {
                break;
            }
            let mut parts = vertices.compute(&control, only_starts)?;
            if only_starts {
                break;
            }
            let start = |(aggregator, total): (&Aggregator<_>, &Value)| {
                if aggregator.is_persistent { total } else { &aggregator.initial }.clone()
            };
            parts.insert(
                0,
                self.aggregators.iter().zip(control.aggregated.values()).map(start).collect(),
            );
            control
                .aggregated
                .values_mut()
                .zip(self.totals(&parts)?)
                .for_each(|(own, total)| *own = total);
            vertices.deliver()?;
            control.superstep += 1;
        }
        let supersteps = std::iter::once(("supersteps".into(), control.superstep.into()));
        Ok(supersteps.chain(control.aggregated).collect())
    }

    /// Each of the parts has a value for each aggregator.
    fn totals(&self, parts: &[Vec<Value>]) -> Result<Vec<Value>> {
        let total = |(index, aggregator): (usize, &Aggregator<&Closure>)| {
            aggregator.combine.folder().of_given(parts.iter().map(|part| &part[index]))
        };
        self.aggregators.iter().enumerate().map(total).collect()
    }
}
