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
figure { display: inline-block; margin: 0 2rem 1rem 0; max-width: 100% }
figure svg { width: 28rem; max-width: 100%; height: auto; font-size: 12px } text { fill: currentColor }
polyline { fill: none; stroke: #3b82c4; stroke-width: 2.5 }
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

    let curves: String = results.runs.iter().filter_map(accuracy_curve).collect();
    if !curves.is_empty() {
        page += "<h2>Accuracy against the share of values accepted</h2>\n";
        page += "<p>Values are accepted from the highest confidence down.</p>\n";
        page += &curves;
    }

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

fn accuracy_curve(run: &Run) -> Option<String> {
    let curve = &run.scores.ranking.as_ref()?.curve;
    // The plot is 400 by 200, with its origin at the lower left.
    let x = |percent: f64| 4.0 * percent;
    let y = |percent: f64| 200.0 - 2.0 * percent;
    let mut svg = String::new();
    for tick in [0.0, 25.0, 50.0, 75.0, 100.0] {
        let (x, y) = (x(tick), y(tick));
        svg += &format!(r#"<line class="axis" x1="0" x2="400" y1="{y}" y2="{y}"/>"#);
        svg += &format!(r#"<text x="-6" y="{y}" dy="4" text-anchor="end">{tick}</text>"#);
        svg += &format!(r#"<text x="{x}" y="216" text-anchor="middle">{tick}</text>"#);
    }
    // The values of the highest confidence are accepted together, so the line starts level.
    let start = (0.0, curve.first()?.1);
    let points = [start].into_iter().chain(curve.iter().copied());
    let points: Vec<_> =
        points.map(|(accepted, right)| format!("{:.1},{:.1}", x(accepted), y(right))).collect();
    svg += &format!(r#"<polyline points="{}"/>"#, points.join(" "));
    svg += r#"<text x="200" y="234" text-anchor="middle">Values accepted, %</text>"#;
    svg +=
        r#"<text transform="translate(-36 100) rotate(-90)" text-anchor="middle">Right, %</text>"#;
    let label = "Accuracy against the share of values accepted";
    Some(format!(
        "<figure><svg role=\"img\" aria-label=\"{label}\" viewBox=\"-50 -10 465 250\">{svg}</svg>\
         <figcaption>{}</figcaption></figure>\n",
        escape(&run.name)
    ))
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
