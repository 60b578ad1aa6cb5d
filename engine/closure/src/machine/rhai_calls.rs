//! Calling one function through Rhai, so that a rare call does not slow the rest of a closure.

use rhai::{Caches, Dynamic, EvalContext, GlobalRuntimeState, Scope};
use rhaisin_value::Value;
use smallvec::SmallVec;

use super::{Flow, Machine, Stop};
use crate::ir::Native;

pub(super) struct RhaiState {
    global: GlobalRuntimeState,
    caches: Caches,
}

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
        result.ok().and_then(|result| self.converter.value(&result).ok()).ok_or(Stop::Defer)
    }
}
