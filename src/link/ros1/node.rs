//! The tester's ROS 1 node, with a thread for each call and for each connection that is being made.
//!
//! It is written here because the crates for ROS 1 listen on every interface, and cannot be told
//! otherwise, and because simulated time must know that a message has left when `publish` returns.

use std::{
    collections::{HashMap, VecDeque},
    io::ErrorKind,
    net::{Shutdown, TcpListener, TcpStream},
    os::fd::{AsRawFd, OwnedFd, RawFd},
    sync::{Arc, Mutex, MutexGuard, mpsc},
    thread,
};

use anyhow::{Result, anyhow, bail, ensure};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{
    Address, News, Wiring, api,
    inbox::{Letter, Post},
    master::Master,
    messages::{PATIENT_SERVICE, REQUEST, RESPONSE, Type, type_of},
    tcpros::{self, Connection, Header},
};
use crate::link::wire::{codec::Topic, fields::block};

pub struct Node {
    pub master: Master,
    /// The name under which others reach this machine.
    pub host: String,
    /// For topics and services.
    pub port: u16,
    /// For XML-RPC.
    pub uri: String,
    publications: IndexMap<String, Publication>,
    subscriptions: IndexMap<String, Subscription>,
    post: Post,
    /// The listening sockets, as the type that can shut one down.
    doors: [TcpStream; 2],
}

/// The connection to one publisher of a topic, who can be followed again once it is dropped.
pub struct Source {
    connection: Connection,
    node: Arc<Node>,
    /// Among the subscriptions.
    at: usize,
    uri: String,
}

struct Publication {
    r#type: &'static Type,
    /// With the names of their nodes.
    subscribers: Mutex<Vec<(String, Connection)>>,
}

struct Subscription {
    topic: Topic,
    /// By URI: whether the connection stands, or is still being made.
    publishers: Mutex<HashMap<String, bool>>,
}

