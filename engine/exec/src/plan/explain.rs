//! A plan in words: one numbered line for each operator.

use std::fmt;

use rhaisin_closure::Closure;
use rhaisin_formats::Predicate;
use rhaisin_value::{Shape, Text};

use super::{Fold, Hints, Operator, Plan, Step, Strategy, Top};

impl<F> fmt::Display for Plan<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines().join("\n"))
    }
}

impl Plan<Closure<'_>> {
    /// The operators, each with how it will run.
    pub fn explain(&self) -> String {
        let hints = if self.is_pure() { self.optimise() } else { self.as_written() };
        let lines = self.lines();
        let width = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        let explained = lines.iter().enumerate().map(|(id, line)| {
            format!("{line:<width$}   {}", self.notes(id, &hints).join("; ")).trim_end().to_owned()
        });
        explained.collect::<Vec<_>>().join("\n")
    }

    fn notes(&self, id: usize, hints: &Hints) -> Vec<String> {
        let (entry, mut notes) = (&self.entries[id], Vec::new());
        match &entry.operator {
            Operator::Input(_) => notes.extend(self.pushdown(id, hints)),
            Operator::Step(step) => {
                notes.extend(step.closure().map(Closure::explain));
                let input = &self.entries[entry.inputs[0]];
                if matches!(input.operator, Operator::Step(_)) && input.readers.len() == 1 {
                    notes.push(format!("fused with {}", entry.inputs[0] + 1));
                }
            }
            Operator::Fold(Fold { add, merge, .. }) => {
                let way = if merge.is_some() { "in parallel" } else { "in order, on one thread" };
                notes.extend([add.explain(), way.to_owned()]);
            }
            Operator::Reduce { reducer, .. } => match reducer.aggregation() {
                Ok(aggregation) => notes.push(format!("aggregates {}", aggregation.describe())),
                Err(obstacle) => {
                    notes.extend([
                        format!("gathers each key's rows, as {obstacle}"),
                        reducer.explain(),
                    ]);
                }
            },
            Operator::Sort(_) if self.absorbed_sort(id).is_some() => {
                notes.push(format!("left out, as {} orders its groups", entry.readers[0] + 1));
            }
            _ => {}
        }
        if entry.readers.len() > 1 {
            notes.push(format!("computed once for {}", numbers(&entry.readers)));
        }
        notes
    }

    fn pushdown(&self, id: usize, hints: &Hints) -> Vec<String> {
        let is_impure =
            |operator: &Operator<Closure>| !operator.closures().iter().all(|f| f.is_pure());
        if let Some(impure) = self.operators().position(is_impure) {
            return vec![format!(
                "reads every column, as {} is interpreted or has effects",
                impure + 1
            )];
        }
        let read = hints.needs[id].fields.as_ref().map(|fields| {
            match quoted(fields.iter().filter(|name| !name.is_empty())) {
                names if names.is_empty() => "reads no column".to_owned(),
                names => format!("reads only {names}"),
            }
        });
        let tested: Shape = hints.predicates[id].iter().map(Predicate::field).collect();
        let skipped = format!("may skip row groups by {}", quoted(tested.names()));
        read.into_iter().chain((!tested.is_empty()).then_some(skipped)).collect()
    }
}

impl<F> Plan<F> {
    fn lines(&self) -> Vec<String> {
        let width = self.entries.len().to_string().len();
        let lines = self.entries.iter().enumerate().map(|(id, entry)| {
            let source = match entry.inputs[..] {
                [] => String::new(),
                [previous] if previous + 1 == id => String::new(),
                _ => format!(", from {}", numbers(&entry.inputs)),
            };
            format!("{:>width$}. {}{source}", id + 1, phrase(&entry.operator))
        });
        lines.collect()
    }
}

fn phrase<F>(operator: &Operator<F>) -> String {
    match operator {
        Operator::Input(name) => format!("input {name:?}"),
        Operator::Step(Step::Select(columns)) => format!("select {}", quoted(columns)),
        Operator::Step(Step::Filter(_) | Step::FilterPairs(_)) => "filter".to_owned(),
        Operator::Step(_) | Operator::Rekey { .. } | Operator::MapPartitions(..) => {
            "map".to_owned()
        }
        Operator::Fold(_) => "fold".to_owned(),
        Operator::Union(_) => "union".to_owned(),
        Operator::Limit(count) => format!("limit {count}"),
        Operator::Sort(order) => {
            let columns = order.columns.iter().zip(&order.reversed).map(|(name, &reversed)| {
                format!("{:?}{}", name.as_str(), if reversed { " reversed" } else { "" })
            });
            format!("sort by {}", columns.collect::<Vec<_>>().join(", "))
        }
        Operator::Reduce { key, .. } => format!("reduce{}", clause("by", key)),
        Operator::Distinct(key) => {
            format!("distinct{}", clause("by", key.as_deref().unwrap_or(&[])))
        }
        Operator::Top(Top { count, column, key }) => {
            format!("top {count} by {:?}{}", column.as_str(), clause("for each", key))
        }
        Operator::Join(join) => match (&join.keys, join.strategy.name()) {
            _ if join.strategy == Strategy::Cross => "cross join".to_owned(),
            ([left, right], name) if left == right => format!("{name} join on {}", quoted(left)),
            ([left, right], name) => format!("{name} join on {} = {}", quoted(left), quoted(right)),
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
