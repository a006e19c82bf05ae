//! The commands that only look.

use std::io::{self, Write};

use tenet::{AgentId, Error, Run};

use super::command::COMMANDS;
use super::describe;
use super::session::say;
use crate::cli::query::print_answer;
use crate::output::results::Results;
use crate::output::rows::Format;
use crate::output::table::{Cell, Table};
use crate::output::terminal;

const AGENTS_SHOWN: usize = 100;

const LANGUAGE: &str = "
Any other line is a condition or an expression to ask, such as `track(T, R), R < 20.0` or `radar.bearing`,
or a statement to try out, such as `assert road(1, 2, 3.5)`, `send Ping() to radar after 1s` or
`as radar bearing = 0;`. An assignment needs its `;`.";

/// Prints the solutions of a condition, or else the value of an expression.
pub fn query(run: &mut Run, text: &str, focus: Option<AgentId>) -> Result<(), Error> {
    focus.map_or(Ok(()), |agent| run.require_alive(agent))?;
    let error = match run.prepare(text, focus) {
        Ok((query, question)) => return print_answer(run, &query.sources, &question, Format::Table),
        Err(_) if text.contains(":-") => {
            return Err(Error::invalid("a rule cannot be added here")
                .help("write it in the model's file, which is read again as soon as it is saved"));
        }
        Err(error) => error,
    };
    let (query, question) = run.prepare(&format!("TheValue = ({text})"), focus).map_err(|_| error)?;
    let answer = run.simulation.ask(&question).map_err(|failure| Error::of_run(&query.sources, failure))?;
    say(answer.rows.first().map_or("no value".into(), |row| row[0].to_string()))
}

pub fn card(run: &Run, name: &str, focus: Option<AgentId>) -> Result<(), Error> {
    let agent = match (name, focus) {
        ("", Some(agent)) => agent,
        ("", None) => return Err(Error::invalid("no agent is named").help("`agents` lists them")),
        _ => run.agent(name)?,
    };
    run.require_alive(agent)?;
    let mut out = terminal::stdout();
    run.simulation
        .card(agent)
        .iter()
        .try_for_each(|card| describe::write_card(&mut out, run, agent, card))?;
    Ok(out.flush()?)
}

pub fn agents(run: &Run) -> Result<(), Error> {
    let (blueprint, agents) = (run.simulation.blueprint(), run.simulation.agents());
    let rows = agents.iter().take(AGENTS_SHOWN).map(|&agent| {
        [blueprint.name_of(agent), blueprint.program().agent_types[blueprint.type_of(agent)].name.to_string()]
    });
    print_table(["agent", "type"], rows)?;
    if agents.len() > AGENTS_SHOWN {
        say(format!("and {} more", agents.len() - AGENTS_SHOWN))
    } else {
        Ok(())
    }
}

pub fn reports(run: &mut Run) -> Result<(), Error> {
    let (results, mut out) = (Results::of(run), terminal::stdout());
    if run.model.program().reports.is_empty() {
        terminal::remark("the model has no reports");
    }
    results.write_reports(&mut out).and_then(|()| out.flush())?;
    results.outcome(run)
}

pub fn help() -> Result<(), Error> {
    let rows = COMMANDS.iter().map(|(word, form, purpose)| [format!("{word} {form}"), purpose.to_string()]);
    print_table(["command", "what it does"], rows)?;
    say(LANGUAGE)
}

fn print_table(header: [&str; 2], rows: impl Iterator<Item = [String; 2]>) -> io::Result<()> {
    let (mut table, mut out) =
        (Table::new(&header, terminal::heading_style(&io::stdout())), terminal::stdout());
    rows.for_each(|row| table.push(row.map(Cell::text)));
    table.write(&mut out).and_then(|()| out.flush())
}
