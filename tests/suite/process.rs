//! The program among others: pipes, signals and terminals.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{self, OpenptFlags};

use crate::support::{Folder, Outcome};

/// Logs once, and then never ends.
const ENDLESS: &str = r#"
param chatty = false;
tally lap: int;
agent Clock {
  var n = 0;
  on start { log "started"; }
  every 1s { n += 1; record lap = n; if chatty { log "tick"; } }
}
spawn clock = Clock {};
report ticks = clock.n;
"#;

const PATIENCE: Duration = Duration::from_secs(30);

/// A child that does not outlive its test.
struct Running(Child);

impl Running {
    fn piped(mut command: Command) -> Running {
        Running(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    /// Reads up to the end of a line, and no further.
    fn line(&mut self) -> String {
        let mut line = String::new();
        BufReader::with_capacity(1, self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        line
    }

    fn interrupt(&self) {
        kill_process(Pid::from_child(&self.0), Signal::INT).unwrap();
    }

    /// What is left to print must fit in the pipes.
    fn outcome(mut self) -> Outcome {
        wait_for("the program to end", || self.0.try_wait().unwrap().is_some());
        fn rest(pipe: Option<impl Read>) -> String {
            pipe.map(|pipe| io::read_to_string(pipe).unwrap()).unwrap_or_default()
        }
        let status = self.0.wait().unwrap().code();
        Outcome { status, stdout: rest(self.0.stdout.take()), stderr: rest(self.0.stderr.take()) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn wait_for(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let folder = Folder::with_model(ENDLESS);
    let calls = [
        "run m.tenet --set chatty=true",
        "run m.tenet",
        "query m.tenet 'N = clock.n' --watch",
        "query m.tenet 'X in 0..100000' --at 0s",
        "query m.tenet 'X in 0..100000' --at 0s --format csv",
        "query m.tenet 'X in 0..100000' --at 0s --format json",
    ];
    for call in calls {
        let mut running = Running::piped(folder.command(call));
        assert_ne!(running.line(), "");
        drop(running.0.stdout.take());
        assert_eq!(running.outcome().exits(0).stderr, "", "{call}");
    }
}

#[test]
fn a_closed_stderr_changes_no_status() {
    let folder = Folder::with_model(ENDLESS);
    for (call, status) in [("run m.tenet --until 2s -v", 0), ("run absent.tenet", 2)] {
        let (_, writer) = io::pipe().unwrap();
        Outcome::of(folder.command(call).stderr(writer)).exits(status);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let (folder, full) = (Folder::with_model(ENDLESS), File::create("/dev/full").unwrap());
    Outcome::of(folder.command("run m.tenet --until 2s").stdout(full)).exits(1).says("no space left");
}

#[test]
fn ctrl_c_prints_the_results_so_far() {
    let folder = Folder::with_model(ENDLESS);
    let mut running = Running::piped(folder.command("run m.tenet --trace t.jsonl"));
    assert_eq!(running.line(), "0s clock: started\n");
    running.interrupt();
    let outcome = running.outcome().exits(130);
    let ticks: u64 = outcome.stdout.strip_prefix("ticks = ").unwrap().trim().parse().unwrap();
    outcome.says(&format!("interrupted at {ticks}s: {ticks} event")).says("lap");
    assert!(folder.read("t.jsonl").ends_with("\"reason\":\"interrupted\"}\n"));
}

#[test]
fn ctrl_c_saves_a_checkpoint_that_goes_on_as_if_unbroken() {
    let folder = Folder::with_model(ENDLESS);
    let mut running = Running::piped(folder.command("run m.tenet --save c"));
    assert_eq!(running.line(), "0s clock: started\n");
    running.interrupt();
    let outcome = running.outcome().exits(130).says("saved the run at");
    let end = outcome.stdout.strip_prefix("ticks = ").unwrap().trim().parse::<u64>().unwrap() + 10;
    let unbroken = folder.call(&format!("run m.tenet --until {end}s --json")).exits(0);
    folder.call(&format!("run c --until {end}s --json")).exits(0).prints(&unbroken.stdout);
}

#[test]
fn ctrl_c_leaves_json_whole() {
    let folder = Folder::with_model(ENDLESS);
    let running = Running::piped(folder.command("run m.tenet --json --trace t.jsonl"));
    wait_for("the run to start", || {
        folder.path("t.jsonl").exists() && folder.read("t.jsonl").contains("started")
    });
    running.interrupt();
    let results = running.outcome().exits(130).says("interrupted at").json();
    assert_eq!(results["reports"]["ticks"], results["time"]);
}

#[test]
fn a_second_ctrl_c_ends_a_step_that_goes_on_and_on() {
    // The log is too long for the buffer, so it shows before the loop in the same round has ended.
    let folder = Folder::with_model(
        r#"agent Herald { on start { log "go\n{[0; 22000]}"; } }
        agent Spinner { var n = 0; on start { while true { n += 1; } } }
        spawn herald = Herald {}; spawn spinner = Spinner {};"#,
    );
    let mut running = Running::piped(folder.command("run m.tenet"));
    assert_eq!(running.line(), "0s herald: go\n");
    wait_for("the program to end", || {
        running.interrupt();
        sleep(Duration::from_millis(50));
        running.0.try_wait().unwrap().is_some()
    });
    let outcome = running.outcome().exits(130);
    assert_eq!(outcome.stderr, "");
}

/// Starts a command with stdout and stderr on a new terminal, and returns the screen's side of that.
fn on_terminal(mut command: Command) -> (Running, File) {
    let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
    let path = pty::ptsname(&screen, Vec::new()).unwrap();
    let terminal = File::options().write(true).open(path.to_str().unwrap()).unwrap();
    command.env("TERM", "xterm").stdout(terminal.try_clone().unwrap()).stderr(terminal);
    (Running(command.spawn().unwrap()), screen.into())
}

/// Reads until `text` has been shown.
fn read_until(screen: &mut File, text: &str) -> String {
    let (mut shown, mut buffer) = (String::new(), [0; 4096]);
    while !shown.contains(text) {
        let count = screen.read(&mut buffer).unwrap_or(0);
        assert!(count > 0, "no {text:?} in {shown:?}");
        shown += &String::from_utf8_lossy(&buffer[..count]);
    }
    shown
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let folder = Folder::with_model("const a = b;\nconst last = z;");
    let is_coloured = |no_color| {
        let mut command = folder.command("check m.tenet");
        command.env("NO_COLOR", no_color);
        let (_running, mut screen) = on_terminal(command);
        read_until(&mut screen, "last").contains('\x1b')
    };
    assert!(is_coloured("") && !is_coloured("1"));
    assert!(!folder.call("check m.tenet").exits(2).stderr.contains('\x1b'));
}

#[test]
fn a_long_run_shows_its_progress_on_a_terminal_only() {
    let folder = Folder::with_model(ENDLESS);
    let mut piped = Running::piped(folder.command("run m.tenet --until 10000d"));
    piped.line();
    let (running, mut screen) = on_terminal(folder.command("run m.tenet --until 10000d"));
    read_until(&mut screen, "s of 864000000s, ");
    running.interrupt();
    read_until(&mut screen, "interrupted at");
    piped.interrupt();
    assert!(!piped.outcome().exits(130).stderr.contains('%'));
}
