//! What atomcheck knows about AMDGPU: its instructions, its memory model, and the audit that holds
//! the one against the other.

pub(crate) mod audit;
pub mod instruction;
mod ir;
mod model;
mod order;
mod program;

pub(crate) use model::Llvm;
