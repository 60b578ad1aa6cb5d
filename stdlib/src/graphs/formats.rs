//! The argument that names a graph's format, and the module `Fmt`.

use rhai::{Engine, FnPtr, Module};
use rhaisin_graph::formats::{BUILT_IN, Conf, Format, GIRAPH};
use rhaisin_value::{Error, Result};

use super::java;
use crate::BuiltInModule;
use crate::callback::Callback;
use crate::registry::{Call, invalid, nearest};

/// A member of `Fmt` is its own name.
pub(super) fn install(engine: &mut Engine) -> BuiltInModule {
    let mut module = Module::new();
    for (name, _) in BUILT_IN {
        module.set_var(name, name.to_owned());
    }
    BuiltInModule::install(engine, "Fmt", module.into())
}

/// `argument` is what a closure would be called with.
pub(super) fn format_of<'a>(
    call: &Call<'a>,
    name: &str,
    argument: &str,
) -> Result<Option<Format<'a>>> {
    let given = call.dynamic(name);
    let callback = match call.get::<String>(name).as_deref() {
        _ if given.is_unit() => return Ok(None),
        _ if given.is::<FnPtr>() => Callback::of(call, name)?,
        Ok(text) if let Some(member) = text.strip_prefix("gar:") => {
            call.library.libraries.function(call, member, &[1])?
        }
        Ok(text) if text.contains(['%', '{']) => return Format::pattern(text).map(Some),
        Ok(text) if let Some(format) = named(call, text)? => return Ok(Some(format)),
        Ok(text) => {
            call.library.libraries.own_or_added(call, text, 1).ok_or_else(|| unknown(text))?
        }
        Err(_) => {
            return Err(invalid(
                call.library,
                &format!("`{name}`"),
                "a format or a closure",
                given,
            ));
        }
    };
    Ok(Some(Format::Closure(callback.compile(call, &[argument])?.into())))
}

fn named(call: &Call, name: &str) -> Result<Option<Format<'static>>> {
    let conf = Conf::new(java::conf(call)?);
    let Some(format) = Format::named(name, &conf).transpose()? else { return Ok(None) };
    // With two formats, a key may be meant for the other.
    let others = ["vformat", "eformat"].into_iter().filter(|option| call.declares(option));
    let others = Vec::from_iter(others.filter_map(|option| call.get::<String>(option).ok()));
    let is_last = others.last().is_none_or(|last| last == name);
    let are_known = others.iter().all(|other| Format::named(other, &conf).is_some());
    for key in conf.unread().filter(|_| is_last && are_known) {
        call.library
            .context
            .notice(&format!("the format does not read the option `{key}` of `conf`"));
    }
    Ok(Some(format))
}

fn unknown(name: &str) -> Error {
    let class = name.rsplit([':', '.']).next().unwrap_or(name);
    let known = BUILT_IN.iter().chain(GIRAPH.iter().map(|(_, named)| named)).map(|(name, _)| *name);
    Error::new(format!("there is no format {name:?}")).with_help(match nearest(class, known) {
        Some(nearest) => format!("did you mean \"{nearest}\"?"),
        None if name.starts_with("giraph:") => {
            "Giraph's own text formats are built in, and `add_lib` adds a jar of others".to_owned()
        }
        None => "give one of `Fmt`, a pattern such as \"%d %d\" or \"{src} {dst}\", or a closure"
            .to_owned(),
    })
}
