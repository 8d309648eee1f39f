//! Enums, flags, and the declarations that have fields.

use super::scope::{COMPONENT, Symbol};
use super::{FieldType, Resolver};
use crate::diagnostic::and_list;
use crate::limits;
use crate::model::{
    self, Asset, BuiltIn, Component, Delivery, Enum, Field, Flags, Id, Member, Message, Name,
    OnDespawn, Primitive, Recipient, Record, RecordId, RecordKind, Singleton, Storage, TypeId,
    TypeKind,
};
use crate::names;
use crate::parse::built_in::split_reaction;
use crate::parse::{Decl, ast};
use crate::report::Draft;
use crate::source::Text;

impl Resolver<'_, '_> {
    pub(super) fn resolve_enums_and_flags(&mut self) {
        let enums = self.ast.enums.iter().map(|decl| Enum {
            name: Name::new(&decl.name.text),
            doc: decl.doc.clone(),
            renamed_from: decl.old_names(),
            removed: self.removed_members(decl, &decl.body),
            ty: TypeId::UNKNOWN,
            repr: if decl.body.len() <= 256 {
                Primitive::U8
            } else {
                Primitive::U16
            },
            variants: self.members(decl, "variants", Name::new, names::check_verbatim),
        });
        self.schema.enums = enums.collect();
        let flags = self.ast.flags.iter().map(|decl| Flags {
            name: Name::new(&decl.name.text),
            doc: decl.doc.clone(),
            renamed_from: decl.old_names(),
            removed: self.removed_members(decl, &decl.body),
            ty: TypeId::UNKNOWN,
            repr: match decl.body.len() {
                0..=8 => Primitive::U8,
                9..=16 => Primitive::U16,
                17..=32 => Primitive::U32,
                _ => Primitive::U64,
            },
            flags: self.members(decl, "flags", Name::of_flag, names::check_identifier),
        });
        self.schema.flags = flags.collect();
    }

    fn members(
        &mut self,
        decl: &Decl<ast::Members>,
        key: &str,
        spell: fn(&str) -> Name,
        check: fn(&Text) -> Result<(), Draft>,
    ) -> Vec<Member> {
        if decl.body.is_empty() && !decl.key_errors.may_be_misspelt(key) {
            self.report.add(
                Draft::error(format!("{} has no {key}", decl.name))
                    .at(decl.name.span, "")
                    .help(format!("list at least one: `{key} = [\"First\"]`")),
            );
        }
        if decl.body.is_empty() || decl.key_errors.is_invalid(key) {
            self.scope.mark_broken(&decl.name.text);
        }
        let valid = decl
            .body
            .iter()
            .filter(|m| self.or_report(check(&m.name)).is_some());
        let spelled = valid.map(|m| (&m.name, spell(&m.name.text).rust)).collect();
        self.check_distinct(spelled);
        self.check_renames(decl.body.iter());
        let member = |member: &Decl<()>| Member {
            name: spell(&member.name.text),
            doc: member.doc.clone(),
            renamed_from: member.old_names(),
            payload: (self
                .scope
                .payloads
                .get(&*format!("{}.{}", decl.name.text, member.name.text)))
            .copied(),
            removed: member.removed.iter().map(|it| it.text.clone()).collect(),
        };
        decl.body.iter().map(member).collect()
    }

    pub(super) fn resolve_records(&mut self) -> Vec<Vec<Option<FieldType>>> {
        let mut field_types = Vec::new();
        for (index, decl) in self.ast.records.iter().enumerate() {
            let (fields, types) = self.fields(decl).into_iter().unzip();
            field_types.push(types);
            let record = Record {
                name: Name::new(&decl.name.text),
                doc: decl.doc.clone(),
                renamed_from: decl.old_names(),
                removed: self.removed_members(decl, &decl.body.fields),
                kind: match self.scope.records[index] {
                    Symbol::Component(id) => RecordKind::Component(id),
                    Symbol::Singleton(id) => RecordKind::Singleton(id),
                    Symbol::Asset(id) => RecordKind::Asset(id),
                    Symbol::Message(id) => RecordKind::Message(id),
                    Symbol::Resource(id) => RecordKind::Resource(id),
                    _ if matches!(decl.body.kind, ast::RecordKind::Payload) => RecordKind::Payload,
                    _ => RecordKind::Struct,
                },
                ty: TypeId::UNKNOWN,
                fields,
                max_size: self.max_size(&decl.body),
            };
            self.add_to_its_kind(decl, record.name.clone(), RecordId::from_index(index));
            self.schema.records.push(record);
        }
        field_types
    }

