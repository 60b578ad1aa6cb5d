//! How a store is reached. It comes from the environment alone, so that no notebook holds a key.

use ecow::EcoVec;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use rhaisin_value::Text;
use serde::{Deserialize, Serialize};

/// Lets the client ask the cloud for the credentials of the machine's role.
const USE_ROLE: &str = "RHAISIN_S3_USE_ROLE";

/// The variables that are set. They travel with a location, as executors have others.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Settings(EcoVec<(Text, Text)>);

impl Settings {
    pub(crate) fn of_environment() -> Self {
        let own = std::env::vars_os().filter_map(|(name, value)| {
            let (name, value) = (name.to_str()?, value.to_str()?.trim());
            let is_read = name == USE_ROLE || config_key(name).is_some();
            (is_read && !value.is_empty()).then(|| (name.into(), value.into()))
        });
        Self(own.collect())
    }

    pub(crate) fn apply_to(&self, builder: AmazonS3Builder) -> AmazonS3Builder {
        // Whoever names an endpoint with `http://` has chosen it.
        let builder = builder.with_allow_http(true);
        let known = self.0.iter().filter_map(|(name, value)| Some((config_key(name)?, value)));
        let builder =
            known.fold(builder, |builder, (key, value)| builder.with_config(key, value.as_str()));
        // This comes last, so that `AWS_SKIP_SIGNATURE` cannot undo it.
        if self.are_anonymous() { builder.with_skip_signature(true) } else { builder }
    }

    /// Requests are then not signed, and so nothing asks a metadata address for credentials.
    pub(crate) fn are_anonymous(&self) -> bool {
        !self.0.iter().any(|(name, value)| match name.as_str() {
            USE_ROLE => matches!(&*value.to_ascii_lowercase(), "1" | "true" | "yes" | "on"),
            name => matches!(name, "AWS_ACCESS_KEY_ID" | "AWS_SECRET_ACCESS_KEY"),
        })
    }

    /// The first variable whose value would make a malformed request.
    pub(crate) fn malformed(&self) -> Option<&str> {
        let is_bad = |(name, value): &&(Text, Text)| {
            let is_url = || reqwest::Url::parse(value).is_ok_and(|url| url.has_host());
            let is_plain = value.bytes().all(|byte| byte.is_ascii_graphic());
            match name.as_str() {
                _ if name.contains("ENDPOINT_URL") || name == "AWS_ENDPOINT" => {
                    !is_plain || !is_url() || value.contains('@')
                }
                "AWS_ACCESS_KEY_ID" | "AWS_SESSION_TOKEN" => !is_plain,
                _ if name.ends_with("REGION") => {
                    !value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
                }
                _ => false,
            }
        };
        self.0.iter().find(is_bad).map(|(name, _)| name.as_str())
    }

    /// A server's answer may quote the request.
    pub(crate) fn redact(&self, text: &str) -> String {
        let is_secret =
            |name: &str| ["KEY", "TOKEN", "PROXY"].iter().any(|word| name.contains(word));
        let secrets = self.0.iter().filter(|(name, _)| is_secret(name));
        secrets.fold(text.to_owned(), |text, (_, secret)| text.replace(secret.as_str(), "***"))
    }
}

fn config_key(name: &str) -> Option<AmazonS3ConfigKey> {
    let key = name.starts_with("AWS_").then(|| name.to_ascii_lowercase().parse().ok())??;
    // A location names its own bucket.
    (key != AmazonS3ConfigKey::Bucket).then_some(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(all: &[(&str, &str)]) -> Settings {
        Settings(all.iter().map(|&(name, value)| (name.into(), value.into())).collect())
    }

    #[test]
    fn only_keys_or_the_switch_make_requests_signed() {
        let role = ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/role");
        assert!(settings(&[role]).are_anonymous());
        assert!(settings(&[role, (USE_ROLE, "0")]).are_anonymous());
        assert!(!settings(&[role, (USE_ROLE, "True")]).are_anonymous());
        assert!(!settings(&[("AWS_ACCESS_KEY_ID", "a")]).are_anonymous());
    }
}
