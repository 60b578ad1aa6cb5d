//! An app as supersteps: each fragment works by itself, and then sends others a message each.

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Fragment;

/// The messages of the last superstep, in the order of their senders.
pub type Inbox<'a, M> = &'a mut dyn Iterator<Item = Result<(usize, M)>>;

/// Takes a message for another fragment.
pub type Outbox<'a, M> = &'a mut dyn FnMut(usize, &M) -> Result<()>;

/// It holds the options and what has been agreed so far, and goes to every fragment in each superstep.
/// A fragment that does a step again must come to the same.
pub trait Algorithm: Clone + Serialize + DeserializeOwned {
    /// No more of a fragment than the supersteps need, as each reads it anew.
    type Layout: Serialize + DeserializeOwned;
    type State: Serialize + DeserializeOwned;
    type Message: Serialize + DeserializeOwned;
    /// What a fragment tells of its superstep.
    type Summary: Serialize + DeserializeOwned + Default;

    const FINISH_READS_LAYOUT: bool = true;

    fn lay_out(&self, context: &Context, fragment: &Fragment) -> Result<Self::Layout>;

    /// The first has no state.
    fn superstep(
        &self,
        layout: &Self::Layout,
        state: Option<Self::State>,
        inbox: Inbox<Self::Message>,
        outbox: Outbox<Self::Message>,
    ) -> Result<(Self::State, Self::Summary)>;

    /// Takes in the summaries of a superstep, and tells whether there is to be another.
    fn goes_on(&mut self, context: &Context, summaries: Vec<Self::Summary>) -> bool;

    /// The values of the fragment's own vertices, for each column of the result.
    fn finish(
        &self,
        layout: impl FnOnce() -> Result<Self::Layout>,
        state: Self::State,
    ) -> Result<Vec<Column>>;

    /// How many supersteps there are at most, if that is known.
    fn most_supersteps(&self) -> Option<usize> {
        None
    }
}
