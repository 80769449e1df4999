//! Where a text gives each date and time of day, in any usual spelling.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::chars::is_digit;
use super::dates::MONTHS;
use super::plain::Plain;

/// In bytes. A longer value is more than a date and a time.
const LONGEST_VALUE: usize = 48;
/// In bytes. A time that is further from a date belongs to something else.
const WIDEST_GAP: usize = 40;

/// One reading of a date or a time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Moment {
    Date { year: Option<u32>, month: u32, day: Option<u32> },
    Time { seconds: u32 },
}

const MIDNIGHT: Moment = Moment::Time { seconds: 0 };

/// A value that is a date, a time, or a date with a time.
pub(super) struct When {
    first: Moment,
    time: Option<Moment>,
}

impl When {
    /// `None` if `value` is anything more, or has several readings. An offset from UTC is ignored.
    pub(super) fn parse(value: &str) -> Option<Self> {
        static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
            let time = r"([0-9]{2}:[0-9]{2}(?::[0-9]{2})?)(?:\.0+)?(?:Z|[-+][0-9]{2}:?[0-9]{2})?";
            Regex::new(&format!("^(?:([-0-9]{{10}})[T ])?{time}$")).expect("a fixed pattern")
        });
        if value.len() > LONGEST_VALUE || !value.contains(is_digit) {
            return None;
        }
        let Some(parts) = TIMESTAMP.captures(value) else {
            return Some(Self { first: sole_reading(value)?, time: None });
        };
        let time = sole_reading(&parts[2])?;
        Some(match parts.get(1) {
            Some(date) => Self { first: sole_reading(date.as_str())?, time: Some(time) },
            None => Self { first: time, time: None },
        })
    }

    pub(super) fn year(&self) -> Option<u32> {
        match self.first {
            Moment::Date { year, .. } => year,
            Moment::Time { .. } => None,
        }
    }
}

fn sole_reading(value: &str) -> Option<Moment> {
    let mut readings = mentions(value);
    readings.retain(|(_, place)| place.len() == value.len());
    readings.dedup();
    match readings[..] {
        [(moment, _)] => Some(moment),
        _ => None,
    }
}

/// The places of each date and time in a text.
pub(super) struct Calendar(HashMap<Moment, Vec<Range<usize>>>);

impl Calendar {
    pub(super) fn new(plain: &Plain) -> Self {
        let mut places = HashMap::<_, Vec<_>>::new();
        for (moment, place) in mentions(&plain.text) {
            places.entry(moment).or_default().push(plain.original(place));
        }
        for places in places.values_mut() {
            places.sort_by_key(|place| place.start);
            places.dedup();
        }
        Self(places)
    }

    /// The places of `when`, in order. If the text states its year somewhere, `3 May` will do.
    pub(super) fn places(&self, when: &When, is_year_stated: bool) -> Vec<Range<usize>> {
        let dates = match (self.of(when.first), when.first) {
            ([], Moment::Date { month, day, .. }) if is_year_stated => {
                self.of(Moment::Date { year: None, month, day })
            }
            (places, _) => places,
        };
        // A timestamp needs a time even where the text gives only the day.
        let Some(time) = when.time.filter(|time| *time != MIDNIGHT) else { return dates.to_vec() };
        let times = self.of(time);
        let with_time = |date: &Range<usize>| {
            let near = times.partition_point(|time| time.end + WIDEST_GAP < date.start);
            let time = times.get(near).filter(|time| time.start <= date.end + WIDEST_GAP)?;
            Some(date.start.min(time.start)..date.end.max(time.end))
        };
        dates.iter().filter_map(with_time).collect()
    }

    fn of(&self, moment: Moment) -> &[Range<usize>] {
        self.0.get(&moment).map_or(&[], Vec::as_slice)
    }
}

