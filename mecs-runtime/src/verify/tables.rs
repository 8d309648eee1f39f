//! What `unsafe` code assumes of a schema's tables.

use crate::primitives::{Entity, Part, Validity};
use crate::reflect::{
    ComponentId, Kind, MessageId, Recipient, SchemaInfo, Storage, SystemId, Term,
};
use crate::reflect::{TypeId, TypeInfo, Types, VariantInfo};
use crate::{held, history};
use std::collections::HashMap;

/// Checks a schema's tables, given the Rust type behind each declared one.
///
/// # Panics
/// If the generator could not have written them.
pub fn tables(info: &SchemaInfo<'_>, rust_types: &[(TypeId, Part)]) {
    let require = |holds: bool, name: &str, fault: &str| {
        assert!(holds, "the schema's tables are wrong: `{name}` {fault}");
    };
    for &(id, part) in rust_types {
        let fault = "is not laid out as its Rust type is";
        require(describes(info.types, id, part), info[id].name, fault);
    }
    for field in info.types.iter().flat_map(|(_, ty)| ty.fields()) {
        if let Some(default) = field.default {
            let mut value = vec![0; info[field.type_id].size];
            value[..default.len()].copy_from_slice(default);
            let is_valid = info.types.check(field.type_id, &value).is_ok();
            require(is_valid, field.name, "has an invalid default");
        }
    }
    for component in info.components {
        let has_room = component.storage != Storage::Tag || info[component.ty].size == 0;
        require(has_room, component.name, "is a tag with fields");
        let is_entity = |offset: u32| {
            let mut fields = info[component.ty].fields().iter();
            fields.any(|it| it.offset == offset as usize && info[it.type_id] == TypeInfo::ENTITY)
        };
        let is_sound = (component.relations.iter())
            .all(|it| is_entity(it.offset) && component.storage.is_on_entities());
        require(
            is_sound,
            component.name,
            "has a relation that is no `Entity`",
        );
        if let Some(messages) = component.reactions {
            let [added, removed] = messages.map(|id| &info[info[id].ty]);
            let value =
                (info[component.ty].size > 0).then_some((size_of::<Entity>(), component.ty));
            let is_sound = |ty: &TypeInfo<'_>, value: Option<(usize, TypeId)>| {
                let rest = ty.fields().iter().skip(1).map(|it| (it.offset, it.type_id));
                matches!(ty.fields(), [first, ..] if first.offset == 0 && info[first.type_id] == TypeInfo::ENTITY)
                    && rest.eq(value)
            };
            require(
                is_sound(added, None) && is_sound(removed, value),
                component.name,
                "has wrong reactions",
            );
        }
    }
    let has_fields = |ty: TypeId, wanted: &[(usize, TypeInfo<'_>)]| {
        let fields = info[ty]
            .fields()
            .iter()
            .map(|it| (it.offset, info[it.type_id]));
        require(
            fields.eq(wanted.iter().copied()),
            info[ty].name,
            "is not what the engine derives",
        );
    };
    let is_held = |id: MessageId, value| {
        let fields = [
            (0, TypeInfo::PLAYER_ID),
            (4, TypeInfo::U32),
            (held::VALUE_OFFSET, value),
        ];
        has_fields(info[id].ty, &fields);
    };
    for component in info.components {
        component
            .input
            .inspect(|&id| is_held(id, info[component.ty]));
        if let Some(kept) = component.history {
            let value = (history::VALUE_OFFSET, info[component.ty]);
            let fields = [
                (0, TypeInfo::ENTITY),
                (8, TypeInfo::TICK),
                (16, TypeInfo::TICK),
                value,
            ];
            has_fields(info[kept.message].ty, &fields);
        }
        let is_sound = component.input.is_none() || component.storage.is_on_entities();
        require(is_sound, component.name, "is an input that no entity has");
    }
    info.viewpoint.inspect(|&id| is_held(id, TypeInfo::U32));
    if let Some(id) = info.origin {
        has_fields(info[id].ty, &[(0, TypeInfo::U64), (8, TypeInfo::TICK)]);
        let is_sound = info[id].storage.is_on_entities() && info[info[id].ty].size == 16;
        require(is_sound, info[id].name, "is not what the engine derives");
    }
    for system in info.systems {
        require(
            !system.predict || system.each.is_some(),
            system.name,
            "is predicted without `each`",
        );
    }
    for query in info.queries {
        let is_component = |term: &Term| info[term.component()].storage.is_on_entities();
        let is_sound = query.terms.iter().all(is_component);
        require(is_sound, query.name, "names a singleton");
    }
    for message in info.messages {
        let is_built_in = matches!(message.name, "PlayerJoined" | "PlayerLeft");
        let fields = info[message.ty].fields();
        let player = (fields.last()).filter(|last| info[last.type_id].kind == Kind::PlayerId);
        let is_sound = match player {
            Some(player) if info[player.type_id].size == 4 => !is_built_in || player.offset == 0,
            _ => !is_built_in && message.to != Recipient::Server,
        };
        require(is_sound, message.name, "has no place for its player");
    }
    for stage in info.schedules.iter().flat_map(|schedule| schedule.stages) {
        if let Some(id) = shared_with_writer(info, stage) {
            require(false, info[id].name, "is used beside its writer in a stage");
        }
    }
}

