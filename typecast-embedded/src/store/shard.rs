//! Reads a safetensors file, some rows at a time.
//!
//! Candle's readers need `unsafe`, or the whole file in memory.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use candle_core::{DType, Device, Error, Result, Tensor, bail};
use safetensors::tensor::Metadata;

pub(super) struct StoredTensor<'a> {
    pub(super) name: String,
    /// One or two dimensions, none of them 0.
    pub(super) shape: Vec<usize>,
    dtype: DType,
    path: &'a Path,
    start: u64,
}

pub(super) fn list(path: &Path) -> Result<Vec<StoredTensor<'_>>> {
    let mut file = File::open(path)?;
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let header = BufReader::new((&file).take(u64::from_le_bytes(length)));
    let header: Metadata = serde_json::from_reader(header).map_err(Error::wrap)?;
    let data_start = file.stream_position()?;
    if file.metadata()?.len().checked_sub(data_start) != Some(header.data_len() as u64) {
        bail!("the file is not as long as its header says");
    }
    let mut tensors = Vec::new();
    for (name, info) in header.tensors() {
        if !matches!(info.shape.len(), 1 | 2) || info.shape.contains(&0) {
            bail!("{name} is neither a vector nor a matrix");
        }
        let start = data_start + info.data_offsets.0 as u64;
        let dtype = info.dtype.try_into()?;
        tensors.push(StoredTensor { name, shape: info.shape.clone(), dtype, path, start });
    }
    Ok(tensors)
}

impl StoredTensor<'_> {
    pub(super) fn read(&self, rows: Range<usize>) -> Result<Tensor> {
        let mut shape = self.shape.clone();
        shape[0] = rows.len();
        let row_bytes = shape[1..].iter().product::<usize>() * self.dtype.size_in_bytes();
        let mut bytes = vec![0; rows.len() * row_bytes];
        let mut file = File::open(self.path)?;
        file.seek(SeekFrom::Start(self.start + (rows.start * row_bytes) as u64))?;
        file.read_exact(&mut bytes)?;
        Tensor::from_raw_buffer(&bytes, self.dtype, &shape, &Device::Cpu)
    }
}
