//! Finding Java and Spark, and starting the driver.

use std::env::{current_exe, var_os};
use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use include_dir::{Dir, include_dir};
use rhaisin_context::Interrupt;
use rhaisin_value::{Abbreviated, Error, Result};

#[derive(Clone, PartialEq)]
pub struct Settings {
    pub master: String,
    /// Spark's own, by name.
    pub properties: Vec<(String, String)>,
}

impl Settings {
    pub fn is_local(&self) -> bool {
        self.master.starts_with("local")
    }
}

static DRIVER: Dir = include_dir!("$CARGO_MANIFEST_DIR/python");

const LOOPBACK: &str = "127.0.0.1";

const DRIVER_PYTHON: &str = "PYSPARK_DRIVER_PYTHON";
const EXECUTOR_PYTHON: &str = "PYSPARK_PYTHON";

/// The JVMs only move bytes, and optimising their code takes a third of a small machine for the
/// first minute. A real cluster keeps the optimiser, which its encryption needs.
const QUICK_JIT: &str = "-XX:TieredStopAtLevel=1";

/// Blocks are large, packed and checked already.
const USUAL: [(&str, &str); 5] = [
    ("spark.buffer.size", "524288"),
    ("spark.rdd.compress", "false"),
    ("spark.shuffle.checksum.enabled", "false"),
    ("spark.shuffle.file.buffer", "256k"),
    ("spark.ui.showConsoleProgress", "false"),
];

/// A shuffle then crosses no network.
const LOCAL: [(&str, &str); 3] = [
    ("spark.driver.host", LOOPBACK),
    ("spark.shuffle.compress", "false"),
    ("spark.ui.enabled", "false"),
];

/// What Spark has written to its standard streams.
pub(super) struct Log(File);

/// The driver ends when the socket closes, and takes its folder away.
pub(super) fn launch(settings: &Settings, interrupt: &Interrupt) -> Result<(UnixStream, Log)> {
    let (mut command, python) = spark_submit()?;
    check_java()?;
    let mut folder = tempfile::Builder::new();
    let mut folder =
        folder.prefix("rhaisin-").permissions(Permissions::from_mode(0o700)).tempdir()?;
    let [script, program, socket, log, conf] =
        ["rhaisin_driver.py", "rhaisin", "socket", "spark.log", "spark.conf"]
            .map(|name| folder.path().join(name));
    DRIVER.extract(folder.path())?;
    // Executors may come long after this program has been upgraded.
    fs::copy(current_exe()?, program)?;
    let listener = UnixListener::bind(socket)?;
    listener.set_nonblocking(true)?;
    let output = File::create(&log)?;
    let log = Log(File::open(log)?);

    command.args(["--master", &settings.master, "--deploy-mode", "client", "--name", "Rhaisin"]);
    let mut properties = USUAL.to_vec();
    if settings.is_local() {
        command.env("SPARK_LOCAL_IP", LOOPBACK).env("SPARK_LOCAL_HOSTNAME", LOOPBACK);
        let own = var_os("JAVA_TOOL_OPTIONS").unwrap_or_default();
        command.env("JAVA_TOOL_OPTIONS", [QUICK_JIT.into(), own].join(" ".as_ref()));
        properties.extend(LOCAL);
    }
    // Over TCP, each task waits 40 ms for an acknowledgement. Under YARN, a socket's path is too long.
    if settings.is_local() || settings.master.starts_with("spark://") {
        properties.push(("spark.python.unix.domain.socket.enabled", "true"));
    }
    properties.extend(settings.properties.iter().map(|(name, value)| (&**name, &**value)));
    // Anyone can read a command line, and a setting may be a secret.
    let line = |(name, value)| format!("{}={}\n", escaped(name), escaped(value));
    fs::write(&conf, String::from_iter(properties.into_iter().map(line)))?;
    command.arg("--load-spark-defaults").arg("--properties-file").arg(conf);
    choose_pythons(&mut command, python, settings);
    // In a group of its own, it does not get the Ctrl-C that is meant for a cell.
    command.arg(script).process_group(0);
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
    let mut child = command.spawn().map_err(|e| Error::from(e).within("cannot start Spark"))?;
    let ending = std::thread::Builder::new().spawn(move || child.wait())?;
    loop {
        match listener.accept() {
            Ok((socket, _)) => {
                folder.disable_cleanup(true);
                return Ok(socket.set_nonblocking(false).map(|()| (socket, log))?);
            }
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error.into()),
            Err(_) if ending.is_finished() => return Err(log.explain("Spark did not start")),
            Err(_) => interrupt.check().map(|()| std::thread::sleep(Duration::from_millis(20)))?,
        }
    }
}

