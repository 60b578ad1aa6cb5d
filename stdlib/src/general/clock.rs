//! Rhai's clock, through the journal: code that runs again must read the times that it read before.

use std::time::Instant;

use rhai::{FuncRegistration, Module};
use rhaisin_closure::journal;

pub(crate) fn install(module: &mut Module) {
    let now = || journal::once(|| Ok(Instant::now().into()));
    FuncRegistration::new("timestamp").with_volatility(true).set_into_module(module, now);
    let elapsed = |start: Instant| {
        journal::once(|| match Instant::now().checked_duration_since(start) {
            Some(time) => Ok(time.as_secs_f64().into()),
            None => Err(rhai::EvalAltResult::ErrorArithmetic(
                "Time-stamp is later than now".into(),
                rhai::Position::NONE,
            )
            .into()),
        })
    };
    for function in [FuncRegistration::new("elapsed"), FuncRegistration::new_getter("elapsed")] {
        function.with_volatility(true).set_into_module(module, elapsed);
    }
}
