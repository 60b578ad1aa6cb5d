//! What is known of a value without running the code that makes it.

use std::any::TypeId;
use std::rc::Rc;

use indexmap::IndexMap;
use rhai::{Array, Dynamic, ImmutableString, Map};
use rhaisin_stdlib::{Handle, Library, Sample};

/// So much of a variable is looked at.
pub(super) const SAMPLED_ITEMS: usize = 100;
const SAMPLED_DEPTH: usize = 5;
/// Of further fields, only the names and the types are known.
const SAMPLED_FIELDS: usize = 200;
const MAX_FIELDS: usize = 10_000;

pub(super) type Fields = IndexMap<String, Inferred>;

/// The default knows nothing.
#[derive(Clone, Default)]
pub(super) struct Inferred {
    pub(super) type_id: Option<TypeId>,
    pub(super) fields: Rc<Fields>,
    /// An array's item, a row, a table's value, a graph's vertex or a closure's result.
    pub(super) item: Option<Rc<Self>>,
    /// That of a table.
    pub(super) key: Option<Rc<Self>>,
    /// A graph's edge.
    pub(super) edge: Option<Rc<Self>>,
    /// Whether verbs see `key` as a column.
    pub(super) has_key_column: bool,
    pub(super) grouped_by: Rc<[String]>,
    /// Some of the values that it has, if they have no parts.
    pub(super) samples: Rc<[Dynamic]>,
    /// The samples only stand for their types.
    pub(super) is_example: bool,
    /// Whether it is a row, whose fields are columns.
    pub(super) is_row: bool,
}

