use serde::{Deserialize, Serialize};

use crate::{Attachment, Mode, Output, Params, Part, Request, Role};

/// How much of each side a difference shows, in characters before and after it.
const CONTEXT: usize = 40;

/// A request as a file holds it. Texts are lists of lines, so that they read and diff well.
#[derive(Serialize, Deserialize)]
pub(crate) struct Transcript {
    pub(super) model: String,
    mode: Mode,
    system: Vec<String>,
    messages: Vec<Turn>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    schemas: Vec<Schema>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    parallel: bool,
    params: Params,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Turn {
    role: Role,
    parts: Vec<Piece>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Piece {
    Text(Vec<String>),
    Attachment(String),
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Schema {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    /// A string, whose order and spacing no formatter of the file will change.
    json: String,
}

/// A part in which a request differs from a recorded one.
pub(super) struct Difference {
    pub part: String,
    recorded: String,
    requested: String,
}

impl Transcript {
    pub(crate) fn new(request: &Request) -> Self {
        let (schemas, parallel) = match &request.output {
            Output::Native(schema) => (std::slice::from_ref(schema), false),
            Output::Tool { tools, parallel } => (&tools[..], *parallel),
            Output::Json | Output::Prompt => (&[][..], false),
        };
        let piece = |part: &Part| match part {
            Part::Text(text) => Piece::Text(lines(text)),
            Part::Attachment(file) => Piece::Attachment(fingerprint(file)),
        };
        let messages = request.messages.iter().map(|message| Turn {
            role: message.role,
            parts: message.parts.iter().map(piece).collect(),
        });
        let schemas = schemas.iter().map(|wire| Schema {
            name: wire.name.clone(),
            description: wire.description.clone(),
            json: wire.schema.get().to_owned(),
        });
        Self {
            model: request.model.clone(),
            mode: request.output.mode(),
            system: lines(&request.system),
            messages: messages.collect(),
            schemas: schemas.collect(),
            parallel,
            params: request.params.clone(),
        }
    }

    pub(crate) fn key(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub(super) fn differences(&self, requested: &Self) -> Vec<Difference> {
        let mut found = Vec::new();
        found.extend(Difference::between("model", &self.model, &requested.model));
        found.extend(Difference::between(
            "mode",
            &(self.mode, self.parallel),
            &(requested.mode, requested.parallel),
        ));
        found.extend(Difference::between("system", &self.system, &requested.system));
        for index in 0..self.messages.len().max(requested.messages.len()) {
            let part = format!("message {}", index + 1);
            found.extend(Difference::between(
                &part,
                &self.messages.get(index),
                &requested.messages.get(index),
            ));
        }
        found.extend(Difference::between("schema", &self.schemas, &requested.schemas));
        found.extend(Difference::between("params", &self.params, &requested.params));
        found
    }
}

impl Difference {
    fn between<T: PartialEq + Serialize>(part: &str, recorded: &T, requested: &T) -> Option<Self> {
        let json = |value| serde_json::to_string(value).unwrap_or_default();
        (recorded != requested).then(|| Self {
            part: part.into(),
            recorded: json(recorded),
            requested: json(requested),
        })
    }

    /// How many characters the two sides share before they part.
    pub(super) fn offset(&self) -> usize {
        self.recorded.chars().zip(self.requested.chars()).take_while(|(a, b)| a == b).count()
    }

    /// Both sides around the place where they part.
    pub(super) fn excerpt(&self) -> String {
        let start = self.offset().saturating_sub(CONTEXT);
        let [recorded, requested] = [&self.recorded, &self.requested]
            .map(|side| side.chars().skip(start).take(2 * CONTEXT).collect::<String>());
        format!("{}\n  recorded:  {recorded}\n  requested: {requested}", self.part)
    }
}

fn lines(text: &str) -> Vec<String> {
    text.split('\n').map(Into::into).collect()
}

/// Uses FNV-1a, because the standard library's hashes may change between releases.
fn fingerprint(file: &Attachment) -> String {
    let mix = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = file.bytes().iter().fold(0xcbf2_9ce4_8422_2325, mix);
    format!("{}, {} bytes, fnv1a {hash:016x}", file.media_type(), file.bytes().len())
}
