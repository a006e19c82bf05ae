//! `tenet repl`, command by command.

use std::fs::{self, File};
use std::path::Path;

use crate::cases::ROOT;
use crate::repl_support::Repl;
use crate::support::{Folder, Outcome, split, tenet};

const RADAR: &str = include_str!("../cases/core/radar.tenet");

const ROADS: &str = "
road(1, 2). road(2, 3).
reach(A, B) :- road(A, B).
reach(A, C) :- reach(A, B), road(B, C).
step(1).
";

const CLOCK: &str = r#"
agent Clock {
  var n = 0;
  every 1s { n += 1; log "tick {n}"; }
}
spawn clock = Clock {};
"#;

#[track_caller]
fn transcript(model: &str, text: &str) {
    let folder = Folder::with_model(model);
    Repl::start(folder.command("repl m.tenet")).follow(text);
}

fn script(model: &str, flags: &str, input: impl AsRef<[u8]>) -> Outcome {
    let folder = Folder::with_model(model).with("script", input);
    let input = File::open(folder.path("script")).unwrap();
    Outcome::of(folder.command(&format!("repl m.tenet {flags}")).stdin(input))
}

#[test]
fn the_transcripts_in_the_docs_are_true() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/repl.md")).unwrap();
    let blocks: Vec<_> = page.split("```repl\n$ tenet ").skip(1).collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let (call, text) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
        let mut command = tenet();
        command.args(split(call));
        Repl::start(command).follow(text);
    }
}

#[test]
fn a_script_has_no_prompt_goes_on_after_errors_and_fails_at_the_end() {
    let ticks = "1s clock: tick 1\nat 1s\n1\n";
    script(CLOCK, "", "\u{feff}# a comment\r\n\r\nrun 1s\r\nclock.n").exits(0).prints(ticks);
    script(CLOCK, "", "run 1s\nnonsense(\nclock.n\n").exits(1).prints(ticks).says("line 2 of the input");
    script(CLOCK, "", b"run 1s\n\xff\nclock.n\n").exits(1).prints(ticks).says("not UTF-8");
    script(CLOCK, "", "quit\nnonsense(\n").exits(0).prints("");
    script(CLOCK, "--at 1s --agent clock", "n").exits(0).prints("1s clock: tick 1\n1\n");
    script("p(", "", "help").exits(2).prints("");
}

#[test]
fn misuse_is_explained() {
    for (line, explanation) in [
        ("step 0", "`step [N]`"),
        ("run 5", "needs a unit"),
        ("goto", "`goto 12s`"),
        ("back -1s", "cannot be negative"),
        ("as radr", "did you mean `radar`"),
        ("agent", "no agent is named"),
        ("break enter Folow", "did you mean `Follow`"),
        ("delete 3", "no breakpoint 3"),
        ("compare", "no what-if"),
        ("return", "no what-if"),
        ("p(X) :- track(X, _).", "write it in the model's file"),
        ("after 1s { stop; }", "can only be written in the model"),
        ("as jet ask world { stop; }", "can only be written in the model"),
        ("spawn Radar {}", "never spawns a `Radar`"),
        ("run 1s\nrun 9223372036s", "past the end of time"),
    ] {
        script(RADAR, "", line).exits(1).says(explanation);
    }
}

#[test]
fn help_lists_the_commands() {
    let help = script(CLOCK, "", "help").exits(0).stdout;
    for word in
        ["as", "why", "beliefs", "step", "run", "back", "goto", "break", "compare", "return", "reload"]
    {
        assert!(help.contains(&format!("\n{word} ")), "{word}");
    }
}

#[test]
fn a_rule_file_can_be_asked_and_given_facts() {
    transcript(
        ROADS,
        "
> reach(1, X)
X
2
3
> step(1)
true
> count(reach(_, _))
3
> assert road(3, 4).
  0s world asserts road(3, 4)
a what-if begins at 0s
> for reach(1, X), X > 3 { assert step(X); }
  0s world asserts step(4)
> compare
5 differences at 0s
             original  what-if
road(3, 4)   false     true
reach(1, 4)  false     true
reach(2, 4)  false     true
reach(3, 4)  false     true
step(4)      false     true
> back
at 0s
> step(4)
false
> return
at 0s, in the original
> reach(3, 4)
false",
    );
}

