//! Calls every registered function with edge values. `EDGE_SEED` picks other calls.

mod common;

use std::alloc::System;
use std::any::TypeId;
use std::collections::BTreeSet;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use rhai::{Array, Blob, Dynamic, Engine, FnPtr, ImmutableString, Map};
use rhaisin_session::{Interrupt, Metered, Session, Settings};
use rhaisin_stdlib::{Function, Handle};

#[global_allocator]
static ALLOCATOR: Metered<System> = Metered::new(System);

const INTEGERS: &[&str] = &["0", "1", "2", "-1", "64", "1114112", "9223372036854775807", "LEAST"];
const FLOATS: &[&str] =
    &["0.0", "-0.0", "0.5", "-1.5", "5e-324", "1e308", "INF", "-INF", "0.0 / 0.0"];
const TEXTS: &[&str] = &[
    r#""""#,
    r#""x""#,
    r#""k""#,
    r#""é\u0301\x00""#,
    r#""(""#,
    r#""%""#,
    r#""day""#,
    r#""t.csv""#,
    r#""2024-02-29""#,
    r#""9999-12-31T23:59:59Z""#,
    r#""-9999-01-01""#,
];
const CHARACTERS: &[&str] = &["'a'", "'é'", r"'\x00'"];
const ARRAYS: &[&str] = &[
    "[]",
    "[()]",
    "[1, 2, 3]",
    "[0.5, INF, 0.0 / 0.0]",
    "[LEAST, -1, LEAST]",
    r#"["x", "k"]"#,
    r#"[1, "a", [], #{}]"#,
    "[[0, 1], [1, 2]]",
    "[[], []]",
    "RECORDS",
];
const MAPS: &[&str] = &["#{}", "#{x: 1}", r#"#{x: "k"}"#, "#{x: [1], k: []}", r#"#{"": ()}"#];
const BLOBS: &[&str] = &["blob()", "blob(9, 255)"];
const RANGES: &[&str] = &["0..0", "0..2", "3..-3", "LEAST..0", "1..9223372036854775807"];
const CLOSED_RANGES: &[&str] = &["0..=2", "3..=-3", "LEAST..=9223372036854775807"];
const CLOSURES: &[&str] = &[
    "|| 1",
    "|a| a",
    "|a| ()",
    "|a| true",
    "|a| #{x: 1}",
    "|a, b| a",
    "|a, b| [a, b]",
    r#"Fn("none")"#,
];
const HANDLES: &[&str] = &[
    "parallelize([])",
    "parallelize(RECORDS)",
    "to_rows([])",
    "to_rows(RECORDS)",
    "timestamp()",
    r#"to_rows(RECORDS).group_by("k")"#,
    r#"Graph("t")"#,
    r#"regex("")"#,
    "load_from(EDGES)",
];
const OTHERS: &[&str] = &["()", "true", "false"];
const ANY: [&[&str]; 12] = [
    INTEGERS,
    FLOATS,
    TEXTS,
    CHARACTERS,
    ARRAYS,
    MAPS,
    BLOBS,
    RANGES,
    CLOSED_RANGES,
    CLOSURES,
    HANDLES,
    OTHERS,
];

const PRELUDE: &str = r#"let LEAST = -9223372036854775807 - 1;
    let RECORDS = [#{k: "a", x: 1}, #{k: "a", x: 2.5}, #{k: (), x: ()}, #{k: "b", x: INF}];
    let EDGES = [#{src: 0, dst: 1}, #{src: 1, dst: 1}, #{src: 1, dst: 2}];"#;

const RUST_NAMES: [&str; 9] = [
    "core::",
    "alloc::",
    "std::",
    "rhai::",
    "rhaisin_",
    "anon$",
    "ImmutableString",
    "Dynamic",
    "Some(",
];

/// A call may rightly take for ever, as `sleep` does, but must then stop when it is asked to.
const UNTIL_INTERRUPT: Duration = Duration::from_millis(200);
const UNTIL_HANG: Duration = Duration::from_secs(60);

struct Trial {
    session: Session,
    interrupt: Interrupt,
    started: Sender<String>,
    random: fastrand::Rng,
    faults: BTreeSet<String>,
    successes: usize,
}

#[test]
fn no_call_panics_hangs_or_shows_a_rust_name() {
    common::on_large_stack(|| {
        let folder = tempfile::tempdir().expect("a temporary folder");
        std::env::set_current_dir(&folder).expect("a current folder");
        let settings = Settings {
            meter: Some(&ALLOCATOR.meter),
            max_memory: Some(300 << 20),
            ..Settings::default()
        };
        let session = common::session(folder.path(), settings);
        let interrupt = session.interrupt().clone();
        let seed = std::env::var("EDGE_SEED").map_or(0, |seed| seed.parse().expect("a number"));
        let (started, random) =
            (watch_for_hangs(interrupt.clone()), fastrand::Rng::with_seed(seed));
        let mut trial =
            Trial { session, interrupt, started, random, faults: BTreeSet::new(), successes: 0 };
        common::run(&mut trial.session, PRELUDE);
        let ours = Vec::from_iter(trial.session.registry().functions().iter().map(Form::of));
        ours.iter().for_each(|form| trial.call_library(form));
        let of_library = trial.successes;
        stock_functions().iter().for_each(|(name, types)| trial.call_stock(name, types));
        assert!(trial.faults.is_empty(), "{}", Vec::from_iter(trial.faults).join("\n"));
        // Otherwise only the checks of the arguments' types would have been tried.
        assert!(
            of_library > 1000 && trial.successes - of_library > 1000,
            "{of_library} {}",
            trial.successes
        );
    });
}

fn watch_for_hangs(interrupt: Interrupt) -> Sender<String> {
    let (started, calls) = channel::<String>();
    std::thread::spawn(move || {
        let mut code = String::new();
        loop {
            let next = calls.recv_timeout(UNTIL_INTERRUPT).or_else(|_| {
                interrupt.raise();
                calls.recv_timeout(UNTIL_HANG)
            });
            match next {
                Ok(next) => code = next,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    let _ = std::io::Write::write_all(
                        &mut std::io::stderr(),
                        format!("hung: {code}\n").as_bytes(),
                    );
                    std::process::exit(1);
                }
            }
        }
    });
    started
}

/// How a function of the library is called.
struct Form {
    name: &'static str,
    receiver: Option<Handle>,
    required: usize,
    options: Vec<&'static str>,
}

impl Form {
    fn of(function: &Function) -> Self {
        let options = function.options.iter().map(|option| option.name).collect();
        Self {
            name: function.name,
            receiver: function.receiver,
            required: *function.arities().start(),
            options,
        }
    }

    /// `@` stands for the call.
    fn frames(&self) -> &'static [&'static str] {
        match self.receiver {
            None => &["@"],
            Some(Handle::Table) => &["parallelize([]).@", "parallelize(RECORDS).@"],
            Some(Handle::Rows | Handle::Groups) => {
                &["to_rows([]).@", "to_rows(RECORDS).@", r#"to_rows(RECORDS).group_by("k").@"#]
            }
            Some(Handle::Graph) if self.name == "run" => &[r#"Graph("x").@"#],
            Some(Handle::Graph) => &[r#"Graph("x").@.run(#{x: RECORDS, k: RECORDS})"#],
            Some(Handle::Regex) => &[r#"regex("").@"#, r#"regex("(x)|.").@"#],
            Some(Handle::Picture) => &["plot([1, 2]).@"],
            Some(Handle::PropertyGraph) => &["graph().@", "load_from(EDGES).@"],
            Some(Handle::Context) => &[r#"load_app("wcc").call(load_from(EDGES)).@"#],
            Some(Handle::Vertex) => &[
                "vertex_app(#{compute: |v, messages| { v.@; v.vote_to_halt(); }}).call(load_from(EDGES))",
            ],
            Some(Handle::Master) => &[
                "vertex_app(#{compute: |v, messages| (), master: |m| { m.@; m.halt(); }}).call(load_from(EDGES))",
            ],
        }
    }
}

/// Each of Rhai's own functions whose arguments a script can write, with the values for each.
fn stock_functions() -> BTreeSet<(String, Vec<&'static [&'static str]>)> {
    let values = [
        (TypeId::of::<i64>(), INTEGERS),
        (TypeId::of::<f64>(), FLOATS),
        (TypeId::of::<ImmutableString>(), TEXTS),
        (TypeId::of::<char>(), CHARACTERS),
        (TypeId::of::<Array>(), ARRAYS),
        (TypeId::of::<Map>(), MAPS),
        (TypeId::of::<Blob>(), BLOBS),
        (TypeId::of::<std::ops::Range<i64>>(), RANGES),
        (TypeId::of::<std::ops::RangeInclusive<i64>>(), CLOSED_RANGES),
        (TypeId::of::<FnPtr>(), CLOSURES),
        (TypeId::of::<std::time::Instant>(), &["timestamp()"]),
        (TypeId::of::<bool>(), &["true"]),
        (TypeId::of::<()>(), &["()"]),
        (TypeId::of::<Dynamic>(), &[]),
    ];
    let of =
        |wanted: &TypeId| values.iter().find(|(known, _)| known == wanted).map(|(_, all)| *all);
    let form = |info: rhai::FuncInfo| {
        let types = info.metadata.param_types.iter().map(of).collect::<Option<_>>()?;
        Some((info.metadata.name.to_string(), types))
    };
    Engine::new().collect_fn_metadata(None, form, true).into_iter().collect()
}

impl Trial {
    /// Changes one argument at a time, and goes on from the last call that succeeded.
    fn call_library(&mut self, form: &Form) {
        let mut good: Option<Vec<String>> = None;
        for _ in 0..40 + 30 * form.required + 8 * form.options.len() {
            let mut arguments =
                good.clone().unwrap_or_else(|| (0..form.required).map(|_| self.any()).collect());
            let place = self.random.usize(..(form.required + form.options.len()).max(1));
            match (arguments.get_mut(place), form.options.get(place.wrapping_sub(form.required))) {
                (Some(argument), _) => *argument = self.any(),
                (_, Some(_)) if self.random.bool() => arguments.push(self.any()),
                (_, Some(option)) => arguments.push(format!("#{{{option}: {}}}", self.any())),
                _ => {}
            }
            let call = format!("{}({})", form.name, arguments.join(", "));
            let frame = self.random.choice(form.frames()).expect("a frame");
            if self.run(&frame.replace('@', &call)) {
                arguments.truncate(form.required);
                good = Some(arguments);
            }
        }
    }

    fn call_stock(&mut self, name: &str, types: &[&[&str]]) {
        for _ in 0..1 + 6 * types.len() {
            let given = Vec::from_iter(types.iter().map(|all| match self.random.choice(*all) {
                Some(value) => format!("({value})"),
                None => format!("({})", self.any()),
            }));
            let code = match (name.split_once('$'), &given[..]) {
                (Some(("get", property)), [owner]) => format!("{owner}.{property}"),
                (Some(("set", property)), [owner, value]) => {
                    format!("let a = {owner}; a.{property} = {value}")
                }
                _ if name.starts_with(char::is_alphabetic) => {
                    format!("{name}({})", given.join(", "))
                }
                (_, [left, right]) => format!("let a = {left}; a {name} {right}"),
                _ => format!("{name}{}", given.concat()),
            };
            self.run(&code);
        }
    }

    fn any(&mut self) -> String {
        let all = self.random.choice(ANY).expect("a type");
        self.random.choice(all).expect("a value").to_string()
    }

    fn run(&mut self, code: &str) -> bool {
        self.started.send(code.to_owned()).expect("the watcher lives");
        self.interrupt.clear();
        let Err(failure) = self.session.execute("cell", code) else {
            self.successes += 1;
            return true;
        };
        let report = failure.report(100);
        if failure.name() == "InternalError" || RUST_NAMES.iter().any(|name| report.contains(name))
        {
            self.faults.insert(format!("{code}: {}", failure.message()));
        }
        false
    }
}
