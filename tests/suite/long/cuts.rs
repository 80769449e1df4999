//! What a cut takes from the text on either side of it does not change the value.

use futures_executor::block_on;
use serde::{Deserialize, Serialize};
use serde_json::json;
use typecast::providers::{Answer, Scripted, TransportErrorKind};
use typecast::{Extractable, TransportError, TypeCast};

use super::{Row, client, filler, lines, read_lines, shown, stated};

#[test]
fn the_rest_of_a_list_keeps_its_place_when_it_is_split() {
    let (text, rows) = lines(400);
    let mut requests = 0;
    let model = Scripted::from_fn(move |request| -> Answer {
        let rows = read_lines(&shown(request).0);
        requests += 1;
        match requests {
            // The first part ends early, and its rest is then refused.
            1 => json!(rows[..10]).to_string().into(),
            2 => TransportError::new(TransportErrorKind::InputTooLong, "too long").into(),
            _ => json!(rows).to_string().into(),
        }
    });
    let got: Vec<Row> = block_on(TypeCast::new(model, "test").extract(&(filler(50) + &text))).unwrap();
    assert_eq!(got, rows);
}
