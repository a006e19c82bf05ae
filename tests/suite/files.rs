//! Finding and reading a model, and `tenet check`.

use crate::support::{Folder, call};

const HELLO: &str = "agent A {\n  on start { log \"hi\"; } // greets\n}\nspawn a = A {};\n";

#[test]
fn a_sound_model_passes_the_check_and_is_not_run() {
    Folder::with_model(HELLO).call("check m.tenet").exits(0).prints("").says("m.tenet: ok");
}

#[test]
fn check_shows_every_error_with_its_excerpt() {
    let folder = Folder::with_model("const range = 1;\nconst a = rnage;\nconst b = 1 + true;\n");
    let outcome = folder.call("check m.tenet").exits(2).prints("");
    outcome.says("m.tenet:2:11").says("did you mean `range`?").says("const b = 1 + true;");
}

#[test]
fn warnings_are_shown_and_stop_nothing() {
    let folder = Folder::with_model("p(1, 2).\nq(X) :- p(X, Y).\n");
    folder.call("check m.tenet").exits(0).says("warning").says("ok, with 1 warning");
    folder.call("query m.tenet 'q(1)'").exits(0).prints("true\n").says("warning");
}

#[test]
fn check_evaluates_constants_sizes_and_initial_values() {
    let folder = Folder::with_model(
        "param n = 2;\nparam m = 1;\nconst share = 10 / n;\nagent A { const x: int; }\nspawn a[n] = A { x: share / m };",
    );
    folder.call("check m.tenet").exits(0);
    folder.call("check m.tenet --set n=0").exits(2).says("m.tenet:3:");
    folder.call("check m.tenet --set n=-1").exits(2).says("negative");
    folder.call("check m.tenet --set m=0").exits(2).says("m.tenet:5:");
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    Folder::with_model(&windows(HELLO)).call("run m.tenet").exits(0).prints("0s a: hi\n");
    let wrong = "const a = b;\nconst c = d;\n";
    let [unix, windows] = [wrong, &windows(wrong)].map(|text| Folder::with_model(text).call("check m.tenet"));
    assert_eq!(windows.exits(2), unix);
}

#[test]
fn imports_are_relative_to_their_file_and_read_once() {
    let folder =
        Folder::with_model("import \"lib/a.tenet\";\nimport \"./lib/../lib/b.tenet\";\nreport sum = a + b;")
            .with("lib/a.tenet", "import \"b.tenet\";\nimport \"../m.tenet\";\nconst a = 1;")
            .with("lib/b.tenet", "const b = 2;");
    folder.call("run m.tenet").exits(0).prints("sum = 3\n");
    folder.call("run lib/../m.tenet --with lib/b.tenet").exits(0).prints("sum = 3\n");
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let folder =
        Folder::with_model("import \"lib/gone.tenet\";").with("lib/latin.tenet", b"p(1).\n// caf\xe9\n");
    folder.call("run absent.tenet").exits(2).says("there is no file `absent.tenet`");
    folder.call("run m").exits(2).says("did you mean `m.tenet`?");
    folder.call("run lib/latni.tenet").exits(2).says("did you mean `lib/latin.tenet`?");
    folder.call("run m.tenet").exits(2).says("there is no file `lib/gone.tenet`").says("m.tenet:1:8");
    folder.call("run lib").exits(2).says("`lib` is a directory");
    folder.call("run lib/latin.tenet").exits(2).says("`lib/latin.tenet` is not UTF-8 text, from line 2");
    Folder::with_model(HELLO).call("run m.tenet --with more.tenet").exits(2).says("`more.tenet`");
}

#[test]
fn an_unknown_part_of_the_built_in_library_is_refused() {
    let folder = Folder::with_model("import \"std/nothing\";");
    folder.call("check m.tenet").exits(2).says("`std/nothing` in the built-in library");
}

#[test]
fn help_has_examples_and_a_wrong_call_exits_with_2() {
    for (words, example) in
        [("", "tenet run "), ("check", "tenet check "), ("run", "--until 30s"), ("query", "--at 3s")]
    {
        let help = call(&format!("{words} --help")).exits(0).stdout;
        assert!(
            help.split_once("Examples:").is_some_and(|(_, examples)| examples.contains(example)),
            "{help}"
        );
    }
    call("").exits(2).says("Usage:");
    call("run").exits(2).says("<MODEL>");
    call("run m.tenet --untill 1s").exits(2).says("--until");
}
