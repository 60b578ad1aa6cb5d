//! A second session that does only the work of views, so that neither waits for the other and each has
//! its own interrupt.

use std::sync::Arc;

use rhaisin_context::Interrupt;
use rhaisin_render::{Bar, Shown};
use rhaisin_stdlib::{Console, Role, Stream, View, Viewed};
use rhaisin_value::{Error, Result};

use crate::{Session, Settings};

/// It runs on a thread with a stack of [`crate::stack_bytes`].
pub struct Viewer(Session);

impl Viewer {
    /// Its rows spill beyond a quarter of the memory that the settings give to a session's.
    pub fn new(settings: &Settings, interrupt: Interrupt) -> Self {
        let settings = Settings {
            memory: Some(settings.memory() as u64 / 4),
            meter: None,
            ..settings.clone()
        };
        interrupt.make_current();
        Self(Session::in_role(Role::Worker, &settings, Arc::new(Silent), interrupt))
    }

    pub fn open(&self, viewed: &Viewed) -> Result<View> {
        View::new(&self.0.library, self.0.engine.clone(), viewed)
    }
}

struct Silent;

impl Console for Silent {
    fn write(&self, _: Stream, _: &str) {}

    fn display(&self, _: &Shown) {}

    fn progress(&self, _: Option<&Bar>) {}

    fn clear(&self, _: bool) {}

    fn input(&self, _: &str) -> Result<String> {
        Err(Error::new("a view cannot ask for input"))
    }
}
