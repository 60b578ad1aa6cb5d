//! A plan in words: one numbered line for each step.

use std::fmt;

use rhaisin_closure::Closure;
use rhaisin_value::Text;

use crate::{Plan, Step, Strategy, Top};

impl<F> fmt::Display for Plan<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&(0..self.nodes.len()).map(|id| self.line(id)).collect::<Vec<_>>().join("\n"))
    }
}

impl Plan<Closure<'_>> {
    /// The steps, each with how it will run.
    pub fn explain(&self) -> String {
        let lines: Vec<String> = (0..self.nodes.len()).map(|id| self.line(id)).collect();
        let width = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        let explained = lines.iter().enumerate().map(|(id, line)| {
            format!("{line:<width$}   {}", self.notes(id).join("; ")).trim_end().to_owned()
        });
        explained.collect::<Vec<_>>().join("\n")
    }

    fn notes(&self, id: usize) -> Vec<String> {
        let (node, mut notes) = (&self.nodes[id], Vec::new());
        match &node.step {
            Step::Map(closure) | Step::Filter(closure) => notes.push(closure.explain()),
            Step::Fold { add, merge, .. } => {
                let way = if merge.is_some() { "in parallel" } else { "in order, on one thread" };
                notes.extend([add.explain(), way.to_owned()]);
            }
            Step::Reduce { reducer, .. } => {
                notes.push(reducer.explain());
                notes.extend(
                    reducer
                        .reads_only_head()
                        .then(|| "keeps a first row and a count for each key".to_owned()),
                );
            }
            Step::Sort(_) if self.absorbed_sort(id).is_some() => {
                notes.push(format!("left out, as {} orders its groups", node.readers[0] + 1));
            }
            _ => {}
        }
        if node.step.is_row_wise()
            && let input = &self.nodes[node.inputs[0]]
            && input.step.is_row_wise()
            && input.readers.len() == 1
        {
            notes.push(format!("fused with {}", node.inputs[0] + 1));
        }
        if node.readers.len() > 1 {
            notes.push(format!("computed once for {}", numbers(&node.readers)));
        }
        notes
    }
}

impl<F> Plan<F> {
    fn line(&self, id: usize) -> String {
        let node = &self.nodes[id];
        let source = match node.inputs[..] {
            [] => String::new(),
            [previous] if previous + 1 == id => String::new(),
            _ => format!(", from {}", numbers(&node.inputs)),
        };
        let width = self.nodes.len().to_string().len();
        format!("{:>width$}. {}{source}", id + 1, phrase(&node.step))
    }
}

fn phrase<F>(step: &Step<F>) -> String {
    match step {
        Step::Input(name) => format!("input {name:?}"),
        Step::Map(_) | Step::Filter(_) | Step::Fold { .. } => step.name().to_owned(),
        Step::Select(columns) => format!("select {}", quoted(columns)),
        Step::Limit(count) => format!("limit {count}"),
        Step::Sort(order) => {
            let columns = order.columns.iter().zip(&order.reversed).map(|(name, &reversed)| {
                format!("{:?}{}", name.as_str(), if reversed { " reversed" } else { "" })
            });
            format!("sort by {}", columns.collect::<Vec<_>>().join(", "))
        }
        Step::Reduce { key, .. } => format!("reduce{}", clause("by", key)),
        Step::Distinct(key) => format!("distinct{}", clause("by", key.as_deref().unwrap_or(&[]))),
        Step::Top(Top { count, column, key }) => {
            format!("top {count} by {:?}{}", column.as_str(), clause("for each", key))
        }
        Step::Join(join) => match &join.keys {
            _ if join.strategy == Strategy::Cross => "cross join".to_owned(),
            [left, right] if left == right => {
                format!("{} join on {}", join.strategy.name(), quoted(left))
            }
            [left, right] => {
                format!("{} join on {} = {}", join.strategy.name(), quoted(left), quoted(right))
            }
        },
    }
}

fn clause(word: &str, names: &[Text]) -> String {
    if names.is_empty() { String::new() } else { format!(" {word} {}", quoted(names)) }
}

pub(crate) fn quoted<'n>(names: impl IntoIterator<Item = &'n Text>) -> String {
    names.into_iter().map(|name| format!("{:?}", name.as_str())).collect::<Vec<_>>().join(", ")
}

fn numbers(ids: &[usize]) -> String {
    ids.iter().map(|id| (id + 1).to_string()).collect::<Vec<_>>().join(" and ")
}
