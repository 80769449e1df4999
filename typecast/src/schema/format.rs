//! The string formats that are checked.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use email_address::EmailAddress;
use fluent_uri::{Iri, Uri};
use regex::Regex;

use super::kind::is_same;

/// A `format` of JSON Schema.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `2031-04-03`, a day that exists.
    Date,
    /// `2031-04-03T14:30:00Z`, with an offset, as in RFC 3339.
    DateTime,
    /// `P3DT4H`, as in ISO 8601.
    Duration,
    /// An email address.
    Email,
    /// A host name, as in RFC 1123.
    Hostname,
    /// An IPv4 address.
    Ipv4,
    /// An IPv6 address.
    Ipv6,
    /// `14:30:00Z`, with an offset, as in RFC 3339.
    Time,
    /// An absolute URI.
    Uri,
    /// A UUID with hyphens.
    Uuid,
    /// A [`DateTime`](Self::DateTime) whose offset is optional, except in strict mode. A runtime
    /// schema's `date-time` means this, because pydantic uses that format with and without an
    /// offset.
    DateTimeOrLocal,
    /// A [`Time`](Self::Time) whose offset is optional, except in strict mode.
    TimeOrLocal,
    /// A [`Uri`](Self::Uri) that may contain non-ASCII letters, except in strict mode.
    UriOrIri,
    /// A format that is shown to the model, and reported as unchecked.
    Other(String),
}

/// Writes all that depends on the names, from one list of them.
macro_rules! names {
    ($($variant:ident: $name:literal,)*) => {
        impl Format {
            /// The format with this name in JSON Schema.
            pub fn named(name: &str) -> Self {
                match name {
                    $($name => Self::$variant,)*
                    _ => Self::Other(name.into()),
                }
            }

            /// The name in JSON Schema.
            pub fn name(&self) -> &str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::DateTimeOrLocal => Self::DateTime.name(),
                    Self::TimeOrLocal => Self::Time.name(),
                    Self::UriOrIri => Self::Uri.name(),
                    Self::Other(name) => name,
                }
            }
        }

        /// Derived code asserts this in a constant, so that a misspelt format does not compile.
        pub const fn is_known_format(name: &str) -> bool {
            $(is_same(name.as_bytes(), $name.as_bytes()))||*
        }

        /// The message of that assertion.
        pub const UNKNOWN_FORMAT: &str =
            concat!("unknown format; use one of: ", $($name, ", ",)* "or a `pattern`");
    };
}

names! {
    Date: "date",
    DateTime: "date-time",
    Duration: "duration",
    Email: "email",
    Hostname: "hostname",
    Ipv4: "ipv4",
    Ipv6: "ipv6",
    Time: "time",
    Uri: "uri",
    Uuid: "uuid",
}

impl Format {
    /// The wider format that schema generators mean by this one's name, if there is one.
    pub(crate) fn lenient(&self) -> Option<Self> {
        match self {
            Self::DateTime => Some(Self::DateTimeOrLocal),
            Self::Time => Some(Self::TimeOrLocal),
            Self::Uri => Some(Self::UriOrIri),
            _ => None,
        }
    }

    /// The format as JSON Schema defines it.
    pub(crate) fn strict(&self) -> &Self {
        match self {
            Self::DateTimeOrLocal => &Self::DateTime,
            Self::TimeOrLocal => &Self::Time,
            Self::UriOrIri => &Self::Uri,
            format => format,
        }
    }

