//! How a table is written.

/// One line for the row, or nothing if all its cells are empty.
pub(crate) fn row(cells: &[String]) -> String {
    if cells.iter().all(|cell| cell.trim().is_empty()) {
        return String::new();
    }
    let mut line = String::from("|");
    for cell in cells {
        for words in cell.lines().map(str::trim).filter(|words| !words.is_empty()) {
            line.extend([" ", words]);
        }
        line.push_str(" |");
    }
    line
}
