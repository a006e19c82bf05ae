//! Models whose comments say what the command line prints for them:
//!
//! ```text
//! //$ query 'p(X)' --at 3s    a call, without the model's path
//! //> text                    one line of stdout; together they are all of it
//! //~ text                    something that stdout or stderr contains, in any letter case
//! //! 2                       the exit status, if it is not 0
//! ```
//!
//! Without `//>` lines stdout must be empty, unless the call has a `//~` or a `//!`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Outcome, split, tenet};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn every_case_prints_what_it_says() {
    let calls = check_folder("tests/cases");
    assert!(calls >= 30, "only {calls} calls were found");
}

#[test]
fn every_example_prints_what_it_says() {
    assert!(check_folder("examples") > 0, "no calls were found");
}

#[derive(Default)]
struct Call {
    words: String,
    lines: Vec<String>,
    fragments: Vec<String>,
    status: i32,
}

/// Returns the number of calls.
fn check_folder(folder: &str) -> usize {
    let (mut count, mut faults) = (0, Vec::new());
    for (calls, failed) in models_in(Path::new(folder)).iter().map(|model| check_model(model)) {
        count += calls;
        faults.extend(failed);
    }
    assert!(faults.is_empty(), "{} of {count} calls failed\n\n{}", faults.len(), faults.join("\n\n"));
    count
}

/// Returns the number of calls, and a report on each that failed.
pub fn check_model(model: &Path) -> (usize, Vec<String>) {
    let calls = calls_in(&fs::read_to_string(Path::new(ROOT).join(model)).unwrap());
    let report =
        |call: &Call| Some(format!("{}: {}\n{}", model.display(), call.words, call.check(model).err()?));
    (calls.len(), calls.iter().filter_map(report).collect())
}

/// Paths are relative to the project's root.
pub fn models_in(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(Path::new(ROOT).join(path)) else {
        return Vec::from_iter(path.extension().is_some_and(|it| it == "tenet").then(|| path.into()));
    };
    let mut models: Vec<_> =
        entries.flat_map(|entry| models_in(&path.join(entry.unwrap().file_name()))).collect();
    models.sort();
    models
}

fn calls_in(model: &str) -> Vec<Call> {
    let mut calls: Vec<Call> = Vec::new();
    for line in model.trim_start_matches('\u{feff}').lines() {
        let Some((mark, rest)) = line.split_at_checked(3) else { continue };
        let text = rest.strip_prefix(' ').unwrap_or(rest).to_owned();
        match (mark, calls.last_mut()) {
            ("//$", _) => calls.push(Call { words: text, ..Call::default() }),
            ("//>", Some(call)) => call.lines.push(text),
            ("//~", Some(call)) => call.fragments.push(text),
            ("//!", Some(call)) => call.status = text.parse().unwrap(),
            ("//>" | "//~" | "//!", None) => panic!("`{line}` comes before any call"),
            _ => {}
        }
    }
    calls
}

impl Call {
    fn check(&self, model: &Path) -> Result<(), String> {
        let words = split(&self.words);
        let run =
            |extra: &[&str]| Outcome::of(tenet().arg(&words[0]).arg(model).args(&words[1..]).args(extra));
        let plain = run(&[]);
        self.compare(model, &plain).map_err(|fault| format!("{fault}\n{}{}", plain.stdout, plain.stderr))?;
        if matches!(words[0].as_str(), "run" | "query") {
            let undone = run(&["--check-undo"]);
            if undone != plain {
                return Err(format!(
                    "--check-undo changes the outcome to:\n{}{}",
                    undone.stdout, undone.stderr
                ));
            }
        }
        Ok(())
    }

    fn compare(&self, model: &Path, outcome: &Outcome) -> Result<(), String> {
        if outcome.status != Some(self.status) {
            return Err(format!("the status is {:?}, not {}, after:", outcome.status, self.status));
        }
        // The model's name, and expectations quoted in an excerpt, must not satisfy a fragment.
        let both = format!("{}{}", outcome.stdout, outcome.stderr).replace(model.to_str().unwrap(), "");
        let said =
            both.lines().filter(|line| !line.contains("//~")).collect::<Vec<_>>().join("\n").to_lowercase();
        if let Some(fragment) = self.fragments.iter().find(|it| !said.contains(&it.to_lowercase())) {
            return Err(format!("there is no {fragment:?} in:"));
        }
        let is_free = self.lines.is_empty() && (!self.fragments.is_empty() || self.status != 0);
        if !is_free && !outcome.stdout.lines().eq(&self.lines) {
            return Err(format!("wanted:\n{}\nbut got:", self.lines.join("\n")));
        }
        Ok(())
    }
}
