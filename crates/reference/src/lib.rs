//! The sequential loop that defines the document set.
