//! Parsing the text of a pattern.

use rhaisin_value::{Abbreviated, Error, Result, Text};

use super::{Link, Node, Pattern};

const MAX_VARIABLES: usize = 64;

pub(super) fn parse(text: &str) -> Result<Pattern> {
    let mut parser =
        Parser { rest: text, pattern: Pattern { nodes: Vec::new(), links: Vec::new() } };
    loop {
        let mut last = parser.node()?;
        while parser.rest.trim_start().starts_with(['-', '<']) {
            last = parser.link(last)?;
        }
        if parser.rest.trim().is_empty() {
            return Ok(parser.pattern);
        }
        parser.expect(',')?;
    }
}

struct Parser<'a> {
    rest: &'a str,
    pattern: Pattern,
}

impl Parser<'_> {
    /// `(name:label)`. One without a name is called by its place, as in `_2`.
    fn node(&mut self) -> Result<usize> {
        self.expect('(')?;
        let name =
            self.name().unwrap_or_else(|| format!("_{}", self.pattern.nodes.len() + 1).into());
        let labels = self.labels()?;
        self.expect(')')?;
        let nodes = &mut self.pattern.nodes;
        let index = nodes.iter().position(|node| node.name == name).unwrap_or(nodes.len());
        match nodes.get_mut(index) {
            None if index == MAX_VARIABLES => {
                return Err(Error::new(format!("a pattern can have {MAX_VARIABLES} variables")));
            }
            None => nodes.push(Node { name, labels }),
            Some(node) if node.labels.is_empty() => node.labels = labels,
            Some(node) if labels.is_empty() || labels == node.labels => {}
            Some(_) => {
                return Err(Error::new(format!("the pattern gives `{name}` different labels")));
            }
        }
        Ok(index)
    }

    /// `-[:label]->` and its kin, with the node after it, which it returns.
    fn link(&mut self, before: usize) -> Result<usize> {
        let (points_back, mut labels) = (self.take('<'), Vec::new());
        self.expect('-')?;
        if self.take('[') {
            self.name();
            labels = self.labels()?;
            self.expect(']')?;
        }
        self.expect('-')?;
        let (points_on, after) = (self.take('>'), self.node()?);
        let ends = if points_back { [after, before] } else { [before, after] };
        self.pattern.links.push(Link { ends, is_directed: points_back != points_on, labels });
        Ok(after)
    }

    fn labels(&mut self) -> Result<Vec<Text>> {
        let mut labels = Vec::new();
        while self.take(if labels.is_empty() { ':' } else { '|' }) {
            labels.push(self.name().ok_or_else(|| self.expected("a label"))?);
        }
        Ok(labels)
    }

    /// A word, or anything between backticks.
    fn name(&mut self) -> Option<Text> {
        let text = self.rest.trim_start();
        let quoted = text.strip_prefix('`').and_then(|rest| rest.split_once('`'));
        let after_word = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        let (name, rest) = quoted.unwrap_or(text.split_at(text.len() - after_word.len()));
        self.rest = rest;
        (!name.is_empty()).then(|| name.into())
    }

    fn take(&mut self, sign: char) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, sign: char) -> Result<()> {
        if self.take(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    fn expected(&self, wanted: &str) -> Error {
        let place = match self.rest.trim() {
            "" => "at its end".to_owned(),
            rest => format!("before `{}`", Abbreviated(rest, 30)),
        };
        Error::new(format!("the pattern needs {wanted} {place}"))
            .with_help("a pattern looks like `(a:person)-[:knows]->(b), (b)-->(c), (c)--(a)`")
    }
}
