//! What the vertices of a shard do in a superstep, gathered one visit after another.

use rhaisin_value::{Error, Result, Value, check_value};

use super::Control;
use super::mail::Sent;
use crate::Graph;

#[derive(Default)]
pub(super) struct Visit {
    vertex: usize,
    pub(super) value: Value,
    pub(super) is_halted: bool,
    pub(super) sent: Sent,
    pub(super) contributions: Vec<(usize, Value)>,
    /// What [`Self::lengths`] gave when the last visit ended.
    committed: [usize; 6],
}

impl Visit {
    #[inline]
    fn lengths(&self) -> [usize; 6] {
        let Sent { letters, circulars, circular_edges, strays, requests } = &self.sent;
        [
            letters.len(),
            circulars.len(),
            *circular_edges,
            strays.len(),
            requests.len(),
            self.contributions.len(),
        ]
    }

    /// Forgets what a visit that has not ended did.
    pub(super) fn begin(&mut self, vertex: usize, value: &Value) {
        let [letters, circulars, edges, strays, requests, contributions] = self.committed;
        self.sent.letters.truncate(letters);
        self.sent.circulars.truncate(circulars);
        self.sent.circular_edges = edges;
        self.sent.strays.truncate(strays);
        self.sent.requests.truncate(requests);
        self.contributions.truncate(contributions);
        self.value = value.copy();
        self.go_to(vertex);
    }

    /// As [`Self::begin`], after a visit that has ended, for one that does not read the value.
    #[inline]
    pub(super) fn go_to(&mut self, vertex: usize) {
        (self.vertex, self.is_halted) = (vertex, false);
    }

    #[inline]
    pub(super) fn commit(&mut self) {
        self.committed = self.lengths();
    }

    /// The vertex's value, and whether it has voted to halt.
    pub(super) fn end(&mut self) -> (Value, bool) {
        self.commit();
        (self.value.take(), self.is_halted)
    }

    #[inline(always)]
    pub(super) fn set_value(&mut self, value: Value) -> Result<()> {
        check(&value).map(|()| self.value = value)
    }

    #[inline(always)]
    pub(super) fn send(&mut self, graph: &Graph, target: &Value, message: Value) -> Result<()> {
        match (graph.find_vertex_if_any(target)?, check_message(&message)?) {
            (Some(target), ()) => self.sent.letters.push((target as u32, message)),
            (None, ()) => self
                .sent
                .strays
                .push((graph.label_and_id(target).map(|_| target.clone())?, message)),
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn send_to_all(&mut self, graph: &Graph, message: Value) -> Result<()> {
        check_message(&message)?;
        if self.sent.circulars.last().is_some_and(|last| last.0 as usize == self.vertex) {
            let neighbours = graph.outward().of(self.vertex);
            self.sent.letters.extend(neighbours.map(|other| (other as u32, message.clone())));
        } else {
            self.sent.circular_edges += graph.outward().degree(self.vertex);
            self.sent.circulars.push((self.vertex as u32, message));
        }
        Ok(())
    }

    pub(super) fn aggregate(&mut self, control: &Control, name: &str, value: Value) -> Result<()> {
        let (aggregator, ()) = (control.index_of(name)?, check(&value)?);
        self.contributions.push((aggregator, value));
        Ok(())
    }
}

#[inline(always)]
fn check(value: &Value) -> Result<()> {
    if matches!(value, Value::Int(_) | Value::Float(_)) {
        Ok(())
    } else {
        check_value(value).map(drop)
    }
}

#[inline(always)]
fn check_message(message: &Value) -> Result<()> {
    match message {
        Value::Unit => {
            Err(Error::new("a message cannot be ()").with_help("to wake a vertex, send `true`"))
        }
        _ => check(message),
    }
}
