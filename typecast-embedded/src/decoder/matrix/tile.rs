//! Rearranges GGUF's blocks so that one vector holds the same columns of many rows.
//!
//! The kernel then never adds across the lanes of a vector. A tile has the very weights of its
//! blocks, in about as many bytes: a step of few tokens is as slow as reading them from memory.

use half::f16;

use super::ROWS;

pub(super) const COLUMNS: usize = 256;
const WEIGHTS: usize = ROWS * COLUMNS;

/// One GGUF block from each of [`ROWS`] rows.
pub(super) trait Tile: Send + Sync {
    const BLOCK_BYTES: usize;
    const BITS: u32;
    /// How many columns share a scale and an offset.
    const GROUP: usize;

    fn pack(blocks: [&[u8]; ROWS]) -> Self;

    fn unpack(&self, into: &mut Unpacked);
}

/// A tile with a byte for each weight, which is `scale * quant - offset`.
#[repr(C, align(64))]
pub(super) struct Unpacked {
    /// In the order of [`place`].
    pub(super) quants: [u8; WEIGHTS],
    /// By group, then by row.
    pub(super) scales: [[f32; ROWS]; 16],
    pub(super) offsets: [[f32; ROWS]; 16],
}

impl Unpacked {
    pub(super) const ZERO: Self =
        Self { quants: [0; _], scales: [[0.0; _]; _], offsets: [[0.0; _]; _] };
}

/// Four columns of a row stay together, because the CPU multiplies and sums bytes in fours.
const fn place(row: usize, column: usize) -> usize {
    (column / 4 * ROWS + row) * 4 + column % 4
}

#[repr(C, align(64))]
pub(super) struct Q4K {
    nibbles: [u8; WEIGHTS / 2],
    scales: [[u8; ROWS]; 8],
    offsets: [[u8; ROWS]; 8],
    scale_units: [f32; ROWS],
    offset_units: [f32; ROWS],
}

impl Tile for Q4K {
    const BLOCK_BYTES: usize = 144;
    const BITS: u32 = 4;
    const GROUP: usize = 32;

    /// A block has two units in 16 bits, 12 bytes of scales and offsets, and 128 of quants.
    fn pack(blocks: [&[u8]; ROWS]) -> Self {
        let mut quants = [0; WEIGHTS];
        let mut scales = [[0; ROWS]; 8];
        let mut offsets = [[0; ROWS]; 8];
        for (row, block) in blocks.into_iter().enumerate() {
            // They have six bits each. The last four lend their top bits to the first four's bytes.
            let packed = &block[4..16];
            for group in 0..4 {
                scales[group][row] = packed[group] & 63;
                offsets[group][row] = packed[group + 4] & 63;
                scales[group + 4][row] = packed[group + 8] & 15 | packed[group] >> 6 << 4;
                offsets[group + 4][row] = packed[group + 8] >> 4 | packed[group + 4] >> 6 << 4;
            }
            // Each 32 bytes hold one group in their low halves, and the next in their high ones.
            let mut columns = [0; COLUMNS];
            for (pair, bytes) in columns.chunks_exact_mut(64).zip(block[16..].chunks_exact(32)) {
                for (index, byte) in bytes.iter().enumerate() {
                    pair[index] = byte & 15;
                    pair[index + 32] = byte >> 4;
                }
            }
            put_row(&columns, row, &mut quants);
        }
        Self {
            nibbles: pack_nibbles(&quants),
            scales,
            offsets,
            scale_units: blocks.map(|block| half_at(block, 0)),
            offset_units: blocks.map(|block| half_at(block, 2)),
        }
    }

    #[inline(always)]
    fn unpack(&self, into: &mut Unpacked) {
        for (index, byte) in self.nibbles.iter().enumerate() {
            into.quants[index] = byte & 15;
            into.quants[index + WEIGHTS / 2] = byte >> 4;
        }
        for group in 0..8 {
            for row in 0..ROWS {
                into.scales[group][row] =
                    self.scale_units[row] * f32::from(self.scales[group][row]);
                into.offsets[group][row] =
                    self.offset_units[row] * f32::from(self.offsets[group][row]);
            }
        }
    }
}

