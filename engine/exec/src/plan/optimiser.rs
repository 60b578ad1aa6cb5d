//! What a plan's closures let it leave out: the columns that none reads, and the row groups that a
//! filter would drop.

use rhaisin_closure::{Closure, Condition, Subject};
use rhaisin_formats::Predicate;
use rhaisin_value::{Result, Shape, Text, Value};

use super::{Fold, NewKeys, Operator, Plan, Step};
use crate::Needs;
use crate::operators::{Purpose, SUFFIXES};

/// How to run a plan. Each vector has an item for each operator.
pub(crate) struct Hints {
    /// If not, the plan runs just as it is written.
    pub(crate) is_optimised: bool,
    /// What its readers need of its rows.
    pub(crate) needs: Vec<Needs>,
    /// Those that all its rows have, where they are known.
    pub(crate) names: Vec<Option<Shape>>,
    /// Tests that the filters after an input start with.
    pub(crate) predicates: Vec<Vec<Pushed>>,
}

pub(crate) struct Pushed(Condition);

impl Predicate for Pushed {
    fn field(&self) -> &str {
        &self.0.field
    }

    fn may_hold(&self, bounds: [&Value; 2]) -> bool {
        self.0.may_hold(bounds)
    }
}

impl Plan<Closure<'_>> {
    /// Whether the result depends on the keys of the first input.
    pub fn reads_keys(&self) -> Result<bool> {
        Ok(self.convert(Ok)?.optimise(&[]).needs[0].keys)
    }
}

impl Plan<&Closure<'_>> {
    /// Whether it may be run again without anybody noticing.
    pub(crate) fn is_pure(&self) -> bool {
        self.operators().flat_map(Operator::closures).all(|closure| closure.is_pure())
    }

    /// `inputs` has those of each [`Operator::Input`].
    pub(crate) fn names(&self, inputs: &[Option<Shape>]) -> Vec<Option<Shape>> {
        let mut all = Vec::<Option<Shape>>::new();
        for entry in &self.entries {
            all.push(match entry.operator {
                Operator::Input(_) => inputs.get(entry.input_number).cloned().flatten(),
                _ => entry
                    .operator
                    .names(&Vec::from_iter(entry.inputs.iter().map(|&id| all[id].clone()))),
            });
        }
        all
    }

    pub(crate) fn as_written(&self, inputs: &[Option<Shape>]) -> Hints {
        let (needs, predicates) = self.operators().map(|_| (Needs::ALL, Vec::new())).unzip();
        Hints { is_optimised: false, needs, names: self.names(inputs), predicates }
    }

    pub(crate) fn optimise(&self, inputs: &[Option<Shape>]) -> Hints {
        let mut needs = vec![Needs::NONE; self.entries.len()];
        needs.last_mut().into_iter().for_each(|result| *result = Needs::ALL);
        for (id, entry) in self.entries.iter().enumerate().rev() {
            for (side, &input) in entry.inputs.iter().enumerate() {
                let own = needs_of(&entry.operator, side, &needs[id]);
                needs[input] = own.with(&needs[input]);
            }
        }
        let predicates = (0..self.entries.len()).map(|id| self.predicates(id)).collect();
        Hints { is_optimised: true, needs, names: self.names(inputs), predicates }
    }

    fn predicates(&self, mut id: usize) -> Vec<Pushed> {
        let mut all = Vec::new();
        let mut goes_on =
            matches!(self.entries[id].operator, Operator::Input(_) | Operator::Scan(_));
        while goes_on
            && let [reader] = self.entries[id].readers[..]
            && let Operator::Step(Step::Filter(test)) = &self.entries[reader].operator
        {
            // A row that is skipped must not have reached a test that could fail on it.
            let (conditions, is_whole_test) = test.conditions();
            all.extend(conditions.into_iter().map(Pushed));
            (id, goes_on) = (reader, is_whole_test);
        }
        all
    }
}

/// What a closure `|key, value|` reads.
pub(crate) fn needs_of_pairs(closure: &Closure) -> Needs {
    Needs { keys: closure.fields_read(0) != Some(&[]), ..of_argument(closure, 1) }
}

fn of_argument(closure: &Closure, argument: usize) -> Needs {
    Needs { keys: false, fields: closure.fields_read(argument).map(<[_]>::to_vec) }
}

