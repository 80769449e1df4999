//! Comments inside the answer. Repair has refused those that stand where list items stand.

use std::ops::Range;

use super::Audit;
use super::courtesy::is_courtesy;
use crate::repair::Comment;
use crate::schema::{Shape, Type};
use crate::tree::{Kind, Value};

/// How far before a comment its own key is looked for. It keeps a reply on one line linear.
const LONGEST_LINE: usize = 256;

impl<'a> Audit<'a> {
    pub(super) fn comment_with_data(&self) -> Option<&'a Range<usize>> {
        let mut comments = self.chosen.comments.iter();
        let found = comments.find(|comment| self.has_data(comment));
        let found = found.or_else(|| self.comment_in_place_of_members());
        Some(&found.or_else(|| self.comment_on_amount())?.span)
    }

    /// Any word after an amount may be its unit, as in `4500 // cents`.
    fn comment_on_amount(&self) -> Option<&'a Comment> {
        let comments = &self.chosen.comments;
        comments.first()?;
        let types = self.judge.types;
        let mut found = None;
        types.walk(self.chosen.root(), &mut |value, ty, _| {
            let shape = ty.map(|ty| types.core(ty));
            let (Some(Shape::Number | Shape::Decimal { .. }), Some(origin)) =
                (shape, value.origin())
            else {
                return;
            };
            let end = origin.bytes().end;
            let next = comments.partition_point(|comment| comment.span.start < end);
            if let Some(comment) = comments.get(next)
                && self.reply[end..comment.span.start].chars().all(|c| " \t,".contains(c))
                && !is_courtesy(self.text(&comment.span), |word| self.is_name(word))
            {
                found = found.or(Some(comment));
            }
        });
        found
    }

    fn has_data(&self, comment: &Comment) -> bool {
        let before = &self.reply[..comment.span.start];
        let before =
            &before[before.floor_char_boundary(before.len().saturating_sub(LONGEST_LINE))..];
        let own_line = before.rsplit('\n').next().unwrap_or_default();
        let text = self.text(&comment.span).trim_matches(['/', '*', '#', ' ']);
        // `0 // unknown` and `[] // too many` say that the value is only a placeholder.
        let value = own_line.trim_end_matches([' ', ',']);
        let is_placeholder =
            ["[]", "{}", "\"\"", ":0", " 0"].iter().any(|end| value.ends_with(end));
        is_placeholder || self.may_carry_data(text, own_line) || self.has_new_name(text)
    }

    /// In a map, or beside an absent field, a comment on a line of its own may stand for members.
    fn comment_in_place_of_members(&self) -> Option<&'a Comment> {
        let comments: Vec<_> =
            self.chosen.comments.iter().filter(|c| c.may_replace_members).collect();
        comments.first()?;
        let mut found = None;
        self.judge.types.walk(self.chosen.root(), &mut |value, ty, _| {
            let Some(bytes) = value.origin().map(|origin| origin.bytes()) else { return };
            let first = comments.partition_point(|comment| comment.span.start < bytes.start);
            if let Some(comment) = comments.get(first).filter(|c| c.span.end <= bytes.end)
                && value.kind() == Kind::Object
                && !self.has_all_members(value, ty)
            {
                found = Some(*comment);
            }
        });
        found
    }

    fn has_all_members(&self, value: Value<'_>, ty: Option<&Type>) -> bool {
        let Some(Shape::Object(object)) = ty.map(|ty| self.judge.types.core(ty)) else {
            return false;
        };
        let written = value.members().filter(|(_, member)| member.is_written()).count();
        object.entries().is_none() && written >= object.asked().count()
    }
}
