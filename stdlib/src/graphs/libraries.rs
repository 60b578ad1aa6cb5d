//! Libraries of apps, formats and partitioners: a `.rhai` file, or a `.gar`, which is a zip of several
//! with a manifest. An archive is read in memory, and never unpacked. Of a jar, only the path is kept.

use std::fs::File;
use std::io::{Read, read_to_string};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rhai::{Dynamic, EvalAltResult, Module, Position, Scope};
use rhaisin_closure::Environment;
use rhaisin_formats::{expand_home, parse_json};
use rhaisin_value::{Cause, Error, Result, Value};
use zip::ZipArchive;

use crate::callback::Callback;
use crate::registry::Call;
use crate::{Library, module_members};

const MANIFEST: &str = "manifest.json";
const FORMAT_VERSION: i64 = 1;
/// The most text in one library, which also bounds what an archive can expand to.
const MAX_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub(crate) struct Libraries {
    /// The latest last.
    added: Mutex<Vec<Arc<Added>>>,
    /// The latest first.
    jars: Mutex<Vec<PathBuf>>,
    /// The text of each by its name, kept even if it fails to load, for errors to point into.
    texts: Mutex<std::collections::HashMap<String, String>>,
}

pub(super) struct Added {
    path: PathBuf,
    module: Arc<Module>,
}

impl Library {
    pub fn added_source(&self, name: &str) -> Option<String> {
        self.libraries.texts.lock().get(name).cloned()
    }
}

impl Libraries {
    pub(crate) fn clear(&self) {
        self.added.lock().clear();
        self.jars.lock().clear();
    }

    pub(super) fn has_class(&self, class: &str) -> bool {
        let open = |jar| ZipArchive::new(std::fs::File::open(jar).ok()?).ok();
        let entry = class.replace('.', "/") + ".class";
        self.jars().into_iter().filter_map(open).any(|jar| jar.index_for_name(&entry).is_some())
    }

    pub(super) fn jars(&self) -> Vec<PathBuf> {
        self.jars.lock().clone()
    }

    pub(super) fn add_any(&self, call: &Call, name: &str) -> Result<()> {
        let path = expand_home(name);
        if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("jar")) {
            return self.add(call, name).map(drop);
        }
        let path =
            checked_jar(&path).map_err(|error| error.within(format_args!("cannot add {name}")))?;
        let mut jars = self.jars.lock();
        jars.retain(|old| *old != path);
        jars.insert(0, path);
        Ok(())
    }

    fn add(&self, call: &Call, name: &str) -> Result<Arc<Added>> {
        let (path, engine) = (expand_home(name), call.rhai.engine());
        let text = read(&path).map_err(|error| error.within(format_args!("cannot add {name}")))?;
        self.texts.lock().insert(name.to_owned(), text.clone());
        let in_library = |error| {
            Cause::Script(Box::new(EvalAltResult::ErrorInModule(
                name.to_owned(),
                error,
                Position::NONE,
            )))
        };
        let ast = engine.compile(&text).map_err(|error| in_library(error.into()))?;
        let mut ast = call.library.host.prepare(engine, &ast);
        ast.set_source(name);
        call.library.host.remember_source(&ast, &text);
        let mut global = call.rhai.global_runtime_state().clone();
        let mut module = Module::eval_ast_as_new_raw(engine, &mut Scope::new(), &mut global, &ast)
            .map_err(in_library)?;
        module.build_index();
        let (library, mut added) =
            (Arc::new(Added { path, module: module.into() }), self.added.lock());
        added.retain(|old| old.path != library.path);
        added.push(library.clone());
        Ok(library)
    }

    /// A member is `NAME` or `FILE:NAME`. Gives the libraries that may have it, the latest first, and
    /// its name. A file that has not been added is added now.
    fn holders<'m>(&self, call: &Call, member: &'m str) -> Result<(Vec<Arc<Added>>, &'m str)> {
        let added: Vec<_> = self.added.lock().iter().rev().cloned().collect();
        let Some((file, name)) = member.rsplit_once(':') else { return Ok((added, member)) };
        let known = added.into_iter().find(|library| library.path.ends_with(expand_home(file)));
        Ok((vec![known.map_or_else(|| self.add(call, file), Ok)?], name))
    }

    /// A function that takes one of the given numbers of arguments.
    pub(super) fn function(
        &self,
        call: &Call,
        member: &str,
        arities: &[usize],
    ) -> Result<Callback> {
        let (holders, name) = self.holders(call, member)?;
        let inside = |library: &Arc<Added>| {
            let outside = Environment::of(call.rhai);
            arities.iter().find_map(|&arity| {
                outside.inside(call.rhai.engine(), library.module.clone(), name, arity)
            })
        };
        let found = holders
            .iter()
            .find_map(inside)
            .and_then(|inside| Callback::within(inside, name, arities));
        found.ok_or_else(|| {
            let mut names: Vec<String> =
                holders.iter().flat_map(|library| module_members(&library.module)).collect();
            names.sort();
            names.dedup();
            let arguments = rhaisin_value::counted(arities[0], "argument");
            Error::new(format!("the library has no function `{name}` that takes {arguments}"))
                .with_help(format!(
                    "it has {}; an app in a variable needs `export`",
                    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
                ))
        })
    }

    /// The script's own function of a name, or else a library's.
    pub(super) fn own_or_added(&self, call: &Call, name: &str, arity: usize) -> Option<Callback> {
        Callback::named(call, name, &[arity]).or_else(|| self.function(call, name, &[arity]).ok())
    }

    pub(super) fn exported(&self, call: &Call, member: &str) -> Result<Option<Dynamic>> {
        let (holders, name) = self.holders(call, member)?;
        Ok(holders.iter().find_map(|library| library.module.get_var(name)))
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.added.lock().iter().flat_map(|library| module_members(&library.module)).collect()
    }
}

