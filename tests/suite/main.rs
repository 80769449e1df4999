//! typecast's behaviour, through its public API. One binary, so that it links once.

mod attributes;
mod batches;
mod budgets;
mod compile;
mod damage;
mod dialects;
mod eval;
mod events;
mod evidence;
mod fixtures;
mod generate;
mod json_schema;
mod live;
mod lowering;
mod partial_retries;
mod prompts;
mod properties;
mod recovery;
mod replies;
mod reports;
mod retries;
mod source;
mod streams;
mod transports;
mod traps;
mod types;
