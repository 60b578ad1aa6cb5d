//! Files as a run of numbered rows, read here or by the executors.

use rhaisin_formats::{
    CsvOptions, CsvSurvey, Cuts, Restartable, Sink, Source, read_csv, read_json, read_lines,
    read_parquet,
};
use rhaisin_table::cluster::{Cluster, Desk, Task};
use rhaisin_table::{Run, RunBuilder, Scratch};
use rhaisin_value::{Column, Result};
use serde::{Deserialize, Serialize};

use super::check_seen;

/// Rows take about this many times the room of their file.
const GROWTH: usize = 2;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Reader {
    Csv(CsvOptions),
    Json,
    Parquet,
    Lines,
}

impl Reader {
    pub(crate) fn load(&self, scratch: &Scratch, source: &Source) -> Result<Run> {
        if let Some(cluster) = scratch.cluster() {
            return self.load_on(&cluster, scratch, source);
        }
        let (context, mut loader) = (scratch.context(), Loader::new(scratch));
        match self {
            Self::Csv(options) => read_csv(context, source, options, &mut loader),
            Self::Json => read_json(context, source, &mut loader),
            Self::Parquet => read_parquet(context, source, &mut loader),
            Self::Lines => read_lines(context, source, &mut loader),
        }?;
        loader.rows.finish()
    }

    fn load_on(&self, cluster: &Cluster, scratch: &Scratch, source: &Source) -> Result<Run> {
        let cuts = match self {
            Self::Lines => Cuts::AtLines,
            Self::Json => Cuts::AtLinesOfJson,
            Self::Csv(_) | Self::Parquet => Cuts::Nowhere,
        };
        let shares = source.shares(cluster.tasks_for(GROWTH * source.bytes())?, cuts)?;
        let mut survey = CsvSurvey::default();
        loop {
            let task = |source| {
                (ReadShare { reader: self.clone(), source, survey: survey.clone() }, Vec::new())
            };
            let (done, outcome) = cluster.attempt(&[], shares.iter().cloned().map(task), false)?;
            if let Err(error) = outcome {
                // Only a reader of the whole file can tell on which line the fault is.
                cluster.run(&[], shares[done.len() - 1].uncut().map(task))?;
                return Err(error);
            }
            let mut blocks = Vec::new();
            survey = CsvSurvey::default();
            for done in done {
                survey.add_later(done.answer);
                blocks.extend(done.outputs.concat());
            }
            if let Self::Csv(options) = self
                && !survey.conclude(scratch.context(), source, options)?
            {
                continue;
            }
            return if shares.len() == 1 {
                Ok(Run::new(blocks))
            } else {
                cluster.number(&blocks, false)
            };
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct ReadShare {
    reader: Reader,
    source: Source,
    /// What is known of all shares, as a column has one type in all of them.
    survey: CsvSurvey,
}

impl Task for ReadShare {
    type Answer = CsvSurvey;

    fn perform(self, desk: &Desk, survey: &mut CsvSurvey) -> Result<()> {
        self.source.paths().iter().try_for_each(|path| check_seen(desk, path, true))?;
        let rows = match &self.reader {
            Reader::Csv(options) => {
                let mut loader = Loader::new(desk.scratch);
                *survey = self.survey;
                survey.read(desk.scratch.context(), &self.source, options, &mut loader)?;
                loader.rows.finish()
            }
            reader => reader.load(desk.scratch, &self.source),
        };
        rows.map(|rows| desk.output(rows.blocks().to_vec()))
    }
}

struct Loader<'a> {
    scratch: &'a Scratch,
    rows: RunBuilder<'a>,
}

impl<'a> Loader<'a> {
    fn new(scratch: &'a Scratch) -> Self {
        Self { scratch, rows: RunBuilder::new(scratch) }
    }
}

impl Sink for Loader<'_> {
    fn push(&mut self, rows: Column) -> Result<()> {
        self.rows.push(rows)
    }
}

impl Restartable for Loader<'_> {
    fn clear(&mut self) {
        *self = Self::new(self.scratch);
    }
}