fn read(path: &Path) -> Result<String> {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match ending.as_str() {
        "jar" => Err(Error::new("a jar's classes are named `\"giraph:CLASS\"`")),
        "rhai" | "gar" if !path.metadata()?.is_file() => Err(Error::new("this is not a file")),
        "rhai" => text_of(File::open(path)?, MAX_BYTES),
        "gar" => read_archive(File::open(path)?),
        _ => Err(Error::new("a library ends in `.rhai`, `.gar` or `.jar`")),
    }
}

fn checked_jar(path: &Path) -> Result<PathBuf> {
    if !path.metadata()?.is_file() {
        return Err(Error::new("this is not a file"));
    }
    ZipArchive::new(File::open(path)?)
        .map_err(|e| Error::new(format!("a `.jar` is a zip file: {e}")))?;
    Ok(std::path::absolute(path)?)
}

/// The sources that the manifest lists, one after another.
fn read_archive(file: File) -> Result<String> {
    let mut archive = ZipArchive::new(file)
        .map_err(|error| Error::new(format!("a `.gar` is a zip file: {error}")))?;
    let mut entry = |name: &str, room| {
        let entry = archive.by_name(name).map_err(|error| Error::new(error.to_string()));
        entry.and_then(|entry| text_of(entry, room)).map_err(|error| error.within(name))
    };
    let help = format!(
        r#"it has a `{MANIFEST}` such as {{"format": {FORMAT_VERSION}, "sources": ["apps.rhai"]}}"#
    );
    let manifest = entry(MANIFEST, MAX_BYTES).map_err(|error| error.with_help(&help))?;
    let refuse = |cause: String| Error::new(format!("{MANIFEST}: {cause}")).with_help(&help);
    let Value::Record(manifest) =
        parse_json(&manifest).map_err(|error| refuse(error.to_string()))?
    else {
        return Err(refuse("expected an object".to_owned()));
    };
    let sources = match (manifest.get("format"), manifest.get("sources")) {
        (None | Some(Value::Int(FORMAT_VERSION)), Some(Value::Array(sources))) => sources,
        (None | Some(Value::Int(FORMAT_VERSION)), _) => {
            return Err(refuse("expected an array of `sources`".to_owned()));
        }
        (Some(other), _) => {
            return Err(refuse(format!(
                "it has format {other}, and this Rhaisin reads {FORMAT_VERSION}"
            )));
        }
    };
    let mut text = String::new();
    for source in sources {
        let Value::Str(name) = source else {
            return Err(refuse(format!("{source} is no file name")));
        };
        text += &(entry(name, MAX_BYTES.saturating_sub(text.len() as u64))? + "\n");
    }
    Ok(text)
}

fn text_of(bytes: impl Read, room: u64) -> Result<String> {
    match read_to_string(bytes.take(room + 1))? {
        text if text.len() as u64 > room => Err(Error::new("a library can have 16 MB of text")),
        text => Ok(text.trim_start_matches('\u{feff}').to_owned()),
    }
}
