//! Files as a source of rows: a series of morsels, which threads decode on their own.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::OnceLock;
use std::time::SystemTime;

use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Result, Shape, Text, Value};
use serde::{Deserialize, Serialize};

use crate::{CsvOptions, CsvSurvey, Cuts, OutputFormat, Source, csv, json, lines, parquet};

/// Neighbouring rows of a file. The work of decoding them is done as it is iterated.
pub type Morsel<'a> = Box<dyn Iterator<Item = Result<Column>> + Send + 'a>;

pub type Morsels<'a> = Box<dyn Iterator<Item = Result<Morsel<'a>>> + Send + 'a>;

#[derive(Clone, Serialize, Deserialize)]
pub enum InputFormat {
    Csv(CsvOptions),
    /// One row for each item of an array, or for each value of a file that has no enclosing array.
    Json,
    Parquet,
    /// One string for each line, empty ones too, without its ending.
    Lines,
}

impl InputFormat {
    /// See [`OutputFormat::of`].
    pub fn of(path: &Path) -> Self {
        match OutputFormat::of(path) {
            OutputFormat::Csv(_) => Self::Csv(CsvOptions::default()),
            OutputFormat::Json => Self::Json,
            OutputFormat::Parquet => Self::Parquet,
        }
    }
}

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

    /// Whether it could hold for a value between two others, or with `may_be_nan` for that.
    fn may_hold(&self, bounds: [&Value; 2], may_be_nan: bool) -> bool;
}

#[derive(Serialize, Deserialize)]
pub struct Files {
    pub source: Source,
    pub format: InputFormat,
    pub survey: CsvSurvey,
    #[serde(skip)]
    layout: OnceLock<Option<(Shape, usize)>>,
    #[serde(skip)]
    stamps: Vec<Option<Stamp>>,
}

/// A file's number, its length and the time of its last change.
type Stamp = (u64, u64, Option<SystemTime>);

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.modified().ok()))
}

impl Files {
    pub fn new(source: Source, format: InputFormat) -> Self {
        let stamps = source.paths().iter().map(|path| stamp(path)).collect();
        Self { source, format, survey: CsvSurvey::default(), layout: OnceLock::new(), stamps }
    }

    /// One pass over the rows. If [`Self::guesses_types`], [`Self::conclude`] must follow it.
    pub fn morsels<'a>(&'a self, context: &'a Context, pushdown: Pushdown<'a>) -> Morsels<'a> {
        let Self { source, survey, .. } = self;
        let inputs = || source.inputs(context);
        match &self.format {
            InputFormat::Csv(options) => {
                survey.start_pass();
                of_each(inputs(), move |path, input| {
                    csv::morsels(survey, options, pushdown.fields, path, input)
                })
            }
            InputFormat::Json => {
                of_each(inputs(), |_, input| json::morsels(input, source.lines.is_some()))
            }
            InputFormat::Lines => of_each(inputs(), |_, input| Ok(lines::morsels(input))),
            InputFormat::Parquet => {
                let stage = std::sync::Arc::new(context.progress().stage(Some(source.bytes())));
                let morsels = (4 * context.threads()).div_ceil(source.paths().len());
                of_each(source.checked_paths().map(|path| Ok((path?, ()))), move |path, ()| {
                    parquet::ParquetFile::open(path)?.morsels(pushdown, morsels, stage.clone())
                })
            }
        }
    }

    /// Whether the rows of a pass are right only if the rest of the files bear them out.
    pub fn guesses_types(&self) -> bool {
        matches!(self.format, InputFormat::Csv(_))
    }

    /// Ends a whole pass, and tells whether its rows stand. If not, the next pass knows better.
    pub fn conclude(&self, context: &Context) -> Result<bool> {
        let InputFormat::Csv(options) = &self.format else { return Ok(true) };
        self.survey.conclude(context, options).map_err(|error| error.within(&self.source))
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

    /// The names that every row has and the number of rows, if the files state them.
    pub fn layout(&self) -> Result<Option<(Shape, usize)>> {
        if !matches!(self.format, InputFormat::Parquet) {
            return Ok(None);
        } else if let Some(known) = self.layout.get() {
            return Ok(known.clone());
        }
        let (mut names, mut rows) = (None, 0);
        for path in self.source.checked_paths() {
            let path = path?;
            if crate::input::is_gzip(path) {
                return Ok(None);
            }
            let file =
                parquet::ParquetFile::open(path).map_err(|error| error.within(path.display()))?;
            rows += file.rows();
            if *names.get_or_insert_with(|| file.names.clone()) != file.names {
                return Ok(None);
            }
        }
        Ok(self.layout.get_or_init(|| names.map(|names| (names, rows))).clone())
    }

    /// Fails if a file is not as it was when these were named.
    pub fn check_unchanged(&self) -> Result<()> {
        let mut files = self.source.paths().iter().zip(&self.stamps);
        let Some((path, _)) = files.find(|&(path, then)| stamp(path) != *then) else {
            return Ok(());
        };
        Err(Error::new(format!(
            "the file {:?} has changed since `read` opened it",
            path.display().to_string()
        ))
        .with_help("call `read` again; `to_table` keeps rows as they are"))
    }

    /// Where a file may be cut between readers that know nothing of each other.
    pub fn cuts(&self) -> Cuts {
        match self.format {
            InputFormat::Lines => Cuts::AtLines,
            InputFormat::Json => Cuts::AtLinesOfJson,
            InputFormat::Csv(_) | InputFormat::Parquet => Cuts::Nowhere,
        }
    }
}

/// The morsels of one file after another. Each error names its file.
fn of_each<'a, T>(
    files: impl Iterator<Item = Result<(&'a Path, T)>> + Send + 'a,
    open: impl Fn(&'a Path, T) -> Result<Morsels<'a>> + Send + 'a,
) -> Morsels<'a> {
    let of_file = move |file: Result<(&'a Path, T)>| -> Result<Morsels<'a>> {
        let (path, file) = file?;
        let locate = |error: Error| error.within(path.display());
        let located = move |morsel: Result<Morsel<'a>>| -> Result<Morsel<'a>> {
            Ok(Box::new(morsel.map_err(locate)?.map(move |rows| rows.map_err(locate))))
        };
        Ok(Box::new(open(path, file).map_err(locate)?.map(located)))
    };
    let all = files.flat_map(move |file| {
        of_file(file).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
    });
    let mut has_failed = false;
    Box::new(all.take_while(move |morsel| !std::mem::replace(&mut has_failed, morsel.is_err())))
}

/// A morsel whose rows are all decoded at once.
pub(crate) fn morsel<'a>(decode: impl FnOnce() -> Result<Vec<Column>> + Send + 'a) -> Morsel<'a> {
    Box::new(std::iter::once_with(decode).flat_map(|decoded| match decoded {
        Ok(columns) => Vec::from_iter(columns.into_iter().map(Ok)),
        Err(error) => vec![Err(error)],
    }))
}
