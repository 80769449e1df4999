//! The models that a request may choose from. The operator lists them all.

use typecast::TypeCast;

use super::response::Failure;
use crate::examples::Examples;
use crate::exit::Result;
use crate::model::{Model, ModelArgs};

/// The first is the default.
pub(super) struct Models(Vec<Model>);

impl Models {
    pub(super) fn connect(args: &ModelArgs, others: &[String]) -> Result<Self> {
        let mut models = vec![args.connect()?];
        for name in others {
            models.push(args.for_other_model(name)?.connect()?);
        }
        Ok(Self(models))
    }

    pub(super) fn add_examples(&mut self, examples: &Examples) {
        for model in &mut self.0 {
            model.client = examples.clone().apply(model.client.clone());
        }
    }

    pub(super) fn get(&self, requested: Option<&str>) -> Result<&TypeCast, Failure> {
        match self.0.iter().find(|model| requested.is_none_or(|name| name == model.name)) {
            Some(model) => Ok(&model.client),
            None => {
                let names: Vec<_> = self.0.iter().map(|model| model.name.as_str()).collect();
                Err(Failure::invalid(format_args!("`model` must be one of: {}", names.join(", "))))
            }
        }
    }
}
