//! The transports through their public API, against servers on the loopback interface.
//!
//! Every response in these files is synthetic: written from the providers' documented formats, not
//! captured. Only `recorded` replays real traffic.

mod pricing;
mod recording;
mod sample;
mod scripted;

#[cfg(feature = "http")]
mod abilities;
#[cfg(feature = "http")]
mod cache;
mod clouds;
#[cfg(feature = "http")]
mod environment;
#[cfg(feature = "http")]
mod errors;
#[cfg(feature = "http")]
mod faults;
#[cfg(feature = "http")]
mod logprobs;
#[cfg(feature = "http")]
mod params;
#[cfg(feature = "http")]
mod quirks;
#[cfg(feature = "http")]
mod recorded;
#[cfg(feature = "http")]
mod replies;
#[cfg(feature = "http")]
mod requests;
#[cfg(feature = "http")]
mod secrets;
#[cfg(feature = "http")]
mod server;
#[cfg(feature = "http")]
mod streams;
#[cfg(feature = "http")]
mod tokens;
