//! The third stage: sizes, offsets and defaults, from the innermost types outwards.

mod defaults;
mod types;

use crate::graph::Graph;
use crate::limits;
use crate::model::{EnumId, Id, RecordId, RecordKind, Type, TypeKind};
use crate::parse::type_syntax;
use crate::report::Draft;
use crate::resolve::{FieldType, Resolver};
use mecs_model::sort::sort_by_key;
use types::Types;

/// Fields that an error about size or a cycle points at.
const LARGEST_SHOWN: usize = 3;
const CYCLE_SHOWN: usize = 12;

pub(crate) fn lay_out(resolver: &mut Resolver, field_types: &[Vec<Option<FieldType>>]) {
    // The nodes are the records, then the enums.
    let records = field_types.len();
    let fields = field_types.iter().enumerate().flat_map(|(outer, fields)| {
        (fields.iter().flatten()).filter_map(move |ty| Some((outer, node_of(ty, records)?)))
    });
    let payloads = (resolver.schema.enums.iter()).flat_map(|(id, it)| {
        it.payloads()
            .map(move |it| (records + id.index(), it.index()))
    });
    let graph = Graph::new(
        records + resolver.schema.enums.len(),
        fields.chain(payloads),
    );
    let types = Types::new(&mut resolver.schema);
    let mut layout = Layout { resolver, types };
    for group in graph.groups() {
        if let Some(cycle) = graph.cycle(&group) {
            layout.report_cycle(&cycle, field_types);
        }
        for node in group {
            match node.checked_sub(records) {
                Some(index) => layout
                    .types
                    .add_one_of(&mut layout.resolver.schema, EnumId::from_index(index)),
                None => layout.record(RecordId::from_index(node), &field_types[node]),
            }
        }
    }
    defaults::encode(resolver);
}

/// The node that must be laid out before a field of this type.
fn node_of(ty: &FieldType, record_count: usize) -> Option<usize> {
    match ty.leaf() {
        TypeKind::Record(id) => Some(id.index()),
        TypeKind::OneOf(id) => Some(record_count + id.index()),
        _ => None,
    }
}

struct Layout<'r, 'a, 's> {
    resolver: &'r mut Resolver<'a, 's>,
    types: Types,
}

