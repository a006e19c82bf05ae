//! Tenet, as its users run it: built in release, and driven through its command line.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::workload::Setting;

const BENCH: &str = env!("CARGO_MANIFEST_DIR");

pub struct Tenet {
    executable: PathBuf,
}

impl Tenet {
    pub fn build() -> Result<Self> {
        Ok(Self { executable: build("--bin", "tenet")? })
    }

    /// One of the programs in the project's `benches/`, for what the command line cannot time.
    pub fn bench(name: &str) -> Result<Command> {
        Ok(Command::new(build("--bench", name)?))
    }

    pub fn repl(&self, model: &str) -> Command {
        self.command("repl", model)
    }

    pub fn run(&self, model: &str, settings: &[Setting]) -> Command {
        let mut command = self.command("run", model);
        command.arg("--json");
        for (name, value) in settings {
            command.arg("--set").arg(format!("{name}={value}"));
        }
        command
    }

    pub fn query(&self, model: &str, condition: &str) -> Command {
        let mut command = self.command("query", model);
        command.args([condition, "--format", "csv"]);
        command
    }

    fn command(&self, verb: &str, model: &str) -> Command {
        let mut command = Command::new(&self.executable);
        command.arg(verb).arg(Path::new(BENCH).join("models").join(model).with_extension("tenet"));
        command
    }
}

/// Builds a target of the project in release, and gives its executable.
fn build(kind: &str, name: &str) -> Result<PathBuf> {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--release", kind, name, "--message-format", "json-render-diagnostics"])
        .current_dir(Path::new(BENCH).join(".."))
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start cargo")?;
    ensure!(output.status.success(), "Tenet did not build");
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .filter_map(|message| message.ok().filter(|message| message["target"]["name"] == name))
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo named no executable")
}

/// The number at a JSON pointer in what `tenet run --json` printed.
pub fn number(output: &Value, pointer: &str) -> Result<f64> {
    output
        .pointer(pointer)
        .and_then(Value::as_f64)
        .with_context(|| format!("no number at {pointer} in {output}"))
}
