//! Whether the quotation of a `Cited` gives its value.

use super::{Stage, Validator, meant_arms};
use crate::number::Exact;
use crate::path::{Path, Step, Trail};
use crate::report::IssueKind;
use crate::schema::{Shape, Type};
use crate::source::Quotation;
use crate::tree::{Kind, Value};
use crate::violation::Violation;

struct Citation<'a> {
    quotation: Quotation<'a>,
    /// A retry may mend the quotation as well as the value.
    quote_path: Path,
}

impl<'a> Validator<'a> {
    /// `cited` is otherwise valid as a `Cited` of type `ty`.
    pub(super) fn citation(&mut self, cited: Value<'_>, ty: &'a Type, at: Trail<'_>) -> bool {
        // serde chooses the arm of a union without the source, and a tidy may rewrite the value.
        if self.is_probing() || self.context.stage == Stage::Tidied {
            return true;
        }
        self.verdict.citations.insert(cited.id());
        let Some(source) = self.context.source else { return true };
        if let Some(quote) = cited.get("quote")
            && let Some(quotation) = Quotation::new(source, &quote.text())
            && let Some(value) = cited.get("value")
            && let Some(ty) = self.context.types.child(ty, &Step::Field("value"))
        {
            let citation = Citation { quotation, quote_path: at.field("quote").to_path() };
            return self.is_given(&citation, value, ty, at.field("value"));
        }
        true
    }

    /// Checks each number and string in `value`. Choices and booleans have no wording to compare.
    fn is_given(
        &mut self,
        citation: &Citation<'_>,
        value: Value<'_>,
        ty: &'a Type,
        at: Trail<'_>,
    ) -> bool {
        let types = self.context.types;
        let is_given = match (types.core(ty), value.kind()) {
            (Shape::Union(union), _) => {
                let Some(arm) = meant_arms(types, value, union).first().copied() else {
                    return true;
                };
                return self.is_given(citation, value, arm, at);
            }
            (_, Kind::List | Kind::Object) => return self.are_parts_given(citation, value, ty, at),
            (Shape::Choice(_), _) => true,
            (Shape::Decimal { .. }, Kind::String) | (_, Kind::Number) => {
                Exact::parse(&value.text()).is_some_and(|n| citation.quotation.gives_number(&n))
            }
            (_, Kind::String) => citation.quotation.gives_text(&value.text()),
            _ => true,
        };
        is_given
            || self.record(at, || {
                let message = "is not given by its quote";
                let mut violation = Violation::new(at.to_path(), IssueKind::Verbatim, message);
                violation.targets.insert(0, citation.quote_path.clone());
                violation.got(value)
            })
    }

    fn are_parts_given(
        &mut self,
        citation: &Citation<'_>,
        value: Value<'_>,
        ty: &'a Type,
        at: Trail<'_>,
    ) -> bool {
        let types = self.context.types;
        let mut is_valid = true;
        for (index, item) in value.items().enumerate() {
            if let Some(ty) = types.child(ty, &Step::<&str>::Index(index)) {
                is_valid &= self.is_given(citation, item, ty, at.index(index));
            }
        }
        for (key, member) in value.members() {
            let name = key.text();
            if let Some(ty) = types.child(ty, &Step::Field(&name)) {
                is_valid &= self.is_given(citation, member, ty, at.field(&name));
            } else if let Some(ty) = types.child(ty, &Step::Key(&name)) {
                is_valid &= self.is_given(citation, member, ty, at.key(&name));
            }
        }
        is_valid
    }
}
