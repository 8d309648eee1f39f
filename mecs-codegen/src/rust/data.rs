//! Constants, enums, flags, and the struct of every record.

use mecs_model::reflect::Types;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::code::Code;
use super::docs::doc;
use super::tokens::{Level, attributes, debug_impl, ident, number, primitive_type, rust_type};
use super::values::{field_default, literal};
use crate::model::{Constant, Enum, Field, Flags, Member, Record, RecordKind, Schema};

pub(super) fn emit(schema: &Schema, types: Types<'_>, code: &mut Code) {
    code.public(schema.constants.values().map(constant).collect());
    for decl in schema.enums.values() {
        match decl.has_data() {
            true => data_enum(schema, types, decl, code),
            false => enumeration(decl, code),
        }
    }
    schema.flags.values().for_each(|it| flags(it, code));
    for record in schema.records.values().filter(|it| it.has_struct()) {
        structure(schema, record, code);
        code.private(constructors(schema, types, record));
        code.private(layout_checks(schema, record));
    }
}

fn constant(constant: &Constant) -> TokenStream {
    let attributes = attributes(&constant.doc, "A constant of the schema.");
    let (name, value) = (ident(&constant.name.rust), literal(&constant.value));
    let ty = constant.ty.map_or_else(|| quote!(usize), primitive_type);
    quote!(#attributes pub const #name: #ty = #value;)
}

fn enumeration(decl: &Enum, code: &mut Code) {
    let names = Vec::from_iter(decl.variants.iter().map(|it| ident(&it.name.rust)));
    let docs = (decl.variants.iter().enumerate()).map(|(position, variant)| {
        let doc = doc(&variant.doc, &format!("Stored as {position}."));
        let default = (position == 0).then(|| quote!(#[default]));
        quote!(#doc #default)
    });
    let attributes = attributes(&decl.doc, "An enum of the schema.");
    let (name, repr) = (ident(&decl.name.rust), primitive_type(decl.repr));
    code.public(quote! {
        #attributes
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(#repr)]
        pub enum #name { #(#docs #names),* }
    });
    code.private(quote!(rt::value_enum!(super::#name: #repr { #(#names),* });));
}

fn data_enum(schema: &Schema, types: Types<'_>, decl: &Enum, code: &mut Code) {
    let fields_of = |variant: &Member| variant.payload.map_or(&[][..], |id| &schema[id].fields);
    let variants = decl.variants.iter().enumerate().map(|(position, variant)| {
        let fields = fields_of(variant).iter().map(|field| {
            let doc = doc(&field.doc, "A field of this variant.");
            let (name, ty) = (
                ident(&field.name.rust),
                rust_type(schema, field.ty, Level::Top),
            );
            quote!(#doc #name: #ty)
        });
        let (doc, name) = (
            doc(&variant.doc, &format!("Stored as {position}.")),
            ident(&variant.name.rust),
        );
        let body = variant.payload.map(|_| quote!({ #(#fields),* }));
        quote!(#doc #name #body)
    });
    let attributes = attributes(
        &decl.doc,
        "An enum of the schema. A field stores it as a `OneOf`.",
    );
    let (name, ty) = (ident(&decl.name.rust), &schema[decl.ty]);
    let allow = allow_paths(schema, decl.variants.iter().flat_map(fields_of));
    code.public(quote! {
        #attributes
        #allow
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum #name { #(#variants),* }
    });

    let layouts = decl
        .variants
        .iter()
        .zip(0..)
        .map(|(variant, index): (_, u32)| {
            let fields = fields_of(variant).iter().map(|field| {
                let (name, offset) = (ident(&field.name.rust), number(ty.align + field.offset));
                let ty = rust_type(schema, field.ty, Level::Private);
                quote!(#name: #ty = #offset)
            });
            let (index, name) = (number(index), ident(&variant.name.rust));
            quote!(#index #name { #(#fields),* })
        });
    let defaults = fields_of(&decl.variants[0]).iter().map(|field| {
        let (name, value) = (ident(&field.name.rust), field_default(schema, types, field));
        quote!(#name: #value)
    });
    let first = ident(&decl.variants[0].name.rust);
    let (tag, size) = (quote::format_ident!("u{}", 8 * ty.align), number(ty.size));
    code.private(quote! {
        impl Default for super::#name {
            #[inline]
            fn default() -> Self {
                Self::#first { #(#defaults),* }
            }
        }

        rt::data_enum!(super::#name: tag #tag, size #size { #(#layouts)* });
    });
}

fn flags(decl: &Flags, code: &mut Code) {
    let attributes = attributes(&decl.doc, "A set of flags.");
    let (name, repr) = (ident(&decl.name.rust), primitive_type(decl.repr));
    code.public(quote! {
        #attributes
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct #name { bits: #repr }
    });
    let flags = decl.flags.iter().zip(0..).map(|(flag, bit): (_, u32)| {
        let doc = doc(&flag.doc, &format!("Bit {bit}."));
        let (constant, bit, text) = (ident(&flag.name.rust), number(bit), &flag.name.text);
        quote!(#doc #constant = #bit #text)
    });
    code.private(quote!(rt::value_flags!(super::#name: #repr { #(#flags),* });));
}

fn structure(schema: &Schema, record: &Record, code: &mut Code) {
    let fallback = match record.kind {
        RecordKind::Component(_) if record.fields.is_empty() => "A tag component.",
        RecordKind::Component(_) => "A component.",
        RecordKind::Singleton(_) => "A singleton.",
        RecordKind::Asset(_) => "An asset record.",
        RecordKind::Message(_) => "A message.",
        _ => "A struct of the schema.",
    };
    let fields = record.fields.iter().map(|field| {
        let doc = doc(&field.doc, &format!("At byte {}.", field.offset));
        let name = ident(&field.name.rust);
        let ty = rust_type(schema, field.ty, Level::Top);
        // A private field would rule out `..Default::default()`.
        let padding = padding_after(schema, field).map(|(name, _)| {
            let size = number(field.padding_after);
            quote!(#[doc(hidden)] pub #name: __mecs::primitives::Padding<#size>,)
        });
        quote!(#doc pub #name: #ty, #padding)
    });
    let body = match record.fields.is_empty() {
        true => quote!(;),
        false => quote!({ #(#fields)* }),
    };
    let attributes = attributes(&record.doc, fallback);
    let (name, align) = (ident(&record.name.rust), number(schema[record.ty].align));
    let is_padded = record.fields.iter().any(|field| field.padding_after > 0);
    let debug = (!is_padded).then(|| quote!(Debug,));
    let allow = allow_paths(schema, record.fields.iter());
    code.public(quote! {
        #attributes
        #allow
        #[derive(Clone, Copy, #debug PartialEq)]
        #[repr(C, align(#align))]
        pub struct #name #body
    });
    if is_padded {
        let fields = Vec::from_iter(record.fields.iter().map(|it| it.name.rust.as_str()));
        code.private(debug_impl(&record.name.rust, quote!(), &fields));
    }
}

/// The name and offset of the padding that follows a field.
fn padding_after(schema: &Schema, field: &Field) -> Option<(Ident, u32)> {
    let offset = field.offset + schema[field.ty].size;
    (field.padding_after > 0).then(|| (quote::format_ident!("__pad{offset}"), offset))
}

/// `new` and `Default`.
fn constructors(schema: &Schema, types: Types<'_>, record: &Record) -> TokenStream {
    let value = |initializer: &dyn Fn(&Field, Ident) -> TokenStream| {
        if record.fields.is_empty() {
            return quote!(Self);
        }
        let fields = record.fields.iter().map(|field| {
            let initializer = initializer(field, ident(&field.name.rust));
            let padding = padding_after(schema, field)
                .map(|(name, _)| quote!(#name: __mecs::primitives::Padding::ZERO,));
            quote!(#initializer, #padding)
        });
        quote!(Self { #(#fields)* })
    };
    let new = value(&|field, name| match parameter(field) {
        _ if field.stamped => quote!(#name: PlayerId::NONE),
        parameter if parameter == name => quote!(#name),
        parameter => quote!(#name: #parameter),
    });
    let default = value(&|field, name| {
        let value = field_default(schema, types, field);
        quote!(#name: #value)
    });
    let given = record.fields.iter().filter(|field| !field.stamped);
    let parameters = given.clone().map(parameter);
    let types = given.map(|field| rust_type(schema, field.ty, Level::Private));
    let name = ident(&record.name.rust);
    quote! {
        impl super::#name {
            #[doc = " A value with these fields."]
            #[inline]
            #[must_use]
            pub const fn new(#(#parameters: #types),*) -> Self { #new }
        }

        impl Default for super::#name {
            #[inline]
            fn default() -> Self { #default }
        }
    }
}

/// A parameter named like a variant or static in scope, such as `None`, would be a pattern.
fn parameter(field: &Field) -> Ident {
    match field.name.text.starts_with(char::is_uppercase) {
        true => quote::format_ident!("__{}", field.name.text),
        false => ident(&field.name.rust),
    }
}

fn layout_checks(schema: &Schema, record: &Record) -> TokenStream {
    let places = record.fields.iter().flat_map(|field| {
        let own = (ident(&field.name.rust), field.offset);
        [own].into_iter().chain(padding_after(schema, field))
    });
    let (fields, offsets): (Vec<_>, Vec<_>) = places.map(|(name, at)| (name, number(at))).unzip();
    let (name, ty) = (ident(&record.name.rust), &schema[record.ty]);
    let check = ident(if ty.pod { "pod_struct" } else { "value_struct" });
    let (size, align, max_size) = (number(ty.size), number(ty.align), number(record.max_size));
    quote! {
        rt::#check!(super::#name: size #size, align #align { #(#fields: #offsets),* });
        const _: () = assert!(size_of::<super::#name>() <= #max_size);
    }
}

/// A type that a user's name could hide is written as a path. Where none does, rustc finds that needless.
fn allow_paths<'f>(
    schema: &Schema,
    mut fields: impl Iterator<Item = &'f Field>,
) -> Option<TokenStream> {
    let has_path = |field: &Field| {
        rust_type(schema, field.ty, Level::Top)
            .to_string()
            .contains("::")
    };
    (fields.any(has_path)).then(|| quote!(#[allow(unused_qualifications)]))
}
