//! ROS 1's blocks of `name=value`, which head both its connections and the records of its bags.

use std::{
    collections::HashMap,
    io::{self, Read},
};

use anyhow::{Context, Result, ensure};

use super::cursor::{Cursor, Dialect};

/// The most that one record of a bag may hold.
pub const MAX_RECORD: usize = 256 << 20;

pub struct Fields<'a>(HashMap<&'a [u8], &'a [u8]>);

impl<'a> Fields<'a> {
    pub fn parse(block: &'a [u8]) -> Result<Self> {
        let (mut cursor, mut fields) = (Cursor::new(Dialect::Ros1, block)?, HashMap::new());
        while !cursor.is_empty() {
            let field = cursor.bytes().context("a header is damaged")?;
            let equals = memchr::memchr(b'=', field).context("a header is damaged")?;
            fields.insert(&field[..equals], &field[equals + 1..]);
        }
        Ok(Self(fields))
    }

    pub fn get(&self, name: &str) -> Result<&'a [u8]> {
        self.0.get(name.as_bytes()).copied().with_context(|| format!("a header lacks `{name}`"))
    }

    pub fn text(&self, name: &str) -> Result<&'a str> {
        Ok(str::from_utf8(self.get(name)?)?)
    }

    pub fn number(&self, name: &str) -> Result<u32> {
        Cursor::new(Dialect::Ros1, self.get(name)?)?.u32()
    }
}

pub fn read_length(input: &mut (impl Read + ?Sized)) -> Result<usize> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    Ok(u32::from_le_bytes(length) as usize)
}

/// A length, and then that many bytes.
pub fn read_block(input: &mut (impl Read + ?Sized)) -> Result<Vec<u8>> {
    let (length, mut block) = (read_length(input)?, Vec::new());
    ensure!(length <= MAX_RECORD, "a record is larger than the limit of {} MiB", MAX_RECORD >> 20);
    if input.take(length as u64).read_to_end(&mut block)? < length {
        return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
    }
    Ok(block)
}

pub fn block(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}
