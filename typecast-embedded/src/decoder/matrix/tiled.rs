//! A matrix of tiles, and the sharing of its rows among threads.

use candle_core::quantized::{GgmlDType, QTensor};
use fearless_simd::{Avx2, Avx512, Level, Simd};
use rayon::prelude::*;

use super::activations::Activations;
use super::tile::{COLUMNS, Q4K, Q6K, Tile};
use super::{ROWS, by_token, kernel};
use crate::error::Result;

pub(in crate::decoder) struct Tiled {
    tiles: Tiles,
    rows: usize,
    instructions: Instructions,
}

/// Row of tiles by row of tiles.
enum Tiles {
    Q4K(Vec<Q4K>),
    Q6K(Vec<Q6K>),
}

#[derive(Clone, Copy)]
enum Instructions {
    Avx512(Avx512),
    Avx2(Avx2),
}

impl Tiled {
    /// Gives `None` if there is no kernel for these weights on this CPU.
    pub(super) fn new(weights: &QTensor) -> Result<Option<Self>> {
        let level = Level::new();
        let instructions = match (level.as_avx512(), level.as_avx2()) {
            (Some(simd), _) => Instructions::Avx512(simd),
            (None, Some(simd)) => Instructions::Avx2(simd),
            (None, None) => return Ok(None),
        };
        let (rows, columns) = weights.shape().dims2()?;
        let tiles = match weights.dtype() {
            GgmlDType::Q4K => Tiles::Q4K(pack(&weights.data()?, rows, columns)),
            GgmlDType::Q6K => Tiles::Q6K(pack(&weights.data()?, rows, columns)),
            _ => return Ok(None),
        };
        Ok(Some(Self { tiles, rows, instructions }))
    }

    pub(super) fn multiply(&self, input: &Activations) -> Vec<f32> {
        let by_tile = match &self.tiles {
            Tiles::Q4K(tiles) => self.multiply_tiles(tiles, input),
            Tiles::Q6K(tiles) => self.multiply_tiles(tiles, input),
        };
        by_token(&by_tile, input.tokens, self.rows)
    }

    fn multiply_tiles<T: Tile>(&self, tiles: &[T], input: &Activations) -> Vec<[f32; ROWS]> {
        let tiles = tiles.par_chunks(input.blocks.len() / input.tokens);
        let mut outputs = vec![[0.0; ROWS]; tiles.len() * input.tokens];
        // Small tasks let a free thread take over the work of one that has lost its core.
        let tasks = tiles.zip(outputs.par_chunks_mut(input.tokens)).with_max_len(8);
        tasks.for_each(|(tiles, outputs)| match self.instructions {
            Instructions::Avx512(simd) => simd.vectorize(
                #[inline(always)]
                || kernel::multiply(simd, tiles, input, outputs),
            ),
            Instructions::Avx2(simd) => simd.vectorize(
                #[inline(always)]
                || kernel::multiply(simd, tiles, input, outputs),
            ),
        });
        outputs
    }
}

fn pack<T: Tile>(blocks: &[u8], rows: usize, columns: usize) -> Vec<T> {
    let across = columns / COLUMNS;
    let tile = |index: usize| {
        T::pack(std::array::from_fn(|row| {
            // The last row is repeated to fill its tile.
            let row = (index / across * ROWS + row).min(rows - 1);
            &blocks[(row * across + index % across) * T::BLOCK_BYTES..][..T::BLOCK_BYTES]
        }))
    };
    (0..rows.div_ceil(ROWS) * across).into_par_iter().map(tile).collect()
}

/// The public API can reach only the best instructions of the CPU, and these tests reach all.
#[cfg(test)]
mod tests {
    use candle_core::{Device, Tensor};

    use super::*;

    const HEIGHT: usize = 40;
    const WIDTH: usize = 512;

    fn assert_multiplies_as_candle_does(weights: Vec<f32>, inputs: &[f32]) {
        let weights = Tensor::from_vec(weights, (HEIGHT, WIDTH), &Device::Cpu).unwrap();
        let tensor = Tensor::from_slice(inputs, (inputs.len() / WIDTH, WIDTH), &Device::Cpu);
        let tensor = tensor.unwrap();
        for dtype in [GgmlDType::Q4K, GgmlDType::Q6K] {
            let weights = QTensor::quantize(&weights, dtype).unwrap();
            let exact = weights.dequantize(&Device::Cpu).unwrap().t().unwrap();
            let exact = tensor.matmul(&exact).unwrap().flatten_all().unwrap();
            let exact: Vec<f32> = exact.to_vec1().unwrap();

            // Other CPUs never run these kernels.
            let Some(avx2) = Level::new().as_avx2().map(Instructions::Avx2) else { return };
            let mut tiled = Tiled::new(&weights).unwrap().expect("a CPU with AVX2");
            for instructions in [tiled.instructions, avx2] {
                tiled.instructions = instructions;
                let product = tiled.multiply(&Activations::quantize(inputs, WIDTH));
                assert_eq!(product.len(), exact.len());
                for (found, exact) in product.iter().zip(&exact) {
                    assert!((found - exact).abs() < 0.1, "{dtype:?}: {found} is not {exact}");
                }
            }
        }
    }

    #[test]
    fn any_number_of_tokens() {
        let mut random = fastrand::Rng::with_seed(1);
        for tokens in 1..=9 {
            let weights = (0..HEIGHT * WIDTH).map(|_| random.f32() - 0.5).collect();
            // Whole numbers that reach 127 in each block are quantised without loss.
            let input = |index| if index % COLUMNS == 0 { 127 } else { random.i8(-127..) };
            let inputs: Vec<_> = (0..tokens * WIDTH).map(input).map(f32::from).collect();
            assert_multiplies_as_candle_does(weights, &inputs);
        }
    }

    #[test]
    fn the_largest_sums_do_not_overflow() {
        let weight = |index| if index % 16 == 0 { -0.25 } else { 0.25 };
        let weights = (0..HEIGHT * WIDTH).map(weight).collect();
        assert_multiplies_as_candle_does(weights, &[[127.0; WIDTH], [-127.0; WIDTH]].concat());
    }
}
