//! Reads with the types that the start of a file suggests, and again if the rest disagrees.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rhaisin_value::{Result, Text, Type, counted};
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::non_numeric::NonNumericCells;
use super::rows::{Marks, Parsed, Task, parse};
use super::types::{Findings, Plan};
use crate::chunks::{Chunk, Chunks, line_ends};
use crate::files::morsel;
use crate::table::{Totals, empty_rows_note, missing_note};
use crate::{Decimal, Input, Morsels, ReadOptions};

/// Enough rows for several whole blocks.
const CHUNK_BYTES: usize = 1 << 20;

/// The first plans for a file are made of so many rows.
const SAMPLED_ROWS: usize = 4096;

/// What has been learnt of some files, and how the last pass read them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    findings: Findings,
    non_numeric: IndexMap<Text, NonNumericCells>,
    /// Set once a column that is read has proved to depend on the others.
    reads_all: bool,
    has_left_out_columns: bool,
    /// The most cells of any ragged row.
    width: usize,
    files: Vec<FileRead>,
}

/// How a pass read one file.
#[derive(Clone, Default, Serialize, Deserialize)]
struct FileRead {
    path: String,
    /// Whether the pass had only a later part of the file.
    continues: bool,
    /// How many lines it has read, if a later part is left.
    lines: usize,
    plans: Vec<(Text, Plan)>,
    width: usize,
    notes: Vec<String>,
    empty_rows: usize,
    blank_lines: usize,
    marks: IndexMap<Text, Marks>,
    totals: Totals,
}

/// `usual` is the delimiter that the file's name suggests.
pub(crate) fn morsels<'a>(
    survey: &'a Mutex<Survey>,
    options: &'a ReadOptions,
    fields: Option<&[Text]>,
    path: &str,
    usual: Option<u8>,
    mut input: Input,
) -> Result<Morsels<'a>> {
    input.sample_lines(3)?;
    let width = survey.lock().width;
    let Some(layout) = Layout::of(&input, options, usual, width)? else {
        return Ok(Box::new(std::iter::empty()));
    };
    let (first_line, dialect) = (input.line_at(layout.start), layout.dialect.clone());
    let [continues, goes_on] = input.is_cut();
    let chunks =
        Chunks::new(input.text_from(layout.start), first_line, move |bytes| dialect.scan(bytes));
    let chunks = chunks.with_size(CHUNK_BYTES);
    let mut chunks = chunks.map(move |c| c.map(|c| Chunk { is_last: c.is_last && !goes_on, ..c }));
    let first = chunks.next().transpose()?;
    let (file, tasks) = survey.lock().start_file(path, &layout, options, fields, first.as_ref())?;
    if let Some(read) = survey.lock().files.get_mut(file) {
        (read.continues, read.lines) = (continues, first_line - 1);
    }
    let shared = Arc::new((layout, tasks));
    Ok(Box::new(first.map(Ok).into_iter().chain(chunks).map(move |chunk| {
        let (chunk, shared) = (chunk?, shared.clone());
        Ok(morsel(move || {
            let (layout, tasks) = &*shared;
            let parsed = parse(&chunk, layout, tasks, options, usize::MAX)?;
            let totals = Totals::of(&parsed.rows, chunk.is_last);
            let lines = if goes_on { line_ends(&chunk.bytes) } else { 0 };
            let survey = &mut *survey.lock();
            survey.files[file].lines += lines;
            survey.learn(file, layout, &parsed);
            survey.files[file].add(layout, &parsed, totals);
            Ok(parsed.rows)
        }))
    })))
}

impl Survey {
    pub(crate) fn start_pass(&mut self) {
        self.files.clear();
    }

    /// The names in the headers, which files without rows have too.
    pub(crate) fn names(&self) -> impl Iterator<Item = &Text> {
        self.findings.columns.keys()
    }

    /// Takes in a pass over the files that follow.
    pub(crate) fn add_later(&mut self, mut later: Self) {
        let continues = later.files.first().is_some_and(|first| first.continues);
        let before = self.files.len();
        let (files, lines) = match self.files.last_mut().filter(|_| continues) {
            Some(last) => (before - 1, last.append(later.files.remove(0))),
            None => (before, 0),
        };
        if !later.findings.columns.is_empty() {
            self.findings.is_comma_separated = later.findings.is_comma_separated;
        }
        for (name, evidence) in later.findings.columns {
            self.findings.columns.entry(name).or_default().merge(evidence);
        }
        for (name, cells) in later.non_numeric {
            self.non_numeric.entry(name).or_default().merge(&cells.after_lines(lines), files, None);
        }
        self.reads_all |= later.reads_all;
        self.has_left_out_columns |= later.has_left_out_columns;
        self.width = self.width.max(later.width);
        self.files.extend(later.files);
    }

