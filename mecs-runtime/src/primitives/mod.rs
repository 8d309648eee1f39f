//! The types that fields are made of. This module imports nothing else from the runtime.
