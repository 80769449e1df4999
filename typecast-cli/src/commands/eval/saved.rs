//! Predictions that exist already.

use std::collections::HashSet;
use std::path::Path;

use typecast::Schema;
use typecast::eval::{Eval, Prediction};

use crate::batch::{Columns, Line};
use crate::exit::{Result, Stop};
use crate::table::Table;
use crate::{folder, input, labelled};

/// From a batch's output or a folder of labels. Any other schema, or an editor, may have made
/// them, so a value counts only if it is valid now.
pub(super) fn read_and_validate(
    path: &Path,
    schema: &Schema,
    columns: &Columns,
    eval: &Eval,
) -> Result<Vec<Prediction>> {
    if path.is_dir() {
        let files = folder::files_by_id(path)?.into_iter();
        return files
            .map(|(id, file)| Ok(eval.prediction(id, &input::read_text(&file)?)))
            .collect();
    }
    if !is_json_lines(path) {
        return read_table(path, schema, columns, eval);
    }
    let mut predictions = read_log(path)?;
    for prediction in &mut predictions {
        let Some(value) = &prediction.value else { continue };
        prediction.value = eval.prediction(&prediction.id, value.as_str()).value;
        // Its report tells of a success, and would count it as valid at first try.
        if prediction.value.is_none() {
            prediction.report = None;
        }
    }
    Ok(predictions)
}

/// By its content, since the first release wrote JSON Lines under any name. A pipe can be read
/// only once, and is taken to be JSON Lines.
fn is_json_lines(path: &Path) -> bool {
    let columns = Columns::default();
    let any_header = columns.wanted(&|_| true);
    !path.is_file() || Table::open(path, &any_header).is_ok_and(|table| table.header.is_none())
}

fn read_table(
    path: &Path,
    schema: &Schema,
    columns: &Columns,
    eval: &Eval,
) -> Result<Vec<Prediction>> {
    let mut ids = HashSet::new();
    let mut predictions = Vec::new();
    for row in labelled::read(path, schema, columns)? {
        let id = row.distinct_id(&mut ids)?;
        predictions.push(match row.label {
            Some(Ok(json)) => eval.prediction(id, &json),
            _ => Prediction::new(id, None),
        });
    }
    Ok(predictions)
}

/// From a batch's output, as it stands.
pub(super) fn read_log(path: &Path) -> Result<Vec<Prediction>> {
    let name = path.display();
    let mut ids = HashSet::new();
    let mut predictions = Vec::new();
    for line in Line::read_all(path)? {
        let line = line?;
        let id = line.id.to_string();
        if !ids.insert(id.clone()) {
            return Err(Stop::error(format_args!(
                "{name} has the id {id:?} twice; ids must differ"
            )));
        }
        if line.value.is_none() && line.error.is_none() {
            return Err(Stop::error(format_args!(
                "{name} has the id {id:?} with no \"value\" and no \"error\""
            )));
        }
        predictions.push(to_prediction(line));
    }
    Ok(predictions)
}

fn to_prediction(line: Line) -> Prediction {
    let was_answered = !line.is_unanswered();
    let mut prediction = Prediction::new(line.id.to_string(), line.value);
    prediction.was_answered = was_answered;
    match line.report {
        Some(report) => prediction.with_report(report),
        None => prediction,
    }
}
