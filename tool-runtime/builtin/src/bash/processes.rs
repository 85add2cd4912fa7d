//! Ends a shell together with all that it started.

use std::collections::HashSet;
use std::sync::Mutex;

use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};

use crate::lock;

/// The variable by which a process that left the shell's session is still known as the shell's.
pub(super) const TAG: &str = "TOOL_RUNTIME_SHELL";
/// A process may fork between being found and being ended.
const ROUNDS: usize = 20;

/// A shell that leads its own session, and its descendants.
pub(super) struct Processes(Mutex<Option<Family>>);

struct Family {
    leader: Pid,
    /// `NAME=value`, as it stands in an environment.
    tag: String,
    /// In clock ticks since boot. Nothing older can be the shell's.
    started: u64,
}

impl Processes {
    pub(super) fn new(leader: Pid, tag: &str) -> Self {
        // A `/proc` that is another namespace's has other ids, and then nothing in it may count.
        let seen = Process::read(leader).filter(|seen| seen.parent == Some(getpid()));
        let started = seen.map_or(u64::MAX, |seen| seen.started);
        Self(Mutex::new(Some(Family { leader, tag: format!("{TAG}={tag}"), started })))
    }

    pub(super) fn have_ended(&self) -> bool {
        lock(&self.0).is_none()
    }

    /// Acts only once, because process ids are reused afterwards.
    pub(super) fn end(&self) {
        let mut family = lock(&self.0);
        let Some(family) = family.take() else { return };
        // Look first: once a parent is gone, its children can no longer be traced to it.
        let mut found = family.members();
        _ = kill_process_group(family.leader, Signal::KILL);
        let mut ended = HashSet::new();
        for _ in 0..ROUNDS {
            found.retain(|&member| ended.insert(member));
            if found.is_empty() {
                break;
            }
            found.iter().for_each(|&member| _ = kill_process(member, Signal::KILL));
            found = family.members();
        }
    }
}

impl Family {
    /// Empty where there is no `/proc`, which leaves only the process group to end.
    fn members(&self) -> HashSet<Pid> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let ids = entries.filter_map(|entry| pid(entry.file_name().to_str()?));
        let recent = ids.filter_map(Process::read).filter(|one| one.started >= self.started);
        let (known, mut others): (Vec<_>, Vec<_>) =
            recent.partition(|one| one.session == Some(self.leader) || one.has(&self.tag));
        let mut members: HashSet<_> = known.iter().map(|one| one.id).collect();
        loop {
            let is_child = |one: &mut Process| one.parent.is_some_and(|id| members.contains(&id));
            let children: Vec<_> = others.extract_if(.., is_child).map(|one| one.id).collect();
            if children.is_empty() {
                return members;
            }
            members.extend(children);
        }
    }
}

struct Process {
    id: Pid,
    parent: Option<Pid>,
    session: Option<Pid>,
    started: u64,
}

impl Process {
    fn read(id: Pid) -> Option<Self> {
        let stat = std::fs::read(format!("/proc/{id}/stat")).ok()?;
        // See proc_pid_stat(5). The name before these fields may hold anything.
        let stat = String::from_utf8_lossy(&stat);
        let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let started = fields.get(19)?.parse().ok()?;
        Some(Self { id, parent: pid(fields[1]), session: pid(fields[3]), started })
    }

    fn has(&self, variable: &str) -> bool {
        let environment = std::fs::read(format!("/proc/{}/environ", self.id)).unwrap_or_default();
        environment.split(|&byte| byte == 0).any(|entry| entry == variable.as_bytes())
    }
}

fn pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok().filter(|&id| id > 0)?)
}
