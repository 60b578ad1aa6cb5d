//! Reads code up to the cursor, and tells what surrounds that place.
//!
//! Any tokens will do, as each step takes at least one. A scope or a call is left only when a token
//! ends it, so those that are open at the cursor are still there when the tokens run out.

use rhai::{FnPtr, ImmutableString};

use super::calls::{Call, combine};
use super::inferred::{Fields, Inferred, SAMPLED_ITEMS};
use crate::Session;
use crate::scan::{Token, TokenKind};

/// What nests deeper is not understood.
const MAX_DEPTH: usize = 200;

#[derive(Default)]
pub(super) struct Surroundings<'c> {
    /// The variables that the code defines, innermost last.
    pub(super) locals: Vec<(&'c str, Inferred)>,
    /// The functions and the modules that it defines.
    pub(super) functions: Vec<&'c str>,
    pub(super) modules: Vec<&'c str>,
    /// A function sees no variable of the session.
    pub(super) is_in_function: bool,
    /// The calls that are open, innermost last.
    pub(super) calls: Vec<Call<'c>>,
    /// What stands before the last token, if that is `.`, `[` or an operator.
    pub(super) receiver: Option<Inferred>,
}

struct Walker<'s, 'c> {
    session: &'s Session,
    rest: &'s [Token<'c>],
    depth: usize,
    found: Surroundings<'c>,
    /// The variables of the session that have been looked at.
    known: Fields,
}

impl Session {
    pub(super) fn surroundings<'c>(&self, tokens: &[Token<'c>]) -> Surroundings<'c> {
        let (found, known) = Default::default();
        let mut walker = Walker { session: self, rest: tokens, depth: 0, found, known };
        while !walker.rest.is_empty() {
            walker.statements();
            walker.next();
        }
        walker.found
    }

    pub(super) fn infer_variable(&self, name: &str) -> Option<Inferred> {
        let value = self.state.variable(&self.library.host, name, SAMPLED_ITEMS)?;
        Some(Inferred::variable(&self.library, &value))
    }
}

