//! Regenerates tests: runs their tools, has `update_tool` write the text, and keeps the promises
//! that make it safe to store.
//!
//! | Promise | Kept by |
//! |---|---|
//! | The new text passes | `verify` |
//! | No coverage is lost | `update_tool`'s objections, which `draft` collects |
//! | Nothing of the user's is lost | `merge`, `write` |
//! | All or nothing per file | `write` |
//! | Hand-written checks are converted only on request | `draft`, through `update_tool::plan` |

mod apply;
mod calls;
mod draft;
mod merge;
mod outcome;
mod side_effects;
mod staleness;
mod verify;
mod write;

pub use apply::update;
pub use draft::{Options, Stop, draft};
pub use outcome::{Outcome, Skip, Status};
pub use staleness::{is_regenerable, staleness};
