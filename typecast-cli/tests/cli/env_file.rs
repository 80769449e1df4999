use crate::fixtures::{Folder, Server};

const EXTRACT: &str = "extract --schema person.json ada.txt --report report.json";

/// A folder whose `.env` names the model `from-file`, at the server's address.
fn folder(server: &Server) -> Folder {
    let folder = Folder::new();
    let url = server.url();
    folder.write("ada.txt", "Ada 36");
    folder.write(
        ".env",
        format!("# Ours\r\nTYPECAST_MODEL=compatible/from-file\r\nTYPECAST_BASE_URL=\"{url}\"\r\n"),
    );
    folder
}

fn model_asked(folder: &Folder) -> String {
    let report: typecast::ExtractionReport =
        serde_json::from_str(&folder.read("report.json")).unwrap();
    report.attempts[0].model.clone().unwrap()
}

#[test]
fn it_is_read_only_when_it_is_named() {
    let server = Server::of_people();
    let folder = folder(&server);
    let (code, _, told) = folder.run(&format!("{EXTRACT} --model compatible/m"), "");
    assert!(code == 2 && told.contains("needs a base URL"), "{told}");

    assert_eq!(folder.run(&format!("{EXTRACT} --env-file .env"), "").0, 0);
    assert_eq!(model_asked(&folder), "from-file");
}

#[test]
fn a_variable_that_is_set_already_wins() {
    let folder = folder(&Server::of_people());
    let mut command = folder.command(&format!("{EXTRACT} --env-file .env"));
    assert!(command.env("TYPECAST_MODEL", "compatible/set").output().unwrap().status.success());
    assert_eq!(model_asked(&folder), "set");
}

#[test]
fn a_bad_line_is_never_quoted() {
    let folder = Folder::new();
    folder.write(".env", "A=1\nsk-secret and more\n");
    let (code, _, told) = folder.run("schema --schema person.json --env-file .env", "");
    assert!(code == 2 && told.contains(".env, line 2") && !told.contains("secret"), "{told}");
}

#[test]
fn a_dollar_sign_never_cuts_a_value_short() {
    let server = Server::of_people();
    let folder = folder(&server);
    let url = server.url();
    let run = |value: &str| {
        folder.write(".env", format!("N=cd\nTYPECAST_MODEL={value}\n"));
        folder.run(&format!("{EXTRACT} --env-file .env --base-url {url}"), "")
    };
    for value in ["vllm/ab$cd12", "\"vllm/a'b #$cd\""] {
        let (code, _, told) = run(value);
        assert!(code == 2 && told.contains("line 2: a $"), "{told}");
    }
    for (value, model) in
        [("'vllm/ab$cd' # $5", "ab$cd"), (r"vllm/ab\$cd", "ab$cd"), ("vllm/ab${N}", "abcd")]
    {
        assert_eq!(run(value).0, 0, "{value}");
        assert_eq!(model_asked(&folder), model);
    }
}
