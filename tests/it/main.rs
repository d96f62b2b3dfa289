//! Drives the real executables in temporary projects.

mod audit;
mod configuration;
mod diff;
mod docs;
mod embedded;
mod engine;
mod faults;
mod filecheck;
mod golden;
mod lint;
mod lit_format;
mod run;
mod support;
mod update;
