//! `init` and its settings.

use std::sync::Arc;

use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_store::{Naming, Placement, WorkMode};
use rhaisin_value::Result;

use crate::registry::{Argument, Call};
use crate::{Function, Group, cluster};

const WORK_MODES: [(&str, WorkMode); 2] =
    [("STANDALONE", WorkMode::Standalone), ("CLUSTER", WorkMode::Cluster)];

const NAMING_POLICIES: [(&str, Naming); 2] =
    [("DEFAULT", Naming::Numbered), ("ITER_AWARE", Naming::IterAware)];

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::Tables, "init", init)
            .option(
                "job_id",
                "()",
                "The namespace of tables that are given none. It starts as `default`.",
            )
            .option(
                "mode",
                "WorkMode::STANDALONE",
                "Where operations run. `WorkMode::CLUSTER` runs them on Apache Spark.",
            )
            .option(
                "naming_policy",
                "NamingPolicy::DEFAULT",
                "`NamingPolicy::ITER_AWARE` names each result after its source and its closure, so
                that a loop's results have the same names in every run.",
            )
            .options(cluster::OPTIONS)
            .summary("Starts a job. Tables work without it too.")
            .example("eggroll::init(\"survey\");\nparallelize([1]).namespace", r#""survey""#),
        Function::new(Group::Tables, "generate_unique_id", generate_unique_id)
            .alias("generateUniqueId")
            .summary("A string that no other call gives, fit to name a table.")
            .example("generate_unique_id() != generate_unique_id()", "true"),
    ]
}

fn init(call: &Call) -> Result<Dynamic> {
    let (job_id, mode) = (call.get::<Option<String>>("job_id")?, call.get("mode")?);
    let library = call.library;
    library.catalog.start_job(job_id.as_deref(), call.get("naming_policy")?, || match mode {
        WorkMode::Cluster => {
            let cluster = cluster::start(call)?;
            library.executor.switch_to(Some(cluster.clone()));
            Ok(Placement::Cluster(cluster.tables()))
        }
        WorkMode::Standalone => {
            if call.dynamic("mode").is_unit() && library.catalog.work_mode() == WorkMode::Cluster {
                library.context.notice("without `WorkMode::CLUSTER`, this job runs on one machine");
            }
            library.last_cluster.lock().take();
            library.executor.switch_to(None);
            Ok(Placement::DataFolder)
        }
    })?;
    Ok(Dynamic::UNIT)
}

fn generate_unique_id(call: &Call) -> Result<Dynamic> {
    let (job_id, unique) = (call.library.catalog.job_id(), uuid::Uuid::new_v4().simple());
    Ok(format!("_EggRoll_{job_id}_{unique}").into())
}

/// The modules that hold the settings' values.
pub(super) fn settings() -> [(&'static str, Arc<Module>); 2] {
    fn module<T: Clone + Send + Sync + 'static>(values: [(&str, T); 2]) -> Arc<Module> {
        let mut module = Module::new();
        for (name, value) in values {
            module.set_var(name, value);
        }
        module.into()
    }
    [("WorkMode", module(WORK_MODES)), ("NamingPolicy", module(NAMING_POLICIES))]
}

pub(super) fn install(module: &mut Module) {
    fn install<T: Clone + PartialEq + Send + Sync + 'static>(module: &mut Module, name: &str) {
        module.set_custom_type::<T>(name);
        FuncRegistration::new("==").set_into_module(module, |a: T, b: T| a == b);
        FuncRegistration::new("!=").set_into_module(module, |a: T, b: T| a != b);
        let spell = |value: T| spell_setting(&Dynamic::from(value)).unwrap_or_default();
        FuncRegistration::new("to_string").set_into_module(module, spell);
    }
    install::<WorkMode>(module, "WorkMode");
    install::<Naming>(module, "NamingPolicy");
}

pub(crate) fn spell_setting(value: &Dynamic) -> Option<String> {
    let mode = WORK_MODES.iter().find(|(_, mode)| WorkMode::read(value) == Some(*mode));
    let policy = NAMING_POLICIES.iter().find(|(_, policy)| Naming::read(value) == Some(*policy));
    let mode = mode.map(|(name, _)| format!("WorkMode::{name}"));
    mode.or(policy.map(|(name, _)| format!("NamingPolicy::{name}")))
}

impl Argument for WorkMode {
    const EXPECTED: &'static str = "`WorkMode::STANDALONE` or `WorkMode::CLUSTER`";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|mode| *mode)
    }
}

impl Argument for Naming {
    const EXPECTED: &'static str = "`NamingPolicy::DEFAULT` or `NamingPolicy::ITER_AWARE`";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|naming| *naming)
    }
}