#[test]
fn why_and_beliefs_answer_as_their_commands_do() {
    let folder = Folder::with_model(RADAR);
    let mut repl = Repl::start(folder.command("repl m.tenet"));
    repl.ask("goto 5s\nback 2s");
    for (line, call) in [
        ("as radar why threat(jet)", "why m.tenet 'threat(jet)' --agent radar"),
        ("why active(radar, Search)", "why m.tenet 'active(radar, Search)'"),
        ("beliefs radar", "beliefs m.tenet --agent radar"),
        ("beliefs --history", "beliefs m.tenet --history"),
    ] {
        let expected = folder.call(&format!("{call} --at 3s")).exits(0).stdout;
        assert!(expected.lines().count() > 1, "{expected}");
        assert_eq!(repl.ask(line), expected);
    }
}

#[test]
fn time_goes_both_ways_and_logs_are_printed_once() {
    transcript(
        CLOCK,
        "
> run 2500ms
1s clock: tick 1
2s clock: tick 2
at 2.5s
> back
at 2s
> back
at 1s
> step 2
  2s clock takes the timer of m.tenet:4
  3s clock takes the timer of m.tenet:4
3s clock: tick 3
at 3s
> back 1500ms
at 1.5s
> clock.n
1
> goto 4s
4s clock: tick 4
at 4s
> goto 2s
at 2s
> back 1h
at 0s
> back 9
at the start
> goto 4s
at 4s",
    );
}

#[test]
fn a_run_says_why_it_ends() {
    let model = "agent A { on start { after 1s { log \"once\"; } } } spawn a = A {};";
    transcript(model, "> run\n1s a: once\nat 1s: nothing is left to happen\n> run 2s\nat 3s");
    transcript(
        &model.replace("log \"once\"", "stop"),
        "
> run 5s
at 1s: the model has said `stop`
> log \"late\"
error: the model has said `stop`, so nothing more can happen; go `back` first...
> back
at 0s",
    );
}

#[test]
fn breakpoints_stop_at_phases_and_at_new_solutions() {
    transcript(
        RADAR,
        "
0s radar: searching
> break on Echo
breakpoint 1 (on Echo)
> as radar break threat(T)
breakpoint 2 (threat(T), as radar)
> break on cancel Rotate
breakpoint 3 (on cancel Rotate)
> as jet break exit Rotate.*
breakpoint 4 (exit Rotate.*, as jet)
> run
1s radar: bearing 90
breakpoint 1 (on Echo): radar receives Echo(jet, 35.0) from jet
at 1.5s
> delete 1
deleted 1 breakpoint
> run
2s radar: bearing 180
2.5s radar: bearing 180
2.5s radar: tracking
breakpoint 3 (on cancel Rotate): radar cancels Rotate
breakpoint 2 (threat(T), as radar): T = jet
at 2.5s
> delete 3
deleted 1 breakpoint
> break activate Search
breakpoint 5 (activate Search)
> run
3.5s radar: bearing 181
4.2s radar: bearing 181
6.7s radar: searching
breakpoint 5 (activate Search): radar activates Search
at 6.7s
> break
breakpoint 2 (threat(T), as radar)
breakpoint 4 (exit Rotate.*, as jet)
breakpoint 5 (activate Search)
> delete
deleted 3 breakpoints
> break radar.bearing > 200
breakpoint 6 (radar.bearing > 200)
> run
7.7s radar: bearing 271
breakpoint 6 (radar.bearing > 200): it holds
at 7.7s",
    );
}

#[test]
fn a_card_shows_behaviors_suspension_and_what_is_pending() {
    transcript(
        "event Job(n: int);
        fact hint(n: int);
        agent Worker {
          var name = \"w\";
          defer Job;
          on start { start Work(7); send Job(1) to self; tell hint(2) to self after 9s; after 1s { suspend Work; } }
          every 5s { }
          behavior Work(task: int) { var tries = 2; state Busy for 3s { } state Idle { on Job(_) { } } }
        }
        spawn worker = Worker {};",
        "
> agent worker
worker (Worker) at 0s
attributes
  name = \"w\"
behaviors
  Work(7) in Busy for 0s; tries = 2
deferred
  Job(1) from worker
pending
  1s: the after of m.tenet:6
  3s: Work(7).Busy is done
  5s: the every of m.tenet:7
  9s: tell hint(2) from worker
> as worker
> run 2s
at 2s
> agent
worker (Worker) at 2s
attributes
  name = \"w\"
behaviors
  Work(7) in Busy for 1s, suspended since 1s with 2s to go; tries = 2
deferred
  Job(1) from worker
pending
  5s: the every of m.tenet:7
  9s: tell hint(2) from worker
> agents
agent   type
worker  Worker
world   world",
    );
}

