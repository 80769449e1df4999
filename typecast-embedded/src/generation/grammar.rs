//! Holds the model to the form of output that was asked for.

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::TokenId;
use llguidance::{JsonCompileOptions, Matcher, ParserFactory};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::error::{Error, Result};

const ITEM_SEPARATOR: &str = ", ";
const KEY_SEPARATOR: &str = ": ";

/// Follows an answer as it is written. Without a matcher, any text will do.
pub(super) struct Grammar(Option<Matcher>);

impl Grammar {
    /// llguidance turns on serde_json's `preserve_order`, so the properties keep their order.
    pub(super) fn new(schema: Option<Value>, factory: &ParserFactory) -> Result<Self> {
        let mut schema = match schema {
            None => return Ok(Self(None)),
            Some(schema @ Value::Object(_)) => schema,
            Some(boolean) => json!({ "allOf": [boolean] }),
        };
        drop_huge_bounds(&mut schema);
        // With the white space fixed, a model cannot lose itself in it, and keys are forced whole.
        // The spaces cost few tokens, and small models garble the values without them.
        let layout = JsonCompileOptions {
            item_separator: ITEM_SEPARATOR.into(),
            key_separator: KEY_SEPARATOR.into(),
            whitespace_flexible: false,
            // Without `\u`, a model writes an accent as it is. With it, it may take the wrong code.
            json_allowed_escapes: Some(r#"nrbtf"\"#.into()),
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

    /// Gives `logits` with the tokens that cannot come next ruled out.
    pub(super) fn mask(&mut self, logits: &[f32]) -> Result<Vec<f32>> {
        let Some(matcher) = &mut self.0 else { return Ok(logits.to_vec()) };
        let allowed = matcher.compute_mask_or_eos().map_err(refused)?;
        let mut masked = vec![f32::NEG_INFINITY; logits.len()];
        allowed.iter_set_entries(|token| {
            if let Some(&logit) = logits.get(token) {
                masked[token] = logit;
            }
        });
        Ok(masked)
    }

    pub(super) fn allows(&mut self, tokens: &[TokenId]) -> Result<bool> {
        let Some(matcher) = &mut self.0 else { return Ok(true) };
        Ok(matcher.validate_tokens(tokens).map_err(refused)? == tokens.len())
    }

    pub(super) fn take(&mut self, token: TokenId) -> Result<()> {
        self.0.as_mut().map_or(Ok(()), |matcher| matcher.consume_token(token).map_err(refused))
    }

    pub(super) fn is_complete(&self) -> bool {
        self.0.as_ref().is_some_and(Matcher::is_stopped)
    }
}

/// An earlier answer, spaced as the grammar will space the next one. After examples in another
/// layout, a model is surprised by the space before each value, and writes null far too often.
pub(super) fn in_layout(answer: &str) -> String {
    if serde_json::from_str::<IgnoredAny>(answer).is_err() {
        return answer.to_owned();
    }
    let mut spaced = String::new();
    let mut is_in_string = false;
    let mut chars = answer.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => spaced.extend([c].into_iter().chain(chars.next())),
            '"' => {
                is_in_string = !is_in_string;
                spaced.push(c);
            }
            ',' if !is_in_string => spaced += ITEM_SEPARATOR,
            ':' if !is_in_string => spaced += KEY_SEPARATOR,
            _ if c.is_whitespace() && !is_in_string => {}
            _ => spaced.push(c),
        }
    }
    spaced
}

/// llguidance holds bounds as `f64`, and refuses or rounds those that do not fit one, such as the
/// range of `i64`. The caller validates the answer anyway.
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

pub(super) fn refused(cause: impl ToString) -> Error {
    Error::Schema { cause: cause.to_string() }
}
