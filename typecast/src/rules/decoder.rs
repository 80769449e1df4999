//! How serde_json is set up, for a whole answer and for the part that a rule sees.

/// The deserializer that a [`Rule`](super::Rule) decodes its value from.
pub type Decoder<'a> = serde_json::Deserializer<serde_json::de::StrRead<'a>>;

/// The scanner has bounded the depth already, by a limit that the user can raise.
pub(crate) fn decoder(json: &str) -> Decoder<'_> {
    let mut decoder = Decoder::from_str(json);
    decoder.disable_recursion_limit();
    decoder
}

/// serde's message without its position, which is in a text that nobody has seen.
pub(crate) fn message_without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    message.strip_suffix(&position).unwrap_or(&message).to_owned()
}
