//! Which fields are scored, and how each is compared with its label.

use std::collections::{BTreeSet, HashMap};
use std::ops::Add;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::loose;
use crate::number::Exact;
use crate::path::{Path, Step};
use crate::schema::{Constraint, Extra, Shape, Type, TypeGraph};
use crate::tree::{Kind, Value};

/// How a field is compared with its label.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Match {
    /// As JSON values. Null matches only null or a missing key.
    Exact,
    /// As strings, ignoring letter case and surrounding white space.
    IgnoreCase,
    /// As strings, ignoring letter case, spacing and punctuation, except for a leading minus sign
    /// and a decimal point.
    Loose,
    /// As numbers, with this tolerance.
    Within(f64),
    /// The field is not scored.
    Skip,
}

pub(super) struct Field {
    path: Path,
    form: Form,
    how: Match,
    /// The key that tells a list's items apart.
    key: Option<String>,
}

/// What is scored at a field's path.
#[derive(PartialEq)]
enum Form {
    /// The value, as right or wrong.
    Value,
    /// Each item of a list.
    Items,
    /// Each entry of an object beyond its declared keys, which are fields of their own.
    OtherEntries { declared: Vec<String> },
}

/// True positives, false positives and false negatives. A wrong scalar is one of each of the
/// last two, which makes its F1 its accuracy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Tally(pub(super) usize, pub(super) usize, pub(super) usize);

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

impl Tally {
    pub(super) fn errors(self) -> usize {
        self.1 + self.2
    }

    pub(super) fn is_perfect(self) -> bool {
        self.errors() == 0
    }

    pub(super) fn precision_and_recall(self) -> (f64, f64) {
        let share = |misses: usize| {
            if self.is_perfect() { 100.0 } else { percent(self.0, self.0 + misses) }
        };
        (share(self.1), share(self.2))
    }

    pub(super) fn f1(self) -> f64 {
        if self.is_perfect() { 100.0 } else { percent(2 * self.0, 2 * self.0 + self.1 + self.2) }
    }
}

pub(super) fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// References let a small schema have millions of paths.
const MOST_FIELDS: usize = 10_000;
const MOST_LEVELS: usize = 8;

/// Objects are opened to as many levels as [`MOST_FIELDS`] allows. Deeper ones are scored whole.
pub(super) fn of(types: &TypeGraph) -> Vec<Field> {
    let mut fields = Vec::new();
    for levels in (1..=MOST_LEVELS).rev() {
        fields.clear();
        collect(types, &types.root, Path::default(), levels, &mut Vec::new(), &mut fields);
        if fields.len() <= MOST_FIELDS {
            break;
        }
    }
    fields
}

fn collect<'s>(
    types: &'s TypeGraph,
    ty: &'s Type,
    path: Path,
    levels: usize,
    open: &mut Vec<&'s Shape>,
    fields: &mut Vec<Field>,
) {
    let shape = types.core(ty);
    let is_recursive = open.iter().any(|outer| std::ptr::eq(*outer, shape));
    match shape {
        Shape::Object(object)
            if !object.fields.is_empty() && !is_recursive && open.len() < levels =>
        {
            open.push(shape);
            for field in object.asked() {
                // The root's own fields are always scored, however many there are.
                if fields.len() > MOST_FIELDS && levels > 1 {
                    break;
                }
                collect(
                    types,
                    &field.ty,
                    path.join(&Path(vec![Step::Field(field.name.clone())])),
                    levels,
                    open,
                    fields,
                );
            }
            open.pop();
            if let Extra::Entries { .. } = object.extra {
                let declared = object.fields.iter().map(|field| field.name.clone()).collect();
                let form = Form::OtherEntries { declared };
                fields.push(Field { path, form, how: Match::Exact, key: None });
            }
        }
        _ => {
            let unique = types.layers(ty).flat_map(|layer| &layer.restrictions).find_map(|r| {
                match &r.constraint {
                    Constraint::Unique { key, ignore_case } => Some((key.clone(), *ignore_case)),
                    _ => None,
                }
            });
            let (key, ignores_case) = unique.unwrap_or_default();
            let how = if ignores_case { Match::IgnoreCase } else { Match::Exact };
            let form = if matches!(shape, Shape::List(_)) { Form::Items } else { Form::Value };
            fields.push(Field { path, form, how, key });
        }
    }
}

