//! One rule bounds every wait on a connection: it must complete a request head, or take a kibibyte
//! of a response, within the timeout. That covers a slow head, idleness on either protocol, and a
//! client that stops reading, and it costs a request no timer.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    task::{Context, Poll, ready},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    time::sleep,
};

/// More than HTTP/2 pings and their answers add up to, so those keep nothing open.
const ENOUGH: u64 = 1024;
/// How often the timeout is checked within its length, and so how late it can be.
const CHECKS: u32 = 10;

#[derive(Default)]
pub struct Watchdog {
    progress: AtomicU64,
}

impl Watchdog {
    pub fn saw_request(&self) {
        self.progress.fetch_add(ENOUGH, Relaxed);
    }

    /// Resolves once the connection has made no progress for `timeout`.
    pub async fn bark(&self, timeout: Duration) {
        let mut quiet_checks = 0;
        while quiet_checks < CHECKS {
            sleep(timeout / CHECKS).await;
            quiet_checks += 1;
            if self.progress.load(Relaxed) >= ENOUGH {
                self.progress.store(0, Relaxed);
                quiet_checks = 0;
            }
        }
    }
}

/// A stream whose writes count as progress.
pub struct Watched<S> {
    pub stream: S,
    pub watchdog: std::sync::Arc<Watchdog>,
}

impl<S: AsyncRead + Unpin> AsyncRead for Watched<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buf)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Watched<S> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(buf)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = ready!(Pin::new(&mut self.stream).poll_write_vectored(cx, bufs))?;
        self.watchdog.progress.fetch_add(written as u64, Relaxed);
        Poll::Ready(Ok(written))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
