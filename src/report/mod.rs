//! Renders results as pages, as JUnit and for the terminal.

mod comparison;
mod grid;
mod junit;
pub mod learned;
mod learning;
pub mod loops;
mod model;
mod mutants;
mod overview;
mod page;
mod replays;
mod session;
mod study;
pub mod suites;
mod terminal;

pub use comparison::{Side, write_comparison};
use grid::Grid;
pub use learning::describe_learning;
pub use model::model_page;
pub use mutants::mutants;
pub use overview::Overview;
pub use page::GENERATOR;
pub use replays::replays;
pub use session::write_session;
pub use study::{write_sessions, write_study};
