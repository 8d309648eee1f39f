//! Paths to values, such as `Health.current`, `Bag.slots[2].count`, `Brain.order.Move.goal.x`.
//!
//! A path goes through an `Opt` without naming it, and through a variant by its name.

use crate::error::{Error, Result};
use mecs_runtime::primitives::Entity;
use mecs_runtime::reflect::{
    ComponentId, Kind, Primitive, Scalar, SchemaInfo, Storage, TypeId, ValueRef, is_derived,
};
use std::collections::BTreeSet;

pub(crate) const AXES: [&str; 4] = ["x", "y", "z", "w"];
const NAMES_LISTED_MAX: usize = 24;

/// A component or a singleton, or a part of one.
#[derive(Clone)]
pub(crate) struct Field {
    pub(crate) path: String,
    pub(crate) component: ComponentId,
    steps: Vec<Step>,
    /// The type at the end of the steps, without any `Opt` around it.
    ty: TypeId,
    axis: Option<usize>,
}

#[derive(Clone, Copy)]
enum Step {
    Member(usize),
    Variant(usize),
    Item(usize),
}

/// A value, or one axis of a vector.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(crate) value: ValueRef<'a>,
    pub(crate) axis: Option<usize>,
}

/// The components and singletons that the schema itself declares.
pub(crate) fn declared<'a>(
    info: &SchemaInfo<'a>,
) -> impl Iterator<Item = (ComponentId, &'a str)> + Clone + use<'a> {
    let components = info.components();
    components
        .filter(|(_, it)| !is_derived(it.name) && it.storage != Storage::Resource)
        .map(|(id, it)| (id, it.name))
}

/// The position of a name, in any case of letters unless that leaves a doubt.
pub(crate) fn position<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    name: &str,
) -> Option<usize> {
    (names.clone().position(|it| it == name)).or_else(|| {
        names
            .into_iter()
            .position(|it| it.eq_ignore_ascii_case(name))
    })
}

/// Like `position`, and the error lists what there is.
pub(crate) fn find<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    name: &str,
    (owner, noun): (&str, &str),
) -> Result<usize> {
    position(names.clone(), name).ok_or_else(|| {
        let mut known = Vec::from_iter(names);
        // In a long list, those that begin alike come first.
        known.sort_by_key(|it| {
            let pairs = it.bytes().zip(name.bytes());
            usize::MAX - pairs.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
        });
        let more = if known.len() > NAMES_LISTED_MAX {
            " and more"
        } else {
            ""
        };
        known.truncate(NAMES_LISTED_MAX);
        Error::new(match known.join(", ") {
            known if known.is_empty() => format!("{owner} has no {noun} {name:?}"),
            known => format!("{owner} has no {noun} {name:?}; it has {known}{more}"),
        })
    })
}

/// Like `find`, for a filter that may be left out. It gives the name as the schema spells it.
pub(crate) fn choose<'a>(
    names: &BTreeSet<&'a str>,
    name: Option<String>,
    words: (&str, &str),
) -> Result<Option<&'a str>> {
    let index = name.map(|it| find(names.iter().copied(), &it, words));
    Ok(index
        .transpose()?
        .and_then(|it| names.iter().nth(it).copied()))
}

/// Reads a handle as it prints, such as `12v1`.
pub(crate) fn parse_entity(text: &str) -> Option<Entity> {
    let (slot, generation) = text.split_once('v')?;
    Some(Entity::new(slot.parse().ok()?, generation.parse().ok()?)).filter(|it| it.is_some())
}

/// Without a handle it is [`Entity::NONE`], which has the singletons.
pub(crate) fn entity_or_world(text: Option<&str>) -> Result<Entity> {
    text.map_or(Ok(Entity::NONE), |text| {
        let help = || Error::new(format_args!("{text:?} is no entity; write one as in 12v1"));
        parse_entity(text).ok_or_else(help)
    })
}

