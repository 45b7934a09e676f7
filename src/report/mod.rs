//! Figures and a page for people, made from a snapshot of the store.

mod chart;
mod html;
pub mod page;
mod section;
pub mod stats;
