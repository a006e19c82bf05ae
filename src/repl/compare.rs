//! How a what-if differs from the original at the same time.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use tenet::kernel::{Card, Contrast};
use tenet::{AgentId, Error, Run, Simulation};

use super::describe::{clipped, progress, short};
use crate::output::table::{Cell, Table};
use crate::output::{counted, terminal};

/// Unless one agent is asked for.
const ROWS_SHOWN: usize = 60;
const ABSENT: &str = "-";

/// Things by name, each with its value.
type Entries = Vec<(String, String)>;

struct Differences {
    table: Table,
    count: usize,
    most: usize,
}

/// Prints what differs: in the reports, the metrics and every agent, or else in one agent.
pub fn print(original: &mut Run, changed: &mut Run, only: Option<AgentId>) -> Result<(), Error> {
    let table = Table::new(&["", "original", "what-if"], terminal::heading_style(&io::stdout()));
    let mut differences = Differences { table, count: 0, most: only.map_or(ROWS_SHOWN, |_| usize::MAX) };
    let facts =
        changed.simulation.contrast_facts(&mut original.simulation).map_err(|it| changed.error(it))?;
    let (before, after) = (&mut original.simulation, &mut changed.simulation);
    if only.is_none() {
        differences.between(results(before), results(after));
    }
    let agents: BTreeSet<AgentId> = before.agents().into_iter().chain(after.agents()).collect();
    for agent in agents.into_iter().filter(|&agent| only.is_none_or(|only| only == agent)) {
        let name = after.blueprint().name_of(agent);
        differences.of_cards(&name, before.card(agent), after.card(agent));
        facts.get(&agent).into_iter().flatten().for_each(|facts| differences.of_facts(agent, &name, facts));
    }
    Ok(differences.print(after)?)
}

impl Differences {
    fn add(&mut self, row: impl FnOnce() -> [String; 3]) {
        self.count += 1;
        if self.count <= self.most {
            self.table.push(row().map(|text| Cell::text(clipped(text))));
        }
    }

    fn between(&mut self, before: Entries, after: Entries) {
        let mut unmatched: BTreeMap<&String, &String> =
            after.iter().map(|(name, value)| (name, value)).collect();
        for (name, old) in before {
            let new = unmatched.remove(&name).map_or(ABSENT, String::as_str);
            if old != new {
                self.add(|| [name, old, new.into()]);
            }
        }
        for (name, new) in after.iter().filter(|(name, _)| unmatched.contains_key(name)) {
            self.add(|| [name.clone(), ABSENT.into(), new.clone()]);
        }
    }

    fn of_cards(&mut self, name: &str, before: Option<Card>, after: Option<Card>) {
        match (before, after) {
            (Some(before), Some(after)) if before == after => {}
            (Some(before), Some(after)) => self.between(entries(name, &before), entries(name, &after)),
            (Some(_), None) => self.add(|| [name, "alive", ABSENT].map(String::from)),
            (None, _) => self.add(|| [name, ABSENT, "alive"].map(String::from)),
        }
    }

    fn of_facts(&mut self, agent: AgentId, name: &str, contrast: &Contrast) {
        let holder = if agent == AgentId::WORLD { String::new() } else { format!("{name} believes ") };
        for (facts, held) in [(&contrast.lost, true), (&contrast.gained, false)] {
            for fact in facts {
                self.add(|| [format!("{holder}{fact}"), held.to_string(), (!held).to_string()]);
            }
        }
    }

    fn print(mut self, simulation: &Simulation) -> io::Result<()> {
        let mut out = terminal::stdout();
        writeln!(out, "{} at {}", counted(self.count as u64, "difference"), simulation.now())?;
        if self.count > 0 {
            self.table.write(&mut out)?;
        }
        if self.count > self.most {
            writeln!(out, "and {} more; `compare AGENT` shows all of one agent's", self.count - self.most)?;
        }
        out.flush()
    }
}

/// The reports, and the main statistics of tallies and gauges.
fn results(simulation: &mut Simulation) -> Entries {
    let reports = simulation.reports().into_iter().map(|(name, value)| {
        (format!("report {name}"), value.map_or("an error".into(), |value| format!("{value:#}")))
    });
    let mut entries: Entries = reports.collect();
    for measure in simulation.measures() {
        let main = measure.statistics.iter().filter(|(name, _)| matches!(*name, "count" | "value" | "mean"));
        entries.extend(main.filter_map(|(name, value)| {
            Some((format!("{}.{name}", short(&measure.metric)), value.as_ref()?.to_string()))
        }));
    }
    entries
}

fn entries(agent: &str, card: &Card) -> Entries {
    let attributes =
        card.attributes.iter().map(|(name, value)| (format!("{agent}.{name}"), format!("{value:#}")));
    let lists = card.lists.iter().map(|list| (format!("{agent}: list {list}"), "active".into()));
    let mut entries: Entries = attributes.chain(lists).collect();
    for activity in &card.behaviors {
        let behavior = format!("{agent}: {}", short(&activity.behavior));
        entries.push((behavior.clone(), progress(activity)));
        let variables = activity.variables.iter();
        entries.extend(variables.map(|(name, value)| (format!("{behavior}.{name}"), format!("{value:#}"))));
    }
    entries.push((format!("{agent}: deferred events"), card.deferred.len().to_string()));
    entries
}
