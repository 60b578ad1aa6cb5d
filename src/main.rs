//! The command line.

mod lab;

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::num::NonZeroUsize;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use bytesize::ByteSize;
use clap::builder::FalseyValueParser;
use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum, ValueHint};
use rhaisin_kernel::Location;
use rhaisin_repl::{Run, is_data_file, reading, report, run_code, run_file, run_prompt};
use rhaisin_session::{
    Error, Failure, Interrupt, Metered, Parameter, Settings, address_space, stack_bytes,
};
use signal_hook::consts::SIGXFSZ;

#[global_allocator]
static ALLOCATOR: Metered<mimalloc::MiMalloc> = Metered::new(mimalloc::MiMalloc);

/// A Jupyter kernel and terminal REPL for Rhai, with parallel tables built in.
///
/// Without a command it opens the REPL, or runs piped input as a script. `rhaisin FILE` opens
/// a data file and runs any other, so a script can start with `#!/usr/bin/env rhaisin`.
#[derive(Parser)]
#[command(version)]
struct CommandLine {
    /// Run this code and show its value
    #[arg(short = 'e', long = "eval", value_name = "CODE", allow_hyphen_values = true)]
    code: Option<String>,
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Args)]
struct Flags {
    /// Where persistent tables are kept [default: the user's data folder]
    #[arg(long, global = true, env = "RHAISIN_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// How many threads run closures [default: all cores]
    #[arg(long, global = true, env = "RHAISIN_THREADS", value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// How much temporary data stays in memory, such as 512MB [default: a quarter of what the
    /// process may use]
    #[arg(long, global = true, env = "RHAISIN_MEMORY", value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// How much memory the process may take before a cell is stopped [default: two thirds of what
    /// it may use]
    #[arg(long, global = true, env = "RHAISIN_MAX_MEMORY", value_name = "SIZE")]
    max_memory: Option<ByteSize>,
    /// Run every cell and closure in Rhai's interpreter
    #[arg(long, global = true, env = "RHAISIN_INTERPRET", value_parser = FalseyValueParser::new())]
    interpret: bool,
    /// Give no notes
    #[arg(long, global = true, env = "RHAISIN_NO_NOTES", value_parser = FalseyValueParser::new())]
    no_notes: bool,
    /// When closures and loops are compiled to native code
    #[arg(
        long,
        global = true,
        env = "RHAISIN_NATIVE",
        value_name = "WHEN",
        default_value = "auto"
    )]
    native: When,
}

#[derive(Clone, PartialEq, ValueEnum)]
enum When {
    Auto,
    Always,
    Never,
}

#[derive(Subcommand)]
enum Command {
    /// Run a script or a notebook
    Run {
        /// A .rhai script or an .ipynb notebook
        file: PathBuf,
        /// Set a variable, in place of the value that the file gives it
        #[arg(long = "param", short, value_name = "NAME=VALUE")]
        parameters: Vec<Parameter>,
        /// Write a notebook with the results
        #[arg(long, short, value_name = "OUT.ipynb", value_hint = ValueHint::FilePath, value_parser = notebook_path)]
        output: Option<String>,
        /// Show each statement before its result
        #[arg(long)]
        echo: bool,
    },
    /// Open the REPL with data files, each in a variable of its name
    Open {
        /// Whatever `read` takes
        #[arg(required = true, value_hint = ValueHint::AnyPath)]
        files: Vec<String>,
        /// Run this code on them and show its value
        #[arg(short = 'e', long = "eval", value_name = "CODE", allow_hyphen_values = true)]
        code: Option<String>,
    },
    /// Register the kernel and open JupyterLab
    Lab {
        /// A notebook or a folder, and any options for JupyterLab
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGS", value_hint = ValueHint::AnyPath)]
        arguments: Vec<OsString>,
    },
    /// Print the script that makes a shell complete this command
    Completions { shell: clap_complete::Shell },
    /// Register the kernel, with any flags given here, and its extension with Jupyter
    Install(Place),
    /// Print the class path for compiling a Giraph app
    GiraphClasspath,
    /// Serve a Jupyter client; Jupyter runs this
    Kernel {
        #[arg(long, short = 'f', value_name = "FILE")]
        connection_file: PathBuf,
        /// `jupyter run` and `jupyter console` pass on their own arguments
        #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
        _of_client: Vec<OsString>,
    },
    /// Do the tasks of a cluster; Spark runs this
    #[command(hide = true)]
    Worker,
}