/// As Java's files of properties have it.
fn escaped(text: &str) -> String {
    let escape = |unit: u16| match char::from_u32(unit.into())
        .filter(|c| c.is_ascii_alphanumeric() || *c == '.')
    {
        Some(plain) => plain.to_string(),
        None => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(escape).collect()
}

/// `found` is the Python that has `pyspark`, if that is where Spark comes from. Its path means nothing
/// on another machine, where Spark's own choice stands.
fn choose_pythons(command: &mut Command, found: Option<PathBuf>, settings: &Settings) {
    // People set this to `jupyter` or `ipython` for their shell.
    let is_python = |program: &PathBuf| {
        program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python"))
    };
    command.env_remove("PYSPARK_DRIVER_PYTHON_OPTS").env_remove(DRIVER_PYTHON);
    let here = variable(DRIVER_PYTHON).filter(is_python).or(found.clone());
    let there = found.filter(|_| settings.is_local() && variable(EXECUTOR_PYTHON).is_none());
    command.envs(here.map(|python| (DRIVER_PYTHON, python)));
    command.envs(there.map(|python| (EXECUTOR_PYTHON, python)));
}

/// Also gives the Python of the package `pyspark`, if it is that.
fn spark_submit() -> Result<(Command, Option<PathBuf>)> {
    if let Some(home) = variable("SPARK_HOME") {
        let program = home.join("bin/spark-submit");
        return program.is_file().then(|| (Command::new(&program), None)).ok_or_else(|| {
            Error::new(format!("`SPARK_HOME` is set, but there is no {}", program.display()))
                .with_help("set it to the folder of Apache Spark, or unset it")
        });
    }
    let on_path = which::which("spark-submit").ok().map(|program| (Command::new(program), None));
    on_path.or_else(of_pyspark).ok_or_else(|| {
        Error::new("`WorkMode::CLUSTER` needs Apache Spark, which was not found").with_help(
            "install it with `pip install pyspark`, or set `SPARK_HOME` to the Spark that you have",
        )
    })
}

/// The environment that this program was installed in need not be active.
fn of_pyspark() -> Option<(Command, Option<PathBuf>)> {
    const FIND: &str = "from importlib.util import find_spec; print(find_spec('pyspark').origin)";
    let beside = current_exe().ok().map(|program| program.with_file_name("python3"));
    let pythons = [variable(EXECUTOR_PYTHON), beside, Some("python3".into())];
    pythons.into_iter().flatten().find_map(|python| {
        // Python would look in the current folder first.
        let found = Command::new(&python).args(["-c", FIND]).current_dir("/").output().ok()?;
        let home = Path::new(str::from_utf8(&found.stdout).ok()?.trim_end()).parent()?;
        let mut command = Command::new(home.join("bin/spark-submit"));
        command.env("SPARK_HOME", home);
        Some((command, Some(python)))
    })
}

fn check_java() -> Result<()> {
    let help = "install Java 17 or 21, such as the package `openjdk-17-jre-headless`";
    match variable("JAVA_HOME").map(|home| home.join("bin/java")) {
        Some(java) if !java.is_file() => {
            Err(Error::new(format!("`JAVA_HOME` is set, but there is no {}", java.display()))
                .with_help(help))
        }
        None if which::which("java").is_err() => {
            Err(Error::new("Spark needs Java, which was not found").with_help(help))
        }
        _ => Ok(()),
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    var_os(name).filter(|value| !value.is_empty()).map(Into::into)
}

impl Log {
    /// Adds the last line that speaks of an error, or else the last of all.
    pub(super) fn explain(&self, what: &str) -> Error {
        let (mut file, mut bytes) = (&self.0, Vec::new());
        let _ = file.rewind().and_then(|()| file.read_to_end(&mut bytes));
        let text = String::from_utf8_lossy(&bytes);
        let mut lines =
            text.lines().rev().filter(|line| line.starts_with(|c: char| !c.is_whitespace()));
        let is_telling =
            |line: &&str| ["Error", "ERROR", "Exception"].iter().any(|w| line.contains(w));
        match lines.clone().find(is_telling).or_else(|| lines.find(|line| !line.contains(" INFO ")))
        {
            Some(line) => Error::new(format!("{what}: {}", Abbreviated(line, 500))),
            None => Error::new(what),
        }
    }
}
