//! Finds every violation of a value in one walk. It changes nothing.

mod allowance;
mod citation;
mod constraint;
mod object;
mod rules;
mod suspect;
mod union;
mod verdict;

use std::cmp::Ordering;
use std::collections::BTreeSet;

pub(crate) use allowance::Allowance;
pub(crate) use constraint::caseless;
pub(crate) use constraint::repeats;
pub(crate) use rules::violation_of;
pub(crate) use union::meant_arms;
pub(crate) use verdict::Verdict;

use crate::Alignment;
use crate::memo::FastMap;
use crate::number::{Exact, is_json_number, is_plain_integer, short_integer};
use crate::path::Trail;
use crate::report::IssueKind;
use crate::schema::{Constraint, Restriction, Shape, Type, TypeGraph};
use crate::source::Source;
use crate::tree::{Kind, NodeId, Value};

/// What stays the same for every value of one reply.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) types: &'a TypeGraph,
    pub(crate) source: Option<&'a Source<'a>>,
    pub(crate) alignment: Alignment,
    pub(crate) most_errors: usize,
    pub(crate) stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// The value is the model's.
    Answered,
    /// A tidy has rewritten it, so it need not occur in the source any more.
    Tidied,
}

pub(crate) fn validate(context: Context<'_>, root: Value<'_>) -> Verdict {
    let mut validator = Validator::new(context);
    validator.check(root, &context.types.root, Trail::Root);
    validator.external(root);
    validator.verdict
}

/// Whether `value` has no violation as a value of `ty`, by the user's checks too.
pub(crate) fn is_valid<'a>(context: Context<'a>, value: Value<'_>, ty: &'a Type) -> bool {
    let mut validator = Validator::new(context);
    validator.check(value, ty, Trail::Root) && !validator.verdict.wants_alignment
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// Every violation is recorded.
    Report,
    /// An arm of a union is being tried. Nothing is recorded, and the first violation ends it.
    Probe,
}

/// Judges the values of one tree.
pub(crate) struct Validator<'a> {
    context: Context<'a>,
    purpose: Purpose,
    /// The arm that each value fits. Without it, nested unions would take exponential time.
    arms: FastMap<(NodeId, usize), union::Fit>,
    /// The types whose unchecked constraints are listed already.
    noted: BTreeSet<usize>,
    verdict: Verdict,
}

impl<'a> Validator<'a> {
    pub(crate) fn new(context: Context<'a>) -> Self {
        Self {
            context,
            purpose: Purpose::Report,
            arms: FastMap::default(),
            noted: BTreeSet::new(),
            verdict: Verdict::default(),
        }
    }

    fn is_probing(&self) -> bool {
        self.purpose == Purpose::Probe
    }

    /// Whether `value` is valid for `ty`.
    pub(crate) fn fits(&mut self, value: Value<'_>, ty: &'a Type) -> bool {
        let outer = std::mem::replace(&mut self.purpose, Purpose::Probe);
        let fits = self.check(value, ty, Trail::Root);
        self.purpose = outer;
        fits
    }

    #[inline(always)]
    fn check(&mut self, value: Value<'_>, ty: &'a Type, at: Trail<'_>) -> bool {
        if ty.restrictions.is_empty() && ty.fixes.is_empty() && ty.rules.is_empty() {
            return self.shape(value, ty, at);
        }
        if value.kind() == Kind::Number && is_plainly_in_range(value, ty) {
            return true;
        }
        self.constrained(value, ty, at)
    }

    fn constrained(&mut self, value: Value<'_>, ty: &'a Type, at: Trail<'_>) -> bool {
        let has_shape = self.shape(value, ty, at);
        if !has_shape && self.is_probing() {
            return false;
        }
        let mut is_valid = has_shape;
        if !ty.restrictions.is_empty() && (has_shape || value.is_container()) {
            is_valid &= self.restrictions(value, ty, at);
        }
        if !ty.fixes.is_empty() {
            self.verdict.wants_alignment |= value.as_str().is_some_and(|text| text.trim() != text);
        }
        if !ty.rules.is_empty() {
            is_valid &= self.rules(value, ty, at, is_valid);
        }
        is_valid
    }

    /// Most values are settled here, with no call.
    #[inline(always)]
    fn shape(&mut self, value: Value<'_>, ty: &'a Type, at: Trail<'_>) -> bool {
        match (&ty.shape, value.kind()) {
            (Shape::String, Kind::String)
            | (Shape::Boolean, Kind::Boolean)
            | (Shape::Number, Kind::Number)
            | (Shape::Null | Shape::Nullable(_), Kind::Null) => true,
            (Shape::Object(object), Kind::Object) => self.object(value, object, ty, at),
            _ => self.other_shape(value, ty, at),
        }
    }

