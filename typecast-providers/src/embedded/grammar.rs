//! Holds the model to the form of output that was asked for.

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::TokenId;
use llguidance::{JsonCompileOptions, Matcher, ParserFactory};
use serde_json::{Value, json};

use super::error::{Error, Result};
use crate::{Output, Patterns, SchemaSubset};

/// A grammar cannot compare items, and llguidance has no `\b` and no very large counts.
pub(super) const SUBSET: SchemaSubset = SchemaSubset {
    enforced: true,
    // Any root would compile, but a model that expects an object runs on in a bare number.
    any_root: false,
    string_length: 1_000_000,
    min_items: 4096,
    max_items: 1_000_000,
    unique_items: false,
    patterns: Patterns::Plain,
    ..SchemaSubset::FULL
};

/// Follows an answer as it is written. Without a matcher, any text will do.
pub(super) struct Grammar(Option<Matcher>);

impl Grammar {
    pub(super) fn new(output: &Output, factory: &ParserFactory) -> Result<Self> {
        // llguidance turns on serde_json's `preserve_order`, so the properties keep their order.
        let schema = match output {
            Output::Native(wire) => serde_json::from_str(wire.schema.get()).map_err(refused)?,
            Output::Json => json!({ "type": "object" }),
            Output::Prompt | Output::Tool { .. } => return Ok(Self(None)),
        };
        let mut schema = match schema {
            Value::Object(_) => schema,
            boolean => json!({ "allOf": [boolean] }),
        };
        drop_huge_bounds(&mut schema);
        // With the white space fixed, a model cannot lose itself in it, and keys are forced whole.
        // The spaces cost few tokens, and small models garble the values without them.
        let layout = JsonCompileOptions {
            item_separator: ", ".into(),
            key_separator: ": ".into(),
            whitespace_flexible: false,
            ..JsonCompileOptions::default()
        };
        layout.apply_to(&mut schema);
        let parser = factory.create_parser(TopLevelGrammar::from_json_schema(schema));
        Ok(Self(Some(Matcher::new(Ok(parser.map_err(refused)?)))))
    }

    /// Takes the tokens that must come next, for which the model need not be asked.
    pub(super) fn take_forced(&mut self) -> Result<Vec<TokenId>> {
        let Some(matcher) = &mut self.0 else { return Ok(Vec::new()) };
        let tokens = if matcher.is_stopped() { Vec::new() } else { matcher.consume_ff_tokens() };
        matcher.get_error().map_or(Ok(tokens), |cause| Err(refused(cause)))
    }

    /// Rules out the tokens that cannot come next.
    pub(super) fn restrict(&mut self, scores: &mut [f32]) -> Result<()> {
        let Some(matcher) = &mut self.0 else { return Ok(()) };
        let allowed = matcher.compute_mask_or_eos().map_err(refused)?;
        for (token, score) in scores.iter_mut().enumerate() {
            if !allowed.get(token) {
                *score = f32::NEG_INFINITY;
            }
        }
        Ok(())
    }

    pub(super) fn take(&mut self, token: TokenId) -> Result<()> {
        self.0.as_mut().map_or(Ok(()), |matcher| matcher.consume_token(token).map_err(refused))
    }

    pub(super) fn is_complete(&self) -> bool {
        self.0.as_ref().is_some_and(Matcher::is_stopped)
    }
}

/// llguidance holds bounds as `f64`, and refuses or rounds those that do not fit one, such as the
/// range of `i64`. A [`SchemaSubset`] cannot say so, and the caller validates the answer anyway.
fn drop_huge_bounds(schema: &mut Value) {
    const BOUNDS: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    match schema {
        Value::Array(items) => items.iter_mut().for_each(drop_huge_bounds),
        Value::Object(members) => members.retain(|key, value| {
            drop_huge_bounds(value);
            !(BOUNDS.contains(&key.as_str()) && value.as_f64().is_some_and(|n| n.abs() >= EXACT))
        }),
        _ => {}
    }
}

fn refused(cause: impl ToString) -> Error {
    Error::Schema { cause: cause.to_string() }
}
