//! Another publisher's site, which a test can give any fault.

use std::sync::Arc;

use axum::{Router, body::Body, extract::Request, response::Response};
use tokio::{net::TcpListener, runtime::Runtime};

#[derive(Clone)]
pub struct Answer {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn ok(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::status(200) }
            .with("content-type", content_type)
            .with("cache-control", "max-age=0")
    }

    pub fn status(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new() }
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value.into()));
        self
    }
}

pub struct Fake {
    pub origin: String,
    _runtime: Runtime,
}

impl Fake {
    pub fn start(answer: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Self {
        let answer = Arc::new(answer);
        let respond = move |request: Request| async move {
            let Answer { status, headers, body } = answer(&request);
            let response = Response::builder().status(status);
            headers
                .into_iter()
                .fold(response, |it, (name, value)| it.header(name, value))
                .body(Body::from(body))
                .unwrap()
        };
        Self::serving(Router::new().fallback(respond))
    }

    pub fn serving(router: Router) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(async { axum::serve(listener, router).await });
        Self { origin, _runtime: runtime }
    }
}
