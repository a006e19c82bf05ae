//! Checkpoints on the command line, and their files.

use std::fs;
use std::path::Path;

use tenet::checkpoint::{Checkpoint, encode};

use crate::cases::ROOT;
use crate::support::{Folder, call};

const MODEL: &str = r#"
import "parts/counter.tenet";
param step = 1;
until 6s;
tally size: float;
spawn c = Counter {};
report total = c.total;
"#;

const COUNTER: &str = r#"
fact bonus(at: int, n: int);
load bonus from "bonus.csv";
agent Counter {
  var total = 0;
  every 1s {
    total += step + sum(N where bonus(round(seconds(now)), N));
    believe bonus(0, total);
    record size = uniform(0.0, 1.0);
    log "{total}";
  }
}
"#;

const FLAGS: &str = "--set step=2 --seed 5 --warmup 2s";

/// With a checkpoint `c`, of 3s.
fn saved() -> Folder {
    let folder = Folder::with_model(MODEL)
        .with("parts/counter.tenet", COUNTER)
        .with("parts/bonus.csv", "at,n\n5,100\n");
    folder.call(&format!("run m.tenet {FLAGS} --until 3s --save c")).exits(0).says("saved the run at 3s");
    folder
}

fn without_the_model(folder: Folder) -> Folder {
    fs::remove_file(folder.path("m.tenet")).unwrap();
    fs::remove_dir_all(folder.path("parts")).unwrap();
    folder
}

