//! Converts between Rhai's values and the engine's.

use std::ops;

use rhai::{Dynamic, FnPtr, Map};
use rhaisin_value::{Array, Error, MAX_DEPTH, Record, Result, Shape, Value};
use smallvec::{SmallVec, smallvec};

use crate::cells::Held;
use crate::opaque::{Foreign, Function, Range, Streamed, opaque};
use crate::syntax::Survey;
use crate::{Closure, Host};

/// Use one for a whole series of rows, so that they share their shapes.
pub struct Converter<'h> {
    host: &'h Host,
    /// Shapes made for maps, with the place in the shape of each key in sorted order.
    made: Vec<(Shape, Vec<usize>)>,
    /// The shapes that have gone to Rhai, the latest first.
    remembered: Vec<Shape>,
    /// The code that makes the maps which come back, if it is one closure's.
    survey: Option<&'h Survey>,
    /// Whether handles become read-only views, as what a closure captures does.
    freezes: bool,
    /// Present for a cell's variables, which must come back as they were.
    pub(crate) met: Option<Met>,
    pub(crate) ignores_interrupts: bool,
}

/// The functions in the values so far, and the addresses of the variables that they captured.
#[derive(Default)]
pub(crate) struct Met {
    pub(crate) functions: Vec<Function>,
    pub(crate) captured: Vec<usize>,
}

const CACHED_SHAPES: usize = 8;
const POLLED_ITEMS: usize = 1024;

impl<'h> Converter<'h> {
    pub(crate) fn new(host: &'h Host) -> Self {
        let (made, remembered, survey, freezes, met, ignores_interrupts) = Default::default();
        Self { host, made, remembered, survey, freezes, met, ignores_interrupts }
    }

    /// It remembers no order of fields, as the interpreter would not have had it.
    pub(crate) fn for_cell(host: &'h Host) -> Self {
        Self { met: Some(Met::default()), ..Self::new(host) }
    }

    /// For the arguments and the results of a closure, which tells the order of their fields.
    pub(crate) fn for_calls(closure: &'h Closure) -> Self {
        Self { survey: Some(&closure.survey), ..Self::new(closure.host) }
    }

    pub(crate) fn freezing(host: &'h Host) -> Self {
        Self { freezes: true, ..Self::new(host) }
    }

    pub fn value(&mut self, dynamic: &Dynamic) -> Result<Value> {
        self.nested_value(dynamic, 0)
    }

    fn nested_value(&mut self, dynamic: &Dynamic, depth: usize) -> Result<Value> {
        if depth > MAX_DEPTH {
            return Err(Error::new(format!(
                "the value nests more than {MAX_DEPTH} levels deep, or contains itself"
            )));
        }
        if dynamic.is_shared() {
            let inner = dynamic.read_lock::<Dynamic>().ok_or_else(in_use)?;
            if let Some(met) = self.met.as_mut().filter(|_| depth > 0) {
                met.captured.push((&raw const *inner).addr());
            }
            return self.nested_value(&inner, depth);
        } else if self.met.is_some() && dynamic.tag() != 0 {
            return Err(Error::new("a value has a tag"));
        }
        Ok(if let Ok(n) = dynamic.as_int() {
            n.into()
        } else if let Ok(x) = dynamic.as_float() {
            x.into()
        } else if let Ok(text) = dynamic.as_immutable_string_ref() {
            text.as_str().into()
        } else if dynamic.is_unit() {
            Value::Unit
        } else if let Ok(b) = dynamic.as_bool() {
            b.into()
        } else if let Ok(c) = dynamic.as_char() {
            c.into()
        } else if let Ok(items) = dynamic.as_array_ref() {
            let mut values = match self.met {
                Some(_) => Array::packing(items.len()),
                None => Array::with_capacity(items.len()),
            };
            for items in items.chunks(POLLED_ITEMS) {
                self.check_interrupt(values.len())?;
                for item in items {
                    values.push(self.nested_value(item, depth + 1)?);
                }
            }
            values.into()
        } else if let Ok(map) = dynamic.as_map_ref() {
            self.record(&map, depth)?.into()
        } else if let Ok(bytes) = dynamic.as_blob_ref() {
            Value::Blob(bytes.as_slice().into())
        } else if let Some(pointer) = dynamic.read_lock::<FnPtr>() {
            opaque(self.function(&pointer, depth)?)
        } else if let Some(range) = dynamic.read_lock::<ops::Range<i64>>() {
            opaque(Range { start: range.start, end: range.end, inclusive: false })
        } else if let Some(range) = dynamic.read_lock::<ops::RangeInclusive<i64>>() {
            opaque(Range { start: *range.start(), end: *range.end(), inclusive: true })
        } else if let Some(held) = dynamic.read_lock::<Held>() {
            match self.met.is_some() && !held.may_have_functions {
                true => held.value.clone(),
                false => self.nested_value(&self.host.rhai_form(&held.value)?, depth)?,
            }
        } else if self.freezes {
            opaque(Foreign((self.host.freeze)(dynamic.clone())?, (self.host.name_handle)(dynamic)))
        } else {
            opaque(Foreign(dynamic.clone(), (self.host.name_handle)(dynamic)))
        })
    }

    /// A short array is converted even so, as an error's report may need it.
    fn check_interrupt(&self, done: usize) -> Result<()> {
        if done > 0 { self.host.interrupt.check() } else { Ok(()) }
    }

