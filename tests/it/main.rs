//! Drives the real executables in temporary projects.

#![allow(dead_code)]

mod support;
