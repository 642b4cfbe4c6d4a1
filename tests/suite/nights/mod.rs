//! What becomes of a corpus from one run to the next.

mod access;
mod archi;
mod differences;
mod erasure;
mod feed;
mod losses;
mod outages;
mod pins;
mod random_nights;
mod refresh;
mod reingest;
mod texts;
mod upgrade;
