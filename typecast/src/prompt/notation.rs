//! A schema as compact type definitions. Shown JSON Schema, small models often send it back.

use std::fmt;

use crate::path::is_word;
use crate::schema::{
    Choice, Constraint, DEEPEST_INLINE, Object, Schema, Shape, Type, TypeGraph, Unit,
};
use crate::tree::quote;

/// The type definitions that a model is shown, before any lowering.
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.notation())
    }
}

impl TypeGraph {
    pub(crate) fn notation(&self) -> String {
        let mut writer =
            Writer { types: self, uses: self.uses(), named: Vec::new(), level: 0, depth: 0 };
        let mut text = writer.line("", &self.root);
        let mut written = 0;
        while let Some(&id) = writer.named.get(written) {
            let definition = &self.definitions[id];
            let head = format!("type {} = ", definition.name);
            text.push_str("\n\n");
            text.push_str(&writer.line(&head, &definition.body));
            written += 1;
        }
        text
    }
}

struct Writer<'s> {
    types: &'s TypeGraph,
    uses: Vec<usize>,
    /// The definitions that have been referred to by name so far.
    named: Vec<usize>,
    /// The indentation.
    level: usize,
    /// How far the walk has gone.
    depth: usize,
}

/// A type on its way to a line, with the comments that will stand above that line.
#[derive(Default)]
struct Phrase {
    text: String,
    comments: Vec<String>,
    has_alternatives: bool,
}

impl From<String> for Phrase {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl<'s> Writer<'s> {
    /// `head` and the type, below the type's comments.
    fn line(&mut self, head: &str, ty: &'s Type) -> String {
        let indent = "  ".repeat(self.level);
        let Phrase { text, comments, .. } = self.phrase(ty);
        let mut lines = String::new();
        for comment in comments.iter().flat_map(|comment| comment.lines()).map(str::trim) {
            if !comment.is_empty() {
                lines += &format!("{indent}// {comment}\n");
            }
        }
        format!("{lines}{indent}{head}{text}")
    }

    fn phrase(&mut self, ty: &'s Type) -> Phrase {
        self.depth += 1;
        let mut phrase = self.shape(&ty.shape);
        self.depth -= 1;
        let terms = terms(ty);
        if !terms.is_empty() {
            phrase.text = format!("{} ({})", bracketed(&phrase), terms.join(", "));
            phrase.has_alternatives = false;
        }
        let mut comments = Vec::from_iter(ty.description.clone());
        if !ty.examples.is_empty() {
            comments.push(format!("For example: {}", ty.examples.join(", ")));
        }
        if let Some(keywords) = &ty.unmodelled {
            comments.push(format!("Must also satisfy {keywords}"));
        }
        phrase.comments.splice(..0, comments);
        phrase
    }

    fn shape(&mut self, shape: &'s Shape) -> Phrase {
        let word = |word: &str| Phrase::from(word.to_owned());
        match shape {
            Shape::Any => word("any"),
            Shape::Never => word("never"),
            Shape::Null => word("null"),
            Shape::Boolean => word("boolean"),
            Shape::Integer => word("integer"),
            Shape::Number => word("number"),
            Shape::String => word("string"),
            Shape::Decimal { whole: true } => word("integer string"),
            Shape::Decimal { whole: false } => word("decimal string"),
            Shape::Choice(choice) => choice_phrase(choice),
            Shape::List(item) => {
                let item = self.phrase(item);
                Phrase {
                    text: bracketed(&item) + "[]",
                    comments: item.comments,
                    has_alternatives: false,
                }
            }
            Shape::Tuple { items, rest } => {
                let mut phrase = self.joined(items, ", ");
                if !matches!(rest.shape, Shape::Any | Shape::Never) {
                    phrase.text += &format!(", ...{}[]", bracketed(&self.phrase(rest)));
                }
                Phrase { text: format!("[{}]", phrase.text), ..phrase }
            }
            Shape::Object(object) => self.object(object).into(),
            Shape::Nullable(inner) => {
                let inner = self.phrase(inner);
                Phrase { text: inner.text + " | null", has_alternatives: true, ..inner }
            }
            Shape::Union(union) => {
                Phrase { has_alternatives: true, ..self.joined(&union.arms, " | ") }
            }
            Shape::Ref(id) if self.uses[*id] == 1 && self.depth < DEEPEST_INLINE => {
                self.phrase(&self.types.definitions[*id].body)
            }
            Shape::Ref(id) => {
                // The count doubles as the mark of a definition that has been named.
                if self.uses[*id] != usize::MAX {
                    self.uses[*id] = usize::MAX;
                    self.named.push(*id);
                }
                word(&self.types.definitions[*id].name)
            }
        }
    }

    fn joined(&mut self, parts: &'s [Type], separator: &str) -> Phrase {
        let parts: Vec<_> = parts.iter().map(|part| self.part(part)).collect();
        parts.join(separator).into()
    }

