//! `typecast serve`, called over sockets on loopback.

mod access;
pub(crate) mod harness;
mod lifecycle;
mod limits;
mod routes;
mod schemas;
