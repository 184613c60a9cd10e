//! Refuses a catalogue that cannot fit in memory, since the kernel would end it without a word.

use std::fs;

use rustix::process::{Resource, getrlimit};

use super::ScanError;
use crate::model::limits::Size;

/// Where a container sees its own limit, in each version of cgroups.
const CGROUP_LIMITS: [&str; 2] =
    ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];

pub fn check_room_for(source_bytes: u64) -> Result<(), ScanError> {
    let of_container =
        CGROUP_LIMITS.iter().filter_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok());
    let of_process = [Resource::Data, Resource::As]
        .into_iter()
        .filter_map(|resource| getrlimit(resource).current);
    // The files, and their archives beside them.
    let needed = source_bytes + source_bytes / 2;
    match of_container.chain(of_process).min() {
        Some(limit) if needed > limit => {
            Err(ScanError::OutOfMemory { needed: Size(needed), limit: Size(limit) })
        }
        _ => Ok(()),
    }
}
