//! From cells to a value, as a batch wrote them or as a person typed them.

use super::spelling::{DateOrder, NumberStyle, iso_date, plain_number};
use super::{Content, ERROR, Field, FieldColumns, SUFFIX, Scalar, Shape, is_json, split_items};
use crate::table::{Cell, Format, Header, NEEDS_REVIEW, Row, name_key};

/// Where a table has the columns of a value.
pub(crate) struct Positions {
    /// In the order of `FieldColumns::names`.
    fields: Vec<Option<usize>>,
    /// Only a batch's output has one.
    error: Option<usize>,
    /// Of each field's column, once it has been learnt.
    date_orders: Vec<Option<DateOrder>>,
}

impl Positions {
    /// One `23/5/2031` shows how to read the `3/5/2031` in the same column.
    pub(crate) fn learn_date_orders(&mut self, rows: &[Row]) {
        let order_at =
            |position| DateOrder::of_all(rows.iter().map(|row| row.cell(position).text()));
        self.date_orders = self.fields.iter().map(|position| position.and_then(order_at)).collect();
    }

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
        Ok(Positions { date_orders: vec![None; fields.len()], fields, error })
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
        // With semicolons, a batch writes either mark before a fraction, and never groups digits.
        let has_semicolons = row.header.format == Format::Delimited(b';');
        let is_output = positions.error.is_some();
        let reader = CellReader {
            cells,
            names: &self.names,
            date_orders: &positions.date_orders,
            may_group_with_points: has_semicolons && !is_output,
            may_group_with_commas: !(has_semicolons && is_output),
        };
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
    date_orders: &'a [Option<DateOrder>],
    may_group_with_points: bool,
    may_group_with_commas: bool,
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
                let json = self.read_text(text, *content, *index);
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

    fn read_text(&self, text: &str, content: Content, index: usize) -> Result<String, String> {
        match content {
            Content::Scalar(scalar) => self.read_scalar(text, scalar, index),
            Content::List(_) if text.starts_with('[') && is_json(text) => Ok(text.into()),
            Content::List(item) => {
                let items = split_items(text).map(|text| self.read_scalar(text, item, index));
                Ok(format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(",")))
            }
            Content::Json => Ok(json_or_string(text.into())),
        }
    }

    fn read_scalar(&self, text: &str, scalar: Scalar, index: usize) -> Result<String, String> {
        let style = NumberStyle {
            is_integer: scalar == Scalar::Integer,
            may_group_with_points: self.may_group_with_points,
            may_group_with_commas: self.may_group_with_commas,
        };
        Ok(match scalar {
            Scalar::Text => quote(text),
            Scalar::Date => quote(&iso_date(text, self.date_orders[index])?),
            Scalar::Integer | Scalar::Number => json_or_string(plain_number(text, style)?),
            Scalar::Boolean => match text {
                "1" | "0" => (text == "1").to_string(),
                _ => json_or_string(text.to_lowercase()),
            },
        })
    }
}

fn json_or_string(text: String) -> String {
    if is_json(&text) { text } else { quote(&text) }
}
