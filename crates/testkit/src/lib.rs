//! Fixture sites and test databases.
