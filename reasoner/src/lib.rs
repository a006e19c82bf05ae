//! Tenet's executor and incremental Datalog reasoner.
