//! Values as a person reads them: records by name, and nothing that could pass for other text.

use crate::field::{AXES, Part, axes_of, unwrapped};
use mecs_model::export::Names;
use mecs_runtime::reflect::{Kind, Scalar, ValueRef};
use serde::Serialize;
use std::collections::BTreeSet;
use std::fmt::Write;

/// A line that has reached this length leaves out further fields and items.
const LINE_BYTES_MAX: usize = 160;
/// The most items of a list that are shown one by one.
const ITEMS_MAX: usize = 1024;

/// A value on one line, and what it leads to.
#[derive(Default, Serialize)]
pub(crate) struct Cell {
    pub(crate) text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    entity: Option<String>,
    /// The asset of which the text names a record.
    #[serde(skip_serializing_if = "Option::is_none")]
    asset: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_number: bool,
}

/// A value in a tree.
#[derive(Serialize)]
pub(crate) struct Node {
    name: String,
    path: String,
    #[serde(rename = "type")]
    ty: String,
    doc: String,
    #[serde(flatten)]
    cell: Cell,
    /// How many parts it has. They are listed only if it is open.
    count: usize,
    parts: Vec<Node>,
}

#[derive(Clone, Copy)]
pub(crate) struct Printer<'a> {
    names: &'a dyn Names,
    /// Whether floats are rounded to fit a table.
    is_brief: bool,
    line_bytes_max: usize,
}

impl<'a> Printer<'a> {
    pub(crate) fn exact(names: &'a dyn Names) -> Self {
        Self {
            names,
            is_brief: false,
            line_bytes_max: LINE_BYTES_MAX,
        }
    }

    pub(crate) fn brief(names: &'a dyn Names) -> Self {
        Self {
            is_brief: true,
            ..Self::exact(names)
        }
    }

    /// For a search or a sort, to which the end of a long value matters too.
    pub(crate) fn whole(names: &'a dyn Names) -> Self {
        Self {
            line_bytes_max: usize::MAX,
            ..Self::exact(names)
        }
    }

