//! The requests that the session answers, one at a time.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use jupyter_protocol::{
    CommClose, CommOpen, CompleteReply, CompleteRequest, HistoryReply, InspectReply,
    InspectRequest, IsCompleteReply, IsCompleteRequest, Media, MediaType, ReplyStatus,
};
use rhaisin_session::{Candidate, Completeness, Session, guarded};
use serde_json::json;

use crate::console::CellConsole;
use crate::control::{Control, refusal};
use crate::history::History;
use crate::serve::Replies;
use crate::wire::{Content, Request};

pub(crate) struct Shell {
    pub(crate) session: Session,
    pub(crate) console: Arc<CellConsole>,
    pub(crate) control: Control,
    pub(crate) requests: Receiver<Request>,
    pub(crate) replies: Replies,
    pub(crate) history: History,
    /// The requests that were waiting when a cell failed.
    pub(crate) after_failure: VecDeque<Request>,
}

impl Shell {
    pub(crate) fn run(mut self) {
        let outbox = self.console.outbox.clone();
        loop {
            let is_aborted = !self.after_failure.is_empty();
            let request = self.after_failure.pop_front().or_else(|| self.requests.recv().ok());
            let Some(request) = request else { return };
            // Before the status, so that a client that has seen "busy" can rely on its interrupt.
            self.control.interrupt.clear();
            outbox.while_busy(&request.origin, || {
                let reply = match guarded(|| self.answer(&request, is_aborted)) {
                    Ok(Ok(reply)) => reply,
                    Ok(Err(error)) => refusal(&request, &error.to_string()),
                    Err(panic) => refusal(&request, &panic.message()),
                };
                if let Some(mut reply) = reply {
                    // With a number, a cell that was skipped would look as if it had run.
                    if reply.kind == "execute_reply" && !is_aborted {
                        reply.fields["execution_count"] = self.history.len().into();
                    }
                    self.replies.send(&request.origin, reply);
                }
            });
        }
    }

    fn answer(
        &mut self,
        request: &Request,
        is_aborted: bool,
    ) -> serde_json::Result<Option<Content>> {
        let at_end = || json!({"cursor_pos": u32::MAX});
        Ok(Some(match request.kind.as_str() {
            "execute_request" if is_aborted => {
                Content { kind: "execute_reply".to_owned(), fields: json!({"status": "aborted"}) }
            }
            "execute_request" => self.execute(request)?,
            "complete_request" => self.complete(&request.typed(at_end())?).into(),
            "inspect_request" => self.inspect(&request.typed(at_end())?).into(),
            "is_complete_request" => self.is_complete(&request.typed(json!({}))?),
            "history_request" => {
                let history = self.history.find(&request.typed(json!({}))?);
                HistoryReply { history, status: ReplyStatus::Ok, error: None }.into()
            }
            "comm_info_request" => {
                let comms = self
                    .console
                    .explorer
                    .comms(request.content.get("target_name").and_then(|name| name.as_str()));
                Content {
                    kind: "comm_info_reply".to_owned(),
                    fields: json!({"status": "ok", "comms": comms}),
                }
            }
            "comm_open" => {
                let CommOpen { comm_id, .. } = request.typed(json!({"data": {}}))?;
                let close = CommClose { comm_id, data: Default::default() };
                self.console.outbox.publish(&request.origin, close);
                return Ok(None);
            }
            _ => return Ok(self.control.answer(request)),
        }))
    }

    fn complete(&self, CompleteRequest { code, cursor_pos }: &CompleteRequest) -> CompleteReply {
        let cursor = byte_offset(code, *cursor_pos);
        let completion = self.session.complete(code, cursor);
        let [start, end] = [completion.start, cursor].map(|offset| code[..offset].chars().count());
        let typed = |Candidate { text, kind }: &Candidate| json!({"start": start, "end": end, "text": text, "type": kind});
        let types = completion.candidates.iter().map(typed).collect();
        CompleteReply {
            metadata: [("_jupyter_types_experimental".to_owned(), types)].into_iter().collect(),
            matches: completion.candidates.into_iter().map(|candidate| candidate.text).collect(),
            cursor_start: start,
            cursor_end: end,
            ..CompleteReply::default()
        }
    }

    fn inspect(&self, InspectRequest { code, cursor_pos, .. }: &InspectRequest) -> InspectReply {
        let text = self.session.inspect(code, byte_offset(code, *cursor_pos));
        let (found, forms) = (text.is_some(), text.into_iter().map(MediaType::Plain));
        InspectReply { found, data: Media::new(forms.collect()), ..InspectReply::default() }
    }

    fn is_complete(&self, IsCompleteRequest { code }: &IsCompleteRequest) -> Content {
        let mut reply = Content::from(match self.session.syntax().completeness(code) {
            Completeness::Complete => IsCompleteReply::complete(),
            Completeness::Incomplete(indent) => return IsCompleteReply::incomplete(indent).into(),
            Completeness::Invalid => IsCompleteReply::invalid(),
        });
        // The protocol has an indent only for incomplete code.
        reply.fields.as_object_mut().map(|fields| fields.remove("indent"));
        reply
    }
}

/// The protocol counts code points, and some clients overshoot.
fn byte_offset(code: &str, cursor: usize) -> usize {
    code.char_indices().nth(cursor).map_or(code.len(), |(offset, _)| offset)
}
