//! A verb's receiver while the verb adds to its plan, and the choice of when that plan runs.

use rhai::{Dynamic, FnPtr};
use rhaisin_closure::{Closure, Subject};
use rhaisin_exec::operators::Reshape;
use rhaisin_exec::{Operator, Step};
use rhaisin_value::{BLOCK_ROWS, Result, Text, Type, Value};

use super::reading::types;
use super::{Groups, unused_groups};
use crate::pipelines::Graph;
use crate::registry::{Argument, Call, invalid};
use crate::rows::{Held, Relation, Rows, Spot};
use crate::tables::numbered;

/// A plan that a loop has made deeper than this is run, so that it can grow on.
const MAX_PENDING_DEPTH: usize = 200;

pub(super) struct Chain<'c, 'a> {
    pub(super) call: &'c Call<'a>,
    pub(super) relation: Relation,
    /// That of the receiver's groups. It is empty if it has none.
    pub(super) key: Vec<Text>,
    pub(super) graph: Option<Graph>,
    /// The columns that serve only this verb.
    hidden: Vec<Text>,
    is_pure: bool,
}

/// An argument that has rows.
pub(crate) fn rows_of(call: &Call, name: &str, given: &Dynamic) -> Result<Rows> {
    if let Some(rows) = Rows::read(given) {
        return Ok(rows);
    }
    let held = match Rows::of(given)? {
        Some(held) => held,
        None if given.is_array() => Held::Values(numbered(call, name, given, BLOCK_ROWS)?),
        None => {
            return Err(invalid(
                call.library,
                &format!("`{name}`"),
                "`Rows`, a table or an array",
                given,
            ));
        }
    };
    Ok(Rows::new(held, 0))
}

impl<'c, 'a> Chain<'c, 'a> {
    /// For a verb that takes no groups.
    pub(super) fn of(call: &'c Call<'a>) -> Result<Self> {
        Some(Self::grouped(call)?).filter(|chain| chain.key.is_empty()).ok_or_else(unused_groups)
    }

    pub(super) fn grouped(call: &'c Call<'a>) -> Result<Self> {
        let (subject, library) = (call.subject(), call.library);
        let graph = Graph::read(subject);
        let (relation, key) = match (graph.as_ref().map(Graph::state), Groups::read(subject)) {
            (Some((steps, key)), _) => (Relation::of_steps(steps), key.unwrap_or_default()),
            (_, Some(groups)) => (groups.rows.relation(library)?, groups.key),
            _ => (rows_of(call, "rows", subject)?.relation(library)?, Vec::new()),
        };
        Ok(Self { key, graph, ..Self::on(call, relation) })
    }

    pub(super) fn on(call: &'c Call<'a>, relation: Relation) -> Self {
        Self { call, relation, key: Vec::new(), graph: None, hidden: Vec::new(), is_pure: true }
    }

    /// An argument that names one column or several.
    pub(super) fn columns(&self, name: &str) -> Result<Vec<Text>> {
        self.call
            .some_columns(name)
            .and_then(|columns| self.relation.require(&columns).map(|()| columns))
    }

    pub(super) fn optional_columns(&self, name: &str) -> Result<Option<Vec<Text>>> {
        let columns = self.call.optional_columns(name)?;
        self.relation.require(columns.iter().flatten()).map(|()| columns)
    }

    /// As [`Self::columns`], or a closure whose results become a hidden column.
    pub(super) fn columns_or_closure(&mut self, name: &str) -> Result<Vec<Text>> {
        if !self.call.dynamic(name).is_fnptr() {
            return self.columns(name);
        }
        let (closure, column) =
            (self.closure(name, &[Subject::Whole])?, self.unused_name(&format!("({name})")));
        self.push(Operator::Step(Step::Derive(closure, Some(column.clone()))))?;
        self.hidden.push(column.clone());
        Ok(vec![column])
    }

    pub(super) fn unused_name(&self, wanted: &str) -> Text {
        self.relation.names.clone().unwrap_or_default().unused(wanted)
    }

