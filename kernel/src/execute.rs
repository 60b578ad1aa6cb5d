//! Running a cell.

use std::time::Duration;

use jupyter_protocol::{
    ErrorOutput, ExecuteInput, ExecuteReply, ExecuteRequest, ExpressionResult, Payload, ReplyError,
    ReplyStatus,
};
use rhaisin_session::{Console, Failure, NOTEBOOK_WIDTH, Outcome, Session, Shown, Stream};
use serde_json::json;

use crate::console::{RunningCell, output};
use crate::history::Entry;
use crate::shell::Shell;
use crate::wire::{Content, Request};

/// "Run all" sends its cells one after another, so some may still be on their way.
const IN_FLIGHT: Duration = Duration::from_millis(20);
/// History keeps no more of a result.
const KEPT_OUTPUT_CHARS: usize = 200;

impl Shell {
    pub(crate) fn execute(&mut self, request: &Request) -> serde_json::Result<Content> {
        let defaults = json!({"silent": false, "store_history": true});
        let cell: ExecuteRequest = request.typed(defaults)?;
        *self.console.cell.write() = RunningCell {
            origin: request.origin.clone(),
            is_silent: cell.silent,
            allows_input: cell.allow_stdin,
            outputs: Default::default(),
        };
        let is_stored = cell.store_history && !cell.silent;
        let number = self.history.len() + usize::from(is_stored);
        let execution_count = number.into();
        self.console.publish(ExecuteInput { code: cell.code.clone(), execution_count });

        let (mut reply, mut kept) = (ExecuteReply::default(), String::new());
        let name = if is_stored { format!("cell {number}") } else { "cell".to_owned() };
        let run = if cell.silent { Session::execute_aside } else { Session::execute };
        match run(&mut self.session, &name, &cell.code) {
            Ok(Outcome::Done(None)) => {}
            Ok(Outcome::Done(Some(shown))) => {
                kept = shown.text(NOTEBOOK_WIDTH).chars().take(KEPT_OUTPUT_CHARS).collect();
                let mut result = output("execute_result", self.console.explorer.bundle(&shown));
                result.fields["execution_count"] = number.into();
                self.console.publish(result);
            }
            // The client shuts the kernel down. If it ended by itself, it would count as having died.
            Ok(Outcome::Quit) => {
                self.session.reset();
                self.console.write(Stream::Out, "The session has ended.\n");
                reply.payload.push(Payload::AskExit { keepkernel: false });
                self.hold_waiting_requests();
            }
            Err(failure) => {
                let ReplyError { ename, evalue, traceback } = describe(&failure);
                self.console.publish(ErrorOutput { ename, evalue, traceback });
                (reply.status, reply.error) = (ReplyStatus::Error, Some(describe(&failure).into()));
                if cell.stop_on_error && !cell.silent {
                    self.hold_waiting_requests();
                }
            }
        }
        if is_stored {
            self.history.push(Entry { input: cell.code, output: kept });
        }
        let expressions = cell.user_expressions.into_iter().flatten();
        let evaluate = |(name, code): (String, String)| (name, self.evaluate(&code));
        reply.user_expressions = Some(expressions.map(evaluate).collect());
        Ok(reply.into())
    }

    /// This comes before the reply, so that nothing sent in answer to the failure is aborted.
    fn hold_waiting_requests(&mut self) {
        let deadline = std::time::Instant::now() + 10 * IN_FLIGHT;
        while std::time::Instant::now() < deadline
            && let Ok(request) = self.requests.recv_timeout(IN_FLIGHT)
        {
            self.after_failure.push_back(request);
        }
    }

    fn evaluate(&mut self, code: &str) -> ExpressionResult {
        let shown = match self.session.execute_aside("expression", code) {
            Ok(Outcome::Done(Some(shown))) => shown,
            Ok(_) => Shown::Text("()".to_owned()),
            Err(failure) => {
                let ReplyError { ename, evalue, traceback } = describe(&failure);
                return ExpressionResult::Error { ename, evalue, traceback };
            }
        };
        let data = serde_json::from_value(shown.bundle().data);
        ExpressionResult::Ok { data: data.unwrap_or_default(), metadata: Default::default() }
    }
}

/// The traceback has the message too, as some clients show nothing else.
fn describe(failure: &Failure) -> ReplyError {
    let traceback = failure.traceback();
    ReplyError { ename: failure.name().to_owned(), evalue: failure.message(), traceback }
}
