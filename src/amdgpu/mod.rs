//! What atomcheck knows about AMDGPU: its instructions and its memory model.

pub mod instruction;