impl Field {
    pub(crate) fn parse(info: &SchemaInfo<'_>, text: &str) -> Result<Self> {
        let spaced = text.replace('[', ".[");
        let mut words = spaced.split('.');
        let (name, all) = (words.next().unwrap_or_default(), declared(info));
        let index = find(
            all.clone().map(|it| it.1),
            name,
            ("the schema", "component"),
        )?;
        let (component, name) = all.into_iter().nth(index).expect("it was just found");
        let mut field = Self {
            path: name.into(),
            component,
            steps: Vec::new(),
            ty: info[component].ty,
            axis: None,
        };
        words.try_for_each(|word| field.descend(info, word))?;
        Ok(field)
    }

    /// Like `parse`, and the entity is one that could have it.
    pub(crate) fn of(info: &SchemaInfo<'_>, entity: Entity, text: &str) -> Result<Self> {
        let field = Self::parse(info, text)?;
        let component = &info[field.component];
        match (component.storage.is_on_entities(), entity.is_some()) {
            (true, false) => Err("is a component, so name an entity"),
            (false, true) => Err("is a singleton, so name no entity"),
            _ => Ok(field),
        }
        .map_err(|help| Error::new(format_args!("`{}` {help}", component.name)))
    }

    fn descend(&mut self, info: &SchemaInfo<'_>, word: &str) -> Result<()> {
        let (ty, owner) = (&info[self.ty], format!("`{}`", self.path));
        if let Some(items) = ty.items() {
            let index = word.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
            let index = index
                .and_then(|it| it.parse().ok())
                .filter(|&it| it < items.capacity);
            let last = items.capacity.saturating_sub(1);
            let help = || Error::new(format_args!("{owner} has the items [0] to [{last}]"));
            let index: usize = index.ok_or_else(help)?;
            self.steps.push(Step::Item(index));
            (self.path, self.ty) = (format!("{}[{index}]", self.path), items.item);
        } else if let Kind::OneOf(variants) = ty.kind {
            let with_data = variants
                .iter()
                .enumerate()
                .filter(|it| it.1.payload.is_some());
            let found = find(
                with_data.clone().map(|it| it.1.name),
                word,
                (&owner, "variant with data"),
            )?;
            let (index, variant) = with_data.into_iter().nth(found).expect("it was just found");
            self.steps.push(Step::Variant(index));
            self.path = format!("{}.{}", self.path, variant.name);
            self.ty = variant.payload.expect("it has data");
        } else if let (Some((_, count)), None) = (axes_of(ty.kind), self.axis) {
            let axis = find(AXES[..count].iter().copied(), word, (&owner, "axis"))?;
            (self.path, self.axis) = (format!("{}.{}", self.path, AXES[axis]), Some(axis));
        } else {
            let index = find(
                ty.fields().iter().map(|it| it.name),
                word,
                (&owner, "field"),
            )?;
            let member = &ty.fields()[index];
            self.steps.push(Step::Member(index));
            (self.path, self.ty) = (format!("{}.{}", self.path, member.name), member.type_id);
        }
        while let Kind::Opt { item } = info[self.ty].kind {
            self.ty = item;
        }
        Ok(())
    }

    /// What its values are made of, unless it is an axis.
    pub(crate) fn kind<'a>(&self, info: &SchemaInfo<'a>) -> Option<Kind<'a>> {
        self.axis.is_none().then_some(info[self.ty].kind)
    }

    pub(crate) fn is_number(&self, info: &SchemaInfo<'_>) -> bool {
        self.kind(info).is_none_or(|kind| {
            kind.primitive().is_some_and(|it| it.axes().is_none()) && kind != Kind::Entity
        })
    }

    /// Its part of the component's value, unless that has another variant, a shorter list or an empty `Opt`.
    #[inline]
    pub(crate) fn within<'a>(&self, mut value: ValueRef<'a>) -> Option<Part<'a>> {
        for step in &self.steps {
            value = unwrapped(value)?;
            value = match *step {
                Step::Member(index) => value.fields().nth(index)?.1,
                Step::Item(index) => value.element(index)?,
                Step::Variant(index) => {
                    let (variant, payload) = value.variant()?;
                    payload
                        .filter(|_| std::ptr::eq(variant, &value.type_info().variants()[index]))?
                }
            };
        }
        if self.axis.is_some() {
            value = unwrapped(value)?;
        }
        let axis = self.axis;
        Some(Part { value, axis })
    }
}

