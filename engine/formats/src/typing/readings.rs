//! The ways to read a column of text, and which of them its cells allow.

use std::fmt;

use rhaisin_time::{Cell, Moment, Reader, plain_dates, read_as, spellings};
use rhaisin_value::{Column, Data, Error, Result, Text, Type, Value, parse_number};
use serde::{Deserialize, Serialize};

use crate::{Decimal, GivenType, ReadOptions, shown};

pub(super) enum Reading {
    /// One of the usual formats of a date.
    Spelling(&'static str),
    Format(Reader),
    /// The number of days that a spreadsheet holds for a date.
    Serial,
    /// With what starts the fraction.
    Number(char),
}

/// From 1927 to 2091, so that neither a year nor such as 20240131 is taken for one.
pub(super) const SERIALS: std::ops::Range<f64> = 10_000.0..70_000.0;

/// The first that all cells allow is taken.
pub(super) fn candidates(given: Option<&GivenType>, options: &ReadOptions) -> Vec<Reading> {
    match (given, options.decimal) {
        (None, _) => spellings().map(Reading::Spelling).collect(),
        (Some(GivenType::Plain(Type::Date | Type::DateTime)), _) => {
            spellings().map(Reading::Spelling).chain([Reading::Serial]).collect()
        }
        (Some(GivenType::Plain(_)), _) => Vec::new(),
        (Some(GivenType::Format(format)), _) => {
            vec![Reading::Format(Reader { formats: vec![format.clone()], zone: None })]
        }
        (Some(GivenType::Number), None) => vec![Reading::Number('.'), Reading::Number(',')],
        (Some(GivenType::Number), Some(sign)) => {
            vec![Reading::Number(if sign == Decimal::Point { '.' } else { ',' })]
        }
    }
}

impl Reading {
    fn time(&self, text: &str) -> Option<Moment> {
        let text = text.trim_ascii();
        match self {
            Self::Spelling(format) => read_as(text, format),
            // The format of the date is enough for cells that also have a time of day.
            Self::Format(reader) => {
                reader.read_text(text).ok().or_else(|| read_as(text, &reader.formats[0]))
            }
            Self::Serial => {
                let days = text.parse().ok().filter(|days: &f64| SERIALS.contains(days))?;
                let since = jiff::SignedDuration::from_secs((days * 86_400.0).round() as i64);
                let clock = crate::sheet::EPOCH.checked_add(since).ok()?;
                Some(Moment::new(clock.date(), (days.fract() != 0.0).then_some(clock.time()), None))
            }
            Self::Number(_) => None,
        }
    }

    fn value(&self, text: &str) -> Option<Value> {
        match *self {
            Self::Number(sign) => parse_number(text, Some(sign)).map(Value::from),
            _ => self.time(text).map(Cell::into_value),
        }
    }

    pub(super) fn fits(&self, text: &str) -> bool {
        self.value(text).is_some()
    }

    fn column(&self, texts: &Column) -> Option<Column> {
        // A dictionary has an empty entry in the place of `()`.
        let has_gap = matches!(texts.data(), Data::Dictionary { .. });
        texts.by_entry(|texts| {
            if let (Self::Spelling("%Y-%m-%d"), Some(days)) = (self, plain_dates(texts)) {
                return Some(days);
            }
            let texts = texts.iter().map(|text| text.filter(|text| !has_gap || !text.is_empty()));
            match *self {
                Self::Number(sign) => all(texts, |text| parse_number(text, Some(sign))),
                _ => all(texts, |text| self.time(text)),
            }
        })
    }
}

fn all<'t, T: Cell>(
    texts: impl Iterator<Item = Option<&'t str>>,
    read: impl Fn(&str) -> Option<T>,
) -> Option<Column> {
    let mut cells = Vec::with_capacity(texts.size_hint().0);
    for text in texts {
        cells.push(if let Some(text) = text { Some(read(text)?) } else { None });
    }
    Some(T::column(cells, None))
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Spelling(format) => write!(f, "a date in the format {format:?}"),
            Self::Format(reader) => {
                write!(f, "a date in the format {:?}", reader.formats[0].as_str())
            }
            Self::Serial => f.write_str("a spreadsheet's number for a date"),
            Self::Number(sign) => write!(f, "a number with {sign:?} before its fraction"),
        }
    }
}

