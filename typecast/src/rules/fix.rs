//! What alignment may do to a field, because its attributes say so.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::decoder;

type Rank = dyn Fn(&[&str]) -> serde_json::Result<Vec<usize>> + Send + Sync;

/// A lossy change that typecast may make to a field instead of retrying. Each use is reported.
#[derive(Clone)]
#[must_use]
pub struct Fix(pub(crate) FixKind);

#[derive(Clone)]
pub(crate) enum FixKind {
    Trim,
    KeepFirst,
    /// Gives the positions of the items, from the first to drop to the last.
    Cut(Arc<Rank>),
}

impl Fix {
    /// Trims white space from a string before its length is checked.
    pub fn trim() -> Self {
        Self(FixKind::Trim)
    }

    /// Removes the duplicates that `unique` finds, keeping the first of each.
    pub fn keep_first() -> Self {
        Self(FixKind::KeepFirst)
    }

    /// Truncates a list that is too long.
    pub fn cut() -> Self {
        Self::cut_by(|_: &serde::de::IgnoredAny| ())
    }

    /// Shortens a list that is too long by removing the items of lowest priority. Among equal
    /// priorities, the last item is removed first.
    pub fn cut_by<T: DeserializeOwned + 'static, P: Ord + 'static>(priority: fn(&T) -> P) -> Self {
        Self(FixKind::Cut(Arc::new(move |items| {
            let ranked = items.iter().enumerate().map(|(index, json)| {
                Ok((priority(&T::deserialize(&mut decoder(json))?), Reverse(index)))
            });
            let mut ranked = ranked.collect::<serde_json::Result<Vec<_>>>()?;
            ranked.sort();
            Ok(ranked.into_iter().map(|(_, Reverse(index))| index).collect())
        })))
    }
}

impl fmt::Debug for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            FixKind::Trim => "Trim",
            FixKind::KeepFirst => "KeepFirst",
            FixKind::Cut(_) => "Cut",
        })
    }
}
