//! `diff`, `lint`, `audit` and the digests never say that all is well without having looked.

mod audit;
mod diff;
mod digests;
mod git;
mod lint;
