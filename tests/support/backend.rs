//! Terraform's `http` backend, on loopback.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use tiny_http::{Method, Response, Server};

pub struct HttpBackend {
    server: Arc<Server>,
    pub refuses_writes: Arc<AtomicBool>,
    pub state: Arc<Mutex<String>>,
    pub requests: Arc<AtomicUsize>,
}

impl HttpBackend {
    pub fn start() -> Self {
        let backend = Self {
            server: Arc::new(Server::http("127.0.0.1:0").unwrap()),
            refuses_writes: Arc::default(),
            state: Arc::default(),
            requests: Arc::default(),
        };
        let (server, state) = (backend.server.clone(), backend.state.clone());
        let (refuses_writes, requests) = (backend.refuses_writes.clone(), backend.requests.clone());
        thread::spawn(move || {
            for mut request in server.incoming_requests() {
                requests.fetch_add(1, Ordering::SeqCst);
                let mut body = String::new();
                request.as_reader().read_to_string(&mut body).unwrap();
                let mut state = state.lock().unwrap();
                let (status, answer) = match request.method() {
                    Method::Get if state.is_empty() => (404, ""),
                    Method::Get => (200, &**state),
                    _ if refuses_writes.load(Ordering::SeqCst) => (403, ""),
                    _ => {
                        *state = body;
                        (200, "")
                    }
                };
                let _ = request.respond(Response::from_string(answer).with_status_code(status));
            }
        });
        backend
    }

    pub fn address(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// The `terraform` block that selects it.
    pub fn configuration(&self) -> String {
        let address = self.address();
        format!("terraform {{\n  backend \"http\" {{\n    address = \"{address}\"\n  }}\n}}\n")
    }
}

impl Drop for HttpBackend {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
