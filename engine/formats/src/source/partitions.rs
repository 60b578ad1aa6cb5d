//! Columns that lie in the names of folders, as in Hive's `year=2024/`.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use rhaisin_time::{Cell, read_as};
use rhaisin_value::{Error, Result, Text, Value};

use super::{Entry, expand_home};
use crate::ReadOptions;

const MISSING: &str = "__HIVE_DEFAULT_PARTITION__";

/// What Hive escapes.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'\'')
    .add(b'*')
    .add(b'/')
    .add(b':')
    .add(b'<')
    .add(b'=')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'{')
    .add(b'|');

/// Gives each file the values of its folders, still as they are spelled. The folders that all the
/// patterns name give none.
pub(super) fn find(patterns: &[impl AsRef<str>], files: &mut [Entry]) {
    let base = |pattern: &str| -> PathBuf {
        let path = expand_home(pattern);
        let is_named =
            |part: &Component| !part.as_os_str().to_string_lossy().contains(['*', '?', '[']);
        if path.exists() {
            parts(&path).collect()
        } else {
            parts(&path).take_while(is_named).collect()
        }
    };
    let common = |a: PathBuf, b: PathBuf| -> PathBuf {
        parts(&a).zip(parts(&b)).take_while(|(a, b)| a == b).map(|(a, _)| a).collect()
    };
    let base =
        patterns.iter().map(|pattern| base(pattern.as_ref())).reduce(common).unwrap_or_default();
    for file in files {
        let folders = parts(file.path.parent().unwrap_or(&base)).skip(parts(&base).count());
        let column = |folder: Component| {
            let (name, value) = folder.as_os_str().to_str()?.split_once('=')?;
            (!name.is_empty()).then(|| (decoded(name), (value != MISSING).then_some(value).into()))
        };
        file.partition = folders.filter_map(column).collect();
    }
}

fn parts(path: &Path) -> impl Iterator<Item = Component<'_>> {
    path.components().filter(|part| *part != Component::CurDir)
}

fn decoded(spelled: &str) -> Text {
    percent_decode_str(spelled).decode_utf8().as_deref().unwrap_or(spelled).into()
}

/// Gives each column the first type that suits all its values. One that `types` names stays text.
pub(crate) fn give_types(files: &mut [Entry], options: &ReadOptions) {
    let mut columns = IndexMap::<Text, Vec<&mut Value>>::new();
    for (name, value) in files.iter_mut().flat_map(|file| &mut file.partition) {
        columns.entry(name.clone()).or_default().extend((!value.is_unit()).then_some(value));
    }
    for (name, values) in columns {
        let spelled =
            |value: &Value| if let Value::Str(text) = value { text.clone() } else { Text::new() };
        let spelled = Vec::from_iter(values.iter().map(|value| spelled(value)));
        let typed = typed(&spelled).filter(|_| options.type_of(&name).is_none());
        let typed =
            typed.unwrap_or_else(|| spelled.iter().map(|text| decoded(text).into()).collect());
        values.into_iter().zip(typed).for_each(|(value, typed)| *value = typed);
    }
}

/// Gives `None` for text, as which a value also counts if its first character is escaped.
fn typed(spelled: &[Text]) -> Option<Vec<Value>> {
    // `01` is a month, and `007` a code.
    fn is_number(text: &str) -> bool {
        !matches!(text.as_bytes(), [b'+', ..] | [b'0', b'0'..=b'9', _, ..])
    }
    let readers: [fn(&str) -> Option<Value>; 4] = [
        |text| text.parse().ok().filter(|_| is_number(text)).map(Value::Int),
        |text| {
            let keeps_digits = text.len() <= 15 || text.contains(['.', 'e', 'E']);
            text.parse().ok().filter(|_| is_number(text) && keeps_digits).map(Value::Float)
        },
        |text| text.to_ascii_lowercase().parse().ok().map(Value::Bool),
        |text| read_as(text, "%Y-%m-%d").map(Cell::into_value),
    ];
    readers.into_iter().find_map(|read| {
        spelled.iter().map(|text| read(&decoded(text)).filter(|_| !text.starts_with('%'))).collect()
    })
}

/// The folder of each combination of values. Text that would be read as another type is marked.
pub fn partition_folders(names: &[Text], keys: &[Vec<Value>]) -> Result<Vec<PathBuf>> {
    let mut paths = vec![PathBuf::new(); keys.len()];
    for (place, name) in names.iter().enumerate() {
        let values = || keys.iter().map(|key| &key[place]);
        let spelled = values().map(|value| spell(name, value)).collect::<Result<Vec<_>>>()?;
        let read_back = typed(&Vec::from_iter(spelled.iter().flatten().cloned()));
        let present = values().filter(|value| !value.is_unit());
        let is_misread = read_back.is_some_and(|all| {
            all.iter().zip(present).any(|(read, own)| read.to_string() != own.to_string())
        });
        let name = escaped(name, name.starts_with('.'));
        for ((path, value), spelled) in paths.iter_mut().zip(values()).zip(spelled) {
            path.push(match value {
                Value::Str(text) if is_misread || text == MISSING => {
                    format!("{name}={}", escaped(text, true))
                }
                _ => format!("{name}={}", spelled.as_deref().unwrap_or(MISSING)),
            });
        }
    }
    match paths.iter().collect::<std::collections::HashSet<_>>().len() == paths.len() {
        true => Ok(paths),
        false => Err(Error::new("values of different types would name the same folder")),
    }
}

fn spell(name: &str, value: &Value) -> Result<Option<Text>> {
    Ok(Some(match value {
        Value::Unit => return Ok(None),
        Value::Str(text) => escaped(text, false),
        Value::Char(c) => escaped(&c.to_string(), false),
        Value::Bool(_) | Value::Int(_) | Value::Float(_) => value.to_string().into(),
        _ => {
            let kind = value.type_name();
            return Err(Error::new(format!(
                "the column {name:?} has a value of type {kind}, which cannot name a folder"
            )));
        }
    }))
}

fn escaped(text: &str, with_first: bool) -> Text {
    match text.as_bytes().first() {
        Some(first) if with_first && first.is_ascii() => {
            format!("%{first:02X}{}", escaped(&text[1..], false)).into()
        }
        _ => utf8_percent_encode(text, ESCAPED).to_string().into(),
    }
}
