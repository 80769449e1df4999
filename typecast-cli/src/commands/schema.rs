//! `typecast schema`.

use typecast::Schema;
use typecast::providers::Provider;

use crate::args::SchemaFile;
use crate::exit::{Result, Stop};
use crate::model;
use crate::output::{eprint, print};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    schema: SchemaFile,
    /// Print the schema as this provider is sent it; add /NAME for one of its models
    #[arg(long, value_name = "PROVIDER[/NAME]")]
    provider: Option<String>,
    /// Show whether the provider or typecast enforces each constraint; without --provider, this
    /// uses the default model
    #[arg(long)]
    explain: bool,
}

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Result {
    let schema = args.schema.load(built_in)?;
    if args.provider.is_none() && !args.explain {
        return print(schema.to_json());
    }
    let name = model::choose_name(args.provider.as_deref())?;
    let (provider, model) = name.split_once('/').unwrap_or((&name, ""));
    let provider: Provider = provider.parse()?;
    // Nothing is sent, so any address will do for a provider that has none of its own.
    let transport = provider
        .transport(None)
        .or_else(|error| provider.transport(Some("http://localhost")).or(Err(error)))?;
    let lowering = schema.lowering(&*transport, model).map_err(Stop::error)?;
    if args.explain {
        return print(&lowering);
    }
    match &lowering.wire_schema {
        Some(wire_schema) => print(wire_schema),
        None => {
            eprint(format_args!(
                "{provider} is sent no schema in {} mode; the prompt describes this one",
                lowering.mode
            ));
            print(schema.to_json())
        }
    }
}
