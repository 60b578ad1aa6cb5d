//! The names of tables.

use std::fmt;

use rhaisin_value::{Abbreviated, Error, Result, Value};

/// A namespace and a name, both safe to use as the name of a folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableName {
    namespace: String,
    name: String,
}

const MAX_NAME_BYTES: usize = 200;

impl TableName {
    pub fn new(name: &str, namespace: &str) -> Result<Self> {
        check_name(name, "table name")?;
        check_name(namespace, "namespace")?;
        Ok(Self { namespace: namespace.to_owned(), name: name.to_owned() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

pub(crate) fn check_name(text: &str, role: &str) -> Result<()> {
    let is_refused = |c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c);
    let fault = if text.trim().is_empty() {
        "it is empty".to_owned()
    } else if let Some(c) = text.chars().find(|&c| is_refused(c)) {
        format!("it contains {c:?}")
    } else if text.starts_with('.') {
        "it starts with a dot".to_owned()
    } else if text.len() > MAX_NAME_BYTES {
        format!("it is longer than {MAX_NAME_BYTES} bytes")
    } else {
        return Ok(());
    };
    let text = Abbreviated(Value::from(text), 40);
    Err(Error::new(format!("{text} cannot be a {role}: {fault}"))
        .with_help("a name is not a path; use letters, digits, `_`, `-` and `.`"))
}
