//! `--choices`, which limits a field to the values in a file.

use std::path::PathBuf;

use typecast::Schema;
use typecast::schema::Variant;

use crate::exit::{Result, Stop};
use crate::input;

#[derive(Clone)]
pub(crate) struct Choices {
    /// The field's keys, with dots between them.
    field: String,
    file: PathBuf,
}

impl Choices {
    pub(crate) fn parse(flag: &str) -> Result<Self, &'static str> {
        let (field, file) = flag.split_once('=').ok_or("write FIELD=FILE, such as tag=tags.txt")?;
        Ok(Self { field: field.into(), file: file.into() })
    }

    pub(crate) fn apply(&self, schema: &Schema) -> Result<Schema> {
        let text = input::read_text(&self.file)?;
        let lines = text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
        let choices = lines.map(|line| match line.split_once('\t') {
            Some((name, meaning)) => Variant::new(name.trim()).describe(meaning.trim()),
            None => Variant::new(line),
        });
        let keys: Vec<_> = self.field.split('.').filter(|key| !key.is_empty()).collect();
        schema
            .with_choices(&keys, choices)
            .map_err(|error| Stop::error(format_args!("{}: {error}", input::name(&self.file))))
    }
}
