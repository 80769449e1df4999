//! Predictions that exist already.

use std::collections::HashSet;
use std::path::Path;

use typecast::eval::{Eval, Prediction};

use crate::batch::Line;
use crate::exit::{Outcome, Stop};
use crate::input;

/// From a batch's output, or a folder of labels.
pub(super) fn predictions(path: &Path, eval: &Eval) -> Outcome<Vec<Prediction>> {
    if path.is_dir() {
        let files = input::files(path)?.into_iter();
        return files.map(|(id, file)| Ok(eval.prediction(id, &input::text(&file)?))).collect();
    }
    let mut ids = HashSet::new();
    let predict = |line: Outcome<Line>| {
        let line = line?;
        let id = line.id.to_string();
        let wrong = |why: &str| {
            Err(Stop::error(format_args!("{} has the id {id:?} {why}", path.display())))
        };
        let mut prediction = match (&line.value, &line.error) {
            _ if !ids.insert(id.clone()) => return wrong("twice; ids must differ"),
            (None, None) => return wrong("with no \"value\" and no \"error\""),
            (Some(value), _) if line.report.is_none() => eval.prediction(id, value.as_str()),
            (value, _) => Prediction::new(id, value.clone()),
        };
        prediction.was_answered = !line.is_unanswered();
        Ok(line.report.into_iter().fold(prediction, Prediction::with_report))
    };
    Line::read_all(path)?.map(predict).collect()
}
