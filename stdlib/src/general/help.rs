//! `help` and `explain`.

use rhai::{Dynamic, FnPtr};
use rhaisin_closure::{Closure, Environment};
use rhaisin_value::{Error, Result};

use crate::pipelines::{Graph, task_source};
use crate::registry::{Argument, Call};
use crate::rows::Rows;
use crate::{Function, Group, Library, Stream, nearest};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::General, "help", help)
            .option("name", "()", "A function's name. Without one, all functions are listed.")
            .summary("Prints a function's signature, options and examples.")
            .example(r#"help("map_values")"#, "()"),
        Function::new(Group::General, "explain", explain)
            .takes(&["subject"])
            .summary("Tells how a closure, a chain of verbs, a pipeline or a string of code runs, and what slows it.")
            .example("explain(|v| v * 2 + 1)", r#""compiled to native code""#),
    ]
}

fn help(call: &Call) -> Result<Dynamic> {
    let page =
        call.library.help(call.rhai.engine(), call.get::<Option<String>>("name")?.as_deref())?;
    call.library.console.write(Stream::Out, &(page + "\n"));
    Ok(Dynamic::UNIT)
}

impl Library {
    /// A function's page, or without a name the list of all functions.
    pub fn help(&self, engine: &rhai::Engine, name: Option<&str>) -> Result<String> {
        let Some(name) = name else { return Ok(self.registry.overview()) };
        let name = name.trim().trim_start_matches("eggroll::");
        if let Some(page) = self.registry.page(name).or_else(|| task_source(name)) {
            return Ok(page);
        }
        let natives = self.host.native_names(engine);
        if natives.contains(name) {
            return Ok(format!(
                "`{name}` is one of Rhai's own functions: see https://rhai.rs/book/ref/"
            ));
        }
        let help = match nearest(name, natives.iter().map(String::as_str)) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "`help()` lists the functions".to_owned(),
        };
        Err(Error::new(format!("there is no help on {name:?}")).with_help(help))
    }
}

fn explain(call: &Call) -> Result<Dynamic> {
    if let Some(graph) = Graph::read(call.dynamic("subject")) {
        return Ok(graph.compile(call)?.explain()?.into());
    } else if let Some(rows) = Rows::read(call.dynamic("subject")) {
        return Ok(rows.explain(call.library)?.into());
    }
    let (host, engine) = (&call.library.host, call.rhai.engine());
    let environment = Environment::of(call.rhai);
    if let Ok(code) = call.dynamic("subject").as_immutable_string_ref()
        && !rhai::is_valid_identifier(&code)
    {
        let ast = engine.compile(code.as_str());
        let ast =
            ast.map_err(|error| Error::new(format!("the code has a syntax error: {error}")))?;
        return Ok(host.explain_code(engine, environment, &ast).into());
    }
    let pointer = call.get::<FnPtr>("subject")?;
    let parameters = vec!["_"; Closure::arity(&environment, &pointer).unwrap_or(1)];
    Ok(Closure::new(host, engine, environment, &pointer, &parameters)?.explain().into())
}
