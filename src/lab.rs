//! `rhaisin lab`: from nothing to an open notebook.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rhaisin_formats::Output;
use rhaisin_kernel::{Location, install};
use rhaisin_repl::Notebook;
use rhaisin_session::{Error, Result, Settings};

const TOUR: &str = include_str!("../notebooks/tour.ipynb");
const TOUR_NAME: &str = "tour.ipynb";

/// JupyterLab takes this process's place, so it returns only if that fails.
pub(crate) fn open(settings: &Settings, mut arguments: Vec<OsString>) -> Result<()> {
    let lab = find_lab()?;
    install(&Location::User, settings.to_flags())?;
    let paths: Vec<&Path> = arguments
        .iter()
        .filter(|text| !text.to_string_lossy().starts_with('-'))
        .map(Path::new)
        .collect();
    for new in paths.iter().filter(|path| is_notebook(path) && !path.exists()) {
        Notebook::of_code("").write(Output::create(&new.to_string_lossy())?)?;
    }
    let names_place = paths.iter().any(|path| path.exists())
        || arguments.iter().any(|text| text.to_string_lossy().contains("dir="));
    if !names_place && !std::fs::read_dir(".")?.flatten().any(|entry| is_notebook(&entry.path())) {
        let mut file = Output::create(TOUR_NAME)?;
        file.write_all(TOUR.as_bytes())?;
        file.commit()?;
        eprintln!("This folder had no notebook, so {TOUR_NAME} is there to start with.");
        arguments.insert(0, TOUR_NAME.into());
    }
    Err(Error::from(Command::new(&lab).args(arguments).exec()).within(lab.display()))
}

/// A wheel puts this program beside those of its environment, which need not be active.
fn find_lab() -> Result<PathBuf> {
    let beside = which::which(std::env::current_exe()?.with_file_name("jupyter-lab"));
    beside.or_else(|_| which::which("jupyter-lab")).map_err(|_| {
        Error::new("JupyterLab is not installed: there is no `jupyter-lab` on the path").with_help(
            "run `python3 -m venv .venv && . .venv/bin/activate && pip install jupyterlab`, and then this again",
        )
    })
}

fn is_notebook(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "ipynb")
}
