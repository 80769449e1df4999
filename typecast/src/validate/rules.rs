//! Checks that other code makes: a type's own rules, and the external validator.

use super::{Stage, Validator};
use crate::path::{Path, Trail};
use crate::report::IssueKind;
use crate::rules::{Author, Effect, Finding, Severity, message_without_position};
use crate::schema::Type;
use crate::tree::{Kind, Value};
use crate::violation::Violation;

impl<'a> Validator<'a> {
    /// A rule runs whenever its value decodes, even if the value has other violations, so that one
    /// round finds them all.
    pub(super) fn rules(
        &mut self,
        value: Value<'_>,
        ty: &'a Type,
        at: Trail<'_>,
        is_sound: bool,
    ) -> bool {
        let mut is_valid = true;
        for rule in &ty.rules {
            let check = match &rule.effect {
                Effect::Tidy(_) if self.is_probing() || self.context.stage == Stage::Tidied => {
                    continue;
                }
                Effect::Tidy(_) => {
                    self.verdict.tidies.push((at.to_path(), value.id(), rule.clone()));
                    continue;
                }
                Effect::Citation => {
                    is_valid &= !is_sound || self.citation(value, ty, at);
                    continue;
                }
                // serde picks an untagged arm without asking the user's checks.
                Effect::Check(_) if self.is_probing() && rule.author != Author::Library => continue,
                // Each level of a recursive enum would decode all below it, for every arm tried.
                Effect::Check(_) if self.is_probing() && rule.is_about_variant => continue,
                Effect::Check(_) if !is_sound && rule.author == Author::Library => continue,
                Effect::Check(check) => check,
            };
            match check(&rule.subject(value)) {
                Ok(findings) => {
                    for finding in findings {
                        is_valid &= self.finding(finding, value, at, is_sound);
                    }
                }
                Err(error) if is_sound && is_valid => {
                    is_valid = self
                        .fail(value, at, IssueKind::Decode, || message_without_position(&error));
                }
                Err(_) => {}
            }
        }
        is_valid
    }

    fn finding(
        &mut self,
        finding: Finding,
        value: Value<'_>,
        at: Trail<'_>,
        is_sound: bool,
    ) -> bool {
        match finding.severity {
            Severity::Warning => {
                if self.verdict.room_for_warnings.admits(at) {
                    let violation = violation_of(finding, value, &at.to_path());
                    self.verdict.warnings.push(violation.to_issue());
                }
                true
            }
            // What the text really says is not known until the other violations are mended.
            Severity::Rejection if !is_sound => true,
            severity => {
                self.verdict.is_final |= severity == Severity::Rejection;
                self.record(at, || violation_of(finding, value, &at.to_path()))
            }
        }
    }

    pub(super) fn external(&mut self, root: Value<'_>) {
        let Some(external) = &self.context.types.external else { return };
        if root.descendants().any(|value| value.kind() == Kind::Numeral) {
            return;
        }
        // The external validator finds our own violations again, at or above their paths.
        let known: Vec<_> =
            self.verdict.violations.iter().map(|violation| violation.path.clone()).collect();
        for (pointer, message) in
            external.violations(root.json(), self.context.alignment, self.context.most_errors)
        {
            let tokens =
                pointer.split('/').skip(1).map(|t| t.replace("~1", "/").replace("~0", "~"));
            let path = self.context.types.path_of(root, tokens);
            if !known.iter().any(|violation| violation.0.starts_with(&path.0)) {
                let value = root.at(&path).unwrap_or(root);
                self.record(Trail::Root, || {
                    Violation::new(path, IssueKind::Keyword, message).got(value)
                });
            }
        }
    }
}

/// A finding about `value`, which stands at `base`.
pub(crate) fn violation_of(finding: Finding, value: Value<'_>, base: &Path) -> Violation {
    // A finding across several fields is shown at the value that holds them.
    let shown = match finding.fields.as_slice() {
        [field] => field.clone(),
        _ => Path::default(),
    };
    let mut violation = Violation::new(base.join(&shown), IssueKind::Rule, finding.message);
    violation.got = value.at(&shown).filter(|value| !value.is_container()).map(Value::excerpt);
    if !finding.fields.is_empty() {
        violation.targets = finding.fields.iter().map(|field| base.join(field)).collect();
    }
    violation
}
