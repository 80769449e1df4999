//! One module a command.

pub(crate) mod batch;
pub(crate) mod check;
pub(crate) mod eval;
pub(crate) mod extract;
pub(crate) mod mcp;
pub(crate) mod parse;
pub(crate) mod report;
pub(crate) mod schema;
pub(crate) mod serve;
pub(crate) mod text;
