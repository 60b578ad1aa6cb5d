//! The types that a function can ask for an argument as.

use rhai::{Dynamic, FnPtr};
use rhaisin_store::Table;
use rhaisin_value::{Abbreviated, Error, Result};

use crate::Library;

pub(crate) trait Argument: Sized {
    /// Completes "must be …".
    const EXPECTED: &'static str;

    fn read(given: &Dynamic) -> Option<Self>;

    /// For a type that may first have to be brought from a cluster, for the function `user`.
    fn fetch(given: &Dynamic, _user: &str) -> Result<Option<Self>> {
        Ok(Self::read(given))
    }
}

/// A map of names to strings.
pub(crate) type Options = Vec<(String, String)>;

pub(crate) fn invalid(library: &Library, subject: &str, expected: &str, given: &Dynamic) -> Error {
    let given = match library.host.converter().value(given) {
        Ok(value) => Abbreviated(value, 60).to_string(),
        Err(_) => given.type_name().to_owned(),
    };
    Error::new(format!("{subject} must be {expected}, but is {given}"))
}

macro_rules! arguments {
    ($($type:ty, $expected:literal, |$given:ident| $read:expr;)*) => {$(
        impl Argument for $type {
            const EXPECTED: &'static str = $expected;

            fn read($given: &Dynamic) -> Option<Self> {
                $read
            }
        }
    )*};
}

arguments! {
    bool, "true or false", |given| given.as_bool().ok();
    i64, "an integer", |given| given.as_int().ok();
    usize, "an integer of 0 or more", |given| i64::read(given)?.try_into().ok();
    f64, "a number", |given| given.as_float().ok().or_else(|| Some(i64::read(given)? as f64));
    String, "a string", |given| (given.is_string() || given.is_char()).then(|| given.to_string());
    Table, "a table", |given| given.read_lock::<Table>().map(|table| table.clone());
    FnPtr, "a closure", |given| match given.read_lock::<FnPtr>() {
        Some(pointer) => Some(pointer.clone()),
        None => FnPtr::new(String::read(given)?).ok(),
    };
    Vec<String>, "a string or an array of strings", |given| match given.as_array_ref() {
        Ok(items) => items.iter().map(String::read).collect(),
        Err(_) => Some(vec![String::read(given)?]),
    };
    Vec<bool>, "true, false or an array of them", |given| match given.as_array_ref() {
        Ok(items) => items.iter().map(bool::read).collect(),
        Err(_) => Some(vec![bool::read(given)?]),
    };
    Options, "a map of strings", |given| {
        let map = given.as_map_ref().ok()?;
        map.iter().map(|(name, value)| Some((name.to_string(), String::read(value)?))).collect()
    };
}

impl<T: Argument> Argument for Option<T> {
    const EXPECTED: &'static str = T::EXPECTED;

    fn read(given: &Dynamic) -> Option<Self> {
        if given.is_unit() { Some(None) } else { T::read(given).map(Some) }
    }
}
