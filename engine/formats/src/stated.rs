//! The formats that state their columns and types, and so can be read as far as they are used.

use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType, Fields};
use indexmap::IndexMap;
use rhaisin_context::{Context, Stage};
use rhaisin_value::{Column, Error, Result, Schema, Shape, Text, Type, Value};
use serde::{Deserialize, Serialize};

use crate::arrow::{ArrowFile, Converter, Digits, Seen, may_be_wide};
use crate::parquet::ParquetFile;
use crate::source::Entry;
use crate::{
    Files, Format, GivenType, Morsels, Predicate, Pushdown, ReadOptions, Source, signature,
};

pub(crate) trait TypedFile: Send + Sync {
    fn fields(&self) -> &Fields;

    fn rows(&self) -> usize;

    /// Whether it is known without decoding that a column's numbers all fit an integer or a float.
    fn is_narrow(&self, _column: &str) -> bool {
        false
    }

    /// The rows of each part that is decoded by itself, and whether any of them may pass some tests.
    fn row_groups(&self, predicates: &[&dyn Predicate]) -> Result<Vec<(usize, bool)>>;

    fn morsels(self: Box<Self>, scan: Scan) -> Result<Morsels<'static>>;
}

/// What is wanted of one file.
pub(crate) struct Scan<'a> {
    /// The places of the columns to decode. Any other is `()`.
    pub(crate) columns: Vec<(usize, Converter)>,
    pub(crate) predicates: &'a [&'a dyn Predicate],
    pub(crate) rows: Range<usize>,
    /// About how many morsels would keep the threads busy.
    pub(crate) morsels: usize,
    /// Counts the file's bytes.
    pub(crate) stage: Arc<Stage>,
}

/// What some files state together.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stated {
    format: Format,
    /// The first type of each column that any file has.
    types: Schema,
    /// Those that all rows are given, if they are given the same.
    names: Option<Vec<Text>>,
    #[serde(skip)]
    shape: std::sync::OnceLock<Shape>,
    /// Those of each file, unless it could not be opened.
    rows: Vec<Option<usize>>,
    /// The columns with numbers that a script's types cannot hold.
    wide: IndexMap<Text, Digits>,
}

/// What one file states.
struct Header {
    fields: Fields,
    rows: usize,
    /// What was seen in the columns that may be wide.
    seen: Vec<(Text, Seen)>,
}

impl Stated {
    pub(crate) fn of(
        context: &Context,
        source: &Source,
        format: Format,
        options: &mut ReadOptions,
    ) -> Result<Self> {
        let header = |file: &Entry| match Header::of(context, file, format) {
            Err(error) if context.interrupt().is_raised() || file.partition.is_empty() => {
                Err(error.within(&file.name))
            }
            // A filter may well skip its folder.
            outcome => Ok(outcome.map_err(|error| error.within(&file.name))),
        };
        let mut headers = context.run(&source.files, header)?;
        if headers.iter().all(Result::is_err) {
            return headers.swap_remove(0).and(Err(Error::bailout()));
        }
        let (mut columns, mut shapes) = (IndexMap::<Text, Gathered>::new(), Vec::new());
        for (file, header) in source.files.iter().zip(&headers) {
            let Ok(Header { fields, seen, .. }) = header else { continue };
            for field in fields {
                columns.entry(field.name().into()).or_default().add(field.data_type());
            }
            seen.iter().for_each(|(name, own)| columns[name].seen.get_or_insert_default().add(own));
            let own = fields.iter().map(|field| Text::from(field.name()));
            shapes
                .push(Shape::from_iter(own.chain(file.partition.iter().map(|own| own.0.clone()))));
        }
        let all: Shape = columns
            .keys()
            .chain(shapes.iter().flat_map(Shape::names))
            .chain(&options.source)
            .cloned()
            .collect();
        let are_alike = options.interprets || shapes.iter().all(|shape| *shape == shapes[0]);
        let (mut types, mut wide) = (Schema::new(), IndexMap::new());
        for (name, column) in columns {
            let digits =
                column.settle(&name, options, |note| context.notice(&format!("{source}: {note}")));
            wide.extend((digits != Digits::Exact).then(|| (name.clone(), digits)));
            types.insert(name, column.types.into_iter().next().unwrap_or(DataType::Null));
        }
        let rows =
            headers.iter().map(|header| header.as_ref().ok().map(|header| header.rows)).collect();
        let names = are_alike.then(|| all.names().cloned().collect());
        Ok(Self { format, types, names, shape: Default::default(), rows, wide })
    }

