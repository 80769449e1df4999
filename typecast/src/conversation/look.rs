//! Gives the values that are not in the source a second look, before a valid answer is accepted.

use std::sync::Arc;
use std::time::Duration;

use typecast_providers::TokenLogprob;

use super::{Ask, Conversation, Outgoing, Retry};
use crate::evidence::{Examined, Look};
use crate::judge::Answer;
use crate::report::{Issue, IssueKind};

impl Conversation<'_> {
    /// `answer` with no value in doubt, valid or not, or else the step that comes first.
    pub(super) fn without_doubts(&mut self, mut answer: Answer) -> Result<Answer, Retry> {
        // Each revision takes a value out, or leaves the answer invalid, so this ends.
        while self.settings.has_second_look && answer.verdict.is_valid() {
            match self.turn.doubts.examine(self.judge(), &answer) {
                Examined::Sound => break,
                Examined::Revised(revised) => answer = *revised,
                Examined::Ask(look) => return Err(self.ask(look, answer)),
            }
        }
        // The parts of a merged answer have had theirs.
        if self.settings.has_thorough_look
            && self.merge.is_none()
            && answer.verdict.is_valid()
            && let Some(look) = self.turn.doubts.thorough_look(self.judge(), &answer)
        {
            return Err(self.ask(look, answer));
        }
        Ok(answer)
    }

    fn ask(&mut self, look: Arc<Look>, answer: Answer) -> Retry {
        self.keep(answer);
        self.announce_attempt();
        self.turn.next = Ask::Look { look, unusable: None };
        Ok(Duration::ZERO)
    }

    /// The draft, once the reply has ruled on each question of `look`.
    pub(super) fn read_rulings(
        &mut self,
        look: &Look,
        sent: &Outgoing<'_>,
        text: &str,
        has_ended: bool,
        tokens: &[TokenLogprob],
    ) -> Result<Answer, Issue> {
        let reshapings = sent.own_schema().map(|own| own.reshapings).unwrap_or_default();
        let rulings = look.read(reshapings, self.settings.limits, text, has_ended, tokens)?;
        self.turn.doubts.add_rulings(&rulings);
        let mut draft = self
            .draft
            .take()
            .ok_or_else(|| Issue::at_root(IssueKind::Missing, "there is no answer"))?;
        draft.repairs = rulings.repairs;
        draft.unusable.clear();
        Ok(draft)
    }
}
