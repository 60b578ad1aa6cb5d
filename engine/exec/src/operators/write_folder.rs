//! Writing a folder. Each share of the rows is surveyed, the files of all are planned together, and
//! then each share writes its own. On one machine there is one share.

use std::ops::Range;
use std::path::PathBuf;

use rhaisin_formats::{Destination, Outline, Staging, partition_folders};
use rhaisin_store::{Run, Scratch};
use rhaisin_value::{Column, Error, Projection, Result, Value, compare_keys, thousands};
use serde::{Deserialize, Serialize};

use super::FileSink;

/// More folders are far more likely a slip than a layout.
const MAX_PARTITIONS: usize = 10_000;

/// What one share of the rows holds.
#[derive(Default, Serialize, Deserialize)]
pub struct ShareSurvey {
    /// The values that name a folder, with the rows that have them.
    partitions: Vec<(Vec<Value>, Range<usize>)>,
    outline: Outline,
}

/// The files of one share, each with its rows.
pub type PartFiles = Vec<(PathBuf, Range<usize>)>;

impl FileSink {
    pub(super) fn write_folder(&self, scratch: &Scratch, rows: &Run) -> Result<Option<String>> {
        let staging = Staging::create(&self.path, true)?;
        let (sink, files) = self.plan_parts(vec![self.survey(scratch, rows)?])?;
        let note = sink.write_parts(scratch, rows, &staging.destination, &files[0])?;
        staging.commit(files[0].iter().map(|(path, _)| path)).map(|()| note)
    }

    pub fn survey(&self, scratch: &Scratch, rows: &Run) -> Result<ShareSurvey> {
        let partitions = self.partitions(rows)?;
        let outline = Outline::of(scratch.context(), &|| self.columns(rows), &self.writer)?;
        Ok(ShareSurvey { partitions, outline })
    }

    /// Gives the sink that all shares are to use, and the files of each.
    pub fn plan_parts(&self, surveys: Vec<ShareSurvey>) -> Result<(Self, Vec<PartFiles>)> {
        let (ending, mut files) =
            (self.writer.format.name(), vec![PartFiles::new(); surveys.len()]);
        let (partitions, outlines): (Vec<_>, Vec<_>) =
            surveys.into_iter().map(|s| (s.partitions, s.outline)).unzip();
        let parts = partitions
            .iter()
            .enumerate()
            .flat_map(|(share, own)| own.iter().map(move |part| (share, part)));
        let parts = Vec::from_iter(parts);
        if parts.is_empty() {
            files[0].push((format!("part-0.{ending}").into(), 0..0));
            return Ok((self.clone(), files));
        }
        let are_same =
            |a: &[Value], b: &[Value]| a.iter().zip(b).all(|(a, b)| compare_keys(a, b).is_eq());
        let folders = Vec::from_iter(parts.chunk_by(|(_, a), (_, b)| are_same(&a.0, &b.0)));
        check_count(folders.len())?;
        let keys = Vec::from_iter(folders.iter().map(|parts| parts[0].1.0.clone()));
        for (folder, parts) in partition_folders(&self.partition_by, &keys)?.iter().zip(folders) {
            // Readers take the files in the order of their names.
            let digits = (parts.len() - 1).to_string().len();
            for (number, (share, (_, rows))) in parts.iter().enumerate() {
                files[*share]
                    .push((folder.join(format!("part-{number:0digits$}.{ending}")), rows.clone()));
            }
        }
        let writer = self.writer.settled(outlines)?;
        Ok((Self { writer, ..self.clone() }, files))
    }

    /// Gives a note if there is one.
    pub fn write_parts(
        &self,
        scratch: &Scratch,
        rows: &Run,
        destination: &Destination,
        files: &PartFiles,
    ) -> Result<Option<String>> {
        let context = scratch.context();
        let write = |(path, own): &(PathBuf, Range<usize>)| {
            let (own, mut file) =
                (Run::new(scratch.slice(rows, own.clone())?), destination.create(path)?);
            let note = self.writer.write(context, &|| self.columns(&own), &mut file)?;
            file.commit().map(|()| note)
        };
        match &files[..] {
            // Outside a task, its writer has every core.
            [only] => write(only),
            _ => Ok(context.run(files, write)?.into_iter().flatten().next()),
        }
    }

    /// The rows without the columns that name the folders.
    fn columns<'a>(&'a self, rows: &Run) -> Box<dyn Iterator<Item = Result<Column>> + Send + 'a> {
        let others = |rows: Range<usize>, all: Vec<_>| {
            let others = all.into_iter().filter(|(name, _)| !self.partition_by.contains(name));
            Ok(Column::from_named(others, rows.len()))
        };
        Box::new(rows.batches().map(move |batch| match &self.partition_by[..] {
            [] => Ok(self.rows_of(batch?)),
            _ => batch?.values.by_shape(others),
        }))
    }

    fn partitions(&self, rows: &Run) -> Result<Vec<(Vec<Value>, Range<usize>)>> {
        if self.partition_by.is_empty() {
            return Ok(Vec::from_iter((!rows.is_empty()).then(|| (Vec::new(), 0..rows.len()))));
        }
        let (mut found, mut position) = (Vec::<(Vec<Value>, Range<usize>)>::new(), 0);
        for block in rows.blocks() {
            let columns = block
                .load(Projection::only(Some(&self.partition_by)))?
                .values
                .fields(&self.partition_by)?;
            for row in 0..block.rows() {
                let is_same =
                    |(column, value): (&Column, &Value)| column.compare_to(row, value).is_eq();
                match found.last_mut().filter(|(last, _)| columns.iter().zip(last).all(is_same)) {
                    Some((_, rows)) => rows.end += 1,
                    None => found.push((
                        columns.iter().map(|column| column.get(row)).collect(),
                        position..position + 1,
                    )),
                }
                position += 1;
            }
            check_count(found.len())?;
        }
        Ok(found)
    }
}

fn check_count(folders: usize) -> Result<()> {
    let refuse = || {
        Error::new(format!(
            "`partition_by` would make more than {} folders",
            thousands(MAX_PARTITIONS)
        ))
    };
    (folders <= MAX_PARTITIONS).then_some(()).ok_or_else(refuse)
}