    /// A closure argument, each of whose own arguments is a row or a group.
    pub(super) fn closure(&self, name: &str, subjects: &[Subject]) -> Result<Closure<'a>> {
        let pointer: FnPtr = self.call.pointer(name)?;
        let parameters = Vec::from_iter(
            subjects.iter().map(|&subject| if subject == Subject::Whole { "r" } else { "g" }),
        );
        let closure = self.call.verb_closure(&pointer, &parameters)?;
        if let Some(names) = &self.relation.names {
            subjects
                .iter()
                .enumerate()
                .try_for_each(|(place, &subject)| closure.require_fields(place, subject, names))?;
        }
        Ok(closure)
    }

    pub(super) fn push(&mut self, operator: Operator<Closure>) -> Result<()> {
        self.combine(operator, None)
    }

    pub(super) fn combine(
        &mut self,
        operator: Operator<Closure>,
        other: Option<&Relation>,
    ) -> Result<()> {
        self.is_pure &= operator.closures().into_iter().all(Closure::is_pure);
        let spot = Spot::new(self.call.name(), self.call.rhai.call_position());
        self.relation = self.relation.then(&operator, other, Some(spot))?;
        Ok(())
    }

    pub(super) fn reshape(&mut self, reshape: Reshape) -> Result<()> {
        self.relation.require(&reshape.columns())?;
        reshape.check(self.relation.names.iter().flat_map(|names| names.names().cloned()))?;
        self.push(Operator::Step(Step::Reshape(reshape)))
    }

    /// Runs the plan so far if that is the only way to learn its columns.
    pub(super) fn learn_names(&mut self) -> Result<()> {
        if self.relation.names.is_none() && self.graph.is_none() {
            self.run_so_far()?;
        }
        Ok(())
    }

    /// Replaces the plan by its rows, so that it does not run twice.
    fn run_so_far(&mut self) -> Result<()> {
        let library = self.call.library;
        self.relation = Relation::of_made(library, &self.relation.run(library)?)?;
        Ok(())
    }

    /// The types of some columns, as the first values of a file tell them, or else all. A `Graph`
    /// has none.
    pub(super) fn learn_types(&mut self, columns: Vec<Text>) -> Result<Vec<(Text, Type)>> {
        let library = self.call.library;
        if self.graph.is_some() || columns.is_empty() {
            return Ok(Vec::new());
        } else if !self.relation.reads_files && self.relation.length.is_none() {
            self.run_so_far()?;
        }
        self.relation.require(&columns)?;
        types(library, &self.relation.step(Step::Select(columns))?, self.relation.reads_files)
    }

    /// An integer becomes a float in a column of floats, where it would make `/` drop remainders.
    pub(super) fn end_filled(mut self, mut fills: Vec<(Text, Value)>) -> Result<Dynamic> {
        let of_integers = fills.iter().filter(|(_, fill)| matches!(fill, Value::Int(_)));
        let types = self.learn_types(of_integers.map(|(name, _)| name.clone()).collect())?;
        for (name, fill) in &mut fills {
            if types.contains(&(name.clone(), Type::Float)) {
                *fill = fill.as_number().into();
            }
        }
        self.end_reshaped(Reshape::FillNulls(fills))
    }

    /// Adds a last operator, and gives the verb's result.
    pub(super) fn end(mut self, operator: Operator<Closure>) -> Result<Dynamic> {
        self.push(operator).and_then(|()| self.finish())
    }

    pub(super) fn end_reshaped(mut self, reshape: Reshape) -> Result<Dynamic> {
        self.reshape(reshape).and_then(|()| self.finish())
    }

    pub(super) fn finish(mut self) -> Result<Dynamic> {
        let names = self.relation.names.clone();
        self.hidden.retain(|name| names.as_ref().is_none_or(|names| names.contains(name)));
        if !self.hidden.is_empty() {
            self.reshape(Reshape::Drop(self.hidden.clone()))?;
        }
        match self.graph.take() {
            Some(graph) => graph.set_state(self.relation.node, None),
            None => self.into_rows().map(Dynamic::from),
        }
    }

    /// The plan runs now, unless the very next call takes it or it still depends on files.
    pub(super) fn into_rows(self) -> Result<Rows> {
        let (library, mut relation) = (self.call.library, self.relation);
        if self.is_pure && relation.names.is_some() && relation.node.depth() < MAX_PENDING_DEPTH {
            if library.call_sites.is_fused(self.call, |name, _| library.registry.takes_plans(name))
            {
                return Ok(Rows::planned(library, relation));
            } else if relation.reads_files {
                relation.spots.clear();
                return Ok(Rows::planned(library, relation));
            }
        }
        relation.run(library).map(Rows::made)
    }
}
