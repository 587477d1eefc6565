//! A real Chromium, driven through chromedriver.

use std::{net::TcpStream, path::Path, process::Command};

use serde_json::{Value, json};
use ureq::OrAnyStatus;

use crate::fixture::{Desk, Running, free_port, program, wait_until};

pub struct Browser {
    session: String,
    _driver: Running,
}

impl Browser {
    pub fn new(desk: &Desk) -> Option<Self> {
        let (program, port) = (program("ADAPTA_CHROMEDRIVER")?, free_port());
        let driver = desk.start(Command::new(program).arg(format!("--port={port}")));
        wait_until("chromedriver listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        let mut args = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--window-size=1150,1400",
        ];
        args.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let options = json!({ "goog:chromeOptions": { "args": args }, "goog:loggingPrefs": { "browser": "ALL" } });
        let url = format!("http://127.0.0.1:{port}/session");
        let made = post(&url, json!({ "capabilities": { "alwaysMatch": options } }));
        Some(Self {
            session: format!("{url}/{}", made["sessionId"].as_str().unwrap()),
            _driver: driver,
        })
    }

    fn command(&self, name: &str, body: Value) -> Value {
        post(&format!("{}/{name}", self.session), body)
    }

    pub fn open(&self, page: &Path) {
        self.command("url", json!({ "url": format!("file://{}", page.display()) }));
        self.assert_no_errors();
    }

    /// A page may load nothing, so an attempt to is an error too.
    pub fn assert_no_errors(&self) {
        assert_eq!(self.command("se/log", json!({ "type": "browser" })), json!([]));
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.command(
            "execute/sync",
            json!({ "script": format!("return {expression}"), "args": [] }),
        )
    }

    pub fn text(&self, selector: &str) -> String {
        self.evaluate(&format!("document.querySelector({selector:?}).innerText"))
            .as_str()
            .unwrap()
            .into()
    }

    pub fn count(&self, selector: &str) -> u64 {
        self.evaluate(&format!("document.querySelectorAll({selector:?}).length")).as_u64().unwrap()
    }

    /// Presses the mouse at the centre of an element, and lets go this many pixels to the right.
    pub fn drag(&self, selector: &str, pixels: i32) {
        let element =
            self.command("element", json!({ "using": "css selector", "value": selector }));
        let actions = json!([
            { "type": "pointerMove", "origin": element, "x": 0, "y": 0 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerMove", "origin": "pointer", "x": pixels, "y": 0 },
            { "type": "pointerUp", "button": 0 },
        ]);
        self.command(
            "actions",
            json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": actions }] }),
        );
    }

    pub fn click(&self, selector: &str) {
        self.drag(selector, 0);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = ureq::delete(&self.session).call();
    }
}

fn post(url: &str, body: Value) -> Value {
    let mut answer: Value =
        ureq::post(url).send_json(body).or_any_status().unwrap().into_json().unwrap();
    assert!(answer["value"].get("error").is_none(), "{url}: {answer}");
    answer["value"].take()
}