#[derive(Args)]
#[group(multiple = false)]
struct Place {
    /// For this user (the default)
    #[arg(long)]
    user: bool,
    /// For the active Python environment
    #[arg(long)]
    sys_prefix: bool,
    /// Under DIR/share/jupyter
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

fn main() -> ExitCode {
    fit_allocator();
    let command_line = parse(std::env::args_os().collect());
    let takes_code = matches!(command_line.command, None | Some(Command::Open { code: None, .. }));
    if command_line.code.is_some() && !takes_code {
        CommandLine::command().error(ErrorKind::ArgumentConflict, "`-e` takes no command").exit();
    }
    return_freed_memory();
    let thread = std::thread::Builder::new().stack_size(stack_bytes());
    let outcome = thread.spawn(|| run(command_line)).map(|thread| thread.join());
    rhaisin_session::release_leases();
    match outcome {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        Ok(Ok(Err(failure))) => report(&failure),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => report(&Error::from(error).into()),
    }
}

/// A file in the place of a command is opened or run.
fn parse(mut arguments: Vec<OsString>) -> CommandLine {
    CommandLine::try_parse_from(&arguments).unwrap_or_else(|error| {
        let unknown = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string);
        let is_file = |argument: &OsString| {
            let path = Path::new(argument);
            unknown.as_deref() == argument.to_str()
                && (path.exists() || path.extension().is_some() || path.components().count() > 1)
        };
        let Some(place) = arguments.iter().position(is_file) else { error.exit() };
        let has_code = arguments.iter().any(|argument| argument == "-e" || argument == "--eval");
        let is_data = unknown.as_deref().is_some_and(|file| is_data_file(file, has_code));
        arguments.insert(place, if is_data { "open" } else { "run" }.into());
        CommandLine::parse_from(arguments)
    })
}

/// Another ending is more likely a slip than a wish to lose that file.
fn notebook_path(path: &str) -> Result<String, &'static str> {
    path.to_lowercase().ends_with(".ipynb").then(|| path.to_owned()).ok_or("it must end in .ipynb")
}

/// The allocator reserves a gigabyte before `main` starts, and glibc's 64 MB for each thread. Under a
/// limit that leaves no room for stacks. Only variables tell them otherwise, so the process starts anew.
fn fit_allocator() {
    const RESERVE: &str = "MIMALLOC_ARENA_RESERVE";
    if address_space().is_some()
        && std::env::var_os(RESERVE).is_none()
        && let Ok(own) = std::env::current_exe()
    {
        let (arguments, variables) =
            (std::env::args_os().skip(1), [(RESERVE, "32MiB"), ("MALLOC_ARENA_MAX", "1")]);
        // If it fails, the process goes on as it is.
        drop(std::process::Command::new(own).args(arguments).envs(variables).exec());
    }
}

/// The allocator gives memory back only when it is next used, which an idle kernel never does.
fn return_freed_memory() {
    let sweep = || loop {
        std::thread::sleep(Duration::from_secs(1));
        mimalloc::collect(false);
    };
    // Without this thread, the memory is merely kept.
    drop(std::thread::Builder::new().spawn(sweep));
}

fn run(CommandLine { code, command, flags }: CommandLine) -> Result<(), Failure> {
    let settings = flags.settings()?;
    // Past `ulimit -f`, a write then fails as on a full disk, and does not end the process.
    signal_hook::flag::register(SIGXFSZ, Interrupt::default().flag()).map_err(Error::from)?;
    match (command, code) {
        (Some(Command::Run { file, parameters, output, echo }), _) => {
            run_file(&settings, &Run { file, parameters, output, echoes: echo })
        }
        (Some(Command::Lab { arguments }), _) => Ok(lab::open(&settings, arguments)?),
        (Some(Command::Completions { shell }), _) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "rhaisin", &mut script);
            Ok(std::io::stdout().write_all(&script).map_err(Error::from)?)
        }
        (Some(Command::Install(place)), _) => {
            let folder = rhaisin_kernel::install(&place.location(), settings.to_flags())?;
            println!("Installed the kernel `rhaisin` in {}", folder.display());
            Ok(())
        }
        (Some(Command::Kernel { connection_file, .. }), _) => {
            Ok(rhaisin_kernel::serve(&connection_file, settings, cfg!(feature = "wheel"))?)
        }
        (Some(Command::GiraphClasspath), _) => {
            println!("{}", rhaisin_giraph::class_path()?.display());
            Ok(())
        }
        (Some(Command::Worker), _) => Ok(rhaisin_session::work(&settings)?),
        (Some(Command::Open { files, code: own }), code) => open(&settings, &files, own.or(code)),
        (None, code) => open(&settings, &[], code),
    }
}

fn open(settings: &Settings, files: &[String], code: Option<String>) -> Result<(), Failure> {
    let reads = reading(files).into_iter();
    if code.is_none() && std::io::stdin().is_terminal() {
        return run_prompt(settings, reads.map(|(name, read)| format!("{read} {name}")).collect());
    }
    run_code(settings, &Vec::from_iter(reads.map(|(_, read)| read)).join("\n"), code)
}

impl Flags {
    fn settings(self) -> Result<Settings, Error> {
        Ok(Settings {
            data_dir: self.data_dir.map(std::path::absolute).transpose()?,
            threads: self.threads,
            memory: self.memory.map(|size| size.as_u64()),
            max_memory: self.max_memory.map(|size| size.as_u64()),
            meter: Some(&ALLOCATOR.meter),
            interpret: self.interpret,
            no_notes: self.no_notes,
            native: (self.native != When::Auto).then_some(self.native == When::Always),
        })
    }
}

impl Place {
    fn location(self) -> Location {
        match self.prefix {
            Some(prefix) => Location::Prefix(prefix),
            None if self.sys_prefix => Location::SysPrefix,
            None => Location::User,
        }
    }
}
