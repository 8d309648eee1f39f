//! The world, and what ties each declaration other than a system to the runtime.

use proc_macro2::TokenStream;
use quote::quote;

use super::code::Code;
use super::docs::doc;
use super::rows::Row;
use super::tokens::{Level, attributes, debug_impl, ident, marker, rust_type, true_constant};
use crate::model::{Archetype, Index, IndexKind, Recipient, Record, RecordKind, Schema, Storage};

pub(super) fn emit(schema: &Schema, code: &mut Code) {
    world(schema, code);
    for record in schema.records.values().filter(|it| it.has_struct()) {
        code.verified(record_impls(schema, record));
    }
    for component in schema.components.values() {
        let name = ident(&component.name.rust);
        if component.input.is_some() {
            code.private(quote!(impl rt::Input for super::#name {}));
        }
        if component.history.is_some() {
            code.private(quote!(impl rt::HasHistory for super::#name {}));
        }
        if let Some(messages) = component.reactions {
            let [added, removed] = messages.map(|id| ident(&schema[id].name.rust));
            code.private(quote! {
                impl rt::Watched for super::#name {
                    type Added = super::#added;
                    type Removed = super::#removed;
                }
            });
        }
    }
    (schema.archetypes.values()).for_each(|it| archetype(schema, it, code));
    for (id, query) in schema.queries.iter() {
        code.public(marker(&query.name, &query.doc, "A query."));
        let (row, name) = (Row::read_only(schema, id), ident(&query.name.rust));
        row.declare(&format!("A row of the query `{}`.", query.name), code);
        code.verified(row.implement_query(&quote!(super::#name)));
    }
    (schema.indexes.values()).for_each(|it| index(schema, it, code));
}

fn world(schema: &Schema, code: &mut Code) {
    let components = schema.components.values().map(|it| match it.storage {
        Storage::Dense => (&it.name, quote!(DenseColumn)),
        Storage::Sparse => (&it.name, quote!(SparseColumn)),
        _ => (&it.name, quote!(Column)),
    });
    let singletons = schema
        .singletons
        .values()
        .filter(|it| it.resource.is_none());
    let singletons = singletons.map(|it| (&it.name, quote!(Column)));
    let columns = Vec::from_iter(components.chain(singletons).map(|(name, column)| {
        let (field, ty) = (ident(&name.snake), ident(&name.rust));
        match name.is_internal() {
            true => quote!(#field: __mecs::__private::Column),
            false => quote!(#field: __mecs::__private::#column<#ty>),
        }
    }));
    let copy = columns.is_empty().then(|| quote!(#[derive(Clone, Copy)]));
    let of_schema = attributes(&schema.doc, "The schema.");
    // rustc fingerprints a type by its own fields. With the columns among those, a new component
    // would make it compile again all that names a world.
    let of_columns = attributes("", "A world's columns, for debuggers.");
    let of_world = attributes("", "A world of this schema.");
    let of_content = attributes(
        "",
        "The asset records that a world of this schema is given.",
    );
    code.public(quote! {
        #[allow(unreachable_pub, unused_imports)]
        #[doc(no_inline)]
        pub use __mecs::prelude::*;

        #of_schema #copy #[repr(C)] pub struct Schema { by_name: __Columns }
        #of_columns #copy #[repr(C)] struct __Columns { #(#columns),* }
        #of_world pub type World = __mecs::World<Schema>;
        #of_content pub type Content = __mecs::Content<Schema>;
    });
    code.private(debug_impl("Schema", quote!(), &[]));
}

fn record_impls(schema: &Schema, record: &Record) -> TokenStream {
    let name = ident(&record.name.rust);
    match record.kind {
        RecordKind::Struct | RecordKind::Payload | RecordKind::Resource(_) => quote!(),
        RecordKind::Component(id) => {
            let storage = quote::format_ident!("{}", format!("{:?}", schema[id].storage));
            let enableable = true_constant("ENABLEABLE", schema[id].enableable);
            let marker =
                (schema[id].enableable).then(|| quote!(impl Enableable for super::#name {}));
            quote! {
                #marker
                impl Component for super::#name {
                    const ID: rt::ComponentId = id::#name;
                    const STORAGE: rt::Storage = rt::Storage::#storage;
                    #enableable
                }
            }
        }
        RecordKind::Singleton(_) => quote! {
            impl Singleton for super::#name { const ID: rt::ComponentId = id::#name; }
        },
        RecordKind::Asset(_) => quote! {
            impl AssetRecord for super::#name { const ID: rt::AssetId = id::#name; }
        },
        RecordKind::Message(id) => {
            let targeted = true_constant("TARGETED", schema[id].target.is_some());
            let to_clients = true_constant("TO_CLIENTS", schema[id].to == Recipient::Clients);
            let marker = match schema[id].to {
                Recipient::Server => quote!(impl ToServer for super::#name {}),
                Recipient::Clients => quote!(impl ToClients for super::#name {}),
                _ if schema[id].built_in.is_some() => quote!(),
                _ => quote!(impl ToSystems for super::#name {}),
            };
            quote! {
                #marker
                impl Message for super::#name {
                    const ID: rt::MessageId = id::#name;
                    #targeted
                    #to_clients
                }
            }
        }
    }
}

fn archetype(schema: &Schema, archetype: &Archetype, code: &mut Code) {
    let required = archetype
        .components
        .iter()
        .map(|&id| (&schema[id].name, false));
    let optional = archetype
        .optional
        .iter()
        .map(|&id| (&schema[id].name, true));
    let (mut fields, mut puts, mut takes) = (Vec::new(), Vec::new(), Vec::new());
    for (component, is_optional) in required.chain(optional) {
        let (field, ty) = (ident(&component.snake), ident(&component.rust));
        if is_optional {
            let doc = doc("", &format!("Its `{component}`, if it is to have one."));
            fields.push(quote!(#doc pub #field: ::core::option::Option<#ty>));
            puts.push(quote!(if let Some(value) = self.#field { sink.put(value); }));
            takes.push(quote!(#field: source.take_optional()));
        } else {
            let doc = doc("", &format!("Its `{component}`."));
            fields.push(quote!(#doc pub #field: #ty));
            puts.push(quote!(sink.put(self.#field);));
            takes.push(quote!(#field: source.take()));
        }
    }
    let attributes = attributes(
        &archetype.doc,
        "An archetype: what to spawn an entity with.",
    );
    let name = ident(&archetype.name.rust);
    code.public(quote! {
        #attributes
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct #name { #(#fields),* }
    });
    let (sink, source) = match fields.is_empty() {
        true => (quote!(_), quote!(_)),
        false => (quote!(sink), quote!(source)),
    };
    code.private(quote! {
        impl rt::Bundle<super::Schema> for super::#name {
            const ARCHETYPE: Option<rt::ArchetypeId> = Some(id::#name);
            #[inline(always)]
            fn unpack(&self, #sink: &mut impl rt::Sink<super::Schema>) {
                #(#puts)*
            }
        }

        impl rt::Archetype for super::#name {
            type Schema = super::Schema;
            #[inline]
            fn pack(#source: &impl rt::Supply<super::Schema>) -> Self {
                Self { #(#takes),* }
            }
        }
    });
}

fn index(schema: &Schema, index: &Index, code: &mut Code) {
    let path = Vec::from_iter(index.path.iter().map(|name| name.text.as_str())).join(".");
    let fallback = format!("An index of `{}.{path}`.", schema[index.component].name);
    code.public(marker(&index.name, &index.doc, &fallback));
    let name = ident(&index.name.rust);
    let ty = rust_type(schema, index.ty, Level::Private);
    let kind = match index.kind {
        IndexKind::Grid { .. } => quote!(rt::Grid<#ty>),
        IndexKind::Key => quote!(rt::Keys<'static, #ty>),
    };
    code.private(quote! {
        impl rt::Index for super::#name {
            type Schema = super::Schema;
            type Kind = #kind;
            const ID: rt::IndexId = id::#name;
        }
    });
    if index.kind != IndexKind::Key && schema[index.component].history.is_some() {
        code.private(quote!(impl rt::HasHistory for super::#name {}));
    }
}
