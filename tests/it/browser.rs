//! A real Chromium, driven through chromedriver.

use std::{net::TcpStream, path::Path, process::Command};

use serde_json::{Value, json};

use crate::fixture::{Desk, Running, free_port, program, wait_until};

/// As WebDriver numbers them.
pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";
pub const END: &str = "\u{e010}";
pub const RIGHT: &str = "\u{e014}";
/// Within margins of two centimetres.
const A4_PIXELS: u32 = 642;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Medium {
    Phone,
    Paper,
}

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
        self.point("mouse", selector, pixels);
    }

    /// The same with a finger.
    pub fn touch(&self, selector: &str, pixels: i32) {
        self.point("touch", selector, pixels);
    }

    fn point(&self, pointer: &str, selector: &str, pixels: i32) {
        self.evaluate(&format!(
            "document.querySelector({selector:?}).scrollIntoView({{block: 'center'}})"
        ));
        let element =
            self.command("element", json!({ "using": "css selector", "value": selector }));
        let actions = json!([
            { "type": "pointerMove", "origin": element, "x": 0, "y": 0 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerMove", "origin": "pointer", "x": pixels, "y": 0 },
            { "type": "pointerUp", "button": 0 },
        ]);
        let parameters = json!({ "pointerType": pointer });
        let source = json!({ "type": "pointer", "id": pointer, "parameters": parameters, "actions": actions });
        self.command("actions", json!({ "actions": [source] }));
    }

    /// Presses each of these keys in turn.
    pub fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| {
            ["keyDown", "keyUp"].map(|stroke| json!({ "type": stroke, "value": key }))
        });
        let source = json!({ "type": "key", "id": "keys", "actions": strokes.collect::<Vec<_>>() });
        self.command("actions", json!({ "actions": [source] }));
    }

    /// Presses Tab until an element has the focus.
    pub fn tab_to(&self, selector: &str) {
        let has_focus =
            || self.evaluate(&format!("document.activeElement.matches({selector:?})")) == true;
        assert!((0..100).any(|_| (self.press(TAB), has_focus()).1), "Tab never reaches {selector}");
    }

    pub fn emulate(&self, medium: Medium) {
        let send = |name: &str, parameters: Value| {
            let command = json!({ "cmd": format!("Emulation.{name}"), "params": parameters });
            self.command("goog/cdp/execute", command)
        };
        let is_phone = medium == Medium::Phone;
        let width = if is_phone { 360 } else { A4_PIXELS };
        send(
            "setDeviceMetricsOverride",
            json!({ "width": width, "height": 740, "deviceScaleFactor": 1, "mobile": is_phone }),
        );
        send("setTouchEmulationEnabled", json!({ "enabled": is_phone }));
        send("setEmulatedMedia", json!({ "media": if is_phone { "screen" } else { "print" } }));
    }

    /// Fails if the page is wider than the medium, has words too small to read, or hides something
    /// that the reader cannot scroll to.
    #[track_caller]
    pub fn assert_fits(&self, page: &Path, medium: Medium) {
        self.emulate(medium);
        self.open(page);
        let (width, scrolls) = match medium {
            Medium::Phone => (360, "it.closest('[tabindex].wide')"),
            Medium::Paper => (A4_PIXELS, "false"),
        };
        let outside = format!("(box.left < 0 || box.right > {width}) && !{scrolls}");
        let tiny = "it.matches('text') && box.height < 11";
        let misfits = self.evaluate(&format!(
            "[...document.querySelectorAll('main *')].filter(it => {{
                const box = it.getBoundingClientRect();
                return box.width > 0 && (({outside}) || ({tiny}));
            }}).map(it => it.outerHTML.slice(0, 80)).slice(0, 5)"
        ));
        assert_eq!(misfits, json!([]), "{} on {medium:?}", page.display());
    }

    pub fn click(&self, selector: &str) {
        self.drag(selector, 0);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = agent().delete(&self.session).call();
    }
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into()
}

fn post(url: &str, body: Value) -> Value {
    let mut answer: Value =
        agent().post(url).send_json(body).unwrap().into_body().read_json().unwrap();
    assert!(answer["value"].get("error").is_none(), "{url}: {answer}");
    answer["value"].take()
}
