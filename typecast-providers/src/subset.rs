use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize};

use crate::Mode;

/// The subset of JSON Schema that a provider accepts, for one model in one mode.
///
/// Every subset has `type`, `properties`, `required`, `additionalProperties: false`, `items`,
/// `enum`, `anyOf` and `description`. Start from [`MINIMAL`](Self::MINIMAL) or
/// [`FULL`](Self::FULL) and set the fields that differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SchemaSubset {
    /// Whether the provider enforces the schema. Otherwise the model may ignore it.
    pub enforced: bool,
    /// The root may be something other than an object with properties.
    pub any_root: bool,
    /// A property may be left out of `required`.
    pub optional_properties: bool,
    /// `additionalProperties` may be a schema.
    pub maps: bool,
    /// `prefixItems`, with the counts that fix its length.
    pub tuples: bool,
    /// `{}` stands for any value.
    pub any_value: bool,
    /// What `$ref` can do.
    pub references: References,
    /// The largest `maxLength`; 0 for none.
    pub string_length: u64,
    /// The largest `minItems`, which is sent only for a list of a fixed length; 0 for none.
    pub min_items: u64,
    /// The largest `maxItems`; 0 for none.
    pub max_items: u64,
    /// Which `pattern`s are supported. Only the pattern of a decimal number is ever sent.
    pub patterns: Patterns,
    /// How large a schema may be.
    pub size: SizeLimits,

    // These have no effect, since such constraints are never sent. Recordings of format version 1
    // hold them, and transports may set them.
    #[doc(hidden)]
    pub integer_bounds: bool,
    #[doc(hidden)]
    pub number_bounds: bool,
    #[doc(hidden)]
    pub exclusive_bounds: bool,
    #[doc(hidden)]
    pub multiple_of: bool,
    #[doc(hidden)]
    pub unique_items: bool,
    #[doc(hidden)]
    #[serde(deserialize_with = "interned")]
    pub formats: &'static [&'static str],
}

/// What `$ref` can do in a [`SchemaSubset`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum References {
    /// `$ref` is not supported, so every definition is inlined.
    None,
    /// It may refer to an entry of `$defs` that is not recursive.
    Acyclic,
    /// It may name any entry of `$defs`.
    Recursive,
}

/// Which regular expressions a [`SchemaSubset`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Patterns {
    /// None.
    None,
    /// Those anchored at both ends and made of literals, plain classes and groups, and small counts.
    Plain,
    /// Any.
    Any,
}

/// The largest schema that a provider compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SizeLimits {
    /// The total number of properties.
    pub properties: usize,
    /// Properties that are not required.
    pub optional_properties: usize,
    /// Uses of `anyOf`, those for null included.
    pub unions: usize,
    /// Levels of nesting.
    pub depth: usize,
    /// The total number of `enum` values.
    pub enum_values: usize,
}

impl SizeLimits {
    /// No limit.
    pub const NONE: Self = Self {
        properties: usize::MAX,
        optional_properties: usize::MAX,
        unions: usize::MAX,
        depth: usize::MAX,
        enum_values: usize::MAX,
    };
}

impl SchemaSubset {
    /// The subset that every provider with structured outputs enforces.
    pub const MINIMAL: Self = Self {
        enforced: true,
        any_root: false,
        optional_properties: false,
        maps: false,
        tuples: false,
        any_value: false,
        references: References::None,
        integer_bounds: false,
        number_bounds: false,
        exclusive_bounds: false,
        multiple_of: false,
        string_length: 0,
        min_items: 0,
        max_items: 0,
        unique_items: false,
        patterns: Patterns::None,
        formats: &[],
        size: SizeLimits::NONE,
    };

    /// Everything that typecast can write, with no enforcement.
    pub const FULL: Self = Self {
        enforced: false,
        any_root: true,
        optional_properties: true,
        maps: true,
        tuples: true,
        any_value: true,
        references: References::Recursive,
        string_length: u64::MAX,
        min_items: u64::MAX,
        max_items: u64::MAX,
        patterns: Patterns::Any,
        ..Self::MINIMAL
    };

    /// The subset that is safe in `mode` when nothing is known about the provider.
    pub const fn default_for(mode: Mode) -> Self {
        match mode {
            Mode::Native => Self::MINIMAL,
            Mode::Tool => Self { enforced: false, ..Self::MINIMAL },
            Mode::Json => Self { any_root: false, ..Self::FULL },
            Mode::Prompt => Self::FULL,
        }
    }
}

/// Keeps one copy of each distinct list for the life of the process, so that a subset is `Copy`.
fn interned<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<&'static [&'static str], D::Error> {
    static LISTS: Mutex<Vec<&[&str]>> = Mutex::new(Vec::new());

    let names = Vec::<String>::deserialize(deserializer)?;
    let mut lists = LISTS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(list) = lists.iter().find(|list| **list == names) {
        return Ok(list);
    }
    let list = names.into_iter().map(|name| &*name.leak()).collect::<Vec<_>>().leak();
    lists.push(list);
    Ok(list)
}
