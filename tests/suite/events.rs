//! What an observer sees when the model or the mode changes.

use std::sync::{Arc, Mutex};

use typecast::providers::{Answer, Scripted, TransportErrorKind};
use typecast::{Event, Mode, RetryPolicy, TransportError, TypeCast};

use crate::fixtures::{RESUME, Resume, client, client_named, extract};

/// The requests and the changes of one extraction, which must succeed.
fn observe(client: TypeCast) -> Vec<String> {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let client = client.with_observer(move |event| {
        let line = match event {
            Event::Sending { attempt, model, .. } => format!("attempt {attempt} to {model}"),
            Event::Escalated(model) => format!("escalated to {model}"),
            Event::Downgraded(downgrade) => {
                format!("gave up {} for {:?}", downgrade.mode, downgrade.cause.kind())
            }
            _ => return,
        };
        log.lock().unwrap().push(line);
    });
    extract::<Resume>(&client).unwrap();
    seen.lock().unwrap().clone()
}

#[test]
fn an_escalation_is_seen_before_the_next_model_is_asked() {
    let (client, _) = client(["no", RESUME]);
    let client = client.with_retry(RetryPolicy::targeted(1).escalate_to("large", 1));
    assert_eq!(observe(client), ["attempt 1 to small", "escalated to large", "attempt 2 to large"]);
}

#[test]
fn a_downgrade_is_seen_and_uses_up_no_attempt() {
    let refusal = TransportError::new(TransportErrorKind::SchemaRefused, "no schemas here");
    let answers: [Answer; 2] = [refusal.into(), RESUME.into()];
    let model = Scripted::new(answers).with_modes([Mode::Native, Mode::Prompt]);
    assert_eq!(
        observe(client_named(model, "small")),
        ["attempt 1 to small", "gave up native for SchemaRefused", "attempt 1 to small"]
    );
}