/// What an operator needs of one of its inputs, if `result` is needed of its own rows.
fn needs_of(operator: &Operator<&Closure>, side: usize, result: &Needs) -> Needs {
    // With no field at all the rows could be left out, and they must stay maps.
    let named =
        |names: &[Text]| Needs { keys: false, fields: Some([names, &[Text::new()]].concat()) };
    let (keys, passed) =
        (Needs { keys: true, ..Needs::NONE }, Needs { keys: false, ..result.clone() });
    let of_any = |closure: &Closure, argument, subject| match closure.usage(argument, subject) {
        Some(usage) if usage.returns_rows => named(&usage.fields).with(&passed),
        Some(usage) => named(&usage.fields),
        None => Needs::VALUES,
    };
    let of_rows = |closure: &Closure, subject| of_any(closure, 0, subject);
    // A row that a closure gives as a field may be read in any way.
    let of_whole = |closure: &Closure, argument, subject| {
        let usage = closure.usage(argument, subject).filter(|usage| !usage.returns_rows);
        usage.map_or(Needs::VALUES, |usage| named(&usage.fields))
    };
    let replacing = |names: Option<Shape>| {
        let is_kept = |name: &&Text| !names.as_ref().is_some_and(|names| names.contains(name));
        let fields =
            result.fields.as_ref().map(|all| all.iter().filter(is_kept).cloned().collect());
        Needs { keys: false, fields }
    };
    match operator {
        Operator::Step(Step::MapValues(f)) => Needs { keys: result.keys, ..of_argument(f, 0) },
        Operator::Step(Step::FilterPairs(f)) => needs_of_pairs(f).with(result),
        Operator::Step(Step::Sample { .. } | Step::Subtract) if side == 0 => keys.with(result),
        Operator::Step(Step::MergeJoin(f)) if side == 0 => of_argument(f, 0).with(&keys),
        Operator::Step(Step::Map(f)) => of_rows(f, Subject::Whole),
        Operator::Step(Step::Project(f)) => of_whole(f, 0, Subject::Whole),
        Operator::Step(Step::Derive(f, name)) => {
            let names = name
                .as_ref()
                .map_or_else(|| f.result_names(), |name| Some(Shape::from_iter([name.clone()])));
            of_whole(f, 0, Subject::Whole).with(&replacing(names))
        }
        Operator::Step(Step::Update(_, name)) => named(std::slice::from_ref(name)).with(&passed),
        Operator::Step(Step::Reshape(reshape)) => reshape.needs(result),
        Operator::Window(f, window) => {
            let own = match window.purpose {
                Purpose::Columns => of_whole(f, 0, Subject::Items),
                _ => of_whole(f, 0, Subject::Whole).with(&of_whole(f, 1, Subject::Items)),
            };
            own.with(&named(&window.key)).with(&passed)
        }
        Operator::Summarize { key, outputs } => {
            outputs.iter().fold(named(key), |needs, (_, output)| needs.with(&named(&output.fields)))
        }
        Operator::Pivot(pivot) => {
            named(&pivot.index).with(&named(&[pivot.names.clone(), pivot.values.clone()]))
        }
        Operator::Step(Step::Filter(f)) => of_rows(f, Subject::Whole).with(&passed),
        Operator::Step(Step::Select(columns)) => {
            let is_needed =
                |name: &&Text| result.fields.as_ref().is_none_or(|all| all.contains(name));
            named(&Vec::from_iter(columns.iter().filter(is_needed).cloned()))
        }
        Operator::Limit(_) => passed,
        Operator::Slice(_) | Operator::Concat => passed.with(&named(&[])),
        Operator::Sort(order) => named(&order.columns).with(&passed),
        Operator::Distinct(Some(columns)) => named(columns).with(&passed),
        Operator::Top(top) => named(&top.key)
            .with(&named(top.order.as_ref().map_or(&[], |order| &order.columns)))
            .with(&passed),
        Operator::Reduce { reducer, key, .. } => of_rows(reducer, Subject::Items).with(&named(key)),
        Operator::Join(join) if join.strategy.is_filter() && side == 1 => named(&join.keys[1]),
        Operator::Join(join) => {
            let fields = passed
                .fields
                .map(|names| names.iter().flat_map(|name| origins(name, side)).collect());
            Needs { keys: false, fields }.with(&named(&join.compared(side)))
        }
        Operator::Fold(Fold { add, initial: Some(_), .. }) => of_argument(add, 1).with(&named(&[])),
        Operator::Fold(Fold { partitions: Some(partitions), .. }) if partitions.count() == 1 => {
            Needs::VALUES
        }
        Operator::Rekey { keys: NewKeys::Pair(f) | NewKeys::Pairs(f), .. } => needs_of_pairs(f),
        _ => Needs::ALL,
    }
}

/// The names in one side of a join that a column of the result may have had.
fn origins(name: &str, side: usize) -> impl Iterator<Item = Text> {
    std::iter::successors(Some(name), move |name| name.strip_suffix(SUFFIXES[side])).map(Text::from)
}
