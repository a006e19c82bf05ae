//! Running the program on files of a test's own.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// The program, in the project's root folder, with no input and no word from the environment about colour.
pub fn tenet() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tenet"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).stdin(Stdio::null());
    command.env_remove("CLICOLOR_FORCE").env_remove("CLICOLOR").env_remove("NO_COLOR");
    command
}

/// Runs a call such as `query m.tenet 'p(X)'` in the project's root folder.
pub fn call(words: &str) -> Outcome {
    Outcome::of(tenet().args(split(words)))
}

pub fn split(words: &str) -> Vec<String> {
    shlex::split(words).unwrap_or_else(|| panic!("unbalanced quotes in {words}"))
}

/// A temporary folder that calls run in.
pub struct Folder(TempDir);

impl Folder {
    /// With one file, `m.tenet`.
    pub fn with_model(text: &str) -> Folder {
        Folder(TempDir::new().unwrap()).with("m.tenet", text)
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Folder {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = tenet();
        command.current_dir(self.0.path()).args(split(words));
        command
    }

    pub fn call(&self, words: &str) -> Outcome {
        Outcome::of(&mut self.command(words))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    /// `None` if a signal ended the program.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Outcome {
        assert_eq!(self.status, Some(status), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// All of stdout.
    #[track_caller]
    pub fn prints(self, stdout: &str) -> Outcome {
        assert_eq!(self.stdout, stdout, "stderr:\n{}", self.stderr);
        self
    }

    /// A part of stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Outcome {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Outcome {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}
