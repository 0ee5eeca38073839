//! A short hash of any serializable value.

use serde::Serialize;
use sha2::{Digest as _, Sha256};

pub type Digest = [u8; 16];

/// Stores hold these hashes, so neither the encoding nor the hash function may change.
pub fn digest(value: &impl Serialize) -> Digest {
    let bytes = postcard::to_stdvec(value).expect("every sequence has a known length");
    let hash = Sha256::digest(bytes);
    std::array::from_fn(|index| hash[index])
}
