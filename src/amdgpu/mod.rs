//! What atomcheck knows about AMDGPU: its instructions, its memory model, and the audit that holds
//! the one against the other.

pub(crate) mod audit;
pub mod instruction;
pub(crate) mod ir;
pub(crate) mod model;
mod order;
pub(crate) mod program;

pub(crate) use model::Llvm;
