//! From a line to a command.

use tenet::{Error, Time, parse_time};

/// Each command's word, what follows it, and what it does.
pub const COMMANDS: [(&str, &str, &str); 19] = [
    (
        "as",
        "[AGENT [COMMAND]]",
        "ask and act as an agent, for good or for one command; alone, as an observer",
    ),
    ("why", "ATOM", "prove a fact, or show what it lacks"),
    (
        "beliefs",
        "[AGENT] [OPTION]",
        "show beliefs beside the truth; the options are --wrong, --history, --all",
    ),
    ("agent", "[AGENT]", "show an agent's attributes, lists, behaviors and timers"),
    ("agents", "", "list the living agents"),
    ("reports", "", "evaluate the model's reports now"),
    ("status", "", "show the time, the digest and the changes of the what-if"),
    ("step", "[N]", "run the next instant, or N of them, and show what happens"),
    ("run", "[5s]", "run for a time, or else to the end"),
    ("back", "[N | 2s]", "go back an instant, N of them, or a time"),
    ("goto", "12s", "go to a time, in either direction"),
    (
        "break",
        "[CONDITION | PHASE]",
        "set a breakpoint, such as `enter B.S` or `activate L`; alone, list them",
    ),
    ("delete", "[N]", "delete a breakpoint, or all"),
    ("do", "STATEMENTS", "change the run, which begins a what-if; `do` may be left out"),
    ("compare", "[AGENT]", "show how the what-if differs from the original at this time"),
    ("return", "", "drop the what-if, and go back to where it began"),
    ("reload", "", "read the model again, and go to the same time; an edit does so too"),
    ("help", "", "show this"),
    ("quit", "", "leave; so does Ctrl-D"),
];

/// The words that begin a statement, and so a change.
pub const STATEMENTS: [&str; 22] = [
    "believe",
    "forget",
    "assert",
    "retract",
    "tell",
    "untell",
    "send",
    "start",
    "cancel",
    "suspend",
    "resume",
    "activate",
    "deactivate",
    "let",
    "for",
    "if",
    "while",
    "log",
    "record",
    "spawn",
    "die",
    "after",
];

#[derive(Debug, PartialEq, Eq)]
pub enum Command<'a> {
    Nothing,
    Query(&'a str),
    /// An agent's name or nothing, and the rest of the line.
    As(&'a str, &'a str),
    Why(&'a str),
    Beliefs(&'a str),
    Agent(&'a str),
    Agents,
    Reports,
    Status,
    Step(u64),
    Run(Option<Time>),
    Back(u64),
    BackBy(Time),
    Goto(Time),
    Break(&'a str),
    Delete(Option<u64>),
    Change(&'a str),
    Compare(&'a str),
    Return,
    Reload,
    Help,
    Quit,
}

impl Command<'_> {
    /// A word is a command only if no `(` follows it directly, so a predicate may be called `step`.
    pub fn parse(line: &str) -> Result<Command<'_>, Error> {
        let line = line.trim();
        let (word, rest) = split_word(line);
        let bare = |command| if rest.is_empty() { Ok(command) } else { Err(misuse(word)) };
        let required = || if rest.is_empty() { Err(misuse(word)) } else { Ok(rest) };
        let optional = Some(rest).filter(|rest| !rest.is_empty());
        let count =
            |text: &str| text.parse::<u64>().ok().filter(|&count| count > 0).ok_or_else(|| misuse(word));
        Ok(match word {
            "as" => {
                let (name, rest) = split_word(rest);
                Command::As(name.trim_end_matches(':'), rest)
            }
            "why" => Command::Why(required()?),
            "beliefs" => Command::Beliefs(rest),
            "agent" => Command::Agent(rest),
            "agents" => bare(Command::Agents)?,
            "reports" => bare(Command::Reports)?,
            "status" => bare(Command::Status)?,
            "step" => Command::Step(optional.map_or(Ok(1), count)?),
            "run" => Command::Run(optional.map(parse_time).transpose()?),
            "back" if rest.bytes().all(|byte| byte.is_ascii_digit()) => {
                Command::Back(optional.map_or(Ok(1), count)?)
            }
            "back" => Command::BackBy(parse_time(rest)?),
            "goto" => Command::Goto(parse_time(required()?)?),
            "break" => Command::Break(rest),
            "delete" => Command::Delete(optional.filter(|&which| which != "all").map(count).transpose()?),
            "do" => Command::Change(required()?),
            "compare" => Command::Compare(rest),
            "return" => bare(Command::Return)?,
            "reload" => bare(Command::Reload)?,
            "help" => Command::Help,
            "quit" | "exit" => bare(Command::Quit)?,
            _ => Command::of_language(line, word),
        })
    }

    fn of_language<'a>(line: &'a str, word: &str) -> Command<'a> {
        match line.strip_prefix("?-").or(line.strip_prefix('?')) {
            Some("") => Command::Help,
            Some(condition) => Command::Query(condition.trim_start()),
            None if line.is_empty() || line.starts_with("//") || line.starts_with('#') => Command::Nothing,
            None if STATEMENTS.contains(&word) || line.ends_with([';', '}']) => Command::Change(line),
            None => Command::Query(line),
        }
    }
}

/// The first word of a trimmed text, and the rest.
pub fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// Says how a command is written.
pub fn misuse(word: &str) -> Error {
    let form = COMMANDS.iter().find(|command| command.0 == word).map_or("", |command| command.1);
    Error::invalid(format!("this command is written `{}`", format!("{word} {form}").trim_end()))
        .help("`help` lists the commands; put `?` before a condition that begins with the word of one")
}
