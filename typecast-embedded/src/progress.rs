use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

/// A step in downloading, converting or loading an embedded model.
///
/// A step that counts is reported first with `done` at 0, then again as it advances. A model in
/// several shards is downloaded and quantised shard by shard.
/// `Display` names the step in one line, without the count.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// Another process is converting a model in the same cache.
    Waiting,
    /// A file of weights is coming from the Hugging Face hub.
    Downloading {
        /// The model's name.
        model: String,
        /// Where the file is kept until it has been converted.
        to: PathBuf,
        /// The bytes received.
        done: u64,
        /// The file's size, if the hub said.
        total: Option<u64>,
    },
    /// The weights are being quantised, which happens once.
    Quantizing {
        /// The file that will hold the result.
        to: PathBuf,
        /// The tensors finished.
        done: u64,
        /// The tensors in this shard.
        total: u64,
    },
    /// The model is being read into memory.
    Loading {
        /// Its GGUF file.
        path: PathBuf,
    },
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("Waiting for another process that is converting a model"),
            Self::Downloading { model, to, total, .. } => {
                write!(f, "Downloading {model} ")?;
                if let Some(bytes) = total {
                    write!(f, "({} MB) ", bytes.div_ceil(1_000_000))?;
                }
                write!(f, "from Hugging Face to {}", to.display())
            }
            Self::Quantizing { to, .. } => write!(f, "Quantising, once, into {}", to.display()),
            Self::Loading { path } => write!(f, "Loading {}", path.display()),
        }
    }
}

impl Progress {
    /// Prints a line for a step that begins, and on a terminal a running percentage.
    pub fn show_on_stderr(&self) {
        let (done, total) = match *self {
            Self::Downloading { done, total, .. } => (done, total.unwrap_or(0)),
            Self::Quantizing { done, total, .. } => (done, total),
            Self::Waiting | Self::Loading { .. } => (0, 0),
        };
        let mut stderr = io::stderr();
        if done == 0 {
            let _ = writeln!(stderr, "{self}");
        } else if total > 0 && stderr.is_terminal() {
            // The cursor goes back, so that whatever is printed next covers the number.
            let _ = write!(stderr, "{:3}%\r", done.saturating_mul(100) / total);
        }
    }
}
