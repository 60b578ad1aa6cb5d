//! Answers to `history_request`.

use std::collections::HashSet;

use jupyter_protocol::HistoryEntry;
use serde::Deserialize;
use wildmatch::WildMatch;

/// The cells that this kernel has run. Their numbers count from 1.
#[derive(Default)]
pub(crate) struct History {
    cells: Vec<Entry>,
}

pub(crate) struct Entry {
    pub(crate) input: String,
    pub(crate) output: String,
}

/// History does not outlive the kernel, so there is only one session.
const SESSION: usize = 1;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Query {
    hist_access_type: String,
    output: bool,
    session: i64,
    start: usize,
    stop: Option<usize>,
    n: Option<usize>,
    pattern: Option<String>,
    unique: bool,
}

impl History {
    pub(crate) fn len(&self) -> usize {
        self.cells.len()
    }

    pub(crate) fn push(&mut self, entry: Entry) {
        self.cells.push(entry);
    }

    pub(crate) fn find(&self, query: &Query) -> Vec<HistoryEntry> {
        let pattern = WildMatch::new(query.pattern.as_deref().unwrap_or("*"));
        let (is_range, mut seen) = (query.hist_access_type == "range", HashSet::new());
        let numbered = self.cells.iter().enumerate().map(|(index, entry)| (index + 1, entry));
        let found = numbered.rev().filter(|(number, entry)| {
            if is_range {
                [0, SESSION as i64].contains(&query.session)
                    && (query.start..query.stop.unwrap_or(usize::MAX)).contains(number)
            } else {
                pattern.matches(&entry.input) && (!query.unique || seen.insert(&entry.input))
            }
        });
        let entry = |(number, Entry { input, output }): (usize, &Entry)| match query.output {
            true => HistoryEntry::InputOutput(SESSION, number, (input.clone(), output.clone())),
            false => HistoryEntry::Input(SESSION, number, input.clone()),
        };
        let most = query.n.filter(|_| !is_range).unwrap_or(usize::MAX);
        let mut entries: Vec<_> = found.take(most).map(entry).collect();
        entries.reverse();
        entries
    }
}
