//! All SQL, and the private local Postgres.
