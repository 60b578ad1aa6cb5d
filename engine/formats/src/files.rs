//! Files as a source of rows: a series of morsels, which threads decode on their own.

use std::sync::Arc;

use rhaisin_context::{Context, Stage};
use rhaisin_value::{BLOCK_ROWS, Column, ColumnBuilder, Error, Result, Schema, Shape, Text, Value};
use serde::{Deserialize, Serialize};

use crate::source::{Entry, Stamp, give_types};
use crate::stated::Stated;
use crate::{
    Format, ReadOptions, Source, Survey, csv, json, lines, sheet, signature, sqlite, typing,
};

/// Neighbouring rows of a file. The work of decoding them is done as it is iterated.
pub type Morsel<'a> = Box<dyn Iterator<Item = Result<Column>> + Send + 'a>;

pub type Morsels<'a> = Box<dyn Iterator<Item = Result<Morsel<'a>>> + Send + 'a>;

/// What a reader may leave out.
#[derive(Clone, Copy, Default)]
pub struct Pushdown<'a> {
    /// Any other field may be `()`.
    pub fields: Option<&'a [Text]>,
    /// Rows that fail one of these may be left out.
    pub predicates: &'a [&'a dyn Predicate],
}

/// A test of one field, which `()` fails unless [`Self::may_hold`] is always true.
pub trait Predicate: Sync {
    fn field(&self) -> &str;

    /// Whether it could hold for a value between two others, or for NaN.
    fn may_hold(&self, bounds: [&Value; 2]) -> bool;
}

#[derive(Serialize, Deserialize)]
pub struct Files {
    pub source: Source,
    pub(crate) format: Format,
    pub(crate) options: ReadOptions,
    pub survey: Survey,
    pub(crate) stated: Option<Stated>,
    #[serde(skip)]
    stamps: Vec<Stamp>,
    /// Only the reader of the whole can then conclude a pass.
    is_share: bool,
}

impl Files {
    pub fn open(
        context: &Context,
        mut source: Source,
        format: Format,
        mut options: ReadOptions,
    ) -> Result<Self> {
        source.keep(context, format);
        if !format.is_text() {
            source.expand(context, format)?;
        }
        if format.family() == Format::Xlsx {
            // A sheet is read as the CSV that it would be saved as.
            options.delimiter = Some(b',');
        }
        give_types(&mut source.files, &options);
        let stamps = source.files.iter().map(Entry::stamp).collect();
        let stated = format
            .has_schema()
            .then(|| Stated::of(context, &source, format, &mut options))
            .transpose()?;
        let files = Self {
            source,
            format,
            options,
            survey: Survey::default(),
            stated,
            stamps,
            is_share: false,
        };
        files.layout().map_or(Ok(()), |(names, _)| typing::require(&files.options, &names))?;
        Ok(files)
    }

