//! The library through its public interface, with the real llc and the real FileCheck.

mod analysis;
mod findings;
mod ir;
mod ir_properties;
mod mir;
mod placement;
mod properties;
mod repairs;
mod selection;
mod support;
mod targets;
