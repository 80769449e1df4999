//! Whether a passage gives a date, a time or a duration that is written as in ISO 8601.

use std::sync::LazyLock;

use regex::Regex;

use super::Source;
use super::chars::is_digit;
use crate::number::Exact;

/// In English, German, French and Spanish.
pub(super) const MONTHS: [&str; 12] = [
    "january jan januar janvier enero",
    "february feb februar février febrero",
    "march mar märz mars marzo",
    "april apr avril abril",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet julio",
    "august aug août agosto",
    "september sep sept septembre septiembre",
    "october oct oktober okt octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember dez décembre diciembre",
];

/// Whether `value` is a date, a time or both, and `passage` has each of its parts. Only the year
/// may come from the rest of `source`. The offset from UTC is not compared.
pub(super) fn is_given(value: &str, passage: &Source<'_>, source: &Source<'_>) -> bool {
    static ISO: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"([0-9]{4})-([0-9]{2})(?:-([0-9]{2}))?";
        let time = r"([0-9]{2}):([0-9]{2})(?::([0-9]{2})(?:\.[0-9]+)?)?(?:Z|[-+][0-9:]+)?";
        Regex::new(&format!("^(?:{date})?(?:[T ]?{time})?$")).expect("a fixed pattern")
    });
    let Some(parts) = ISO.captures(value).filter(|_| !value.is_empty()) else { return false };
    let [year, month, day, hour, minute, second] =
        [1, 2, 3, 4, 5, 6].map(|group| parts.get(group)?.as_str().parse::<u32>().ok());
    let passage = Passage::new(passage);
    // A timestamp needs a time even where the text gives only the day.
    let is_filler = year.is_some() && [hour, minute].iter().all(|part| *part == Some(0));
    year.is_none_or(|year| passage.has_year(year, source))
        && month.is_none_or(|month| passage.has_month_and_day(month, day))
        && (is_filler || hour.is_none_or(|hour| passage.has_hour(hour)))
        && [minute, second].into_iter().flatten().all(|part| part == 0 || passage.has(part))
}

/// Whether `value` is a duration such as `P1Y6M`, and `passage` has each of its counts.
pub(super) fn is_duration_given(value: &str, passage: &Source<'_>) -> bool {
    let Some(parts) = value.strip_prefix('P') else { return false };
    let mut counts =
        parts.split(['Y', 'M', 'W', 'D', 'T', 'H', 'S']).filter(|count| !count.is_empty());
    parts.contains(is_digit)
        && counts.all(|count| Exact::parse(count).is_some_and(|count| passage.has_number(&count)))
}

struct Passage<'a> {
    text: &'a Source<'a>,
    /// Each run of digits. Separators mean other things in `23.11.23` and `7.30` than in a number.
    runs: Vec<u32>,
}

impl<'a> Passage<'a> {
    fn new(text: &'a Source<'a>) -> Self {
        let runs = text.whole().tokens().plain.text.split(|c| !is_digit(c));
        Self { text, runs: runs.filter_map(|run| run.parse().ok()).collect() }
    }

    fn has(&self, part: u32) -> bool {
        self.runs.contains(&part) || states(self.text, part)
    }

    fn has_any(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.text.find(word).is_some())
    }

    fn has_year(&self, year: u32, source: &Source<'_>) -> bool {
        if self.runs.iter().any(|run| (1000..3000).contains(run)) {
            return self.has(year);
        }
        self.has(year % 100) || states(source, year)
    }

    fn has_month_and_day(&self, month: u32, day: Option<u32>) -> bool {
        // A name settles it, so `3 May` is not the fifth of March.
        let named: Vec<_> = (1..).zip(MONTHS).filter(|(_, names)| self.has_any(names)).collect();
        if !named.is_empty() {
            let has_month = named.iter().any(|(number, _)| *number == month);
            return has_month && day.is_none_or(|day| self.has(day));
        }
        let Some(day) = day else { return self.has(month) };
        // After the year, the month always comes first.
        let starts_with_year = self.runs.first().is_some_and(|run| *run >= 1000);
        let is_date =
            |pair: &[u32]| pair == [month, day] || (pair == [day, month] && !starts_with_year);
        let is_spelled = self.runs.is_empty() && self.has(month) && self.has(day);
        is_spelled || self.runs.windows(2).any(is_date)
    }

    fn has_hour(&self, hour: u32) -> bool {
        let on_the_dial = (hour + 11) % 12 + 1;
        match [self.has_any("am"), self.has_any("pm")] {
            [false, true] => hour >= 12 && (self.has(on_the_dial) || self.has(hour)),
            // `am` is also a German word, so it does not rule out `19:00`.
            [true, false] => self.has(hour) || (hour == 0 && self.has(12)),
            [true, true] => self.has(hour) || self.has(on_the_dial),
            [false, false] => self.has(hour) || (hour == 12 && self.has_any("noon")),
        }
    }
}

fn states(text: &Source<'_>, number: u32) -> bool {
    Exact::parse(&number.to_string()).is_some_and(|number| text.has_number(&number))
}