#[repr(C, align(64))]
pub(super) struct Q6K {
    nibbles: [u8; WEIGHTS / 2],
    /// The top two bits of a weight from each quarter of the tile.
    tops: [u8; WEIGHTS / 4],
    scales: [[i8; ROWS]; 16],
    scale_units: [f32; ROWS],
}

impl Tile for Q6K {
    const BLOCK_BYTES: usize = 210;
    const BITS: u32 = 6;
    const GROUP: usize = 16;

    /// A block has 128 bytes of low bits, 64 of top bits, 16 scales, and their unit in 16 bits.
    fn pack(blocks: [&[u8]; ROWS]) -> Self {
        let mut quants = [0; WEIGHTS];
        let mut scales = [[0; ROWS]; 16];
        for (row, block) in blocks.into_iter().enumerate() {
            let mut columns = [0; COLUMNS];
            for (run, columns) in columns.chunks_exact_mut(32).enumerate() {
                let half = run / 4;
                let quarter = run % 4;
                let lows = &block[half * 64 + quarter % 2 * 32..][..32];
                let tops = &block[128 + half * 32..][..32];
                for index in 0..32 {
                    let low = lows[index] >> (quarter / 2 * 4) & 15;
                    let top = tops[index] >> (quarter * 2) & 3;
                    columns[index] = top << 4 | low;
                }
            }
            put_row(&columns, row, &mut quants);
            for (group, scale) in block[192..208].iter().enumerate() {
                scales[group][row] = scale.cast_signed();
            }
        }
        let mut tops = [0; WEIGHTS / 4];
        for (quarter, quants) in quants.chunks_exact(WEIGHTS / 4).enumerate() {
            for (top, quant) in tops.iter_mut().zip(quants) {
                *top |= quant >> 4 << (quarter * 2);
            }
        }
        let scale_units = blocks.map(|block| half_at(block, 208));
        Self { nibbles: pack_nibbles(&quants), tops, scales, scale_units }
    }

    #[inline(always)]
    fn unpack(&self, into: &mut Unpacked) {
        const QUARTER: usize = WEIGHTS / 4;
        for (index, top) in self.tops.iter().enumerate() {
            let first = self.nibbles[index];
            let second = self.nibbles[index + QUARTER];
            into.quants[index] = first & 15 | top << 4 & 48;
            into.quants[index + QUARTER] = second & 15 | top << 2 & 48;
            into.quants[index + 2 * QUARTER] = first >> 4 | top & 48;
            into.quants[index + 3 * QUARTER] = second >> 4 | top >> 2 & 48;
        }
        for group in 0..16 {
            for row in 0..ROWS {
                let scale = self.scale_units[row] * f32::from(self.scales[group][row]);
                into.scales[group][row] = scale;
                // A quant of 32 stands for zero.
                into.offsets[group][row] = scale * 32.0;
            }
        }
    }
}

fn put_row(columns: &[u8; COLUMNS], row: usize, quants: &mut [u8; WEIGHTS]) {
    for (index, quad) in columns.chunks_exact(4).enumerate() {
        quants[place(row, index * 4)..][..4].copy_from_slice(quad);
    }
}

/// Puts the first half of the tile in the bytes' low halves, and the second in their high ones.
fn pack_nibbles(quants: &[u8; WEIGHTS]) -> [u8; WEIGHTS / 2] {
    std::array::from_fn(|index| quants[index] & 15 | quants[index + WEIGHTS / 2] << 4)
}

fn half_at(block: &[u8], at: usize) -> f32 {
    f16::from_le_bytes([block[at], block[at + 1]]).to_f32()
}