    fn max_size(&mut self, record: &ast::Record) -> u32 {
        use ast::RecordKind::{Asset, BuiltIn, Payload, Singleton, Struct};
        let cap = match record.kind {
            Struct | Asset { .. } | Singleton { replicate: false } => limits::TYPE_BYTES,
            // An enum's tag, or a message's entity, takes up to 8 bytes.
            Payload => limits::TYPE_BYTES - 8,
            BuiltIn(which) if which.is_reaction() => limits::WIRE_BYTES + 8,
            // Up to three numbers come before a component.
            BuiltIn(model::BuiltIn::Input | model::BuiltIn::Past) => limits::WIRE_BYTES + 24,
            _ => limits::WIRE_BYTES,
        };
        let declared = record.max_size.as_ref();
        declared
            .and_then(|node| self.count(node, "`max_size`", cap))
            .unwrap_or(cap)
    }

    fn add_to_its_kind(&mut self, decl: &Decl<ast::Record>, name: Name, record: RecordId) {
        let resource = self.resource_path(decl);
        let (schema, body) = (&mut self.schema, &decl.body);
        let (to, delivery, built_in) = match body.kind {
            ast::RecordKind::Struct | ast::RecordKind::Payload => return,
            ast::RecordKind::Asset { replicate } => {
                return schema.assets.push(Asset {
                    name,
                    record,
                    replicate,
                });
            }
            ast::RecordKind::Singleton { .. } | ast::RecordKind::Resource(_) => {
                return schema.singletons.push(Singleton {
                    name,
                    record,
                    resource,
                    replicate: matches!(body.kind, ast::RecordKind::Singleton { replicate: true }),
                    writer: None,
                });
            }
            ast::RecordKind::Origin => {
                let components = &mut schema.components;
                schema.origin = Some(Id::from_index(components.len()));
                return components.push(plain_component(name, record));
            }
            ast::RecordKind::Component {
                sparse,
                enableable,
                replicate,
                ..
            } => {
                let storage = match sparse {
                    _ if body.fields.is_empty() => Storage::Tag,
                    true => Storage::Sparse,
                    false => Storage::Dense,
                };
                let component = Component {
                    storage,
                    enableable,
                    replicate: replicate.is_some_and(|it| it.0 != ast::Replicate::No),
                    owner_only: replicate.is_some_and(|it| it.0 == ast::Replicate::Owner),
                    ..plain_component(name, record)
                };
                return schema.components.push(component);
            }
            ast::RecordKind::Message { to, delivery, .. } => (to, delivery, None),
            ast::RecordKind::BuiltIn(which) => {
                (Recipient::Systems, Delivery::Reliable, Some(which))
            }
        };
        let (target, senders, receivers) = (None, Vec::new(), Vec::new());
        let message = Message {
            name,
            record,
            to,
            delivery,
            target,
            built_in,
            senders,
            receivers,
        };
        schema.messages.push(message);
    }

    /// `None` for anything but a resource, and empty after an error.
    fn resource_path(&mut self, decl: &Decl<ast::Record>) -> Option<String> {
        let ast::RecordKind::Resource(path) = &decl.body.kind else {
            return None;
        };
        if path.is_none() {
            decl.report_missing("type", "type = \"crate::physics::Physics\"", self.report);
        }
        let path = path
            .as_ref()
            .and_then(|it| self.or_report(names::type_path(it)));
        Some(path.unwrap_or_default())
    }

    /// A field's `on_despawn`, if it may have one.
    fn relation(
        &mut self,
        owner: &ast::Record,
        field: &Decl<ast::Field>,
        ty: &FieldType,
    ) -> Option<OnDespawn> {
        let on_despawn = field.body.on_despawn?;
        let draft = Draft::error(format!("{} cannot have `on_despawn`", field.name));
        let draft = if !matches!(owner.kind, ast::RecordKind::Component { .. }) {
            let help = "move the field to a component, or check it with `is_alive`";
            draft
                .at(field.name.span, "this is not a component's own field")
                .help(help)
        } else if !matches!(ty, FieldType::Leaf(TypeKind::Primitive(Primitive::Entity))) {
            let help = "use `Entity`, which can be none; for many, give each of them a field that names this one";
            draft
                .at(field.body.ty.as_ref()?.span, "this is not `Entity`")
                .help(help)
        } else {
            return Some(on_despawn);
        };
        self.or_report(Err(draft))
    }

