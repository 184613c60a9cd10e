//! The server's route table. It is a `match`, so that the common request passes through no router.

use std::{
    convert::Infallible,
    future::ready,
    sync::Arc,
    task::{Context, Poll},
};

use axum::Router;
use futures_util::future::Either;
use http::{Method, Request, StatusCode, Version, header::HOST};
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
        if !names_one_host(&request) {
            return now(endpoint::plain(StatusCode::BAD_REQUEST));
        }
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

/// RFC 9112, 3.2, which hyper leaves to its users. Nothing else here reads `Host`, MCP aside.
fn names_one_host<B>(request: &Request<B>) -> bool {
    let mut hosts = request.headers().get_all(HOST).iter();
    match (hosts.next(), hosts.next()) {
        (Some(host), None) => is_host(host.as_bytes()),
        (None, _) => request.version() != Version::HTTP_11,
        _ => false,
    }
}

/// A name or a bracketed address, then perhaps a port.
fn is_host(value: &[u8]) -> bool {
    let digits = value.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._~%!$&'()*+,;=".contains(byte);
    match value[..value.len() - digits].strip_suffix(b":").unwrap_or(value) {
        [b'[', address @ .., b']'] => address.iter().all(|byte| *byte == b':' || is_plain(byte)),
        name => name.iter().all(is_plain),
    }
}
