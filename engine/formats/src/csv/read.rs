//! Reads with the types that the start of a file suggests, and again if the rest disagrees.

use std::path::Path;

use indexmap::IndexMap;
use rhaisin_context::Context;
use rhaisin_value::{Result, Text, counted};
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::rows::{Parsed, parse};
use super::strays::Strays;
use super::types::{Findings, Plan};
use super::{ColumnType, CsvOptions, Decimal};
use crate::chunks::{Chunks, line_ends};
use crate::input::Input;
use crate::{Restartable, Sink, Source};

pub fn read_csv(
    context: &Context,
    source: &Source,
    options: &CsvOptions,
    sink: &mut dyn Restartable,
) -> Result<()> {
    let mut survey = CsvSurvey::default();
    loop {
        survey.read(context, source, options, sink)?;
        if survey.conclude(context, source, options)? {
            return Ok(());
        }
        sink.clear();
    }
}

/// What has been learnt of some files, and how the last pass read them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CsvSurvey {
    findings: Findings,
    strays: IndexMap<Text, Strays>,
    used: Vec<(Text, Plan)>,
    notices: Vec<String>,
}

impl CsvSurvey {
    /// One pass, with the types that are known so far.
    pub fn read(
        &mut self,
        context: &Context,
        source: &Source,
        options: &CsvOptions,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        source.each(context, |path, input| self.read_file(context, options, path, input, sink))
    }

    /// Takes in a pass over the files that follow.
    pub fn add_later(&mut self, later: Self) {
        if !later.findings.columns.is_empty() {
            self.findings.is_comma_separated = later.findings.is_comma_separated;
        }
        for (name, evidence) in later.findings.columns {
            self.findings.columns.entry(name).or_default().merge(evidence);
        }
        for (name, strays) in later.strays {
            self.strays.entry(name).or_default().add_later(strays);
        }
        self.used.extend(later.used);
        self.notices.extend(later.notices);
    }

    /// Ends a pass over all files, and tells whether its rows stand. If not, the next pass knows better.
    pub fn conclude(
        &mut self,
        context: &Context,
        source: &Source,
        options: &CsvOptions,
    ) -> Result<bool> {
        let Self { findings, strays, used, notices } = std::mem::take(self);
        if used.iter().any(|(name, plan)| findings.plan(name, options) != *plan) {
            (self.findings, self.strays) = (findings, strays);
            return Ok(false);
        }
        findings.check(options).map_err(|error| error.within(source))?;
        let is_found_text =
            |name: &Text| matches!(findings.plan(name, options), Plan::Found(ColumnType::Text, _));
        let strays = strays
            .iter()
            .filter(|(name, _)| is_found_text(name))
            .filter_map(|(name, strays)| strays.notice(name));
        notices.into_iter().chain(strays).for_each(|notice| context.notice(&notice));
        Ok(true)
    }

    fn read_file(
        &mut self,
        context: &Context,
        options: &CsvOptions,
        path: &Path,
        input: Input,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let Some(layout) = Layout::of(&input, options)? else { return Ok(()) };
        self.findings.is_comma_separated = layout.delimiter == b',';
        for name in layout.names.names() {
            self.findings.columns.entry(name.clone()).or_default();
        }
        let first_line = line_ends(&input.sample[..layout.start]) + 1;
        let mut chunks =
            Chunks::new(input.text_from(layout.start), first_line, Some(layout.delimiter));
        let first = chunks.next().transpose()?;
        if let Some(first) = &first {
            let undecided = vec![Plan::Empty; layout.names.len()];
            self.learn(path, &layout, &parse(first, &layout, &undecided, options)?);
        }

        let plans: Vec<_> = layout.names.names().map(|n| self.findings.plan(n, options)).collect();
        let mut empty_rows = 0;
        context.stream(
            first.map(Ok).into_iter().chain(chunks),
            |chunk| parse(chunk, &layout, &plans, options),
            |parsed| {
                self.learn(path, &layout, &parsed);
                empty_rows += parsed.empty_rows;
                parsed.rows.into_iter().try_for_each(|rows| sink.push(rows))
            },
        )?;
        let notices = Self::notices(options, &layout, &plans, empty_rows);
        self.notices.extend(notices.iter().map(|notice| format!("{}: {notice}", path.display())));
        self.used.extend(layout.names.names().cloned().zip(plans));
        Ok(())
    }

    fn learn(&mut self, path: &Path, layout: &Layout, parsed: &Parsed) {
        for (index, name) in layout.names.names().enumerate() {
            self.findings.columns.entry(name.clone()).or_default().merge(parsed.evidence[index]);
            self.strays.entry(name.clone()).or_default().merge(&parsed.strays[index], path);
        }
    }

    fn notices(
        options: &CsvOptions,
        layout: &Layout,
        plans: &[Plan],
        empty_rows: usize,
    ) -> Vec<String> {
        let mut notices = layout.notices.clone();
        if empty_rows > 0 {
            notices.push(format!("passed over {}", counted(empty_rows, "empty row")));
        }
        // Between commas, a quoted "1,5" may as well be a list.
        let guessed = layout.delimiter == b',' && options.decimal.is_none();
        for (name, plan) in layout.names.names().zip(plans) {
            if guessed && *plan == Plan::Found(ColumnType::Float, Decimal::Comma) {
                notices.push(format!(
                    "read the column {:?} as numbers with a decimal comma; `types` can keep it text",
                    name.as_str()
                ));
            }
        }
        notices
    }
}
