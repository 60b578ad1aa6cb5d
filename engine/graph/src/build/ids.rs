//! Numbers the vertices that blocks name, in the order of their ids.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use indexmap::IndexMap;
use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Column, Numbering, Result, Text, Value, first_rows};

use super::{Builder, MAX_ITEMS, MAX_LABELS, check_count};
use crate::parallel::each_task;
use crate::vertices::{Labels, Vertices};

pub(super) struct Numbered {
    pub(super) vertices: Vertices,
    /// For each block of vertices, the vertex of each row.
    pub(super) listed: Vec<Vec<u32>>,
    /// For each block of edges, the ends of each row.
    pub(super) ends: Vec<Vec<[u32; 2]>>,
}

/// Takes the ends out of the builder's edges.
pub(super) fn number(context: &Context, builder: &mut Builder) -> Result<Numbered> {
    let mut by_label = IndexMap::<Text, Vec<&mut Column>>::new();
    for block in &mut builder.vertices {
        by_label.entry(block.label.clone()).or_default().push(&mut block.ids);
    }
    for block in &mut builder.edges {
        for (label, ids) in block.labels[1..].iter().zip(&mut block.ends) {
            by_label.entry(label.clone()).or_default().push(ids);
        }
    }
    check_count(by_label.len(), MAX_LABELS, "vertex labels")?;
    let mut sets = IndexMap::new();
    for (label, mut columns) in by_label {
        give_one_type(context, &mut columns)?;
        sets.insert(label, IdSet::of(context, &columns)?);
    }
    check_count(sets.values().map(|set| set.ids.len()).sum(), MAX_ITEMS, "vertices")?;
    let vertices = interleave(&mut sets);

    let listed =
        context.run(&builder.vertices, |block| Ok(sets[&block.label].numbers(&block.ids)))?;
    let ends = each_task(context, builder.edges.iter_mut(), |block| {
        let [from, to] = std::mem::take(&mut block.ends);
        let (from, to) =
            (sets[&block.labels[1]].numbers(&from), sets[&block.labels[2]].numbers(&to));
        from.into_iter().zip(to).map(<[u32; 2]>::from).collect()
    })?;
    Ok(Numbered { vertices, listed, ends })
}

/// If any id of a label is a string, all are. Otherwise all are integers.
fn give_one_type(context: &Context, columns: &mut [&mut Column]) -> Result<()> {
    let is_text = |id: &Value| matches!(id, Value::Str(_));
    let others = || columns.iter().filter(|ids| ids.as_ints().is_none());
    if columns.iter().all(|ids| ids.is_all_text()) {
        return Ok(());
    }
    let mut texts = others().flat_map(|ids| ids.iter()).filter(is_text);
    let Some(first) = texts.next() else {
        drop(texts);
        let whole = |id| if let Value::Float(x) = id { Value::Int(x as i64) } else { id };
        let others = columns.iter_mut().filter(|ids| ids.as_ints().is_none());
        return each_task(context, others, |ids| **ids = ids.iter().map(whole).collect()).map(drop);
    };
    if 2 * (1 + texts.count()) < columns.iter().map(|ids| ids.len()).sum() {
        let first = Abbreviated(first, 40);
        context.notice(&format!("the id {first} is a string, so all ids are"));
    }
    let text = |id: Value| if is_text(&id) { id } else { id.to_string().into() };
    each_task(context, columns.iter_mut(), |ids| {
        if !ids.is_all_text() {
            **ids = ids.iter().map(text).collect();
        }
    })
    .map(drop)
}

/// The different ids of one label.
struct IdSet {
    /// In order.
    ids: Column,
    ranks: Ranks,
    /// The vertex of each rank, if there are other labels.
    vertices: Vec<u32>,
}

enum Ranks {
    /// For integers that lie close together.
    Table {
        least: i64,
        ranks: Vec<u32>,
    },
    Hashed(Box<Numbering>),
}

