//! A model of a transport.

use std::fmt;
use std::sync::{Arc, Weak};

use typecast_providers::Transport;

/// A model that may be asked. `Display` gives `provider/model`.
#[derive(Clone, Copy)]
pub(crate) struct Model<'a> {
    pub(crate) transport: &'a Arc<dyn Transport>,
    pub(crate) name: &'a str,
}

/// What a client remembers a model by. Names would not do, since two servers may share them.
pub(crate) struct ModelId {
    transport: Weak<dyn Transport>,
    name: String,
}

impl Model<'_> {
    pub(crate) fn id(self) -> ModelId {
        ModelId { transport: Arc::downgrade(self.transport), name: self.name.to_owned() }
    }
}

impl ModelId {
    pub(crate) fn is(&self, model: Model<'_>) -> bool {
        std::ptr::addr_eq(self.transport.as_ptr(), Arc::as_ptr(model.transport))
            && self.name == model.name
    }

    /// False once no client or call has the transport.
    pub(crate) fn is_in_use(&self) -> bool {
        self.transport.strong_count() > 0
    }
}

impl fmt::Display for Model<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.transport.name(), self.name)
    }
}
