//! Communities by label propagation. A superstep is a round, and the labels travel as ids.

use rhaisin_context::Context;
use rhaisin_value::{Column, Numbering, Result, first_rows};
use serde::{Deserialize, Serialize};

use super::border::{Border, Neighbours};
use super::{Algorithm, Fragment, Inbox, Outbox};
use crate::apps::commonest;

#[derive(Clone, Serialize, Deserialize)]
pub struct Cdlp {
    pub rounds_left: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Layout {
    border: Border,
    neighbours: Neighbours,
    ids: Column,
}

impl Algorithm for Cdlp {
    type Layout = Layout;
    type State = Column;
    type Message = Column;
    /// Whether a label has changed.
    type Summary = bool;

    const FINISH_READS_LAYOUT: bool = false;

    fn lay_out(&self, _: &Context, fragment: &Fragment) -> Result<Layout> {
        let neighbours = Neighbours::of(fragment, fragment.graph.either(), None);
        Ok(Layout {
            border: Border::of(fragment),
            neighbours,
            ids: fragment.graph.vertices.ids.clone(),
        })
    }

    fn superstep(
        &self,
        Layout { border, neighbours, ids }: &Layout,
        state: Option<Column>,
        inbox: Inbox<Column>,
        outbox: Outbox<Column>,
    ) -> Result<(Column, bool)> {
        let labels = match state {
            _ if self.rounds_left == 0 => return Ok((ids.slice(border.own()), false)),
            None => ids.clone(),
            Some(own) => {
                let mut all = inbox.chain([Ok((border.index, own))]).collect::<Result<Vec<_>>>()?;
                all.sort_by_key(|(owner, _)| *owner);
                Column::concat(
                    all.iter().map(|(_, labels)| labels).filter(|labels| !labels.is_empty()),
                )
            }
        };
        let (distinct, ranks) = ranked(&labels);
        let (before, mut votes) = (&ranks[border.own()], Vec::new());
        let elect = |(vertex, &own): (usize, &u32)| {
            votes.clear();
            votes.extend(neighbours.lists.of(vertex).iter().map(|&other| ranks[other as usize]));
            commonest(&mut votes).unwrap_or(own)
        };
        let elected = Vec::from_iter(before.iter().enumerate().map(elect));
        let labels = distinct.take(&elected);
        if self.rounds_left > 1 {
            border.publish(outbox, |ghosts| labels.take(ghosts))?;
        }
        Ok((labels, elected != before))
    }

    fn goes_on(&mut self, _: &Context, have_changed: Vec<bool>) -> bool {
        self.rounds_left = self.rounds_left.saturating_sub(1);
        self.rounds_left > 0 && have_changed.contains(&true)
    }

    fn finish(&self, _: impl FnOnce() -> Result<Layout>, labels: Column) -> Result<Vec<Column>> {
        Ok(vec![labels])
    }

    fn most_supersteps(&self) -> Option<usize> {
        Some(self.rounds_left)
    }
}

/// The different labels in order, and the place of each label among those.
fn ranked(labels: &Column) -> (Column, Vec<u32>) {
    let mut numbers = Vec::with_capacity(labels.len());
    Numbering::default().number_all(labels, &mut numbers);
    let distinct = labels.take(&first_rows(&numbers, 0));
    let (order, mut ranks) = (distinct.key_order(), vec![0; distinct.len()]);
    order.iter().zip(0..).for_each(|(&number, rank)| ranks[number as usize] = rank);
    (distinct.take(&order), numbers.into_iter().map(|number| ranks[number as usize]).collect())
}
