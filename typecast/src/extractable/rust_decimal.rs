use rust_decimal::Decimal;
use serde::Deserialize;
use serde::de::Error;

use crate::Extractable;
use crate::schema::{Builder, Kind, Rule, Type};

impl Extractable for Decimal {
    const KIND: Kind = Kind::Number;

    fn describe(_: &mut Builder) -> Type {
        // The type's own `Deserialize` rounds digits that it cannot hold.
        Type::decimal().rule(Rule::decodes(|json| {
            Self::from_str_exact(&String::deserialize(json)?).map_err(Error::custom)
        }))
    }
}