#[test]
fn a_resumed_run_ends_as_an_unbroken_one_with_the_model_gone() {
    let folder = saved();
    let unbroken = folder.call(&format!("run m.tenet {FLAGS} --json")).exits(0);
    let folder = without_the_model(folder);
    folder.call("run c").exits(0).prints("4s c: 8\n5s c: 110\n6s c: 112\ntotal = 112\n");
    folder.call("run c --until 5s --save c").exits(0);
    folder.call("run c --json").exits(0).prints(&unbroken.stdout);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn every_question_gets_the_answer_that_the_model_gives() {
    let folder = saved();
    let questions = [
        ("query", "'T = c.total'"),
        ("query", "'T = c.total' --at 3s"),
        ("query", "'T = c.total' --at 2s"),
        ("query", "'T = c.total' --watch"),
        ("why", "'bonus(0, 4)' --agent c --at 3s"),
        ("beliefs", "--at 4s"),
        ("beliefs", "--history"),
        ("run", "--until 1s"),
    ];
    let answers =
        questions.map(|(command, rest)| folder.call(&format!("{command} m.tenet {rest} {FLAGS}")).exits(0));
    let folder = without_the_model(folder);
    for ((command, rest), answer) in questions.into_iter().zip(answers) {
        folder.call(&format!("{command} c {rest}")).exits(0).prints(&answer.stdout);
    }
    folder.call("query c true --at 2s").says("the checkpoint is of 3s, so its model is run again from 0s");
    folder.call("check c").exits(0).says("c: ok");
}

#[test]
fn flags_cannot_make_another_run_of_it() {
    let folder = saved();
    folder
        .call("run c --seed 6")
        .exits(2)
        .says("`--seed` cannot change a checkpoint, whose run began with seed 5");
    folder.call("run c --set step=3").exits(2).says("began with step=2");
    folder.call("run c --warmup 1s").exits(2).says("began with a warm-up of 2s");
    folder.call(&format!("run c {FLAGS}")).exits(0);
}

#[test]
fn helper_rules_can_be_added_but_agents_cannot_be_changed() {
    let folder = without_the_model(saved())
        .with(
            "h.tenet",
            "fact least(n: int); load least from \"l.csv\"; big(N) :- bonus(_, N), least(L), N >= L.",
        )
        .with("l.csv", "n\n6\n")
        .with("more.tenet", "extend Counter { every 1s { total += 1; } }");
    let question = "'c believes big(N)' --at 3s --format csv";
    folder.call(&format!("query c {question} --with h.tenet")).exits(0).prints("N\n6\n100\n");
    folder.call("run c --with more.tenet").exits(2).says("would change the agents");
    folder.call("run c --with h.tenet --until 3s --save d").exits(0);
    folder.call(&format!("query d {question} --with h.tenet")).exits(0).prints("N\n6\n100\n");
    let folder = folder.with("h.tenet", "big(1).");
    folder.call(&format!("query d {question}")).exits(0).prints("N\n6\n100\n");
    folder.call("run d --with h.tenet").exits(2).says("`h.tenet` has changed since the checkpoint");
}

#[test]
fn a_bad_destination_is_refused_before_the_run() {
    let folder = saved();
    let calls = [
        ("m.tenet --save m.tenet", "would overwrite `m.tenet`"),
        ("m.tenet --save parts/../parts/bonus.csv", "would overwrite `parts/bonus.csv`"),
        ("c --save parts/bonus.csv", "would overwrite `parts/bonus.csv`"),
        ("c --trace c", "would overwrite `c`"),
        ("m.tenet --save c --trace ./c", "both name `c`"),
        ("m.tenet --save nowhere/c", "its folder does not exist"),
        ("m.tenet --save parts", "it is a directory"),
    ];
    for (words, cause) in calls {
        folder.call(&format!("run {words}")).exits(2).prints("").says(cause);
    }
    assert_eq!(
        (folder.read("m.tenet"), folder.read("parts/bonus.csv")),
        (MODEL.into(), "at,n\n5,100\n".into())
    );
    folder.call("check c").exits(0);
}

#[test]
fn a_run_that_fails_leaves_the_old_checkpoint() {
    let folder = saved().with("f.tenet", "world { every 2s { fail \"broken\"; } }");
    let old = fs::read(folder.path("c")).unwrap();
    folder.call("run f.tenet --save c").exits(1).says("broken").says("`c` is not written");
    assert_eq!(fs::read(folder.path("c")).unwrap(), old);
}

#[test]
fn a_damaged_file_gets_a_clear_error() {
    let folder = saved();
    let good = fs::read(folder.path("c")).unwrap();
    let changed = |place: usize, byte: u8| [&good[..place], &[byte], &good[place + 1..]].concat();
    let Checkpoint { recipe, mut image } = Checkpoint::decode(&good).unwrap();
    image.agents.pop();
    let huge = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
    let sealed = [&good[..19], &8_u64.to_le_bytes(), &xxhash_rust::xxh3::xxh3_64(&huge).to_le_bytes(), &huge];
    let files = [
        (good[..9].to_vec(), "is damaged: it is cut short"),
        (good[..25].to_vec(), "is damaged: it is cut short"),
        (good[..good.len() - 3].to_vec(), "cut short, by 3 bytes"),
        ([&good[..], b"\n"].concat(), "goes on past its end"),
        (changed(200, !good[200]), "its checksum is wrong"),
        (changed(2, b'N'), "its first line is wrong"),
        (changed(17, b'2'), "has format version 2"),
        ([&good[..18], b"\r", &good[18..]].concat(), "copied as text"),
        (sealed.concat(), "its contents are not of format version 1"),
        (encode(&recipe, &image), "the world is missing"),
        (b"\x89PNG\r\n".to_vec(), "`bad` is not UTF-8 text"),
    ];
    for (bytes, cause) in files {
        fs::write(folder.path("bad"), bytes).unwrap();
        folder.call("run bad").exits(2).prints("").says(cause);
    }
}

#[test]
fn common_knowledge_is_stored_once() {
    let rows: String = (0..5000).map(|n| format!("{n}\n")).collect();
    let model = "fact p(n: int); load p from \"p.csv\"; agent A { on start { forget p(7); believe p(-1); } } \
                 spawn a[200] = A {};";
    let folder = Folder::with_model(model).with("p.csv", format!("n\n{rows}"));
    folder.call("run m.tenet --save c").exits(0);
    assert!(fs::metadata(folder.path("c")).unwrap().len() < rows.len() as u64 + 200 * 80);
    folder.call("query c 'not p(7), p(-1), count(p(_)) == 5000' --agent a[199]").exits(0).prints("true\n");
}

/// Never write this file anew: it stands for those that users have kept.
#[test]
fn a_file_of_version_1_opens_whole() {
    let fixture = |name: &str| format!("tests/fixtures/checkpoint/{name}");
    let expected = fs::read_to_string(Path::new(ROOT).join(fixture("version-1.out"))).unwrap();
    let resumed = call(&format!("run {}", fixture("version-1.checkpoint"))).exits(0).prints(&expected);
    resumed.says("sent to dead agents").says("Noise sent to Post");

    // An earlier time, and then the end, come of running the saved model from its start.
    let mut run =
        tenet::open(&format!("{ROOT}/{}", fixture("version-1.checkpoint")), &Default::default()).unwrap();
    assert!(run.simulation.is_mid_instant());
    let mut unbroken = run.clone();
    unbroken.restart().unwrap();
    let (rest, all) = (run.advance(None).unwrap(), unbroken.advance(None).unwrap());
    assert!(all.len() > rest.len() && all.ends_with(&rest));
    assert_eq!(run.simulation.digest(), unbroken.simulation.digest());
    assert_eq!(run.simulation.summary(), unbroken.simulation.summary());
}