    fn other_shape(&mut self, value: Value<'_>, ty: &'a Type, at: Trail<'_>) -> bool {
        match (&ty.shape, value.kind()) {
            (Shape::Integer, Kind::Number) => self.integer(value, at),
            (Shape::Ref(id), _) => self.check(value, &self.context.types.definitions[*id].body, at),
            (Shape::Nullable(inner), _) => self.check(value, inner, at),
            (Shape::Union(union), _) => self.union(value, union, at),
            (Shape::List(item), Kind::List) => self.items(value, &[], item, at),
            (Shape::Tuple { items, rest }, Kind::List) => self.items(value, items, rest, at),
            (Shape::Choice(choice), _) => {
                choice.holds(value)
                    || self.fail(value, at, IssueKind::Choice, || {
                        verdict::one_of(choice.variants.iter())
                    })
            }
            (Shape::Decimal { whole }, Kind::String) if is_decimal(&value.text(), *whole) => true,
            (Shape::Any, _) => self.any(value, at),
            _ if ty.is_inferred => self.any(value, at),
            (Shape::Never, _) => {
                self.fail(value, at, IssueKind::Type, || "must be left out".into())
            }
            (shape, _) => {
                self.fail(value, at, IssueKind::Type, || format!("must be {}", shape.noun()))
            }
        }
    }

    fn integer(&mut self, value: Value<'_>, at: Trail<'_>) -> bool {
        if is_plain_integer(value.json()) {
            return true;
        }
        self.verdict.wants_alignment = true;
        if self.context.alignment == Alignment::Lenient && self.context.is_rounded(value) {
            let message = || "has been rounded; write every digit".into();
            return self.fail(value, at, IssueKind::Corrupt, message);
        }
        let is_whole = Exact::parse(value.json()).is_some_and(|number| number.is_whole());
        (is_whole && !self.context.types.is_derived)
            || self.fail(value, at, IssueKind::Type, || "must be an integer".into())
    }

    fn items(&mut self, list: Value<'_>, first: &'a [Type], rest: &'a Type, at: Trail<'_>) -> bool {
        let mut is_valid = true;
        for (index, item) in list.items().enumerate() {
            match first.get(index).unwrap_or(rest) {
                // The list's own length says this, once.
                Type { shape: Shape::Never, .. } if (1..=index).contains(&first.len()) => break,
                ty if self.is_elision(list, item, ty) => {
                    let message =
                        || "has an ellipsis in place of items; write out every item".into();
                    return self.fail(list, at, IssueKind::Corrupt, message);
                }
                ty => is_valid &= self.check(item, ty, at.index(index)),
            }
            if !is_valid && self.is_probing() {
                break;
            }
        }
        is_valid
    }

    /// Any JSON will do, if it is unambiguous.
    fn any(&mut self, value: Value<'_>, at: Trail<'_>) -> bool {
        value.descendants().all(|inner| match inner.kind() {
            Kind::Numeral => {
                self.fail(inner, at, IssueKind::Type, || "could be a number or a string".into())
            }
            Kind::Object => self.has_distinct_keys(inner, at),
            _ => true,
        })
    }
}

/// A shortcut for the usual number, which has only bounds and is well within them. False says
/// nothing.
#[inline(always)]
fn is_plainly_in_range(number: Value<'_>, ty: &Type) -> bool {
    if !ty.rules.is_empty() {
        return false;
    }
    let json = number.bytes();
    match (&ty.shape, short_integer(json)) {
        (Shape::Integer | Shape::Number, Some((integer, _))) => {
            ty.restrictions.iter().all(|restriction| match &restriction.constraint {
                Constraint::Minimum(bound) => {
                    bound.place_short(integer).is_some_and(Ordering::is_ge)
                }
                Constraint::Maximum(bound) => {
                    bound.place_short(integer).is_some_and(Ordering::is_le)
                }
                _ => false,
            })
        }
        // With no exponent, so few digits cannot pass the range of a Rust float.
        (Shape::Number, None) => {
            json.len() < f32::MAX_10_EXP as usize
                && !json.iter().any(|byte| matches!(byte, b'e' | b'E'))
                && ty.restrictions.iter().all(Restriction::is_range_of_float)
        }
        _ => false,
    }
}

fn is_decimal(text: &str, whole: bool) -> bool {
    is_json_number(text) && !text.contains(['e', 'E']) && (!whole || is_plain_integer(text))
}

fn address<T>(item: &T) -> usize {
    std::ptr::from_ref(item).addr()
}
