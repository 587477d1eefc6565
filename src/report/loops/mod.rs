//! The results of the tests of an adaptation loop.

mod fault_tree;
mod hazards;
mod mutants;
mod test;
mod validation;

pub use self::{
    fault_tree::FaultTree, hazards::hazards, mutants::mutants, test::test, validation::validation,
};

fn yes_or_no(answer: bool) -> String {
    if answer { "yes" } else { "no" }.into()
}