    pub(crate) fn has(&self, column: &str) -> bool {
        self.types.contains_key(column)
    }

    pub(crate) fn common_names(&self) -> Option<&Shape> {
        self.names.as_ref().map(|names| self.shape.get_or_init(|| names.iter().cloned().collect()))
    }

    pub(crate) fn rows(&self) -> Option<usize> {
        self.rows.iter().copied().sum()
    }

    pub(crate) fn schema(&self, options: &ReadOptions) -> Schema {
        let mut types = self.types.clone();
        types.retain(|name, _| options.type_of(name).is_none());
        types
    }

    pub(crate) fn morsels(
        &self,
        file: &Entry,
        options: &ReadOptions,
        pushdown: Pushdown,
        work: (usize, Arc<Stage>),
    ) -> Result<Morsels<'static>> {
        let predicates = &self.fit_for_statistics(options, pushdown);
        let rows =
            file.part.as_ref().map_or(0..usize::MAX, |rows| rows.start as usize..rows.end as usize);
        self.scan(file, Pushdown { predicates, ..pushdown }, rows, work)
    }

    /// The rows of each row group that may be wanted, and about how many bytes it has.
    pub(crate) fn row_groups(
        &self,
        entry: &Entry,
        options: &ReadOptions,
        pushdown: Pushdown,
    ) -> Result<Vec<(Range<u64>, u64)>> {
        let (file, length, mut end) = (open(entry, self.format)?, entry.length(), 0);
        let groups = file.row_groups(&self.fit_for_statistics(options, pushdown))?;
        let wanted = groups.into_iter().filter_map(|(rows, may_match)| {
            end += rows as u64;
            let bytes = length as f64 * rows as f64 / file.rows() as f64;
            may_match.then_some((end - rows as u64..end, bytes as u64))
        });
        Ok(wanted.collect())
    }

    /// The statistics are those of the values before they are converted.
    fn fit_for_statistics<'p>(
        &self,
        options: &ReadOptions,
        pushdown: Pushdown<'p>,
    ) -> Vec<&'p dyn Predicate> {
        let is_kept = |name: &str| {
            !self.wide.contains_key(name)
                && options.type_of(name).is_none()
                && options.nulls.is_none()
        };
        pushdown.predicates.iter().copied().filter(|test| is_kept(test.field())).collect()
    }

    fn scan(
        &self,
        file: &Entry,
        Pushdown { fields, predicates }: Pushdown,
        rows: Range<usize>,
        (morsels, stage): (usize, Arc<Stage>),
    ) -> Result<Morsels<'static>> {
        let file = open(file, self.format)?;
        let names = file.fields().iter().map(|field| field.name().as_str()).enumerate();
        let read = names
            .filter(|(_, name)| fields.is_none_or(|fields| fields.iter().any(|own| own == name)));
        let converter =
            |name: &str| Converter::new(self.wide.get(name).copied().unwrap_or_default(), None);
        let columns = read.map(|(place, name)| (place, converter(name))).collect();
        file.morsels(Scan { columns, predicates, rows, morsels, stage })
    }
}

impl Files {
    /// Some neighbouring rows, for which few others are decoded. The files must have a
    /// [layout](Self::layout) with a number of rows.
    pub fn slice(&self, context: &Context, wanted: Range<usize>) -> Result<Vec<Column>> {
        self.check_unchanged(context)?;
        let (Some(stated), mut start, mut found) = (&self.stated, 0, Vec::new()) else {
            return Err(Error::bailout());
        };
        for (file, rows) in self.source.files.iter().zip(stated.rows.iter().flatten()) {
            let own =
                wanted.start.saturating_sub(start)..wanted.end.saturating_sub(start).min(*rows);
            start += rows;
            let read = || {
                let work = (1, context.progress().stage(None).into());
                for morsel in stated.scan(file, Pushdown::default(), own.clone(), work)? {
                    for rows in morsel? {
                        context.interrupt().check()?;
                        found.push(self.finish(file, rows?, None)?);
                    }
                }
                Ok(())
            };
            (!own.is_empty())
                .then(read)
                .transpose()
                .map_err(|error: Error| error.within(&file.name))?;
        }
        Ok(found)
    }
}

/// What all the files state of one column.
#[derive(Default)]
struct Gathered {
    /// The first of each type that a script tells apart.
    types: Vec<DataType>,
    seen: Option<Seen>,
}

impl Gathered {
    fn add(&mut self, data_type: &DataType) {
        if !data_type.is_null() && self.types.iter().all(|known| family(known) != family(data_type))
        {
            self.types.push(data_type.clone());
        }
    }

