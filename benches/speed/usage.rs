//! What a process uses, as Linux tells it.

use std::fs;

use anyhow::Context;

pub fn memory_mib(pid: i32) -> anyhow::Result<f64> {
    mib(&format!("/proc/{pid}/status"), "VmRSS")
}

pub fn peak_memory_mib(pid: i32) -> anyhow::Result<f64> {
    mib(&format!("/proc/{pid}/status"), "VmHWM")
}

pub fn sockets(pid: i32) -> anyhow::Result<usize> {
    let files = fs::read_dir(format!("/proc/{pid}/fd"))?.flatten().flat_map(|file| fs::read_link(file.path()));
    Ok(files.filter(|target| target.to_string_lossy().starts_with("socket:")).count())
}

/// Counts the process alone.
pub fn cpu_seconds(pid: i32) -> anyhow::Result<f64> {
    Ok(Stat::of(pid).context("the process has ended")?.own)
}

/// Counts the process and its children, living or ended.
pub fn family_cpu_seconds(pid: i32) -> anyhow::Result<f64> {
    let pids = fs::read_dir("/proc")?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let family = pids.filter_map(|other| Stat::of(other).filter(|stat| other == pid || stat.parent == pid));
    Ok(family.map(|stat| stat.own + stat.of_ended_children).sum())
}

pub fn machine() -> anyhow::Result<String> {
    let cores = std::thread::available_parallelism()?;
    let model = field("/proc/cpuinfo", "model name").unwrap_or_else(|_| std::env::consts::ARCH.to_owned());
    Ok(format!("{cores} cores ({model}), {:.0} GiB", mib("/proc/meminfo", "MemTotal")? / 1024.0))
}

struct Stat {
    parent: i32,
    own: f64,
    of_ended_children: f64,
}

impl Stat {
    fn of(pid: i32) -> Option<Self> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let after_name: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
        // The fields are numbered as in proc_pid_stat(5).
        let field = |number: usize| after_name.get(number - 3)?.parse::<f64>().ok();
        let ticks = rustix::param::clock_ticks_per_second() as f64;
        Some(Self {
            parent: field(4)? as i32,
            own: (field(14)? + field(15)?) / ticks,
            of_ended_children: (field(16)? + field(17)?) / ticks,
        })
    }
}

fn mib(path: &str, name: &str) -> anyhow::Result<f64> {
    Ok(field(path, name)?.trim_end_matches(" kB").parse::<f64>()? / 1024.0)
}

fn field(path: &str, name: &str) -> anyhow::Result<String> {
    let text = fs::read_to_string(path)?;
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.split_once(':'));
    Ok(value.with_context(|| format!("{path} has no {name}"))?.1.trim().to_owned())
}
