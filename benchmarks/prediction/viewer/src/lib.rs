//! The squad's types without its systems, for a client that does not predict.

mecs_runtime::include_schema!("squad");
