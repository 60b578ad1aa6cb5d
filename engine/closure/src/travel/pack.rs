//! Turning a closure, and all that it reaches, into plain data.

use std::sync::Arc;

use rhai::{Dynamic, ImmutableString, Module, ScriptFuncDef};
use rhaisin_value::{Error, Result, Value, check_value};

use super::reach::{Reach, functions_of, inside, script_functions};
use super::{Definition, Import, Layer, Packed, Parcel, Variables};
use crate::opaque::{Function, Range};
use crate::{Closure, Converter, Environment};

impl Closure<'_> {
    pub fn pack(&self) -> Result<Packed> {
        let (reach, global) = (Reach::new(self.engine, &self.environment), &self.environment.0);
        let mut packer = Packer { closure: self, reach, texts: Vec::new() };
        Ok(Packed {
            function: packer.function(&self.function)?,
            arguments: self.arguments,
            passes_nulls: self.passes_nulls(),
            tests: self.tests.clone(),
            layers: global.lib.iter().map(|layer| packer.layer(layer)).collect::<Result<_>>()?,
            constants: packer.constants(&self.environment)?,
            imports: packer.imports(global.scan_imports_raw().map(|(n, m)| (n.as_str(), m)))?,
            source: global.source().map(str::to_owned),
            level: global.level,
            column_orders: self.host.orders.oldest_first(),
            texts: packer.texts.iter().map(|text| text.to_string()).collect(),
        })
    }
}

struct Packer<'a> {
    closure: &'a Closure<'a>,
    reach: Reach,
    texts: Vec<Arc<str>>,
}

impl Packer<'_> {
    fn layer(&mut self, module: &Module) -> Result<Layer> {
        let definition = |function: Arc<ScriptFuncDef>| {
            Ok(Definition {
                text: self.text_of(&function)?,
                name: function.name.to_string(),
                arity: function.params.len(),
                this_type: function.this_type.as_ref().map(ImmutableString::to_string),
            })
        };
        let functions = script_functions(module).into_iter().map(definition);
        Ok(Layer {
            id: module.id().map(str::to_owned),
            functions: functions.collect::<Result<_>>()?,
        })
    }

    fn text_of(&mut self, function: &Arc<ScriptFuncDef>) -> Result<usize> {
        let text = self.closure.host.sources.of(function).ok_or_else(|| {
            Error::new(format!("the source of `{}` is lost, so it cannot travel", function.name))
        })?;
        Ok(self.texts.iter().position(|known| Arc::ptr_eq(known, &text)).unwrap_or_else(|| {
            self.texts.push(text);
            self.texts.len() - 1
        }))
    }

    fn imports<'m>(
        &mut self,
        modules: impl Iterator<Item = (&'m str, &'m Arc<Module>)>,
    ) -> Result<Vec<(String, Import)>> {
        modules.map(|(name, module)| Ok((name.to_owned(), self.import(module)?))).collect()
    }

    fn import(&mut self, module: &Arc<Module>) -> Result<Import> {
        let (engine, id) = (self.closure.engine, module.id().map(str::to_owned));
        let (_, all_functions, _) = module.count();
        if all_functions > script_functions(module).len() {
            return Ok(Import::BuiltIn(id.unwrap_or_default()));
        }
        let constants = inside(engine, module).map(|inside| self.constants(&inside)).transpose()?;
        Ok(Import::Script {
            id,
            text: functions_of(engine, module).first().map(|f| self.text_of(f)).transpose()?,
            constants: constants.unwrap_or_default(),
            exported: self.variables(module.iter_var())?,
            imports: self.imports(module.iter_sub_modules())?,
        })
    }

    fn constants(&mut self, environment: &Environment) -> Result<Variables> {
        let constants = environment.0.constants.as_ref().and_then(|shared| shared.read().ok());
        let all = constants.iter().flat_map(|constants| constants.iter());
        self.variables(all.map(|(name, value)| (name.as_str(), value)))
    }

    fn variables<'v>(
        &mut self,
        all: impl Iterator<Item = (&'v str, &'v Dynamic)>,
    ) -> Result<Variables> {
        let (mut waiting, mut packed) = (all.collect::<Vec<_>>(), Variables::new());
        // One that holds a function may bring others within reach.
        while let Some(index) = waiting.iter().position(|(n, _)| self.reach.constants.contains(*n))
        {
            let (name, value) = waiting.swap_remove(index);
            let value = Converter::freezing(self.closure.host).value(value)?;
            packed.push((name.to_owned(), self.parcel(&value)?));
        }
        Ok(packed)
    }

    fn parcel(&mut self, value: &Value) -> Result<Parcel> {
        Ok(match value {
            _ if check_value(value).is_ok() => Parcel::Plain(value.clone()),
            Value::Str(text) => Parcel::Text(text.to_string()),
            Value::Blob(bytes) => Parcel::Blob(bytes.to_vec().into()),
            Value::Array(items) => Parcel::Array(self.parcels(items)?),
            Value::Record(map) => Parcel::Record(map.shape().clone(), self.parcels(map.values())?),
            _ if let Some(function) = value.downcast() => self.function(function)?,
            _ if let Some(&Range { start, end, inclusive }) = value.downcast() => {
                Parcel::Range { start, end, inclusive }
            }
            _ => Parcel::Handle((self.closure.host.pack_handle)(value)?.into()),
        })
    }

    fn parcels(&mut self, values: &[Value]) -> Result<Vec<Parcel>> {
        values.iter().map(|value| self.parcel(value)).collect()
    }

    fn function(&mut self, function: &Function) -> Result<Parcel> {
        let name = function.pointer.fn_name().to_owned();
        self.reach.visit(&name);
        let leading = self.parcels(&function.leading)?;
        Ok(Parcel::Function { name, leading, captured: function.captured })
    }
}
