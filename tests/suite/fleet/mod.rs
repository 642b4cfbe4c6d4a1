//! Workers, the database and the network, in health and under faults.

mod clear_text;
mod damage;
mod database;
mod deployment;
mod faults;
mod guardrails;
mod intranet;
mod politeness;
mod private_postgres;
mod same_set;
mod verification;
mod workers;