/// Each set has a bit for each of a column's candidates.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Evidence {
    ruled_out: u32,
    /// Those that have given different values, with a cell for which they did.
    differing: u32,
    ambiguous: Option<Text>,
    /// Those that the present pass has taken, and [`NONE`].
    taken: u32,
    example: Option<Text>,
    /// A cell that is no date among others that are.
    stray: Option<Text>,
    pub(super) is_text: bool,
    pub(super) is_mixed: bool,
    /// Whether it is named as a date and has had only [`SERIALS`], once that is known.
    pub(super) has_serials: Option<bool>,
}

/// The bit for cells that were left as they are.
const NONE: u32 = 1 << 31;

impl Evidence {
    /// Learns from some cells, and reads them in the way that seems right so far. Unless it
    /// `converts`, dates that are in order as text are of no interest.
    pub(super) fn read(
        &mut self,
        column: &Column,
        candidates: &[Reading],
        converts: bool,
    ) -> Option<Column> {
        let first = column.first_present()?;
        let is_text = matches!(column.data(), Data::Texts(_) | Data::Dictionary { .. });
        let (open, mut read) = (Vec::from_iter(self.open(candidates)), Vec::new());
        if let Value::Str(first) = first
            && is_text
            && !open.is_empty()
            && (converts || !candidates[0].fits(&first))
        {
            read.extend(
                open.iter().filter_map(|&index| Some((index, candidates[index].column(column)?))),
            );
            if read.is_empty() {
                self.stray = self
                    .stray
                    .take()
                    .or(stray(column, open.iter().map(|&index| &candidates[index])));
            }
            self.example.get_or_insert(first);
        }
        let allowed = read.iter().fold(0, |set, (index, _)| set | 1 << index);
        self.ruled_out |= !allowed;
        let differs =
            |row: &usize| read.iter().any(|other| other.1.compare(*row, &read[0].1, *row).is_ne());
        if let Some(row) = (read.len() > 1).then(|| (0..column.len()).find(differs)).flatten() {
            self.differing |= allowed;
            self.ambiguous = self.ambiguous.take().or(column.text(row).map(Text::from));
        }
        let choice = self.choice(candidates);
        self.taken |= choice.map_or(NONE, |index| 1 << index);
        read.into_iter().find(|(index, _)| Some(*index) == choice).map(|(_, column)| column)
    }

    /// Some values for cells that are still ambiguous, in a pass that will not stand.
    pub(super) fn first_of(&self, column: &Column, candidates: &[Reading]) -> Option<Column> {
        candidates[self.open(candidates).next()?].column(column)
    }

    fn open(&self, candidates: &[Reading]) -> impl Iterator<Item = usize> + use<> {
        let ruled_out = self.ruled_out;
        (0..candidates.len()).filter(move |index| ruled_out & 1 << index == 0)
    }

    /// The candidate that has been taken before, or else the first.
    pub(super) fn likeliest(&self) -> usize {
        Some(self.taken & !NONE)
            .filter(|&set| set != 0)
            .map_or(0, |set| set.trailing_zeros() as usize)
    }

    fn is_ambiguous(&self) -> bool {
        (self.differing & !self.ruled_out).count_ones() > 1
    }

