//! Where the job is, checked against the head of the posting.

use serde::{Deserialize, Serialize};
use typecast::{Extractable, Tidy};

const COUNTRIES: &str = "India, United States, USA, United Kingdom, UK, Canada, Germany, France, Netherlands, \
    Ireland, Singapore, Australia, United Arab Emirates, UAE, Poland, Spain, Sweden, Switzerland, Japan, Brazil, \
    Mexico, Israel, Philippines, Malaysia";

#[derive(Debug, Serialize, Deserialize, Extractable)]
#[serde(deny_unknown_fields)]
#[extract(tidy = fill_from_header)]
pub(crate) struct Location {
    /// The plain city name; null if there is none, or several.
    #[extract(trim)]
    city: Option<String>,
    /// Null if unstated.
    #[extract(trim)]
    country: Option<String>,
    /// Only as stated; otherwise unspecified.
    mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Extractable)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Remote,
    Hybrid,
    Onsite,
    Unspecified,
}

/// Fills in what the model left open. Where both have a value, the model's stays.
fn fill_from_header(location: &mut Location, tidy: &mut Tidy<'_>) {
    let lines =
        tidy.source().unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty());
    let header: String = lines.take(10).collect::<Vec<_>>().join("\n").chars().take(2000).collect();
    let lines: Vec<_> = header.lines().map(split_mode).collect();

    let (city, country) =
        lines.iter().skip(1).find_map(|(line, _)| place(line)).unwrap_or_default();
    for (name, own, found) in
        [("city", &mut location.city, city), ("country", &mut location.country, country)]
    {
        if let Some(found) = found
            && !own.get_or_insert(found.into()).eq_ignore_ascii_case(found)
        {
            tidy.note(format!("the header gives the {name} as {found}"));
        }
    }
    let mut modes = lines.iter().filter_map(|(_, mode)| *mode);
    match modes.next().filter(|first| modes.all(|mode| mode == *first)) {
        Some(mode) if location.mode == Mode::Unspecified => location.mode = mode,
        Some(mode) if location.mode != mode => {
            tidy.note(format!("the header gives the mode as {mode:?}"))
        }
        _ => {}
    }
}

/// A line without its mode label, which is the whole line or stands in brackets at its end.
fn split_mode(line: &str) -> (&str, Option<Mode>) {
    let bracketed = line.strip_suffix([')', ']']).and_then(|line| line.rsplit_once(['(', '[']));
    let (rest, label) = bracketed.unwrap_or(("", line));
    match label.trim_matches([' ', '.', ':']).to_lowercase().as_str() {
        "remote" => (rest, Some(Mode::Remote)),
        "hybrid" => (rest, Some(Mode::Hybrid)),
        "on-site" | "onsite" | "on site" => (rest, Some(Mode::Onsite)),
        _ => (line, None),
    }
}

/// The city and country of a line such as `Pune, Maharashtra, India` or `Greater Delhi Area`.
fn place(line: &str) -> Option<(Option<&str>, Option<&str>)> {
    let (line, parts) = (line.trim(), line.split(',').map(str::trim).collect::<Vec<_>>());
    if parts.len() > 4 || line.chars().count() > 80 || line.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let between = |start: &str, end: &str| {
        let is_framed = line.to_ascii_lowercase().strip_prefix(start)?.ends_with(end);
        is_framed.then(|| &line[start.len()..line.len() - end.len()])
    };
    if let Some(city) = between("greater ", " area").or_else(|| between("", " metropolitan region"))
    {
        return Some((Some(city), None));
    }
    let country = parts
        .last()
        .filter(|last| COUNTRIES.split(", ").any(|known| known.eq_ignore_ascii_case(last)))?;
    Some(((parts.len() > 1).then_some(parts[0]), Some(country)))
}