impl IdSet {
    fn of(context: &Context, columns: &[&mut Column]) -> Result<Self> {
        let total: usize = columns.iter().map(|ids| ids.len()).sum();
        if let Some(ints) = columns.iter().map(|ids| ids.as_ints()).collect::<Option<Vec<_>>>() {
            let widen = |[least, most]: [i64; 2], &id: &i64| [least.min(id), most.max(id)];
            let bounds = context.run(&ints, |ids| Ok(ids.iter().fold([ids[0]; 2], widen)))?;
            let [least, most] = bounds.iter().flatten().fold(bounds[0], widen);
            if most.abs_diff(least) < 2 * total as u64 {
                return Self::by_table(context, &ints, least, most.abs_diff(least) as usize + 1);
            }
        }
        let shares = columns.chunks(columns.len().div_ceil(context.threads()));
        let distinct = context.outcomes(shares, Vec::new, |numbers, share| {
            let (mut seen, mut new) = (Numbering::default(), Vec::new());
            for ids in share {
                context.interrupt().check()?;
                numbers.clear();
                let known = seen.len();
                seen.number_all(ids, numbers);
                new.push(ids.take(&first_rows(numbers, known)));
            }
            Ok(Column::concat(&new))
        });
        let all = Column::concat(&distinct.collect::<Result<Vec<Column>>>()?);
        let (sorted, mut ranks, mut numbers) =
            (all.take(&all.key_order()), Numbering::default(), Vec::new());
        ranks.number_all(&sorted, &mut numbers);
        let ids = sorted.take(&first_rows(&numbers, 0)).compact();
        Ok(Self { ids, ranks: Ranks::Hashed(Box::new(ranks)), vertices: Vec::new() })
    }

    fn by_table(context: &Context, columns: &[&[i64]], least: i64, span: usize) -> Result<Self> {
        let seen: Vec<AtomicU32> = (0..span.div_ceil(32)).map(|_| 0.into()).collect();
        let place = |offset: usize| (&seen[offset / 32], 1 << (offset % 32));
        each_task(context, columns.iter(), |ids| {
            for (word, bit) in ids.iter().map(|id| place((id - least) as usize)) {
                // Threads would fight over the word if each wrote it every time.
                if word.load(Relaxed) & bit == 0 {
                    word.fetch_or(bit, Relaxed);
                }
            }
        })?;
        let (mut ids, mut ranks) = (Vec::new(), vec![0; span]);
        for (offset, rank) in ranks.iter_mut().enumerate() {
            let (word, bit) = place(offset);
            if word.load(Relaxed) & bit != 0 {
                *rank = ids.len() as u32;
                ids.push(least + offset as i64);
            }
        }
        ids.shrink_to_fit();
        Ok(Self {
            ids: Column::from_ints(ids),
            ranks: Ranks::Table { least, ranks },
            vertices: Vec::new(),
        })
    }

    /// The vertex of each of some ids, all of which are in the set.
    fn numbers(&self, ids: &Column) -> Vec<u32> {
        let mut numbers: Vec<u32> = match &self.ranks {
            Ranks::Table { least, ranks } => {
                let ids = ids.as_ints().unwrap_or_default();
                ids.iter().map(|id| ranks[(id - least) as usize]).collect()
            }
            Ranks::Hashed(ranks) => {
                let mut numbers = Vec::with_capacity(ids.len());
                ranks.find_all(ids, &mut numbers);
                numbers
            }
        };
        if !self.vertices.is_empty() {
            numbers.iter_mut().for_each(|number| *number = self.vertices[*number as usize]);
        }
        numbers
    }
}

/// Puts the ids of all labels in one order.
fn interleave(sets: &mut IndexMap<Text, IdSet>) -> Vertices {
    let names = sets.keys().cloned().collect();
    if sets.len() <= 1 {
        let ids = sets.first().map(|(_, set)| set.ids.clone()).unwrap_or_default();
        return Vertices::new(ids, Labels::new(names, Vec::new()));
    }
    let all = Column::concat(sets.values().map(|set| &set.ids));
    let order = all.key_order();
    let mut vertices = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&row, vertex)| vertices[row as usize] = vertex);
    let (mut vertices, mut numbers) = (vertices.into_iter(), Vec::new());
    for (set, number) in sets.values_mut().zip(0..) {
        set.vertices = vertices.by_ref().take(set.ids.len()).collect();
        numbers.resize(numbers.len() + set.ids.len(), number);
    }
    Vertices::new(all.take(&order), Labels { names, numbers }.take(&order))
}