impl Layout<'_, '_, '_> {
    /// Leaves the record's type unknown if that of a field is, or if it is too large.
    fn record(&mut self, id: RecordId, field_types: &[Option<FieldType>]) {
        for (position, ty) in field_types.iter().enumerate() {
            if let Some(ty) = ty {
                self.field(id, position, ty);
            }
        }
        let decl = self.resolver.record_decl(id);
        let schema = &mut self.resolver.schema;
        let record = &mut schema.records[id];
        let is_empty_struct = record.kind == RecordKind::Struct && record.fields.is_empty();
        let has_unknown = record.fields.iter().any(|field| field.ty.known().is_none());
        if has_unknown || is_empty_struct || decl.key_errors.is_invalid("fields") {
            return;
        }

        let types = || record.fields.iter().map(|field| &schema.types[field.ty]);
        let align = types().map(|ty| ty.align).max().unwrap_or(1);
        let mut end = 0_u64;
        let mut offsets = Vec::new();
        for ty in types() {
            offsets.push(end.next_multiple_of(ty.align.into()));
            end = end.next_multiple_of(ty.align.into()) + u64::from(ty.size);
        }
        let size = end.next_multiple_of(align.into());
        if size > record.max_size.into() {
            return self.report_oversized(id, size);
        }

        offsets.push(size);
        let mut ty = Type {
            kind: TypeKind::Record(id),
            name: record.name.text.clone(),
            size: size as u32,
            align,
            pod: true,
            has_floats: false,
            zero_default: true,
        };
        for (field, bounds) in record.fields.iter_mut().zip(offsets.windows(2)) {
            let inner = &schema.types[field.ty];
            field.offset = bounds[0] as u32;
            field.padding_after = (bounds[1] - bounds[0]) as u32 - inner.size;
            ty.pod &= inner.pod && field.padding_after == 0;
            ty.has_floats |= inner.has_floats;
        }
        let depth = record
            .fields
            .iter()
            .map(|field| self.types.depth(field.ty))
            .max();
        schema.records[id].ty = self.types.add(schema, ty, depth.unwrap_or(0) + 1);
    }

    fn field(&mut self, id: RecordId, position: usize, ty: &FieldType) {
        // A stamped field has no declaration, and nothing can be wrong with it.
        let decl = self
            .resolver
            .record_decl(id)
            .body
            .fields
            .get(position)
            .map(|field| &field.body);
        let text = decl.and_then(|decl| decl.ty.as_ref());
        // A built-in message holds its component, however deep that is.
        if let FieldType::Leaf(TypeKind::Record(held)) = *ty
            && let schema = &mut self.resolver.schema
            && schema[held].kind != RecordKind::Struct
        {
            schema.records[id].fields[position].ty = schema[held].ty;
            return;
        }
        let ty = match (self.types.intern(&mut self.resolver.schema, ty), text) {
            (Ok(ty), _) => ty,
            (Err(types::Failure::TooDeep), Some(text)) => {
                return self.resolver.report.add(type_syntax::too_deep(text));
            }
            (Err(types::Failure::TooLarge { name, size }), Some(text)) => {
                let limit = limits::TYPE_BYTES;
                let message = format!("`{name}` is {size} bytes, but no type may pass {limit}");
                return self
                    .resolver
                    .report
                    .add(Draft::error(message).at(text.span, ""));
            }
            (Err(_), _) => return,
        };
        self.resolver.schema.records[id].fields[position].ty = ty;
    }

    fn report_oversized(&mut self, id: RecordId, size: u64) {
        let decl = self.resolver.record_decl(id);
        let schema = &self.resolver.schema;
        let record = &schema[id];
        let message = format!(
            "{} is {size} bytes, but its limit is {}",
            decl.name, record.max_size
        );
        let mut draft = Draft::error(message).at(decl.name.span, "");

        let sizes = record.fields.iter().map(|field| schema[field.ty].size);
        let padding = size - sizes.clone().map(u64::from).sum::<u64>();
        let mut largest: Vec<_> = decl.body.fields.iter().zip(sizes).collect();
        sort_by_key(&mut largest, |&(_, size)| std::cmp::Reverse(size));
        for (field, size) in largest.into_iter().take(LARGEST_SHOWN) {
            let unit = if size == 1 { "byte" } else { "bytes" };
            draft = draft.at(field.name.span, format!("{size} {unit}"));
        }
        if let Some(max_size) = &decl.body.max_size {
            draft = draft.at(max_size.span, "the limit is set here");
        } else if record.max_size == limits::WIRE_BYTES {
            draft =
                draft.note("a component, message or replicated singleton must fit one datagram");
        }
        if record.fields.last().is_some_and(|field| field.stamped) {
            draft = draft.note("the `player` that the engine adds takes 4 bytes");
        }
        if padding > 0 {
            draft = draft.note(format!("padding takes {padding} of the bytes"));
        }
        let align = record
            .fields
            .iter()
            .map(|field| schema[field.ty].align)
            .max()
            .unwrap_or(1);
        let packed = (size - padding).next_multiple_of(align.into());
        self.resolver
            .report
            .add(draft.help(if packed <= record.max_size.into() {
                "put the fields with the widest alignment first"
            } else {
                "shrink its largest fields, or split it in two"
            }));
    }

    fn report_cycle(&mut self, cycle: &[usize], field_types: &[Vec<Option<FieldType>>]) {
        let ast = self.resolver.ast;
        let records = &ast.records;
        let name = |node: usize| {
            records
                .get(node)
                .map_or_else(|| &ast.enums[node - records.len()].name, |it| &it.name)
        };
        let mut draft = Draft::error(format!("{} contains itself", name(cycle[0])));
        let steps = cycle
            .iter()
            .enumerate()
            .filter(|&(_, &node)| node < records.len());
        for (step, &outer) in steps.take(CYCLE_SHOWN) {
            let inner = cycle[(step + 1) % cycle.len()];
            let holds_inner = |ty: &Option<FieldType>| {
                ty.as_ref().and_then(|ty| node_of(ty, records.len())) == Some(inner)
            };
            let position = field_types[outer].iter().position(holds_inner).unwrap_or(0);
            let label = format!("{} holds {}", name(outer), name(inner));
            draft = draft.at(records[outer].body.fields[position].name.span, label);
        }
        if cycle.len() > CYCLE_SHOWN {
            draft = draft.note(format!("the cycle has {} structs in all", cycle.len()));
        }
        self.resolver.report.add(
            draft
                .note("every field is stored inline, even in an `Opt` or a `List`")
                .help("refer to the other value by an `Entity`, an `Asset<T>` or a position"),
        );
    }
}
