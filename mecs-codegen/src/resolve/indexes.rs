//! Indexes, and the paths to their fields.

use super::Resolver;
use super::scope::{COMPONENT, QUERY};
use crate::model::{ComponentId, Id, Index, IndexKind, Name, Place, TypeId, TypeKind};
use crate::parse::{Decl, ast};
use crate::report::Draft;
use crate::source::Text;

impl Resolver<'_, '_> {
    pub(super) fn resolve_indexes(&mut self) {
        let indexes = self.ast.indexes.iter().map(|decl| {
            let query = decl
                .body
                .query
                .as_ref()
                .and_then(|name| self.look_up(name, &QUERY));
            let (kind, place) = self.kind_and_place(decl).unwrap_or_else(|| {
                self.scope.mark_broken(&decl.name.text);
                let component = ComponentId::from_index(0);
                (
                    IndexKind::Key,
                    Place {
                        component,
                        path: vec![],
                        offset: 0,
                        ty: TypeId::UNKNOWN,
                    },
                )
            });
            let Place {
                component,
                path,
                offset,
                ty,
            } = place;
            let (name, doc) = (Name::new(&decl.name.text), decl.doc.clone());
            let renamed_from = decl.old_names();
            Index {
                name,
                doc,
                renamed_from,
                kind,
                component,
                path,
                offset,
                ty,
                query,
            }
        });
        self.schema.indexes = indexes.collect();
    }

    fn kind_and_place(&mut self, decl: &Decl<ast::Index>) -> Option<(IndexKind, Place)> {
        let name = &decl.name;
        let draft = match (&decl.body.grid, &decl.body.key) {
            (Some(path), None) => return self.grid_kind(decl).zip(self.grid_place(path)),
            (None, Some(path)) => {
                if let Some(cell) = &decl.body.cell {
                    let draft = Draft::error("only a `grid` index has a `cell`").at(cell.span, "");
                    self.report
                        .add(draft.help("remove `cell`, or change `key` to `grid`"));
                }
                return Some((IndexKind::Key, self.key_place(path)?));
            }
            (Some(grid), Some(key)) => Draft::error(format!("{name} has both `grid` and `key`"))
                .at(key.span, "")
                .at(grid.span, "")
                .help("declare an index for each"),
            _ if decl.key_errors.may_be_misspelt("grid")
                || decl.key_errors.may_be_misspelt("key") =>
            {
                return None;
            }
            (None, None) => Draft::error(format!("{name} has neither `grid` nor `key`"))
                .at(name.span, "")
                .help("add `key = \"Component.field\"`, or `grid` and `cell`"),
        };
        self.or_report(Err(draft))
    }

    fn grid_kind(&mut self, decl: &Decl<ast::Index>) -> Option<IndexKind> {
        let draft = match &decl.body.cell {
            Some(node) => {
                return self
                    .distance(node, "`cell`")
                    .map(|cell| IndexKind::Grid { cell });
            }
            None if decl.key_errors.may_be_misspelt("cell") => return None,
            None => Draft::error(format!("the grid {} has no `cell`", decl.name))
                .at(decl.name.span, "")
                .help("add a cell size near your usual search radius, such as `cell = 8.0`"),
        };
        self.or_report(Err(draft))
    }

    fn grid_place(&mut self, path: &Text) -> Option<Place> {
        let place = self.place(path)?;
        let ty = &self.schema[place.ty];
        if matches!(ty.kind, TypeKind::Primitive(it) if matches!(it.axes(), Some((_, 2 | 3)))) {
            return Some(place);
        }
        let draft = Draft::error("a grid needs a vector of two or three axes, such as `Vec2`")
            .at(path.span, format!("this is of type `{}`", ty.name));
        self.or_report(Err(draft))
    }

    fn key_place(&mut self, path: &Text) -> Option<Place> {
        let place = self.place(path)?;
        let ty = &self.schema[place.ty];
        if !ty.has_floats {
            return Some(place);
        }
        let draft = Draft::error("a key cannot hold floats")
            .at(path.span, format!("this is of type `{}`", ty.name))
            .note("keys are compared exactly, and floats that look equal often are not")
            .help("use integers or `Fixed`, or a `grid` for positions");
        self.or_report(Err(draft))
    }

    pub(super) fn place(&mut self, text: &Text) -> Option<Place> {
        if !text.text.contains('.') || text.text.split('.').any(str::is_empty) {
            let draft =
                Draft::error(format!("{text} is not the path of a field")).at(text.span, "");
            return self.or_report(Err(draft.help("write it as `Component.field`")));
        }
        let mut start = 0;
        let mut steps = text.text.split('.').map(|step| {
            start += step.len() + 1;
            text.slice(start - step.len() - 1..start - 1)
        });
        let component = self.look_up(&steps.next()?, &COMPONENT)?;
        let mut place = Place {
            component,
            path: Vec::new(),
            offset: 0,
            ty: TypeId::UNKNOWN,
        };
        let mut record = self.schema[component].record;
        for step in steps {
            if let Some(outer) = place.ty.known() {
                let TypeKind::Record(inner) = self.schema[outer].kind else {
                    let message = format!("`{}` has no field {step}", self.schema[outer].name);
                    let draft = Draft::error(message).at(step.span, "");
                    return self.or_report(Err(draft.note("a path leads through structs only")));
                };
                record = inner;
            }
            let position = self.field_named(record, &step)?;
            let field = &self.schema[record].fields[position];
            place.ty = field.ty.known()?;
            place.offset += field.offset;
            place.path.push(field.name.clone());
        }
        Some(place)
    }
}