    /// Of the signs in a number the point is by far the commoner, but no order of day and month is.
    fn choice(&self, candidates: &[Reading]) -> Option<usize> {
        self.open(candidates).next().filter(|&first| {
            !self.is_ambiguous() || matches!(candidates[first], Reading::Number(_))
        })
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.ruled_out |= other.ruled_out;
        self.differing |= other.differing;
        self.taken |= other.taken;
        self.is_mixed |= other.is_mixed;
        self.has_serials = self.has_serials.into_iter().chain(other.has_serials).min();
        for (ours, theirs) in [
            (&mut self.ambiguous, other.ambiguous),
            (&mut self.example, other.example),
            (&mut self.stray, other.stray),
        ] {
            *ours = ours.take().or(theirs);
        }
    }

    /// Tells whether all cells were read in the way that has proved right.
    pub(super) fn end_pass(&mut self, candidates: &[Reading]) -> bool {
        std::mem::take(&mut self.taken) & !self.choice(candidates).map_or(NONE, |index| 1 << index)
            == 0
    }

    /// Fails for a column that was given a type and is ambiguous.
    pub(super) fn note(
        &self,
        name: &str,
        candidates: &[Reading],
        is_given: bool,
        converts: bool,
    ) -> Result<Option<String>> {
        let open = Vec::from_iter(self.open(candidates).map(|index| &candidates[index]));
        let option = |format: &str| format!("`#{{types: #{{{name:?}: {format:?}}}}}`");
        if let Some(cell) = self.ambiguous.as_ref().filter(|_| self.is_ambiguous()) {
            let values = Vec::from_iter(
                open.iter().filter_map(|reading| Some(reading.value(cell)?.to_string())),
            );
            let cause =
                format!("in the column {name:?}, {} could be {}", shown(cell), values.join(" or "));
            let options = open.iter().filter_map(|reading| {
                if let Reading::Spelling(format) = reading { Some(option(format)) } else { None }
            });
            return match Vec::from_iter(options).join(" or ") {
                none if none.is_empty() => Ok(Some(format!(
                    "{cause}, and was read as the first; `decimal` says what starts a fraction"
                ))),
                options if is_given => {
                    Err(Error::new(cause).with_help(format!("choose with {options}")))
                }
                options => Ok(Some(format!("{cause}, so it stays text; choose with {options}"))),
            };
        }
        Ok(match (open.first(), &self.example, &self.stray) {
            _ if is_given => None,
            _ if self.has_serials == Some(true) => Some(format!(
                "the column {name:?} may have a spreadsheet's numbers for dates; \
                 {} converts them",
                option("date")
            )),
            _ if self.is_mixed => Some(format!(
                "the column {name:?} has both numbers and text; `types` can give it one type"
            )),
            (Some(Reading::Spelling(_)), Some(cell), _) if !converts => Some(format!(
                "the column {name:?} has dates such as {}, which sort wrongly as text; \
                 {} converts them, and so does `read`",
                shown(cell),
                option("date")
            )),
            (Some(reading @ Reading::Spelling(format)), Some(cell), _) if format.contains("%y") => {
                reading.value(cell).map(|date| {
                    format!(
                        "in the column {name:?} years have two digits, and {} was read as \
                         {date}; `types` can confirm the type",
                        shown(cell)
                    )
                })
            }
            (None, _, Some(cell)) => Some(format!(
                "{} is no date like the others, so the column {name:?} is text; \
                 `nulls` can name a mark for missing values, and `types` can confirm the type",
                shown(cell)
            )),
            _ => None,
        })
    }
}

/// The first cell that does not fit a reading which most of the others do.
fn stray<'r>(column: &Column, mut readings: impl Iterator<Item = &'r Reading>) -> Option<Text> {
    let cells = || (0..column.len()).filter_map(|row| column.text(row));
    readings.find_map(|reading| {
        cells().take(3).any(|cell| reading.fits(cell)).then_some(())?;
        let misfits = Vec::from_iter(cells().filter(|cell| !reading.fits(cell)));
        misfits.first().filter(|_| 2 * misfits.len() < cells().count()).map(|&cell| cell.into())
    })
}
