//! The library behind the `atomcheck` command.

pub mod amdgpu;
