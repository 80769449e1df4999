//! The report's page in headless Chromium, which must be on `PATH`.

use std::process::Command;

use serde_json::{Value, json};

use crate::fixtures::Folder;
use crate::page::{PAGE, page, parsed};

/// The page runs no script, so another holds it in a frame and looks at it.
const PROBE: &str = r#"<!doctype html>
<meta charset="utf-8">
<iframe src="page.html" width="1200" height="700"></iframe>
<pre></pre>
<script>
onload = () => {
  const page = frames[0].document;
  const all = selector => [...page.querySelectorAll(selector)];
  const box = selector => page.querySelector(selector).getBoundingClientRect();
  const answer = (() => { BODY })();
  document.querySelector("pre").textContent = encodeURIComponent(JSON.stringify(answer));
};
</script>"#;

/// What `body`, that of a JavaScript function, returns for the page that `command` writes.
fn probe(folder: &Folder, command: &str, body: &str) -> Value {
    folder.write("page.html", page(folder, command));
    folder.write("probe.html", PROBE.replace("BODY", body));
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--disable-sync", "--allow-file-access-from-files", "--dump-dom"]);
    chromium.arg(format!("--user-data-dir={}", folder.path("profile").display()));
    // As root it does not start with its sandbox.
    if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
        chromium.arg("--no-sandbox");
    }
    let output = chromium.arg(folder.path("probe.html")).output().expect("chromium is on PATH");
    let dom = String::from_utf8(output.stdout).unwrap();
    let answer = dom.split_once("<pre>").and_then(|(_, rest)| rest.split_once("</pre>"));
    let answer = percent_encoding::percent_decode_str(answer.unwrap_or_default().0);
    serde_json::from_slice(&answer.collect::<Vec<_>>())
        .unwrap_or_else(|_| panic!("no answer: {}", String::from_utf8_lossy(&output.stderr)))
}

#[test]
#[ignore = "needs Chromium"]
fn text_stays_text_and_runs_in_its_own_direction() {
    let text =
        "\nمرحبا من القاهرة\n</div><script>top.x = 1</script><img src=x> &amp; Bank of New York";
    let value = json!({"\"><img src=y>": "القاهرة", "a": "Bank of New", "b": "New York"});
    let seen = probe(
        &parsed(text, &value),
        PAGE,
        r#"
        const script = page.createElement("script");
        const foreign = all("script, img").length;
        script.textContent = "top.ran = true";
        page.body.append(script);
        return {
          text: all(".text")[0].textContent,
          marks: all("mark").map(mark => mark.textContent),
          foreign,
          runs_scripts: window.ran === true,
          is_beside: box(".fields").right <= box(".text").left,
          fills_width: box("section").right - box(".text").right < 1,
          arabic_is_right: box("mark").left > box(".text").left + box(".text").width / 2,
        };"#,
    );
    let expected = json!({
        "text": text,
        "marks": ["القاهرة", "Bank of ", "New", " York"],
        "foreign": 0,
        "runs_scripts": false,
        "is_beside": true,
        "fills_width": true,
        "arabic_is_right": true,
    });
    assert_eq!(seen, expected);
}

#[test]
#[ignore = "needs Chromium"]
fn a_field_leads_to_its_place_in_a_long_document() {
    let text =
        "Nothing happens on this line of the agreement.\n".repeat(40_000) + "Signed in Ghent";
    let seen = probe(
        &parsed(&text, &json!({"city": "Ghent"})),
        PAGE,
        r#"
        const inView = selector => box(selector).top >= 0 && box(selector).bottom <= 700;
        const before = inView("mark");
        all("td a")[0].click();
        return [before, inView("mark"), inView("tr")];"#,
    );
    assert_eq!(seen, json!([false, true, true]));
}

#[test]
#[ignore = "needs Chromium"]
fn thousands_of_results_open_and_each_link_stays_in_its_document() {
    let text = "Ada lives in Ghent";
    let folder = parsed(text, &json!({"name": "Ada", "city": "Ghent"}));
    folder.write("texts/text.txt", text);
    folder.write("reports.json", folder.read("report.json").repeat(5000));
    let seen = probe(
        &folder,
        "report reports.json --html --source texts",
        r#"
        const stays = link => {
          const target = page.getElementById(link.hash.slice(1));
          return target.closest("section") === link.closest("section");
        };
        return [all("section").length, all("a").filter(stays).length];"#,
    );
    assert_eq!(seen, json!([5000, 20_000]));
}
