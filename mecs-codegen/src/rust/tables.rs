//! Prints the schema's tables as the static `INFO` of the private module.
//!
//! An id is printed as a constant with its declaration's name. So a system's manifest can be read,
//! and stays the same when another declaration shifts the numbers.

use mecs_model::reflect::*;
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::code::Code;
use super::tokens::{ident, number, singleton_type};
use super::values::literal;
use crate::model::{Id, Name, Schema, SingletonId};

/// Only a build that `has_systems` has the Rust types of the resources.
pub(super) fn emit(schema: &Schema, info: &SchemaInfo<'_>, has_systems: bool, code: &mut Code) {
    let components = info.components().map(|(id, it)| {
        let singleton = id.index().checked_sub(schema.components.len());
        let singleton = singleton.map(|index| &schema[SingletonId::from_index(index)]);
        let resource = singleton.filter(|it| has_systems && it.resource.is_some());
        component(info, it, resource.map(singleton_type))
    });
    let (name, tick_rate) = (info.name, number(info.tick_rate));
    let fingerprint = number(info.fingerprint);
    let types = info.types.iter().map(|(_, ty)| type_info(ty));
    let tables = Entry(quote!(SchemaInfo::new(#name, #tick_rate, #fingerprint, TYPES)))
        .list("with_constants", info.constants.iter().map(constant))
        .list("with_components", components)
        .list("with_assets", info.assets.iter().map(asset))
        .list("with_messages", info.messages.iter().map(message))
        .list(
            "with_archetypes",
            info.archetypes.iter().map(|it| archetype(info, it)),
        )
        .list(
            "with_queries",
            info.queries.iter().map(|it| query(info, it)),
        )
        .list(
            "with_indexes",
            info.indexes.iter().map(|it| index(info, it)),
        )
        .list(
            "with_systems",
            info.systems.iter().map(|it| system(info, it)),
        )
        .list(
            "with_schedules",
            info.schedules.iter().map(|it| schedule(info, it)),
        )
        .list("with_removed", info.removed)
        .some("with_owner", info.owner.map(|it| field_place(info, it)))
        .some("with_viewpoint", info.viewpoint.map(|id| id.path(info)))
        .some("with_origin", info.origin.map(|id| id.path(info)))
        .list(
            "with_visibility",
            info.visibility.iter().map(|it| visibility(info, it)),
        )
        .0;
    let (ids, schedules) = (id_constants(info), ScheduleId::constants(info));
    let records = schema.records.values().filter(|it| it.has_struct());
    let records = records.map(|record| {
        let (name, ty) = (ident(&record.name.rust), number(record.ty.index() as u64));
        quote!(super::#name: #ty)
    });
    let predicted = (has_systems && info.predicts())
        .then(|| quote!(predicted by <super::Schema as rt::Simulation>::DRIVERS));
    code.private(quote! {
        mod id {
            use super::__mecs::reflect;
            #ids
            pub mod schedule {
                use super::reflect;
                #schedules
            }
        }
        static TYPES: __mecs::reflect::Types<'static> = {
            use __mecs::reflect::*;
            Types::new(&[#(#types),*])
        };
        static INFO: rt::SchemaInfo<'static> = {
            use __mecs::reflect::*;
            #tables
        };
        rt::schema!(super::Schema = INFO { #(#records),* } #predicted);
    });
}

/// An id that has a constant.
trait Named: Copy {
    /// The constants of all ids of its kind.
    fn constants(info: &SchemaInfo<'_>) -> TokenStream;

    /// The path of its constant.
    fn path(self, info: &SchemaInfo<'_>) -> TokenStream;
}

macro_rules! named {
    ($($id:ident: $table:ident in ($($module:tt)*) as $spell:path,)*) => {$(
        impl Named for $id {
            fn constants(info: &SchemaInfo<'_>) -> TokenStream {
                let constants = info.$table().map(|(id, it)| {
                    let (name, id) = (ident(&$spell(it.name).rust), number(id.0));
                    quote!(pub const #name: reflect::$id = reflect::$id(#id);)
                });
                constants.collect()
            }

            fn path(self, info: &SchemaInfo<'_>) -> TokenStream {
                let name = ident(&$spell(info[self].name).rust);
                quote!($($module)*::#name)
            }
        }
    )*};
}

named! {
    ComponentId: components in (id) as Name::new,
    AssetId: assets in (id) as Name::new,
    MessageId: messages in (id) as Name::new,
    ArchetypeId: archetypes in (id) as Name::new,
    QueryId: queries in (id) as Name::new,
    IndexId: indexes in (id) as Name::new,
    SystemId: systems in (id) as Name::new,
    ScheduleId: schedules in (id::schedule) as Name::of_schedule,
}

/// Those of the declarations, which share one namespace.
fn id_constants(info: &SchemaInfo<'_>) -> TokenStream {
    TokenStream::from_iter([
        ComponentId::constants(info),
        AssetId::constants(info),
        MessageId::constants(info),
        ArchetypeId::constants(info),
        QueryId::constants(info),
        IndexId::constants(info),
        SystemId::constants(info),
    ])
}

fn paths(info: &SchemaInfo<'_>, ids: &[impl Named]) -> Vec<TokenStream> {
    ids.iter().map(|id| id.path(info)).collect()
}

/// A table's entry: its constructor, then a call for each field that is not at its default.
struct Entry(TokenStream);

impl Entry {
    fn set(mut self, setter: &str, value: Option<impl ToTokens>) -> Self {
        let setter = ident(setter);
        self.0.extend(value.map(|value| quote!(.#setter(#value))));
        self
    }

    fn flag(self, setter: &str, is_set: bool) -> Self {
        self.set(setter, is_set.then_some(true))
    }

    fn text(self, setter: &str, text: &str) -> Self {
        self.set(setter, (!text.is_empty()).then_some(text))
    }

    fn some(self, setter: &str, value: Option<impl ToTokens>) -> Self {
        self.set(setter, value.map(|value| quote!(Some(#value))))
    }

    fn list(self, setter: &str, items: impl IntoIterator<Item = impl ToTokens>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        self.set(setter, (!items.is_empty()).then(|| quote!(&[#(#items),*])))
    }

    /// For a type, a field or a variant.
    fn described(self, doc: &str, renamed_from: &[&str]) -> Self {
        self.text("with_doc", doc)
            .list("with_renamed_from", renamed_from)
    }
}

/// The name of a unit variant, from its `Debug` output.
fn variant(value: impl std::fmt::Debug) -> proc_macro2::Ident {
    format_ident!("{}", format!("{value:?}"))
}

fn size(bytes: usize) -> Literal {
    Literal::usize_unsuffixed(bytes)
}

fn type_id(id: TypeId) -> TokenStream {
    let index = size(id.index());
    quote!(TypeId::new(#index))
}

fn type_info(ty: &TypeInfo<'_>) -> TokenStream {
    let (name, bytes, align) = (ty.name, size(ty.size), size(ty.align));
    let members = ty.members().map(|it| {
        let name = it.name;
        Entry(quote!(VariantInfo::new(#name)))
            .described(it.doc, it.renamed_from)
            .some("with_payload", it.payload.map(type_id))
            .list("with_removed", it.removed)
            .0
    });
    let item = ty.items().map(|items| type_id(items.item));
    let capacity = ty.items().map(|items| size(items.capacity));
    let constructor = match ty.kind {
        Kind::Asset { name: record } => quote!(asset(#name, #record)),
        Kind::Prefab { archetype } => quote!(prefab(#name, #archetype)),
        Kind::Str => quote!(str(#name, #bytes)),
        Kind::Opt { .. } => quote!(opt(#name, #bytes, #align, #item)),
        Kind::Array { .. } => quote!(array(#name, #bytes, #align, #item, #capacity)),
        Kind::List { .. } => quote!(list(#name, #bytes, #align, #item, #capacity)),
        Kind::Enum(_) => quote!(enumeration(#name, &[#(#members),*])),
        Kind::OneOf(_) => quote!(one_of(#name, #bytes, #align, &[#(#members),*])),
        Kind::Flags(_) => quote!(flags(#name, &[#(#members),*])),
        Kind::Struct(fields) => {
            let fields = fields.iter().map(field);
            quote!(structure(#name, #bytes, #align, &[#(#fields),*]))
        }
        kind => kind
            .primitive()
            .map(|it| ident(it.constant()))
            .into_token_stream(),
    };
    let entry = Entry(quote!(TypeInfo::#constructor)).described(ty.doc, ty.renamed_from);
    entry.list("with_removed", ty.removed).0
}

fn field(it: &FieldInfo<'_>) -> TokenStream {
    let (name, offset, ty) = (it.name, size(it.offset), type_id(it.type_id));
    Entry(quote!(FieldInfo::new(#name, #offset, #ty)))
        .set("with_default", it.default.map(Literal::byte_string))
        .described(it.doc, it.renamed_from)
        .0
}

fn constant(it: &ConstantInfo<'_>) -> TokenStream {
    let kind = match it.value {
        Scalar::Bool(_) => quote!(Bool),
        Scalar::Unsigned(_) => quote!(Unsigned),
        Scalar::Signed(_) => quote!(Signed),
        _ => quote!(F64),
    };
    let (name, value) = (it.name, literal(&it.value));
    let entry = Entry(quote!(ConstantInfo::new(#name, Scalar::#kind(#value))));
    entry.text("digits", it.digits).0
}

fn component(
    info: &SchemaInfo<'_>,
    it: &ComponentInfo<'_>,
    resource: Option<TokenStream>,
) -> TokenStream {
    let relations = it.relations.iter().map(|it| {
        let (offset, on_despawn) = (number(it.offset), variant(it.on_despawn));
        quote!(RelationInfo::new(#offset, OnDespawn::#on_despawn))
    });
    let reactions = it.reactions.map(|ids| paths(info, &ids));
    let history = it.history.map(|it| {
        let (ticks, message) = (number(it.ticks), it.message.path(info));
        quote!(HistoryInfo::new(#ticks, #message))
    });
    let (name, ty, storage) = (it.name, type_id(it.ty), variant(it.storage));
    Entry(quote!(ComponentInfo::new(#name, #ty, Storage::#storage)))
        .flag("enableable", it.enableable)
        .flag("replicate", it.replicate)
        .flag("owner_only", it.owner_only)
        .list("relations", relations)
        .some("reactions", reactions.map(|ids| quote!([#(#ids),*])))
        .some("input", it.input.map(|id| id.path(info)))
        .some("history", history)
        .some("teleport", it.teleport.map(Literal::f32_unsuffixed))
        .some(
            "make_resource",
            resource.map(|ty| quote!(rt::make_resource::<#ty>)),
        )
        .0
}

fn asset(it: &AssetInfo<'_>) -> TokenStream {
    let (name, ty) = (it.name, type_id(it.ty));
    Entry(quote!(AssetInfo::new(#name, #ty)))
        .set("replicate", (!it.replicate).then_some(false))
        .0
}

fn message(it: &MessageInfo<'_>) -> TokenStream {
    let (name, ty, to) = (it.name, type_id(it.ty), variant(it.to));
    Entry(quote!(MessageInfo::new(#name, #ty, Recipient::#to)))
        .set("reliable", (!it.reliable).then_some(false))
        .some("target_offset", it.target_offset.map(number))
        .0
}

fn archetype(info: &SchemaInfo<'_>, it: &ArchetypeInfo<'_>) -> TokenStream {
    let (name, components) = (it.name, paths(info, it.components));
    Entry(quote!(ArchetypeInfo::new(#name, &[#(#components),*])))
        .list("optional", paths(info, it.optional))
        .text("doc", it.doc)
        .list("renamed_from", it.renamed_from)
        .0
}

fn query(info: &SchemaInfo<'_>, it: &QueryInfo<'_>) -> TokenStream {
    let terms = it.terms.iter().map(|term| {
        let (kind, component) = (format!("{term:?}"), term.component().path(info));
        let kind = kind.split('(').next().map(ident);
        quote!(Term::#kind(#component))
    });
    let name = it.name;
    Entry(quote!(QueryInfo::new(#name, &[#(#terms),*])))
        .text("doc", it.doc)
        .0
}

fn index(info: &SchemaInfo<'_>, it: &IndexInfo<'_>) -> TokenStream {
    let (name, component) = (it.name, it.component.path(info));
    let (offset, ty) = (number(it.offset), type_id(it.ty));
    Entry(quote!(IndexInfo::new(#name, #component, #offset, #ty)))
        .text("doc", it.doc)
        .some("cell", it.cell.map(Literal::f32_unsuffixed))
        .some("query", it.query.map(|query| query.path(info)))
        .0
}

fn field_place(info: &SchemaInfo<'_>, it: FieldPlace) -> TokenStream {
    let (component, offset, ty) = (it.component.path(info), number(it.offset), type_id(it.ty));
    quote!(FieldPlace::new(#component, #offset, #ty))
}

fn visibility(info: &SchemaInfo<'_>, it: &VisibilityInfo<'_>) -> TokenStream {
    let rule = match it.rule {
        VisibilityRule::Bits { shown, viewer } => {
            let [shown, viewer] = [shown, viewer].map(|it| field_place(info, it));
            quote!(Bits { shown: #shown, viewer: #viewer })
        }
        VisibilityRule::Range {
            index,
            viewer,
            radius,
        } => {
            let (index, viewer, radius) = (
                index.path(info),
                viewer.path(info),
                Literal::f64_unsuffixed(radius),
            );
            quote!(Range { index: #index, viewer: #viewer, radius: #radius })
        }
    };
    let name = it.name;
    Entry(quote!(VisibilityInfo::new(#name, VisibilityRule::#rule)))
        .text("doc", it.doc)
        .list("renamed_from", it.renamed_from)
        .0
}

fn system(info: &SchemaInfo<'_>, it: &SystemInfo<'_>) -> TokenStream {
    let (name, schedule) = (it.name, it.schedule.path(info));
    Entry(quote!(SystemInfo::new(#name, #schedule)))
        .text("doc", it.doc)
        .some("each", it.each.map(|query| query.path(info)))
        .list("queries", paths(info, it.queries))
        .list("reads", paths(info, it.reads))
        .list("assets", paths(info, it.assets))
        .list("indexes", paths(info, it.indexes))
        .list("reads_previous", paths(info, it.reads_previous))
        .list("writes", paths(info, it.writes))
        .list("sends", paths(info, it.sends))
        .list("receives", paths(info, it.receives))
        .list("receives_previous", paths(info, it.receives_previous))
        .list("spawns", paths(info, it.spawns))
        .flag("despawns", it.despawns)
        .list("requires", paths(info, it.requires))
        .flag("predict", it.predict)
        .0
}

fn schedule(info: &SchemaInfo<'_>, it: &ScheduleInfo<'_>) -> TokenStream {
    let (name, order) = (it.name, paths(info, it.order));
    let stages = it.stages.iter().map(|stage| paths(info, stage));
    Entry(quote!(ScheduleInfo::new(#name, &[#(#order),*], &[#(&[#(#stages),*]),*])))
        .list("renamed_from", it.renamed_from)
        .0
}
