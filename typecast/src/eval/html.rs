//! The results as one page, with no script and no other file.

use super::results::SHARES;
use super::{Results, Run};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>typecast eval</title>
<style>
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .25rem .6rem; border-bottom: 1px solid #8884 }
td { unicode-bidi: isolate }
td:nth-child(n + 3) { overflow-wrap: anywhere }
svg { display: block; width: 100%; min-width: 16rem; height: 1.4em; overflow: visible }
.axis { stroke: #8886 } .interval { stroke: #3b82c4; stroke-width: 4 } circle { fill: currentColor }
</style>
<h1>typecast eval</h1>
"#;

pub(super) fn page(results: &Results) -> String {
    let mut page = format!("{HEAD}<h2>Estimates and their 95% intervals</h2>\n");
    let plots = SHARES.iter().flat_map(|(label, share)| {
        results.runs.iter().filter_map(move |run| {
            let estimate = share(&run.scores)?;
            let plot = format!(
                r#"<svg role="img" aria-label="{estimate}"><line class="axis" x1="0" x2="100%" y1="50%" y2="50%"/><line class="interval" x1="{:.1}%" x2="{:.1}%" y1="50%" y2="50%"/><circle cx="{:.1}%" cy="50%" r="4"/></svg>"#,
                estimate.low, estimate.high, estimate.percent
            );
            Some(vec![escape(label), escape(&run.name), estimate.to_string(), plot])
        })
    });
    page += &table(["Figure", "Run", "Estimate", "From 0 to 100"].map(Into::into).into(), plots);

    let mut rows =
        results.table().into_iter().map(|row| row.iter().map(|cell| escape(cell)).collect());
    page += "<h2>All figures</h2>\n";
    page += &table(rows.next().unwrap_or_default(), rows);
    for run in results.runs.iter().filter(|run| !run.scores.labelled.is_empty()) {
        page += &format!("<h2>Wrong fields: {}</h2>\n", escape(&run.name));
        page +=
            &table(["Document", "Field", "Extracted", "Label"].map(Into::into).into(), misses(run));
    }
    page + "</html>\n"
}

fn misses(run: &Run) -> impl Iterator<Item = Vec<String>> {
    run.scores.labelled.iter().flat_map(|document| {
        let none = (!document.has_value).then_some([&document.id, "all", "no valid value", ""]);
        let wrong =
            document.misses.iter().map(|miss| [&*document.id, &miss.path, &miss.got, &miss.label]);
        wrong.chain(none).map(|row| row.map(escape).into())
    })
}

/// The cells are HTML already.
fn table(heading: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let row = |tag: &str, cells: Vec<String>| {
        format!("<tr><{tag}>{}</{tag}></tr>\n", cells.join(&format!("</{tag}><{tag}>")))
    };
    format!(
        "<table>\n{}{}</table>\n",
        row("th", heading),
        rows.map(|cells| row("td", cells)).collect::<String>()
    )
}

fn escape(text: &str) -> String {
    html_escape::encode_text(text).into_owned()
}
