//! The requests that need no session, and so are answered even while a cell runs.

use std::sync::Arc;

use jupyter_protocol::{
    HelpLink, InterruptReply, KernelInfoReply, LanguageInfo, ReplyStatus, ShutdownReply,
};
use rhaisin_session::{BANNER, Interrupt};
use serde_json::json;
use tokio::sync::Notify;

use crate::wire::{Content, PROTOCOL_VERSION, Request};

#[derive(Clone, Default)]
pub(crate) struct Control {
    pub(crate) interrupt: Interrupt,
    pub(crate) shutdown: Arc<Notify>,
    /// Whether Pygments has been given a lexer for Rhai.
    pub(crate) has_lexer: bool,
}

impl Control {
    /// Gives `None` for a message that wants no reply.
    pub(crate) fn answer(&self, request: &Request) -> Option<Content> {
        let (status, error) = (ReplyStatus::Ok, None);
        Some(match request.kind.as_str() {
            "kernel_info_request" => kernel_info(self.has_lexer),
            "interrupt_request" => {
                self.interrupt.raise();
                InterruptReply { status, error }.into()
            }
            "shutdown_request" => {
                self.shutdown.notify_one();
                let restart = request.content.get("restart") == Some(&json!(true));
                ShutdownReply { restart, status, error }.into()
            }
            other => refusal(request, &format!("this kernel does not take a {other}"))?,
        })
    }
}

pub(crate) fn refusal(request: &Request, reason: &str) -> Option<Content> {
    let fields =
        json!({"status": "error", "ename": "BadRequest", "evalue": reason, "traceback": [reason]});
    Some(Content { kind: request.reply_kind()?, fields })
}

fn kernel_info(has_lexer: bool) -> Content {
    let mut reply = Content::from(KernelInfoReply {
        status: ReplyStatus::Ok,
        protocol_version: PROTOCOL_VERSION.to_owned(),
        implementation: "rhaisin".to_owned(),
        implementation_version: env!("CARGO_PKG_VERSION").to_owned(),
        language_info: LanguageInfo {
            name: "rhai".to_owned(),
            version: "1.27".to_owned(),
            mimetype: Some("text/x-rhai".to_owned()),
            file_extension: Some(".rhai".to_owned()),
            // Of the lexers that Pygments has itself, Rust's makes the fewest mistakes.
            pygments_lexer: Some(if has_lexer { "rhai" } else { "rust" }.to_owned()),
            codemirror_mode: None,
            nbconvert_exporter: None,
        },
        banner: BANNER.to_owned(),
        help_links: vec![HelpLink {
            text: "The Rhai language".to_owned(),
            url: "https://rhai.rs/book/ref/".to_owned(),
        }],
        debugger: false,
        error: None,
    });
    // Where JupyterLab lacks the name it takes the type. Some clients need a version.
    reply.fields["language_info"]["codemirror_mode"] =
        json!({"name": "rhai", "mime": "text/x-swift", "version": 1});
    reply
}
