//! Lets the ROS 2 executables find their libraries without `LD_LIBRARY_PATH`.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_ROS2").is_none() {
        return;
    }
    println!("cargo::rerun-if-env-changed=AMENT_PREFIX_PATH");
    // An RPATH, unlike the default RUNPATH, also serves the libraries' own dependencies.
    println!("cargo::rustc-link-arg=-Wl,--disable-new-dtags");
    for prefix in env::split_paths(&env::var_os("AMENT_PREFIX_PATH").unwrap_or_default()) {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}/lib", prefix.display());
    }
}