impl Inferred {
    pub(super) fn of<T: 'static>() -> Self {
        Self { type_id: Some(TypeId::of::<T>()), ..Self::default() }
    }

    pub(super) fn literal(value: Dynamic) -> Self {
        Self { type_id: Some(value.type_id()), samples: [value].into(), ..Self::default() }
    }

    pub(super) fn map(fields: Fields) -> Self {
        Self { fields: fields.into(), ..Self::of::<Map>() }
    }

    pub(super) fn array(item: Self) -> Self {
        Self::of::<Array>().with_item(item)
    }

    pub(super) fn handle(handle: Handle) -> Self {
        Self { type_id: Some(handle.type_id()), ..Self::default() }
    }

    pub(super) fn with_item(self, item: Self) -> Self {
        let is_row = self.as_handle().is_some() && item.is::<Map>();
        Self { item: Some(Self { is_row: is_row || item.is_row, ..item }.into()), ..self }
    }

    pub(super) fn variable(library: &Library, value: &Dynamic) -> Self {
        Self::values(library, &[value], SAMPLED_DEPTH, false)
    }

    pub(super) fn sampled(library: &Library, handle: Handle, sample: &Sample) -> Self {
        let of = |values: &[Dynamic]| {
            Self::values(library, &Vec::from_iter(values), SAMPLED_DEPTH - 1, sample.is_example)
        };
        Self {
            key: (!sample.keys.is_empty()).then(|| of(&sample.keys).into()),
            edge: (!sample.edges.is_empty()).then(|| of(&sample.edges).into()),
            has_key_column: sample.has_key_column,
            grouped_by: sample.grouped_by.iter().map(ToString::to_string).collect(),
            ..Self::handle(handle).with_item(of(&sample.values))
        }
    }

    /// The first that is not `()` gives the type.
    fn values(library: &Library, values: &[&Dynamic], depth: usize, is_example: bool) -> Self {
        let Some(first) = values.iter().find(|value| !value.is_unit()) else {
            return Self::default();
        };
        let plain = Self { type_id: Some(first.type_id()), is_example, ..Self::default() };
        let Some(depth) = depth.checked_sub(1) else { return plain };
        if let Some(handle) = Handle::of(first) {
            library.sample(first).map_or(plain, |sample| Self::sampled(library, handle, &sample))
        } else if first.is_map() {
            let maps = Vec::from_iter(values.iter().filter_map(|value| value.as_map_ref().ok()));
            let mut columns = IndexMap::<&str, Vec<&Dynamic>>::new();
            for (name, value) in maps.iter().flat_map(|map| map.iter().take(MAX_FIELDS)) {
                columns.entry(name).or_default().push(value);
            }
            Self::map(Fields::from_iter(columns.iter().enumerate().map(
                |(place, (name, values))| {
                    let depth = if place < SAMPLED_FIELDS { depth } else { 0 };
                    (name.to_string(), Self::values(library, values, depth, is_example))
                },
            )))
        } else if first.is_array() {
            let arrays =
                Vec::from_iter(values.iter().filter_map(|value| value.as_array_ref().ok()));
            let items =
                Vec::from_iter(arrays.iter().flat_map(|array| array.iter()).take(SAMPLED_ITEMS));
            Self::array(Self::values(library, &items, depth, is_example))
        } else {
            let is_simple =
                |v: &&&Dynamic| v.is_string() || v.is_int() || v.is_float() || v.is_bool();
            Self {
                samples: values.iter().filter(is_simple).map(|v| v.flatten_clone()).collect(),
                ..plain
            }
        }
    }

    /// What either of two may be.
    pub(super) fn or(self, other: Self) -> Self {
        if self.type_id.is_none() {
            return other;
        }
        let mut fields = Rc::unwrap_or_clone(self.fields);
        for (name, field) in other.fields.iter() {
            fields.entry(name.clone()).or_insert_with(|| field.clone());
        }
        let samples =
            self.samples.iter().chain(&*other.samples).take(SAMPLED_ITEMS).cloned().collect();
        Self { fields: fields.into(), samples, ..self }
    }

    /// Another value of the same type.
    pub(super) fn changed(&self) -> Self {
        Self { samples: [].into(), ..self.clone() }
    }

    pub(super) fn is<T: 'static>(&self) -> bool {
        self.type_id == Some(TypeId::of::<T>())
    }

    pub(super) fn as_handle(&self) -> Option<Handle> {
        Handle::with_type(self.type_id?)
    }

    pub(super) fn field(&self, name: &str) -> Self {
        self.fields.get(name).cloned().unwrap_or_default()
    }

    /// The map whose fields follow a `.`. `Rows` and tables give their columns so.
    pub(super) fn members(&self) -> Self {
        if matches!(self.as_handle(), Some(Handle::Rows | Handle::Table)) {
            self.row()
        } else {
            self.clone()
        }
    }

    pub(super) fn item(&self) -> Self {
        self.item.as_deref().cloned().unwrap_or_default()
    }

    pub(super) fn key(&self) -> Self {
        self.key.as_deref().cloned().unwrap_or_default()
    }

    /// What `for` goes through.
    pub(super) fn looped(&self) -> Self {
        match self.key {
            Some(_) => Self::array(Self::default()),
            None if self.is::<ImmutableString>() => Self::of::<char>(),
            None => self.item(),
        }
    }

    pub(super) fn indexed(&self, index: &Self) -> Self {
        match index.texts().first() {
            Some(name) if self.is::<Map>() => self.field(name),
            Some(name) => Self::array(self.row().field(name)),
            None if index.item.is_some() => self.clone(),
            None => self.looped(),
        }
    }

    /// A row as verbs see it.
    pub(super) fn row(&self) -> Self {
        let (item, mut columns) = (self.item(), Fields::new());
        columns.extend(self.has_key_column.then(|| ("key".to_owned(), self.key())));
        match item.type_id {
            Some(_) if item.is::<Map>() => columns.extend(Fields::clone(&item.fields)),
            Some(_) => drop(columns.insert("value".to_owned(), item)),
            None => {}
        }
        Self { is_row: true, ..Self::map(columns) }
    }

    pub(super) fn edge_row(&self) -> Self {
        Self { item: self.edge.clone(), ..Self::default() }.row()
    }

    /// The strings of a literal: one, or an array of them.
    pub(super) fn texts(&self) -> Vec<String> {
        let samples = self.item.as_ref().map_or(&self.samples, |item| &item.samples);
        samples.iter().filter_map(|sample| sample.clone().into_string().ok()).collect()
    }
}
