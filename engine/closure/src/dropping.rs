//! Dropping a chain of any length. A handle may keep a closure that has captured another handle, and
//! no probe of depth sees into it.

use std::cell::RefCell;

use rhai::Dynamic;

thread_local! {
    /// Present while a value is being dropped further up the stack.
    static WAITING: RefCell<Option<Vec<Dynamic>>> = const { RefCell::new(None) };
}

/// Within another call, it leaves the value to that one, so that the stack does not grow.
pub fn drop_iteratively(value: Dynamic) {
    let is_outermost = WAITING.try_with(|waiting| {
        let mut waiting = waiting.borrow_mut();
        let is_outermost = waiting.is_none();
        waiting.get_or_insert_default().push(value);
        is_outermost
    });
    if is_outermost == Ok(true) {
        while let Some(next) = WAITING.with_borrow_mut(|waiting| waiting.as_mut()?.pop()) {
            drop(next);
        }
        WAITING.set(None);
    }
}
