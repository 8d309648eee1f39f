//! `[const]`, and the numbers and booleans that may be written as a constant's name.

use mecs_model::encode::{Positions, Scope};
use mecs_model::reflect::Kind;

use super::Resolver;
use super::scope::CONSTANT;
use crate::limits;
use crate::model::{Constant, Name, Primitive, Value};
use crate::parse::tree::shown;
use crate::parse::{Decl, Item, Node, ast};
use crate::report::{Draft, Report};
use crate::source::Text;

const TICK_RATE_DEFAULT: u32 = 60;

impl Resolver<'_, '_> {
    pub(super) fn resolve_constants(&mut self) {
        let constants = self.ast.constants.iter().map(|decl| {
            let (ty, value) = self.type_and_value(decl).unwrap_or_else(|| {
                self.scope.mark_broken(&decl.name.text);
                (None, Value::Unsigned(0))
            });
            let digits = match (value, decl.body.value.as_ref().map(|node| &node.item)) {
                (_, Some(Item::Float(digits))) => digits.clone(),
                (Value::Unsigned(_) | Value::Signed(_), _) => String::new(),
                (_, Some(Item::Integer(whole))) => whole.to_string(),
                _ => String::new(),
            };
            Constant {
                name: Name::new(&decl.name.text),
                doc: decl.doc.clone(),
                ty,
                value,
                digits,
            }
        });
        self.schema.constants = constants.collect();
    }

    fn type_and_value(&mut self, decl: &Decl<ast::Constant>) -> Option<(Option<Primitive>, Value)> {
        let node = decl.body.value.as_ref()?;
        let ty = match (&decl.body.ty, &node.item) {
            (Some(ty), _) => self.or_report(constant_type(ty))?,
            _ if decl.key_errors.is_invalid("type") => return None,
            (None, Item::Integer(value)) if u32::try_from(*value).is_ok() => None,
            (None, Item::Integer(value)) if *value > i64::MAX.into() => Some(Primitive::U64),
            (None, Item::Integer(_)) => Some(Primitive::I64),
            (None, Item::Float(_)) => Some(Primitive::F32),
            (None, Item::Bool(_)) => Some(Primitive::Bool),
            (None, _) => return self.or_report(Err(node.expected("a number or a boolean"))),
        };
        Some((
            ty,
            self.or_report(convert(node, ty.unwrap_or(Primitive::U32)))?,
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

    /// An `f32` that is finite, positive and not subnormal.
    pub fn distance(&mut self, node: &Node, what: &str) -> Option<f32> {
        let value = convert(&*self.literal(node)?, Primitive::F32);
        match self.or_report(value)? {
            Value::F32(distance) if distance.is_normal() && distance > 0.0 => Some(distance),
            _ => {
                let draft = Draft::error(format!("{what} must be finite and positive"));
                self.or_report(Err(draft.at(node.span, "")))
            }
        }
    }
}

impl<'s> Scope<'s> for Resolver<'_, 's> {
    fn report(&mut self) -> &mut Report<'s> {
        self.report
    }

    fn positions(&mut self) -> &mut Positions {
        &mut self.positions
    }

    fn constant(&mut self, name: &Text) -> Option<Item> {
        let id = self.look_up(name, &CONSTANT)?;
        Some(Item::of_constant(
            self.schema[id].value,
            &self.schema[id].digits,
        ))
    }

    /// Content checks the defaults that it leaves in place.
    fn admits_reference(&mut self, _: Kind<'_>, _: &Text) -> bool {
        true
    }

    fn admits_infinity(&self) -> bool {
        true
    }
}

fn constant_type(name: &Text) -> Result<Option<Primitive>, Draft> {
    use Primitive::{Bool, F32, F64, Fixed, Tick};
    match Primitive::named(&name.text) {
        None if name.text == "usize" => Ok(None),
        Some(ty @ (Bool | F32 | F64 | Fixed)) => Ok(Some(ty)),
        Some(ty) if ty != Tick && ty.integer_range().is_some() => Ok(Some(ty)),
        _ => Err(
            Draft::error(format!("a constant cannot have the type {name}"))
                .at(name.span, "")
                .help("use `bool`, `usize`, `u8` to `u64`, `i8` to `i64`, `f32`, `f64` or `Fixed`"),
        ),
    }
}

pub(super) fn convert(node: &Node, ty: Primitive) -> Result<Value, Draft> {
    Ok(ty.read(&node.bits(ty)?.to_le_bytes()[..ty.info().size]))
}