/// Each reading of each date and time in `text`.
fn mentions(text: &str) -> Vec<(Moment, Range<usize>)> {
    static SPELLINGS: LazyLock<[Regex; 9]> = LazyLock::new(|| {
        let name = format!(r"(?<name>{})(?-u:\b)", MONTHS.join(" ").replace(' ', "|"));
        let start = r"(?-u:\b)";
        let day = r"(?<day>[0-9]{1,2})(?:st|nd|rd|th|er)?";
        let year = r"\.?,?\s*(?:del?\s+|of\s+)?(?<year>[12][0-9]{3})";
        let half = r"\s?(?<half>[ap])(?:m(?-u:\b)|\.\s?m\.?)";
        [
            r"(?<year>[0-9]{4})[-/.年](?<month>[0-9]{1,2})(?:[-/.月](?<day>[0-9]{1,2})日?|月)?".into(),
            r"(?<either>[0-9]{1,2})[-/.](?<or>[0-9]{1,2})[-/.](?<year>[0-9]{4}|[0-9]{2})".into(),
            format!(r"{day}\.?(?:\s+day)?(?:\s+of|\s+de)?[-/\s]*{name}(?:[-/](?<short>[0-9]{{2,4}})|{year})?"),
            format!(r"{start}{name}\.?\s+(?:the\s+)?{day}(?:{year})?"),
            format!(r"{start}{name}{year}"),
            format!(r"(?<hour>[0-9]{{1,2}}):(?<minute>[0-9]{{2}})(?::(?<second>[0-9]{{2}}))?(?:{half})?"),
            format!(r"(?<hour>[0-9]{{1,2}})(?:\.(?<minute>[0-9]{{2}}))?(?:{half}|\s?uhr|\so'clock)"),
            r"(?<hour>[0-9]{1,2})[h時时](?<minute>[0-9]{2})".into(),
            format!(r"{start}(?:(?<noon>noon|midday)|(?<midnight>midnight)){start}"),
        ]
        .map(|pattern: String| Regex::new(&format!("(?i){pattern}")).expect("a fixed pattern"))
    });
    let mut mentions = Vec::new();
    for parts in SPELLINGS.iter().flat_map(|spelling| spelling.captures_iter(text)) {
        let place = parts.get_match().range();
        if is_whole(text, &place) {
            let readings = dates(&parts).into_iter().chain(time(&parts));
            mentions.extend(readings.map(|moment| (moment, place.clone())));
        }
    }
    mentions
}

/// `May 20` is not in `May 2031`, nor `30 pm` in `7:30 pm`, nor `1.2.24` in `10.1.2.24`.
fn is_whole(text: &str, place: &Range<usize>) -> bool {
    let before = &text[..place.start];
    let after = &text[place.end..];
    !before.strip_suffix([':', '.']).unwrap_or(before).ends_with(is_digit)
        && !after.starts_with(is_digit)
}

fn number(parts: &Captures<'_>, name: &str) -> Option<u32> {
    parts.name(name)?.as_str().parse().ok()
}

fn dates(parts: &Captures<'_>) -> Vec<Moment> {
    let years = match number(parts, "year").or(number(parts, "short")) {
        Some(short @ ..100) => vec![Some(1900 + short), Some(2000 + short)],
        year => vec![year],
    };
    let month = number(parts, "month").or_else(|| month_named(parts.name("name")?.as_str()));
    let days = match (month, number(parts, "either"), number(parts, "or")) {
        (Some(month), ..) => vec![(month, number(parts, "day"))],
        // `3/4/2031` is in March or in April, as the country has it.
        (None, Some(either), Some(or)) => vec![(either, Some(or)), (or, Some(either))],
        _ => Vec::new(),
    };
    let mut dates = Vec::new();
    for (month, day) in days.into_iter().filter(|(month, _)| (1..=12).contains(month)) {
        dates.extend(years.iter().map(|&year| Moment::Date { year, month, day }));
    }
    dates
}

fn month_named(name: &str) -> Option<u32> {
    let name = name.to_lowercase();
    let mut months = (1..).zip(MONTHS);
    months.find(|(_, names)| names.split(' ').any(|known| known == name)).map(|(month, _)| month)
}

fn time(parts: &Captures<'_>) -> Option<Moment> {
    let half = parts.name("half").map(|half| half.as_str());
    let hour = match (number(parts, "hour"), half) {
        (Some(hour @ ..=12), Some("a" | "A")) => hour % 12,
        (Some(hour @ ..=12), Some(_)) => hour % 12 + 12,
        (Some(hour), _) => hour,
        (None, _) if parts.name("noon").is_some() => 12,
        (None, _) => return parts.name("midnight").map(|_| MIDNIGHT),
    };
    let minute = number(parts, "minute").unwrap_or(0);
    let second = number(parts, "second").unwrap_or(0);
    let is_time = hour < 24 && minute < 60 && second < 60;
    is_time.then_some(Moment::Time { seconds: (hour * 60 + minute) * 60 + second })
}
