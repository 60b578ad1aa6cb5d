//! Words and regular expressions.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_closure::Foreign;
use rhaisin_context::Interrupt;
use rhaisin_value::{
    Abbreviated, Column, Error, MAX_TEXT_BYTES, Record, Result, Text, Value, check_text_length,
};

use super::words::words;
use super::{as_text, with_handle};
use crate::{Function, Group, Handle};

#[derive(Clone)]
pub(crate) struct Regex(Arc<regex::Regex>);

pub(super) fn functions() -> Vec<Function> {
    let method =
        |name, run| Function::pure(Group::Regex, name, run).takes(&["text"]).passes_nulls(2);
    vec![
        Function::pure(Group::Text, "words", |text, _| patiently(as_text(text)?, words))
            .takes(&["text"])
            .passes_nulls(1)
            .summary("The words of a text, in lower case.")
            .details("Words are cut by Unicode's rules, so `don't` and `3.5` are one each.")
            .example(r#"words("Hello, naïve WORLD!")"#, r#"["hello", "naïve", "world"]"#),
        Function::pure(Group::Text, "join", |items, separator| join(items, &as_text(&separator[0])?))
            .takes(&["array", "separator"])
            .only_on::<rhai::Array>()
            .passes_nulls(1)
            .summary("The items as one text, with a separator between them.")
            .example(r#"["a", 1].join(", ")"#, r#""a, 1""#),
        Function::pure(Group::Text, "regex", |pattern, _| compile(&as_text(pattern)?))
            .takes(&["pattern"])
            .gives(Handle::Regex)
            .summary("A regular expression.")
            .details(
                "Write the pattern in backticks, where `\\` needs no escape. The syntax is at
                https://docs.rs/regex; there is no look-around, and matching takes linear time.",
            )
            .example(r#"regex(`(?i)^\w+@\w+\.org$`).is_match("Ada@example.ORG")"#, "true"),
        method("is_match", |regex, given| search(regex, given, |regex, text, _| regex.is_match(text).into()))
            .by_column(&[1], |texts, given| with_handle(&given[0], |regex: &Regex| Ok(matches(&regex.0, texts[0]))).ok()?)
            .passes_nulls(2)
            .summary("Whether the pattern occurs anywhere in a text.")
            .example(r#"regex(`\d`).is_match("B6")"#, "true"),
        method("find", |regex, given| search(regex, given, |regex, text, _| regex.find(text).map(|found| found.as_str()).into()))
            .summary("The first match, or `()`.")
            .example(r#"regex(`\d+`).find("gate 12, seat 7")"#, r#""12""#),
        method("find_all", |regex, given| search(regex, given, |regex, text, goes_on| regex.find_iter(text).take_while(|_| goes_on()).map(|found| found.as_str().into()).collect()))
            .summary("Every match.")
            .example(r#"regex(`\d+`).find_all("gate 12, seat 7")"#, r#"["12", "7"]"#),
        method("captures", |regex, given| search(regex, given, |regex, text, _| captures(regex, text)))
            .summary("The groups of the first match, or `()`.")
            .details("Named groups come as a map. If none has a name, an array has the whole match and then each group.")
            .example(r#"regex(`(\w+)=(\d+)`).captures("n=5")"#, r#"["n=5", "n", "5"]"#)
            .example(r#"regex(`(?<key>\w+)=(?<n>\d+)`).captures("n=5")"#, r#"#{key: "n", n: "5"}"#),
        method("replace_all", |regex, given| {
            let new = as_text(&given[1])?;
            search(regex, given, move |regex, text, goes_on| replace_all(regex, text, &new, goes_on))?
        })
            .takes(&["replacement"])
            .summary("The text with every match replaced.")
            .details("`$1` and `${name}` stand for groups, and `$$` for a dollar sign.")
            .example(r#"regex(`(\d+)/(\d+)`).replace_all("on 3/14", "$2.$1")"#, r#""on 14.3""#),
        method("split", |regex, given| search(regex, given, |regex, text, goes_on| regex.split(text).take_while(|_| goes_on()).map(Value::from).collect()))
            .summary("The parts of a text between the matches.")
            .example(r#"regex(`\s*;\s*`).split("a ; b;c")"#, r#"["a", "b", "c"]"#),
    ]
}

pub(super) fn install(module: &mut Module) {
    module.set_custom_type::<Regex>("Regex");
    for name in ["to_string", "to_debug"] {
        FuncRegistration::new(name).set_into_module(module, |regex: &mut Regex| regex.spelling());
    }
}

impl Regex {
    pub(crate) fn new(pattern: &str) -> Result<Self> {
        Ok(Self(regex::Regex::new(pattern).map_err(|error| Error::new(error.to_string()))?.into()))
    }

    pub(crate) fn pattern(&self) -> &str {
        self.0.as_str()
    }

    pub(crate) fn spelling(&self) -> String {
        format!("regex({:?})", self.0.as_str())
    }
}

fn join(array: &Value, separator: &str) -> Result<Value> {
    let Value::Array(items) = array else { return Err(super::expected("an array", array)) };
    let text = |item: &Value| match item {
        Value::Str(text) => text.to_string(),
        Value::Char(c) => c.to_string(),
        other => Abbreviated(other, MAX_TEXT_BYTES).to_string(),
    };
    check_text_length(items.len().saturating_sub(1).saturating_mul(separator.len()))?;
    let mut joined = String::new();
    for (index, item) in items.iter().enumerate() {
        joined.extend([if index == 0 { "" } else { separator }, text(item).as_str()]);
        check_text_length(joined.len())?;
    }
    Ok(joined.into())
}

fn replace_all(regex: &regex::Regex, text: &str, new: &str, goes_on: GoesOn) -> Result<Value> {
    // Matches do not overlap, and a group lies within its match, so no more can come of it.
    let length = text.len() + 1;
    if length < LONG_TEXT && length.saturating_mul(2 * new.len() + 1) < MAX_TEXT_BYTES {
        return Ok(regex.replace_all(text, new).as_ref().into());
    }
    let (mut replaced, mut end) = (String::new(), 0);
    for groups in regex.captures_iter(text).take_while(|_| goes_on()) {
        replaced.push_str(&text[end..groups.get_match().start()]);
        groups.expand(new, &mut replaced);
        end = groups.get_match().end();
        check_text_length(replaced.len() + text.len() - end)?;
    }
    replaced.push_str(&text[end..]);
    Ok(replaced.into())
}

const RECENT_PATTERNS: usize = 32;

thread_local! {
    /// A closure that names its pattern in place asks for it again on every row.
    static RECENT: RefCell<Vec<(Text, Value)>> = RefCell::default();
}

fn compile(pattern: &Text) -> Result<Value> {
    RECENT.with_borrow_mut(|recent| {
        if let Some((_, regex)) = recent.iter().find(|(known, _)| known == pattern) {
            return Ok(regex.clone());
        }
        let regex = Regex::new(pattern)?;
        recent.truncate(RECENT_PATTERNS - 1);
        recent.insert(0, (pattern.clone(), Foreign::value(Dynamic::from(regex))));
        Ok(recent[0].1.clone())
    })
}

fn search<T: Send + 'static>(
    regex: &Value,
    given: &[Value],
    work: impl FnOnce(&regex::Regex, &str, GoesOn) -> T + Send + 'static,
) -> Result<T> {
    with_handle(regex, |regex: &Regex| match as_text(&given[0])? {
        text if text.len() < LONG_TEXT => Ok(work(&regex.0, &text, &|| true)),
        text => {
            let regex = regex.clone();
            patiently(text, move |text, goes_on| work(&regex.0, text, goes_on))
        }
    })
}

/// Tells whether the result is still wanted.
pub(super) type GoesOn<'g> = &'g dyn Fn() -> bool;

/// The slowest patterns take about a tenth of a second for so many bytes.
const LONG_TEXT: usize = 256 << 10;

/// One search cannot be stopped. So a long text gets a thread of its own, which an interrupt leaves
/// behind to end at its next chance.
fn patiently<T: Send + 'static>(
    text: Text,
    work: impl FnOnce(&str, GoesOn) -> T + Send + 'static,
) -> Result<T> {
    if text.len() < LONG_TEXT {
        return Ok(work(&text, &|| true));
    }
    let ((sender, receiver), abandoned) = (mpsc::channel(), Interrupt::default());
    let (flag, interrupt) = (abandoned.clone(), Interrupt::current());
    std::thread::Builder::new()
        .spawn(move || _ = sender.send(work(&text, &|| !flag.is_raised())))?;
    loop {
        match receiver.recv_timeout(Duration::from_millis(20)) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => {
                interrupt.check().inspect_err(|_| abandoned.raise())?
            }
            Err(RecvTimeoutError::Disconnected) => return Err(Error::new("the search has failed")),
        }
    }
}

fn matches(regex: &regex::Regex, texts: &Column) -> Option<Column> {
    // Threads that share one `Regex` contend for its room to work in.
    let regex = regex.clone();
    texts.by_entry(|texts| {
        let found = Vec::from_iter(texts.iter().map(|text| text.map(|text| regex.is_match(text))));
        Some(Column::from_options(found.iter().copied()))
    })
}

fn captures(regex: &regex::Regex, text: &str) -> Value {
    let Some(found) = regex.captures(text) else { return Value::Unit };
    let groups = found.iter().map(|group| Value::from(group.map(|group| group.as_str())));
    if regex.capture_names().all(|name| name.is_none()) {
        return groups.collect();
    }
    let named = regex.capture_names().zip(groups).filter_map(|(name, group)| Some((name?, group)));
    named.collect::<Record>().into()
}