pub(crate) fn axes_of(kind: Kind<'_>) -> Option<(Primitive, usize)> {
    kind.primitive()?.axes()
}

/// What is inside any `Opt`s, unless one is empty.
#[inline]
pub(crate) fn unwrapped(mut value: ValueRef<'_>) -> Option<ValueRef<'_>> {
    while let Kind::Opt { .. } = value.type_info().kind {
        value = value.element(0)?;
    }
    Some(value)
}

impl<'a> From<ValueRef<'a>> for Part<'a> {
    fn from(value: ValueRef<'a>) -> Self {
        Self { value, axis: None }
    }
}

impl<'a> Part<'a> {
    pub(crate) fn bytes(self) -> &'a [u8] {
        match self.axis.zip(axes_of(self.value.type_info().kind)) {
            Some((axis, (ty, _))) => &self.value.bytes()[axis * ty.info().size..][..ty.info().size],
            None => self.value.bytes(),
        }
    }

    #[inline]
    pub(crate) fn scalar(self) -> Option<Scalar<'a>> {
        match self.axis {
            Some(_) => Some(axes_of(self.value.type_info().kind)?.0.read(self.bytes())),
            None => unwrapped(self.value)?.scalar(),
        }
    }

    /// A `bool` counts as 0 or 1.
    #[inline]
    pub(crate) fn number(self) -> Option<f64> {
        Some(match self.scalar()? {
            Scalar::Bool(it) => it.into(),
            Scalar::Unsigned(it) => it as f64,
            Scalar::Signed(it) => it as f64,
            Scalar::F32(it) => it.into(),
            Scalar::F64(it) => it,
            Scalar::Fixed(it) => it.to_f64(),
            Scalar::Tick(it) => it.get() as f64,
            Scalar::PlayerId(it) if it.is_some() => it.get().into(),
            _ => return None,
        })
    }

    /// With all of its bits, which `number` may not keep.
    #[inline]
    pub(crate) fn integer(self) -> Option<i128> {
        Some(match self.scalar()? {
            Scalar::Unsigned(it) => it.into(),
            Scalar::Signed(it) => it.into(),
            Scalar::Tick(it) => it.get().into(),
            _ => return None,
        })
    }

    /// One axis of a vector, as a number.
    #[inline]
    pub(crate) fn along(self, axis: usize) -> Option<f64> {
        let (value, axis) = (unwrapped(self.value)?, Some(axis));
        Self { value, axis }.number()
    }
}

/// Visits the path of each field in a value that holds this handle.
pub(crate) fn mentions(
    value: ValueRef<'_>,
    entity: Entity,
    path: &str,
    visit: &mut dyn FnMut(&str),
) {
    let handle = entity.to_bits().to_le_bytes();
    if !value
        .bytes()
        .windows(handle.len())
        .step_by(4)
        .any(|it| it == handle)
    {
        return;
    }
    match (value.type_info().kind, value.variant()) {
        (Kind::Entity, _) => visit(path),
        (Kind::Opt { .. }, _) => value
            .elements()
            .for_each(|it| mentions(it, entity, path, visit)),
        (_, Some((variant, Some(payload)))) => {
            mentions(payload, entity, &format!("{path}.{}", variant.name), visit)
        }
        _ => {
            for (field, value) in value.fields() {
                mentions(value, entity, &format!("{path}.{}", field.name), visit);
            }
            for (index, item) in value.elements().enumerate() {
                mentions(item, entity, &format!("{path}[{index}]"), visit);
            }
        }
    }
}