    /// A part keeps its comments beside it, where they cannot be taken for another part's.
    fn part(&mut self, ty: &'s Type) -> String {
        let Phrase { text, comments, .. } = self.phrase(ty);
        if comments.is_empty() {
            return text;
        }
        let comment = comments.join(" ").replace('\n', " ").replace("*/", "* /");
        format!("/* {comment} */ {text}")
    }

    fn object(&mut self, object: &'s Object) -> String {
        let is_root = self.level == 0;
        self.level += 1;
        let mut lines = Vec::new();
        for field in object.asked() {
            let name = if is_word(&field.name) { field.name.clone() } else { quote(&field.name) };
            let mark = if field.is_required() { "" } else { "?" };
            lines.push(self.line(&format!("{name}{mark}: "), &field.ty));
        }
        if let Some((key, value)) = object.entries() {
            let key = self.part(key);
            lines.push(self.line(&format!("[key: {key}]: "), value));
        }
        self.level -= 1;
        if lines.iter().any(|line| line.contains('\n')) || is_root && lines.len() > 2 {
            format!("{{\n{}\n{}}}", lines.join(",\n"), "  ".repeat(self.level))
        } else {
            format!(
                "{{{}}}",
                lines.iter().map(|line| line.trim_start()).collect::<Vec<_>>().join(", ")
            )
        }
    }
}

fn bracketed(phrase: &Phrase) -> String {
    if phrase.has_alternatives { format!("({})", phrase.text) } else { phrase.text.clone() }
}

fn choice_phrase(choice: &Choice) -> Phrase {
    let names: Vec<_> = choice.variants.iter().map(|variant| variant.json()).collect();
    let described = choice.variants.iter().zip(&names);
    let comments = described
        .filter_map(|(variant, name)| Some(format!("{name}: {}", variant.description.as_ref()?)));
    Phrase {
        text: names.join(" | "),
        comments: comments.collect(),
        has_alternatives: names.len() > 1,
    }
}

/// The constraints in few tokens, with the two ends of a range as one term.
fn terms(ty: &Type) -> Vec<String> {
    let told: Vec<_> = ty.tightest(|r| r.is_told()).into_iter().map(|r| &r.constraint).collect();
    let is_positional =
        matches!(&ty.shape, Shape::Tuple { rest, .. } if matches!(rest.shape, Shape::Never));
    let minimum = told
        .iter()
        .find_map(|c| if let Constraint::Minimum(bound) = c { Some(bound) } else { None });
    let has_maximum = told.iter().any(|c| matches!(c, Constraint::Maximum(_)));
    let least = |unit: Unit| {
        told.iter().find_map(|c| match c {
            Constraint::MinLength(least, same) if *same == unit => Some(*least),
            _ => None,
        })
    };
    let has_most = |unit: Unit| {
        told.iter().any(|c| matches!(c, Constraint::MaxLength(_, same) if *same == unit))
    };
    let noun = |unit: Unit| match unit {
        Unit::Characters => "chars",
        Unit::Items => "items",
        Unit::Entries => "entries",
    };
    let term = |constraint: &&Constraint| {
        Some(match constraint {
            Constraint::Minimum(_) if has_maximum => return None,
            Constraint::Minimum(bound) => format!("min {bound}"),
            Constraint::Maximum(bound) => match minimum {
                Some(least) => format!("{least}..{bound}"),
                None => format!("max {bound}"),
            },
            Constraint::ExclusiveMinimum(bound) => format!("> {bound}"),
            Constraint::ExclusiveMaximum(bound) => format!("< {bound}"),
            Constraint::MultipleOf(divisor) => format!("multiple of {divisor}"),
            Constraint::MinLength(_, unit) if has_most(*unit) => return None,
            Constraint::MinLength(least, unit) => format!("min {least} {}", noun(*unit)),
            Constraint::MaxLength(most, unit) => match least(*unit) {
                Some(least) if least == *most && is_positional => return None,
                Some(least) if least == *most => format!("exactly {most} {}", noun(*unit)),
                Some(least) => format!("{least}-{most} {}", noun(*unit)),
                None => format!("max {most} {}", noun(*unit)),
            },
            Constraint::Pattern(pattern) => format!("matches /{}/", pattern.as_str()),
            Constraint::Format(format) => format.layout().unwrap_or(format.name()).to_owned(),
            Constraint::Unique { key: Some(key), .. } => format!("unique {key}"),
            Constraint::Unique { .. } => "unique".to_owned(),
            // Copied as it is written, a German `1.190` would be read as just over one.
            Constraint::Verbatim if matches!(ty.shape, Shape::Decimal { .. }) => {
                "stated in the document, no thousands separator, . for decimals".to_owned()
            }
            Constraint::Unchecked(_) => return None,
            Constraint::Verbatim => "as written in the document".to_owned(),
        })
    };
    told.iter().filter_map(term).collect()
}
