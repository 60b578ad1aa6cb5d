//! The clients of this process, the threads that drive them, and the words for their failures.

use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{ClientOptions, RetryConfig};
use parking_lot::Mutex;
use rhaisin_context::Interrupt;
use rhaisin_value::{Abbreviated, Error, Result};
use tokio::runtime::{Builder, Runtime};

use crate::Location;
use crate::settings::Settings;

const POLL: Duration = Duration::from_millis(20);
const SILENCE: Duration = Duration::from_secs(60);
const RETRIES: usize = 5;

/// It keeps its connections open.
pub(crate) struct Client {
    bucket: String,
    settings: Settings,
    pub(crate) store: AmazonS3,
    /// Whether the store has been seen to refuse a conditional put.
    pub(crate) heeds_conditions: Mutex<bool>,
}

impl Location {
    pub(crate) fn client(&self) -> Result<Arc<Client>> {
        static CLIENTS: Mutex<Vec<Arc<Client>>> = Mutex::new(Vec::new());
        let (Self { bucket, settings, .. }, mut clients) = (self, CLIENTS.lock());
        if let Some(known) =
            clients.iter().find(|c| c.bucket == **bucket && c.settings == *settings)
        {
            return Ok(known.clone());
        } else if let Some(name) = settings.malformed() {
            return Err(Error::new(format!("the variable `{name}` is malformed")).with_help(
                "an endpoint is such as `https://host:9000`, and no key or region has spaces",
            ));
        }
        #[expect(deprecated, reason = "the other provider takes minutes to build")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let options = ClientOptions::new().with_timeout_disabled().with_read_timeout(SILENCE);
        let retries =
            RetryConfig { max_retries: RETRIES, retry_timeout: SILENCE, ..Default::default() };
        let builder = AmazonS3Builder::new().with_client_options(options).with_retry(retries);
        let store = settings.apply_to(builder).with_bucket_name(bucket.as_str()).build();
        let client = Arc::new(Client {
            bucket: bucket.to_string(),
            settings: settings.clone(),
            store: store.map_err(|error| self.explain(&error))?,
            heeds_conditions: false.into(),
        });
        clients.push(client.clone());
        Ok(client)
    }

    pub(crate) fn explain(&self, error: &object_store::Error) -> Error {
        let text = self.settings.redact(&error.to_string());
        let code = text.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<'));
        let code = code.map(|(code, _)| Abbreviated(code, 60).to_string());
        let has_status = |status: &str| text.contains(&format!("status code: {status}"));
        if has_status("403") || has_status("401") {
            let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
            let help = match self.settings.are_anonymous() {
                true => {
                    "set `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`, or `RHAISIN_S3_USE_ROLE=1` \
                         for the role of this machine"
                }
                false => {
                    "check `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and `AWS_REGION`, and what \
                          the key may do"
                }
            };
            return Error::new(format!("the object store refused access{code}")).with_help(help);
        }
        match (error, code.as_deref()) {
            (_, Some("NoSuchBucket")) => {
                Error::new(format!("there is no bucket {:?}", self.bucket.as_str()))
            }
            (
                object_store::Error::NotFound { .. } | object_store::Error::Precondition { .. },
                _,
            ) => Error::new("the object has been changed or removed since it was opened"),
            (_, Some(code)) => Error::new(format!("the object store answered {code}")),
            _ => {
                let causes =
                    std::iter::successors(Some(error as &dyn std::error::Error), |e| e.source());
                let cause = self
                    .settings
                    .redact(&causes.last().map(ToString::to_string).unwrap_or_default());
                Error::new(format!(
                    "the request to the object store failed: {}",
                    Abbreviated(cause, 300)
                ))
                .with_help("`AWS_ENDPOINT_URL` names the store, and `AWS_REGION` its region")
            }
        }
    }
}

pub(crate) fn wait<T>(interrupt: &Interrupt, work: impl Future<Output = T>) -> Result<T> {
    static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
        Builder::new_multi_thread().worker_threads(2).thread_name("s3").enable_all().build()
    });
    let runtime =
        RUNTIME.as_ref().map_err(|e| Error::new(format!("cannot start a thread: {e}")))?;
    runtime.block_on(async {
        let mut work = std::pin::pin!(work);
        loop {
            interrupt.check()?;
            if let Ok(outcome) = tokio::time::timeout(POLL, &mut work).await {
                return Ok(outcome);
            }
        }
    })
}
