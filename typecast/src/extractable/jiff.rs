use jiff::{Span, Timestamp, civil};

use super::{formatted, local, parsed_from_text};
use crate::schema::Format;

parsed_from_text! {
    civil::Date => formatted(Format::Date);
    civil::Time => local::time();
    civil::DateTime => local::date_time();
    Timestamp => formatted(Format::DateTime);
    Span => formatted(Format::Duration);
}
