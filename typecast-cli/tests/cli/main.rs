//! The `typecast` command, run as a user runs it.

mod batch;
mod browser;
mod env_file;
mod eval;
mod fields;
mod files;
mod fixtures;
#[cfg(unix)]
mod live;
mod long;
mod mcp;
mod one_document;
mod page;
mod production;
mod requests;
mod review;
mod serve;
mod table_output;
mod tables;
mod version_1;
