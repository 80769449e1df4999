//! A Model Context Protocol server, with which an agent checks its own JSON or extracts a value.

mod extract;
mod stdin;

use std::collections::BTreeMap;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use typecast::schema::{Constraint, Entry};
use typecast::{Alignment, Limits, Parser, Schema};

use self::extract::Extractor;
use crate::args::SchemaFile;
use crate::batch::Columns;
use crate::commands::serve::worker;
use crate::examples::ExampleArgs;
use crate::exit::{Result, Stop};
use crate::model::ModelArgs;

// An agent pays for each token of an answer, and should not be able to flood itself.
const MAX_BYTES: usize = 1 << 20;
const MAX_ERRORS: usize = 20;
const MAX_ERROR_BYTES: usize = 1000;

#[derive(clap::Args)]
#[command(mut_arg("model", |arg| arg.help("Offer the tool `extract`, with this model")))]
pub(crate) struct Args {
    #[command(flatten)]
    schema: SchemaFile,
    #[command(flatten)]
    examples: ExampleArgs,
    // Those of a table of examples.
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Result {
    let schema = args.schema.load(built_in)?;
    // TYPECAST_MODEL alone adds no tool: an agent must not spend money unless it was set up to.
    let model = if args.model.is_named() { Some(args.model.connect()?) } else { None };
    let examples = args.examples.load(&schema, &args.columns)?;
    let workers = model.as_ref().map_or(0, |model| model.default_concurrency);
    let server = Server { schema, extractor: model.map(|model| Extractor::new(model, examples)) };
    worker::run_server(workers, async {
        let running = server.serve((stdin::mended_stdin(), tokio::io::stdout())).await;
        let running = running
            .map_err(|error| Stop::error(format_args!("no MCP client connected: {error}")))?;
        running.waiting().await.map(drop).map_err(Stop::error)
    })
}

struct Server {
    schema: Schema,
    extractor: Option<Extractor>,
}

impl Server {
    fn get_schema(&self) -> Value {
        let schema: Value = serde_json::from_str(&self.schema.to_json()).unwrap_or_default();
        let other_rules: Vec<_> = self.schema.entries().iter().flat_map(other_rules).collect();
        json!({"schema": schema, "other_rules": other_rules})
    }

    fn validate(&self, json: &str) -> Value {
        let limits = Limits::default().with_reply_bytes(MAX_BYTES).with_errors(MAX_ERRORS);
        let parser = Parser::new().with_alignment(Alignment::Strict).with_limits(limits);
        let error = match parser.parse_as::<Box<RawValue>>(&self.schema, json) {
            Ok(out) => {
                return json!({"valid": true, "errors": [], "value": to_lossless_value(&out.value)});
            }
            Err(error) => error,
        };
        let mut errors = Vec::new();
        for attempt in &error.report().attempts {
            errors.extend(attempt.errors.iter().map(|issue| shortened(issue.render())));
            if attempt.unlisted_errors > 0 {
                errors.push(format!("$: and {} more errors", attempt.unlisted_errors));
            }
        }
        json!({"valid": false, "errors": errors, "value": null})
    }
}

/// The protocol's library holds numbers in 64 bits, so one that needs more becomes a string.
fn to_lossless_value(raw: &RawValue) -> Value {
    let json = raw.get();
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
        return items.into_iter().map(to_lossless_value).collect();
    }
    if let Ok(members) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json) {
        return members.into_iter().map(|(key, value)| (key, to_lossless_value(value))).collect();
    }
    let Ok(value) = serde_json::from_str::<Value>(json) else { return json.into() };
    if value.is_f64() && significant_digits(&value.to_string()) != significant_digits(json) {
        return json.into();
    }
    value
}

fn significant_digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
}

/// A path holds the agent's own keys, which may be of any length.
fn shortened(mut error: String) -> String {
    if error.len() > MAX_ERROR_BYTES {
        let half = MAX_ERROR_BYTES / 2;
        error.replace_range(
            error.floor_char_boundary(half)..error.ceil_char_boundary(error.len() - half),
            "…",
        );
    }
    error
}

/// What `validate` checks and JSON Schema cannot say. An `assert` is never told to a model.
fn other_rules(entry: &Entry) -> Vec<String> {
    let mut rules = Vec::new();
    for constraint in &entry.constraints {
        // `uniqueItems` compares whole items, exactly.
        if let Constraint::Unique { key, ignore_case } = constraint
            && (key.is_some() || *ignore_case)
        {
            rules.push(format!("{} must {constraint}", entry.path));
        }
    }
    for check in &entry.checks {
        rules.push(format!("{} must pass the check `{check}`", entry.path));
    }
    rules
}

/// The JSON Schema of an object that requires all these properties.
fn object_schema(properties: Value) -> JsonObject {
    let required: Vec<_> =
        properties.as_object().into_iter().flat_map(|properties| properties.keys()).collect();
    rmcp::model::object(json!({"type": "object", "required": required, "properties": properties}))
}

fn tool_error(message: impl Into<String>) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message)])
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("typecast", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let lines = json!({"type": "array", "items": {"type": "string"}});
        let tools = [
            (
                "get_schema",
                "Returns the JSON Schema that a value must match, and the further rules that `validate` checks.",
                json!({}),
                json!({"schema": {}, "other_rules": lines}),
            ),
            (
                "validate",
                "Validates JSON against the schema, with no repair. Each error starts with the path of the value to correct.",
                json!({"json": {"type": "string", "description": "The value, as JSON text."}}),
                json!({"valid": {"type": "boolean"}, "errors": lines, "value": {}}),
            ),
        ];
        let tools = tools.map(|(name, description, input, output)| {
            let annotations = ToolAnnotations::new().read_only(true).open_world(false);
            Tool::new(name, description, object_schema(input))
                .with_raw_output_schema(object_schema(output).into())
                .with_annotations(annotations)
        });
        let mut tools = Vec::from(tools);
        if self.extractor.is_some() {
            tools.push(Extractor::tool());
        }
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let argument = |name: &str| call.arguments.as_ref()?.get(name)?.as_str();
        if call.name == stdin::UNREADABLE {
            let cause = argument("cause").unwrap_or_default();
            return Err(ErrorData::parse_error(format!("the request is not JSON: {cause}"), None));
        }
        let result = match (&*call.name, &self.extractor) {
            ("get_schema", _) => CallToolResult::structured(self.get_schema()),
            ("validate", _) => match argument("json") {
                Some(json) => CallToolResult::structured(self.validate(json)),
                None => tool_error("`json` must be one string that holds the JSON"),
            },
            ("extract", Some(extractor)) => match argument("text") {
                Some(text) => tokio::select! {
                    result = extractor.extract(&self.schema, text) => result,
                    () = context.ct.cancelled() => tool_error("the call was cancelled"),
                },
                None => tool_error("`text` must be one string that holds the text"),
            },
            _ => return Err(ErrorData::invalid_params("no such tool; see tools/list", None)),
        };
        Ok(CallToolResponse::Complete(result))
    }
}
