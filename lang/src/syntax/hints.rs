//! The fixes for common slips, most of them habits from other languages.

use super::explain::Mistake;
use super::token::{Body, Token};
use super::vocabulary::Place;

/// The fix for a token that does not fit, if the slip is a known one.
pub fn for_unexpected(mistake: &Mistake) -> Option<String> {
    let hint = about_dots(mistake).or_else(|| about_operators(mistake)).or_else(|| about_shapes(mistake));
    hint.map(str::to_owned)
}

fn about_dots(mistake: &Mistake) -> Option<&'static str> {
    let in_rule = mistake.place().is_some_and(|place| place != Place::Block)
        && mistake.construct().next() == Some(Token::Name);
    let has_select = || mistake.construct().any(|token| token == Token::Select);
    Some(match (mistake.token(-1)?, mistake.token(0)?) {
        (_, Token::Symbol(":-")) if in_rule && has_select() => {
            "add a space after the `.` that ends the rule before"
        }
        (Token::Number, Token::Symbol("."))
            if !mistake.text(1).is_empty() && matches!(mistake.token(1), Some(Token::Symbol(_))) =>
        {
            "a float has a digit after its point, as in `1.0`"
        }
        (_, Token::Symbol(".")) if mistake.expects("number") && mistake.token(1) == Some(Token::Number) => {
            "a float has a digit before its point, as in `0.5`"
        }
        (Token::Name, Token::Symbol("." | ":-")) if mistake.expects("(") && !mistake.expects("@") => {
            "a predicate without columns is written with parentheses, as in `alarm()`"
        }
        (_, Token::Symbol(":-")) if mistake.place() == Some(Place::Block) => {
            "a rule stands at the top level or among an agent's members, not among statements"
        }
        (_, Token::Symbol("<" | "=" | ":" | "->")) if mistake.expects(":-") => {
            "a rule is written `head(X) :- body(X).`"
        }
        (_, Token::Symbol(",")) if mistake.expects(":-") => "a rule has one head; write a rule for each",
        _ => return None,
    })
}

fn about_operators(mistake: &Mistake) -> Option<&'static str> {
    let is_assignable = mistake.expects("+=");
    Some(match (mistake.text(-1), mistake.text(0), mistake.text(1)) {
        (_, "+", "+") | ("+", "+", _) => "to count up, write `x += 1;`",
        (_, "-", "-") => "to count down, write `x -= 1;`",
        (_, "%", "=") | ("%", "=", _) => "write `x = x % n;`",
        (_, "==", _) if is_assignable => "to assign, write `=`",
        (_, "+" | "-" | "*" | "/" | "<" | ">" | "<=" | ">=" | "?", _) if is_assignable => {
            "a statement is an assignment or a call; a function gives its result with `return`"
        }
        (_, "=" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "is", _) if mistake.expects("and") => {
            "comparisons do not chain: write `a < b and b < c`, or add parentheses, as in `X = (a < b)`"
        }
        (_, "not", "in") => "write `not x in xs`",
        ("is", "not", _) => "write `not x is Type`, or `x != y`",
        _ if mistake.text(-2) == "is" || (mistake.text(-1) == "is" && mistake.expects("Name")) => {
            "`is` tests a type; to compute or compare a value, write `=`"
        }
        ("believes", "not", _) => "write `not A believes p(X)`",
        ("world", "not", _) => "write `not world p(X)`",
        ("world", _, _) if mistake.token(0) == Some(Token::Capitalised) => {
            "put the condition in parentheses: `world (…)`"
        }
        (_, "not", _) if mistake.expects("number") => "put it in parentheses: `(not …)`",
        (_, "mod", _) => "the remainder is `%`",
        (_, "if", _) if mistake.expects("number") => "to choose a value, write `condition ? a : b`",
        _ => return None,
    })
}

