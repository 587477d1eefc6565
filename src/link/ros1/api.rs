//! The XML-RPC interface that every ROS 1 node offers to the master, other nodes and `rosnode`.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::{News, node::Node};

const MAX_REQUEST: u64 = 1 << 20;

/// Answers the calls on one connection, until it ends.
pub fn serve(node: &Arc<Node>, stream: TcpStream) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut requests = BufReader::new(&stream);
    loop {
        let (method, arguments) = serde_xmlrpc::request_from_str(&read_body(&mut requests)?)?;
        let answer = match answer(node, &method, &arguments) {
            Ok(value) => json!([1, "", value]),
            Err(error) => json!([-1, error.to_string(), 0]),
        };
        let body = serde_xmlrpc::response_to_string([to_xmlrpc(&answer)].into_iter())?;
        let head = "HTTP/1.1 200 OK\r\nContent-Type: text/xml\r\nContent-length";
        (&stream).write_all(format!("{head}: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    }
}

fn answer(node: &Arc<Node>, method: &str, arguments: &[serde_xmlrpc::Value]) -> Result<Value> {
    let text = |at: usize| arguments.get(at).and_then(|it| it.as_str()).unwrap_or_default();
    Ok(match method {
        "getPid" => json!(process::id()),
        "getMasterUri" => json!(node.master.uri),
        "getPublications" => json!(node.publications()),
        "getSubscriptions" => json!(node.subscriptions()),
        "getBusInfo" => {
            let rows = node.connections().into_iter().zip(0..);
            rows.map(|((topic, other, way), id)| json!([id, other, way, "TCPROS", topic, true]))
                .collect()
        }
        "getBusStats" => json!([[], [], []]),
        "paramUpdate" => json!(0),
        "publisherUpdate" => {
            let publishers = arguments.get(2).and_then(|it| it.as_array()).unwrap_or_default();
            publishers.iter().filter_map(|it| it.as_str()).for_each(|it| node.follow(text(1), it));
            json!(0)
        }
        "requestTopic" => json!(["TCPROS", node.host, node.port]),
        "shutdown" => {
            node.tell(News::Graph(Err(anyhow!("{} shut the tester's node down", text(0)))));
            json!(0)
        }
        _ => bail!("adapta does not know the method {method}"),
    })
}

fn read_body(requests: &mut impl BufRead) -> Result<String> {
    let (mut request, mut length) = (requests.take(MAX_REQUEST), None);
    loop {
        let mut line = String::new();
        ensure!(request.read_line(&mut line)? > 0, "the connection has ended");
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = Some(value.trim().parse()?);
            }
            None if line.trim().is_empty() => break,
            _ => {}
        }
    }
    let mut body = String::new();
    request.take(length.context("a call has no length")?).read_to_string(&mut body)?;
    Ok(body)
}

/// ROS knows only the 32-bit integers of XML-RPC, which a derived conversion would not choose.
fn to_xmlrpc(value: &Value) -> serde_xmlrpc::Value {
    match value {
        Value::Array(items) => items.iter().map(to_xmlrpc).collect::<Vec<_>>().into(),
        Value::Bool(truth) => (*truth).into(),
        Value::String(text) => text.as_str().into(),
        number => (number.as_i64().unwrap_or_default() as i32).into(),
    }
}
