//! Variables cannot safely be set in a running test, so each case runs in a child process.

use std::env;
use std::process::Command;

use typecast_providers::{Mode, Provider, Transport};

use crate::sample::request;
use crate::server::{Response, Seen};

const CHILD: &str = "TYPECAST_TEST_PROVIDER";
const NAME: &str = "environment::providers_read_their_own_variables";

/// Sends one request from a process that has only these variables, and gives what it printed.
async fn child(provider: &str, variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", NAME, "--nocapture"]).env_clear();
    // Windows cannot open a socket without it.
    command.envs(env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
    command.env(CHILD, provider).envs(variables.iter().copied());
    let output = tokio::task::spawn_blocking(move || command.output()).await.unwrap().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

/// The request that arrives when `url_variable` names a server, and every proxy variable another.
async fn arrives(provider: &str, url_variable: &str, variables: &[(&str, &str)]) -> Seen {
    let (server, proxy) = (Response::new(500, "").serve().await, Response::ok("").serve().await);
    let urls =
        [(url_variable, &*server.url), ("http_proxy", &proxy.url), ("ALL_PROXY", &proxy.url)];
    child(provider, &[variables, &urls].concat()).await;
    assert!(proxy.take().is_empty());
    server.take_one()
}

#[tokio::test]
async fn providers_read_their_own_variables() {
    if let Ok(name) = env::var(CHILD) {
        let request = request(Mode::Prompt);
        let send = async { name.parse::<Provider>()?.transport(None)?.send(&request).await };
        return println!("{:?}", send.await);
    }
    for (provider, url, key, header) in [
        ("openai", "OPENAI_BASE_URL", "OPENAI_API_KEY", "authorization: Bearer k"),
        ("anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "x-api-key: k"),
        ("anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "authorization: Bearer k"),
        ("gemini", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "x-goog-api-key: k"),
        ("openrouter", "OPENROUTER_BASE_URL", "OPENROUTER_API_KEY", "authorization: Bearer k"),
        ("ollama", "OLLAMA_HOST", "OLLAMA_API_KEY", "authorization: Bearer k"),
        ("groq", "GROQ_BASE_URL", "GROQ_API_KEY", "authorization: Bearer k"),
        ("mistral", "MISTRAL_BASE_URL", "MISTRAL_API_KEY", "authorization: Bearer k"),
        ("deepseek", "DEEPSEEK_BASE_URL", "DEEPSEEK_API_KEY", "authorization: Bearer k"),
        ("azure", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "api-key: k"),
        ("bedrock", "BEDROCK_BASE_URL", "AWS_BEARER_TOKEN_BEDROCK", "authorization: Bearer k"),
        (
            "vertex",
            "GOOGLE_VERTEX_BASE_URL",
            "CLOUDSDK_AUTH_ACCESS_TOKEN",
            "authorization: Bearer k",
        ),
        ("llamacpp", "LLAMA_CPP_BASE_URL", "LLAMA_CPP_API_KEY", "authorization: Bearer k"),
        ("vllm", "VLLM_BASE_URL", "VLLM_API_KEY", "authorization: Bearer k"),
        ("compatible", "TYPECAST_BASE_URL", "TYPECAST_API_KEY", "authorization: Bearer k"),
    ] {
        let seen = arrives(provider, url, &[(key, "k\n"), ("GOOGLE_CLOUD_PROJECT", "p")]).await;
        assert!(seen.head.lines().any(|line| line == header), "{key}");
    }
}

#[tokio::test]
async fn a_compatible_server_gets_no_other_providers_key() {
    let seen = arrives("compatible", "TYPECAST_BASE_URL", &[("OPENAI_API_KEY", "k")]).await;
    assert_eq!(seen.header("authorization"), None);
}

#[tokio::test]
async fn ollama_reads_its_context_length() {
    let seen = arrives("ollama", "OLLAMA_HOST", &[("OLLAMA_CONTEXT_LENGTH", "8192")]).await;
    assert_eq!(seen.json()["options"]["num_ctx"], 8192);
}

#[tokio::test]
async fn what_is_missing_is_named() {
    let server = Response::ok("").serve().await;
    let printed =
        child("openai", &[("OPENAI_BASE_URL", &server.url), ("OPENAI_API_KEY", "")]).await;
    assert!(printed.contains("Credentials") && printed.contains("set OPENAI_API_KEY"), "{printed}");
    assert!(server.take().is_empty());
    assert!(child("compatible", &[]).await.contains("TYPECAST_BASE_URL"));
}
