//! From cells to a value, as a batch wrote them or as a person typed them.

use super::{Content, ERROR, Field, FieldColumns, SUFFIX, Scalar, Shape, is_json, split_items};
use crate::table::{Cell, Format, Header, NEEDS_REVIEW, Row, name_key};

/// Where a table has the columns of a value.
pub(crate) struct Positions {
    /// In the order of `FieldColumns::names`.
    fields: Vec<Option<usize>>,
    /// Only a batch's output has one.
    error: Option<usize>,
}

impl Positions {
    pub(crate) fn is_empty(&self) -> bool {
        self.fields.iter().all(Option::is_none)
    }
}

impl FieldColumns {
    /// Undoes `names_after`, from the last column to the first. No field is among `text_columns`.
    pub(crate) fn find(
        &self,
        header: &Header,
        text_columns: &[usize],
    ) -> Result<Positions, String> {
        let mut taken = text_columns.to_vec();
        let mut error = None;
        if header.has(NEEDS_REVIEW) {
            take_column(header, NEEDS_REVIEW, &mut taken)?;
            error = take_column(header, ERROR, &mut taken)?;
        }
        let mut fields = vec![None; self.names.len()];
        for (index, name) in self.names.iter().enumerate().rev() {
            fields[index] = take_column(header, name, &mut taken)?;
        }
        Ok(Positions { fields, error })
    }

    /// The name of a required field that has no column.
    pub(crate) fn first_missing(&self, positions: &Positions) -> Option<&str> {
        self.root.first_missing(positions).map(|index| self.names[index].as_str())
    }

    /// The JSON that a row holds, or `None` if nobody has filled it in.
    pub(crate) fn to_value(
        &self,
        row: &Row,
        positions: &Positions,
    ) -> Option<Result<String, String>> {
        let cell =
            |position: &Option<usize>| position.map_or(const { &Cell::BLANK }, |at| row.cell(at));
        let cells: Vec<_> = positions.fields.iter().map(cell).collect();
        // In a batch's output, blanks with no error beside them are a value of nulls.
        let is_result = positions.error.is_some() && cell(&positions.error).is_blank();
        if !is_result && cells.iter().all(|cell| cell.is_blank()) {
            return None;
        }
        // A batch writes points, even where the semicolons show that Excel would write commas.
        let may_group_with_points =
            row.header.format == Format::Delimited(b';') && positions.error.is_none();
        let reader = CellReader { cells, names: &self.names, may_group_with_points };
        Some(reader.read(&self.root).map(|json| json.unwrap_or_else(|| "null".into())))
    }
}

/// The column of this name that was added last, which has the most suffixes.
fn take_column(
    header: &Header,
    name: &str,
    taken: &mut Vec<usize>,
) -> Result<Option<usize>, String> {
    let (key, suffix) = (name_key(name), format!(" {}", name_key(SUFFIX)));
    let mut candidates = Vec::new();
    for (position, own) in header.keys.iter().enumerate() {
        if let Some(suffixes) = own.strip_prefix(&key)
            && suffixes.trim_end_matches(&suffix).is_empty()
            && !taken.contains(&position)
        {
            candidates.push((suffixes.len(), position));
        }
    }
    candidates.sort_unstable();
    match *candidates.as_slice() {
        [] => Ok(None),
        [.., (before, _), (last, _)] if before == last => {
            Err(format!("two columns are named {name:?}; rename one"))
        }
        [.., (_, position)] => {
            taken.push(position);
            Ok(Some(position))
        }
    }
}

impl Field {
    fn first_missing(&self, positions: &Positions) -> Option<usize> {
        match &self.shape {
            _ if !self.is_required => None,
            Shape::Object(fields) => {
                fields.iter().find_map(|(_, field)| field.first_missing(positions))
            }
            Shape::Column(index, _) => positions.fields[*index].is_none().then_some(*index),
        }
    }
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Makes JSON of a row's cells. What fits no type stays a string, for the schema to judge.
struct CellReader<'a> {
    cells: Vec<&'a Cell>,
    names: &'a [String],
    may_group_with_points: bool,
}

impl CellReader<'_> {
    /// `None` if the field is left out.
    fn read(&self, field: &Field) -> Result<Option<String>, String> {
        if self.is_blank(field) && (field.is_nullable || !field.is_required) {
            return Ok((field.is_required || field.is_nullable).then(|| "null".into()));
        }
        match &field.shape {
            Shape::Object(fields) => {
                let mut members = Vec::new();
                for (key, field) in fields {
                    members.extend(self.read(field)?.map(|json| format!("{}:{json}", quote(key))));
                }
                Ok(Some(format!("{{{}}}", members.join(","))))
            }
            Shape::Column(index, content) => {
                let text = self.cells[*index].text().trim();
                if text == "null" && field.is_nullable {
                    return Ok(Some(text.into()));
                }
                let json = self.read_text(text, *content);
                json.map(Some).map_err(|error| format!("{}: {error}", self.names[*index]))
            }
        }
    }

    fn is_blank(&self, field: &Field) -> bool {
        match &field.shape {
            Shape::Object(fields) => fields.iter().all(|(_, field)| self.is_blank(field)),
            Shape::Column(index, _) => self.cells[*index].is_blank(),
        }
    }

    fn read_text(&self, text: &str, content: Content) -> Result<String, String> {
        match content {
            Content::Scalar(Scalar::Literal) => self.read_literal(text),
            Content::List(_) if text.starts_with('[') && is_json(text) => Ok(text.into()),
            Content::List(item) => {
                let items =
                    split_items(text).map(|text| self.read_text(text, Content::Scalar(item)));
                Ok(format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(",")))
            }
            Content::Json if is_json(text) => Ok(text.into()),
            Content::Json | Content::Scalar(Scalar::Text | Scalar::Date) => Ok(quote(text)),
        }
    }

    fn read_literal(&self, text: &str) -> Result<String, String> {
        let literal = text.to_lowercase().replacen(',', ".", 1);
        if !is_json(&literal) {
            return Ok(quote(text));
        }
        let could_be_thousands = literal.split_once('.').is_some_and(|(whole, fraction)| {
            let whole = whole.trim_start_matches('-');
            fraction.len() == 3 && whole.len() <= 3 && whole != "0"
        });
        if could_be_thousands && (text.contains(',') || self.may_group_with_points) {
            return Err(format!(
                "{text} may be thousands or a fraction; leave out the separator, or add a zero at the end"
            ));
        }
        Ok(literal)
    }
}