    /// One pass over the rows, which [`Self::conclude`] must follow.
    pub fn morsels<'a>(&'a self, context: &'a Context, pushdown: Pushdown<'a>) -> Morsels<'a> {
        self.survey.csv.lock().start_pass();
        let stage = Arc::new(context.progress().stage(Some(self.source.bytes())));
        let files = self.source.files.iter().filter(move |file| self.may_match(file, pushdown));
        let all = files.flat_map(move |file| -> Morsels<'a> {
            let locate = |error: Error| error.within(&file.name);
            let finished = move |morsel: Result<Morsel<'a>>| -> Result<Morsel<'a>> {
                let finish = move |rows: Result<Column>| self.finish(file, rows?, pushdown.fields);
                Ok(Box::new(morsel.map_err(locate)?.map(move |rows| finish(rows).map_err(locate))))
            };
            match self.morsels_of(context, file, pushdown, stage.clone()) {
                Ok(morsels) => Box::new(morsels.map(finished)),
                Err(error) => Box::new(std::iter::once(Err(locate(error)))),
            }
        });
        let mut has_failed = false;
        Box::new(all.take_while(move |morsel| !std::mem::replace(&mut has_failed, morsel.is_err())))
    }

    /// Whether its folders leave it a chance. The type of a column may depend on any file.
    pub(crate) fn may_match(&self, file: &Entry, pushdown: Pushdown) -> bool {
        let is_own = |name: &Text| self.stated.as_ref().is_some_and(|stated| stated.has(name));
        let holds = |(name, value): &(Text, Value)| {
            let mut tests = pushdown.predicates.iter().filter(|test| test.field() == name.as_str());
            !matches!(value, Value::Int(_) | Value::Float(_) | Value::Str(_))
                || is_own(name)
                || self.options.type_of(name).is_some()
                || tests.all(|test| test.may_hold([value, value]))
        };
        self.stated.is_none() || self.guesses_types() || file.partition.iter().all(holds)
    }

    fn morsels_of<'a>(
        &'a self,
        context: &'a Context,
        file: &'a Entry,
        pushdown: Pushdown<'a>,
        stage: Arc<Stage>,
    ) -> Result<Morsels<'a>> {
        let Self { source, options, survey, .. } = self;
        // The name tells the usual delimiter, and whether a lone array is one line.
        let format =
            Format::of(&file.path).filter(|own| own.family() == self.format).unwrap_or(self.format);
        if let Some(stated) = &self.stated {
            let morsels = (4 * context.threads()).div_ceil(source.files.len());
            let morsels = stated.morsels(file, options, pushdown, (morsels, stage))?;
            return Ok(Box::new(morsels.map(|morsel| morsel.map(|morsel| morsel as Morsel))));
        } else if !format.is_text() {
            signature::check(&file.start()?, format)?;
            return match format {
                Format::Sqlite => sqlite::morsels(context, file, options, survey),
                _ => sheet::morsels(context, file, self),
            };
        }
        let input = source.open(file, stage)?;
        signature::check(&input.sample[..input.sample.len().min(signature::START_BYTES)], format)?;
        match format {
            Format::Csv(usual) => {
                let usual =
                    Some(usual).filter(|&usual| usual != b',' || Format::of(&file.path).is_some());
                csv::morsels(&survey.csv, options, pushdown.fields, &file.name, usual, input)
            }
            Format::Lines => Ok(lines::morsels(input)),
            _ if file.part.is_some() => Ok(json::lines(self, file, input)),
            _ => json::morsels(self, file, format == Format::JsonLines, input),
        }
    }

    /// Whether the rows of a pass are right only if the rest of the files bear them out.
    pub fn guesses_types(&self) -> bool {
        matches!(self.format, Format::Csv(_)) || typing::guesses(&self.options, self.format)
    }

    /// Ends a pass, which was a whole one if types are guessed, and tells whether its rows stand. If
    /// not, the next pass knows better.
    pub fn conclude(&self, context: &Context) -> Result<bool> {
        if self.is_share {
            return Ok(true);
        }
        let notes = self
            .survey
            .conclude(&self.options, &self.source)
            .map_err(|error| error.within(&self.source))?;
        let Some(notes) = notes else { return Ok(false) };
        if self.stated.is_none() && !self.names().is_empty() {
            typing::require(&self.options, &self.names())
                .map_err(|error| error.within(&self.source))?;
        }
        notes.iter().for_each(|note| context.notice(note));
        Ok(true)
    }

    /// One pass on every core, with what `keep` makes of each column of rows in their order.
    pub fn pass<T: Send>(
        &self,
        context: &Context,
        pushdown: Pushdown,
        keep: impl Fn(Column, &mut Vec<T>) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let read = |(): &mut (), morsel: Result<Morsel>| {
            let mut kept = Vec::new();
            morsel?.try_for_each(|rows| {
                context.interrupt().check().and_then(|()| keep(rows?, &mut kept))
            })?;
            Ok(kept)
        };
        for kept in context.outcomes(self.morsels(context, pushdown), || (), read) {
            all.extend(kept?);
        }
        Ok(all)
    }

    /// As [`Self::pass`], until the rows stand.
    pub fn read<T: Send>(
        &self,
        context: &Context,
        pushdown: Pushdown,
        keep: impl Fn(Column, &mut Vec<T>) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        loop {
            let all = self.pass(context, pushdown, &keep)?;
            if self.conclude(context)? {
                return Ok(all);
            }
        }
    }

    /// The names that every row has, and if they can be counted the number of rows, where the files
    /// state them and no type is left to guess.
    pub fn layout(&self) -> Option<(Shape, Option<usize>)> {
        let stated = self.stated.as_ref()?;
        Some((stated.common_names()?.clone(), stated.rows()))
    }

    /// The names that the last pass has met, which files without rows have too.
    pub fn names(&self) -> Shape {
        let added =
            self.source.files.iter().flat_map(|file| &file.partition).map(|column| &column.0);
        let stated = self.schema().into_keys();
        stated
            .chain(self.survey.names())
            .chain(added.chain(&self.options.source).cloned())
            .collect()
    }

    /// The types that the files state.
    pub fn schema(&self) -> Schema {
        self.stated.as_ref().map(|stated| stated.schema(&self.options)).unwrap_or_default()
    }

    /// Fails if a file is not as it was when these were named.
    pub fn check_unchanged(&self, context: &Context) -> Result<()> {
        let files = Vec::from_iter(self.source.files.iter().zip(&self.stamps));
        let check = |&(file, then): &(&Entry, &Stamp)| match file.present_stamp()? == *then {
            true => Ok(()),
            false => Err(Error::new(format!(
                "the file {:?} has changed since `read` opened it",
                file.name
            ))
            .with_help("call `read` again; `to_table` keeps rows as they are")),
        };
        match files.iter().any(|(file, _)| file.object.is_some()) {
            true => context.run(&files, check).map(drop),
            false => files.iter().try_for_each(check),
        }
    }

    /// A reader that knows what this one has learnt, and is still to get [a share](Self::shares) as its source.
    pub fn for_shares(&self) -> Self {
        let (options, survey, stated) =
            (self.options.clone(), self.survey.clone(), self.stated.clone());
        let (source, stamps) = (self.source.without_files(), Vec::new());
        Self { source, format: self.format, options, survey, stated, stamps, is_share: true }
    }
}

/// A morsel whose rows are all decoded at once.
pub(crate) fn morsel<'a>(decode: impl FnOnce() -> Result<Vec<Column>> + Send + 'a) -> Morsel<'a> {
    Box::new(std::iter::once_with(decode).flat_map(|decoded| match decoded {
        Ok(columns) => Vec::from_iter(columns.into_iter().map(Ok)),
        Err(error) => vec![Err(error)],
    }))
}

/// The morsels of some equally long columns.
pub(crate) fn of_values<'a>(columns: Vec<(Text, Vec<Value>)>) -> Morsels<'a> {
    let (length, columns) = (columns.first().map_or(0, |first| first.1.len()), Arc::new(columns));
    Box::new((0..length).step_by(BLOCK_ROWS).map(move |start| {
        let (rows, columns) = (start..length.min(start + BLOCK_ROWS), columns.clone());
        Ok(morsel(move || {
            let field = |(name, all): &(Text, Vec<Value>)| {
                let mut column = ColumnBuilder::with_capacity(rows.len());
                all[rows.clone()]
                    .iter()
                    .try_for_each(|value| column.push_checked(value.clone()))?;
                Ok((name.clone(), column.finish()))
            };
            Ok(vec![Column::from_named(
                columns.iter().map(field).collect::<Result<Vec<_>>>()?,
                rows.len(),
            )])
        }))
    }))
}
