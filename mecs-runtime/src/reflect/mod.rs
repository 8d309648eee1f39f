//! The registration tables, and values read through them.
