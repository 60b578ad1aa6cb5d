//! Triangles and clustering. Each edge is kept at its end of lower degree, and a triangle is found by
//! the owner of its lowest corner, which is sent the list of the middle one.

use rhaisin_context::Context;
use rhaisin_value::{Column, Numbering, Result};
use serde::{Deserialize, Serialize};

use super::border::Border;
use super::{Algorithm, Fragment, Inbox, Outbox};
use crate::adjacency::{Adjacency, counting_sort};
use crate::apps::each_neighbour;
use crate::raw::Raw;

#[derive(Clone, Serialize, Deserialize)]
pub struct Triangles {
    /// Whether the result is `lcc`'s, and not a count.
    is_share: bool,
    phase: Phase,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Phase {
    SendDegrees,
    SendLists,
    Search,
    AddUp,
}

#[derive(Serialize, Deserialize)]
pub struct Layout {
    border: Border,
    ids: Column,
    neighbours: Lists,
}

/// Lists of other vertices, each once, with the number of directions in which their edges run.
#[derive(Serialize, Deserialize)]
pub struct Lists {
    vertices: Adjacency,
    directions: Raw<u8>,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    /// The degree or the credit of each ghost.
    Numbers(Raw<u64>),
    /// A list for each ghost, whose entries are places among the ids.
    Lists(Lists, Column),
}

impl Triangles {
    pub fn new(is_share: bool) -> Self {
        Self { is_share, phase: Phase::SendDegrees }
    }
}

impl Algorithm for Triangles {
    type Layout = Layout;
    /// The degrees of all vertices, and later their credits.
    type State = Raw<u64>;
    type Message = Message;
    type Summary = ();

    fn lay_out(&self, _: &Context, fragment: &Fragment) -> Result<Layout> {
        let neighbours = Lists::of(fragment.ranges.own(), |vertex, add| {
            each_neighbour(&fragment.graph, vertex, |other, directions| {
                add(other as u32, directions)
            });
        });
        Ok(Layout {
            border: Border::of(fragment),
            ids: fragment.graph.vertices.ids.clone(),
            neighbours,
        })
    }

    fn superstep(
        &self,
        layout @ Layout { border, neighbours, .. }: &Layout,
        state: Option<Raw<u64>>,
        inbox: Inbox<Message>,
        outbox: Outbox<Message>,
    ) -> Result<(Raw<u64>, ())> {
        let mut numbers = state.map_or_else(|| vec![0; border.vertices()], |state| state.0);
        match self.phase {
            Phase::SendDegrees => {
                let own = &mut numbers[border.own()];
                (0..own.len())
                    .for_each(|vertex| own[vertex] = neighbours.vertices.of(vertex).len() as u64);
                border.publish(outbox, |ghosts| {
                    Message::Numbers(Raw(ghosts.iter().map(|&v| own[v as usize]).collect()))
                })?;
            }
            Phase::SendLists => {
                each_numbers(inbox, |sender, degrees| {
                    numbers[border.of(sender)].copy_from_slice(degrees)
                })?;
                layout.send_lists(&numbers, outbox)?;
            }
            Phase::Search => {
                numbers = self.search(layout, &layout.upward(&numbers), inbox)?;
                border.others().try_for_each(|to| {
                    outbox(to, &Message::Numbers(Raw(numbers[border.of(to)].to_vec())))
                })?;
            }
            Phase::AddUp => each_numbers(inbox, |sender, credits| {
                border
                    .mirrors(sender)
                    .iter()
                    .zip(credits)
                    .for_each(|(&own, credit)| numbers[own as usize] += credit);
            })?,
        }
        Ok((Raw(numbers), ()))
    }

    fn goes_on(&mut self, _: &Context, _: Vec<()>) -> bool {
        let later = [Phase::SendLists, Phase::Search, Phase::AddUp];
        later.get(self.phase as usize).map(|&next| self.phase = next).is_some()
    }

    fn finish(
        &self,
        layout: impl FnOnce() -> Result<Self::Layout>,
        Raw(credits): Raw<u64>,
    ) -> Result<Vec<Column>> {
        let Layout { border, neighbours, .. } = layout()?;
        let share = |(vertex, &credit): (usize, &u64)| match neighbours.vertices.of(vertex).len() {
            0 | 1 => 0.0,
            count => credit as f64 / (count * (count - 1)) as f64,
        };
        let credits = credits[border.own()].iter();
        Ok(vec![match self.is_share {
            true => Column::from_floats(credits.enumerate().map(share).collect()),
            false => Column::from_ints(credits.map(|&count| count as i64).collect()),
        }])
    }

