//! Tenet's persistent relations and knowledge bases.
