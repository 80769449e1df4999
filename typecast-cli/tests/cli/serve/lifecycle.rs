use serde_json::json;

use super::harness::{ADA, person, schema, serve};
use crate::fixtures::Folder;

#[test]
fn a_caller_that_hangs_up_cancels_its_request() {
    for stream in [false, true] {
        let (mut served, model) = serve("");
        let caller = served.begin(&json!({"schema": schema(), "text": "Ada 36", "stream": stream}));
        let mut call = model.accept();
        drop(caller);
        call.exchange.await_hang_up();
        assert_eq!(served.log_line(), "/v1/extract - cancelled");
        served.await_health("in_flight", 0);
        assert!(model.was_never_called());
    }
}

#[test]
#[cfg(unix)]
fn shutdown_lets_requests_in_flight_finish() {
    for signal in ["TERM", "INT"] {
        let (mut served, model) = serve("");
        let mut idle = served.send("GET /health", &[], "");
        idle.finish();
        assert_eq!(served.log_line(), "/health 200 ok");
        let mut whole = served.begin(&person("Ada 36"));
        let whole_call = model.accept();
        let mut events =
            served.begin(&json!({"schema": schema(), "text": "Ada 36", "stream": true}));
        let mut streamed_call = model.accept();

        served.signal(signal);
        assert!(served.log_line().starts_with("shutting down"));
        idle.await_hang_up();
        whole_call.reply(ADA);
        assert_eq!(whole.finish().status, 200);
        streamed_call.start_streaming("");
        streamed_call.finish_streaming(ADA);
        events.head();
        assert_eq!(std::iter::from_fn(|| events.event()).last().unwrap().0, "result");
        assert!(served.exits_well());
        assert_eq!([served.log_line(), served.log_line()], ["/v1/extract 200 ok"; 2]);
    }
}

#[test]
#[cfg(unix)]
fn a_second_signal_stops_at_once() {
    let (mut served, model) = serve("");
    let mut caller = served.begin(&person("Ada 36"));
    let _call = model.accept();
    served.signal("TERM");
    served.log_line();
    served.signal("TERM");
    caller.await_hang_up();
    assert!(served.exits_well());
}

#[test]
fn an_address_in_use_is_named() {
    let (served, model) = serve("");
    let args = format!("serve --listen {} {}", served.address, model.flags);
    let (code, _, told) = Folder::new().run(&args, "");
    assert!(code == 2 && told.contains(&format!("cannot listen on {}", served.address)), "{told}");
}
