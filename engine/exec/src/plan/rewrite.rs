//! Another plan that gives the same rows for less: each test of a filter moves towards its input, and
//! a sort with a limit becomes a top.
//!
//! A test that moves meets rows that it would not have. If it fails on one, the plan runs again as it
//! is written. But a row that it drops must hide no error, so it passes nothing that can fail.

use std::ops::Deref;

use rhaisin_closure::Closure;
use rhaisin_value::{Error, Result, Shape, Text};

use super::{Operator, Plan, Step, Strategy, Top};
use crate::operators::{Layout, Reshape};

/// Past this, keeping the best rows in a heap takes longer than sorting all.
const MAX_TOP_ROWS: usize = 100_000;

pub(crate) enum Rewritten<'a> {
    Whole(&'a Closure<'a>),
    Part(Box<Closure<'a>>),
}

impl<'a> Deref for Rewritten<'a> {
    type Target = Closure<'a>;

    fn deref(&self) -> &Closure<'a> {
        match self {
            Self::Whole(closure) => closure,
            Self::Part(closure) => closure,
        }
    }
}

/// A test that is on its way down.
struct Moving {
    filter: usize,
    number: usize,
    /// How many tests its filter has.
    among: usize,
    fields: Option<Vec<Text>>,
    cannot_fail: bool,
}

struct Rewriter<'p, 'a> {
    old: &'p Plan<&'a Closure<'a>>,
    names: &'p [Option<Shape>],
    new: Plan<Rewritten<'a>>,
    /// What each operator that several read has become.
    shared: Vec<Option<usize>>,
}

impl<'a> Plan<&'a Closure<'a>> {
    /// `names` has those of each operator. The plan must be pure.
    pub(crate) fn rewrite(&self, names: &[Option<Shape>]) -> Result<Plan<Rewritten<'a>>> {
        let shared = vec![None; self.entries.len()];
        let mut rewriter = Rewriter { old: self, names, new: Plan::default(), shared };
        rewriter.add(self.entries.len() - 1, Vec::new())?;
        Ok(rewriter.new)
    }
}

impl<'a> Rewriter<'_, 'a> {
    /// Adds an operator, followed by some tests in their order.
    fn add(&mut self, id: usize, tests: Vec<Moving>) -> Result<usize> {
        if self.old.entries[id].readers.len() <= 1 {
            return self.add_own(id, tests);
        }
        let new = self.shared[id].map_or_else(|| self.add_own(id, Vec::new()), Ok)?;
        self.shared[id] = Some(new);
        self.add_filters(new, &tests)
    }

    fn add_own(&mut self, id: usize, tests: Vec<Moving>) -> Result<usize> {
        let entry = &self.old.entries[id];
        if let Operator::Step(Step::Filter(closure)) = &entry.operator {
            let own = closure.tests();
            let among = own.len();
            let own = own.into_iter().enumerate().map(|(number, test)| Moving {
                filter: id,
                number,
                among,
                fields: test.fields,
                cannot_fail: test.cannot_fail,
            });
            return self.add(entry.inputs[0], own.chain(tests).collect());
        }
        let (mut moved, mut left) =
            (Vec::from_iter(entry.inputs.iter().map(|_| Vec::new())), Vec::<Moving>::new());
        for test in tests {
            let is_free = left.iter().all(|earlier| earlier.cannot_fail);
            match test.fields.as_ref().filter(|_| is_free).and_then(|fields| self.side(id, fields))
            {
                Some(side) => moved[side].push(test),
                None => left.push(test),
            }
        }
        let (operator, inputs) = match self.top(id) {
            Some(top) => (Operator::Top(top), &self.old.entries[entry.inputs[0]].inputs),
            None => (
                entry.operator.convert(|&closure, _| Ok(Rewritten::Whole(closure)))?,
                &entry.inputs,
            ),
        };
        let inputs = inputs.iter().zip(moved).map(|(&input, tests)| self.add(input, tests));
        let inputs = inputs.collect::<Result<_>>()?;
        let new = self.new.push(operator, inputs);
        (self.new.entries[new].origin, self.new.entries[new].input_number) =
            (entry.origin, entry.input_number);
        self.add_filters(new, &left)
    }

    fn add_filters(&mut self, mut input: usize, tests: &[Moving]) -> Result<usize> {
        for tests in tests.chunk_by(|a, b| a.filter == b.filter) {
            let entry = &self.old.entries[tests[0].filter];
            let closure = match *entry.operator.closures()[0] {
                whole if tests.len() == tests[0].among => Rewritten::Whole(whole),
                whole => {
                    let part =
                        whole.with_tests(&Vec::from_iter(tests.iter().map(|test| test.number)));
                    Rewritten::Part(part.ok_or_else(Error::bailout)?.into())
                }
            };
            input = self.new.push(Operator::Step(Step::Filter(closure)), vec![input]);
            self.new.entries[input].origin = entry.origin;
        }
        Ok(input)
    }

    /// The input of an operator on which a test of some fields can be made instead.
    fn side(&self, id: usize, fields: &[Text]) -> Option<usize> {
        let entry = &self.old.entries[id];
        let names = |side: usize| self.names[*entry.inputs.get(side)?].as_ref();
        let (before, after) = (names(0)?, self.names[id].as_ref()?);
        let are_kept = |is_changed: &dyn Fn(&Text) -> bool| {
            fields
                .iter()
                .all(|name| before.contains(name) && after.contains(name) && !is_changed(name))
        };
        match &entry.operator {
            Operator::Sort(_)
            | Operator::Step(
                Step::Select(_) | Step::Reshape(Reshape::Drop(_) | Reshape::DropNulls(_)),
            ) => are_kept(&|_| false).then_some(0),
            Operator::Step(Step::Reshape(Reshape::Rename(pairs))) => {
                are_kept(&|name| pairs.iter().any(|(_, new)| new == name)).then_some(0)
            }
            Operator::Join(join) if join.is_verb => {
                let layout = Layout::new([before.clone(), names(1)?.clone()], join);
                let sides = [
                    !join.strategy.keeps_right(),
                    matches!(join.strategy, Strategy::Inner | Strategy::Right | Strategy::Cross),
                ];
                let has_all = |side| {
                    are_in(after, fields) && fields.iter().all(|name| layout.keeps(side, name))
                };
                (0..2).find(|&side| sides[side] && has_all(side))
            }
            _ => None,
        }
    }

    fn top(&self, id: usize) -> Option<Top> {
        let Operator::Limit(count @ 1..=MAX_TOP_ROWS) = self.old.entries[id].operator else {
            return None;
        };
        let sort = &self.old.entries[self.old.entries[id].inputs[0]];
        let (Operator::Sort(order), [_]) = (&sort.operator, &sort.readers[..]) else { return None };
        Some(Top { count, order: Some(order.clone()), key: Vec::new() })
    }
}

fn are_in(names: &Shape, fields: &[Text]) -> bool {
    fields.iter().all(|name| names.contains(name))
}
