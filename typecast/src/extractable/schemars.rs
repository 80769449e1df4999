use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Extractable;
use crate::schema::{Builder, Type};

/// Makes a type that derives schemars' `JsonSchema` extractable.
///
/// Extract it as `Schemars<T>`, or keep a field's type and add `#[extract(wire = Schemars<T>)]`.
///
/// ```
/// use typecast::Schemars;
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Review {
///     #[schemars(range(max = 5))]
///     stars: u8,
/// }
///
/// let Schemars(review) = typecast::parse::<Schemars<Review>>(r#"{"stars": "4"}"#)?;
/// assert_eq!(review.stars, 4);
/// assert!(typecast::parse::<Schemars<Review>>(r#"{"stars": 6}"#).is_err());
/// # Ok::<(), typecast::ExtractionError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Schemars<T>(pub T);

impl<T: schemars::JsonSchema + DeserializeOwned + 'static> Extractable for Schemars<T> {
    fn describe(builder: &mut Builder) -> Type {
        builder.define::<Self>(&T::schema_name(), |builder| {
            super::parsed::<Self>(builder.import(&schemars::schema_for!(T).as_value().to_string()))
        })
    }
}
