use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Utc};

use super::{formatted, local, parsed_from_text};
use crate::schema::Format;

parsed_from_text! {
    NaiveDate => formatted(Format::Date);
    NaiveTime => local::time();
    NaiveDateTime => local::date_time();
    DateTime<Utc> => formatted(Format::DateTime);
    DateTime<FixedOffset> => formatted(Format::DateTime);
}
