//! One rule bounds every wait on a connection: it must complete a request head, or take a kibibyte
//! of a response, within the timeout. That covers a slow head, idleness on either protocol, and a
//! client that stops reading, and it costs a request no timer.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    task::{Context, Poll},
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

    fn saw_written(&self, bytes: usize) -> usize {
        self.progress.fetch_add(bytes as u64, Relaxed);
        bytes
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
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream)
            .poll_write(cx, buf)
            .map_ok(|written| self.watchdog.saw_written(written))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        match bufs {
            // `send` takes a shorter way through the kernel than `writev`.
            [only] => self.poll_write(cx, only),
            _ => Pin::new(&mut self.stream)
                .poll_write_vectored(cx, bufs)
                .map_ok(|written| self.watchdog.saw_written(written)),
        }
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