    fn fields(&mut self, decl: &Decl<ast::Record>) -> Vec<(Field, Option<FieldType>)> {
        use ast::RecordKind::{Asset, Message, Singleton, Struct};
        let body = &decl.body;
        let needs_fields = matches!(body.kind, Struct | Singleton { .. } | Asset { .. });
        if needs_fields && body.fields.is_empty() && !decl.key_errors.may_be_misspelt("fields") {
            self.report.add(
                Draft::error(format!("{} has no fields", decl.name))
                    .at(decl.name.span, "")
                    .note("only a component or a message can be empty")
                    .help("add one, such as `fields.value = \"u32\"`"),
            );
        }
        self.check_renames(body.fields.iter());
        let mut fields = Vec::new();
        for field in &body.fields {
            self.or_report(names::check_verbatim(&field.name));
            let ty = field.body.ty.as_ref().and_then(|text| match body.kind {
                ast::RecordKind::BuiltIn(which)
                    if field.name.text == "value" && which != BuiltIn::Viewpoint =>
                {
                    self.component_type(text)
                }
                _ => self.field_type(text),
            });
            let on_despawn = ty.as_ref().and_then(|ty| self.relation(body, field, ty));
            let unplaced = unplaced_field(&field.name.text, &field.doc);
            fields.push((
                Field {
                    renamed_from: field.old_names(),
                    on_despawn,
                    ..unplaced
                },
                ty,
            ));
        }
        if let Message {
            to: Recipient::Server,
            ..
        } = body.kind
        {
            if let Some(own) = body.fields.iter().find(|field| field.name.text == "player") {
                self.report.add(
                    Draft::error(format!("{} already has a field `player`", decl.name))
                        .at(own.name.span, "")
                        .note("the engine adds `player: PlayerId` to every message to the server")
                        .help("remove this field, or rename it if it is not the sender"),
                );
            }
            let player = unplaced_field("player", "The sender. The engine fills this in.");
            let ty = FieldType::Leaf(TypeKind::Primitive(Primitive::PlayerId));
            fields.push((
                Field {
                    stamped: true,
                    ..player
                },
                Some(ty),
            ));
        }
        fields
    }

    pub(super) fn resolve_targets(&mut self) {
        for id in self.schema.messages.ids() {
            let record = self.schema[id].record;
            if let ast::RecordKind::Message {
                target: Some(name), ..
            } = &self.record_decl(record).body.kind
            {
                self.schema.messages[id].target = self.target(record, name);
            }
            if let Some((which, component)) = split_reaction(&self.record_decl(record).name)
                .filter(|_| self.schema[id].built_in.is_some())
                && let Some(component) = self.look_up(&component, &COMPONENT)
            {
                self.schema.messages[id].target = Some(0);
                let reactions = self.schema.components[component]
                    .reactions
                    .get_or_insert([id; 2]);
                reactions[usize::from(which == BuiltIn::Removed)] = id;
            }
        }
    }

    fn target(&mut self, record: RecordId, name: &Text) -> Option<usize> {
        let position = self.field_named(record, name)?;
        let ty = &self.schema[self.schema[record].fields[position].ty.known()?];
        if ty.kind == TypeKind::Primitive(Primitive::Entity) {
            return Some(position);
        }
        let draft = Draft::error("a message's `target` must be an `Entity` field")
            .at(name.span, format!("this is of type `{}`", ty.name));
        self.or_report(Err(draft))
    }

    /// The position of a field that a key refers to.
    pub fn field_named(&mut self, id: RecordId, name: &Text) -> Option<usize> {
        let record = &self.schema[id];
        let names = || record.fields.iter().map(|field| field.name.text.as_str());
        let position = names().position(|field| field == name.text);
        if position.is_none() && !self.record_decl(id).key_errors.may_be_misspelt("fields") {
            let message = format!("`{}` has no field {name}", record.name);
            let advice = || match record.fields.len() {
                0 => "it has no fields at all".to_owned(),
                _ => format!("it has {}", and_list(names())),
            };
            let draft = Draft::error(message).at(name.span, "");
            self.report.add_unknown(draft, &name.text, names(), advice);
        }
        position
    }
}

fn plain_component(name: Name, record: RecordId) -> Component {
    Component {
        name,
        record,
        storage: Storage::Dense,
        enableable: false,
        replicate: false,
        owner_only: false,
        writer: None,
        reactions: None,
        input: None,
        history: None,
        teleport: None,
    }
}

fn unplaced_field(name: &str, doc: &str) -> Field {
    Field {
        name: Name::new(name),
        doc: doc.to_owned(),
        renamed_from: Vec::new(),
        ty: TypeId::UNKNOWN,
        offset: 0,
        padding_after: 0,
        default: None,
        stamped: false,
        on_despawn: None,
    }
}
