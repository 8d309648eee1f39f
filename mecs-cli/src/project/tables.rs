//! The runtime's registration tables, built from a checked schema without compiling it.
//!
//! They are what the generator emits, field for field, and a test compares the two.

use bumpalo::Bump;
use mecs_codegen::model::{self, Delivery, IndexKind, Schema, TypeKind, Value};
use mecs_runtime::primitives::Fixed;
use mecs_runtime::reflect::{
    ArchetypeId, ArchetypeInfo, AssetId, AssetInfo, ComponentId, ComponentInfo, ConstantInfo,
    FieldInfo, IndexId, IndexInfo, MessageId, MessageInfo, QueryId, QueryInfo, Recipient, Scalar,
    ScheduleId, ScheduleInfo, SchemaInfo, Storage, SystemId, SystemInfo, Term, TypeId, TypeInfo,
    Types, VariantInfo,
};

pub fn build<'a>(schema: &'a Schema, arena: &'a Bump) -> SchemaInfo<'a> {
    let tables = Tables { schema, arena };
    let types = tables.keep(schema.types.values().map(|ty| tables.ty(ty)));
    let assets = (schema.assets.values())
        .map(|asset| AssetInfo::new(&asset.name.text, tables.type_of(asset.record)));
    SchemaInfo::new(
        &schema.name,
        schema.tick_rate,
        schema.fingerprint,
        Types::new(types),
    )
    .with_constants(tables.keep(schema.constants.values().filter_map(constant)))
    .with_components(tables.components())
    .with_assets(tables.keep(assets))
    .with_messages(tables.keep(schema.messages.values().map(|it| tables.message(it))))
    .with_archetypes(tables.keep(schema.archetypes.values().map(|it| tables.archetype(it))))
    .with_queries(tables.keep(schema.queries.values().map(|it| tables.query(it))))
    .with_indexes(tables.keep(schema.indexes.values().map(index)))
    .with_systems(tables.keep(schema.systems.values().map(|it| tables.system(it))))
    .with_schedules(tables.keep(schema.schedules.values().map(|it| tables.schedule(it))))
    .with_removed(tables.names(&schema.removed))
}

struct Tables<'a> {
    schema: &'a Schema,
    arena: &'a Bump,
}

