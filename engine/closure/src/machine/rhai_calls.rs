//! Calling one function through Rhai, so that a rare call does not slow the rest of a closure.

use rhai::{Caches, Dynamic, EvalContext, GlobalRuntimeState, Scope};
use rhaisin_value::Value;
use smallvec::SmallVec;

use super::{Flow, Machine, Stop};
use crate::cells::weight;
use crate::ir::Native;

pub(super) struct RhaiState {
    global: GlobalRuntimeState,
    caches: Caches,
}

const MAX_COPIED_BYTES: usize = 4096;

/// Past this weight of results in the journal, the interpreter takes over. It compiles the loops
/// within, which can let the journal go as they run.
const MAX_RECORDED: usize = 1 << 21;

type Dynamics = SmallVec<[Dynamic; 3]>;

impl Machine<'_> {
    pub(super) fn call_rhai<'v>(
        &mut self,
        environment: usize,
        name: &str,
        arguments: impl IntoIterator<Item = &'v Value>,
    ) -> Flow {
        let mut arguments: Dynamics =
            arguments.into_iter().map(|v| self.converter.dynamic(v)).collect();
        self.dispatch(environment, name, &mut arguments)
    }

    pub(super) fn mutate_in_rhai(
        &mut self,
        function: &Native,
        receiver: &mut Value,
        others: &[Value],
    ) -> Flow {
        let arguments = std::iter::once(&*receiver).chain(others);
        let mut arguments: Dynamics = arguments.map(|v| self.converter.dynamic(v)).collect();
        let result = self.dispatch(function.environment, &function.name, &mut arguments)?;
        *receiver = self.converter.value(&arguments[0]).map_err(|_| Stop::Defer)?;
        Ok(result)
    }

    fn dispatch(&mut self, environment: usize, name: &str, arguments: &mut [Dynamic]) -> Flow {
        let has_effect = self.program.is_of_cell() && self.host.effects.contains(name);
        if self.program.is_of_cell() && !self.suits_cell(name, has_effect, arguments) {
            return Err(self.defer_at_call(name));
        }
        let state = self.rhai_states[environment].get_or_insert_with(|| RhaiState {
            global: self.program.environments[environment].0.clone(),
            caches: Caches::new(),
        });
        let mut arguments: SmallVec<[&mut Dynamic; 3]> = arguments.iter_mut().collect();
        let result = EvalContext::new(
            self.engine,
            &mut state.global,
            &mut state.caches,
            &mut Scope::new(),
            None,
        )
        .call_native_fn_raw(name, true, &mut arguments);
        let result = result.map_err(crate::journal::hand_back);
        let result = result.map_err(|()| self.defer_at_call(name))?;
        if has_effect {
            self.record_effect(weight(&result))?;
        }
        let result = self.converter.value(&result).map_err(|_| Stop::Defer)?;
        // A closure that comes back has captured variables which this code does not know of.
        let met = self.converter.met.as_mut().map(std::mem::take).unwrap_or_default();
        if met.captured.is_empty() { Ok(result) } else { Err(Stop::Defer) }
    }

    fn defer_at_call(&mut self, name: &str) -> Stop {
        match name {
            "index$get$" => self.defer_at("indexing", &[]),
            _ => self.defer_at(&format!("`{}`", name.trim_start_matches("get$")), &[]),
        }
    }

    fn suits_cell(&self, name: &str, has_effect: bool, arguments: &[Dynamic]) -> bool {
        let may_run_closures = has_effect
            && self.cell.has_shared_variables
            && arguments
                .iter()
                .any(|given| self.host.cells.keep_closures.contains(&given.type_id()));
        // Rhai would work on a blob in place, where this copies it for each call.
        let is_costly =
            |blob: &Dynamic| blob.as_blob_ref().is_ok_and(|b| b.len() > MAX_COPIED_BYTES);
        !may_run_closures
            && !self.host.operations.contains(name)
            && !arguments.first().is_some_and(is_costly)
    }

    pub(super) fn record_effect(&mut self, weight: usize) -> Flow<()> {
        // One large result is no sign of more to come.
        self.cell.recorded +=
            weight.min(MAX_RECORDED / 16) * usize::from(self.program.is_of_cell());
        if self.cell.recorded > MAX_RECORDED { Err(Stop::Defer) } else { Ok(()) }
    }
}
