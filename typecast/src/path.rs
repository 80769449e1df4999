//! Where a value stands in an answer, written as a JSONPath.

use std::fmt::{self, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Step<Name = String> {
    /// A key that the schema declares.
    Field(Name),
    /// A key that the model wrote, which must stay out of logs.
    Key(Name),
    Index(usize),
}

impl Step<&str> {
    pub(crate) fn into_owned(self) -> Step {
        match self {
            Self::Field(name) => Step::Field(name.to_owned()),
            Self::Key(name) => Step::Key(name.to_owned()),
            Self::Index(index) => Step::Index(index),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Path(pub(crate) Vec<Step>);

impl Path {
    pub(crate) fn join(&self, tail: &Self) -> Self {
        Self(self.0.iter().chain(&tail.0).cloned().collect())
    }

    /// The path of the list, if this is the path of an item.
    pub(crate) fn list(&self) -> Option<Self> {
        let (Step::Index(_), list) = self.0.split_last()? else { return None };
        Some(Self(list.to_vec()))
    }

    /// Where this path leads once the values at `removed` are gone. `None` if it led into one.
    pub(crate) fn after_removing(&self, removed: &[Self]) -> Option<Self> {
        let mut moved = self.clone();
        for Self(gone) in removed {
            if self.0.starts_with(gone) {
                return None;
            }
            if let Some((Step::Index(gone), list)) = gone.split_last()
                && let Some([Step::Index(own), ..]) = self.0.strip_prefix(list)
                && let Step::Index(index) = &mut moved.0[list.len()]
                && own > gone
            {
                *index = index.saturating_sub(1);
            }
        }
        Some(moved)
    }

    /// The path with `*` for each key that the model wrote.
    pub(crate) fn redacted(&self) -> String {
        let mut text = String::from("$");
        for step in &self.0 {
            let _ = match step {
                Step::Key(_) => write!(text, ".*"),
                step => write!(text, "{step}"),
            };
        }
        text
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('$')?;
        self.0.iter().try_for_each(|step| step.fmt(f))
    }
}

impl<Name: AsRef<str>> fmt::Display for Step<Name> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Field(name) | Self::Key(name) => match name.as_ref() {
                name if is_word(name) => write!(f, ".{name}"),
                name => write!(f, "[{}]", serde_json::Value::from(name)),
            },
        }
    }
}

/// A path as a report has it.
pub(crate) struct RenderedPath {
    pub(crate) text: String,
    /// With `*` for each key that the model wrote, if there is one.
    pub(crate) redacted: Option<String>,
}

impl RenderedPath {
    pub(crate) fn root() -> Self {
        Self { text: "$".to_owned(), redacted: None }
    }

    pub(crate) fn join(&self, step: &Step<impl AsRef<str>>) -> Self {
        let redacted = match (&self.redacted, step) {
            (redacted, Step::Key(_)) => {
                Some(format!("{}.*", redacted.as_ref().unwrap_or(&self.text)))
            }
            (Some(redacted), _) => Some(format!("{redacted}{step}")),
            (None, _) => None,
        };
        // Room for most steps, so that the text is allocated once.
        let mut text = String::with_capacity(self.text.len() + 16);
        let _ = write!(text, "{}{step}", self.text);
        Self { text, redacted }
    }
}

/// A rendered path with `*` for each index. It works on the text, which is all that a stored
/// report has.
pub(crate) fn generalised(path: &str) -> String {
    let generalise = |step: &str| match step.split_once(']') {
        Some((index, rest)) if index.parse::<usize>().is_ok() => format!("*]{rest}"),
        _ => step.to_owned(),
    };
    path.split_inclusive('[').map(generalise).collect()
}

pub(crate) fn is_word(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// A path that lives on the stack of a walk, and costs nothing until it is needed.
#[derive(Clone, Copy)]
pub(crate) enum Trail<'a> {
    Root,
    Below(&'a Trail<'a>, Step<&'a str>),
}

impl<'a> Trail<'a> {
    pub(crate) fn field(&'a self, name: &'a str) -> Self {
        Self::Below(self, Step::Field(name))
    }

    pub(crate) fn key(&'a self, name: &'a str) -> Self {
        Self::Below(self, Step::Key(name))
    }

    pub(crate) fn index(&'a self, index: usize) -> Self {
        Self::Below(self, Step::Index(index))
    }

    /// The key that the value stands under.
    pub(crate) fn key_name(self) -> Option<&'a str> {
        match self {
            Self::Below(_, Step::Field(name) | Step::Key(name)) => Some(name),
            _ => None,
        }
    }

    pub(crate) fn depth(self) -> usize {
        match self {
            Self::Root => 0,
            Self::Below(parent, _) => parent.depth() + 1,
        }
    }

    pub(crate) fn to_path(self) -> Path {
        let Self::Below(parent, step) = self else { return Path::default() };
        let mut path = parent.to_path();
        path.0.push(step.into_owned());
        path
    }
}
