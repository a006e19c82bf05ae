//! The words of the language. Few are reserved; the rest are keywords only where a name could not stand.

/// Whether a word can never be a name.
pub fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "not"
            | "and"
            | "or"
            | "true"
            | "false"
            | "none"
            | "if"
            | "else"
            | "for"
            | "while"
            | "let"
            | "fn"
            | "spawn"
    )
}

/// The words that are keywords right after an operand.
const JOINING: &[&str] = &[
    "in",
    "is",
    "believes",
    "where",
    "by",
    "to",
    "after",
    "at",
    "from",
    "pre",
    "post",
    "runs",
    "requires",
    "extends",
    "priority",
    "importance",
    "given",
    "then",
    "within",
];

/// Whether a word is a keyword right after an operand.
pub fn is_joining(word: &str) -> bool {
    JOINING.contains(&word)
}

/// Whether `word` is a keyword right after the keyword `first`, and only because of it.
pub fn completes(first: &str, word: &str) -> bool {
    match first {
        "on" => matches!(
            word,
            "start"
                | "finish"
                | "cancel"
                | "suspend"
                | "resume"
                | "enter"
                | "exit"
                | "activate"
                | "deactivate"
        ),
        "activate" | "deactivate" => word == "when",
        "ask" | "extend" => word == "world",
        _ => false,
    }
}

/// Whether a keyword only qualifies the member that follows.
pub fn is_modifier(word: &str) -> bool {
    matches!(word, "override" | "private" | "initial" | "startup")
}

/// Whether an expression may follow this leading keyword.
pub fn takes_expression(word: &str) -> bool {
    matches!(
        word,
        "until"
            | "when"
            | "every"
            | "return"
            | "after"
            | "run"
            | "expect"
            | "always"
            | "never"
            | "eventually"
            | "whenever"
    )
}

/// Where a declaration or a statement may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    TopLevel,
    Agent,
    Block,
}

/// A keyword that leads a declaration or a statement.
pub struct Lead {
    pub word: &'static str,
    pub place: Place,
    /// How it is written, for error messages.
    pub form: &'static str,
}

/// Every leading keyword, once for each place where it may stand.
pub fn leads() -> impl Iterator<Item = Lead> {
    let places = [(Place::TopLevel, TOP_LEVEL), (Place::Agent, IN_AGENT), (Place::Block, IN_BLOCK)];
    places
        .into_iter()
        .flat_map(|(place, forms)| forms.iter().map(move |&(word, form)| Lead { word, place, form }))
}

/// Whether a word can lead a declaration or a statement.
pub fn is_lead(word: &str) -> bool {
    [TOP_LEVEL, IN_AGENT, IN_BLOCK].iter().any(|forms| forms.iter().any(|&(lead, _)| lead == word))
}

const TOP_LEVEL: &[(&str, &str)] = &[
    ("import", "import \"file.tenet\";"),
    ("param", "param name [: type] = value;"),
    ("const", "const name [: type] = value;"),
    ("enum", "enum Name { one, two }"),
    ("struct", "struct Name { field: type, … }"),
    ("fn", "fn name(argument: type, …) [-> type] { … }"),
    ("event", "event Name(argument: type, …) [importance n];"),
    ("fact", "fact name([key | min | max] column: type, …);"),
    ("relation", "relation name(column: Type, …);"),
    ("load", "load predicate from \"file.csv\";"),
    ("agent", "agent Name [extends Parent] { … }"),
    ("extend", "extend Name { … }"),
    ("world", "world { … }"),
    ("spawn", "spawn name = Type { attribute: value, … };"),
    ("tally", "tally name: type;"),
    ("gauge", "gauge name: type;"),
    ("report", "report name = value;"),
    ("until", "until 60s;"),
    ("test", "test \"title\" [given name in range, …] { … }"),
];

const IN_AGENT: &[(&str, &str)] = &[
    ("var", "var name [: type] [= value];"),
    ("const", "const name [: type] [= value];"),
    ("fn", "fn name(argument: type, …) [-> type] { … }"),
    ("load", "load predicate from \"file.csv\";"),
    ("part", "part name = Type { attribute: value, … };"),
    ("forward", "forward Event;"),
    ("defer", "defer Event;"),
    ("on", "on Event(X, …) [if condition] { … }"),
    ("when", "when [no longer] condition [by order] { … }"),
    ("every", "every duration [pre | post] { … }"),
    ("behavior", "behavior Name[(argument: type, …)] [requires condition] { … }"),
    ("state", "state Name [for duration] [runs Behavior] { … }"),
    ("list", "list Name [extends Other] [priority n] [while condition] { … }"),
    ("aspect", "aspect Name [while condition] { use List, …; }"),
    ("use", "use List, …;"),
    ("activate", "activate when condition;"),
    ("deactivate", "deactivate when condition;"),
    ("enter", "enter { … }"),
    ("done", "done { … }"),
    ("exit", "exit { … }"),
    ("override", "override fn name(…) { … }"),
    ("private", "private behavior Name { … }"),
    ("initial", "initial behavior Name { … }"),
    ("startup", "startup list Name { … }"),
];

const IN_BLOCK: &[(&str, &str)] = &[
    ("let", "let name [: type] = value;"),
    ("return", "return [value];"),
    ("break", "break;"),
    ("continue", "continue;"),
    ("for", "for name in 0..n { … }"),
    ("if", "if condition { … } [else { … }]"),
    ("while", "while condition { … }"),
    ("spawn", "spawn Type { attribute: value, … };"),
    ("send", "send Event(…) to receiver [where condition] [after delay];"),
    ("after", "after delay [pre | post] { … }"),
    ("log", "log \"text with {values}\";"),
    ("fail", "fail \"text with {values}\";"),
    ("record", "record metric = value;"),
    ("stop", "stop;"),
    ("die", "die;"),
    ("believe", "believe predicate(…) [for duration];"),
    ("forget", "forget predicate(…);"),
    ("tell", "tell predicate(…) to receiver [where condition] [after delay] [for duration];"),
    ("untell", "untell predicate(…) to receiver [where condition] [after delay];"),
    ("assert", "assert predicate(…) [after delay];"),
    ("retract", "retract predicate(…) [after delay];"),
    ("ask", "ask world { … }"),
    ("start", "start Behavior[(…)] [at State];"),
    ("cancel", "cancel Behavior[(…)];"),
    ("suspend", "suspend Behavior[(…)];"),
    ("resume", "resume Behavior[(…)];"),
    ("activate", "activate List;"),
    ("deactivate", "deactivate List;"),
    ("goto", "goto State;"),
    ("finish", "finish;"),
    ("inject", "inject fault(…) [where condition] [for duration];"),
    ("always", "always condition;"),
    ("never", "never condition;"),
    ("expect", "expect condition;"),
    ("eventually", "eventually condition [within duration];"),
    ("whenever", "whenever condition then condition [within duration];"),
    ("run", "run duration;"),
];
