//! Markdown tables, a row at a time.

pub(crate) fn head(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub(crate) fn row(cells: impl IntoIterator<Item = String>) {
    println!("| {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

/// The first time, and the others as multiples of it. A peer that gives a wrong value has none.
pub(crate) fn ratios(name: &str, bytes: usize, base: f64, others: &[Option<f64>]) {
    let ratio = |time: &Option<f64>| match time.map(|time| time / base) {
        None => "fails".into(),
        Some(ratio @ 20.0..) => format!("{ratio:.0}×"),
        Some(ratio) => format!("{ratio:.1}×"),
    };
    let start = [format!("{name}, {} KB", bytes as f64 / 1000.0), duration(base)];
    row(start.into_iter().chain(others.iter().map(ratio)));
}

pub(crate) fn duration(micros: f64) -> String {
    let (number, unit) = match micros {
        ..1e3 => (micros, "µs"),
        ..1e6 => (micros / 1e3, "ms"),
        _ => (micros / 1e6, "s"),
    };
    format!("{number:.*} {unit}", usize::from(number < 100.0))
}

pub(crate) fn growth(name: &str, [small, large]: [f64; 2]) {
    row([name.to_owned(), duration(small), duration(large), format!("{:.1}×", large / small)]);
}
