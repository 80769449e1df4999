//! Real files, against the texts that other programs read from them.

use std::collections::HashMap;
use std::path::PathBuf;

/// How often each word occurs. Chinese and Japanese have no spaces, so there each character counts.
fn words(text: &str) -> HashMap<String, usize> {
    let is_ideographic = |c| ('\u{3040}'..='\u{9FFF}').contains(&c);
    let spaced: String = text
        .to_lowercase()
        .chars()
        .flat_map(|c| [Some(c), is_ideographic(c).then_some(' ')])
        .flatten()
        .collect();
    let mut counts = HashMap::new();
    for word in spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        *counts.entry(word.to_owned()).or_default() += 1;
    }
    counts
}

#[test]
#[ignore = "needs the files under TYPECAST_OUTSIDE"]
fn real_files_give_the_words_of_their_reference_texts() {
    let folder =
        PathBuf::from(std::env::var("TYPECAST_OUTSIDE").expect("TYPECAST_OUTSIDE")).join("files");
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| path.is_file() && !path.ends_with("SOURCE.md"));
    files.sort();

    let mut recalls = Vec::new();
    for path in files {
        let name = path.file_name().unwrap().to_str().unwrap();
        let document = typecast_documents::open(&path).unwrap();
        let reference = ["pdfium.txt", "python.txt", "md"].iter().find_map(|kind| {
            std::fs::read_to_string(folder.join(format!("expected/{name}.{kind}"))).ok()
        });
        let Some(reference) = reference else { continue };
        if reference.trim().is_empty() {
            assert!(!document.gaps.is_empty(), "{name} is a scan");
            continue;
        }
        let (wanted, read) = (words(&reference), words(&document.text));
        let found: usize =
            wanted.iter().map(|(word, count)| *count.min(read.get(word).unwrap_or(&0))).sum();
        let recall = found as f64 / wanted.values().sum::<usize>() as f64;
        println!("{:5.1}% {name}", 100.0 * recall);
        recalls.push(recall);
    }
    let mean = recalls.iter().sum::<f64>() / recalls.len() as f64;
    println!("{:5.1}% on average, over {} files", 100.0 * mean, recalls.len());
    assert!(recalls.len() >= 20 && mean >= 0.9);
}