impl<'c> Walker<'_, 'c> {
    fn peek(&self) -> &'c str {
        self.rest.first().map_or("", |token| token.text)
    }

    fn next(&mut self) -> &'c str {
        self.rest.split_off_first().map_or("", |token| token.text)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek() == text && self.rest.split_off_first().is_some()
    }

    fn name(&mut self) -> Option<&'c str> {
        (self.rest.first()?.kind == TokenKind::Name).then(|| self.next())
    }

    /// Whether the next token closes a bracket or a part of a template, or there is none.
    fn is_closed(&self) -> bool {
        self.rest
            .first()
            .is_none_or(|next| next.kind == TokenKind::Close || next.text.starts_with('}'))
    }

    /// Calls `part` until a bracket closes, and tells whether one did.
    fn list(&mut self, mut part: impl FnMut(&mut Self)) -> bool {
        while !self.is_closed() {
            let before = self.rest.len();
            part(self);
            if !self.eat(",") && self.rest.len() == before {
                self.next();
            }
        }
        !self.next().is_empty()
    }

    /// Gives the value of the last.
    fn statements(&mut self) -> Inferred {
        let mut value = Inferred::default();
        while !self.is_closed() {
            let before = self.rest.len();
            value = self.statement();
            if self.rest.len() == before {
                self.next();
            }
        }
        value
    }

    fn statement(&mut self) -> Inferred {
        if self.eat("let") || self.eat("const") {
            let name = self.name();
            let value = if self.eat("=") { self.expression() } else { Inferred::default() };
            self.found.locals.extend(name.filter(|_| !self.rest.is_empty()).zip(Some(value)));
        } else if let [map, dot, field, equals, rest @ ..] = self.rest
            && [dot.text, equals.text] == [".", "="]
            && let Some(local) = self.found.locals.iter().rposition(|local| local.0 == map.text)
        {
            self.rest = rest;
            let added = Inferred::map([(field.text.to_owned(), self.expression())].into());
            self.found
                .locals
                .get_mut(local)
                .into_iter()
                .for_each(|(_, map)| *map = map.clone().or(added.clone()));
        } else if self.eat("import") {
            self.expression();
            let name = self.eat("as").then(|| self.name());
            self.found.modules.extend(name.flatten());
        } else if self.eat("fn") {
            self.function();
        } else {
            return self.expression();
        }
        Inferred::default()
    }

    fn function(&mut self) {
        let name = self.name();
        self.found.functions.extend(name);
        let outer = (std::mem::take(&mut self.found.locals), self.found.is_in_function);
        self.found.is_in_function = true;
        let parameters = self.names().into_iter().map(|name| (name, Inferred::default()));
        if self.block(parameters.collect()).is_some() {
            (self.found.locals, self.found.is_in_function) = outer;
        }
    }

    /// One name, or several in parentheses.
    fn names(&mut self) -> Vec<&'c str> {
        let mut names = Vec::from_iter(self.name());
        if names.is_empty() && self.eat("(") {
            self.list(|walker| names.extend(walker.name()));
        }
        names
    }

    /// Gives nothing if the block is still open.
    fn block(&mut self, locals: Vec<(&'c str, Inferred)>) -> Option<Inferred> {
        if !self.eat("{") {
            return Some(Inferred::default());
        }
        let outer = self.found.locals.len();
        self.found.locals.extend(locals);
        let value = self.nested(Self::statements);
        self.rest.split_off_first()?;
        self.found.locals.truncate(outer);
        Some(value)
    }

    fn nested(&mut self, walk: fn(&mut Self) -> Inferred) -> Inferred {
        if self.depth == MAX_DEPTH {
            self.rest = &[];
            return Inferred::default();
        }
        self.depth += 1;
        let value = walk(self);
        self.depth -= 1;
        value
    }

    /// Operators are taken from left to right, which seldom changes a type.
    fn expression(&mut self) -> Inferred {
        let mut last = self.nested(Self::operand);
        let mut value = last.clone();
        while self.rest.first().is_some_and(is_operator) {
            let operator = self.next();
            self.reach(&last);
            last = self.nested(Self::operand);
            value = combine(operator, value, last.clone());
        }
        value
    }

    /// Notes the receiver, if the cursor has been reached.
    fn reach(&mut self, receiver: &Inferred) {
        if self.rest.is_empty() {
            self.found.receiver = Some(receiver.clone());
        }
    }

    fn operand(&mut self) -> Inferred {
        while self.eat("-") || self.eat("+") || self.eat("!") {}
        let is_block = matches!(self.peek(), "{" | "if" | "for" | "while" | "loop" | "try");
        let mut value = self.primary();
        loop {
            if self.eat(".") || self.eat("?.") {
                self.reach(&value);
                value = match self.name() {
                    Some(name) if self.eat("(") => self.call(name, vec![value]),
                    Some(name)
                        if value.as_handle().is_some()
                            && value.members().fields.contains_key(name) =>
                    {
                        Inferred::array(value.row().field(name))
                    }
                    Some(name) if !value.is::<rhai::Map>() => {
                        self.session.result(&Call::new(name, vec![value]))
                    }
                    name => value.field(name.unwrap_or_default()),
                };
            } else if !is_block && (self.eat("[") || self.eat("?[")) {
                self.reach(&value);
                let mut index = Inferred::default();
                self.list(|walker| index = walker.expression());
                value = value.indexed(&index);
            } else {
                return value;
            }
        }
    }

    fn primary(&mut self) -> Inferred {
        let Some(token) = self.rest.first().filter(|_| !self.is_closed()) else {
            return Inferred::default();
        };
        match (token.kind, token.text) {
            (TokenKind::Name, _) => self.named(),
            (TokenKind::Text, _) => self.text(),
            (TokenKind::Number, _) if self.next().contains('.') => Inferred::of::<f64>(),
            (TokenKind::Number, _) => Inferred::of::<i64>(),
            (TokenKind::Keyword, _) => self.keyword(),
            (_, "{") => self.block(Vec::new()).unwrap_or_default(),
            (_, "#{") => self.map(),
            (_, "|" | "||") => self.closure(),
            (TokenKind::Open, _) => {
                let (bracket, mut item) = (self.next(), Inferred::default());
                self.list(|walker| item = std::mem::take(&mut item).or(walker.expression()));
                if bracket == "(" { item } else { Inferred::array(item) }
            }
            (_, ".") => {
                let last = self.session.state.last_value.receiver();
                last.and_then(|name| self.session.infer_variable(name)).unwrap_or_default()
            }
            _ => Inferred::default(),
        }
    }

    fn named(&mut self) -> Inferred {
        let mut name = self.next();
        while self.eat("::") {
            name = self.name().unwrap_or_default();
        }
        if self.eat("(") {
            return self.call(name, Vec::new());
        } else if let Some((_, local)) = self.found.locals.iter().rfind(|local| local.0 == name) {
            return local.clone();
        } else if self.found.is_in_function {
            return Inferred::default();
        }
        let infer = || self.session.infer_variable(name).unwrap_or_default();
        self.known.entry(name.to_owned()).or_insert_with(infer).clone()
    }

    fn text(&mut self) -> Inferred {
        let mut part = self.next();
        if part.starts_with('\'') {
            return Inferred::of::<char>();
        } else if let Some(text) = unquoted(part) {
            return Inferred::literal(text.into());
        }
        while part.ends_with("${") {
            self.statements();
            part = self.next();
        }
        Inferred::of::<ImmutableString>()
    }

    fn keyword(&mut self) -> Inferred {
        match self.next() {
            "true" | "false" => Inferred::of::<bool>(),
            "if" => {
                self.expression();
                let value = self.block(Vec::new()).unwrap_or_default();
                if self.eat("else") {
                    value.changed().or(self.nested(Self::primary)).changed()
                } else {
                    value
                }
            }
            "for" => {
                let names = self.names();
                let item =
                    if self.eat("in") { self.expression().looped() } else { Inferred::default() };
                self.block(names.into_iter().zip([item, Inferred::of::<i64>()]).collect());
                Inferred::default()
            }
            "catch" => {
                let locals = self.names().into_iter().map(|name| (name, Inferred::default()));
                self.block(locals.collect()).unwrap_or_default()
            }
            "switch" | "while" => {
                self.expression();
                self.block(Vec::new());
                Inferred::default()
            }
            "return" => self.expression(),
            _ => Inferred::default(),
        }
    }

    fn map(&mut self) -> Inferred {
        let mut fields = Fields::new();
        self.next();
        self.list(|walker| {
            let name = walker.next();
            if walker.eat(":") {
                let name = unquoted(name).unwrap_or(name);
                walker.found.calls.last_mut().into_iter().for_each(|call| call.option = name);
                fields.insert(name.to_owned(), walker.expression());
            }
        });
        Inferred::map(fields)
    }

    fn closure(&mut self) -> Inferred {
        let mut names = Vec::new();
        if self.next() == "|" {
            while let Some(name) = self.name() {
                names.push(name);
                self.eat(",");
            }
            self.eat("|");
        }
        let (outer, call) = (self.found.locals.len(), self.found.calls.len().checked_sub(1));
        let call = call.filter(|&call| !self.found.calls[call].is_in_closure);
        let mut given = Vec::new().into_iter();
        if let Some(call) = call.map(|call| &mut self.found.calls[call]) {
            (call.arity, call.is_in_closure) = (names.len(), true);
            given = call.parameters().into_iter();
        }
        self.found
            .locals
            .extend(names.into_iter().map(|name| (name, given.next().unwrap_or_default())));
        let result = self.expression();
        if !self.rest.is_empty() {
            self.found.locals.truncate(outer);
            call.into_iter().for_each(|call| self.found.calls[call].is_in_closure = false);
        }
        Inferred::of::<FnPtr>().with_item(result)
    }

    /// `arguments` has the receiver of a method.
    fn call(&mut self, name: &'c str, arguments: Vec<Inferred>) -> Inferred {
        let place = self.found.calls.len();
        self.found.calls.push(Call::new(name, arguments));
        let is_closed = self.list(|walker| {
            let argument = walker.expression();
            if !walker.rest.is_empty() {
                walker.found.calls[place].arguments.push(argument);
            }
        });
        let call = is_closed.then(|| self.found.calls.drain(place..).next()).flatten();
        call.map(|call| self.session.result(&call)).unwrap_or_default()
    }
}

fn is_operator(token: &Token) -> bool {
    token.text == "in"
        || token.kind == TokenKind::Symbol && token.text.starts_with(|c| "+-*/%&|^<>=".contains(c))
        || ["!=", "??", "..", "..="].contains(&token.text)
}

/// The text of a string in plain quotes, if it has no escape.
pub(super) fn unquoted(token: &str) -> Option<&str> {
    token.strip_prefix('"')?.strip_suffix('"').filter(|text| !text.contains('\\'))
}
