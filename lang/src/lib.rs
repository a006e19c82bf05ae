//! Tenet's front end: source text to a checked program.
