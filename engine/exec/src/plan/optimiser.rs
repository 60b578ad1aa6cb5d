//! What a plan's closures let it leave out: the columns that none reads, and the row groups that a
//! filter would drop.

use rhaisin_closure::{Closure, Condition, Subject};
use rhaisin_formats::Predicate;
use rhaisin_value::{Text, Value};

use super::{Fold, NewKeys, Operator, Plan, Step};
use crate::Needs;
use crate::operators::SUFFIXES;

/// How to run a plan. Each vector has an item for each operator.
pub(crate) struct Hints {
    /// If not, the plan runs just as it is written.
    pub(crate) is_optimised: bool,
    /// What its readers need of its rows.
    pub(crate) needs: Vec<Needs>,
    /// Tests that the filters after an input start with.
    pub(crate) predicates: Vec<Vec<Pushed>>,
}

pub(crate) struct Pushed(Condition);

impl Predicate for Pushed {
    fn field(&self) -> &str {
        &self.0.field
    }

    fn may_hold(&self, bounds: [&Value; 2], may_be_nan: bool) -> bool {
        self.0.may_hold(bounds, may_be_nan)
    }
}

impl Plan<Closure<'_>> {
    /// Whether it may be run again without anybody noticing.
    pub(crate) fn is_pure(&self) -> bool {
        self.operators().flat_map(Operator::closures).all(Closure::is_pure)
    }

    pub(crate) fn as_written(&self) -> Hints {
        let (needs, predicates) = self.operators().map(|_| (Needs::ALL, Vec::new())).unzip();
        Hints { is_optimised: false, needs, predicates }
    }

    pub(crate) fn optimise(&self) -> Hints {
        let mut needs = vec![Needs::NONE; self.entries.len()];
        needs.last_mut().into_iter().for_each(|result| *result = Needs::ALL);
        for (id, entry) in self.entries.iter().enumerate().rev() {
            for (side, &input) in entry.inputs.iter().enumerate() {
                let own = needs_of(&entry.operator, side, &needs[id]);
                needs[input] = own.with(&needs[input]);
            }
        }
        let predicates = (0..self.entries.len()).map(|id| self.predicates(id)).collect();
        Hints { is_optimised: true, needs, predicates }
    }

    fn predicates(&self, mut id: usize) -> Vec<Pushed> {
        let mut all = Vec::new();
        let mut goes_on = matches!(self.entries[id].operator, Operator::Input(_));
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
fn needs_of(operator: &Operator<Closure>, side: usize, result: &Needs) -> Needs {
    // With no field at all the rows could be left out, and they must stay maps.
    let named =
        |names: &[Text]| Needs { keys: false, fields: Some([names, &[Text::new()]].concat()) };
    let (keys, passed) =
        (Needs { keys: true, ..Needs::NONE }, Needs { keys: false, ..result.clone() });
    let of_rows = |closure: &Closure, subject| match closure.usage(0, subject) {
        Some(usage) if usage.returns_rows => named(&usage.fields).with(&passed),
        Some(usage) => named(&usage.fields),
        None => Needs::VALUES,
    };
    match operator {
        Operator::Step(Step::MapValues(f)) => Needs { keys: result.keys, ..of_argument(f, 0) },
        Operator::Step(Step::FilterPairs(f)) => needs_of_pairs(f).with(result),
        Operator::Step(Step::Sample { .. } | Step::Subtract) if side == 0 => keys.with(result),
        Operator::Step(Step::MergeJoin(f)) if side == 0 => of_argument(f, 0).with(&keys),
        Operator::Step(Step::Map(f)) => of_rows(f, Subject::Whole),
        Operator::Step(Step::Filter(f)) => of_rows(f, Subject::Whole).with(&passed),
        Operator::Step(Step::Select(columns)) => {
            let is_needed =
                |name: &&Text| result.fields.as_ref().is_none_or(|all| all.contains(name));
            named(&Vec::from_iter(columns.iter().filter(is_needed).cloned()))
        }
        Operator::Limit(_) => passed,
        Operator::Sort(order) => named(&order.columns).with(&passed),
        Operator::Distinct(Some(columns)) => named(columns).with(&passed),
        Operator::Top(top) => {
            named(&top.key).with(&named(std::slice::from_ref(&top.column))).with(&passed)
        }
        Operator::Reduce { reducer, key } => of_rows(reducer, Subject::Items).with(&named(key)),
        Operator::Join(join) => {
            let fields = passed
                .fields
                .map(|names| names.iter().flat_map(|name| origins(name, side)).collect());
            Needs { keys: false, fields }.with(&named(&join.keys[side]))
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