    /// The name in an enum, a text, or the name of a record or a prefab.
    pub(crate) fn word<'b>(self, part: Part<'b>) -> Option<&'b str>
    where
        'a: 'b,
    {
        let value = unwrapped(part.value)?;
        match (value.variant(), value.scalar()) {
            (Some((variant, _)), _) => Some(variant.name),
            (_, Some(Scalar::Str(text))) => Some(text),
            (_, Some(Scalar::Asset(id) | Scalar::Prefab(id))) => {
                self.names.name(value.type_info().kind, id)
            }
            _ => None,
        }
    }

    pub(crate) fn text(self, part: Part<'_>) -> String {
        let mut text = String::new();
        self.write(&mut text, part);
        text
    }

    pub(crate) fn cell(self, part: Part<'_>) -> Cell {
        let mut cell = Cell {
            text: self.text(part),
            is_number: part.number().is_some(),
            ..Cell::default()
        };
        match (
            part.scalar(),
            unwrapped(part.value).map(|it| it.type_info().kind),
        ) {
            (Some(Scalar::Entity(it)), _) if it.is_some() => cell.entity = Some(it.to_string()),
            (_, Some(Kind::Asset { name })) if self.word(part).is_some() => {
                cell.asset = Some(name.into())
            }
            _ => {}
        }
        cell
    }

    /// The fields of a struct, each with its name.
    pub(crate) fn cells(self, value: ValueRef<'_>) -> Vec<(String, Cell)> {
        let fields = value.fields();
        (fields.map(|(field, value)| (field.name.into(), self.cell(value.into())))).collect()
    }

    fn write(mut self, out: &mut String, part: Part<'_>) {
        // A file can declare any number of parts that take no bytes.
        if part.value.bytes().is_empty() {
            self.line_bytes_max = LINE_BYTES_MAX;
        }
        let Some(value) = unwrapped(part.value) else {
            return out.push_str("none");
        };
        let kind = value.type_info().kind;
        if let (Some((_, count)), None) = (axes_of(kind), part.axis) {
            let axes = (0..count).map(Some).map(|axis| ("", Part { value, axis }));
            return self.write_all(out, ["(", ")"], axes);
        }
        if let Some((variant, Some(payload))) = value.variant() {
            _ = write!(out, "{} ", variant.name.escape_debug());
            return self.write(out, payload.into());
        }
        let number = part.number().unwrap_or_default();
        let is_none = kind.has_none() && value.bytes().iter().all(|&byte| byte == 0);
        _ = match (part.scalar(), kind) {
            _ if is_none => write!(out, "none"),
            (Some(Scalar::F32(_) | Scalar::F64(_) | Scalar::Fixed(_)), _)
                if self.is_brief && (number == 0.0 || (0.01..1e9).contains(&number.abs())) =>
            {
                write!(out, "{number:.2}")
            }
            (Some(Scalar::Fixed(it)), _) => write!(out, "{:?}", it.to_f64()),
            (Some(Scalar::Tick(it)), _) => write!(out, "{}", it.get()),
            (Some(Scalar::PlayerId(it)), _) => write!(out, "{}", it.get()),
            (Some(Scalar::Asset(id) | Scalar::Prefab(id)), _) => match self.word(part) {
                Some(name) => write!(out, "{}", name.escape_debug()),
                None => write!(out, "unknown {id:#x}"),
            },
            (Some(scalar), _) => write!(out, "{scalar}"),
            (None, Kind::Struct(_)) => {
                let fields = value.fields().map(|(field, it)| (field.name, it.into()));
                return self.write_all(out, ["{", "}"], fields);
            }
            (None, _) => {
                return self.write_all(out, ["[", "]"], value.elements().map(|it| ("", it.into())));
            }
        };
    }

    fn write_all<'b>(
        self,
        out: &mut String,
        [open, close]: [&str; 2],
        parts: impl Iterator<Item = (&'b str, Part<'b>)>,
    ) {
        out.push_str(open);
        for (index, (name, part)) in parts.enumerate() {
            out.push_str(if index == 0 { "" } else { ", " });
            if out.len() >= self.line_bytes_max {
                out.push('…');
                break;
            }
            if !name.is_empty() {
                _ = write!(out, "{}: ", name.escape_debug());
            }
            self.write(out, part);
        }
        out.push_str(close);
    }

    /// The parts of a value as trees. Only those whose paths are in `open` list their own parts.
    pub(crate) fn nodes(
        self,
        value: ValueRef<'_>,
        path: &str,
        open: &BTreeSet<String>,
    ) -> Vec<Node> {
        let Some(value) = unwrapped(value) else {
            return Vec::new();
        };
        if let Some((variant, Some(payload))) = value.variant() {
            return self.nodes(payload, &format!("{path}.{}", variant.name), open);
        }
        let node = |name: String, path: String, doc: &str, part: Part<'_>| Node {
            ty: match (part.axis, axes_of(part.value.type_info().kind)) {
                (Some(_), Some((axis, _))) => axis.name().into(),
                _ => part.value.type_info().name.into(),
            },
            doc: doc.into(),
            cell: self.cell(part),
            count: part.axis.map_or_else(|| count_parts(part.value), |_| 0),
            parts: match part.axis.is_none() && open.contains(&path) {
                true => self.nodes(part.value, &path, open),
                false => Vec::new(),
            },
            name,
            path,
        };
        let axes = (0..axes_of(value.type_info().kind).map_or(0, |it| it.1)).map(|index| {
            let (name, axis) = (AXES[index], Some(index));
            node(
                name.into(),
                format!("{path}.{name}"),
                "",
                Part { value, axis },
            )
        });
        let fields = value.fields().map(|(it, value)| {
            node(
                it.name.into(),
                format!("{path}.{}", it.name),
                it.doc,
                value.into(),
            )
        });
        let items = value.elements().take(ITEMS_MAX).enumerate();
        let items =
            items.map(|(at, it)| node(format!("[{at}]"), format!("{path}[{at}]"), "", it.into()));
        axes.chain(fields).chain(items).collect()
    }
}

fn count_parts(value: ValueRef<'_>) -> usize {
    unwrapped(value).map_or(0, |value| match value.variant() {
        Some((_, Some(payload))) => count_parts(payload),
        _ => {
            let axes = axes_of(value.type_info().kind).map_or(0, |it| it.1);
            axes + value.fields().len() + value.elements().len()
        }
    })
}
