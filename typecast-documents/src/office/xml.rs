//! A pass over one XML part, through quick-xml.

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::DAMAGED;
use crate::Result;

pub(super) enum Step<'a> {
    Open(&'a BytesStart<'a>),
    Text(&'a str),
    /// With the element's local name.
    Close(&'a [u8]),
}

/// Fails if the XML is not well formed, or is cut off.
pub(super) fn walk(bytes: &[u8], mut visit: impl FnMut(Step<'_>)) -> Result<()> {
    let (xml, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut reader = quick_xml::Reader::from_str(&xml);
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0_usize;
    loop {
        match reader.read_event().map_err(|_| DAMAGED)? {
            Event::Start(element) => {
                depth += 1;
                visit(Step::Open(&element));
            }
            Event::End(element) => {
                depth = depth.saturating_sub(1);
                visit(Step::Close(element.local_name().as_ref()));
            }
            Event::Text(text) => visit(Step::Text(&String::from_utf8_lossy(&text))),
            Event::CData(text) => visit(Step::Text(&String::from_utf8_lossy(&text))),
            Event::GeneralRef(name) => {
                let entity = format!("&{};", String::from_utf8_lossy(&name));
                visit(Step::Text(&unescape(&entity).unwrap_or_default()));
            }
            Event::Eof if depth > 0 => return Err(DAMAGED),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

pub(super) fn is(element: &BytesStart<'_>, name: &str) -> bool {
    element.local_name().as_ref() == name.as_bytes()
}

/// Empty if the element does not have it.
pub(super) fn attribute(element: &BytesStart<'_>, name: &str) -> String {
    let Ok(Some(attribute)) = element.try_get_attribute(name) else { return String::new() };
    unescape(&String::from_utf8_lossy(&attribute.value)).unwrap_or_default().into_owned()
}
