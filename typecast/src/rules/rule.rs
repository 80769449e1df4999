//! The user's own code, hung on a node of the schema.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Decoder, ExternalValidator, Finding, Findings, decoder};
use crate::scan::scan;
use crate::tree::{Edits, Kind, Value};

type Decode<T> = fn(&mut Decoder<'_>) -> serde_json::Result<T>;
type Check = dyn Fn(&str) -> serde_json::Result<Vec<Finding>> + Send + Sync;
type Change = dyn Fn(&str, &mut Tidy<'_>) -> serde_json::Result<String> + Send + Sync;

/// Custom code that runs on a value during validation, as soon as that value can be deserialized.
///
/// ```
/// use serde::Deserialize;
/// use typecast::schema::{Rule, Type};
///
/// let is_even = |number: &u32| (number % 2 == 1).then_some("must be even");
/// let even = Type::integer().rule(Rule::check("is_even", |json| u32::deserialize(json), is_even));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Rule {
    pub(crate) author: Author,
    pub(crate) effect: Effect,
    /// It only confirms that serde picks the arm that validation has picked.
    pub(crate) is_about_variant: bool,
    scope: Scope,
}

/// Whose rule it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Author {
    /// A `check` or `tidy` function of this name. Reports and lowerings list it.
    User(&'static str),
    /// It is part of what the type means, such as serde's own decoding. So it helps to choose
    /// the arm of a union, and is not listed.
    Library,
}

#[derive(Clone)]
pub(crate) enum Effect {
    Check(Arc<Check>),
    Tidy(Arc<Change>),
    /// The object's `quote` must give its `value`.
    Citation,
}

/// The keys of an object that belong to a type which is flattened into it.
#[derive(Clone)]
pub(crate) enum Scope {
    Whole,
    Only(Vec<String>),
    Except(Vec<String>),
}

impl Rule {
    fn new(author: Author, effect: Effect) -> Self {
        Self { author, effect, is_about_variant: false, scope: Scope::Whole }
    }

    /// Requires that `decode` can deserialize the value. A failure is an error at the value's path.
    pub fn decodes<T: 'static>(decode: Decode<T>) -> Self {
        Self { author: Author::Library, ..Self::check("", decode, |_| None::<Finding>) }
    }

    /// serde must read the value as the variant of an untagged enum that this arm describes.
    #[doc(hidden)]
    pub fn reads_as<T: DeserializeOwned + 'static>(is_variant: fn(&T) -> bool) -> Self {
        let check = move |value: &T| {
            (!is_variant(value)).then_some(
                "serde would read this as an earlier variant of the untagged enum; put the more \
                 specific variant first",
            )
        };
        let rule = Self::check("", |json| T::deserialize(json), check);
        Self { author: Author::Library, is_about_variant: true, ..rule }
    }

    /// Requires that `decode` can deserialize the value, and that the result passes `check`.
    pub fn check<T: 'static, F: Findings>(
        name: &'static str,
        decode: Decode<T>,
        check: impl Fn(&T) -> F + Send + Sync + 'static,
    ) -> Self {
        let run = move |json: &str| Ok(check(&decode(&mut decoder(json))?).into_findings());
        Self::new(Author::User(name), Effect::Check(Arc::new(run)))
    }

    /// Once the whole answer is valid, `tidy` may change the value. The result is validated again.
    pub fn tidy<T: Serialize + DeserializeOwned + 'static>(
        name: &'static str,
        tidy: fn(&mut T, &mut Tidy<'_>),
    ) -> Self {
        let run = move |json: &str, context: &mut Tidy<'_>| {
            let mut value = T::deserialize(&mut decoder(json))?;
            if stated_members(&serde_json::to_string(&value)?) < stated_members(json) {
                return Err(serde::de::Error::custom(
                    "a tidy would lose a field, because `Serialize` does not write it",
                ));
            }
            tidy(&mut value, context);
            serde_json::to_string(&value)
        };
        Self::new(Author::User(name), Effect::Tidy(Arc::new(run)))
    }

    /// An imported schema's keywords that the type graph lacks.
    pub(crate) fn external(external: ExternalValidator) -> Self {
        let check = move |json: &str| {
            let violations = external.violations(json, crate::Alignment::Lenient, 10).into_iter();
            Ok(violations
                .map(|(pointer, message)| Finding::retry(format!("#{pointer}: {message}")))
                .collect())
        };
        Self::new(Author::Library, Effect::Check(Arc::new(check)))
    }

    pub(crate) fn citation() -> Self {
        Self::new(Author::Library, Effect::Citation)
    }

    /// Confines the rule further, to the keys of one flattened type.
    pub(crate) fn within(self, part: Scope) -> Self {
        let scope = match (self.scope, part) {
            (Scope::Whole, part) => part,
            (Scope::Except(earlier), Scope::Except(others)) => {
                Scope::Except([earlier, others].concat())
            }
            (earlier, _) => earlier,
        };
        Self { scope, ..self }
    }

    pub(crate) fn covers(&self, key: &str) -> bool {
        match &self.scope {
            Scope::Whole => true,
            Scope::Only(keys) => keys.iter().any(|own| own == key),
            Scope::Except(keys) => keys.iter().all(|other| other != key),
        }
    }

    /// The part of `value` that the rule decodes.
    pub(crate) fn subject<'t>(&self, value: Value<'t>) -> std::borrow::Cow<'t, str> {
        if matches!(self.scope, Scope::Whole) {
            return value.json().into();
        }
        let mut edits = Edits::default();
        for (_, member) in value.members().filter(|(key, _)| !self.covers(&key.text())) {
            edits.remove(member.id());
        }
        edits.apply(value).text.into()
    }
}

/// How many members, at any depth, have a value that `skip_serializing_if` would not leave out.
fn stated_members(json: &str) -> usize {
    let is_blank = |value: Value<'_>| match value.kind() {
        Kind::List | Kind::Object => value.descendants().nth(1).is_none(),
        Kind::Number => value.json().parse() == Ok(0.0),
        _ => matches!(value.json(), "null" | "false" | "\"\""),
    };
    scan(json, usize::MAX).map_or(0, |tree| {
        let members = tree.root().descendants().flat_map(Value::members);
        members.filter(|(_, value)| !is_blank(*value)).count()
    })
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rule").field(&self.author).finish()
    }
}

/// The context that a `tidy` function receives with its value.
///
/// ```
/// #[derive(serde::Deserialize, typecast::Extractable)]
/// struct Price {
///     #[extract(tidy = capitals)]
///     currency: String,
/// }
///
/// fn capitals(currency: &mut String, tidy: &mut typecast::Tidy<'_>) {
///     *currency = currency.to_uppercase();
///     tidy.note("wrote the currency in capitals");
/// }
///
/// assert_eq!(typecast::parse::<Price>(r#"{"currency": "eur"}"#)?.currency, "EUR");
/// # Ok::<(), typecast::ExtractionError>(())
/// ```
pub struct Tidy<'a> {
    pub(crate) source: Option<&'a crate::source::Source<'a>>,
    /// Where the quotation stands, if the value is a `Cited`.
    pub(crate) span: Option<std::ops::Range<usize>>,
    pub(crate) notes: Vec<String>,
}

impl<'a> Tidy<'a> {
    /// The text that the value was extracted from, if there is one.
    pub fn source(&self) -> Option<&'a str> {
        self.source.map(|source| source.text())
    }

    /// Adds a note to the report.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }
}

impl fmt::Debug for Tidy<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tidy").finish_non_exhaustive()
    }
}
