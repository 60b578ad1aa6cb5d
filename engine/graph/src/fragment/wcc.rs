//! Weak components. Each fragment finds its own once, and then only their least ids travel.

use rhaisin_context::Context;
use rhaisin_value::{Column, Result, Value};
use serde::{Deserialize, Serialize};

use super::border::Border;
use super::{Algorithm, Fragment, Inbox, Outbox};
use crate::apps::weak_components;
use crate::raw::Raw;

#[derive(Clone, Serialize, Deserialize)]
pub struct Wcc;

#[derive(Serialize, Deserialize)]
pub struct Layout {
    border: Border,
    /// The component of each vertex within the fragment, and the least id in each.
    components: Raw<u32>,
    least: Column,
}

impl Algorithm for Wcc {
    type Layout = Layout;
    /// The least id that each component has heard of.
    type State = Column;
    /// The places of some ghosts, and the least ids of their components.
    type Message = (Raw<u32>, Column);
    /// Whether it has sent anything.
    type Summary = bool;

    fn lay_out(&self, context: &Context, fragment: &Fragment) -> Result<Layout> {
        let (mut components, mut roots) = (weak_components(context, &fragment.graph)?, Vec::new());
        for vertex in 0..components.len() {
            components[vertex] = match components[vertex] as usize {
                root if root < vertex => components[root],
                root => {
                    roots.push(root as u32);
                    roots.len() as u32 - 1
                }
            };
        }
        let least = fragment.graph.vertices.ids.take(&roots);
        Ok(Layout { border: Border::of(fragment), components: Raw(components), least })
    }

    fn superstep(
        &self,
        Layout { border, components: Raw(components), least }: &Layout,
        state: Option<Column>,
        inbox: Inbox<Self::Message>,
        outbox: Outbox<Self::Message>,
    ) -> Result<(Column, bool)> {
        let mut is_new = vec![state.is_none(); least.len()];
        let mut least: Vec<Value> = state.as_ref().unwrap_or(least).iter().collect();
        for message in inbox {
            let (sender, (Raw(places), ids)) = message?;
            for (row, place) in places.into_iter().enumerate() {
                let component =
                    components[border.mirrors(sender)[place as usize] as usize] as usize;
                if ids.compare_to(row, &least[component]).is_lt() {
                    (least[component], is_new[component]) = (ids.get(row), true);
                }
            }
        }
        let (least, mut has_sent) = (Column::from_iter(least), false);
        for other in border.others() {
            let ghosts = (0..).zip(components[border.of(other)].iter().copied());
            let (places, changed): (Vec<u32>, Vec<u32>) =
                ghosts.filter(|&(_, own)| is_new[own as usize]).unzip();
            if !places.is_empty() {
                has_sent = true;
                outbox(other, &(Raw(places), least.take(&changed)))?;
            }
        }
        Ok((least, has_sent))
    }

    fn goes_on(&mut self, _: &Context, have_sent: Vec<bool>) -> bool {
        have_sent.contains(&true)
    }

    fn finish(
        &self,
        layout: impl FnOnce() -> Result<Self::Layout>,
        least: Column,
    ) -> Result<Vec<Column>> {
        let layout = layout()?;
        Ok(vec![least.take(&layout.components.0[layout.border.own()])])
    }
}
