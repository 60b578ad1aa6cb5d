//! Running a script or a notebook from start to end.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rhaisin_session::{
    Console, Error, Failure, Interrupt, Outcome, Parameter, Session, Settings, cells_of,
    read_script, set_parameters,
};
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use crate::Notebook;
use crate::console::{INTERRUPTED, Terminal};
use crate::recorder::Recorder;

/// A script or a notebook, and how to run it.
pub struct Run {
    pub file: PathBuf,
    pub parameters: Vec<Parameter>,
    pub output: Option<String>,
    pub echoes: bool,
}

/// Runs `first`, and then the code that is given, or else standard input.
pub fn run_code(settings: &Settings, first: &str, code: Option<String>) -> Result<(), Failure> {
    let name = if code.is_some() { "-e" } else { "stdin" };
    let code =
        code.map_or_else(|| std::io::read_to_string(std::io::stdin()), Ok).map_err(Error::from)?;
    run_cells(settings, &[("open", first), (name, code.trim_start_matches('\u{feff}'))], |_| {})
}

/// A script imports modules from its own folder. A notebook runs in its own folder, as in Jupyter.
pub fn run_file(settings: &Settings, run: &Run) -> Result<(), Failure> {
    let (text, name) = (read_script(&run.file)?, run.file.to_string_lossy());
    let folder = run.file.parent().unwrap_or(Path::new(""));
    let prepare = |session: &mut Session| {
        session.import_from(folder);
        session.echoes = run.echoes;
    };
    if run.file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("ipynb")) {
        let notebook = Notebook::parse(&text).map_err(|error| error.within(&name))?;
        return run_notebook(settings, notebook, run, folder, |session| {
            session.echoes = run.echoes
        });
    } else if run.output.is_some() {
        return run_notebook(settings, Notebook::of_code(&text), run, Path::new(""), prepare);
    }
    let mut cells = Vec::from_iter(cells_of(&text).into_iter().map(str::to_owned));
    let first = set_parameters(&run.parameters, &mut Vec::from_iter(&mut cells))?;
    run_cells(settings, &[("--param", &first), (&name, &cells.concat())], prepare)
}

fn run_cells(
    settings: &Settings,
    cells: &[(&str, &str)],
    prepare: impl FnOnce(&mut Session),
) -> Result<(), Failure> {
    let terminal = Arc::new(terminal()?);
    let mut session = Session::new(settings, terminal.clone(), terminal.interrupt.clone());
    prepare(&mut session);
    for (name, code) in cells {
        if let Outcome::Done(Some(shown)) = session.execute_script(name, code)? {
            terminal.display(&shown);
        }
    }
    // Freeing large tables takes time that the exit can save.
    std::mem::forget(session);
    Ok(())
}

/// The output is written after a failure too, with the error in its cell.
fn run_notebook(
    settings: &Settings,
    mut notebook: Notebook,
    run: &Run,
    folder: &Path,
    prepare: impl FnOnce(&mut Session),
) -> Result<(), Failure> {
    notebook.set_parameters(&run.parameters)?;
    let file = run.output.as_deref().map(rhaisin_formats::Output::create).transpose()?;
    std::env::set_current_dir(Path::new(".").join(folder)).map_err(Error::from)?;
    let recorder = Arc::new(Recorder::new(terminal()?, file.is_some()));
    let mut session = Session::new(settings, recorder.clone(), recorder.terminal.interrupt.clone());
    prepare(&mut session);
    let outcome = notebook.run(&mut session, &recorder);
    file.map(|file| notebook.write(file)).transpose()?;
    outcome
}

/// A second Ctrl-C ends the process at once.
fn terminal() -> Result<Terminal, Error> {
    let interrupt = Interrupt::default();
    flag::register_conditional_shutdown(SIGINT, INTERRUPTED.into(), interrupt.flag())?;
    flag::register(SIGINT, interrupt.flag())?;
    Ok(Terminal { interrupt })
}
