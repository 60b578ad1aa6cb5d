//! A session's settings and their defaults.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use rhaisin_closure::Mode;
use rhaisin_context::{Meter, usable_memory, usable_threads};

/// What the command line can set. `None` asks for the default.
#[derive(Clone, Default)]
pub struct Settings {
    pub data_dir: Option<PathBuf>,
    pub threads: Option<NonZeroUsize>,
    pub memory: Option<u64>,
    pub max_memory: Option<u64>,
    /// Without one, nothing holds the process to `max_memory`.
    pub meter: Option<&'static Meter>,
    pub interpret: bool,
    pub no_notes: bool,
    /// Whether closures are always or never compiled to native code.
    pub native: Option<bool>,
}

impl Settings {
    pub fn data_dir(&self) -> PathBuf {
        let default = || dirs::data_dir().map_or(".rhaisin".into(), |data| data.join("rhaisin"));
        self.data_dir.clone().unwrap_or_else(default)
    }

    /// The flags that give another process these settings.
    pub fn to_flags(&self) -> Vec<String> {
        let flags = [
            self.data_dir.as_ref().map(|folder| format!("--data-dir={}", folder.display())),
            self.threads.map(|threads| format!("--threads={threads}")),
            self.memory.map(|bytes| format!("--memory={bytes}")),
            self.max_memory.map(|bytes| format!("--max-memory={bytes}")),
            self.interpret.then(|| "--interpret".to_owned()),
            self.no_notes.then(|| "--no-notes".to_owned()),
            self.native
                .map(|always| format!("--native={}", if always { "always" } else { "never" })),
        ];
        flags.into_iter().flatten().collect()
    }

    pub(crate) fn mode(&self) -> Mode {
        match self.native {
            _ if self.interpret => Mode::Interpreted,
            Some(true) => Mode::Native,
            Some(false) => Mode::Portable,
            None => Mode::Adaptive,
        }
    }

    pub(crate) fn threads(&self) -> NonZeroUsize {
        self.threads.unwrap_or_else(usable_threads)
    }

    pub fn memory(&self) -> usize {
        let default = || self.max_memory.map_or(u64::MAX, |most| most / 2).min(usable_memory() / 4);
        self.memory.unwrap_or_else(default).try_into().unwrap_or(usize::MAX)
    }

    /// A value that doubles may take half as much again before it can be stopped.
    pub(crate) fn max_memory(&self) -> usize {
        let above_budget = self.memory.map_or(0, |budget| budget.saturating_add(budget / 4));
        let default = || above_budget.max(usable_memory() / 3 * 2);
        self.max_memory.unwrap_or_else(default).try_into().unwrap_or(usize::MAX)
    }
}
