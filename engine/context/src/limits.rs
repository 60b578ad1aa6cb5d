//! What the system lets this process use. Containers, batch schedulers and JupyterHub set limits.

use std::num::NonZeroUsize;

use rustix::process::{Resource, getrlimit};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// It matches the limits on the depth of calls and expressions, and costs only address space until it
/// is used.
pub const FULL_STACK_BYTES: usize = 256 << 20;

/// Assumed where the system does not tell.
const MODEST_MEMORY: u64 = 4 << 30;

/// The lesser of `ulimit -v` and `ulimit -d`. Both count what is reserved, and not what is used.
pub fn address_space() -> Option<usize> {
    let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    limits.into_iter().flatten().min()?.try_into().ok()
}

/// The stack of any thread that runs scripts.
pub fn stack_bytes() -> usize {
    address_space().map_or(FULL_STACK_BYTES, |all| FULL_STACK_BYTES.min(all / 16))
}

/// One for each core, as long as their stacks fit in a quarter of the address space.
pub fn usable_threads() -> NonZeroUsize {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let stacks = address_space().map_or(cores, |all| all / 4 / stack_bytes().max(1));
    NonZeroUsize::new(cores.min(stacks)).unwrap_or(NonZeroUsize::MIN)
}

/// Stacks, code, mapped files and the allocator's slack get the other half of the address space.
pub fn usable_memory() -> u64 {
    let heap = address_space().map_or(u64::MAX, |all| all as u64 / 2);
    physical_memory().unwrap_or(MODEST_MEMORY).min(heap)
}

/// That of the machine, or of the tightest cgroup around this process.
fn physical_memory() -> Option<u64> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    let only_own = ProcessesToUpdate::Some(&[own]);
    system.refresh_processes_specifics(only_own, false, ProcessRefreshKind::nothing());
    let cgroups = [system.cgroup_limits(), system.process(own).and_then(|p| p.cgroup_limits())];
    cgroups
        .into_iter()
        .flatten()
        .map(|limits| limits.total_memory)
        .chain([system.total_memory()])
        .min()
}
