//! `typecast serve`: extraction over HTTP.
//!
//! A request passes through the modules in this order:
//!
//! ```text
//! listen ─► routes ─► log ─► access ─► limits ─► extract or parse ─► response
//!                                                 ▲         ▲
//!                                               models   schemas
//! ```

mod access;
mod body;
mod events;
mod extract;
mod limits;
mod listen;
mod log;
mod models;
mod openapi;
mod parse;
mod response;
mod routes;
mod schemas;
pub(super) mod worker;

use std::net::{SocketAddr, ToSocketAddrs};

use typecast::{Alignment, Budget, Schema};

use self::access::Access;
use self::limits::{LimitArgs, Limits};
use self::log::Log;
use self::models::Models;
use self::schemas::Schemas;
use crate::args::SchemaFile;
use crate::batch::Columns;
use crate::examples::ExampleArgs;
use crate::exit::{Result, Stop};
use crate::model::ModelArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The address to listen on. Any address but loopback needs a token in TYPECAST_SERVE_TOKEN
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8750", value_parser = resolve)]
    listen: SocketAddr,
    #[command(flatten)]
    schema: SchemaFile,
    /// Another model that a request may choose; repeat the flag for more
    #[arg(long, value_name = "PROVIDER/NAME", conflicts_with_all = ["record", "replay"])]
    allow_model: Vec<String>,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    examples: ExampleArgs,
    // Those of a table of examples.
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    model: ModelArgs,
}

fn resolve(address: &str) -> Result<SocketAddr, &'static str> {
    let first = address.to_socket_addrs().ok().and_then(|mut all| all.next());
    first.ok_or("give a host and a port, such as 127.0.0.1:8750")
}

/// What all requests share.
struct Server {
    limits: Limits,
    schemas: Schemas,
    models: Models,
    /// How strictly `/v1/parse` judges a reply. A request can only ask for more.
    alignment: Alignment,
    /// The operator's limits on one extraction. Each request adds its deadline.
    budget: Budget,
}

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Result {
    let access = Access::from_env(args.listen)?;
    // With no schema of the operator's, each request brings its own.
    let fixed =
        if args.schema.is_built_in() { built_in } else { Some(args.schema.load(built_in)?) };
    let mut models = Models::connect(&args.model, &args.allow_model)?;
    if args.examples.is_given() {
        let Some(schema) = &fixed else {
            return Err(Stop::error("examples belong to one schema; add --schema or --fields"));
        };
        models.add_examples(&args.examples.load(schema, &args.columns)?);
    }
    let server = Server {
        limits: Limits::new(&args.limits),
        schemas: Schemas::new(fixed),
        models,
        alignment: args.model.alignment(),
        budget: args.model.long.budget(),
    };
    let timeouts = server.limits.timeouts;
    let log = Log::start();
    let app = routes::router(server, access, log.clone());
    let serving = listen::serve(args.listen, app, timeouts, &log);
    let result = worker::run_server(args.limits.concurrency(), serving);
    log.flush();
    result
}
