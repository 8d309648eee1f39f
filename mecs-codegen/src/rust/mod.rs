//! The Rust back end.
//!
//! The top level of the output holds only public types and constants, and names everything else by
//! an absolute path. Every `impl`, assertion and table is in one private module that imports no
//! name from the schema, so none of those can capture a local or hide a trait.

mod code;
mod data;
mod declarations;
mod docs;
mod options;
mod rows;
mod systems;
mod tables;
mod tokens;
mod type_table;
mod values;

pub use options::Options;

use crate::model::Schema;
use code::Code;

/// The Rust source for a schema, to be `include!`d into a module.
///
/// It depends on the arguments alone, and so is the same on every run and machine.
pub fn generate(schema: &Schema, options: &Options) -> String {
    let mut code = Code::default();
    code.private_text(&format!(
        "use ::mecs_runtime::__private as rt;\n\nconst _: () = rt::assert_version(\"{}\");",
        env!("CARGO_PKG_VERSION")
    ));
    data::emit(schema, &mut code);
    declarations::emit(schema, &mut code);
    if let Some(module) = options.systems_path() {
        systems::emit(schema, module, &mut code);
    }
    type_table::emit(schema, &mut code);
    tables::emit(schema, &mut code);
    code.finish(&schema.name)
}
