//! Claims, fetches, records and admits, under leases.
