//! Data files that are named on the command line.

use std::io::{IsTerminal, Read};
use std::path::Path;

use rhaisin_formats::{Format, ending};
use rhaisin_session::{is_script, string_literal, variable_name};

/// No longer file is taken for a script, unless its name says so.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// Whether an argument in the place of a command is for `read`, and is not to be run.
pub fn is_data_file(argument: &str, has_code: bool) -> bool {
    let path = Path::new(argument);
    if ["rhai", "ipynb"].contains(&ending(path).as_str()) {
        return false;
    } else if Format::of(path).is_some() || path.is_dir() || argument.contains("://") {
        return true;
    }
    // A pipe can be read only once.
    let Some(file) = path.is_file().then(|| std::fs::File::open(path).ok()).flatten() else {
        return argument.contains(['*', '?']);
    };
    match std::io::read_to_string(file.take(MAX_SCRIPT_BYTES)) {
        // With no one at a prompt, it is more likely a script with a mistake.
        Ok(text) => has_code || std::io::stdin().is_terminal() && !is_script(&text),
        Err(_) => true,
    }
}

/// For each file, the name of a variable and the statement that reads the file into it.
pub fn reading(files: &[String]) -> Vec<(String, String)> {
    let mut all = Vec::<(String, String)>::new();
    for file in files {
        let last = file.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let mut name = variable_name(last.split('.').next().unwrap_or_default());
        while all.iter().any(|(taken, _)| *taken == name) {
            name.push('_');
        }
        all.push((name.clone(), format!("let {name} = read({});", string_literal(file))));
    }
    all
}