    /// Integers in some files and floats in others get a type among the `options`.
    fn settle(&self, name: &Text, options: &mut ReadOptions, note: impl Fn(&str)) -> Digits {
        let (given, is_nested) =
            (options.type_of(name), self.types.iter().any(DataType::is_nested));
        let digits = match &self.seen {
            Some(_) if given == Some(&GivenType::Plain(Type::Text)) => Digits::Text,
            Some(seen) => seen.digits(is_nested, options.interprets),
            None => Digits::Exact,
        };
        if given.is_some() {
            return digits;
        }
        digits.note(name).inspect(|text| note(text));
        let are_numbers = self.types.iter().all(|own| family(own).family() == Type::Number);
        match &self.types[..] {
            [_, _] if are_numbers && options.interprets && digits != Digits::Text => {
                options.types.push((name.clone(), GivenType::Plain(Type::Float)));
            }
            [first, .., last] => note(&format!(
                "the column {:?} is {first} in one file and {last} in another; `types` can give it one type",
                name.as_str()
            )),
            _ => {}
        }
        digits
    }
}

impl Header {
    fn of(context: &Context, entry: &Entry, format: Format) -> Result<Self> {
        let file = open(entry, format)?;
        let (fields, rows, mut seen) = (file.fields().clone(), file.rows(), Vec::new());
        let mut columns = Vec::new();
        for (place, field) in fields.iter().enumerate() {
            if may_be_wide(field.data_type()) {
                let own = Seen::default();
                match file.is_narrow(field.name()) {
                    true => own.add_short(),
                    false => {
                        columns.push((place, Converter::new(Digits::Exact, Some(own.clone()))))
                    }
                }
                seen.push((field.name().into(), own));
            }
        }
        if !columns.is_empty() {
            let stage = context.progress().stage(None).into();
            let morsels = file.morsels(Scan {
                columns,
                predicates: &[],
                rows: 0..rows,
                morsels: context.threads(),
                stage,
            })?;
            let undecided = morsels
                .take_while(|_| !seen.iter().all(|(_, own): &(Text, Seen)| own.is_decided()));
            let decode = |(): &mut (), morsel: Result<crate::Morsel>| {
                morsel?.try_for_each(|rows| rows.map(drop))
            };
            context.outcomes(undecided, || (), decode).collect::<Result<()>>()?;
        }
        Ok(Self { fields, rows, seen })
    }
}

fn open(file: &Entry, format: Format) -> Result<Box<dyn TypedFile>> {
    signature::check(&file.start()?, format)?;
    let file: Box<dyn TypedFile> = match format {
        Format::Parquet => Box::new(ParquetFile::open(file.open()?)?),
        _ => Box::new(ArrowFile::open(file.open()?)?),
    };
    let names: Shape = file.fields().iter().map(|field| field.name().as_str()).collect();
    if names.len() < file.fields().len() {
        return Err(Error::new("two of its columns have the same name"));
    }
    Ok(file)
}

/// A value of a type, which stands for it where there are no rows.
pub fn example(data_type: &DataType) -> Value {
    match family(data_type) {
        Type::Bool => false.into(),
        Type::Int => Value::Int(0),
        Type::Float => Value::Float(0.0),
        Type::Text => "".into(),
        Type::Date => "1970-01-01".into(),
        Type::DateTime => "1970-01-01T00:00:00".into(),
        Type::Blob => Value::Blob(Default::default()),
        Type::Array => Value::Array(Default::default()),
        Type::Map => Value::Record(Default::default()),
        _ => Value::Unit,
    }
}

/// The type that a script sees, as far as that matters to a comparison.
fn family(data_type: &DataType) -> Type {
    use DataType::*;
    match data_type {
        Null => Type::Null,
        Boolean => Type::Bool,
        Dictionary(_, values) => family(values),
        Decimal32(_, 0) | Decimal64(_, 0) | Decimal128(_, 0) | Decimal256(_, 0) => Type::Int,
        Struct(_) | Map(..) => Type::Map,
        Date32 | Date64 => Type::Date,
        Timestamp(..) => Type::DateTime,
        Time32(_) | Time64(_) => Type::Text,
        Duration(_) => Type::Float,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Type::Blob,
        _ if data_type.is_integer() => Type::Int,
        _ if data_type.is_numeric() => Type::Float,
        _ if data_type.is_string() => Type::Text,
        _ if data_type.is_nested() => Type::Array,
        _ => Type::Mixed,
    }
}
