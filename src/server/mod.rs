//! The standalone server: sockets, TLS, timeouts, metrics and shutdown around the endpoint.

mod connection;
mod listener;
#[cfg(feature = "mcp")]
pub mod mcp;
mod metrics;
mod observe;
mod routes;
mod tls;
mod watchdog;

use std::{sync::Arc, time::Duration};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    sync::{Semaphore, watch},
    time::{sleep, timeout},
};

pub use listener::{Address, Listener};
pub use metrics::Metrics;
pub use observe::Observer;
pub use routes::Routes;
pub use tls::Tls;

use connection::{Connections, Handler};

/// Kept for scans and logs, so that clients cannot starve a reload of file descriptors.
const RESERVED_DESCRIPTORS: u64 = 128;
/// How long to leave `accept` alone after it has run out of something.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct Limits {
    pub max_connections: u32,
    /// How long a client may go without sending a request or reading a response.
    pub client_timeout: Duration,
    /// How long downloads get to finish once the server is told to stop.
    pub shutdown_timeout: Duration,
}

pub struct Server {
    pub listener: Listener,
    pub tls: Option<Tls>,
    pub observer: Observer,
    pub limits: Limits,
}

impl Server {
    /// Serves until `stop` resolves, then lets the responses in flight finish.
    pub async fn run(self, handler: impl Handler, stop: impl Future<Output = ()>) {
        let Self { listener, tls, observer, limits } = self;
        let Limits { max_connections, client_timeout, shutdown_timeout } = limits;
        let capacity = max_connections.min(spare_descriptors());
        let slots = Arc::new(Semaphore::new(capacity as usize));
        let stopping = watch::Sender::new(());
        let connections = Arc::new(Connections::new(handler, tls, observer, client_timeout));
        let accept_all = async {
            let mut was_failing = false;
            // When every slot is taken, further clients wait in the kernel's queue.
            while let Ok(slot) = Arc::clone(&slots).acquire_owned().await {
                match listener.accept().await {
                    Ok((stream, peer)) => {
                        was_failing = false;
                        let (connections, stopping) =
                            (Arc::clone(&connections), stopping.subscribe());
                        tokio::spawn(async move {
                            connections.serve(stream, peer, stopping).await;
                            drop(slot);
                        });
                    }
                    Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
                    Err(error) => {
                        if !std::mem::replace(&mut was_failing, true) {
                            tracing::error!("cannot accept connections for now: {error}");
                        }
                        sleep(ACCEPT_BACKOFF).await;
                    }
                }
            }
        };
        tokio::select! {
            () = accept_all => {}
            () = stop => {}
        }
        drop((listener, stopping));
        if timeout(shutdown_timeout, slots.acquire_many(capacity)).await.is_err() {
            tracing::warn!(
                "cutting off the connections that did not finish within {} s",
                shutdown_timeout.as_secs()
            );
        }
    }
}

/// Raises the limit on open files as far as it goes, and says how many are left for clients.
fn spare_descriptors() -> u32 {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    (limit - RESERVED_DESCRIPTORS.min(limit / 2)).try_into().unwrap_or(u32::MAX)
}
