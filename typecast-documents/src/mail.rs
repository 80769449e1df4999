//! E-mail with its attachments, through mail-parser.

use mail_parser::{Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use crate::limits::{Allowance, MAIL_DEPTH, MAIL_PARTS};
use crate::{Document, ReadErrorKind, Result, convert, html};

/// An image in the body that is lower or narrower than this many pixels is a logo or a banner.
const SMALLEST_PICTURE: usize = 300;

pub(crate) fn read(bytes: &[u8], allowance: &mut Allowance) -> Result<Document> {
    // The parser builds nested mails to any depth, and then recurses to free them.
    let types = bytes.windows(12).filter(|word| word.eq_ignore_ascii_case(b"content-type"));
    MAIL_PARTS.check(types.count())?;
    let mut bytes = without_mark(bytes);
    // The parser would take a mail whose lines end in CR alone for one long header.
    if !bytes.contains(&b'\n') {
        bytes.to_mut().iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    let message = MessageParser::new().parse(bytes.trim_ascii_start());
    let is_mail = |message: &Message<'_>| message.headers().iter().any(|h| !h.name.is_other());
    let message = message.filter(is_mail).ok_or(ReadErrorKind::Broken("it has no mail headers"))?;
    read_message(&message, allowance)
}

/// An editor may have saved the mail with a byte order mark, or as UTF-16.
fn without_mark(bytes: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

fn read_message(message: &Message<'_>, allowance: &mut Allowance) -> Result<Document> {
    if message.is_content_type("multipart", "encrypted") || is_enveloped(message.root_part()) {
        return Err(ReadErrorKind::Encrypted);
    }
    let mut document = Document::from(headers(message));
    // The HTML form is what people see. The plain one may only say where to see it.
    for part in message.html_bodies() {
        match &part.body {
            _ if is_undecoded(part) => return Err(ReadErrorKind::Broken("its body is damaged")),
            PartType::Text(text) => document.push(text.replace("\r\n", "\n").trim()),
            PartType::Html(html) => document.push(&html::to_text(html)?),
            // An image in the body is among the attachments too.
            _ => continue,
        };
    }

    let attachments = message.attachments().filter(|part| !is_signature(part) && !is_logo(part));
    for (number, part) in (1..).zip(attachments) {
        let name = part.attachment_name().unwrap_or_default();
        let heading = format!("## Attachment {number}: {}", one_line(name));
        document.push(heading.trim_end_matches([':', ' ']));

        allowance.mail_depth += 1;
        let attachment = read_attachment(part, name, allowance);
        allowance.mail_depth -= 1;
        let attachment = attachment.or_else(unreadable)?;
        document.push_attachment(number, attachment);
    }
    Ok(document)
}

fn read_attachment(
    part: &MessagePart<'_>,
    name: &str,
    allowance: &mut Allowance,
) -> Result<Document> {
    MAIL_DEPTH.check(allowance.mail_depth)?;
    match &part.body {
        _ if is_undecoded(part) => Err(ReadErrorKind::Broken("it is cut off or damaged")),
        PartType::Message(message) => read_message(message, allowance),
        PartType::Html(html) => html::to_text(html).map(Document::from),
        _ => convert(part.contents(), name, allowance),
    }
}

/// The rest of the mail can still be read, unless the whole of it is past a limit.
fn unreadable(error: ReadErrorKind) -> Result<Document> {
    if matches!(error, ReadErrorKind::Limit(_)) {
        return Err(error);
    }
    let mut document = Document::default();
    document.push_gap(None, Err(error.to_string()));
    Ok(document)
}

fn headers(message: &Message<'_>) -> String {
    let headers = [
        ("From", message.from().map(addresses)),
        ("Reply-To", message.reply_to().map(addresses)),
        ("To", message.to().map(addresses)),
        ("Cc", message.cc().map(addresses)),
        ("Bcc", message.bcc().map(addresses)),
        ("Date", message.date().map(mail_parser::DateTime::to_rfc822)),
        ("Subject", message.subject().map(str::to_owned)),
    ];
    let line =
        |(name, value): (&str, Option<String>)| Some(format!("{name}: {}", one_line(&value?)));
    headers.into_iter().filter_map(line).collect::<Vec<_>>().join("\n")
}

fn addresses(list: &Address<'_>) -> String {
    let written = list.iter().map(|person| match (person.name(), person.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    });
    written.collect::<Vec<_>>().join(", ")
}

/// An encoded header can hold a line break, and so pass for two headers.
fn one_line(text: &str) -> String {
    text.trim().replace(['\r', '\n'], " ")
}

/// The parser hands over a part that it could not decode as if it were text.
fn is_undecoded(part: &MessagePart<'_>) -> bool {
    let encoding = part.content_transfer_encoding();
    part.is_encoding_problem && encoding.is_some_and(|name| name.eq_ignore_ascii_case("base64"))
}

fn subtype(part: &MessagePart<'_>) -> String {
    part.content_type().and_then(|kind| kind.subtype()).unwrap_or_default().to_ascii_lowercase()
}

fn is_enveloped(part: &MessagePart<'_>) -> bool {
    subtype(part).ends_with("pkcs7-mime")
}

fn is_signature(part: &MessagePart<'_>) -> bool {
    let subtype = subtype(part);
    subtype.ends_with("pkcs7-signature") || subtype == "pgp-signature"
}

fn is_logo(part: &MessagePart<'_>) -> bool {
    let is_attached = part.content_disposition().is_some_and(|kind| kind.is_attachment());
    let is_small = |size: imagesize::ImageSize| size.width.min(size.height) < SMALLEST_PICTURE;
    part.content_id().is_some()
        && !is_attached
        && imagesize::blob_size(part.contents()).is_ok_and(is_small)
}
