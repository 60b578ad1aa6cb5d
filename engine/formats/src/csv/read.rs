//! Reads with the types that the start of a file suggests, and again if the rest disagrees.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rhaisin_context::Context;
use rhaisin_value::{Result, Text, counted};
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::non_numeric::NonNumericCells;
use super::rows::{Parsed, parse};
use super::types::{Findings, Plan};
use super::{ColumnType, CsvOptions, Decimal};
use crate::Morsels;
use crate::chunks::{Chunk, Chunks, line_ends};
use crate::files::morsel;
use crate::input::Input;

/// Enough rows for several whole blocks.
const CHUNK_BYTES: usize = 1 << 20;

/// What has been learnt of some files, and how the last pass read them.
#[derive(Default, Serialize, Deserialize)]
pub struct CsvSurvey(Mutex<Survey>);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Survey {
    findings: Findings,
    non_numeric: IndexMap<Text, NonNumericCells>,
    /// Set once a column that is read has proved to depend on the others.
    reads_all: bool,
    has_left_out_columns: bool,
    files: Vec<FileRead>,
    corrections: usize,
}

/// How a pass read one file.
#[derive(Clone, Serialize, Deserialize)]
struct FileRead {
    path: String,
    plans: Vec<(Text, Plan)>,
    notices: Vec<String>,
    empty_rows: usize,
}

pub(crate) fn morsels<'a>(
    survey: &'a CsvSurvey,
    options: &'a CsvOptions,
    fields: Option<&[Text]>,
    path: &Path,
    input: Input,
) -> Result<Morsels<'a>> {
    let Some(layout) = Layout::of(&input, options)? else {
        return Ok(Box::new(std::iter::empty()));
    };
    let first_line = line_ends(&input.sample[..layout.start]) + 1;
    let chunks = Chunks::new(input.text_from(layout.start), first_line, Some(layout.delimiter));
    let mut chunks = chunks.with_size(CHUNK_BYTES);
    let first = chunks.next().transpose()?;
    let (file, plans) =
        survey.0.lock().start_file(path, &layout, options, fields, first.as_ref())?;
    let shared = Arc::new((layout, plans));
    Ok(Box::new(first.map(Ok).into_iter().chain(chunks).map(move |chunk| {
        let (chunk, shared) = (chunk?, shared.clone());
        Ok(morsel(move || {
            let (layout, plans) = &*shared;
            let parsed = parse(&chunk, layout, plans, options, usize::MAX)?;
            let survey = &mut *survey.0.lock();
            survey.learn(file, layout, &parsed);
            survey.files[file].empty_rows += parsed.empty_rows;
            Ok(parsed.rows)
        }))
    })))
}

impl CsvSurvey {
    pub(crate) fn start_pass(&self) {
        self.0.lock().files.clear();
    }

    /// How many passes have proved wrong.
    pub fn corrections(&self) -> usize {
        self.0.lock().corrections
    }

    /// The names in the headers, which files without rows have too.
    pub fn names(&self) -> Vec<Text> {
        self.0.lock().findings.columns.keys().cloned().collect()
    }

    /// Takes in a pass over the files that follow.
    pub fn add_later(&self, later: Self) {
        let (survey, later) = (&mut *self.0.lock(), later.0.into_inner());
        if !later.findings.columns.is_empty() {
            survey.findings.is_comma_separated = later.findings.is_comma_separated;
        }
        for (name, evidence) in later.findings.columns {
            survey.findings.columns.entry(name).or_default().merge(evidence);
        }
        for (name, cells) in later.non_numeric {
            survey.non_numeric.entry(name).or_default().merge(&cells, survey.files.len(), None);
        }
        survey.reads_all |= later.reads_all;
        survey.has_left_out_columns |= later.has_left_out_columns;
        survey.files.extend(later.files);
    }

    pub(crate) fn conclude(&self, context: &Context, options: &CsvOptions) -> Result<bool> {
        let survey = &mut *self.0.lock();
        let (files, findings) = (std::mem::take(&mut survey.files), &survey.findings);
        let mut plans = files.iter().flat_map(|file| &file.plans);
        let needs_all =
            std::mem::take(&mut survey.has_left_out_columns) && findings.has_open_column();
        if needs_all || plans.any(|(name, plan)| findings.plan(name, options) != *plan) {
            survey.reads_all |= needs_all;
            survey.corrections += 1;
            return Ok(false);
        }
        findings.check(options)?;
        for FileRead { path, notices, empty_rows, .. } in files {
            let empty = (empty_rows > 0)
                .then(|| format!("passed over {}", counted(empty_rows, "empty row")));
            notices
                .iter()
                .chain(&empty)
                .for_each(|notice| context.notice(&format!("{path}: {notice}")));
        }
        for (name, cells) in &survey.non_numeric {
            if matches!(findings.plan(name, options), Plan::Found(ColumnType::Text, _)) {
                cells.notice(name).inspect(|notice| context.notice(notice));
            }
        }
        Ok(true)
    }
}

impl Clone for CsvSurvey {
    fn clone(&self) -> Self {
        Self(self.0.lock().clone().into())
    }
}

/// The first plans for a file are made of so many rows.
const SAMPLED_ROWS: usize = 4096;

impl Survey {
    /// Gives the file's number, and a plan for each column that is to be read.
    fn start_file(
        &mut self,
        path: &Path,
        layout: &Layout,
        options: &CsvOptions,
        fields: Option<&[Text]>,
        first: Option<&Chunk>,
    ) -> Result<(usize, Vec<Option<Plan>>)> {
        let (number, known) = (self.files.len(), self.findings.columns.len());
        let (path, notices) = (path.display().to_string(), layout.notices.clone());
        self.files.push(FileRead { path, plans: Vec::new(), notices, empty_rows: 0 });
        self.findings.is_comma_separated = layout.delimiter == b',';
        let mut plans = Vec::new();
        for (name, &is_unnamed) in layout.names.names().zip(&layout.unnamed) {
            self.findings.columns.entry(name.clone()).or_default();
            // Whether a column without a name is there at all depends on its cells.
            let is_read =
                self.reads_all || is_unnamed || fields.is_none_or(|all| all.contains(name));
            self.has_left_out_columns |= !is_read;
            plans.push(is_read.then_some(Plan::Empty));
        }
        if let Some(first) = first.filter(|_| self.findings.columns.len() > known) {
            self.learn(number, layout, &parse(first, layout, &plans, options, SAMPLED_ROWS)?);
        }
        // Between commas, a quoted "1,5" may as well be a list.
        let (file, is_guess) =
            (&mut self.files[number], layout.delimiter == b',' && options.decimal.is_none());
        for (name, plan) in layout.names.names().zip(&mut plans) {
            let Some(plan) = plan else { continue };
            *plan = self.findings.plan(name, options);
            file.plans.push((name.clone(), *plan));
            if is_guess && *plan == Plan::Found(ColumnType::Float, Decimal::Comma) {
                file.notices.push(format!(
                    "read the column {:?} as numbers with a decimal comma; `types` can keep it text",
                    name.as_str()
                ));
            }
        }
        Ok((number, plans))
    }

    fn learn(&mut self, file: usize, layout: &Layout, parsed: &Parsed) {
        for (index, name) in layout.names.names().enumerate() {
            self.findings.columns.entry(name.clone()).or_default().merge(parsed.evidence[index]);
            let cells = self.non_numeric.entry(name.clone()).or_default();
            cells.merge(&parsed.non_numeric[index], file, Some(&self.files[file].path));
        }
    }
}