    fn most_supersteps(&self) -> Option<usize> {
        Some(4)
    }
}

fn each_numbers(inbox: Inbox<Message>, mut take: impl FnMut(usize, &[u64])) -> Result<()> {
    for message in inbox {
        if let (sender, Message::Numbers(Raw(numbers))) = message? {
            take(sender, &numbers);
        }
    }
    Ok(())
}

impl Triangles {
    /// What each vertex gets of the triangles whose lowest corner is an own one.
    fn search(
        &self,
        Layout { border, ids, .. }: &Layout,
        upward: &Lists,
        inbox: Inbox<Message>,
    ) -> Result<Vec<u64>> {
        let (own, count) = (border.own(), border.vertices());
        let (lowest_of, mut entries) =
            (upward.vertices.sources(), vec![0; upward.vertices.targets.len()]);
        let mut entry = 0..;
        let put = |at: usize, _: &u32| entries[at] = entry.next().unwrap_or(0_u32);
        let starts =
            counting_sort(upward.vertices.targets.iter(), count, |&middle| middle as usize, put);
        // The last place stands for the vertices that this fragment lacks.
        let (mut sides, mut credits) = (vec![0_u8; count + 1], vec![0; count]);
        let credit = |directions: u8| if self.is_share { u64::from(directions) } else { 1 };
        let mut search = |middle: usize, list: &mut dyn Iterator<Item = (usize, u8)>| {
            let list = Vec::from_iter(list);
            list.iter().for_each(|&(highest, directions)| sides[highest] = directions);
            for &first in &entries[starts[middle] as usize..starts[middle + 1] as usize] {
                let (lowest, first) =
                    (lowest_of[first as usize] as usize, upward.directions.0[first as usize]);
                for (highest, second) in
                    upward.entries(lowest).filter(|&(highest, _)| sides[highest] > 0)
                {
                    credits[own.start + lowest] += credit(sides[highest]);
                    credits[middle] += credit(second);
                    credits[highest] += credit(first);
                }
            }
            list.iter().for_each(|&(highest, _)| sides[highest] = 0);
        };
        own.clone().for_each(|middle| search(middle, &mut upward.entries(middle - own.start)));
        let (mut numbering, mut numbers) = (Numbering::default(), Vec::new());
        numbering.number_all(ids, &mut numbers);
        for message in inbox {
            let (sender, Message::Lists(lists, ids)) = message? else { continue };
            numbers.clear();
            numbering.find_all(&ids, &mut numbers);
            for (list, middle) in border.of(sender).enumerate() {
                let known = |(place, directions): (usize, u8)| {
                    (count.min(numbers[place] as usize), directions)
                };
                search(middle, &mut lists.entries(list).map(known));
            }
        }
        Ok(credits)
    }
}

impl Layout {
    /// The neighbours of each own vertex that have a greater degree, or the same and a greater id.
    fn upward(&self, degrees: &[u64]) -> Lists {
        let (own, rank) = (self.border.own(), |vertex: usize| (degrees[vertex], vertex));
        Lists::of(own.clone(), |vertex, add| {
            let higher = self
                .neighbours
                .entries(vertex - own.start)
                .filter(|&(other, _)| rank(other) > rank(vertex));
            higher.for_each(|(other, directions)| add(other as u32, directions));
        })
    }

    /// A fragment needs the list of a ghost only if that is the higher end of one of its edges.
    fn send_lists(&self, degrees: &[u64], outbox: Outbox<Message>) -> Result<()> {
        let (upward, first) = (self.upward(degrees), self.border.own().start);
        self.border.others().try_for_each(|other| {
            let (mirrors, theirs) = (self.border.mirrors(other), self.border.of(other));
            let (mut places, mut named) = (vec![u32::MAX; self.ids.len()], Vec::new());
            let lists = Lists::of(0..mirrors.len(), |ghost, add| {
                let vertex = mirrors[ghost] as usize - first;
                let count = |lists: &Lists| {
                    let below = |end: usize| {
                        lists.vertices.of(vertex).partition_point(|&v| (v as usize) < end)
                    };
                    below(theirs.end) - below(theirs.start)
                };
                for (higher, directions) in (count(&self.neighbours) > count(&upward))
                    .then(|| upward.entries(vertex))
                    .into_iter()
                    .flatten()
                {
                    if places[higher] == u32::MAX {
                        places[higher] = named.len() as u32;
                        named.push(higher as u32);
                    }
                    add(places[higher], directions);
                }
            });
            outbox(other, &Message::Lists(lists, self.ids.take(&named)))
        })
    }
}

impl Lists {
    /// `fill` is given each list's number, and what adds an entry to it.
    fn of(
        lists: std::ops::Range<usize>,
        mut fill: impl FnMut(usize, &mut dyn FnMut(u32, u8)),
    ) -> Self {
        let mut all = Vec::new();
        let vertices = Adjacency::of_lists(lists, |list, vertices| {
            fill(list, &mut |vertex, directions| {
                vertices.push(vertex);
                all.push(directions);
            });
        });
        Self { vertices, directions: Raw(all) }
    }

    #[inline]
    fn entries(&self, list: usize) -> impl Iterator<Item = (usize, u8)> {
        let vertices = self.vertices.of(list).iter().map(|&vertex| vertex as usize);
        vertices.zip(self.directions.0[self.vertices.span(list)].iter().copied())
    }
}
