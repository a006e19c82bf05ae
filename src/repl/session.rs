//! The state of one sitting, and the commands that move it through time.

use std::io::Write;
use std::ops::ControlFlow;

use tenet::{AgentId, Error, ErrorKind, Run, Time};

use super::breakpoints::Breakpoint;
use super::command::Command;
use super::edits::Edits;
use super::narrator::Narrator;
use super::timeline::{Goal, Mark, Rest, Timeline};
use super::{beliefs, compare, questions};
use crate::cli::flags::SimulationFlags;
use crate::cli::why;
use crate::output::{counted, terminal};

pub struct Session {
    pub(super) flags: SimulationFlags,
    pub(super) timeline: Timeline,
    /// During a what-if: the timeline without it, and where that was left.
    pub(super) original: Option<(Timeline, Mark)>,
    /// Who is asked and who acts. With none, an observer is asked and the world acts.
    pub(super) focus: Option<AgentId>,
    pub(super) breakpoints: Vec<Breakpoint>,
    breakpoints_made: u64,
    pub(super) edits: Edits,
}

/// Prints a line of a command's answer.
pub fn say(text: impl std::fmt::Display) -> Result<(), Error> {
    let mut out = terminal::stdout();
    Ok(writeln!(out, "{text}").and_then(|()| out.flush())?)
}

impl Session {
    pub fn new(flags: SimulationFlags, run: Run) -> Session {
        let mut edits = Edits::default();
        edits.watch(run.inputs.clone());
        let (timeline, breakpoints) = (Timeline::new(run), Vec::new());
        Session { flags, timeline, original: None, focus: None, breakpoints, breakpoints_made: 0, edits }
    }

    /// Goes to `at`, or else completes the instant at which the run stands.
    pub fn begin(&mut self, at: Option<Time>) -> Result<(), Error> {
        let (time, mut narrator) = (at.unwrap_or(self.timeline.now()), Narrator::new(at));
        self.require_reachable(time)?;
        let rest = self.timeline.goto(time, &mut narrator);
        narrator.finish()?;
        if matches!(rest, Ok(Rest::Arrived)) { Ok(()) } else { self.announce(rest) }
    }

    pub fn run(&self) -> &Run {
        &self.timeline.run
    }

    /// Such as `3s what-if radar> `.
    pub fn prompt(&self) -> String {
        let branch = if self.original.is_some() { " what-if" } else { "" };
        let focus = self.focus.map(|agent| format!(" {}", self.run().simulation.blueprint().name_of(agent)));
        format!(
            "{}{branch}{}> ",
            self.timeline.moment().trim_start_matches("the "),
            focus.unwrap_or_default()
        )
    }

    pub fn obey(&mut self, command: Command<'_>) -> Result<ControlFlow<()>, Error> {
        let (run, focus) = (&mut self.timeline.run, self.focus);
        match command {
            Command::Nothing => {}
            Command::Query(condition) => questions::query(run, condition, focus)?,
            Command::As(name, line) => return self.act_as(name, line),
            Command::Why(atom) => why::print_proof(run, atom, focus, why::Format::Text)?,
            Command::Beliefs(words) => beliefs::print(&mut self.timeline, words, focus)?,
            Command::Agent(name) => questions::card(run, name, focus)?,
            Command::Agents => questions::agents(run)?,
            Command::Reports => questions::reports(run)?,
            Command::Status => self.status()?,
            Command::Step(count) => {
                let goal = Goal::steps(self.timeline.steps().saturating_add(count));
                self.go_on(goal, Narrator::new(None).tracing())?
            }
            Command::Run(duration) => self.run_for(duration)?,
            Command::Back(count) => {
                let rest = self.timeline.back(count);
                self.announce(rest)?
            }
            Command::BackBy(time) => {
                self.goto(Time(self.timeline.now().0 - time.0).max(self.timeline.origin()))?
            }
            Command::Goto(time) => self.goto(time)?,
            Command::Break(text) => self.set_breakpoint(text)?,
            Command::Delete(number) => self.delete_breakpoint(number)?,
            Command::Change(text) => self.change(text)?,
            Command::Compare(name) => self.compare(name)?,
            Command::Return => self.leave_what_if()?,
            Command::Reload => self.reload()?,
            Command::Help => questions::help()?,
            Command::Quit => return Ok(ControlFlow::Break(())),
        }
        Ok(ControlFlow::Continue(()))
    }

    fn act_as(&mut self, name: &str, line: &str) -> Result<ControlFlow<()>, Error> {
        let agent = match self.run().agent(name) {
            Err(_) if matches!(name, "" | "observer") => None,
            agent => Some(agent?),
        };
        let command = Command::parse(line)?;
        if let Command::As(..) | Command::Reload = command {
            return Err(Error::invalid(format!("`as {name}` cannot be followed by this command")));
        }
        let before = std::mem::replace(&mut self.focus, agent);
        if line.is_empty() {
            return Ok(ControlFlow::Continue(()));
        }
        let outcome = self.obey(command);
        self.focus = before;
        outcome
    }

    fn run_for(&mut self, duration: Option<Time>) -> Result<(), Error> {
        let now = self.timeline.now();
        let end = match duration {
            Some(duration) => Some(Time(now.0.checked_add(duration.0).ok_or_else(|| {
                Error::invalid(format!(
                    "{duration} from now is past the end of time, which is after 292 years"
                ))
            })?)),
            None => self.run().end(None)?,
        };
        if duration.is_none() && end == Some(now) && !self.run().simulation.is_mid_instant() {
            terminal::note("the model's `until` has been reached; `run 5s`, `step` and `goto` go past it");
        }
        self.go_on(Goal::time(end), Narrator::new(end))
    }

