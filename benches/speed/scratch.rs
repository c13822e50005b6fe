//! A folder in which shell commands are measured.

use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fmt, fs};

use tempfile::TempDir;

pub struct Scratch(TempDir);

pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// Of the largest process.
    megabytes: f64,
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

impl Cost {
    pub fn median(costs: &[Self]) -> Self {
        Self {
            seconds: median(costs.iter().map(|cost| cost.seconds)),
            cpu_seconds: median(costs.iter().map(|cost| cost.cpu_seconds)),
            megabytes: median(costs.iter().map(|cost| cost.megabytes)),
        }
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:.2} s | {:.0} MB", self.seconds, self.megabytes)
    }
}

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn measure(&self, script: &str) -> Cost {
        let mut command = Command::new("time");
        command.args(["-f", "%M %U %S", "-o", "peak", "sh", "-ec", script]);
        command
            .current_dir(&self.0)
            .env("TFSAFE", env!("CARGO_BIN_EXE_tfsafe"));
        let start = Instant::now();
        let status = command.stdin(Stdio::null()).stdout(Stdio::null()).status();
        let seconds = start.elapsed().as_secs_f64();
        assert!(
            status.expect("GNU time is needed").success(),
            "`{script}` failed"
        );
        let peak = fs::read_to_string(self.0.path().join("peak")).unwrap();
        let figure = |at: usize| {
            peak.split_whitespace()
                .nth(at)
                .unwrap()
                .parse::<f64>()
                .unwrap()
        };
        Cost {
            seconds,
            cpu_seconds: figure(1) + figure(2),
            megabytes: figure(0) * 1024.0 / 1e6,
        }
    }
}
