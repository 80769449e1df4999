//! Reads and writes GGUF files.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use candle_core::Device;
use candle_core::quantized::gguf_file::{self, Content, TensorInfo, Value};
use candle_core::quantized::{GgmlDType, QTensor};

use crate::error::{Error, Result};

pub(crate) type Metadata = BTreeMap<String, Value>;
pub(crate) type Tensors = BTreeMap<String, QTensor>;

/// An open file. Each of its tensors can be taken once.
pub(crate) struct Gguf {
    path: PathBuf,
    file: BufReader<File>,
    content: Content,
}

impl Gguf {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::damaged(path))?;
        let length = file.metadata().map_err(Error::damaged(path))?.len();
        let mut file = BufReader::new(file);
        let content = Content::read(&mut file).map_err(Error::damaged(path))?;
        let data = length.saturating_sub(content.tensor_data_offset);
        let is_whole = |tensor: &TensorInfo| {
            let end = stored_bytes(tensor).and_then(|bytes| tensor.offset.checked_add(bytes));
            end.is_some_and(|end| tensor.offset < end && end <= data)
        };
        if !content.tensor_infos.values().all(is_whole) {
            return Err(Error::damaged(path)("a tensor is empty, or lies beyond the file's end"));
        }
        Ok(Self { path: path.to_owned(), file, content })
    }

    pub(crate) fn damaged(&self, cause: impl Display) -> Error {
        Error::damaged(&self.path)(cause)
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        Some(self.content.metadata.get(key)?.to_string().ok()?)
    }

    pub(crate) fn number(&self, key: &str) -> Option<usize> {
        Some(self.content.metadata.get(key)?.to_u32().ok()? as usize)
    }

    pub(crate) fn float(&self, key: &str) -> Option<f32> {
        self.content.metadata.get(key)?.to_f32().ok()
    }

    pub(crate) fn list<'a, T>(
        &'a self,
        key: &str,
        item: impl Fn(&'a Value) -> candle_core::Result<T>,
    ) -> Result<Vec<T>> {
        let Some(Value::Array(items)) = self.content.metadata.get(key) else {
            return Err(self.damaged(format!("it has no list {key}")));
        };
        items.iter().map(|value| item(value).map_err(|cause| self.damaged(cause))).collect()
    }

    pub(crate) fn has(&self, tensor: &str) -> bool {
        self.content.tensor_infos.contains_key(tensor)
    }

    pub(crate) fn rows(&self, tensor: &str) -> Result<usize> {
        let info = self.content.tensor_infos.get(tensor);
        let rows = info.and_then(|info| info.shape.dims().first().copied());
        rows.ok_or_else(|| self.damaged(format!("it has no tensor {tensor}")))
    }

    pub(crate) fn take(&mut self, tensor: &str, shape: &[usize]) -> Result<QTensor> {
        match self.content.tensor_infos.remove(tensor) {
            Some(info) if info.shape.dims() == shape => self.read(&info),
            _ => Err(self.damaged(format!("it has no tensor {tensor} of the shape {shape:?}"))),
        }
    }

    pub(crate) fn take_all(mut self) -> Result<Tensors> {
        let infos = std::mem::take(&mut self.content.tensor_infos);
        infos.into_iter().map(|(name, info)| Ok((name, self.read(&info)?))).collect()
    }

    pub(crate) fn untaken(&self) -> Option<&String> {
        self.content.tensor_infos.keys().min()
    }

    /// About how much memory the tensors take once they are loaded.
    pub(crate) fn loaded_bytes(&self) -> u64 {
        let mut total = 0;
        for (name, tensor) in &self.content.tensor_infos {
            let stored = stored_bytes(tensor).unwrap_or_default();
            total += match tensor.ggml_dtype {
                GgmlDType::F16 | GgmlDType::BF16 => stored * 2,
                _ if cfg!(target_arch = "x86_64") => stored + stored / 16,
                // Candle's kernels keep a repacked copy.
                _ => stored * 2,
            };
            // The embeddings are also kept as they are stored, for looking up.
            if name == "token_embd.weight" && !self.has("output.weight") {
                total += stored;
            }
        }
        total
    }

    fn read(&mut self, info: &TensorInfo) -> Result<QTensor> {
        let tensor = info.read(&mut self.file, self.content.tensor_data_offset, &Device::Cpu);
        tensor.map_err(|cause| self.damaged(cause))
    }
}

fn stored_bytes(tensor: &TensorInfo) -> Option<u64> {
    let dtype = tensor.ggml_dtype;
    let count = tensor.shape.dims().iter().try_fold(1, |count: usize, &n| count.checked_mul(n))?;
    Some((count / dtype.block_size()).checked_mul(dtype.type_size())? as u64)
}

pub(crate) fn write(file: &mut File, metadata: &Metadata, tensors: &Tensors) -> io::Result<()> {
    let metadata: Vec<_> = metadata.iter().map(|(key, value)| (key.as_str(), value)).collect();
    let tensors: Vec<_> = tensors.iter().map(|(name, data)| (name.as_str(), data)).collect();
    let mut file = BufWriter::new(file);
    match gguf_file::write(&mut file, &metadata, &tensors) {
        Ok(()) => file.flush(),
        // Finds a full disk under candle's wrapping.
        Err(candle_core::Error::Io(error)) => Err(error),
        Err(error) => Err(io::Error::other(error)),
    }
}
