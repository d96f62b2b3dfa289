//! Regenerates tests: runs their tools, has `update_tool` write the text, and keeps the promises
//! that make it safe to store.
//!
//! | Promise | Kept by |
//! |---|---|
//! | The new text passes | `verify`, `trial` where the checks move what the tools print, and `apply` for the RUN lines that were not regenerated |
//! | No coverage is lost | `update_tool`'s objections, which `proposal` collects |
//! | No hand-written line goes unasked | the same, and `merge` for the other side of a conflict |
//! | All or nothing per file | `write` |

mod apply;
mod calls;
mod copy;
mod merge;
mod outcome;
mod outside_script;
mod problem;
mod proposal;
mod side_effects;
mod staleness;
mod trial;
mod verify;
mod write;

pub use apply::update;
pub use outcome::{Skip, Status, TestUpdate};
pub use problem::Problem;
pub use proposal::{Action, Options, Stop, propose};
pub use staleness::{Change, pending_change};
pub use write::replace;
