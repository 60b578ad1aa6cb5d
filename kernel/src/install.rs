//! The kernelspec, by which Jupyter finds the kernel, and the extension for JupyterLab.

use std::path::PathBuf;
use std::process::Command;

use include_dir::{Dir, include_dir};
use rhaisin_session::{Error, Result};
use serde_json::json;

pub enum Location {
    User,
    /// The environment of the `python3` on the path.
    SysPrefix,
    Prefix(PathBuf),
}

/// The same files that the wheel brings.
static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../wheel/data/share/jupyter");

/// Registers this binary, to be started with `flags`. Gives the kernelspec's folder.
pub fn install(location: &Location, flags: Vec<String>) -> Result<PathBuf> {
    let data = jupyter_data(location)?;
    let folder = data.join("kernels/rhaisin");
    let program = std::env::current_exe()?.to_string_lossy().into_owned();
    let fixed = [&program, "kernel", "--connection-file", "{connection_file}"].map(str::to_owned);
    let spec = json!({
        "argv": ([fixed.to_vec(), flags].concat()),
        "display_name": "Rhaisin",
        "language": "rhai",
        "interrupt_mode": "message",
    });
    // The names of the extension's files change with each version.
    let _ = std::fs::remove_dir_all(data.join("labextensions/rhaisin/static"));
    (FILES.extract(&data))
        .and_then(|()| std::fs::write(folder.join("kernel.json"), format!("{spec:#}\n")))
        .map_err(|error| Error::new(format!("cannot write to {}: {error}", data.display())))?;
    Ok(folder)
}

fn jupyter_data(location: &Location) -> Result<PathBuf> {
    let prefix = match location {
        Location::User => return user_data(),
        Location::SysPrefix => python_prefix()?,
        Location::Prefix(prefix) => prefix.clone(),
    };
    Ok(prefix.join("share/jupyter"))
}

fn user_data() -> Result<PathBuf> {
    let usual = match cfg!(target_os = "macos") {
        true => dirs::home_dir().map(|home| home.join("Library/Jupyter")),
        false => dirs::data_dir().map(|data| data.join("jupyter")),
    };
    let given = std::env::var_os("JUPYTER_DATA_DIR").filter(|folder| !folder.is_empty());
    let missing = || Error::new("there is no home folder").with_help("pass `--prefix DIR`");
    given.map(PathBuf::from).or(usual).ok_or_else(missing)
}

fn python_prefix() -> Result<PathBuf> {
    match Command::new("python3").args(["-c", "import sys; print(sys.prefix)"]).output() {
        Ok(output) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).trim_end().into())
        }
        _ => Err(Error::new("`--sys-prefix` asks `python3` for its prefix, and it did not run")
            .with_help("activate the environment, or pass `--prefix DIR`")),
    }
}