pub(super) fn set(
    fields: &mut Vec<Field>,
    types: &TypeGraph,
    path: &str,
    how: Match,
) -> Result<(), String> {
    let full = full_path(path);
    let (own, key) =
        full.split_once("[*].").map_or((&*full, None), |(list, key)| (list, Some(key)));
    let has_key = |field: &Field, key: &str| {
        let steps = [Step::Index(0), Step::Field(key.to_owned())];
        field
            .path
            .0
            .iter()
            .chain(&steps)
            .try_fold(&types.root, |ty, step| types.child(ty, step))
            .is_some()
    };
    let is_named = |field: &Field| field.name() == own && key.is_none_or(|key| has_key(field, key));
    let Some(position) = fields.iter().position(is_named) else {
        return Err(not_scored(fields, path));
    };
    let field = &mut fields[position];
    match how {
        Match::Skip if key.is_some() => {
            return Err(format!("{path} is part of an item; only the whole list can be skipped"));
        }
        Match::Skip => drop(fields.remove(position)),
        Match::Within(_) if field.has_items() => {
            return Err(format!("{path} is a list, whose items must match exactly"));
        }
        how => (field.how, field.key) = (how, key.map(str::to_owned).or(field.key.take())),
    }
    Ok(())
}

pub(super) fn find<'f>(fields: &'f [Field], path: &str) -> Result<&'f Field, String> {
    let full = full_path(path);
    fields.iter().find(|field| field.name() == full).ok_or_else(|| not_scored(fields, path))
}

fn full_path(path: &str) -> String {
    if path.starts_with('$') { path.to_owned() } else { format!("$.{path}") }
}

fn not_scored(fields: &[Field], path: &str) -> String {
    let paths: Vec<_> = fields.iter().map(Field::name).collect();
    format!("{path} is not a scored field; those are {}", paths.join(", "))
}

impl Field {
    /// What the results and `compare` call it.
    pub(super) fn name(&self) -> String {
        match self.form {
            Form::Value | Form::Items => self.path.to_string(),
            Form::OtherEntries { .. } => format!("{}.*", self.path),
        }
    }

    /// How it is compared, as the results record it.
    pub(super) fn comparison(&self) -> String {
        let how = match self.how {
            Match::Exact => "exact".to_owned(),
            Match::IgnoreCase => "ignore-case".to_owned(),
            Match::Loose => "loose".to_owned(),
            Match::Within(distance) => format!("within {distance}"),
            Match::Skip => "skip".to_owned(),
        };
        match &self.key {
            Some(key) => format!("{how}, by {key}"),
            None => how,
        }
    }

    pub(super) fn has_items(&self) -> bool {
        self.form != Form::Value
    }

    /// Whether it can be scored against `value`. Any other would read as a list with no items.
    pub(super) fn can_hold(&self, value: Value<'_>) -> bool {
        match self.form {
            Form::Value => true,
            Form::Items => matches!(value.kind(), Kind::List | Kind::Null),
            Form::OtherEntries { .. } => matches!(value.kind(), Kind::Object | Kind::Null),
        }
    }

    /// How many values it has: none for null, and one for each item of a list.
    pub(super) fn count(&self, value: Option<Value<'_>>) -> usize {
        if self.has_items() { self.items(value).len() } else { usize::from(value.is_some()) }
    }

    /// `prediction` is `None` if the document got no value, which misses every field.
    pub(super) fn tally(&self, prediction: Option<Value<'_>>, wanted: Option<Value<'_>>) -> Tally {
        let got = prediction.and_then(|root| self.value(root));
        if !self.has_items() {
            let is_right = prediction.is_some() && self.is_same(got, wanted);
            return if is_right { Tally(1, 0, 0) } else { Tally(0, 1, 1) };
        }
        let got = self.items(got);
        let wanted = self.items(wanted);
        let shared = got.intersection(&wanted).count();
        Tally(
            shared,
            got.len() - shared,
            (wanted.len() - shared).max(usize::from(prediction.is_none())),
        )
    }

