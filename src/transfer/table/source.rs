//! A file's bytes, which several readers may go through, each at its own place.

use std::cell::RefCell;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::rc::Rc;

use tempfile::SpooledTempFile;

/// How much of a stream is kept in memory, before it moves to a temporary file.
const IN_MEMORY: usize = 16 << 20;

trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

/// The bytes of a file to import. A clone reads on from the same position, independently.
#[derive(Clone)]
pub struct Source {
    bytes: Rc<RefCell<dyn Seekable>>,
    position: u64,
}

impl Source {
    /// Wraps something that can be read more than once, such as a file.
    pub fn file(bytes: impl Read + Seek + 'static) -> Self {
        Self { bytes: Rc::new(RefCell::new(bytes)), position: 0 }
    }

    /// Wraps something that can be read only once, such as a pipe. What is read of it is kept, in a
    /// temporary file once it is large.
    pub fn stream(bytes: impl Read + 'static) -> Self {
        Self::file(RewindableStream { stream: bytes, copy: SpooledTempFile::new(IN_MEMORY) })
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut bytes = self.bytes.borrow_mut();
        bytes.seek(SeekFrom::Start(self.position))?;
        let count = bytes.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Source {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let mut bytes = self.bytes.borrow_mut();
        bytes.seek(SeekFrom::Start(self.position))?;
        self.position = bytes.seek(target)?;
        Ok(self.position)
    }
}

/// A stream that can go back to what has been read of it. Its end is as far as it has been read.
struct RewindableStream<R> {
    stream: R,
    copy: SpooledTempFile,
}

impl<R: Read> Read for RewindableStream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let repeated = self.copy.read(buffer)?;
        if repeated > 0 {
            return Ok(repeated);
        }
        let count = self.stream.read(buffer)?;
        self.copy.write_all(&buffer[..count])?;
        Ok(count)
    }
}

impl<R> Seek for RewindableStream<R> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.copy.seek(target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reader_of_a_stream_gets_all_of_it() {
        let mut first = Source::stream(&b"abcdef"[..]);
        let second = first.clone();
        first.read_exact(&mut [0; 2]).unwrap();
        assert_eq!(io::read_to_string(second).unwrap(), "abcdef");
        assert_eq!(io::read_to_string(first).unwrap(), "cdef");
    }
}
