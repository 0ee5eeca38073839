//! A Bloom filter of all pieces of up to five bytes in a part's text.
//!
//! It is cut into slices, and each piece has its bits in one of them. The same slice of all parts is
//! stored together, so that ruling a word out reads a small share of the filters.

use super::part::Part;
use crate::Result;
use crate::store::View;

/// With fewer, the digits of a ticket's number would be found in every block.
const LONGEST: usize = 5;
pub const SLICES: i64 = 32;
/// These two let about one in 150 absent pieces pass.
const BITS_PER_PIECE: usize = 12;
const BITS_SET: u32 = 4;

/// Packs up to five bytes into a number, the first of them highest.
fn piece(bytes: &[u8]) -> u64 {
    let mut packed = [0; 8];
    let length = bytes.len().min(LONGEST);
    packed[..length].copy_from_slice(&bytes[..length]);
    u64::from_be_bytes(packed)
}

/// The store keeps its results, so this is written out and never changes. It is `SplitMix64`'s mixer.
fn hash(piece: u64) -> u64 {
    let mixed = (piece ^ piece >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

fn slice_of(hash: u64) -> u8 {
    hash.to_le_bytes()[0] % SLICES.to_le_bytes()[0]
}

/// Gives the byte and the mask of each bit that a piece has in a slice of this length.
fn bits_of(hash: u64, length: usize) -> impl Iterator<Item = (usize, u8)> {
    (0..BITS_SET).map(move |turn| {
        let bit = (self::hash(hash.rotate_left(turn * 16)) >> 32) as usize % (length * 8);
        (bit / 8, 1 << (bit % 8))
    })
}

pub fn slice_id(part: Part, slice: i64) -> i64 {
    slice << 32 | part.id()
}

/// Makes the slices for these values.
pub fn filter_of<'a>(values: impl Iterator<Item = &'a [u8]>) -> Vec<Vec<u8>> {
    let pieces = values.flat_map(|value| (0..value.len()).map(|at| piece(&value[at..])));
    let mut pieces: Vec<_> = pieces.collect();
    pieces.sort_unstable();
    let mut hashes = vec![Vec::new(); usize::try_from(SLICES).unwrap_or_default()];
    let mut previous = 0;
    for piece in pieces {
        // The shorter pieces that it shares with the one before are there already.
        let shared = (piece ^ previous).leading_zeros() as usize / 8;
        for length in shared + 1..=8 - piece.trailing_zeros() as usize / 8 {
            let hash = hash(piece & !(u64::MAX >> (8 * length)));
            hashes[usize::from(slice_of(hash))].push(hash);
        }
        previous = piece;
    }
    let slice = |hashes: &Vec<u64>| {
        let mut bits = vec![0; hashes.len() * BITS_PER_PIECE / 8 + 1];
        let length = bits.len();
        for (at, mask) in hashes.iter().flat_map(|hash| bits_of(*hash, length)) {
            bits[at] |= mask;
        }
        bits
    };
    hashes.iter().map(slice).collect()
}

impl View<'_> {
    /// Tells whether one of the part's values may contain the word. A no is certain.
    pub(super) fn may_contain(&self, part: Part, word: &str) -> Result<bool> {
        // The end of a key or number tells more than its start, and a few pieces tell enough.
        for bytes in word.as_bytes().windows(word.len().clamp(1, LONGEST)).rev().take(12) {
            let hash = hash(piece(bytes));
            let id = slice_id(part, slice_of(hash).into());
            let has_all =
                self.first("SELECT bits FROM search_grams WHERE id = ?", [id], |row| {
                    let bits = row.get_ref(0)?.as_blob().unwrap_or_default();
                    let is_set = |(at, mask): (usize, u8)| bits[at] & mask != 0;
                    Ok(bits.is_empty() || bits_of(hash, bits.len()).all(is_set))
                })?;
            if has_all == Some(false) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
