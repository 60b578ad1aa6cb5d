//! Apps and formats that are Java classes, named `"giraph:CLASS"`.

use rhai::{Dynamic, Map};
use rhaisin_giraph::{Choice, Java};
use rhaisin_graph::Graph;
use rhaisin_graph::formats::{Conf, Format, WITH_OWN_VALUES};
use rhaisin_value::{Result, Value};

use crate::registry::{Argument, Call, invalid};
use crate::{Parameter, Stream};

pub(super) const PREFIX: &str = "giraph:";

pub(super) const CONF: Parameter = Parameter::new(
    "conf",
    "()",
    "A map for the configuration of one of Giraph's formats, or of a Java class.",
);

/// Our names for some of Giraph's keys.
const KEYS: [(&str, &str); 4] = [
    ("master", "giraph.masterComputeClass"),
    ("combiner", "giraph.messageCombinerClass"),
    ("worker_context", "giraph.workerContextClass"),
    ("max_round", "giraph.maxNumberOfSupersteps"),
];

pub(super) fn class<'a>(call: &Call<'a>, class: &str, options: &Map) -> Result<Java<'a>> {
    with_options(call, class, spell_all(call, options)?)
}

/// The option `conf`, as keys and values.
pub(super) fn conf(call: &Call) -> Result<Vec<[String; 2]>> {
    match call.dynamic(CONF.name) {
        none if none.is_unit() => Ok(Vec::new()),
        conf if let Ok(options) = conf.as_map_ref() => spell_all(call, &options),
        other => Err(invalid(call.library, "`conf`", "a map", other)),
    }
}

fn spell_all(call: &Call, options: &Map) -> Result<Vec<[String; 2]>> {
    let library = call.library;
    let option = |(name, given): (&str, &Dynamic)| {
        let text = spell(&library.host.converter().value(given)?).ok_or_else(|| {
            invalid(
                library,
                &format!("the option `{name}`"),
                "a number, a boolean, a string or an array of those",
                given,
            )
        })?;
        Ok(match KEYS.iter().find(|(ours, _)| *ours == name) {
            Some((_, key)) => [key, text.trim_start_matches(PREFIX)].map(str::to_owned),
            None => [name.to_owned(), text],
        })
    };
    let given = options.iter().filter(|(_, value)| !value.is_unit());
    given.map(|(name, value)| option((name, value))).collect()
}

fn with_options<'a>(call: &Call<'a>, class: &str, options: Vec<[String; 2]>) -> Result<Java<'a>> {
    let library = call.library;
    Ok(Java {
        context: &library.context,
        class: class.to_owned(),
        jars: library.libraries.jars(),
        options,
        print: Box::new(|text, is_error| {
            library.console.write(if is_error { Stream::Err } else { Stream::Out }, text);
        }),
    })
}

/// Hadoop's lists have commas between their items.
fn spell(value: &Value) -> Option<String> {
    match value {
        Value::Str(text) => Some(text.to_string()),
        Value::Char(c) => Some(c.to_string()),
        Value::Float(x) if x.is_infinite() => Some(x.to_string().replace("inf", "Infinity")),
        Value::Bool(_) | Value::Int(_) | Value::Float(_) => Some(value.to_string()),
        Value::Array(items) => Some(items.iter().map(spell).collect::<Option<Vec<_>>>()?.join(",")),
        _ => None,
    }
}

/// The class that an argument names, unless that is a format that needs no Java.
pub(super) fn format_of<'a>(call: &Call<'a>, name: &str) -> Result<Option<Java<'a>>> {
    let (given, libraries) = (String::read(call.dynamic(name)), &call.library.libraries);
    let Some(class) = given.as_ref().and_then(|text| text.strip_prefix(PREFIX)) else {
        return Ok(None);
    };
    let needs_java = match Format::named(class, &Conf::default()) {
        Some(_) => {
            WITH_OWN_VALUES.iter().any(|own| class.ends_with(own)) && libraries.has_class(class)
        }
        None => !libraries.jars().is_empty(),
    };
    needs_java.then(|| with_options(call, class, conf(call)?)).transpose()
}

pub(super) fn run(call: &Call, name: &str, graph: &Graph, mut options: Map) -> Result<Graph> {
    let mut choice = |option: &str| match options.remove(option).unwrap_or_default() {
        given if given.is_unit() || bool::read(&given) == Some(true) => Ok(Choice::Usual),
        given if given.is_bool() => Ok(Choice::None),
        given => String::read(&given).map(|name| Choice::Column(name.into())).ok_or_else(|| {
            invalid(call.library, &format!("`{option}`"), "a column's name, true or false", &given)
        }),
    };
    let values = [choice("value")?, choice("weight")?];
    let into = match options.remove("into").filter(|given| !given.is_unit()) {
        Some(given) => String::read(&given)
            .ok_or_else(|| invalid(call.library, "`into`", "a string", &given))?,
        None => name.rsplit(['.', '$']).next().unwrap_or(name).to_owned(),
    };
    class(call, name, &options)?.run(graph, values, &into)
}
