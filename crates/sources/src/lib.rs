//! What each kind of source makes of an answer, without I/O.
