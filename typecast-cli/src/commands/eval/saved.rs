//! Predictions that exist already.

use std::collections::HashSet;
use std::path::Path;

use typecast::eval::{Eval, Prediction};

use crate::batch::Line;
use crate::exit::{Result, Stop};
use crate::{folder, input};

/// From a batch's output, or a folder of labels.
pub(super) fn read_predictions(path: &Path, eval: &Eval) -> Result<Vec<Prediction>> {
    if path.is_dir() {
        let files = folder::files_by_id(path)?.into_iter();
        return files
            .map(|(id, file)| Ok(eval.prediction(id, &input::read_text(&file)?)))
            .collect();
    }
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
        predictions.push(to_prediction(line, eval));
    }
    Ok(predictions)
}

fn to_prediction(line: Line, eval: &Eval) -> Prediction {
    let id = line.id.to_string();
    let mut prediction = match &line.value {
        Some(value) if line.report.is_none() => eval.prediction(id, value.as_str()),
        value => Prediction::new(id, value.clone()),
    };
    prediction.was_answered = !line.is_unanswered();
    match line.report {
        Some(report) => prediction.with_report(report),
        None => prediction,
    }
}
