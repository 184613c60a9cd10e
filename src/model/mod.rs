//! The values that every other module shares.

mod digest;
pub mod limits;
mod name;
mod path;
pub mod text;
pub mod wire;

pub use digest::Digest;
pub use name::SkillName;
pub use path::{RelativePath, SKILL_MD, escapes_somewhere};