fn about_shapes(mistake: &Mistake) -> Option<&'static str> {
    Some(match (mistake.token(-1)?, mistake.token(0)?) {
        (_, Token::Symbol(":")) if mistake.is_interpolated() => {
            "the only format is a count of decimals, as in `{x:.2}`; `{{` is a brace"
        }
        (Token::Capitalised, Token::Open(Body::Fields)) if mistake.expects("@") => {
            "a struct is made as `Entry(1, 2)`, and an agent as `spawn Type { attribute: value }`"
        }
        (Token::Name, Token::Symbol(":" | "="))
            if mistake.place() == Some(Place::Agent) && mistake.token(-2) == Some(Token::Start) =>
        {
            "an attribute is declared as `var name: type = value;`"
        }
        (Token::Name, Token::Symbol(":")) if mistake.expects(")") && mistake.expects("@") => {
            "arguments go by position, without names"
        }
        (_, Token::Symbol("<")) if mistake.construct().any(|token| token == Token::Symbol(":")) => {
            "the type of a sequence is written `[int]`"
        }
        (Token::Text, Token::Symbol("," | "+")) if matches!(mistake.text(-2), "log" | "fail") => {
            "put values inside the text, as in `log \"at {x}\";`"
        }
        _ => return None,
    })
}

/// The fix for a name in the wrong case, where another statement was probably meant.
pub fn for_wrong_case(mistake: &Mistake) -> Option<&'static str> {
    match mistake.token(-1)? {
        Token::Keyword("tell") => Some("`tell` passes on a fact; for an event, write `send`"),
        Token::Keyword("let") => {
            Some("a local's name is lower case; capitalised variables are bound by conditions")
        }
        _ => None,
    }
}

/// The fix for a keyword that belongs in `home` and stands in `place`.
pub fn for_misplaced(word: &str, home: Place, place: Place) -> &'static str {
    match (word, home, place) {
        ("var" | "const", _, Place::Block) => "declare a local with `let`",
        ("let", _, Place::Agent) => "declare an attribute with `var` or `const`",
        ("let" | "var", _, Place::TopLevel) => {
            "write `const` or `param`; what changes belongs in an agent or in `world { … }`"
        }
        ("spawn", _, Place::Agent) => "write `part name = Type { … };`, or spawn it in `on start { … }`",
        (_, Place::TopLevel, _) => "move it to the top level of the file, outside all braces",
        (_, Place::Agent, Place::TopLevel) => "move it inside `agent Name { … }` or `world { … }`",
        (_, Place::Agent, _) => {
            "move it out of this block, among the members of an agent, a list or a behavior"
        }
        (_, Place::Block, _) => {
            "a statement belongs in a handler such as `on start { … }`, or in a state's `enter { … }`"
        }
    }
}

/// The fix for a first word that another language would know.
pub fn for_unknown_lead(mistake: &Mistake, word: &str) -> Option<&'static str> {
    Some(match word {
        "function" | "def" | "func" | "void" => "a function is declared as `fn name(argument: type) { … }`",
        "class" => "a type of agent is declared as `agent Name { … }`",
        "print" | "println" | "echo" => "write `log \"text with {values}\";`",
        "elif" | "elseif" | "elsif" => "write `else if`",
        "else" => "an `else` comes right after the `}` of an `if`",
        "include" | "require" => "write `import \"file.tenet\";`",
        "loop" | "do" => "write `while condition { … }`",
        "match" | "switch" => "write `if … { … } else if … { … }`",
        "wait" | "sleep" | "yield" => {
            "to act later, write `after 1s { … }`, or give a state a duration with `for`"
        }
        "int" | "float" | "bool" | "text" | "time" => {
            "the type follows the name, as in `var x: int;` or `let x = 0;`"
        }
        "." if mistake.text(1) == "decl" => "a predicate is declared as `fact edge(from: int, to: int);`",
        "." if mistake.text(1) == "input" => "write `load predicate from \"file.csv\";`",
        "." if mistake.text(1) == "output" => "ask for a predicate with `tenet query`",
        "?" => "ask a question with `tenet query MODEL 'condition'`",
        ":-" => "a rule needs a head, as in `head(X) :- body(X).`",
        _ => return None,
    })
}
