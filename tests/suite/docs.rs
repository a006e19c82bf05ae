//! The fenced blocks in the README and the other pages.
//!
//! A `tenet` block is a whole model. It must pass `tenet check` in silence, and any calls in its comments are
//! checked as a case's are. A `console` block is a transcript from the project's root folder: under each
//! `$ tenet …` stands all its stdout, perhaps followed by all its stderr. A line `...` stands for any lines.

use std::fs;
use std::path::Path;

use crate::cases::{ROOT, check_model};
use crate::support::{Folder, call};

/// How a transcript may start the program.
const PROMPTS: [&str; 2] = ["$ tenet ", "$ cargo run --release -- "];

#[test]
fn every_model_in_the_docs_is_sound() {
    check_blocks("tenet", |block| {
        let folder = Folder::with_model(&block.join("\n"));
        let checked = folder.call("check m.tenet");
        if checked.status != Some(0) || checked.stderr.lines().any(|line| line.starts_with("warning")) {
            return vec![checked.stderr];
        }
        check_model(&folder.path("m.tenet")).1
    });
}

#[test]
fn every_transcript_in_the_docs_is_true() {
    check_blocks("console", |block| {
        let exchanges = block.chunk_by(|_, next| !next.starts_with("$ "));
        exchanges.filter_map(|lines| check_exchange(lines[0], &lines[1..]).err()).collect()
    });
}

#[test]
fn dots_skip_lines_and_nothing_else_does() {
    let fits = |shown: &str| matches(&shown.split(' ').collect::<Vec<_>>(), &["a", "b", "a", "c"]);
    for shown in ["a b a c", "...", "... a c", "a ... c", "a ... b ...", "... b ... c ..."] {
        assert!(fits(shown), "{shown}");
    }
    for shown in ["a b a", "b ...", "... a", "a ... c ... b", "a b a c d"] {
        assert!(!fits(shown), "{shown}");
    }
}

/// Fails with every fault that `check` finds in the blocks of one language.
fn check_blocks(language: &str, check: impl Fn(&[&str]) -> Vec<String>) {
    let (mut count, mut faults) = (0, Vec::new());
    for page in pages() {
        let text = fs::read_to_string(Path::new(ROOT).join(&page)).unwrap();
        for (line, block) in blocks(&text, language) {
            count += 1;
            faults.extend(check(&block).into_iter().map(|fault| format!("{page}:{line}: {fault}")));
        }
    }
    assert!(count > 0, "no `{language}` blocks were found");
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

fn pages() -> Vec<String> {
    let mut pages = Vec::new();
    for folder in [".", "docs", "examples"] {
        let entries = fs::read_dir(Path::new(ROOT).join(folder)).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        pages.extend(names.filter(|name| name.ends_with(".md")).map(|name| format!("{folder}/{name}")));
    }
    pages.sort();
    pages
}

/// The lines of each block, with the number of its opening line.
fn blocks<'t>(page: &'t str, language: &str) -> Vec<(usize, Vec<&'t str>)> {
    let (mut lines, mut found) = ((1..).zip(page.lines()), Vec::new());
    while let Some((number, line)) = lines.next() {
        let Some((indent, marked)) = line.split_once("```").filter(|(indent, _)| indent.trim().is_empty())
        else {
            continue;
        };
        let inside = lines.by_ref().map(|(_, line)| line.strip_prefix(indent).unwrap_or(line).trim_end());
        let block = inside.take_while(|line| *line != "```").collect();
        if marked.trim() == language {
            found.push((number, block));
        }
    }
    found
}

fn check_exchange(command: &str, shown: &[&str]) -> Result<(), String> {
    let words = PROMPTS.iter().find_map(|prompt| command.strip_prefix(prompt));
    let outcome = call(words.ok_or_else(|| format!("`{command}` is no call of tenet; use an `sh` block"))?);
    let both = format!("{}{}", outcome.stdout, outcome.stderr);
    // Otherwise a call that fails with nothing on stdout would match a bare command or `...`.
    let fails_as_shown = outcome.status == Some(0) || shown.iter().any(|line| !matches!(*line, "" | "..."));
    let fits = |printed: &str| {
        let printed: Vec<_> = printed.lines().map(str::trim_end).collect();
        matches(without_blank_end(shown), without_blank_end(&printed))
    };
    if fails_as_shown && (fits(&outcome.stdout) || fits(&both)) {
        return Ok(());
    }
    Err(format!("{command}\nthe page shows:\n{}\nbut it prints:\n{both}", shown.join("\n")))
}

fn without_blank_end<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    &lines[..lines.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1)]
}

fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["...", rest @ ..] => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        [line, rest @ ..] => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}