    fn go_on(&mut self, goal: Goal, narrator: Narrator<'static>) -> Result<(), Error> {
        let mut narrator = narrator.watching(&mut self.breakpoints, &mut self.timeline.run)?;
        let rest = self.timeline.advance(goal, &mut narrator);
        narrator.finish()?;
        self.announce(rest)
    }

    fn goto(&mut self, time: Time) -> Result<(), Error> {
        self.require_reachable(time)?;
        let mut narrator = Narrator::new(Some(time));
        let rest = self.timeline.goto(time, &mut narrator);
        narrator.finish()?;
        self.announce(rest)
    }

    fn require_reachable(&self, time: Time) -> Result<(), Error> {
        match self.timeline.origin() {
            origin if time < origin => {
                Err(Error::invalid(format!("the checkpoint is of {origin}, and holds nothing earlier")))
            }
            _ => Ok(()),
        }
    }

    /// Says where the timeline has come to rest, and why.
    pub(super) fn announce(&self, rest: Result<Rest, Error>) -> Result<(), Error> {
        let moment = self.timeline.moment();
        match rest {
            Ok(Rest::Arrived | Rest::Breakpoint) => say(format!("at {moment}")),
            Ok(Rest::Quiet) => say(format!("at {moment}: nothing is left to happen")),
            Ok(Rest::Stopped) => say(format!("at {moment}: the model has said `stop`")),
            Ok(Rest::Interrupted) => {
                say(format!("at {moment}: interrupted")).and(Err(ErrorKind::Interrupted.into()))
            }
            Err(error) => say(format!("at {moment}: an error stops the run from going on")).and(Err(error)),
        }
    }

    fn status(&self) -> Result<(), Error> {
        let (simulation, moment) = (&self.run().simulation, self.timeline.moment());
        let summary = simulation.summary();
        let (events, agents) = (counted(summary.events, "event"), counted(summary.agents as u64, "agent"));
        say(format!("at {moment}: {events}, {agents} alive, digest {:016x}", simulation.digest()))?;
        for (index, change) in self.timeline.changes().iter().enumerate() {
            let ahead = if index < self.timeline.changes_made() { "" } else { " (still ahead)" };
            say(format!("what if at {}, as {}: {}{ahead}", change.time, change.agent, change.text))?;
        }
        Ok(())
    }

    fn set_breakpoint(&mut self, text: &str) -> Result<(), Error> {
        match text {
            "" if self.breakpoints.is_empty() => say("no breakpoints"),
            "" => self.breakpoints.iter().try_for_each(|breakpoint| say(breakpoint.title())),
            _ => {
                let breakpoint = Breakpoint::new(self.breakpoints_made + 1, text, self.focus, self.run())?;
                let title = breakpoint.title();
                self.breakpoints_made += 1;
                self.breakpoints.push(breakpoint);
                say(title)
            }
        }
    }

    fn delete_breakpoint(&mut self, number: Option<u64>) -> Result<(), Error> {
        let before = self.breakpoints.len();
        self.breakpoints.retain(|breakpoint| number.is_some_and(|number| number != breakpoint.number));
        match (number, before - self.breakpoints.len()) {
            (Some(number), 0) => {
                Err(Error::invalid(format!("there is no breakpoint {number}")).help("`break` lists them"))
            }
            (_, count) => say(format!("deleted {}", counted(count as u64, "breakpoint"))),
        }
    }

    fn change(&mut self, text: &str) -> Result<(), Error> {
        let original = self.original.is_none().then(|| (self.timeline.clone(), self.timeline.mark()));
        let (agent, mut narrator) = (self.focus.unwrap_or(AgentId::WORLD), Narrator::new(None).tracing());
        let made = self.timeline.change(agent, &terminated(text), &mut narrator);
        narrator.finish().and(made)?;
        if original.is_some() {
            self.original = original;
            say(format!("a what-if begins at {}", self.timeline.now()))?;
        }
        Ok(())
    }

    fn compare(&mut self, name: &str) -> Result<(), Error> {
        let only =
            Some(name).filter(|name| !name.is_empty()).map(|name| self.run().agent(name)).transpose()?;
        let (original, _) = self.original.as_mut().ok_or_else(no_what_if)?;
        let now = self.timeline.now();
        if self.timeline.changes_made() == 0 {
            return say("nothing differs yet: the first change is still ahead");
        }
        match original.seek(Goal::time(Some(now)), &mut ()) {
            Ok(Rest::Interrupted) => {
                return Err(Error::failed(format!("interrupted before the original reached {now}")));
            }
            Ok(_) if original.now() < now => say(format!("the original has stopped at {}", original.now()))?,
            Ok(_) => {}
            Err(error) => {
                terminal::report(&error);
                say(format!("the original fails, so it is shown as of {}", original.moment()))?
            }
        }
        compare::print(&mut original.run, &mut self.timeline.run, only)
    }

    fn leave_what_if(&mut self) -> Result<(), Error> {
        let (original, mark) = self.original.take().ok_or_else(no_what_if)?;
        self.timeline = original;
        self.timeline.return_to(mark)?;
        say(format!("at {}, in the original", self.timeline.moment()))
    }
}

fn no_what_if() -> Error {
    Error::invalid("there is no what-if")
        .help("a statement begins one, such as `as radar forget track(_, _)`")
}

/// The last statement may end with nothing, or with a full stop as a fact does.
fn terminated(text: &str) -> String {
    let is_spawn = text.starts_with("spawn ") || text.starts_with("let ");
    let is_whole = text.ends_with(';') || (text.ends_with('}') && !is_spawn);
    if is_whole { text.into() } else { format!("{};", text.strip_suffix('.').unwrap_or(text)) }
}
