//! typecast's behaviour, through its public API. One binary, so that it links once.

mod replies;