/// Whether the table gives a type the size, the `bool`s and the enums that Rust gives it. Bytes
/// that pass the table's check are then a valid value, and so are those of any other such Rust
/// type.
fn describes(types: Types<'_>, id: TypeId, part: Part) -> bool {
    let info = types.get(id);
    let has_items = |item: Part| {
        info.items().is_some_and(|items| {
            items.offset == item.offset
                && items.capacity.checked_mul(item.size) == Some(part.size - item.offset)
                && describes(types, items.item, item)
        })
    };
    let is_any = |part: &Part| matches!(part.validity, Validity::Any);
    info.size == part.size
        && match (info.kind, *part.validity) {
            _ if part.size == 0 => true,
            (Kind::Bool, Validity::Below(count)) => count == 2,
            (Kind::Enum(variants), Validity::Below(count)) => count == variants.len(),
            (Kind::Flags(_), Validity::Fields(parts)) => parts.iter().all(is_any),
            (Kind::Struct(fields), Validity::Fields(parts)) => {
                let mut fields = fields.iter().peekable();
                // The table leaves out the padding.
                let matches = parts.iter().all(|part| {
                    let field = fields.next_if(|field| field.offset == part.offset);
                    field.map_or(is_any(part), |field| describes(types, field.type_id, *part))
                });
                matches && fields.next().is_none()
            }
            (Kind::OneOf(variants), Validity::OneOf(tag_size, payloads)) => {
                let agrees = |(variant, parts): (&VariantInfo<'_>, &&[Part])| {
                    let fields = variant.payload.map_or(&[][..], |id| types.get(id).fields());
                    fields.len() == parts.len()
                        && fields.iter().zip(*parts).all(|(field, part)| {
                            tag_size + field.offset == part.offset
                                && describes(types, field.type_id, *part)
                        })
                };
                (info.align, variants.len()) == (tag_size, payloads.len())
                    && variants.iter().zip(payloads).all(agrees)
            }
            (Kind::Opt { .. }, Validity::Opt(item)) => has_items(item),
            (Kind::Array { .. } | Kind::List { .. }, Validity::Items(item)) => has_items(item),
            (Kind::Bool | Kind::Enum(_) | Kind::OneOf(_) | Kind::Struct(_), _) => false,
            _ => info.items().is_none() && is_any(&part),
        }
}

/// A component that one system of a stage writes, while another reads or writes it.
fn shared_with_writer(info: &SchemaInfo<'_>, stage: &[SystemId]) -> Option<ComponentId> {
    let systems = || stage.iter().map(|&id| &info[id]).enumerate();
    let writers: HashMap<ComponentId, usize> = systems()
        .flat_map(|(position, system)| system.writes.iter().map(move |&id| (id, position)))
        .collect();
    systems().find_map(|(position, system)| {
        let queries = system.each.iter().chain(system.queries);
        let terms = queries.flat_map(|&query| info[query].terms);
        let fetched = terms.filter_map(|&term| super::impls::fetched_by(term));
        let declared = [system.writes, system.reads, system.reads_previous];
        (declared.into_iter().flatten().copied().chain(fetched))
            .find(|id| writers.get(id).is_some_and(|&writer| writer != position))
    })
}
