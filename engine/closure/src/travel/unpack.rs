//! Making a closure again from its packed form.

use std::fmt::Write;
use std::sync::{Arc, RwLock};

use rhai::module_resolvers::StaticModuleResolver;
use rhai::{AST, Dynamic, Engine, FnPtr, Module, Position, Scope};
use rhaisin_value::{Error, Record, Result, Value};

use super::{Definition, Import, Layer, Packed, Parcel, Variables};
use crate::opaque::{Foreign, Function, Range, opaque};
use crate::{Closure, Environment, Host};

/// Reverses the host's `pack_handle`.
type UnpackHandle<'a> = &'a dyn Fn(&[u8]) -> Result<Dynamic>;

impl Packed {
    pub fn unpack<'a>(
        &self,
        host: &'a Host,
        engine: &'a Engine,
        unpack_handle: UnpackHandle,
    ) -> Result<Closure<'a>> {
        let compile = |text: &String| host.functions_in(engine, text).map_err(fault);
        let texts = self.texts.iter().map(compile).collect::<Result<_>>()?;
        let unpacker = Unpacker { host, engine, unpack_handle, texts };

        let mut global = engine.new_global_runtime_state();
        global.lib.extend(self.layers.iter().map(|layer| unpacker.layer(layer).into()));
        for (name, import) in &self.imports {
            global.push_import(name.as_str(), unpacker.import(import)?);
        }
        let constants = unpacker.variables(&self.constants)?.into_iter();
        let constants = constants.map(|(name, value)| (name.into(), value)).collect();
        global.constants = Some(Arc::new(RwLock::new(constants)));
        (global.source, global.level) = (self.source.as_ref().map(Into::into), self.level);

        let pointer = unpacker.dynamic(&self.function)?.cast();
        self.column_orders.iter().for_each(|order| host.orders.remember(order));
        let environment = Environment(global);
        let environment = if self.passes_nulls { environment.passing_nulls() } else { environment };
        let closure =
            Closure::new(host, engine, environment, &pointer, &vec!["_"; self.arguments])?;
        match &self.tests {
            Some(tests) => closure.with_tests(tests).ok_or_else(Error::bailout),
            None => Ok(closure),
        }
    }
}

struct Unpacker<'a> {
    host: &'a Host,
    engine: &'a Engine,
    unpack_handle: UnpackHandle<'a>,
    /// The functions of each text.
    texts: Vec<AST>,
}

impl Unpacker<'_> {
    fn layer(&self, layer: &Layer) -> Module {
        let mut module = Module::new();
        layer.id.iter().for_each(|id| _ = module.set_id(id.as_str()));
        for Definition { text, name, arity, this_type } in &layer.functions {
            for function in self.texts[*text].iter_fn_def() {
                if (function.name.as_str(), function.params.len()) == (name, *arity)
                    && function.this_type.as_deref() == this_type.as_deref()
                {
                    module.set_script_fn(function.clone());
                }
            }
        }
        module
    }

    fn import(&self, import: &Import) -> Result<Arc<Module>> {
        let engine = self.engine;
        let (id, text, imports, constants, exported) = match import {
            Import::BuiltIn(name) => {
                return engine
                    .module_resolver()
                    .resolve(engine, None, name, Position::NONE)
                    .map_err(fault);
            }
            Import::Script { id, text, imports, constants, exported } => {
                (id, text, imports, constants, exported)
            }
        };
        // Only running statements gives a module's functions their imports and constants.
        let (mut statements, mut scope) = (String::new(), Scope::new());
        let mut resolver = StaticModuleResolver::new();
        for (name, import) in imports.iter().filter(|(name, _)| !name.is_empty()) {
            resolver.insert(name.as_str(), (*self.import(import)?).clone());
            let _ = write!(statements, "import \"{name}\" as {name};");
        }
        for (name, value) in self.variables(constants)? {
            let _ = write!(statements, "const {name} = {name};");
            scope.push_dynamic(name, value);
        }
        let mut ast = engine.compile(statements).map_err(fault)?;
        text.iter().for_each(|&text| _ = ast.combine(self.texts[text].clone()));
        id.iter().for_each(|id| _ = ast.set_source(id.as_str()));
        let mut global = engine.new_global_runtime_state();
        global.embedded_module_resolver = Some(resolver.into());
        let mut module =
            Module::eval_ast_as_new_raw(engine, &mut scope, &mut global, &ast).map_err(fault)?;
        for (name, value) in self.variables(exported)? {
            module.set_var(name, value);
        }
        module.build_index();
        Ok(module.into())
    }

    fn variables<'v>(&self, variables: &'v Variables) -> Result<Vec<(&'v str, Dynamic)>> {
        variables.iter().map(|(name, parcel)| Ok((name.as_str(), self.dynamic(parcel)?))).collect()
    }

    fn dynamic(&self, parcel: &Parcel) -> Result<Dynamic> {
        Ok(self.host.converter().dynamic(&self.value(parcel)?))
    }

    fn value(&self, parcel: &Parcel) -> Result<Value> {
        let values =
            |parcels: &[Parcel]| parcels.iter().map(|p| self.value(p)).collect::<Result<Vec<_>>>();
        Ok(match parcel {
            Parcel::Plain(value) => value.clone(),
            Parcel::Text(text) => text.as_str().into(),
            Parcel::Blob(bytes) => Value::Blob(bytes[..].into()),
            Parcel::Array(items) => values(items)?.into(),
            Parcel::Record(shape, fields) => Record::new(shape.clone(), values(fields)?).into(),
            Parcel::Function { name, leading, captured } => {
                // A closure's name is none that a script could write.
                let mut functions = self.texts.iter().flat_map(AST::iter_fn_def);
                let pointer = FnPtr::new(name.as_str()).or_else(|error| {
                    functions.find(|f| f.name == name).map(|f| f.clone().into()).ok_or(fault(error))
                })?;
                opaque(Function {
                    pointer,
                    leading: values(leading)?,
                    captured: *captured,
                    origin: None,
                })
            }
            &Parcel::Range { start, end, inclusive } => opaque(Range { start, end, inclusive }),
            Parcel::Handle(bytes) => Foreign::value((self.unpack_handle)(bytes)?),
        })
    }
}

fn fault(error: impl std::fmt::Display) -> Error {
    Error::new(format!("an executor cannot rebuild the closure: {error}"))
}