    /// The parts of the prediction that the field scores, each with whether it is right. An item
    /// must be right as a whole, even in a list that is scored by its keys.
    pub(super) fn verdicts<'t>(
        &self,
        prediction: Value<'t>,
        wanted: Option<Value<'_>>,
    ) -> Vec<(Value<'t>, bool)> {
        let is_right = self.tally(Some(prediction), wanted).is_perfect();
        let Some(got) = self.value(prediction) else {
            // The null may be that of a struct around the field.
            let mut reached = Some(prediction);
            for step in &self.path.0 {
                if let Some(container) = reached.filter(|value| value.is_container()) {
                    reached = container.child(step);
                }
            }
            return Vec::from_iter(reached.map(|null| (null, is_right)));
        };
        if !self.has_items() {
            return vec![(got, is_right)];
        }
        let mut unmatched = HashMap::<_, usize>::new();
        for (name, part) in wanted.into_iter().flat_map(|wanted| self.parts(wanted)) {
            *unmatched.entry((name, self.identity(part))).or_default() += 1;
        }
        let mut verdicts = Vec::new();
        for (name, part) in self.parts(got) {
            let left = unmatched.entry((name, self.identity(part))).or_default();
            verdicts.push((part, *left > 0));
            *left = left.saturating_sub(1);
        }
        verdicts
    }

    /// The items of a list, or the other entries of an object with their keys.
    fn parts<'t>(&self, value: Value<'t>) -> Vec<(Option<String>, Value<'t>)> {
        let Form::OtherEntries { declared } = &self.form else {
            return value.items().map(|item| (None, item)).collect();
        };
        let others =
            value.members().filter(|(key, _)| !declared.iter().any(|name| *name == key.text()));
        others.map(|(key, value)| (Some(key.identity()), value)).collect()
    }

    pub(super) fn value<'t>(&self, root: Value<'t>) -> Option<Value<'t>> {
        root.at(&self.path).filter(|value| value.kind() != Kind::Null)
    }

    /// What the prediction has and what the label has; of a list, only what the other lacks.
    pub(super) fn difference(
        &self,
        prediction: Value<'_>,
        wanted: Option<Value<'_>>,
    ) -> [String; 2] {
        let values = [self.value(prediction), wanted];
        if !self.has_items() {
            return values.map(|value| value.map_or_else(|| "null".into(), Value::compact));
        }
        let [got, wanted] = values.map(|list| self.items(list));
        [(&got, &wanted), (&wanted, &got)].map(|(one, other)| {
            one.difference(other).map(|(item, _)| item.as_str()).collect::<Vec<_>>().join(", ")
        })
    }

    fn is_same(&self, got: Option<Value<'_>>, wanted: Option<Value<'_>>) -> bool {
        let number = |value: Option<Value<'_>>| {
            Exact::parse(&value?.text())?.to_string().parse::<f64>().ok()
        };
        match (self.how, number(got).zip(number(wanted))) {
            (Match::Within(distance), Some((got, wanted))) => {
                (got - wanted).abs() <= distance * (1.0 + 1e-9)
            }
            _ => got.map(|value| self.identity(value)) == wanted.map(|value| self.identity(value)),
        }
    }

    /// Equal items are numbered, so that each counts: one row is not three, and a loop is wrong.
    fn items(&self, value: Option<Value<'_>>) -> BTreeSet<(String, usize)> {
        let Some(value) = value else { return BTreeSet::new() };
        let mut counts = HashMap::new();
        let number = |identity: String| {
            let count = counts.entry(identity.clone()).or_insert(0);
            *count += 1;
            (identity, *count)
        };
        let identity = |(name, part): (Option<String>, Value<'_>)| match (name, &self.key) {
            (Some(name), _) => format!("{name}: {}", self.identity(part)),
            (None, Some(key)) => self.identity(part.get(key).unwrap_or(part)),
            (None, None) => self.identity(part),
        };
        self.parts(value).into_iter().map(identity).map(number).collect()
    }

    fn identity(&self, value: Value<'_>) -> String {
        let identity = match (self.how, value.as_str()) {
            (Match::IgnoreCase, Some(text)) => {
                crate::tree::quote(&crate::validate::caseless(&text))
            }
            (Match::IgnoreCase, None) => value.identity().to_lowercase(),
            (Match::Loose, _) => loose::identity(value),
            _ => value.identity(),
        };
        // `Å` is one character or two, by the program that saved it.
        identity.nfc().collect()
    }
}
