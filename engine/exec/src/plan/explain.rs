//! A plan in words: one numbered line for each operator.

use std::fmt;

use rhaisin_closure::Closure;
use rhaisin_formats::Predicate;
use rhaisin_value::{Order, Result, Shape, Text, counted, quoted};

use super::{Fold, Hints, Join, Operator, Plan, Scanned, Step, Strategy, Top};
use crate::operators::Purpose;

impl<F> fmt::Display for Plan<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines().join("\n"))
    }
}

impl Plan<Closure<'_>> {
    /// The operators, each with how it will run.
    pub fn explain(&self) -> Result<String> {
        let plan = self.convert(Ok)?;
        if !plan.is_pure() {
            return Ok(plan.annotated(&plan.as_written(&[])));
        }
        let rewritten = plan.rewrite(&plan.names(&[]))?;
        let plan = rewritten.convert(|closure| Ok(&**closure))?;
        Ok(plan.annotated(&plan.optimise(&[])))
    }
}

impl Plan<&Closure<'_>> {
    fn annotated(&self, hints: &Hints) -> String {
        let lines = self.lines();
        let width = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        let explained = lines.iter().enumerate().map(|(id, line)| {
            format!("{line:<width$}   {}", self.notes(id, hints).join("; ")).trim_end().to_owned()
        });
        explained.collect::<Vec<_>>().join("\n")
    }

    fn notes(&self, id: usize, hints: &Hints) -> Vec<String> {
        let (entry, mut notes) = (&self.entries[id], Vec::new());
        match &entry.operator {
            Operator::Input(_) | Operator::Scan(_) => notes.extend(self.pushdown(id, hints)),
            Operator::Step(step) => {
                notes.extend(step.closure().map(|closure| closure.explain()));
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
            Operator::Window(closure, window) => match window.aggregation(closure) {
                Ok(_) if window.purpose == Purpose::Columns => {
                    notes.push("computed by column".to_owned())
                }
                Ok(aggregation) => {
                    notes.push(format!("aggregates {} once for each group", aggregation.describe()))
                }
                Err(obstacle) => notes.extend([
                    format!("gathers each group's rows, as {obstacle}"),
                    closure.explain(),
                ]),
            },
            Operator::Join(join) if join.may_swap() => {
                notes.push("builds on the smaller side".to_owned())
            }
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
            |operator: &Operator<&Closure>| !operator.closures().iter().all(|f| f.is_pure());
        if let Some(impure) = self.operators().position(is_impure) {
            return vec![format!(
                "reads every column, as {} is interpreted or has effects",
                impure + 1
            )];
        }
        let read = hints.needs[id].fields.as_ref().map(|fields| {
            let is_there =
                |name: &Text| hints.names[id].as_ref().is_none_or(|names| names.contains(name));
            match quoted(fields.iter().filter(|name| !name.is_empty() && is_there(name))) {
                names if names.is_empty() => "reads no column".to_owned(),
                names => format!("reads only {names}"),
            }
        });
        let is_in_memory = matches!(&self.entries[id].operator, Operator::Scan(scan) if !matches!(scan.rows, Scanned::Files(_)));
        let tested: Shape =
            hints.predicates[id].iter().filter(|_| !is_in_memory).map(Predicate::field).collect();
        let skipped = format!("may skip row groups by {}", quoted(tested.names()));
        read.into_iter().chain((!tested.is_empty()).then_some(skipped)).collect()
    }
}

impl<F> Plan<F> {
    pub(crate) fn lines(&self) -> Vec<String> {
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
        Operator::Scan(scan) => match &scan.rows {
            Scanned::Run(rows) => counted(rows.len(), "row"),
            Scanned::Empty(_) => counted(0, "row"),
            Scanned::Files(files) => format!("read {:?}", files.source.to_string()),
        },
        Operator::Step(Step::Derive(..) | Step::Update(..)) => "derive".to_owned(),
        Operator::Step(Step::Reshape(reshape)) => reshape.to_string(),
        Operator::Window(_, window) => {
            format!("{}{}", window.purpose.verb(), clause("for each", &window.key))
        }
        Operator::Summarize { key, .. } | Operator::Reduce { key, keeps_key: true, .. } => {
            format!("summarize{}", clause("by", key))
        }
        Operator::Pivot(pivot) => format!("pivot {}", quoted([&pivot.names])),
        Operator::Slice(slice) => slice.to_string(),
        Operator::Concat => "concat".to_owned(),
        Operator::Step(Step::Select(columns)) => format!("select {}", quoted(columns)),
        Operator::Step(Step::Filter(_) | Step::FilterPairs(_)) => "filter".to_owned(),
        Operator::Step(_) | Operator::Rekey { .. } | Operator::MapPartitions(..) => {
            "map".to_owned()
        }
        Operator::Fold(_) => "fold".to_owned(),
        Operator::Union(_) => "union".to_owned(),
        Operator::Limit(count) => format!("limit {count}"),
        Operator::Sort(order) => format!("sort by {}", directions(order, ["", " reversed"])),
        Operator::Reduce { key, .. } => format!("reduce{}", clause("by", key)),
        Operator::Distinct(key) => {
            format!("distinct{}", clause("by", key.as_deref().unwrap_or(&[])))
        }
        Operator::Top(Top { count, order, key }) => {
            let chosen = match order {
                Some(order) if order.columns.is_empty() => format!("head {count}"),
                Some(order) => {
                    format!("top {count} by {}", directions(order, [" from the least", ""]))
                }
                None => format!("tail {count}"),
            };
            format!("{chosen}{}", clause("for each", key))
        }
        Operator::Join(Join { strategy: Strategy::Cross, .. }) => "cross join".to_owned(),
        Operator::Join(join) => {
            let name = if join.as_of.is_some() { "asof" } else { join.strategy.name() };
            match [0, 1].map(|side| quoted(join.compared(side))) {
                [left, right] if left == right => format!("{name} join on {left}"),
                [left, right] => format!("{name} join on {left} = {right}"),
            }
        }
    }
}

/// `words` follow a column that rises, and one that falls.
fn directions(order: &Order, words: [&str; 2]) -> String {
    let column = |(name, &reversed): (&Text, &bool)| {
        format!("{:?}{}", name.as_str(), words[usize::from(reversed)])
    };
    Vec::from_iter(order.columns.iter().zip(&order.reversed).map(column)).join(", ")
}

fn clause(word: &str, names: &[Text]) -> String {
    if names.is_empty() { String::new() } else { format!(" {word} {}", quoted(names)) }
}

fn numbers(ids: &[usize]) -> String {
    ids.iter().map(|id| (id + 1).to_string()).collect::<Vec<_>>().join(" and ")
}
