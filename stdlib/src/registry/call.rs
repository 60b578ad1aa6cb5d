//! What a function's code sees of its call.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rhai::{Dynamic, FnPtr, NativeCallContext};
use rhaisin_closure::{Closure, Environment, Watch, is_function};
use rhaisin_value::{Error, Result, Shape, Text, Value, counted, thousands};

use super::{Argument, Function, Group, Parameter, invalid, nearest};
use crate::pipelines::Graph;
use crate::{Library, notes};

use super::function::Code;

/// One call, with its arguments matched to the function's parameters.
pub(crate) struct Call<'a> {
    pub(crate) library: &'a Library,
    pub(crate) rhai: &'a NativeCallContext<'a>,
    /// Whether the script itself made it, and not a closure that the library is running.
    pub(crate) is_outermost: bool,
    function: &'a Function,
    receiver: Option<&'a Dynamic>,
    /// One for each parameter. An option that was not given is `()`.
    arguments: Vec<Cow<'a, Dynamic>>,
}

impl<'a> Call<'a> {
    pub(super) fn new(
        library: &'a Library,
        function: &'a Function,
        rhai: &'a NativeCallContext<'a>,
        given: &'a [&'a mut Dynamic],
        is_outermost: bool,
    ) -> Result<Self> {
        let mut given = given.iter().map(|argument| &**argument);
        let receiver = function.receiver.and_then(|_| given.next());
        let mut arguments: Vec<_> = given.map(Cow::Borrowed).collect();
        let last = function.parameters().nth(arguments.len().wrapping_sub(1));
        let has_options = last.is_none_or(|parameter| parameter.is_nameable);
        let named = arguments.pop_if(|last| has_options && last.is_map());
        let positional = arguments.len();
        arguments.resize(*function.arities().end(), Cow::Owned(Dynamic::UNIT));
        if let Some(named) = named.as_ref().and_then(|named| named.as_map_ref().ok()) {
            for (name, value) in named.iter() {
                let index = named_index(function, name)?;
                if index < positional || !arguments[index].is_unit() {
                    return Err(Error::new(format!("`{name}` is given twice")));
                }
                arguments[index] = Cow::Owned(value.clone());
            }
        }
        Ok(Self { library, rhai, is_outermost, function, receiver, arguments })
    }

    pub(super) fn run(&self, code: Code) -> Result<Dynamic> {
        if let Some(run) = self.function.on_cluster
            && let Some(graph) = self.receiver.and_then(Argument::read)
            && let Some(result) = run(self, &graph)?
        {
            return Ok(result);
        }
        let run = match code {
            Code::General(run) => {
                let result = run(self)?;
                if self.receiver.is_some_and(Dynamic::is::<Graph>) && result.is::<Graph>() {
                    self.observe(notes::STEP, &[]);
                }
                return Ok(result);
            }
            Code::Pure(run) => run,
        };
        let (host, compiled) = (&self.library.host, &self.function.compiled);
        let (mut converter, given) = (host.converter(), || {
            self.receiver.into_iter().chain(self.arguments.iter().map(|a| &**a))
        });
        let values = given().map(|given| converter.value(given)).collect::<Result<Vec<_>>>()?;
        if matches!(values[0], Value::Int(_) | Value::Array(_)) {
            self.observe(self.name(), &[&values[0]]);
        }
        if host.gives_null(self.rhai, compiled.null_places, &values) {
            return Ok(Dynamic::UNIT);
        } else if matches!(self.function.group, Group::Summaries | Group::Series) {
            crate::pure::check_columns(self, &values)?;
        }
        let Some(run) = compiled.with_callbacks.filter(|_| values.iter().any(is_function)) else {
            return Ok(converter.dynamic(&run(&values[0], &values[1..])?));
        };
        let compile = |given: &Dynamic| {
            given.read_lock::<FnPtr>().map(|pointer| self.verb_closure(&pointer, &["x"]))
        };
        let closures =
            given().map(|given| compile(given).transpose()).collect::<Result<Vec<_>>>()?;
        let mut runners =
            Vec::from_iter(closures.iter().map(|closure| closure.as_ref().map(Closure::runner)));
        let result = run(&values[0], &values[1..], &mut |function, argument| {
            let place = values.iter().position(|value| std::ptr::eq(value, function));
            let runner =
                place.and_then(|place| runners[place].as_mut()).ok_or_else(Error::bailout)?;
            runner.call(|[slot]| *slot = argument.clone())
        });
        Ok(converter.dynamic(&result?))
    }

    /// Takes the snapshot of a closure through which `()` passes.
    pub(crate) fn verb_closure(&self, pointer: &FnPtr, parameters: &[&str]) -> Result<Closure<'a>> {
        let environment = Environment::of(self.rhai).passing_nulls();
        Closure::new(&self.library.host, self.rhai.engine(), environment, pointer, parameters)
    }

    /// That of a rule which wants to see this call.
    pub(crate) fn watch(&self, event: &str) -> Option<Arc<Watch>> {
        self.library.host.watches.find(self.rhai.call_position(), event)
    }

    pub(crate) fn observe(&self, event: &str, values: &[&Value]) {
        self.watch(event).inspect(|watch| watch.observe(values));
    }

    /// The receiver, or else the first argument.
    pub(crate) fn subject(&self) -> &Dynamic {
        self.receiver.unwrap_or_else(|| &self.arguments[0])
    }

    /// An argument that is one name or an array of different names.
    pub(crate) fn columns(&self, name: &str) -> Result<Vec<Text>> {
        let given = self.get::<Vec<String>>(name)?;
        let names: Shape = given.iter().map(String::as_str).collect();
        if names.len() < given.len() {
            return Err(Error::new(format!("`{name}` names a column twice")));
        }
        Ok(names.names().cloned().collect())
    }

    pub(crate) fn optional_columns(&self, name: &str) -> Result<Option<Vec<Text>>> {
        (!self.dynamic(name).is_unit()).then(|| self.columns(name)).transpose()
    }

    pub(crate) fn some_columns(&self, name: &str) -> Result<Vec<Text>> {
        Some(self.columns(name)?)
            .filter(|names| !names.is_empty())
            .ok_or_else(|| Error::new("name at least one column"))
    }

    /// The option `reverse`, with a choice for each of some columns.
    pub(crate) fn directions(&self, columns: usize) -> Result<Vec<bool>> {
        match self.get::<Vec<bool>>("reverse")? {
            all if all.len() == 1 => Ok(all.repeat(columns)),
            each if each.len() == columns => Ok(each),
            each => {
                let (choices, columns) =
                    (counted(each.len(), "choice"), counted(columns, "column"));
                Err(Error::new(format!("`reverse` has {choices} for {columns}")))
            }
        }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.function.name
    }

    pub(crate) fn receiver<T: Argument>(&self) -> Result<T> {
        self.convert("this", self.receiver.unwrap_or(&Dynamic::UNIT))
    }

    /// An argument or an option. Ask for an `Option` where the default is `()`.
    pub(crate) fn get<T: Argument>(&self, name: &str) -> Result<T> {
        let (parameter, given) = self.find(name);
        if given.is_unit() && parameter.default != "()" {
            return self.convert(name, &self.default(parameter));
        }
        self.convert(name, given)
    }

    pub(crate) fn within(&self, name: &str, range: RangeInclusive<usize>) -> Result<usize> {
        Some(self.get(name)?).filter(|number| range.contains(number)).ok_or_else(|| {
            let expected = format!("from {} to {}", range.start(), thousands(*range.end()));
            self.refuse(name, &expected, self.dynamic(name))
        })
    }

    /// What an argument names among some choices. Case, spaces and underscores do not matter.
    pub(crate) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(given) = self.get::<Option<String>>(name)? else { return Ok(None) };
        let plain = given.to_lowercase().replace([' ', '_'], "");
        let found = choices.iter().find(|(known, _)| *known == plain);
        found.map(|&(_, choice)| Some(choice)).ok_or_else(|| {
            let known: Vec<_> = choices.iter().map(|(known, _)| format!("{known:?}")).collect();
            self.refuse(name, &format!("one of {}", known.join(", ")), self.dynamic(name))
        })
    }

    pub(crate) fn declares(&self, name: &str) -> bool {
        self.function.parameters().any(|parameter| parameter.name == name)
    }

    pub(crate) fn dynamic(&self, name: &str) -> &Dynamic {
        self.find(name).1
    }

    pub(crate) fn value(&self, name: &str) -> Result<Value> {
        self.library.host.converter().value(self.dynamic(name))
    }

    pub(crate) fn result(&self, value: impl Into<Value>) -> Result<Dynamic> {
        Ok(self.library.host.converter().dynamic(&value.into()))
    }

    /// Takes the snapshot of a closure argument.
    pub(crate) fn closure(&self, name: &str) -> Result<Closure<'a>> {
        let parameters = self.find(name).0.closure.unwrap_or_default();
        let environment = Environment::of(self.rhai);
        Closure::new(
            &self.library.host,
            self.rhai.engine(),
            environment,
            &self.pointer(name)?,
            parameters,
        )
    }

    /// A closure argument as the script gave it.
    pub(crate) fn pointer(&self, name: &str) -> Result<FnPtr> {
        let parameters = self.find(name).0.closure.unwrap_or_default();
        FnPtr::read(self.dynamic(name)).ok_or_else(|| {
            let subject = format!("the argument of `{}`", self.function.name);
            let expected = format!("a closure, `|{}| ..`", parameters.join(", "));
            invalid(self.library, &subject, &expected, self.dynamic(name))
        })
    }

    fn find(&self, name: &str) -> (&'a Parameter, &Dynamic) {
        let mut pairs = self.function.parameters().zip(&self.arguments);
        let found = pairs.find(|(parameter, _)| parameter.name == name);
        found.map(|(p, given)| (p, &**given)).expect("a function asks only for what it declares")
    }

    /// Defaults are read from the help, so that the two cannot differ.
    fn default(&self, parameter: &Parameter) -> Dynamic {
        let text = parameter.default;
        let literal = text.parse().map(Dynamic::from_bool).or(text.parse().map(Dynamic::from_int));
        literal.unwrap_or_else(|_| {
            self.rhai.engine().eval_expression(text).expect("a default is an expression")
        })
    }

    fn convert<T: Argument>(&self, name: &str, given: &Dynamic) -> Result<T> {
        T::fetch(given, self.name())?.ok_or_else(|| self.refuse(name, T::EXPECTED, given))
    }

    pub(crate) fn refuse(&self, name: &str, expected: &str, given: &Dynamic) -> Error {
        invalid(self.library, &format!("`{name}` of `{}`", self.function.name), expected, given)
    }
}

fn named_index(function: &Function, name: &str) -> Result<usize> {
    let nameable = function.parameters().enumerate().filter(|(_, parameter)| parameter.is_nameable);
    let nameable: Vec<_> = nameable.collect();
    let found = nameable.iter().find(|(_, known)| known.name == name || known.alias == Some(name));
    found.map(|&(index, _)| index).ok_or_else(|| {
        let names: Vec<&str> = nameable.iter().map(|(_, known)| known.name).collect();
        let help = match nearest(name, names.iter().copied()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("its options are `{}`", names.join("`, `")),
        };
        Error::new(format!("`{}` has no option `{name}`", function.name)).with_help(help)
    })
}
