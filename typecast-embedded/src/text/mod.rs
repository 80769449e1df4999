//! Between text and tokens.

mod chat;
pub(crate) mod metadata;
mod splitting;
mod vocabulary;

pub(crate) use self::chat::Template;
pub(crate) use self::vocabulary::Vocabulary;
