//! Publishes a folder of Agent Skills at `/.well-known/agent-skills/`.

pub mod diagnostic;
pub mod model;
pub mod scan;
pub mod skill;
pub mod source;
