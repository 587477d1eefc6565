//! Reads format 2.0 of ROS 1 bags from front to back, so that one with no index works too.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, bail, ensure};

use super::{Message, Sink, Topic};
use crate::{
    core::Time,
    link::wire::{
        cursor::{Cursor, Dialect},
        fields::{Fields, read_block, read_length},
    },
};

const MAGIC: &[u8; 13] = b"#ROSBAG V2.0\n";
const MESSAGE: u8 = 2;
const CHUNK: u8 = 5;
const CONNECTION: u8 = 7;

pub fn read(mut input: impl BufRead, sink: &mut impl Sink) -> Result<()> {
    let mut magic = [0; MAGIC.len()];
    input.read_exact(&mut magic)?;
    ensure!(magic == *MAGIC, "only format 2.0 of ROS 1 bags is read");
    records(&mut input, sink, false)
}

fn records(input: &mut dyn BufRead, sink: &mut impl Sink, in_chunk: bool) -> Result<()> {
    while !input.fill_buf()?.is_empty() {
        let header = read_block(input)?;
        let header = Fields::parse(&header)?;
        match header.get("op")? {
            [CHUNK] if !in_chunk => {
                // The last chunk of a bag that was never closed has the length 0.
                let length = Some(read_length(input)? as u64).filter(|&length| length > 0);
                let packed = input.take(length.unwrap_or(u64::MAX));
                let plain: Box<dyn Read> = match header.get("compression")? {
                    b"none" => Box::new(packed),
                    b"bz2" => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
                    b"lz4" => Box::new(lz4::Decoder::new(packed)?),
                    _ => bail!("the compression `{}` is unknown", header.text("compression")?),
                };
                records(&mut BufReader::new(plain), sink, true)?;
            }
            [MESSAGE] => {
                let mut time = Cursor::new(Dialect::Ros1, header.get("time")?)?;
                let time = Time::from_stamp(time.u32()?, time.u32()?);
                sink.take(header.number("conn")?, Message::logged_at(time, &read_block(input)?))?;
            }
            [CONNECTION] => {
                let details = read_block(input)?;
                let details = Fields::parse(&details)?;
                let definition = Some(details.text("message_definition")?.into());
                let topic =
                    Topic::new(header.text("topic")?, details.text("type")?, "ros1", definition);
                sink.declare(header.number("conn")?, topic)?;
            }
            _ => drop(read_block(input)?),
        }
    }
    Ok(())
}
