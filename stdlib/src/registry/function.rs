//! Declaring a function.

use std::any::TypeId;
use std::ops::RangeInclusive;

use rhai::Dynamic;
use rhaisin_closure::Shortcut;
use rhaisin_value::Result;

use super::Call;
use crate::Handle;

/// A function's signature, help, examples and code.
///
/// Calls follow Python: the required arguments come first, then the options, in their order or by
/// name in a last map.
pub struct Function {
    pub name: &'static str,
    pub group: Group,
    pub receiver: Option<Handle>,
    pub summary: &'static str,
    pub examples: Vec<Example>,
    pub options: Vec<Parameter>,
    pub(crate) required: Vec<Parameter>,
    pub(crate) details: &'static str,
    pub(crate) alias: Option<&'static str>,
    /// For completion after a call.
    pub(crate) result: Option<Handle>,
    /// The types of a first argument for which Rhai has a function of this name, which gives way.
    pub(crate) overridden: Vec<TypeId>,
    /// The only type that the first argument may have, so that Rhai's functions of this name stay as
    /// they are for the others.
    pub(crate) first_type: Option<TypeId>,
    pub(crate) code: Code,
}

#[derive(Clone, Copy)]
pub(crate) enum Code {
    General(fn(&Call) -> Result<Dynamic>),
    /// Has no effects, so compiled closures call it directly.
    Pure(Shortcut),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    General,
    Text,
    Regex,
    Times,
    Numbers,
    Files,
    Pictures,
    Picture,
    Tables,
    Storage,
    Computing,
    Pipelines,
    Steps,
    Rows,
    Graphs,
    Graph,
    Apps,
    GraphOutput,
    ContextApps,
    Context,
    OwnApps,
    Vertex,
    Master,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub(crate) alias: Option<&'static str>,
    /// It is never a map, so a last map in its place gives arguments by name.
    pub(crate) is_nameable: bool,
    /// The names of its arguments, if it is a closure.
    pub(crate) closure: Option<&'static [&'static str]>,
    /// As a script would write it. `()` stands for "not given".
    pub(crate) default: &'static str,
    pub help: &'static str,
}

/// Code, and an expression that its value equals.
pub struct Example {
    pub code: &'static str,
    pub result: &'static str,
}

impl Function {
    pub(crate) fn new(group: Group, name: &'static str, run: fn(&Call) -> Result<Dynamic>) -> Self {
        Self::with_code(group, name, Code::General(run))
    }

    /// An option that is not given may be `()` or missing among the arguments.
    pub(crate) fn pure(group: Group, name: &'static str, run: Shortcut) -> Self {
        Self::with_code(group, name, Code::Pure(run))
    }

    fn with_code(group: Group, name: &'static str, code: Code) -> Self {
        let receiver = match group {
            Group::Storage | Group::Computing => Some(Handle::Table),
            Group::Rows => Some(Handle::Rows),
            Group::Steps => Some(Handle::Graph),
            Group::Picture => Some(Handle::Picture),
            Group::Regex => Some(Handle::Regex),
            Group::Graph | Group::Apps | Group::GraphOutput | Group::ContextApps => {
                Some(Handle::PropertyGraph)
            }
            Group::Context => Some(Handle::Context),
            Group::Vertex => Some(Handle::Vertex),
            Group::Master => Some(Handle::Master),
            _ => None,
        };
        let (summary, details, alias, examples, required, options) = Default::default();
        let (result, overridden, first_type) = Default::default();
        Self {
            name,
            group,
            receiver,
            summary,
            details,
            alias,
            examples,
            required,
            options,
            result,
            overridden,
            first_type,
            code,
        }
    }

    pub(crate) fn alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub(crate) fn takes(mut self, names: &[&'static str]) -> Self {
        self.required.extend(names.iter().map(|name| Parameter::new(name, "()", "").map()));
        self
    }

    pub(crate) fn takes_nameable(
        mut self,
        name: &'static str,
        alias: Option<&'static str>,
    ) -> Self {
        self.required.push(Parameter { alias, ..Parameter::new(name, "()", "") });
        self
    }

    pub(crate) fn only_on<T: 'static>(self) -> Self {
        Self { first_type: Some(TypeId::of::<T>()), ..self }
    }

    pub(crate) fn calls(mut self, name: &'static str, with: &'static [&'static str]) -> Self {
        self.required.push(Parameter::new(name, "()", "").closure(with).map());
        self
    }

    pub(crate) fn option(
        self,
        name: &'static str,
        default: &'static str,
        help: &'static str,
    ) -> Self {
        self.options([Parameter::new(name, default, help)])
    }

    pub(crate) fn options(mut self, options: impl IntoIterator<Item = Parameter>) -> Self {
        self.options.extend(options);
        self
    }

    pub(crate) fn gives(self, result: Handle) -> Self {
        Self { result: Some(result), ..self }
    }

    pub(crate) fn overrides<T: 'static>(mut self) -> Self {
        self.overridden.push(TypeId::of::<T>());
        self
    }

    pub(crate) fn summary(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    pub(crate) fn details(self, details: &'static str) -> Self {
        Self { details, ..self }
    }

    pub(crate) fn example(mut self, code: &'static str, result: &'static str) -> Self {
        self.examples.push(Example { code, result });
        self
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.alias)
    }

    /// How many arguments a call may have, beside the receiver.
    pub(crate) fn arities(&self) -> RangeInclusive<usize> {
        self.required.len()..=self.required.len() + self.options.len()
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.required.iter().chain(&self.options)
    }
}

impl Parameter {
    pub(crate) const fn new(name: &'static str, default: &'static str, help: &'static str) -> Self {
        Self { name, alias: None, is_nameable: true, closure: None, default, help }
    }

    pub(crate) const fn alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    /// Takes a map in its place for its own value.
    pub(crate) const fn map(self) -> Self {
        Self { is_nameable: false, ..self }
    }

    pub(crate) const fn closure(self, arguments: &'static [&'static str]) -> Self {
        Self { closure: Some(arguments), ..self }
    }
}
