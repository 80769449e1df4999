//! Standard input, mended for rmcp.
//!
//! rmcp drops a request that is not strictly JSON, and the client then waits for ever.

use std::io::{BufRead, Read};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWriteExt};
use tokio::runtime::Handle;

/// The call that stands in for a request that cannot be read. Its argument `cause` says why.
pub(super) const UNREADABLE: &str = "typecast/unreadable";

/// A longer line is no JSON in any of its pieces, and so passes unchanged to rmcp's own limit.
const MAX_PIECE_BYTES: u64 = 8 << 20;

pub(super) fn mended_stdin() -> impl AsyncRead + Send + Unpin {
    let (reader, mut writer) = tokio::io::duplex(64 << 10);
    let runtime = Handle::current();
    // However the thread ends, the writer is dropped, and the server sees the end of its input.
    std::thread::spawn(move || -> std::io::Result<()> {
        let mut stdin = std::io::stdin().lock();
        loop {
            let mut line = Vec::new();
            if stdin.by_ref().take(MAX_PIECE_BYTES).read_until(b'\n', &mut line)? == 0 {
                return Ok(());
            }
            if let Some(request) = replacement(&line) {
                line = format!("{request}\n").into_bytes();
            }
            runtime.block_on(writer.write_all(&line))?;
        }
    });
    reader
}

/// The request to pass on in place of this line, if it needs one.
fn replacement(line: &[u8]) -> Option<Value> {
    #[derive(Deserialize)]
    struct Request {
        id: Value,
    }

    match serde_json::from_slice::<Value>(line) {
        // Some clients write null for a tool that takes no arguments.
        Ok(mut request) if request.pointer("/params/arguments") == Some(&Value::Null) => {
            *request.pointer_mut("/params/arguments")? = json!({});
            Some(request)
        }
        Ok(_) => None,
        Err(error) => {
            // The other members are skipped, which lets a lone surrogate or deep nesting pass.
            let Request { id } = serde_json::from_slice(line).ok()?;
            let params = json!({"name": UNREADABLE, "arguments": {"cause": error.to_string()}});
            Some(json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}))
        }
    }
}
