//! Rhai's functions that make a value of any size in one step, which nothing could stop. These give
//! the same results, and check the size first. Rhai's own limits would measure a whole array at
//! each `push`.

use std::sync::Arc;

use rhai::{Array, Blob, Dynamic, EvalAltResult, FuncRegistration, ImmutableString, Module};
use rhaisin_context::Context;
use rhaisin_value::{Error, MAX_TEXT_BYTES, Result, check_text_length};

use crate::errors::to_rhai;

type Grown<T = ()> = Result<T, Box<EvalAltResult>>;

pub(crate) fn install(context: &Arc<Context>, module: &mut Module) {
    let changing = |name| FuncRegistration::new(name).with_purity(false);
    let own = context.clone();
    changing("pad").set_into_module(
        module,
        move |array: &mut Array, length: i64, item: Dynamic| {
            named("pad", pad(&own, array, length, item))
        },
    );
    let own = context.clone();
    changing("pad").set_into_module(module, move |blob: &mut Blob, length: i64, byte: i64| {
        named("pad", pad(&own, blob, length, byte as u8))
    });
    let own = context.clone();
    let blob = move |length: i64, byte: i64| {
        let length = usize::try_from(length).unwrap_or(0);
        named("blob", own.expect_allocation(length).map(|()| vec![byte as u8; length]))
    };
    FuncRegistration::new("blob").set_into_module(module, blob.clone());
    FuncRegistration::new("blob").set_into_module(module, move |length: i64| blob(length, 0));

    changing("pad").set_into_module(module, pad_text);
    changing("pad").set_into_module(module, |text: &mut ImmutableString, length: i64, c: char| {
        pad_text(text, length, c.encode_utf8(&mut [0; 4]))
    });
    changing("replace").set_into_module(module, replace);
    changing("replace").set_into_module(
        module,
        |text: &mut ImmutableString, c: char, new: &str| {
            replace(text, c.encode_utf8(&mut [0; 4]), new)
        },
    );
}

fn pad<T: Clone>(context: &Context, items: &mut Vec<T>, length: i64, item: T) -> Result<()> {
    let (old, added) = (items.len(), missing(length, items.len()));
    context.expect_allocation(added.saturating_mul(size_of::<T>()))?;
    items.reserve(added);
    // Each copy of the item may be large.
    let mut copy = |_| context.interrupt().check().map(|()| items.push(item.clone()));
    (0..added).try_for_each(&mut copy).inspect_err(|_| items.truncate(old))
}

fn pad_text(text: &mut ImmutableString, length: i64, padding: &str) -> Grown {
    let (added, period) = (missing(length, text.chars().count()), padding.chars().count());
    if added == 0 {
        return Ok(());
    } else if period == 0 {
        return named("pad", Err(Error::new("a string cannot be padded with nothing")));
    }
    let whole = (added / period).min(MAX_TEXT_BYTES);
    named(
        "pad",
        check_text_length(whole.saturating_mul(padding.len()).saturating_add(text.len())),
    )?;
    let rest: String = padding.chars().take(added % period).collect();
    *text = [text.as_str(), &padding.repeat(whole), &rest].concat().into();
    Ok(())
}

fn replace(text: &mut ImmutableString, old: &str, new: &str) -> Grown {
    if text.is_empty() {
        return Ok(());
    } else if let Some(growth @ 1..) = new.len().checked_sub(old.len()) {
        let added = text.matches(old).count().saturating_mul(growth);
        named("replace", check_text_length(added.saturating_add(text.len())))?;
    }
    *text = text.replace(old, new).into();
    Ok(())
}

fn missing(wanted: i64, present: usize) -> usize {
    usize::try_from(wanted).unwrap_or(0).saturating_sub(present)
}

fn named<T>(function: &str, result: Result<T>) -> Grown<T> {
    result.map_err(|error| to_rhai(error, function))
}
