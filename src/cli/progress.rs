use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar on a terminal, and nothing elsewhere. It vanishes when dropped.
pub fn bar(task: &'static str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3} %, {eta} left");
    ProgressBar::new(length)
        .with_style(style.expect("the template is valid"))
        .with_prefix(task)
        .with_finish(ProgressFinish::AndClear)
}
