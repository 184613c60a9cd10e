//! Asks the operating system for file events below the roots.

use std::{path::Path, sync::Arc};

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::hints::Hints;
use crate::source::Progress;

/// Events go to `hints` for as long as the watcher is kept.
pub fn watch<'a>(
    roots: impl Iterator<Item = &'a Path>,
    hints: &Arc<Hints>,
    progress: &Progress,
) -> notify::Result<RecommendedWatcher> {
    // Not opens, or each scan would set off the next.
    let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
    let config = Config::default().with_event_kinds(kinds).with_follow_symlinks(false);
    let hints = Arc::clone(hints);
    let deliver = move |event: notify::Result<_>| {
        event.map_or_else(|_| hints.everything(), |event| hints.event(event))
    };
    let mut watcher = RecommendedWatcher::new(deliver, config)?;
    for root in roots {
        progress.waiting_for(root.into(), || watcher.watch(root, RecursiveMode::Recursive))?;
    }
    Ok(watcher)
}
