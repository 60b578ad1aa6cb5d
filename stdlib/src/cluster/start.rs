//! Starting a cluster from the options of `init`.

use std::sync::Arc;

use rhaisin_bucket::Location;
use rhaisin_cluster::{Cluster, Printed, Settings, Spark};
use rhaisin_formats::expand_home;
use rhaisin_value::{Error, Result, Value};

use crate::registry::Call;
use crate::{Parameter, Stream};

/// The options of `init` that only a cluster has.
pub(crate) const OPTIONS: [Parameter; 3] = [
    Parameter::new(
        "master",
        "()",
        "Spark's master. If not given, it is `RHAISIN_SPARK_MASTER`, or else a Spark on this machine.",
    ),
    Parameter::new(
        "spark",
        "()",
        "Spark's settings, such as `#{\"spark.executor.memory\": \"4g\"}`.",
    ),
    Parameter::new(
        "store",
        "()",
        "Where the cluster keeps persistent tables: a folder or a URL such as `s3://bucket/tables`. If not given, it is `RHAISIN_CLUSTER_STORE`.",
    ),
];

/// Spark takes seconds to start, so a cell that is run again keeps the one that there is.
pub(crate) fn start(call: &Call) -> Result<Arc<Cluster>> {
    let (library, mut properties) = (call.library, properties(call)?);
    let named = properties.iter().position(|(name, _)| name == "spark.master");
    let master = call.get::<Option<String>>("master")?.or(named.map(|at| properties.remove(at).1));
    let master = master.or_else(|| variable("RHAISIN_SPARK_MASTER"));
    let master = master.unwrap_or_else(|| format!("local[{}]", library.context.threads()));
    let settings = Settings { master, properties };
    let store = store(call, &settings)?;

    let mut last = library.last_cluster.lock();
    let running = last.take().filter(|c| c.spark.settings == settings && c.spark.is_running());
    let cluster = match running {
        Some(cluster) if cluster.has_store(store.as_deref()) => cluster,
        _ => {
            let interrupt = library.context.interrupt();
            let context = library.context.clone();
            let start = || Spark::start(settings, interrupt, move |text| context.notice(text));
            let spark = running.map_or_else(start, |c| Ok(c.spark.clone()))?;
            let console = library.console.clone();
            let print = move |Printed { is_error, text }: &Printed| {
                console.write(if *is_error { Stream::Err } else { Stream::Out }, text);
            };
            Cluster::new(
                spark,
                store.as_deref(),
                library.catalog.scratch().clone(),
                library.host.clone(),
                print,
            )?
            .into()
        }
    };
    Ok(last.insert(cluster).clone())
}

fn properties(call: &Call) -> Result<Vec<(String, String)>> {
    let refuse = |what: String| {
        Error::new(what)
            .with_help("write Spark's settings as `#{\"spark.executor.memory\": \"4g\"}`")
    };
    let given = match call.value("spark")? {
        Value::Unit => return Ok(Vec::new()),
        Value::Record(given) => given,
        other => return Err(refuse(format!("`spark` must be a map, but is {other}"))),
    };
    let property = |(name, value): (&rhaisin_value::Text, &Value)| match value {
        // Spark would pass over it with a warning that nobody sees.
        _ if !name.starts_with("spark.") || name.contains('=') => {
            Err(refuse(format!("{:?} is no setting of Spark's", name.as_str())))
        }
        Value::Str(text) => Ok((name.to_string(), text.to_string())),
        Value::Bool(_) | Value::Int(_) | Value::Float(_) => {
            Ok((name.to_string(), value.to_string()))
        }
        _ => Err(refuse(format!("the setting {:?} cannot be {value}", name.as_str()))),
    };
    given.sorted().into_iter().map(property).collect()
}

/// A location without a scheme is a folder of this machine, whatever Hadoop's default is.
fn store(call: &Call, settings: &Settings) -> Result<Option<String>> {
    let given = call.get::<Option<String>>("store")?.or_else(|| variable("RHAISIN_CLUSTER_STORE"));
    let folder = match given {
        Some(url) if Location::is_one(&url) => {
            return Ok(Location::of(&url)?.map(|at| at.to_string()));
        }
        Some(url) if url.contains(":/") => return checked(url),
        Some(folder) => expand_home(&folder),
        None if settings.is_local() => call.library.data_folder.join("cluster"),
        None => return Ok(None),
    };
    checked(format!("file://{}", std::path::absolute(folder)?.display()))
}

fn checked(store: String) -> Result<Option<String>> {
    match store.chars().find(|c| r",*?[]{}\".contains(*c)) {
        None => Ok(Some(store.trim_end_matches('/').to_owned())),
        Some(c) => {
            Err(Error::new(format!("the store {store} has {c:?}, which Spark takes for a pattern"))
                .with_help("name another with `RHAISIN_CLUSTER_STORE`, or the option `store`"))
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
