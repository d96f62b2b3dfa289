//! Drives the real executables in temporary projects.

#![allow(dead_code)]

mod configuration;
mod faults;
mod filecheck;
mod lit_format;
mod run;
mod support;
