//! The runtime's registration tables for a checked schema.
//!
//! The Rust back end prints them, and the tool uses them as they are. Ids are the model's, except
//! that singletons follow the components.

use bumpalo::Bump;
use mecs_model::reflect::{
    ArchetypeId, ArchetypeInfo, AssetId, AssetInfo, ComponentId, ComponentInfo, ConstantInfo,
    FieldInfo, FieldPlace, HistoryInfo, IndexId, IndexInfo, MessageId, MessageInfo, QueryId,
    QueryInfo, RelationInfo, ScheduleId, ScheduleInfo, SchemaInfo, Storage, SystemId, SystemInfo,
    Term, TypeId, TypeInfo, Types, VariantInfo, VisibilityInfo, VisibilityRule,
};

use crate::model::{self, Delivery, IndexKind, Schema, TypeKind, Value};

impl Schema {
    /// The tables that its generated code has, with their memory in `arena`.
    pub fn tables<'a>(&self, arena: &'a Bump) -> SchemaInfo<'a> {
        let tables = Tables::new(self, arena);
        let types = Types::new(tables.keep(self.types.ids().map(|id| tables.type_info(id))));
        let assets = (self.assets.values()).map(|it| {
            AssetInfo::new(tables.text(&it.name.text), tables.type_of(it.record))
                .replicate(it.replicate)
        });
        SchemaInfo::new(
            tables.text(&self.name),
            self.tick_rate,
            self.fingerprint,
            types,
        )
        .with_constants(tables.keep(self.constants.values().map(|it| tables.constant(it))))
        .with_components(tables.components())
        .with_assets(tables.keep(assets))
        .with_messages(tables.keep(self.messages.values().map(|it| tables.message(it))))
        .with_archetypes(tables.keep(self.archetypes.values().map(|it| tables.archetype(it))))
        .with_queries(tables.keep(self.queries.values().map(|it| tables.query(it))))
        .with_indexes(tables.keep(self.indexes.values().map(|it| tables.index(it))))
        .with_systems(tables.keep(self.systems.values().map(|it| tables.system(it))))
        .with_schedules(tables.keep(self.schedules.values().map(|it| tables.schedule(it))))
        .with_removed(tables.names(&self.removed))
        .with_owner(self.owner.as_ref().map(field_place))
        .with_viewpoint(self.viewpoint.map(message_id))
        .with_origin(self.origin.map(|id| ComponentId(number(id))))
        .with_visibility(tables.keep(self.visibility.iter().map(|it| tables.visibility(it))))
    }

    /// A singleton's position among the components of the tables.
    pub(crate) fn column_of(&self, singleton: model::SingletonId) -> usize {
        self.components.len() + singleton.index()
    }
}

pub(crate) struct Tables<'s, 'a> {
    schema: &'s Schema,
    arena: &'a Bump,
}

impl<'s, 'a> Tables<'s, 'a> {
    pub fn new(schema: &'s Schema, arena: &'a Bump) -> Self {
        Self { schema, arena }
    }

