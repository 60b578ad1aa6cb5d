//! Help on Rhai's own functions, which bring none.

use std::any::TypeId;

use rhai::{Array, ImmutableString, Map};

use super::Example;

/// A paragraph for each: its signature, a summary, an example, and the example's result.
const PAGES: &str = include_str!("stock.txt");

struct Page {
    /// What the signature calls the first argument, if it is written as a method's.
    receiver: Option<&'static str>,
    name: &'static str,
    signature: &'static str,
    summary: &'static str,
    example: Example,
}

fn all() -> impl Iterator<Item = Page> {
    PAGES.split("\n\n").map(|page| {
        let mut lines = page.lines();
        let [signature, summary, code, result] = [(); 4].map(|()| lines.next().unwrap_or_default());
        let mut path = signature.split('(').next().unwrap_or_default().rsplit('.');
        let (name, receiver) = (path.next().unwrap_or_default(), path.next());
        Page { receiver, name, signature, summary, example: Example { code, result } }
    })
}

pub fn stock_examples() -> impl Iterator<Item = Example> {
    all().map(|page| page.example)
}

/// Those for a type of first argument, or else all of that name.
pub(super) fn pages(name: &str, first: Option<TypeId>) -> impl Iterator<Item = String> {
    let suits = move |page: &Page, first: TypeId| match page.receiver {
        Some("array") => first == TypeId::of::<Array>(),
        Some("map") => first == TypeId::of::<Map>(),
        Some("text") => first == TypeId::of::<ImmutableString>(),
        Some(_) => [TypeId::of::<i64>(), TypeId::of::<f64>()].contains(&first),
        None => true,
    };
    let is_wanted = move |page: &Page| page.name == name && first.is_none_or(|t| suits(page, t));
    all().filter(is_wanted).map(|Page { signature, summary, example, .. }| {
        let about = super::help::wrap(&format!("{summary} It is one of Rhai's own functions."), "");
        format!("{signature}\n\n{about}{}", example.section())
    })
}
