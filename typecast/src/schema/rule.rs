//! The user's own code, hung on a node of the schema.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Decoder, Field, Finding, Findings, Object, decoder};
use crate::scan::scan;
use crate::tree::{Edits, Kind, Value};

type Decode<T> = fn(&mut Decoder<'_>) -> serde_json::Result<T>;
type Check = dyn Fn(&str) -> serde_json::Result<Vec<Finding>> + Send + Sync;
type Change = dyn Fn(&str, &mut Tidy<'_>) -> serde_json::Result<String> + Send + Sync;

/// Code that runs on a value as soon as that value decodes.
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
    /// `None` for the rules that only stand in for serde.
    pub(crate) name: Option<&'static str>,
    pub(crate) effect: Effect,
    scope: Scope,
}

#[derive(Clone)]
pub(crate) enum Effect {
    Check(Arc<Check>),
    Tidy(Arc<Change>),
}

/// The keys of an object that belong to a type which is flattened into it.
#[derive(Clone)]
enum Scope {
    Whole,
    Only(Vec<String>),
    Except(Vec<String>),
}

impl Rule {
    /// The value must decode by `decode`; a failure is an error at the value's path.
    pub fn decodes<T: 'static>(decode: Decode<T>) -> Self {
        Self { name: None, ..Self::check("", decode, |_| None::<Finding>) }
    }

    /// serde must read the value as the variant of an untagged enum that this arm describes.
    pub fn reads_as<T: DeserializeOwned + 'static>(is_variant: fn(&T) -> bool) -> Self {
        let check = move |value: &T| {
            (!is_variant(value)).then_some(
                "serde would read this as an earlier variant of the untagged enum; put the more \
                 specific variant first",
            )
        };
        Self { name: None, ..Self::check("", |json| T::deserialize(json), check) }
    }

    /// The value must decode by `decode` and pass `check`.
    pub fn check<T: 'static, F: Findings>(
        name: &'static str,
        decode: Decode<T>,
        check: impl Fn(&T) -> F + Send + Sync + 'static,
    ) -> Self {
        let run = move |json: &str| Ok(check(&decode(&mut decoder(json))?).into_findings());
        Self { name: Some(name), effect: Effect::Check(Arc::new(run)), scope: Scope::Whole }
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
        Self { name: Some(name), effect: Effect::Tidy(Arc::new(run)), scope: Scope::Whole }
    }

    /// An imported schema's keywords that the type graph lacks.
    pub(super) fn foreign(foreign: super::Foreign) -> Self {
        let check = move |json: &str| {
            let violations = foreign.violations(json, 10).into_iter();
            Ok(violations
                .map(|(pointer, message)| Finding::retry(format!("#{pointer}: {message}")))
                .collect())
        };
        Self { name: None, effect: Effect::Check(Arc::new(check)), scope: Scope::Whole }
    }

    /// Confines the rule to the keys of `part`, among the fields of a merged object.
    pub(super) fn within(self, part: &Object, merged: &[Field]) -> Self {
        let names = merged.iter().map(|field| field.name.clone());
        let (own, others): (Vec<_>, Vec<_>) = names.partition(|name| part.field(name).is_some());
        let scope = match self.scope {
            Scope::Whole if part.is_closed() => Scope::Only(own),
            Scope::Whole => Scope::Except(others),
            Scope::Except(earlier) => Scope::Except([earlier, others].concat()),
            only @ Scope::Only(_) => only,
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
        edits.apply(value).into()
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

impl super::Type {
    pub(crate) fn check_names(&self) -> impl Iterator<Item = &'static str> {
        self.rules
            .iter()
            .filter(|rule| matches!(rule.effect, Effect::Check(_)))
            .filter_map(|rule| rule.name)
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rule").field(&self.name).finish()
    }
}

/// What a `tidy` function is given beside its value.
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
