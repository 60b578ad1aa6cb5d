//! The values that a running closure can hold and a table cannot.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use rhai::{Dynamic, FnPtr};
use rhaisin_value::{Opaque, Value};

/// A closure or a pointer to a function.
#[derive(Clone, Debug)]
pub(crate) struct Function {
    /// Has no curried arguments: they are in `leading`.
    pub(crate) pointer: FnPtr,
    /// The first arguments of every call: captured variables, then what `curry` added.
    pub(crate) leading: Vec<Value>,
    /// How many of `leading` are captured variables.
    pub(crate) captured: usize,
    /// In a cell, the pointer that it was made from, which shares the variables that it captured.
    pub(crate) origin: Option<FnPtr>,
}

pub fn is_function(value: &Value) -> bool {
    value.downcast::<Function>().is_some()
}

impl Opaque for Function {
    fn type_name(&self) -> &str {
        "Fn"
    }

    fn parts(&self) -> &[Value] {
        &self.leading
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    pub(crate) start: i64,
    pub(crate) end: i64,
    pub(crate) inclusive: bool,
}

impl Range {
    pub(crate) fn contains(self, n: i64) -> bool {
        self.start <= n && (n < self.end || self.inclusive && n == self.end)
    }

    /// The start and length that Rhai's slicing functions make of a range.
    pub(crate) fn start_and_len(self) -> Option<(i64, i64)> {
        let start = self.start.max(0);
        Some((start, (self.end.max(start) - start).checked_add(i64::from(self.inclusive))?))
    }
}

impl Opaque for Range {
    fn type_name(&self) -> &str {
        if self.inclusive { "range=" } else { "range" }
    }
}

/// Stands for an array too large to hold, in a closure that only goes through it. See
/// [`crate::Closure::only_scans_array`].
pub struct Streamed {
    pub length: usize,
    /// May end early, and then the call's result must be thrown away.
    pub items: Box<dyn Fn() -> Box<dyn Iterator<Item = Value>> + Send + Sync>,
}

impl Debug for Streamed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Streamed").field("length", &self.length).finish_non_exhaustive()
    }
}

impl Opaque for Streamed {
    fn type_name(&self) -> &str {
        "array"
    }
}

impl From<Streamed> for Value {
    fn from(streamed: Streamed) -> Self {
        opaque(streamed)
    }
}

/// A value of a type that only Rhai and the library know, such as a table. Beside it may
/// stand the name that scripts know its type by.
#[derive(Debug)]
pub struct Foreign(pub(crate) Dynamic, pub(crate) Option<&'static str>);

impl Foreign {
    pub fn value(dynamic: Dynamic) -> Value {
        opaque(Self(dynamic, None))
    }

    pub fn of(handle: impl Clone + Send + Sync + 'static) -> Value {
        Self::value(Dynamic::from(handle))
    }

    pub fn dynamic(&self) -> &Dynamic {
        &self.0
    }
}

impl Drop for Foreign {
    fn drop(&mut self) {
        crate::drop_iteratively(self.0.take());
    }
}

impl Opaque for Foreign {
    fn type_name(&self) -> &str {
        let path = self.0.type_name().split('<').next().unwrap_or_default();
        self.1.or_else(|| path.rsplit("::").next()).unwrap_or(path)
    }
}

pub(crate) fn opaque(value: impl Opaque) -> Value {
    Value::Opaque(Arc::new(value))
}
