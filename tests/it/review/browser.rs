//! A headless Chromium, driven through its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Project;

/// It opens only the test's own files, and is to ask the network for nothing.
const FLAGS: [&str; 9] = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];

pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    last_id: u64,
    session: Option<Value>,
}

impl Browser {
    pub fn start(project: &Project) -> Self {
        // Chromium reads descriptor 3 and writes descriptor 4.
        let mut command = project.command("sh");
        command.args([
            "-c",
            r#"exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 >/dev/null 2>&1 </dev/null"#,
            "sh",
        ]);
        command
            .args(FLAGS)
            .arg(format!("--user-data-dir={}", project.temp_dir().join("profile").display()));
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        command.env("HOME", project.temp_dir()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let (output, (sender, messages)) =
            (BufReader::new(process.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            let mut messages = output.split(0).map_while(Result::ok);
            messages.try_for_each(|message| sender.send(serde_json::from_slice(&message).unwrap()))
        });
        let mut browser = Self { process, messages, last_id: 0, session: None };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attached = browser.call(
            "Target.attachToTarget",
            json!({ "targetId": target["targetId"], "flatten": true }),
        );
        browser.session = Some(attached["sessionId"].clone());
        browser.call("Runtime.enable", json!({}));
        browser.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        browser
    }

    /// An exception in the page's script fails the test.
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        // If it has ended, the wait below says so.
        _ = self.process.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes());
        loop {
            let message = self.messages.recv_timeout(Duration::from_secs(120));
            let message = message
                .expect("no answer from Chromium: install `chromium`, or name it in CHROMIUM");
            assert_ne!(message["method"], "Runtime.exceptionThrown", "{message}");
            if message["id"] == self.last_id {
                return message["result"].clone();
            }
        }
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let answer = self
            .call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true }));
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].clone()
    }

    /// Waits for what the page does in its own time, such as going back.
    #[track_caller]
    pub fn expect(&mut self, condition: &str) {
        for _ in 0..3000 {
            if self.evaluate(&format!("!!({condition})")) == true {
                return;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("never {condition}, in:\n{}", self.text("body"));
    }

    /// Loads `url` afresh.
    pub fn open(&mut self, url: &str) {
        self.call("Page.navigate", json!({ "url": "about:blank" }));
        self.expect("location.href === 'about:blank'");
        self.call("Page.navigate", json!({ "url": url }));
        self.expect("location.protocol === 'file:' && document.readyState === 'complete'");
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let metrics =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    pub fn text(&mut self, selector: &str) -> String {
        let text = self.evaluate(&format!("document.querySelector({selector:?}).innerText"));
        text.as_str().unwrap().to_owned()
    }

    /// With the mouse, so that it misses an element that another one covers.
    pub fn click(&mut self, selector: &str) {
        let middle = self.evaluate(&format!(
            "{{ const node = document.querySelector({selector:?}); node.scrollIntoView({{ block: 'center' }});
                const box = node.getClientRects()[0]; [box.x + box.width / 2, box.y + box.height / 2] }}"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": middle[0], "y": middle[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// A letter, `Tab`, `Enter` or an arrow, perhaps after `Ctrl+`.
    pub fn press(&mut self, key: &str) {
        let (key, modifiers) = key.strip_prefix("Ctrl+").map_or((key, 0), |key| (key, 2));
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            _ => (0, if key.len() == 1 && modifiers == 0 { key } else { "" }),
        };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code, "modifiers": modifiers });
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Types over what a field holds.
    pub fn type_into(&mut self, selector: &str, text: &str) {
        self.click(selector);
        self.evaluate("document.activeElement.select()");
        text.chars().for_each(|letter| self.press(&letter.to_string()));
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe is closed.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        _ = self.process.wait();
    }
}