    /// How the format is laid out, where its name alone leaves a model in doubt.
    pub(crate) fn layout(&self) -> Option<&'static str> {
        match self {
            Self::Date => Some("YYYY-MM-DD"),
            Self::DateTime => Some("YYYY-MM-DDThh:mm:ss, then Z or ±hh:mm"),
            Self::Time => Some("hh:mm:ss, then Z or ±hh:mm"),
            Self::DateTimeOrLocal => {
                Some("YYYY-MM-DDThh:mm:ss, then Z or ±hh:mm only if the time zone is stated")
            }
            Self::TimeOrLocal => Some("hh:mm:ss, then Z or ±hh:mm only if the time zone is stated"),
            Self::Duration => Some("PnYnMnDTnHnMnS"),
            _ => None,
        }
    }

    pub(crate) fn explanation(&self) -> String {
        let layout = self.layout().map(|layout| format!(" ({layout})")).unwrap_or_default();
        format!("a valid {}{layout}", self.name())
    }

    /// `None` if the format is not one that is checked.
    pub(crate) fn accepts(&self, text: &str) -> Option<bool> {
        Some(match self {
            Self::Date => is_date(text),
            Self::DateTime => text
                .split_once(['T', 't'])
                .is_some_and(|(date, time)| is_date(date) && is_time(time)),
            Self::Duration => DURATION.is_match(text) && !text.ends_with(['P', 'T']),
            Self::Email => is_email(text),
            Self::Hostname => text.is_ascii() && is_domain(text),
            Self::Ipv4 => text.parse::<Ipv4Addr>().is_ok(),
            Self::Ipv6 => text.parse::<Ipv6Addr>().is_ok(),
            Self::Time => is_time(text),
            Self::Uri => Uri::parse(text).is_ok(),
            Self::DateTimeOrLocal => text
                .split_once(['T', 't'])
                .is_some_and(|(date, time)| is_date(date) && (is_time(time) || is_clock(time))),
            Self::TimeOrLocal => is_time(text) || is_clock(text),
            Self::UriOrIri => Iri::parse(text).is_ok() && !text.contains(char::is_whitespace),
            Self::Uuid => {
                text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                    && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
            }
            Self::Other(_) => return None,
        })
    }
}

static DURATION: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"(T(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?";
    Regex::new(&format!(r"(?-u)^P(\d+W|(\d+Y)?(\d+M)?(\d+D)?{time})$")).expect("a fixed pattern")
});

/// Numbers of fixed widths between separators.
fn numbers<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[u32; N]> {
    let mut parts = text.split(separator);
    let mut numbers = [0; N];
    for (number, width) in numbers.iter_mut().zip(widths) {
        let part = parts.next().filter(|part| part.len() == width && !part.starts_with('+'))?;
        *number = part.parse().ok()?;
    }
    if parts.next().is_some() {
        return None;
    }
    Some(numbers)
}

fn is_date(text: &str) -> bool {
    numbers(text, '-', [4, 2, 2]).is_some_and(|[year, month, day]| {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let days = match month {
            2 => 28 + u32::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        (1..=12).contains(&month) && (1..=days).contains(&day)
    })
}

fn is_time(text: &str) -> bool {
    let Some((clock, offset)) = text.find(['Z', 'z', '+', '-']).map(|at| text.split_at(at)) else {
        return false;
    };
    let is_offset = offset.eq_ignore_ascii_case("z")
        || offset
            .strip_prefix(['+', '-'])
            .is_some_and(|offset| matches!(numbers(offset, ':', [2, 2]), Some([..24, ..60])));
    is_offset && is_clock(clock)
}

/// A time with no offset.
fn is_clock(text: &str) -> bool {
    let (clock, fraction) = text.split_once('.').unwrap_or((text, "0"));
    matches!(numbers(clock, ':', [2, 2, 2]), Some([..24, ..60, ..=60]))
        && !fraction.is_empty()
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_domain(text: &str) -> bool {
    text.len() <= 253
        && text.split('.').all(|label| {
            (1..=63).contains(&label.len())
                && label.trim_matches('-') == label
                && label.chars().all(|c| c.is_alphanumeric() || c == '-')
        })
}

fn is_email(text: &str) -> bool {
    let Some((local, domain)) = text.rsplit_once('@') else { return false };
    // The crate's own rule for a domain lets marks such as `!` and `/` through.
    EmailAddress::is_valid_local_part(local) && is_domain(domain)
}
