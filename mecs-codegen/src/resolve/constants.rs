//! `[const]`, and the numbers and booleans that may be written as a constant's name.

use super::Resolver;
use super::scope::CONSTANT;
use crate::diagnostic::Draft;
use crate::limits;
use crate::model::{Constant, Name, Scalar, Value};
use crate::names;
use crate::parse::tree::{FIXED_ONE, shown};
use crate::parse::{Decl, Item, Node, ast};
use crate::source::Text;

const TICK_RATE_DEFAULT: u32 = 60;

impl Resolver<'_, '_> {
    pub(super) fn resolve_constants(&mut self) {
        let constants = self.ast.constants.iter().map(|decl| {
            let (ty, value) = self.constant(decl).unwrap_or_else(|| {
                self.scope.mark_broken(&decl.name.text);
                (None, Value::Int(0))
            });
            Constant {
                name: Name::new(&decl.name.text),
                doc: decl.doc.clone(),
                ty,
                value,
            }
        });
        self.schema.constants = constants.collect();
    }

    fn constant(&mut self, decl: &Decl<ast::Constant>) -> Option<(Option<Scalar>, Value)> {
        let node = decl.body.value.as_ref()?;
        let ty = match (&decl.body.ty, &node.item) {
            (Some(ty), _) => self.or_report(constant_type(ty))?,
            _ if decl.damage.garbles("type") => return None,
            (None, Item::Integer(value)) if u32::try_from(*value).is_ok() => None,
            (None, Item::Integer(value)) if *value > i64::MAX.into() => Some(Scalar::U64),
            (None, Item::Integer(_)) => Some(Scalar::I64),
            (None, Item::Float(_)) => Some(Scalar::F32),
            (None, Item::Bool(_)) => Some(Scalar::Bool),
            (None, _) => return self.or_report(Err(node.expected("a number or a boolean"))),
        };
        Some((
            ty,
            self.or_report(convert(node, ty.unwrap_or(Scalar::U32)))?,
        ))
    }

    pub(super) fn resolve_header(&mut self) {
        let Some(header) = &self.ast.header else {
            return;
        };
        self.schema.name.clone_from(&header.name);
        self.schema.doc.clone_from(&header.doc);
        let rate = header.tick_rate.as_ref();
        let rate = rate.and_then(|node| self.count(node, "`tick_rate`", limits::TICK_RATE));
        self.schema.tick_rate = rate.unwrap_or(TICK_RATE_DEFAULT);
    }

    /// An integer from 1 to `most`.
    pub fn count(&mut self, node: &Node, what: &str, most: u32) -> Option<u32> {
        let node = self.literal(node)?;
        let Item::Integer(value) = node.item else {
            return self.or_report(Err(node.expected(&format!("an integer for {what}"))));
        };
        let count = u32::try_from(value)
            .ok()
            .filter(|count| (1..=most).contains(count));
        if count.is_none() {
            let found = format!("this is {}", shown(value));
            let message = format!("{what} must be from 1 to {most}");
            self.report.add(Draft::error(message).at(node.span, found));
        }
        count
    }

    /// A value of `bool`, an integer type, a float type, `Fixed` or `Tick`.
    pub fn simple_value(&mut self, node: &Node, ty: Scalar) -> Option<Value> {
        let node = self.literal(node)?;
        self.or_report(convert(&node, ty))
    }

    /// The node, or the value of the constant that it names.
    fn literal(&mut self, node: &Node) -> Option<Node> {
        let Some(name) = node.as_text() else {
            return Some(node.clone());
        };
        self.or_report(node.check_unquoted())?;
        let id = self.look_up(&name, &CONSTANT)?;
        let item = match self.schema[id].value {
            Value::Bool(value) => Item::Bool(value),
            Value::Int(value) => Item::Integer(value),
            Value::F32(value) => Item::Float(f64::from(value).to_string()),
            Value::F64(value) => Item::Float(value.to_string()),
            Value::Fixed(bits) => Item::Float((f64::from(bits) / FIXED_ONE).to_string()),
            _ => return None,
        };
        Some(Node {
            item,
            span: node.span,
        })
    }
}

fn constant_type(name: &Text) -> Result<Option<Scalar>, Draft> {
    use Scalar::{Bool, F32, F64, Fixed, Tick};
    match names::scalar(&name.text) {
        None if name.text == "usize" => Ok(None),
        Some(ty @ (Bool | F32 | F64 | Fixed)) => Ok(Some(ty)),
        Some(ty) if ty != Tick && is_signed_integer(ty).is_some() => Ok(Some(ty)),
        _ => Err(
            Draft::error(format!("a constant cannot have the type {name}"))
                .at(name.span, "")
                .help("use `bool`, `usize`, `u8` to `u64`, `i8` to `i64`, `f32`, `f64` or `Fixed`"),
        ),
    }
}

fn convert(node: &Node, ty: Scalar) -> Result<Value, Draft> {
    match (ty, is_signed_integer(ty)) {
        (_, Some(is_signed)) => node
            .integer(ty.name(), ty.size() as usize, is_signed)
            .map(Value::Int),
        (Scalar::Bool, _) => node.boolean().map(Value::Bool),
        (Scalar::F32, _) => node.f32().map(Value::F32),
        (Scalar::F64, _) => node.f64().map(Value::F64),
        _ => node.fixed().map(Value::Fixed),
    }
}

/// `None` if it is no integer at all.
fn is_signed_integer(ty: Scalar) -> Option<bool> {
    use Scalar::{I8, I16, I32, I64, Tick, U8, U16, U32, U64};
    match ty {
        U8 | U16 | U32 | U64 | Tick => Some(false),
        I8 | I16 | I32 | I64 => Some(true),
        _ => None,
    }
}
