//! How long a user's debug build takes: `cargo bench --bench compile`.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

const TYPECAST: &str = r#"
#[derive(Debug, serde::Deserialize, typecast::Extractable)]
struct Person { name: String, age: u8 }

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let tc = typecast::TypeCast::new(typecast::providers::OpenAi::from_env(), "gpt-6-luna");
    println!("{:?}", tc.extract::<Person>("Ada is 36.").await);
}"#;

const RSTRUCTOR: &str = r#"
use rstructor::LLMClient;

#[derive(Debug, serde::Serialize, serde::Deserialize, rstructor::Instructor)]
struct Person { name: String, age: u8 }

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let client = rstructor::OpenAIClient::from_env().unwrap();
    println!("{:?}", client.extract::<Person>("Ada is 36.").await);
}"#;

fn main() {
    let library = Path::new(env!("CARGO_MANIFEST_DIR")).join("../typecast");
    let ours = project(&format!("typecast = {{ path = {library:?} }}"));
    let theirs = project("rstructor = \"0.6\"");
    println!("\n| A clean debug build | Crates | Seconds |\n|---|---|---|");
    for (name, folder, source) in [("typecast", &ours, TYPECAST), ("rstructor", &theirs, RSTRUCTOR)]
    {
        let (crates, seconds) = build(folder.path(), source);
        println!("| Hello world with {name} | {crates} | {seconds:.0} |");
    }
    println!("\n| Seconds to compile | `Deserialize` | With `Extractable` |\n|---|---|---|");
    for count in [20, 200] {
        let [serde, both] = [false, true].map(|both| build(ours.path(), &types(count, both)).1);
        println!("| {count} structs of six fields | {serde:.1} | {both:.1} |");
    }
}

fn project(dependency: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().expect("a folder");
    let manifest = format!(
        r#"package = {{ name = "hello", edition = "2024" }}
        bin = [{{ name = "hello", path = "main.rs" }}]
        [dependencies]
        {dependency}
        serde = {{ version = "1", features = ["derive"] }}
        serde_json = "1"
        tokio = {{ version = "1", features = ["macros", "rt"] }}"#
    );
    fs::write(folder.path().join("Cargo.toml"), manifest).expect("a file");
    cargo(folder.path(), "fetch");
    folder
}

/// A program that decodes each of `count` structs, through typecast or through serde_json.
fn types(count: usize, is_extractable: bool) -> String {
    let (derive, rule, read) = match is_extractable {
        true => ("typecast::Extractable", "#[extract(length(max = 40))]", "typecast::parse"),
        false => ("", "", "serde_json::from_str"),
    };
    let (mut items, mut calls) = (String::new(), String::new());
    for n in 0..count {
        let fields = "id: u64, note: Option<String>, tags: Vec<String>, paid: bool, sum: f64";
        let _ = writeln!(items, "#[derive(serde::Deserialize, {derive})]");
        let _ = writeln!(items, "struct T{n} {{ {rule} name: String, {fields} }}");
        let _ = writeln!(calls, "assert!({read}::<T{n}>(\"\").is_err());");
    }
    format!("#![allow(dead_code)]\n{items}fn main() {{ {calls} }}")
}

/// How many crates were compiled, and in how many seconds.
fn build(folder: &Path, source: &str) -> (usize, f64) {
    fs::write(folder.join("main.rs"), source).expect("a file");
    let started = Instant::now();
    (cargo(folder, "build").matches("Compiling ").count(), started.elapsed().as_secs_f64())
}

fn cargo(folder: &Path, command: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg(command).current_dir(folder).env("CARGO_TARGET_DIR", folder.join("target"));
    let output = cargo.output().expect("cargo starts");
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{log}");
    log
}