    /// The notes of a pass, or `None` if its rows do not stand.
    pub(crate) fn conclude(&mut self, options: &ReadOptions) -> Result<Option<Vec<String>>> {
        let (files, findings) = (std::mem::take(&mut self.files), &self.findings);
        let mut plans = files.iter().flat_map(|file| &file.plans);
        let needs_all =
            std::mem::take(&mut self.has_left_out_columns) && findings.has_open_column();
        self.reads_all |= needs_all;
        if needs_all
            || files.iter().any(|file| file.width < self.width)
            || plans.any(|(name, plan)| findings.plan(name, options) != *plan)
        {
            return Ok(None);
        }
        findings.check(options)?;
        let is_text =
            |name: &Text| matches!(findings.plan(name, options), Plan::Found(Type::Text, _));
        let of_columns = self.non_numeric.iter().filter(|(name, _)| is_text(name)).filter_map(
            |(name, cells)| {
                cells.note(name).or_else(|| {
                    Some(format!("{}: {}", files.first()?.path, findings.conflict(name)?))
                })
            },
        );
        Ok(Some(files.iter().flat_map(|file| file.notes(options)).chain(of_columns).collect()))
    }

    /// Gives the file's number, and a task for each column that is to be read.
    fn start_file(
        &mut self,
        path: &str,
        layout: &Layout,
        options: &ReadOptions,
        fields: Option<&[Text]>,
        first: Option<&Chunk>,
    ) -> Result<(usize, Vec<Option<Task>>)> {
        let (number, known) = (self.files.len(), self.findings.columns.len());
        let (path, notes, width) = (path.to_owned(), layout.notes.clone(), layout.names.len());
        self.files.push(FileRead { path, notes, width, ..FileRead::default() });
        self.findings.is_comma_separated = layout.dialect.delimiter == b',';
        let mut tasks = Vec::new();
        for (name, &is_unnamed) in layout.names.names().zip(&layout.unnamed) {
            self.findings.columns.entry(name.clone()).or_default();
            // Whether a column without a name is there at all depends on its cells.
            let is_read =
                self.reads_all || is_unnamed || fields.is_none_or(|all| all.contains(name));
            self.has_left_out_columns |= !is_read;
            tasks.push(is_read.then_some(Task { plan: Plan::Empty, is_undecided: false }));
        }
        if let Some(first) = first.filter(|_| self.findings.columns.len() > known) {
            self.learn(number, layout, &parse(first, layout, &tasks, options, SAMPLED_ROWS)?);
        }
        // Between commas, a quoted "1,5" may as well be a list.
        let (file, is_guess) = (
            &mut self.files[number],
            self.findings.is_comma_separated && options.decimal.is_none(),
        );
        for (name, task) in layout.names.names().zip(&mut tasks) {
            let Some(task) = task else { continue };
            *task = Task {
                plan: self.findings.plan(name, options),
                is_undecided: self.findings.is_undecided(name),
            };
            file.plans.push((name.clone(), task.plan));
            if is_guess && task.plan == Plan::Found(Type::Float, Decimal::Comma) {
                file.notes.push(format!(
                    "read the column {:?} as numbers with a decimal comma; `types` can keep it text",
                    name.as_str()
                ));
            }
        }
        Ok((number, tasks))
    }

    fn learn(&mut self, file: usize, layout: &Layout, parsed: &Parsed) {
        self.width = self.width.max(parsed.found.width);
        for (name, seen) in layout.names.names().zip(&parsed.columns) {
            self.findings.columns.entry(name.clone()).or_default().merge(seen.evidence);
            let cells = self.non_numeric.entry(name.clone()).or_default();
            cells.merge(&seen.non_numeric, file, Some(&self.files[file].path));
        }
    }
}

impl FileRead {
    /// Takes in the next part of its file, and tells how many lines lie before that.
    fn append(&mut self, later: Self) -> usize {
        fn add_new<T: PartialEq>(all: &mut Vec<T>, more: Vec<T>) {
            all.extend(Vec::from_iter(more.into_iter().filter(|item| !all.contains(item))));
        }
        add_new(&mut self.plans, later.plans);
        add_new(&mut self.notes, later.notes);
        self.width = self.width.min(later.width);
        self.empty_rows += later.empty_rows;
        self.blank_lines += later.blank_lines;
        self.totals.merge(later.totals);
        later.marks.iter().for_each(|(name, marks)| self.add_marks(name, marks));
        self.lines += later.lines;
        self.lines - later.lines
    }

    fn add_marks(&mut self, name: &Text, more: &Marks) {
        self.marks.entry(name.clone()).or_insert(Marks { count: 0, ..more.clone() }).count +=
            more.count;
    }

    fn add(&mut self, layout: &Layout, Parsed { columns, found, .. }: &Parsed, totals: Totals) {
        self.empty_rows += found.empty_rows;
        self.blank_lines += found.blank_lines;
        self.notes.extend(found.footer.clone());
        self.totals.merge(totals);
        for (name, seen) in
            layout.names.names().zip(columns).filter(|(_, seen)| seen.marks.count > 0)
        {
            self.add_marks(name, &seen.marks);
        }
    }

    fn notes(&self, options: &ReadOptions) -> Vec<String> {
        let blank = (self.blank_lines > 0).then(|| {
            format!(
                "read {} as (), as there is one column",
                counted(self.blank_lines, "blank line")
            )
        });
        let marks = self.plans.iter().filter_map(|(name, _)| {
            self.marks
                .get(name)
                .map(|marks| missing_note(name, marks.count, &marks.example, options.interprets))
        });
        let totals = self.totals.note().filter(|_| options.footer != Some(0));
        let all = self
            .notes
            .iter()
            .cloned()
            .chain(empty_rows_note(self.empty_rows))
            .chain(blank)
            .chain(marks)
            .chain(totals);
        all.map(|note| format!("{}: {note}", self.path)).collect()
    }
}
