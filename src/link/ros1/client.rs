//! The thread that speaks ROS 1.

use std::{
    collections::HashMap,
    net::Ipv4Addr,
    sync::{OnceLock, mpsc},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use roslibrust_common::RosMessageType;
use roslibrust_ros1::NodeHandle;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;

use super::{
    News, Wiring,
    graph::Graph,
    loopback,
    master::Master,
    messages::{
        AdaptationCommand, Event, PatientData, Request, Response, SensorData, Status, Strategy,
        TargetSystemData,
    },
};
use crate::{
    config::Attach,
    link::wire::{codec::Topic, loop_text::LoopTopic},
};

pub const QUEUE: usize = 10_000;
const LOOK_EVERY: Duration = Duration::from_millis(500);

pub struct Client {
    pub master: Master,
    pub wiring: Wiring,
    pub address: Ipv4Addr,
    pub news: mpsc::SyncSender<News>,
}

impl Client {
    /// Runs until nothing more can come to publish.
    pub fn run(self, outgoing: UnboundedReceiver<(Topic, Value)>) {
        loopback::listen_only_on(self.address);
        MismatchLog::install(self.news.clone());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        if let Err(error) =
            runtime.map_err(Into::into).and_then(|it| it.block_on(self.serve(outgoing)))
        {
            _ = self.news.send(News::Graph(Err(error)));
        }
    }

    async fn serve(&self, mut outgoing: UnboundedReceiver<(Topic, Value)>) -> Result<()> {
        let Self { master, wiring, news, .. } = self;
        while master.state().is_err() {
            if outgoing.is_closed() {
                return Ok(());
            }
            tokio::time::sleep(LOOK_EVERY / 5).await;
        }
        let node = NodeHandle::new(&master.uri, &master.caller).await?;
        let _service = match wiring.attach {
            Attach::Patient => Some(self.be_the_patient(&node).await?),
            _ => None,
        };
        let (mut sensors, mut events) = (HashMap::new(), None);
        for (topic, name) in &wiring.topics {
            match (topic, wiring.attach) {
                (Topic::Reading(_), Attach::Sensors) => {
                    sensors.insert(*topic, node.advertise::<SensorData>(name, QUEUE, false).await?);
                }
                (Topic::Reading(_), _) => self.subscribe::<SensorData>(&node, *topic, name).await?,
                (Topic::Outcome, _) => {
                    self.subscribe::<TargetSystemData>(&node, *topic, name).await?
                }
                (Topic::Loop(LoopTopic::Status), _) => {
                    self.subscribe::<Status>(&node, *topic, name).await?
                }
                (Topic::Loop(LoopTopic::Strategy), _) => {
                    self.subscribe::<Strategy>(&node, *topic, name).await?
                }
                (Topic::Loop(LoopTopic::Command), _) => {
                    self.subscribe::<AdaptationCommand>(&node, *topic, name).await?
                }
                (Topic::Event, attach) => {
                    self.subscribe::<Event>(&node, *topic, name).await?;
                    if attach == Attach::Sensors {
                        events = Some(node.advertise::<Event>(name, QUEUE, false).await?);
                    }
                }
            }
        }

        let (master, wiring, news) = (master.clone(), wiring.clone(), news.clone());
        std::thread::spawn(move || {
            let mut graph = Graph::default();
            while news.send(News::Graph(graph.lacks(&master, &wiring))).is_ok() {
                std::thread::sleep(LOOK_EVERY);
            }
        });
        while let Some((topic, message)) = outgoing.recv().await {
            match (sensors.get(&topic), &events) {
                (Some(sensor), _) => sensor.publish(&serde_json::from_value(message)?).await?,
                (None, Some(events)) => events.publish(&serde_json::from_value(message)?).await?,
                (None, None) => {}
            }
        }
        Ok(())
    }

    async fn be_the_patient(&self, node: &NodeHandle) -> Result<roslibrust_ros1::ServiceServer> {
        let Wiring { service, parameters, .. } = &self.wiring;
        ensure!(
            !self.master.is_served(service)?,
            "another patient serves {service}; stop it, or attach with `listen`"
        );
        parameters.iter().try_for_each(|(name, value)| self.master.set_default(name, value))?;
        let news = self.news.clone();
        let answer = move |request: Request| {
            let (reply, replied) = mpsc::channel();
            _ = news.send(News::Call(request.vital_sign, reply));
            Ok(Response { data: replied.recv().context("the patient gives no value")? })
        };
        Ok(node.advertise_service::<PatientData, _>(service, answer).await?)
    }

    async fn subscribe<T: RosMessageType>(
        &self,
        node: &NodeHandle,
        topic: Topic,
        name: &str,
    ) -> Result<()> {
        let (mut subscriber, news, name) =
            (node.subscribe::<T>(name, QUEUE).await?, self.news.clone(), name.to_owned());
        tokio::spawn(async move {
            while let Some(message) = subscriber.next().await {
                _ = news.send(match message {
                    Ok(message) => News::Message(topic, json!(message)),
                    Err(error) => News::Graph(Err(anyhow!("cannot follow {name}: {error}"))),
                });
            }
        });
        Ok(())
    }
}

/// roslibrust turns away a subscriber of another type, and tells only its log.
struct MismatchLog(mpsc::SyncSender<News>);

impl MismatchLog {
    fn install(news: mpsc::SyncSender<News>) {
        static LOG: OnceLock<MismatchLog> = OnceLock::new();
        _ = log::set_logger(LOG.get_or_init(|| Self(news)));
        log::set_max_level(log::LevelFilter::Warn);
    }
}

impl log::Log for MismatchLog {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let message = record.args().to_string();
        if message.contains("subscribe request") && message.contains("md5sums do not match") {
            _ = self
                .0
                .send(News::Graph(Err(anyhow!("the BSN has another message type. {message}"))));
        }
    }

    fn flush(&self) {}
}
