use std::num::NonZeroUsize;
use std::path::PathBuf;

use rhaisin_closure::Mode;

/// What the command line can set. `None` asks for the default.
#[derive(Clone, Default)]
pub struct Settings {
    pub data_dir: Option<PathBuf>,
    pub threads: Option<NonZeroUsize>,
    pub memory: Option<u64>,
    pub interpret: bool,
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
            self.interpret.then(|| "--interpret".to_owned()),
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
        self.threads.or(std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }

    pub(crate) fn memory(&self) -> usize {
        self.memory.unwrap_or_else(|| usable_memory() / 4).try_into().unwrap_or(usize::MAX)
    }
}

/// Assumed where the system does not tell.
const MODEST_MEMORY: u64 = 4 << 30;

/// A container may have far less than its machine.
fn usable_memory() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return MODEST_MEMORY };
    system.refresh_memory();
    system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
}
