//! The library through its public interface, with the real llc and the real FileCheck.

mod analysis;
mod ir;
mod ir_properties;
mod mir;
mod placement;
mod properties;
mod remarks;
mod repairs;
mod selection;
mod support;
mod targets;