impl Node {
    /// Listens, but does not yet tell the master.
    pub fn start(address: &Address, wiring: &Wiring, post: Post) -> Result<Arc<Self>> {
        let listen = || TcpListener::bind((address.listen_on, 0));
        let (calls, connections) = (listen()?, listen()?);
        let door = |it: &TcpListener| it.try_clone().map(|it| OwnedFd::from(it).into());
        let publications = wiring.publications().map(|(name, r#type)| {
            (name.into(), Publication { r#type, subscribers: <_>::default() })
        });
        let subscriptions = wiring
            .subscriptions()
            .map(|(name, topic)| (name.into(), Subscription { topic, publishers: <_>::default() }));
        let caller = format!("/adapta_{}", std::process::id());
        let node = Arc::new(Self {
            master: Master { uri: address.master.clone(), caller },
            host: address.host.clone(),
            port: connections.local_addr()?.port(),
            uri: format!("http://{}:{}/", address.host, calls.local_addr()?.port()),
            publications: publications.collect(),
            subscriptions: subscriptions.collect(),
            post,
            doors: [door(&calls)?, door(&connections)?],
        });
        node.accept(calls, api::serve);
        node.accept(connections, Self::greet);
        Ok(node)
    }

    /// Whether anyone still listens.
    pub fn tell(&self, news: News) -> bool {
        self.post.send(Letter::News(news))
    }

    /// Stops listening, which ends the threads that do.
    pub fn close(&self) {
        self.doors.iter().for_each(|door| _ = door.shutdown(Shutdown::Both));
    }

    /// Each topic with the name of its type.
    pub fn publications(&self) -> Vec<(&str, &str)> {
        self.publications.iter().map(|(name, it)| (name.as_str(), it.r#type.name)).collect()
    }

    pub fn subscriptions(&self) -> Vec<(&str, &str)> {
        let topics = self.subscriptions.iter();
        topics.map(|(name, it)| (name.as_str(), type_of(it.topic).name)).collect()
    }

    /// Each as its topic, a subscriber's name or a publisher's URI, and `o` for out or `i` for in.
    pub fn connections(&self) -> Vec<(&str, String, &str)> {
        let mut all = Vec::new();
        for (topic, Publication { subscribers, .. }) in &self.publications {
            all.extend(lock(subscribers).iter().map(|(node, _)| (&**topic, node.clone(), "o")));
        }
        for (topic, Subscription { publishers, .. }) in &self.subscriptions {
            let publishers = lock(publishers);
            let standing = publishers.iter().filter(|(_, stands)| **stands);
            all.extend(standing.map(|(uri, _)| (&**topic, uri.clone(), "i")));
        }
        all
    }

    pub fn reaches(&self, topic: &str, node: &str) -> bool {
        let publication = self.publications.get(topic);
        publication.is_some_and(|it| lock(&it.subscribers).iter().any(|(name, _)| name == node))
    }

    pub fn hears(&self, topic: &str) -> bool {
        let subscription = self.subscriptions.get(topic);
        subscription.is_some_and(|it| lock(&it.publishers).values().any(|&stands| stands))
    }

    /// Fails if a subscriber has stopped reading, and so cannot get this message.
    pub fn publish(&self, topic: &str, message: &Value) -> Result<()> {
        let Some(Publication { r#type, subscribers }) = self.publications.get(topic) else {
            return Ok(());
        };
        let (bytes, mut clogged) = (block(&r#type.encode(message)?), None);
        lock(subscribers).retain_mut(|(node, connection)| {
            let sent = connection.send(&bytes);
            if sent.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
                clogged = Some(node.clone());
            }
            sent.is_ok()
        });
        clogged.map_or(Ok(()), |node| bail!("{node} has stopped reading {topic}"))
    }

    /// Connects to a publisher of a topic, unless that has been done.
    pub fn follow(self: &Arc<Self>, topic: &str, uri: &str) {
        let Some(at) = self.subscriptions.get_index_of(topic).filter(|_| uri != self.uri) else {
            return;
        };
        let mut publishers = lock(&self.subscriptions[at].publishers);
        if !publishers.contains_key(uri) {
            publishers.insert(uri.into(), false);
            let (node, topic, uri) = (self.clone(), topic.to_owned(), uri.to_owned());
            thread::spawn(move || match node.subscribe(&topic, &uri) {
                Ok(connection) => {
                    let source = Source { connection, node: node.clone(), at, uri };
                    node.post.send(Letter::Source(source));
                }
                Err(_) => node.forget(at, &uri),
            });
        }
    }

    fn forget(&self, at: usize, uri: &str) {
        lock(&self.subscriptions[at].publishers).remove(uri);
    }

    fn subscribe(&self, name: &str, uri: &str) -> Result<Connection> {
        let (host, port) = self.master.request_topic(uri, name)?;
        let mut connection = Connection::new(tcpros::connect((host, port))?)?;
        // Any type is asked for, so that the answer says which it is.
        connection.send_header(&[
            ("callerid", &self.master.caller),
            ("topic", name),
            ("type", "*"),
            ("md5sum", "*"),
            ("tcp_nodelay", "1"),
        ])?;
        let (header, r#type) = (connection.header()?, type_of(self.subscriptions[name].topic));
        ensure!(header["error"].is_empty(), "{}", header["error"]);
        self.check_type(&header, "publishes", name, r#type)?;
        Ok(connection)
    }

    /// Another type also ends the session.
    fn check_type(&self, header: &Header, does: &str, name: &str, ours: &Type) -> Result<()> {
        let (node, r#type, md5) = (&header["callerid"], &header["type"], &header["md5sum"]);
        if md5 == ours.md5 || md5 == "*" {
            return Ok(());
        }
        let mismatch = format!(
            "{node} {does} {type} with md5 {md5} on {name}, where the SA-BSN has {} with md5 {}",
            ours.name, ours.md5
        );
        self.tell(News::Graph(Err(anyhow!("{mismatch}"))));
        bail!(mismatch)
    }

    fn accept(self: &Arc<Self>, on: TcpListener, serve: fn(&Arc<Self>, TcpStream) -> Result<()>) {
        let node = self.clone();
        thread::spawn(move || {
            let is_closed = |it: &std::io::Error| it.kind() == ErrorKind::InvalidInput;
            for stream in
                on.incoming().take_while(|it| !it.as_ref().is_err_and(is_closed)).flatten()
            {
                let node = node.clone();
                thread::spawn(move || serve(&node, stream));
            }
        });
    }

    /// Takes a subscriber or a caller of the patient's service.
    fn greet(self: &Arc<Self>, stream: TcpStream) -> Result<()> {
        let mut connection = Connection::new(stream)?;
        let header = connection.header()?;
        let (topic, service) = (&header["topic"], &header["service"]);
        let checked = match self.publications.get(topic) {
            Some(it) => self.check_type(&header, "expects", topic, it.r#type),
            None if service.is_empty() => Err(anyhow!("adapta does not publish on {topic}")),
            None => self.check_type(&header, "calls", service, &REQUEST),
        };
        if let Err(error) = checked {
            return Ok(connection.send_header(&[("error", &error.to_string())])?);
        }
        let Some(Publication { r#type, subscribers }) = self.publications.get(topic) else {
            return self.be_the_patient(connection);
        };
        // Under the lock, so that nothing is published between the header and the listing.
        let mut subscribers = lock(subscribers);
        connection.send_header(&[
            ("callerid", &self.master.caller),
            ("topic", topic),
            ("type", r#type.name),
            ("md5sum", r#type.md5),
            ("message_definition", &r#type.definition),
            ("latching", "0"),
        ])?;
        connection.never_wait()?;
        subscribers.push((header["callerid"].clone(), connection));
        Ok(())
    }

    fn be_the_patient(&self, mut connection: Connection) -> Result<()> {
        connection.send_header(&[
            ("callerid", &self.master.caller),
            ("type", PATIENT_SERVICE),
            ("md5sum", REQUEST.md5),
            ("request_type", REQUEST.name),
            ("response_type", RESPONSE.name),
        ])?;
        loop {
            let (request, (reply, replied)) =
                (REQUEST.decode(&connection.message()?)?, mpsc::channel());
            self.tell(News::Call(request["vitalSign"].as_str().unwrap_or_default().into(), reply));
            let (succeeded, answer) = match replied.recv() {
                Ok(value) => (1, RESPONSE.encode(&json!({ "data": value }))?),
                Err(_) => (0, b"the patient gives no value".into()),
            };
            connection.send(&[vec![succeeded], block(&answer)].concat())?;
        }
    }
}

impl Source {
    pub fn topic(&self) -> Topic {
        self.node.subscriptions[self.at].topic
    }

    /// Says that the tester now hears this publisher.
    pub fn stand(&self) {
        lock(&self.node.subscriptions[self.at].publishers).insert(self.uri.clone(), true);
    }

    /// Call this only when something has come. It fails once the publisher has left.
    pub fn read(&mut self, into: &mut VecDeque<News>) -> Result<()> {
        let (topic, name) = (self.topic(), &self.node.subscriptions.keys()[self.at]);
        self.connection.arrived(|bytes| {
            into.push_back(match type_of(topic).decode(bytes) {
                Ok(message) => News::Message(topic, message),
                Err(error) => News::Graph(Err(error.context(format!("a message on {name}")))),
            })
        })
    }
}

impl AsRawFd for Source {
    fn as_raw_fd(&self) -> RawFd {
        self.connection.as_raw_fd()
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        self.node.forget(self.at, &self.uri);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}
