//! What GraphML and GEXF share.

use quick_xml::escape::{escape, unescape};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use rhaisin_context::Context;
use rhaisin_formats::Input;
use rhaisin_value::{Column, Error, Result, Value};

use super::cell::{Kind, Style, as_text};
use super::document::{at_line, whole_text};

pub(super) const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;

pub(super) trait Handler {
    /// The outermost element.
    const ROOT: &str;

    fn start(&mut self, name: &str, element: &Element) -> Result<()>;

    /// `text` is what stands in the element, outside its children.
    fn end(&mut self, name: &str, text: &str) -> Result<()>;
}

pub(super) struct Element<'a>(&'a BytesStart<'a>);

impl Element<'_> {
    pub(super) fn optional(&self, name: &str) -> Result<Option<String>> {
        let found = self.0.try_get_attribute(name).map_err(malformed)?;
        let value =
            found.map(|found| found.normalized_value(XmlVersion::Implicit1_0).map(Into::into));
        value.transpose().map_err(malformed)
    }

    pub(super) fn required(&self, name: &str) -> Result<String> {
        let missing =
            || Error::new(format!("expected `{name}` in `<{}>`", self.0.local_name().as_ref()));
        self.optional(name)?.ok_or_else(missing)
    }
}

pub(super) fn parse<H: Handler>(context: &Context, input: Input, handler: &mut H) -> Result<()> {
    let text = whole_text(input)?;
    let (mut reader, mut content, mut is_closed) = (Reader::from_str(&text), String::new(), false);
    let mut outer = Vec::new();
    reader.config_mut().expand_empty_elements = true;
    loop {
        context.interrupt().check()?;
        let start = reader.buffer_position() as usize;
        let mut more = |text: &str| {
            content.push_str(text);
            Ok(())
        };
        let outcome = match reader.read_event() {
            Ok(Event::Eof) if is_closed => return Ok(()),
            Ok(Event::Eof) => {
                Err(Error::new(format!("expected `</{}>`, but the file ends", H::ROOT)))
            }
            Ok(Event::Start(element)) => {
                outer.push(std::mem::take(&mut content));
                handler.start(element.local_name().as_ref(), &Element(&element))
            }
            Ok(Event::End(element)) => {
                is_closed = element.local_name().as_ref() == H::ROOT;
                handler.end(
                    element.local_name().as_ref(),
                    &std::mem::replace(&mut content, outer.pop().unwrap_or_default()),
                )
            }
            Ok(Event::Text(text)) => more(&text.xml10_content()),
            Ok(Event::CData(text)) => more(&text),
            Ok(Event::GeneralRef(name)) => {
                unescape(&format!("&{};", &*name)).map_err(malformed).and_then(|text| more(&text))
            }
            other => other.map(drop).map_err(malformed),
        };
        outcome.map_err(|error| at_line(error, &text, start))?;
    }
}

fn malformed(error: impl std::fmt::Display) -> Error {
    Error::new(error.to_string())
}

pub(super) fn kind_named(name: Option<&str>) -> Kind {
    match name.map(str::to_lowercase).as_deref() {
        Some("int" | "integer" | "long" | "short" | "byte") => Kind::Int,
        Some("float" | "double") => Kind::Float,
        Some("boolean") => Kind::Bool,
        _ => Kind::Text,
    }
}

pub(super) fn value_of(kind: Kind, text: &str) -> Result<Value> {
    match (kind, text.trim()) {
        (Kind::Text, _) => Ok(text.into()),
        (Kind::Bool, bit @ ("0" | "1")) => Ok(Value::Bool(bit == "1")),
        (kind, text) => kind.value(text),
    }
}

pub(super) fn type_of(column: &Column) -> &'static str {
    let all = |test: fn(&Value) -> bool| column.iter().all(|value| value.is_unit() || test(&value));
    if all(|value| matches!(value, Value::Int(_))) {
        "long"
    } else if all(|value| value.as_number().is_some()) {
        "double"
    } else if all(|value| matches!(value, Value::Bool(_))) {
        "boolean"
    } else {
        "string"
    }
}

pub(super) fn escaped(value: &Value) -> Result<String> {
    let mut text = String::new();
    if let Value::Float(_) = value {
        return Kind::Float.write(value, Style::Plain, |_| false, &mut text).map(|()| text);
    }
    for c in escape(as_text(value)?).chars() {
        match c {
            '\t' | '\n' | '\r' => text += &format!("&#{};", u32::from(c)),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => {
                return Err(Error::new(format!("XML cannot hold the character {c:?} of {value}")));
            }
            _ => text.push(c),
        }
    }
    Ok(text)
}
