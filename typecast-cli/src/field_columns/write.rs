//! From a value to cells.

use std::collections::HashMap;

use serde_json::value::RawValue;

use super::{Content, Field, FieldColumns, Scalar, Shape, is_json, split_items};
use crate::members::Members;
use crate::table::Cell;

impl FieldColumns {
    /// One cell for each field.
    pub(crate) fn to_cells(&self, value: Option<&str>, decimal_mark: &str) -> Vec<Cell> {
        let mut cells = vec![Cell::BLANK; self.names.len()];
        if let Some(json) = value {
            self.root.write(json, decimal_mark, &mut cells);
        }
        cells
    }
}

impl Field {
    fn write(&self, json: &str, decimal_mark: &str, cells: &mut [Cell]) {
        match &self.shape {
            Shape::Object(fields) => {
                let Ok(Members::<&RawValue>(members)) = serde_json::from_str(json) else { return };
                let members: HashMap<_, _> = members.into_iter().collect();
                for (key, field) in fields {
                    if let Some(value) = members.get(key) {
                        field.write(value.get(), decimal_mark, cells);
                    }
                }
            }
            Shape::Column(index, Content::Scalar(Scalar::Number))
                if decimal_mark != "." && json.contains('.') && !json.contains(['e', 'E']) =>
            {
                cells[*index] = Cell::Text(json.replace('.', decimal_mark));
            }
            Shape::Column(index, content) => cells[*index] = self.to_cell(json, *content),
        }
    }

    fn to_cell(&self, json: &str, content: Content) -> Cell {
        match (content, Cell::of_json(json)) {
            (Content::Scalar(Scalar::Date), Cell::Text(date)) => {
                Cell::of_date(&date).unwrap_or(Cell::Text(date))
            }
            // A blank would be read back as no list at all.
            (Content::List(_), cell) if json == "[]" && (self.is_nullable || !self.is_required) => {
                cell
            }
            (Content::List(_), cell) => join_items(json).map_or(cell, Cell::Text),
            // The string "5" keeps its quotes where a number could stand too.
            (Content::Json, Cell::Text(text)) if is_json(&text) => Cell::Text(json.into()),
            (_, cell) => cell,
        }
    }
}

/// `None` unless the items can be told apart again.
fn join_items(json: &str) -> Option<String> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    let items: Vec<_> = items.iter().map(|item| Cell::of_json(item.get())).collect();
    let items: Vec<_> = items.iter().map(Cell::text).collect();
    let joined = items.join("; ");
    let is_clear = split_items(&joined).eq(items) && !joined.starts_with('[') && joined != "null";
    is_clear.then_some(joined)
}
