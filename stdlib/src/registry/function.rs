//! Declaring a function.

use std::any::TypeId;
use std::ops::RangeInclusive;

use rhai::{Dynamic, NativeCallContext};
use rhaisin_closure::{ColumnFunction, LibraryFunction, Shortcut, WithCallbacks};
use rhaisin_cluster::ClusterGraph;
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
    pub result: Option<Handle>,
    /// The types of a first argument for which Rhai has a function of this name, which gives way.
    pub(crate) overridden: Vec<TypeId>,
    /// The only type that the first argument may have, so that Rhai's functions of this name stay as
    /// they are for the others.
    pub(crate) first_type: Option<TypeId>,
    /// The other types that the first argument may have.
    pub(crate) other_types: Vec<TypeId>,
    /// Whether a call has the form of the verb of the same name, and so means that.
    pub(crate) is_verb: Option<Form>,
    /// For a call in a second form, the arguments of the usual one.
    pub(crate) rewrite: Option<Rewrite>,
    /// Whether a call has a form that compiled code has its own version of. That keeps no journal, so
    /// this must not either.
    pub(crate) is_compiled: Option<Form>,
    pub(crate) code: Code,
    /// What a pure function runs if its first argument is a handle.
    pub(crate) on_rows: Option<Run>,
    /// What it runs for a graph on a cluster. Without this, or if this gives `None`, the graph is fetched.
    pub(crate) on_cluster: Option<OnCluster>,
    /// The further ways in which compiled code can call a pure function.
    pub(crate) compiled: LibraryFunction,
}

pub(crate) type Run = fn(&Call) -> Result<Dynamic>;

pub(crate) type OnCluster = fn(&Call, &ClusterGraph) -> Result<Option<Dynamic>>;

pub(crate) type Rewrite = fn(&[&mut Dynamic]) -> Option<Vec<Dynamic>>;

/// A test of all the arguments of a call.
pub(crate) type Form = fn(&NativeCallContext, &[&mut Dynamic]) -> bool;

#[derive(Clone, Copy)]
pub(crate) enum Code {
    General(Run),
    /// Has no effects, so compiled closures call it directly.
    Pure(Shortcut),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    General,
    Verbs,
    Rows,
    Summaries,
    Series,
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
    Graphs,
    Graph,
    Exploring,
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
    pub(crate) fn new(group: Group, name: &'static str, run: Run) -> Self {
        Self::with_code(group, name, Code::General(run))
    }

    /// An option that is not given may be `()` or missing among the arguments.
    pub(crate) fn pure(group: Group, name: &'static str, run: Shortcut) -> Self {
        Self::with_code(group, name, Code::Pure(run))
    }

    fn with_code(group: Group, name: &'static str, code: Code) -> Self {
        let receiver = match group {
            Group::Storage | Group::Computing => Some(Handle::Table),
            Group::Rows | Group::Verbs => Some(Handle::Rows),
            Group::Steps => Some(Handle::Graph),
            Group::Picture => Some(Handle::Picture),
            Group::Regex => Some(Handle::Regex),
            Group::Graph
            | Group::Exploring
            | Group::Apps
            | Group::GraphOutput
            | Group::ContextApps => Some(Handle::PropertyGraph),
            Group::Context => Some(Handle::Context),
            Group::Vertex => Some(Handle::Vertex),
            Group::Master => Some(Handle::Master),
            _ => None,
        };
        let (summary, details, alias, examples, required, options) = Default::default();
        let (result, overridden, first_type, is_verb, on_rows, compiled) = Default::default();
        let is_of_graphs = receiver == Some(Handle::PropertyGraph);
        let other_types = Vec::from_iter(is_of_graphs.then(TypeId::of::<ClusterGraph>));
        Self {
            rewrite: None,
            on_cluster: None,
            is_compiled: None,
            other_types,
            is_verb,
            on_rows,
            compiled,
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

    pub(crate) fn also_on<T: 'static>(mut self) -> Self {
        self.other_types.push(TypeId::of::<T>());
        self
    }

    pub(crate) fn or_verb(self, is_verb: Form) -> Self {
        Self { is_verb: Some(is_verb), ..self }
    }

    pub(crate) fn on_rows(mut self, run: Run) -> Self {
        self.other_types.extend([Handle::Rows, Handle::Table, Handle::Groups].map(Handle::type_id));
        Self { on_rows: Some(run), ..self }
    }

    /// In a verb's closure, it gives `()` if one of so many leading arguments is.
    pub(crate) fn passes_nulls(mut self, places: usize) -> Self {
        self.compiled.null_places = places;
        self
    }

    pub(crate) fn by_column(mut self, places: &'static [usize], run: ColumnFunction) -> Self {
        self.compiled.by_column = Some((places, run));
        self.passes_nulls(places.len())
    }

    pub(crate) fn with_callbacks(mut self, run: WithCallbacks) -> Self {
        self.compiled.with_callbacks = Some(run);
        self
    }

    pub(crate) fn code_for(&self, arguments: &[&mut Dynamic]) -> Code {
        match self.on_rows {
            Some(run) if !arguments[0].is_array() => Code::General(run),
            _ => self.code,
        }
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

    /// The strings that an option's help lists. Times, series and `cast` also take some by position.
    pub fn choices(&self, option: &str) -> impl Iterator<Item = &'static str> + use<> {
        let texts = match self.options.iter().find(|known| known.name == option) {
            Some(option) => vec![option.help],
            None if matches!(self.group, Group::Series | Group::Times) || self.name == "cast" => {
                self.options
                    .iter()
                    .map(|option| option.help)
                    .chain([self.summary, self.details])
                    .collect()
            }
            None => Vec::new(),
        };
        texts.into_iter().flat_map(|text| text.split('"').skip(1).step_by(2))
    }

    pub(crate) fn own_type(&self) -> Option<TypeId> {
        self.receiver.map(Handle::type_id).or(self.first_type)
    }

    /// Whether it reads well as a method of a type. Some that take any value are meant for a few.
    pub fn suits(&self, first: TypeId) -> bool {
        if let Some(own) = self.own_type() {
            return own == first || self.other_types.contains(&first);
        }
        let (handle, is_array) = (Handle::with_type(first), first == TypeId::of::<rhai::Array>());
        let is_number = [TypeId::of::<i64>(), TypeId::of::<f64>()].contains(&first);
        let is_text = first == TypeId::of::<rhai::ImmutableString>();
        match (self.group, self.name) {
            (_, "describe" | "plot" | "to_rows" | "write") => {
                is_array || matches!(handle, Some(Handle::Table | Handle::Rows))
            }
            (_, "draw") => handle == Some(Handle::PropertyGraph),
            (_, "format") => is_number || is_text,
            (_, "join") => is_array,
            (_, "now" | "make_date") => false,
            (Group::Text | Group::Times, _) => is_text,
            (group, _) => group == Group::Numbers && is_number,
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.alias)
    }

    /// How many arguments a call may have, beside the receiver.
    pub fn arities(&self) -> RangeInclusive<usize> {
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
