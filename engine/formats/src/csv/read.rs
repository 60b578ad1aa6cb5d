//! Reads with the types that the start of a file suggests, and again if the rest disagrees.

use std::path::Path;

use indexmap::IndexMap;
use rhaisin_context::Context;
use rhaisin_value::{Result, Text, counted};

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
    let (mut findings, mut strays) = (Findings::default(), IndexMap::new());
    loop {
        let mut pass =
            Pass { context, options, findings, strays, used: Vec::new(), notices: Vec::new() };
        source.each(context, |path, input| pass.read(path, input, sink))?;
        (findings, strays) = (pass.findings, pass.strays);
        if pass.used.iter().all(|(name, plan)| findings.plan(name, options) == *plan) {
            findings.check(options).map_err(|error| error.within(source))?;
            let is_found_text = |name: &Text| {
                matches!(findings.plan(name, options), Plan::Found(ColumnType::Text, _))
            };
            let strays = strays
                .iter()
                .filter(|(name, _)| is_found_text(name))
                .filter_map(|(name, strays)| strays.notice(name));
            pass.notices.into_iter().chain(strays).for_each(|notice| context.notice(&notice));
            return Ok(());
        }
        sink.clear();
    }
}

struct Pass<'a> {
    context: &'a Context,
    options: &'a CsvOptions,
    findings: Findings,
    strays: IndexMap<Text, Strays>,
    used: Vec<(Text, Plan)>,
    notices: Vec<String>,
}

impl Pass<'_> {
    fn read(&mut self, path: &Path, input: Input, sink: &mut dyn Sink) -> Result<()> {
        let Self { context, options, .. } = *self;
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
        let notices = self.notices(&layout, &plans, empty_rows);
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

    fn notices(&self, layout: &Layout, plans: &[Plan], empty_rows: usize) -> Vec<String> {
        let mut notices = layout.notices.clone();
        if empty_rows > 0 {
            notices.push(format!("passed over {}", counted(empty_rows, "empty row")));
        }
        // Between commas, a quoted "1,5" may as well be a list.
        let guessed = layout.delimiter == b',' && self.options.decimal.is_none();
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
