//! Drives the real executables in temporary projects.

mod affected;
mod agreement;
mod as_lit;
mod audit;
mod configuration;
mod debugging;
mod discovery;
mod docs;
mod embedded;
mod engine;
mod faults;
mod filecheck;
mod lint;
mod lit_cache;
mod lit_format;
mod reading;
mod review;
mod run;
mod run_reports;
mod shell;
mod support;
mod update;
