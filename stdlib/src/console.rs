//! Where output goes, and input comes from.

use std::path::Path;

use rhaisin_render::{Bar, Shown};
use rhaisin_value::{Error, Result};

use crate::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

/// A front end, as scripts see it. Any thread may call it.
pub trait Console: Send + Sync {
    fn write(&self, stream: Stream, text: &str);

    fn display(&self, shown: &Shown);

    /// Whether a table that is shown should come with its source.
    fn explores(&self) -> bool {
        false
    }

    /// Where outputs can be replaced, this replaces the cell's earlier one of the same id.
    fn update(&self, _id: &str, shown: &Shown) {
        self.display(shown);
    }

    /// Shows code that is about to run, where the front end does not already.
    fn echo(&self, _code: &str) {}

    /// Draws a cell's one progress bar in place of its last state. `None` takes it away, and comes
    /// before any other output.
    fn progress(&self, bar: Option<&Bar>);

    /// With `wait`, the old output stays until there is new.
    fn clear(&self, wait: bool);

    /// One line from the user, without its ending. An interrupt ends the wait.
    fn input(&self, prompt: &str) -> Result<String>;

    /// Returns once the user has closed the file.
    fn edit(&self, _file: &Path) -> Result<()> {
        Err(Error::new("`:edit` needs a terminal"))
    }

    /// Returns once the user has left the view.
    fn browse(&self, _view: View) -> Result<()> {
        Err(Error::new("`:view` needs a terminal")
            .with_help("in JupyterLab, every table can be explored"))
    }
}
