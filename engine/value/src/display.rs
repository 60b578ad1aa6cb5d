//! Values written as a script would spell them. Control characters come out escaped.

use std::fmt::{self, Display, Formatter, Write};

use crate::Value;

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit => f.write_str("()"),
            Self::Bool(b) => write!(f, "{b}"),
            Self::Int(n) => write!(f, "{n}"),
            Self::Float(x) => write!(f, "{x:?}"),
            Self::Char(c) => write!(f, "{c:?}"),
            Self::Str(text) => write!(f, "{:?}", text.as_str()),
            Self::Blob(bytes) => {
                f.write_str("blob(")?;
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
                f.write_str(")")
            }
            Self::Array(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", separator(index))?;
                }
                f.write_str("]")
            }
            Self::Record(record) => {
                f.write_str("#{")?;
                for (index, (name, value)) in record.iter().enumerate() {
                    if is_identifier(name) {
                        write!(f, "{}{name}: {value}", separator(index))?;
                    } else {
                        write!(f, "{}{:?}: {value}", separator(index), name.as_str())?;
                    }
                }
                f.write_str("}")
            }
            Self::Opaque(opaque) => write!(f, "<{}>", opaque.type_name()),
        }
    }
}

fn separator(index: usize) -> &'static str {
    if index == 0 { "" } else { ", " }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// At most so many characters of something, then `…`. The rest is never formatted.
pub struct Abbreviated<T>(pub T, pub usize);

impl<T: Display> Display for Abbreviated<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut bounded = Bounded { text: String::new(), room: self.1 };
        let overflowed = write!(bounded, "{}", self.0).is_err();
        write!(f, "{}{}", bounded.text, if overflowed { "…" } else { "" })
    }
}

struct Bounded {
    text: String,
    room: usize,
}

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for c in text.chars() {
            self.room = self.room.checked_sub(1).ok_or(fmt::Error)?;
            self.text.push(c);
        }
        Ok(())
    }
}

/// `1234567` as `1,234,567`.
pub fn thousands(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", thousands(count / 1000), count % 1000),
    }
}

/// `1 row`, `1,024 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { "s" })
}

/// Names in quotes, with commas between them.
pub fn quoted(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    Vec::from_iter(names.into_iter().map(|name| format!("{:?}", name.as_ref()))).join(", ")
}

/// The candidate that a misspelt name most likely meant.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let distance = |candidate: &str| strsim::damerau_levenshtein(&name, &candidate.to_lowercase());
    let best = candidates.into_iter().min_by_key(|&candidate| (distance(candidate), candidate))?;
    (distance(best) <= name.chars().count() / 3).then_some(best)
}
