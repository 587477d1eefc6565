//! Reads and writes the primitives of a serialised ROS message.

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// Packed, and little-endian.
    Ros1,
    /// ROS 2's: aligned, after a header that gives the byte order.
    Cdr,
}

pub struct Cursor<'a> {
    pub dialect: Dialect,
    bytes: &'a [u8],
    position: usize,
    big_endian: bool,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(dialect: Dialect, message: &'a [u8]) -> Result<Self> {
        let (bytes, big_endian) = match (dialect, message) {
            (Dialect::Ros1, _) => (message, false),
            (Dialect::Cdr, [0, order @ (0 | 1), _, _, rest @ ..]) => (rest, *order == 0),
            (Dialect::Cdr, _) => anyhow::bail!("it is not plain CDR"),
        };
        Ok(Self { dialect, bytes, position: 0, big_endian })
    }

    pub fn is_empty(&self) -> bool {
        self.position >= self.bytes.len()
    }

    #[inline]
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let bytes =
            self.bytes.get(self.position..self.position + length).context("it ends too early")?;
        self.position += length;
        Ok(bytes)
    }

    /// A number's bytes, the least significant first.
    #[inline]
    pub fn number<const N: usize>(&mut self) -> Result<[u8; N]> {
        if self.dialect == Dialect::Cdr {
            self.position = self.position.next_multiple_of(N);
        }
        let mut bytes: [u8; N] = self.take(N)?.try_into()?;
        if self.big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.number().map(u32::from_le_bytes)
    }

    /// How many items follow.
    #[inline]
    pub fn count(&mut self) -> Result<usize> {
        let count = self.u32()? as usize;
        ensure!(count <= self.bytes.len(), "it ends too early");
        Ok(count)
    }

    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.count()?;
        self.take(length)
    }

    pub fn string(&mut self) -> Result<std::borrow::Cow<'a, str>> {
        let bytes = self.bytes()?;
        Ok(String::from_utf8_lossy(bytes.strip_suffix(b"\0").unwrap_or(bytes)))
    }
}

/// Writes what a [`Cursor`] reads.
pub struct Pen {
    dialect: Dialect,
    pub bytes: Vec<u8>,
}

impl Pen {
    pub fn new(dialect: Dialect) -> Self {
        let little_endian = [0, 1, 0, 0];
        Self { dialect, bytes: if dialect == Dialect::Cdr { little_endian.into() } else { vec![] } }
    }

    /// Takes a number's bytes, the least significant first.
    pub fn number<const N: usize>(&mut self, bytes: [u8; N]) {
        if self.dialect == Dialect::Cdr {
            self.bytes.resize(4 + (self.bytes.len() - 4).next_multiple_of(N), 0);
        }
        self.bytes.extend(bytes);
    }

    pub fn count(&mut self, count: usize) {
        self.number((count as u32).to_le_bytes());
    }

    pub fn string(&mut self, text: &str) {
        let end = (self.dialect == Dialect::Cdr).then_some(0);
        self.count(text.len() + end.iter().len());
        self.bytes.extend(text.bytes().chain(end));
    }
}
