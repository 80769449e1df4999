use serde::de::DeserializeOwned;

use super::{Builder, FieldPath, Kind, Type};
use crate::path::Step;

/// A type that can be extracted from text. Derive it together with serde's `Deserialize`.
///
/// A hand-written implementation must describe the JSON that `Deserialize` reads:
///
/// ```
/// use typecast::Extractable;
/// use typecast::schema::{Builder, Constraint, Kind, Pattern, Type};
///
/// #[derive(serde::Deserialize)]
/// struct Sku(String);
///
/// impl Extractable for Sku {
///     const KIND: Kind = Kind::Text;
///
///     fn describe(_: &mut Builder) -> Type {
///         Type::string().with(Constraint::Pattern(Pattern::new("^[A-Z]{2}-[0-9]+$")))
///     }
/// }
///
/// assert!(typecast::parse::<Sku>(r#""AB-12""#).is_ok());
/// assert!(typecast::parse::<Sku>(r#""12""#).is_err());
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be extracted",
    label = "this type does not implement `Extractable`",
    note = "add `#[derive(Extractable)]` to it, or name the type that it is read from with `#[extract(wire = Type)]`"
)]
pub trait Extractable: DeserializeOwned + 'static {
    /// The type's kind of JSON, which decides the attributes that a field of this type accepts.
    const KIND: Kind = Kind::Other;

    /// Describes the type's schema, adding any named types to `builder`.
    fn describe(builder: &mut Builder) -> Type;
}

impl<R, T: Extractable> FieldPath<R, T> {
    /// The field `rust_name`. The accessor is never called: it makes the compiler check the name.
    #[doc(hidden)]
    #[inline]
    pub fn field<U>(self, rust_name: &str, _: fn(&T) -> &U) -> FieldPath<R, U> {
        let name = rust_name.strip_prefix("r#").unwrap_or(rust_name);
        let is_known = match T::KIND {
            Kind::Struct(fields) => fields.iter().any(|(field, _)| *field == name),
            _ => false,
        };
        self.then(T::KIND.key(name).map(Step::Field), is_known)
    }
}