#[test]
fn the_world_and_other_agents_react_to_a_change() {
    transcript(
        r#"fact note(n: int);
        agent Mover { var x = 0; var unseen = 5; }
        agent Guard { when world close(M) { log "sees {M}"; } }
        world { close(M) :- M is Mover, M.x > 3. }
        spawn mover = Mover {};
        spawn guard = Guard {};"#,
        r#"
> run 2s
at 2s
> as mover x = 4;
  2s guard fires the when of m.tenet:3 for M = mover
2s guard: sees mover
a what-if begins at 2s
> log "{mover.unseen}"
2s world: 5
> as mover believe note(1) for 1s; for note(N) { x = N; }
  2s mover believes note(1) until 3s
> compare
2 differences at 2s
                        original  what-if
mover.x                 0         1
mover believes note(1)  false     true
> as mover x = 9; x = 1 / 0;
error: at 2s, in mover: division by zero...
> run 1s
at 3s
> as guard die
  3s guard dies
> compare
2 differences at 3s
         original  what-if
mover.x  0         1
guard    alive     -"#,
    );
}

#[test]
fn a_change_happens_at_the_time_shown_though_cancelled_timers_lay_later() {
    transcript(
        r#"agent A { initial behavior B { state S for 9s { } } on start { after 1s { cancel B; } } }
        spawn a = A {};"#,
        "> run\nat 1s: nothing is left to happen\n> log \"{now}\"\n1s world: 1s\na what-if begins at 1s",
    );
}

#[test]
fn a_what_if_is_replayed_and_a_new_change_replaces_its_future() {
    transcript(
        CLOCK,
        "
> goto 1500ms
1s clock: tick 1
at 1.5s
> as clock n = 10;
a what-if begins at 1.5s
> goto 0s
at 0s
> goto 2s
2s clock: tick 11
at 2s
> goto 1s
at 1s
> as clock n = 20;
> run 1s
2s clock: tick 21
at 2s
> return
at 1.5s, in the original
> run 1s
2s clock: tick 2
at 2.5s",
    );
}

#[test]
fn a_checkpoint_is_where_time_begins() {
    let folder = Folder::with_model(CLOCK);
    folder.call("run m.tenet --until 2s --save saved").exits(0);
    Repl::start(folder.command("repl saved")).follow(
        r#"
> run 1s
3s clock: tick 3
at 3s
> back 9
at 2s
> goto 1s
error: the checkpoint is of 2s, and holds nothing earlier...
> as clock log "{n}"
2s clock: 2
a what-if begins at 2s"#,
    );
}

#[test]
fn after_an_error_the_past_can_be_looked_at_and_changed() {
    let model = CLOCK.replace("log \"tick {n}\";", "log \"{6 / (3 - n)}\";");
    transcript(
        &model,
        "
> run
1s clock: 3
2s clock: 6
at 2s: an error stops the run from going on
error: at 3s, in clock: division by zero...
> clock.n
2
> back
at 1s
> as clock n = 3;
a what-if begins at 1s
> run 1s
2s clock: -6
at 2s",
    );
}

#[test]
fn an_edit_is_noticed_and_a_broken_one_changes_nothing() {
    let folder = Folder::with_model(CLOCK);
    let mut repl = Repl::start(folder.command("repl m.tenet --agent clock"));
    for line in ["goto 2s", "break n > 200", "n += 100;", "goto 3s"] {
        repl.ask(line);
    }
    let folder = folder.with("m.tenet", CLOCK.replace("n += 1", "n += 10"));
    assert_eq!(repl.ask("n"), "reloaded m.tenet\nat 3s\n130\n");

    let folder = folder.with("m.tenet", "agent {");
    let answer = repl.ask("n");
    assert!(answer.starts_with("not reloaded") && answer.ends_with("\n130\n"), "{answer}");
    assert_eq!(repl.ask("n"), "130\n");

    let _folder = folder.with("m.tenet", CLOCK.replace("n += 1", "n += 100"));
    repl.follow(
        "
reloaded m.tenet
at 3s
> return
at 2s, in the original
> reload
reloaded m.tenet
at 2s
> run
3s clock: tick 300
breakpoint 1 (n > 200, as clock): it holds
at 3s",
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_run_and_not_the_sitting() {
    use rustix::process::{Pid, Signal, kill_process};

    let folder = Folder::with_model(&CLOCK.replace("log \"tick {n}\";", "if n % 1000 == 0 { log \"on\"; }"));
    let mut repl = Repl::start(folder.command("repl m.tenet"));
    for _ in 0..2 {
        repl.send("run");
        repl.line();
        kill_process(Pid::from_child(&repl.child), Signal::INT).unwrap();
        assert!(repl.answer().ends_with(": interrupted\n"));
        assert_eq!(repl.ask("clock.n * 1s == now, now >= 1000s"), "true\n");
    }
}
