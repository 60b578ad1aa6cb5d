//! Parsing the text of a pattern.

use std::ops::RangeInclusive;

use rhaisin_value::{Abbreviated, Error, Result, Text, Value};

use super::{Link, Node, Pattern, Wanted};

const MAX_VARIABLES: usize = 64;
/// The longest path that is found by trying every way to go.
const MAX_TRIED_HOPS: usize = 32;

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
    /// `(name:label {column: value})`. One without a name is called by its place, as in `_2`.
    fn node(&mut self) -> Result<usize> {
        self.expect('(')?;
        let name =
            self.name().unwrap_or_else(|| format!("_{}", self.pattern.nodes.len() + 1).into());
        let (labels, properties) = (self.labels()?, self.properties()?);
        self.expect(')')?;
        let nodes = &mut self.pattern.nodes;
        let index = nodes.iter().position(|node| node.name == name).unwrap_or(nodes.len());
        match nodes.get_mut(index) {
            None if index == MAX_VARIABLES => {
                return Err(Error::new(format!("a pattern can have {MAX_VARIABLES} variables")));
            }
            None => nodes.push(Node { name, wanted: Wanted { labels, properties: Vec::new() } }),
            Some(node) if node.wanted.labels.is_empty() => node.wanted.labels = labels,
            Some(node) if labels.is_empty() || labels == node.wanted.labels => {}
            Some(_) => {
                return Err(Error::new(format!("the pattern gives `{name}` different labels")));
            }
        }
        nodes[index].wanted.properties.extend(properties);
        Ok(index)
    }

    /// `-[name:label*1..3 {column: value}]->` and its kin, with the node after it, which it returns.
    fn link(&mut self, before: usize) -> Result<usize> {
        let (points_back, mut wanted) = (self.take('<'), Wanted::default());
        let (mut name, mut hops) = (None, 1..=1);
        self.expect('-')?;
        if self.take('[') {
            (name, wanted.labels) = (self.name(), self.labels()?);
            (hops, wanted.properties) = (self.hops()?, self.properties()?);
            self.expect(']')?;
        }
        self.expect('-')?;
        let (points_on, after) = (self.take('>'), self.node()?);
        if *hops.end() > MAX_TRIED_HOPS && (*hops.start() > 1 || before == after) {
            return Err(Error::new(format!(
                "this path needs a greatest length, of up to {MAX_TRIED_HOPS}"
            ))
            .with_help("only one from a length of 1, between two variables, can have any"));
        }
        let ends = if points_back { [after, before] } else { [before, after] };
        let is_directed = points_back != points_on;
        self.pattern.links.push(Link { name, ends, is_directed, hops, wanted });
        Ok(after)
    }

    /// `*2`, `*1..3`, `*..3` or `*`.
    fn hops(&mut self) -> Result<RangeInclusive<usize>> {
        if !self.take('*') {
            return Ok(1..=1);
        }
        let least = self.count();
        let most = if self.take('.') { self.expect('.').map(|()| self.count())? } else { least };
        match least.unwrap_or(1)..=most.unwrap_or(usize::MAX) {
            hops if *hops.start() == 0 => Err(Error::new("a path needs a length of 1 or more")
                .with_help("variables take different vertices")),
            hops if hops.is_empty() => {
                Err(Error::new("a path's least length is above its greatest"))
            }
            hops => Ok(hops),
        }
    }

    fn count(&mut self) -> Option<usize> {
        let digits = self.take_while(|c| c.is_ascii_digit());
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
    }

    fn properties(&mut self) -> Result<Vec<(Text, Value)>> {
        let mut properties = Vec::new();
        if self.take('{') && !self.take('}') {
            while properties.is_empty() || self.take(',') {
                let name = self.name().ok_or_else(|| self.expected("a column's name"))?;
                self.expect(':')?;
                properties.push((name, self.value()?));
            }
            self.expect('}')?;
        }
        Ok(properties)
    }

    fn value(&mut self) -> Result<Value> {
        let Some(quote) = ['\'', '"'].into_iter().find(|&quote| self.take(quote)) else {
            let refusal = self.expected("a number, text in quotes, `true`, `false` or `null`");
            let word = self.take_while(|c| c.is_alphanumeric() || "+-.".contains(c)).to_lowercase();
            let value = word.parse().map(Value::Int).or(word.parse().map(Value::Bool)).ok();
            let float = word.parse().ok().filter(|x: &f64| x.is_finite()).map(Value::Float);
            return value.or(float).or((word == "null").then_some(Value::Unit)).ok_or(refusal);
        };
        let (mut text, mut rest) = (String::new(), self.rest.chars());
        while let Some(c) = rest.next() {
            if c == quote {
                self.rest = rest.as_str();
                return Ok(text.into());
            }
            text.extend(if c == '\\' { rest.next() } else { Some(c) });
        }
        Err(Error::new("the pattern has a quote that is not closed"))
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &str {
        let text = self.rest.trim_start();
        self.rest = text.trim_start_matches(test);
        &text[..text.len() - self.rest.len()]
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