    fn keep<T: Copy>(&self, items: impl Iterator<Item = T>) -> &'a [T] {
        self.arena.alloc_slice_copy(&items.collect::<Vec<_>>())
    }

    fn text(&self, text: &str) -> &'a str {
        self.arena.alloc_str(text)
    }

    fn names(&self, names: &[String]) -> &'a [&'a str] {
        self.keep(names.iter().map(|name| self.text(name)))
    }

    fn ids<T: Copy>(&self, ids: &[impl model::Id], make: fn(u32) -> T) -> &'a [T] {
        self.keep(ids.iter().map(|&id| make(number(id))))
    }

    fn columns(
        &self,
        components: &[model::ComponentId],
        singletons: &[model::SingletonId],
    ) -> &'a [ComponentId] {
        let singletons = singletons
            .iter()
            .map(|&id| self.schema.column_of(id) as u32);
        let components = components.iter().map(|&id| number(id));
        self.keep(components.chain(singletons).map(ComponentId))
    }

    fn type_of(&self, record: model::RecordId) -> TypeId {
        self.schema[record].ty.reflected()
    }

    fn constant(&self, constant: &model::Constant) -> ConstantInfo<'a> {
        let value = match constant.value {
            Value::Signed(value @ 0..) => Value::Unsigned(value.unsigned_abs()),
            Value::F32(value) => Value::F64(value.into()),
            Value::Fixed(value) => Value::F64(value.to_f64()),
            value => value,
        };
        ConstantInfo::new(self.text(&constant.name.text), value).digits(self.text(&constant.digits))
    }

    pub fn type_info(&self, id: model::TypeId) -> TypeInfo<'a> {
        let (schema, ty) = (self.schema, &self.schema[id]);
        let (name, size, align) = (self.text(&ty.name), ty.size as usize, ty.align as usize);
        let (info, doc, renamed_from, removed) = match ty.kind {
            TypeKind::Enum(id) | TypeKind::OneOf(id) => {
                let (it, variants) = (&schema[id], self.members(&schema[id].variants));
                let info = match it.has_data() {
                    true => TypeInfo::one_of(name, size, align, variants),
                    false => TypeInfo::enumeration(name, variants),
                };
                (info, self.text(&it.doc), &it.renamed_from, &it.removed)
            }
            TypeKind::Flags(id) => {
                let it = &schema[id];
                let info = TypeInfo::flags(name, self.members(&it.flags));
                (info, self.text(&it.doc), &it.renamed_from, &it.removed)
            }
            TypeKind::Record(id) => {
                let it = &schema[id];
                let fields = self.keep(it.fields.iter().map(|field| self.field(field)));
                let info = TypeInfo::structure(name, size, align, fields);
                (info, self.text(&it.doc), &it.renamed_from, &it.removed)
            }
            TypeKind::Asset(id) => return TypeInfo::asset(name, self.text(&schema[id].name.text)),
            TypeKind::Prefab(id) => {
                return TypeInfo::prefab(name, self.text(&schema[id].name.text));
            }
            TypeKind::Str(_) => return TypeInfo::str(name, size),
            TypeKind::Opt(item) => return TypeInfo::opt(name, size, align, item.reflected()),
            TypeKind::Array(item, length) => {
                return TypeInfo::array(name, size, align, item.reflected(), length as usize);
            }
            TypeKind::List(item, capacity) => {
                return TypeInfo::list(name, size, align, item.reflected(), capacity as usize);
            }
            TypeKind::Primitive(primitive) => return *primitive.info(),
        };
        (info.with_doc(doc))
            .with_renamed_from(self.names(renamed_from))
            .with_removed(self.names(removed))
    }

    fn members(&self, members: &[model::Member]) -> &'a [VariantInfo<'a>] {
        self.keep(members.iter().map(|member| {
            VariantInfo::new(self.text(&member.name.text))
                .with_doc(self.text(&member.doc))
                .with_renamed_from(self.names(&member.renamed_from))
                .with_payload(member.payload.map(|record| self.type_of(record)))
                .with_removed(self.names(&member.removed))
        }))
    }

    fn field(&self, field: &model::Field) -> FieldInfo<'a> {
        let info = FieldInfo::new(
            self.text(&field.name.text),
            field.offset as usize,
            field.ty.reflected(),
        )
        .with_doc(self.text(&field.doc))
        .with_renamed_from(self.names(&field.renamed_from));
        (field.default.as_ref()).map_or(info, |default| {
            info.with_default(self.arena.alloc_slice_copy(default))
        })
    }

    fn components(&self) -> &'a [ComponentInfo<'a>] {
        let components = self.schema.components.values().map(|it| {
            let fields = self.schema[it.record].fields.iter();
            let relations =
                fields.filter_map(|it| Some(RelationInfo::new(it.offset, it.on_despawn?)));
            ComponentInfo::new(
                self.text(&it.name.text),
                self.type_of(it.record),
                it.storage,
            )
            .enableable(it.enableable)
            .owner_only(it.owner_only)
            .relations(self.keep(relations))
            .reactions(it.reactions.map(|ids| ids.map(message_id)))
            .input(it.input.map(message_id))
            .history(
                it.history
                    .map(|it| HistoryInfo::new(it.ticks, message_id(it.message))),
            )
            .teleport(it.teleport)
            .replicate(it.replicate)
        });
        let singletons = self.schema.singletons.values().map(|it| {
            ComponentInfo::new(
                self.text(&it.name.text),
                self.type_of(it.record),
                (it.resource.as_ref()).map_or(Storage::Singleton, |_| Storage::Resource),
            )
            .replicate(it.replicate)
        });
        self.keep(components.chain(singletons))
    }

    fn message(&self, message: &model::Message) -> MessageInfo<'a> {
        let fields = &self.schema[message.record].fields;
        MessageInfo::new(
            self.text(&message.name.text),
            self.type_of(message.record),
            message.to,
        )
        .reliable(message.delivery == Delivery::Reliable)
        .target_offset(message.target.map(|field| fields[field].offset))
    }

    fn archetype(&self, archetype: &model::Archetype) -> ArchetypeInfo<'a> {
        ArchetypeInfo::new(
            self.text(&archetype.name.text),
            self.columns(&archetype.components, &[]),
        )
        .optional(self.columns(&archetype.optional, &[]))
        .doc(self.text(&archetype.doc))
        .renamed_from(self.names(&archetype.renamed_from))
    }

    fn query(&self, query: &model::Query) -> QueryInfo<'a> {
        let terms =
            |ids: &[model::ComponentId], term| self.ids(ids, ComponentId).iter().copied().map(term);
        let disabled = self.ids(&query.disabled, ComponentId);
        let fetched = self.ids(&query.fetch, ComponentId);
        let fetches = fetched.iter().map(|&id| match disabled.contains(&id) {
            true => Term::FetchDisabled(id),
            false => Term::Fetch(id),
        });
        let filters = [
            terms(&query.optional, Term::Optional as fn(ComponentId) -> Term),
            terms(&query.with, Term::With),
            terms(&query.without, Term::Without),
            terms(&query.any, Term::Any),
        ];
        let unfetched = disabled.iter().filter(|id| !fetched.contains(id));
        let all = (fetches.chain(filters.into_iter().flatten()))
            .chain(unfetched.copied().map(Term::Disabled));
        QueryInfo::new(self.text(&query.name.text), self.keep(all)).doc(self.text(&query.doc))
    }

    fn index(&self, index: &model::Index) -> IndexInfo<'a> {
        let cell = match index.kind {
            IndexKind::Grid { cell } => Some(cell),
            IndexKind::Key => None,
        };
        let (name, component) = (
            self.text(&index.name.text),
            ComponentId(number(index.component)),
        );
        IndexInfo::new(name, component, index.offset, index.ty.reflected())
            .doc(self.text(&index.doc))
            .cell(cell)
            .query(index.query.map(|query| QueryId(number(query))))
    }

    fn visibility(&self, it: &model::Visibility) -> VisibilityInfo<'a> {
        let rule = match &it.rule {
            model::Rule::Bits { shown, viewer } => VisibilityRule::Bits {
                shown: field_place(shown),
                viewer: field_place(viewer),
            },
            &model::Rule::Range {
                index,
                viewer,
                radius,
            } => VisibilityRule::Range {
                index: IndexId(number(index)),
                viewer: QueryId(number(viewer)),
                radius,
            },
        };
        VisibilityInfo::new(self.text(&it.name.text), rule)
            .doc(self.text(&it.doc))
            .renamed_from(self.names(&it.renamed_from))
    }

    fn system(&self, it: &model::System) -> SystemInfo<'a> {
        let query = |seen: &model::SystemQuery| QueryId(number(seen.query));
        SystemInfo::new(self.text(&it.name.text), ScheduleId(number(it.schedule)))
            .doc(self.text(&it.doc))
            .each(it.each.as_ref().map(query))
            .queries(self.keep(it.queries.iter().map(query)))
            .reads(self.columns(&it.reads.components, &it.reads.singletons))
            .assets(self.ids(&it.reads.assets, AssetId))
            .indexes(self.ids(&it.reads.indexes, IndexId))
            .reads_previous(self.columns(&it.previous_components, &it.previous_singletons))
            .writes(self.columns(&it.writes_components, &it.writes_singletons))
            .sends(self.ids(&it.sends, MessageId))
            .receives(self.ids(&it.receives, MessageId))
            .receives_previous(self.ids(&it.receives_previous, MessageId))
            .spawns(self.ids(&it.spawns, ArchetypeId))
            .despawns(it.despawns)
            .requires(self.ids(&it.requires, QueryId))
            .predict(it.predict)
    }

    fn schedule(&self, schedule: &model::Schedule) -> ScheduleInfo<'a> {
        let stages = schedule.stages.iter().map(|it| self.ids(it, SystemId));
        let order = self.ids(&schedule.order, SystemId);
        ScheduleInfo::new(self.text(&schedule.name.text), order, self.keep(stages))
            .renamed_from(self.names(&schedule.renamed_from))
    }
}

fn field_place(place: &model::Place) -> FieldPlace {
    FieldPlace::new(
        ComponentId(number(place.component)),
        place.offset,
        place.ty.reflected(),
    )
}

fn message_id(id: model::MessageId) -> MessageId {
    MessageId(number(id))
}

fn number(id: impl model::Id) -> u32 {
    id.index() as u32
}