    fn record(&mut self, map: &Map, depth: usize) -> Result<Record> {
        let fits = |(shape, places): &(Shape, Vec<usize>)| {
            shape.len() == map.len()
                && map.keys().zip(places).all(|(key, &place)| shape.index_of(key) == Some(place))
        };
        let cached = self.made.iter().position(fits).unwrap_or_else(|| {
            let hints = self.survey.map(|survey| {
                let assigned = std::slice::from_ref(&survey.assigned_fields);
                [&survey.leading_shapes[..], &self.remembered, &survey.shapes, assigned]
            });
            let names = map.keys().map(|key| key.as_str()).collect();
            let shape = self.host.orders.arrange(names, hints.as_ref().map_or(&[], |all| all));
            let places = map.keys().filter_map(|key| shape.index_of(key)).collect();
            self.made.truncate(CACHED_SHAPES - 1);
            self.made.insert(0, (shape, places));
            0
        });
        let (shape, places) = &self.made[cached];
        let mut in_order: SmallVec<[_; 16]> = smallvec![&Dynamic::UNIT; map.len()];
        map.values().zip(places).for_each(|(value, &place)| in_order[place] = value);
        Record::try_from_fn(shape.clone(), |index| self.nested_value(in_order[index], depth + 1))
    }

    pub(crate) fn function(&mut self, pointer: &FnPtr, depth: usize) -> Result<Function> {
        let leading = pointer.iter_curry().map(|argument| self.nested_value(argument, depth + 1));
        let leading = leading.collect::<Result<_>>()?;
        let captured = pointer.iter_curry().take_while(|argument| argument.is_shared()).count();
        let (origin, mut pointer) = (self.met.as_ref().map(|_| pointer.clone()), pointer.clone());
        pointer.set_curry([]);
        let function = Function { pointer, leading, captured, origin };
        self.met.iter_mut().for_each(|met| met.functions.push(function.clone()));
        Ok(function)
    }

    /// Parts that are shared become copies, which may never end. So after an interrupt the result
    /// is incomplete, and must not be kept.
    pub fn dynamic(&mut self, value: &Value) -> Dynamic {
        match value {
            Value::Array(_) | Value::Record(_)
                if self.host.interrupt.is_raised() && !self.ignores_interrupts =>
            {
                Dynamic::UNIT
            }
            Value::Blob(bytes) => Dynamic::from_blob(bytes.to_vec()),
            Value::Array(items) => {
                Dynamic::from_array(items.items().map(|item| self.dynamic(&item)).collect())
            }
            Value::Record(record) => {
                if self.met.is_none() {
                    self.remember(record.shape());
                }
                let fields = record.iter();
                Dynamic::from_map(
                    fields.map(|(k, v)| (k.as_str().into(), self.dynamic(v))).collect(),
                )
            }
            _ => simple_dynamic(value).unwrap_or_else(|| self.opaque_dynamic(value)),
        }
    }

    fn opaque_dynamic(&mut self, value: &Value) -> Dynamic {
        if let Some(function) = value.downcast::<Function>() {
            self.pointer(function).into()
        } else if let Some(&Range { start, end, inclusive }) = value.downcast() {
            if inclusive { (start..=end).into() } else { (start..end).into() }
        } else if let Some(Streamed { items, .. }) = value.downcast() {
            Dynamic::from_array(items().map(|item| self.dynamic(&item)).collect())
        } else {
            value.downcast::<Foreign>().map_or(Dynamic::UNIT, |foreign| foreign.0.clone())
        }
    }

    /// Captured variables get cells of their own, which no other thread contends for.
    pub(crate) fn pointer(&mut self, function: &Function) -> FnPtr {
        let mut pointer = function.origin.as_ref().unwrap_or(&function.pointer).clone();
        for (index, argument) in function.leading.iter().enumerate().skip(pointer.curry().len()) {
            let argument = self.dynamic(argument);
            let is_captured = index < function.captured;
            pointer.add_curry(if is_captured { argument.into_shared() } else { argument });
        }
        pointer
    }

    pub(crate) fn remember(&mut self, shape: &Shape) {
        if !self.remembered.contains(shape) {
            self.host.orders.remember(shape);
            // The same names in another order give way.
            let is_rival =
                |old: &Shape| old.len() == shape.len() && old.names().all(|n| shape.contains(n));
            self.remembered.retain(|old| !is_rival(old));
            self.remembered.truncate(CACHED_SHAPES - 1);
            self.made.clear();
            self.remembered.insert(0, shape.clone());
        }
    }
}

fn in_use() -> Error {
    Error::new("a captured variable is in use by the method call that this is part of").with_help(
        "copy what the closure needs into a variable of its own first; `derive` and `filter` can \
             also take all the rows, as in `|r, g| r.x > g.mean(\"x\")`",
    )
}

/// For a value that has no parts.
#[inline]
pub(crate) fn simple_dynamic(value: &Value) -> Option<Dynamic> {
    Some(match value {
        Value::Unit => Dynamic::UNIT,
        Value::Bool(b) => (*b).into(),
        Value::Int(n) => (*n).into(),
        Value::Float(x) => (*x).into(),
        Value::Char(c) => (*c).into(),
        Value::Str(text) => text.as_str().into(),
        _ => return None,
    })
}
