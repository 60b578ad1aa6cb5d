//! Cleaning text. Rhai's own functions for that change it in place, and these give a new one.

use rhaisin_closure::{ColumnFunction, Host, LibraryFunction};
use rhaisin_value::{Column, Result, Text, Value, check_text_length, parse_number};

use super::{as_text, expected, optional_text};
use crate::{Function, Group, Parameter};

const FILL: Parameter = Parameter::new("fill", r#"" ""#, "The character to add.");

/// `$prepare` makes of the other arguments a function that writes the new text.
macro_rules! of_text {
    ($name:literal, $read:expr, $prepare:expr) => {
        Function::pure(Group::Text, $name, |text, given| {
            let mut new = String::new();
            $prepare(given)?(&$read(text)?, &mut new).map(|()| new.into())
        })
        .takes(&["text"])
        .by_column(&[0], |texts, given| {
            let write = $prepare(&given[1..]).ok()?;
            texts[0].map_texts(|text, new| write(text, new).ok())
        })
    };
}

trait Write: Fn(&str, &mut String) -> Result<()> {}

impl<F: Fn(&str, &mut String) -> Result<()>> Write for F {}

pub(super) fn functions() -> Vec<Function> {
    vec![
        of_text!("strip", as_text, strip)
            .option("chars", "()", "The characters to remove, in place of white space.")
            .summary("A text without white space at its ends.")
            .example(r#"strip("  a b ")"#, r#""a b""#),
        of_text!("replaced", as_text, replaced)
            .takes(&["old", "new"])
            .summary("A text with every `old` replaced.")
            .example(r#"replaced("a-b-c", "-", " ")"#, r#""a b c""#),
        of_text!("to_title", as_text, title)
            .summary("A text with only the first letter of each word in upper case.")
            .example(r#"to_title("o'HARE airport's")"#, r#""O'hare Airport's""#),
        of_text!("pad_start", text_or_integer, |given| pad(given, true))
            .takes(&["width"])
            .options([FILL])
            .summary("A text or an integer, filled at its start up to a number of characters.")
            .example(r#"pad_start(42, 5, "0")"#, r#""00042""#),
        of_text!("pad_end", text_or_integer, |given| pad(given, false))
            .takes(&["width"])
            .options([FILL])
            .summary("A text or an integer, filled at its end up to a number of characters.")
            .example(r#"pad_end("ab", 4, ".")"#, r#""ab..""#),
        Function::pure(Group::Text, "to_number", |text, given| match text {
            Value::Unit | Value::Int(_) | Value::Float(_) => Ok(text.clone()),
            _ => Ok(parse_number(&as_text(text)?, decimal_sign(given)?).into()),
        })
        .takes(&["text"])
        .option("decimal", "()", "What starts a fraction: \".\" or \",\".")
        .by_column(&[0], |texts, given| {
            let sign = decimal_sign(&given[1..]).ok()?;
            texts[0].by_entry(|texts| Some(Column::from_options(Vec::from_iter(texts.iter().map(|text| parse_number(text?, sign))).iter().copied())))
        })
        .summary("The float that a text spells as people write them, or `()`.")
        .details(
            "It takes signs of currency, separators of thousands, `%`, and brackets for a negative amount. Without
            `decimal`, a lone comma before three digits separates thousands, and any other starts the fraction.",
        )
        .example(r#"["$1,200.50", "12%", "(3)", "1.200,5 €", "n/a"].map(|text| to_number(text))"#, "[1200.5, 0.12, -3.0, 1200.5, ()]"),
    ]
}

/// Lets native code call some of Rhai's own functions on a whole column.
pub(crate) fn add_column_forms(host: &mut Host) {
    let lower: ColumnFunction = |texts, _| {
        texts[0]
            .map_texts(|text, new| recase(text, new, str::make_ascii_lowercase, str::to_lowercase))
    };
    let upper: ColumnFunction = |texts, _| {
        texts[0]
            .map_texts(|text, new| recase(text, new, str::make_ascii_uppercase, str::to_uppercase))
    };
    let forms = [
        ("to_lower", 1, lower),
        ("to_upper", 1, upper),
        ("sub_string", 2, sub_strings),
        ("sub_string", 3, sub_strings),
    ];
    for (name, arity, run) in forms {
        host.add_function(
            name,
            arity,
            LibraryFunction { by_column: Some((&[0], run)), ..Default::default() },
        );
    }
}

#[inline(always)]
fn recase(
    text: &str,
    new: &mut String,
    in_ascii: fn(&mut str),
    in_unicode: fn(&str) -> String,
) -> Option<()> {
    match text.is_ascii() {
        true => {
            new.push_str(text);
            in_ascii(new);
        }
        false => *new = in_unicode(text),
    }
    Some(())
}

fn sub_strings(texts: &[&Column], given: &[Value]) -> Option<Column> {
    let count =
        |value: &Value| if let &Value::Int(n) = value { usize::try_from(n).ok() } else { None };
    let (start, length) = (count(&given[1])?, given.get(2).map_or(Some(usize::MAX), count)?);
    texts[0].map_texts(|text, new| {
        match text.is_ascii() {
            true => new.push_str(
                &text[start.min(text.len())..start.saturating_add(length).min(text.len())],
            ),
            false => new.extend(text.chars().skip(start).take(length)),
        }
        Some(())
    })
}

fn text_or_integer(value: &Value) -> Result<Text> {
    if let Value::Int(n) = value { Ok(n.to_string().into()) } else { as_text(value) }
}

fn strip(given: &[Value]) -> Result<impl Write + use<>> {
    let chars = optional_text(given, 0)?;
    Ok(move |text: &str, new: &mut String| {
        new.push_str(
            chars
                .as_ref()
                .map_or_else(|| text.trim(), |chars| text.trim_matches(|c| chars.contains(c))),
        );
        Ok(())
    })
}

fn replaced(given: &[Value]) -> Result<impl Write + use<>> {
    let (old, replacement) = (as_text(&given[0])?, as_text(&given[1])?);
    if old.is_empty() {
        return Err(expected("some text to replace", &given[0]));
    }
    let finder = memchr::memmem::Finder::new(old.as_str()).into_owned();
    Ok(move |mut text: &str, new: &mut String| {
        while let Some(start) = finder.find(text.as_bytes()) {
            new.extend([&text[..start], &replacement]);
            text = &text[start + old.len()..];
            check_text_length(new.len())?;
        }
        new.push_str(text);
        Ok(())
    })
}

fn title(_: &[Value]) -> Result<impl Write + use<>> {
    Ok(|text: &str, new: &mut String| {
        let mut is_within = false;
        for c in text.chars() {
            match (c.is_ascii(), is_within) {
                (true, true) => new.push(c.to_ascii_lowercase()),
                (true, false) => new.push(c.to_ascii_uppercase()),
                (false, true) => new.extend(c.to_lowercase()),
                (false, false) => new.extend(c.to_uppercase()),
            }
            // An apostrophe or a combining accent does not end a word.
            is_within =
                c.is_alphanumeric() || is_within && matches!(c, '\'' | '’' | '\u{300}'..='\u{36f}');
        }
        Ok(())
    })
}

fn pad(given: &[Value], at_start: bool) -> Result<impl Write + use<>> {
    let Value::Int(width @ 0..) = given[0] else {
        return Err(expected("a width of 0 or more", &given[0]));
    };
    let fill = optional_text(given, 1)?.unwrap_or(" ".into());
    let fill: char = fill.parse().map_err(|_| expected("one character to fill with", &given[1]))?;
    check_text_length((width as usize).saturating_mul(fill.len_utf8()))?;
    Ok(move |text: &str, new: &mut String| {
        let filling =
            std::iter::repeat_n(fill, (width as usize).saturating_sub(text.chars().count()));
        new.push_str(if at_start { "" } else { text });
        new.extend(filling);
        new.push_str(if at_start { text } else { "" });
        Ok(())
    })
}

fn decimal_sign(given: &[Value]) -> Result<Option<char>> {
    match optional_text(given, 0)?.as_deref() {
        None => Ok(None),
        Some(".") => Ok(Some('.')),
        Some(",") => Ok(Some(',')),
        Some(_) => Err(expected("\".\" or \",\"", &given[0])),
    }
}