impl<'a> Tables<'a> {
    fn keep<T: Copy>(&self, items: impl Iterator<Item = T>) -> &'a [T] {
        self.arena.alloc_slice_copy(&items.collect::<Vec<_>>())
    }

    fn names(&self, names: &'a [String]) -> &'a [&'a str] {
        self.keep(names.iter().map(String::as_str))
    }

    fn ids<T: Copy>(&self, ids: &[impl model::Id], make: fn(u32) -> T) -> &'a [T] {
        self.keep(ids.iter().map(|&id| make(number(id))))
    }

    /// Singletons follow the components.
    fn columns(
        &self,
        components: &[model::ComponentId],
        singletons: &[model::SingletonId],
    ) -> &'a [ComponentId] {
        let first = self.schema.components.len() as u32;
        let singletons = singletons.iter().map(|&id| first + number(id));
        let components = components.iter().map(|&id| number(id));
        self.keep(components.chain(singletons).map(ComponentId))
    }

    fn type_of(&self, record: model::RecordId) -> TypeId {
        type_id(self.schema[record].ty)
    }

    fn ty(&self, ty: &'a model::Type) -> TypeInfo<'a> {
        let schema = self.schema;
        let (name, size, align) = (&ty.name, ty.size as usize, ty.align as usize);
        let (info, doc, renamed_from, removed) = match ty.kind {
            TypeKind::Enum(id) => {
                let it = &schema[id];
                let info = TypeInfo::enumeration(name, self.members(&it.variants));
                (info, &it.doc, &it.renamed_from, &it.removed)
            }
            TypeKind::Flags(id) => {
                let it = &schema[id];
                let info = TypeInfo::flags(name, self.members(&it.flags));
                (info, &it.doc, &it.renamed_from, &it.removed)
            }
            TypeKind::Record(id) => {
                let it = &schema[id];
                let fields = self.keep(it.fields.iter().map(|field| self.field(field)));
                let info = TypeInfo::structure(name, size, align, fields);
                (info, &it.doc, &it.renamed_from, &it.removed)
            }
            TypeKind::Asset(id) => return TypeInfo::asset(name, &schema[id].name.text),
            TypeKind::Prefab(id) => return TypeInfo::prefab(name, &schema[id].name.text),
            TypeKind::Str(_) => return TypeInfo::str(name, size),
            TypeKind::Opt(item) => return TypeInfo::opt(name, size, align, type_id(item)),
            TypeKind::Array(item, length) => {
                return TypeInfo::array(name, size, align, type_id(item), length as usize);
            }
            TypeKind::List(item, capacity) => {
                return TypeInfo::list(name, size, align, type_id(item), capacity as usize);
            }
            _ => return built_in(name),
        };
        (info.with_doc(doc))
            .with_renamed_from(self.names(renamed_from))
            .with_removed(self.names(removed))
    }

    fn members(&self, members: &'a [model::Member]) -> &'a [VariantInfo<'a>] {
        self.keep(members.iter().map(|member| {
            VariantInfo::new(&member.name.text)
                .with_doc(&member.doc)
                .with_renamed_from(self.names(&member.renamed_from))
        }))
    }

    fn field(&self, field: &'a model::Field) -> FieldInfo<'a> {
        let info = FieldInfo::new(&field.name.text, field.offset as usize, type_id(field.ty))
            .with_doc(&field.doc)
            .with_renamed_from(self.names(&field.renamed_from));
        (field.default.as_ref()).map_or(info, |default| info.with_default(&default.bytes))
    }

    fn components(&self) -> &'a [ComponentInfo<'a>] {
        let components = self.schema.components.values().map(|it| {
            let storage = match it.storage {
                model::Storage::Sparse => Storage::Sparse,
                model::Storage::Tag => Storage::Tag,
                _ => Storage::Dense,
            };
            ComponentInfo::new(&it.name.text, self.type_of(it.record), storage)
                .enableable(it.enableable)
                .replicate(it.replicate)
        });
        let singletons = self.schema.singletons.values().map(|it| {
            ComponentInfo::new(&it.name.text, self.type_of(it.record), Storage::Singleton)
                .replicate(it.replicate)
        });
        self.keep(components.chain(singletons))
    }

    fn message(&self, message: &'a model::Message) -> MessageInfo<'a> {
        let to = match message.to {
            model::Recipient::Server => Recipient::Server,
            model::Recipient::Clients => Recipient::Clients,
            _ => Recipient::Systems,
        };
        let fields = &self.schema[message.record].fields;
        MessageInfo::new(&message.name.text, self.type_of(message.record), to)
            .reliable(message.delivery == Delivery::Reliable)
            .target_offset(message.target.map(|field| fields[field].offset))
    }

    fn archetype(&self, archetype: &'a model::Archetype) -> ArchetypeInfo<'a> {
        ArchetypeInfo::new(
            &archetype.name.text,
            self.columns(&archetype.components, &[]),
        )
        .doc(&archetype.doc)
        .renamed_from(self.names(&archetype.renamed_from))
    }

    fn query(&self, query: &'a model::Query) -> QueryInfo<'a> {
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
        QueryInfo::new(&query.name.text, self.keep(all)).doc(&query.doc)
    }

    fn system(&self, it: &'a model::System) -> SystemInfo<'a> {
        let query = |seen: &model::SystemQuery| QueryId(number(seen.query));
        SystemInfo::new(&it.name.text, ScheduleId(number(it.schedule)))
            .doc(&it.doc)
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
    }

    fn schedule(&self, schedule: &'a model::Schedule) -> ScheduleInfo<'a> {
        let stages = schedule.stages.iter().map(|it| self.ids(it, SystemId));
        let order = self.ids(&schedule.order, SystemId);
        ScheduleInfo::new(&schedule.name.text, order, self.keep(stages))
    }
}

fn number(id: impl model::Id) -> u32 {
    id.index() as u32
}

fn type_id(id: model::TypeId) -> TypeId {
    TypeId::new(number(id))
}

fn built_in(name: &str) -> TypeInfo<'static> {
    use TypeInfo as T;
    #[rustfmt::skip]
    const ALL: &[TypeInfo<'static>] = &[
        T::BOOL, T::U8, T::U16, T::U32, T::U64, T::I8, T::I16, T::I32, T::I64, T::F32, T::F64,
        T::FIXED, T::VEC2, T::VEC3, T::VEC4, T::IVEC2, T::IVEC3, T::QUAT, T::ENTITY, T::PLAYER_ID,
        T::TICK,
    ];
    let found = ALL.iter().find(|info| info.name == name);
    *found.expect("the generator and the runtime have the same built-in types")
}

fn constant(constant: &model::Constant) -> Option<ConstantInfo<'_>> {
    let value = match constant.value {
        Value::Bool(value) => Scalar::Bool(value),
        Value::Int(value @ 0..) => Scalar::Unsigned(value as u64),
        Value::Int(value) => Scalar::Signed(value as i64),
        Value::F32(value) => Scalar::F64(value.into()),
        Value::F64(value) => Scalar::F64(value),
        Value::Fixed(bits) => Scalar::F64(Fixed::from_bits(bits).to_f64()),
        _ => return None,
    };
    Some(ConstantInfo::new(&constant.name.text, value))
}

fn index(index: &model::Index) -> IndexInfo<'_> {
    let cell = match index.kind {
        IndexKind::Grid { cell } => Some(cell),
        _ => None,
    };
    let component = ComponentId(number(index.component));
    IndexInfo::new(&index.name.text, component, index.offset, type_id(index.ty))
        .doc(&index.doc)
        .cell(cell)
        .query(index.query.map(|query| QueryId(number(query))))
}
