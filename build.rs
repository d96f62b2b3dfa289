//! Sets `cfg(warm_start)` on the targets for which `preload/` builds its library.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(warm_start)");
    if std::env::var_os("DEP_ATOMCHECK_PRELOAD_BUILT").is_some() {
        println!("cargo::rustc-cfg=warm_start");
    }
}
