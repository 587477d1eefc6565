//! Reads format 2.0 of ROS 1 bags from front to back, so that one with no index works too.

use std::{
    io::{BufRead, BufReader, Read},
    ops::ControlFlow,
};

use anyhow::{Result, bail, ensure};

use super::{Listener, traffic::Traffic};
use crate::{
    config::Session,
    core::Time,
    link::wire::{
        cursor::{Cursor, Dialect},
        fields::{Fields, read_block, read_length},
        schema::Schema,
    },
};

const MAGIC: &[u8; 13] = b"#ROSBAG V2.0\n";
const MESSAGE: u8 = 2;
const CHUNK: u8 = 5;
const CONNECTION: u8 = 7;

pub fn play(mut input: impl BufRead, session: &Session, listener: impl Listener) -> Result<()> {
    let mut magic = [0; MAGIC.len()];
    input.read_exact(&mut magic)?;
    ensure!(magic == *MAGIC, "only format 2.0 of ROS 1 bags is read");
    let mut traffic = Traffic::new(session, listener);
    let read = records(&mut input, &mut traffic, false);
    traffic.finish(read)
}

fn records(
    input: &mut dyn BufRead,
    traffic: &mut Traffic<impl Listener>,
    in_chunk: bool,
) -> Result<ControlFlow<()>> {
    while !input.fill_buf()?.is_empty() {
        let header = read_block(input)?;
        let header = Fields::parse(&header)?;
        let flow = match header.get("op")? {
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
                records(&mut BufReader::new(plain), traffic, true)?
            }
            [MESSAGE] => {
                let mut time = Cursor::new(Dialect::Ros1, header.get("time")?)?;
                let time = Time::from_stamp(time.u32()?, time.u32()?);
                traffic.add_message(header.number("conn")?, time, &read_block(input)?)?
            }
            [CONNECTION] => {
                let details = read_block(input)?;
                let details = Fields::parse(&details)?;
                let schema = || {
                    Schema::parse(
                        Dialect::Ros1,
                        details.text("type")?,
                        details.text("message_definition")?,
                    )
                };
                traffic
                    .add_channel(header.number("conn")?, header.text("topic")?, schema)
                    .map(ControlFlow::Continue)?
            }
            _ => read_block(input).map(|_| ControlFlow::Continue(()))?,
        };
        if flow.is_break() {
            return Ok(flow);
        }
    }
    Ok(ControlFlow::Continue(()))
}
