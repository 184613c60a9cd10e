//! The server's route table. It is a `match`, because a router would add a tenth to each request.

use std::{
    convert::Infallible,
    future::ready,
    sync::Arc,
    task::{Context, Poll},
};

use axum::Router;
use futures_util::future::Either;
use http::{Method, Request, StatusCode};
use hyper::body::Incoming;
use tower::{Service, ServiceExt};

use crate::endpoint::{self, Answer, Endpoint};

#[derive(Clone)]
pub struct Routes(Arc<Table>);

struct Table {
    endpoint: Endpoint,
    mcp: Option<Router>,
}

impl Routes {
    pub fn new(endpoint: Endpoint, mcp: Option<Router>) -> Self {
        Self(Arc::new(Table { endpoint, mcp }))
    }
}

impl Service<Request<Incoming>> for Routes {
    type Response = axum::response::Response;
    type Error = Infallible;
    type Future = Answer;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Incoming>) -> Answer {
        let Table { endpoint, mcp } = &*self.0;
        let now = |response| Either::Left(ready(Ok(response)));
        match (endpoint.local_path(request.uri().path()), request.method(), mcp) {
            ("/healthz", &Method::GET, _) => now(endpoint::plain(StatusCode::OK)),
            ("/healthz", &Method::HEAD, _) => {
                now(endpoint::without_body(endpoint::plain(StatusCode::OK)))
            }
            ("/healthz", _, _) => now(endpoint::other_method(request.method())),
            ("/mcp", _, Some(mcp)) => Either::Right(Box::pin(mcp.clone().oneshot(request))),
            _ => endpoint.answer(request),
        }
    }
}
