//! The flags that overrule what tests say of themselves.

use crate::suite::{self, Test};

/// A list holds paths in a suite, or whole names, with `;` between them.
#[derive(clap::Args)]
#[command(next_help_heading = "Expectations (LIST is 'a/b.ll;SUITE :: c.ll')")]
pub struct Overrides {
    /// Expect these tests to fail
    #[arg(long, value_name = "LIST", env = "LIT_XFAIL")]
    xfail: Option<String>,

    /// Expect these to pass, whatever their `XFAIL:` lines and --xfail say
    #[arg(long, value_name = "LIST", env = "LIT_XFAIL_NOT")]
    xfail_not: Option<String>,

    /// Take these for unsupported
    #[arg(long, value_name = "LIST", env = "LIT_UNSUPPORTED")]
    unsupported: Option<String>,

    /// Run these, whatever their `UNSUPPORTED:` lines and --unsupported say
    #[arg(long, value_name = "LIST", env = "LIT_UNSUPPORTED_NOT")]
    unsupported_not: Option<String>,

    /// Retry a failing test this often, unless it or its configuration sets a number
    #[arg(long, value_name = "N")]
    max_retries_per_test: Option<usize>,
}

impl Overrides {
    pub fn of(&self, test: &Test) -> suite::Overrides {
        let names = |list: &Option<String>| {
            list.as_ref().is_some_and(|list| {
                let (whole, in_suite) = (test.name(), test.name_in_suite());
                list.split(';').any(|item| item == whole || item == in_suite)
            })
        };
        let choice = |yes, no| if names(no) { Some(false) } else { names(yes).then_some(true) };
        suite::Overrides {
            expects_failure: choice(&self.xfail, &self.xfail_not),
            is_unsupported: choice(&self.unsupported, &self.unsupported_not),
            retries: self.max_retries_per_test.unwrap_or(0),
        }
    }
}
