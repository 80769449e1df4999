//! The flags that set up a provider's HTTP requests.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use typecast::Transport;
use typecast::providers::AnyHttp;
use xxhash_rust::xxh3::xxh3_64;

use super::fallback::parse_seconds;
use crate::exit::{Result, Stop};

#[derive(Clone, Default, clap::Args)]
pub(super) struct HttpArgs {
    /// The time limit for connecting to the provider [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = parse_timeout)]
    connect_timeout: Option<Duration>,
    /// The time limit for one request [default: 600, or 1800 for a local server]
    #[arg(long, value_name = "SECONDS", value_parser = parse_timeout)]
    total_timeout: Option<Duration>,
    /// Do not ask the provider to cache the start of the prompt
    #[arg(long)]
    no_prompt_cache: bool,
    /// A header to send to the provider of --model; repeat it for several
    #[arg(long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// A field to merge into each request to the provider of --model, such as top_k=20; the value
    /// is JSON or else text, and null removes the field
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_body_field)]
    body_field: Vec<(String, Value)>,
    /// A shell command that prints an access token for the provider of --model, such as 'gcloud
    /// auth print-access-token'; it is run again when the token expires
    #[arg(long, value_name = "COMMAND")]
    token_command: Option<String>,
}

impl HttpArgs {
    /// The flags that hold for any server. The others may carry a key that is meant for one.
    pub(super) fn for_other_server(&self) -> Self {
        let Self { connect_timeout, total_timeout, no_prompt_cache, .. } = *self;
        Self { connect_timeout, total_timeout, no_prompt_cache, ..Self::default() }
    }

    /// A digest of the body fields, which may change the answers and may hold a secret.
    pub(super) fn body_digest(&self) -> Option<u64> {
        let json = json!(self.body_field).to_string();
        (!self.body_field.is_empty()).then(|| xxh3_64(json.as_bytes()))
    }

    /// Fails if a flag needs a server, for a model that has none.
    pub(super) fn check_unused(&self) -> Result {
        if !self.header.is_empty() || !self.body_field.is_empty() || self.token_command.is_some() {
            return Err(Stop::error(
                "the embedded model takes no --header, --body-field or --token-command",
            ));
        }
        Ok(())
    }

    pub(super) fn apply(
        &self,
        http: AnyHttp,
        base_url: Option<&str>,
    ) -> Result<Arc<dyn Transport>> {
        let mut http = http.with_prompt_caching(!self.no_prompt_cache);
        if let Some(url) = base_url {
            http = http.with_base_url(url);
        }
        if let Some(timeout) = self.connect_timeout {
            http = http.with_connect_timeout(timeout);
        }
        if let Some(timeout) = self.total_timeout {
            http = http.with_total_timeout(timeout);
        }
        for header in &self.header {
            // This is not left to clap, whose error would print the value.
            let (name, value) = header
                .split_once(':')
                .ok_or_else(|| Stop::error("write each --header as 'NAME: VALUE'"))?;
            http = http.with_header(name.trim(), value.trim());
        }
        for (name, value) in &self.body_field {
            http = http.with_body_field(name, value.clone());
        }
        if let Some(command) = self.token_command.clone() {
            http = http.with_token_source(move || fetch_token(command.clone()));
        }
        Ok(http.checked()?)
    }
}

fn parse_timeout(flag: &str) -> Result<Duration, &'static str> {
    parse_seconds(flag)
        .ok()
        .filter(|time| !time.is_zero())
        .ok_or("give a number of seconds above 0")
}

fn parse_body_field(flag: &str) -> Result<(String, Value), String> {
    let (name, text) = flag
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("write a name and a value, such as top_k=20")?;
    match serde_json::from_str(text) {
        Ok(value) => Ok((name.into(), value)),
        Err(error) if text.trim_start().starts_with(['{', '[', '"']) => {
            Err(format!("the value is not valid JSON: {error}"))
        }
        Err(_) => Ok((name.into(), text.into())),
    }
}

async fn fetch_token(command: String) -> Result<String, String> {
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
    let mut shell = Command::new(shell);
    // Standard input may hold the documents. The command's own errors are for the user to see.
    shell.args([flag, &command]).stdin(Stdio::null()).stderr(Stdio::inherit());
    // A runtime waits for its own threads at exit, so a command that hangs would hold up the exit.
    let (sender, output) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(shell.output()));
    let output = output
        .await
        .unwrap_or_else(|error| Err(std::io::Error::other(error)))
        .map_err(|error| format!("--token-command could not be run: {error}"))?;
    if !output.status.success() {
        return Err(format!("--token-command failed with {}", output.status));
    }
    String::from_utf8(output.stdout).map_err(|_| "--token-command printed no text".into())
}
