//! The values of expressions, and their text.

use quad_ir::{Encoding, SourceType, Type, Typed, eval};

use crate::subject::Subject;

/// So many elements of an array are shown.
const MOST_ELEMENTS: u64 = 200;

pub type Outcome<T> = Result<T, String>;

/// Something in memory.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub address: u64,
    pub ty: Typed<'a>,
    /// For a bit-field, its first bit and its width.
    pub bits: Option<(u64, u32)>,
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Integer(i128),
    Float(f64),
    /// With the type that it points to.
    Pointer(u64, Typed<'a>),
    Place(Place<'a>),
}

impl<'a> Place<'a> {
    pub fn new(address: u64, ty: Typed<'a>) -> Self {
        Place {
            address,
            ty,
            bits: None,
        }
    }

    /// The members of a struct or union, by name. One that has none is itself a struct or union.
    pub fn members(self) -> impl Iterator<Item = (Option<&'a str>, Place<'a>)> {
        let members = if let SourceType::Record { members, .. } = self.ty.kind() {
            &members[..]
        } else {
            &[]
        };
        members.iter().map(move |member| {
            let bits = member.bit_width.map(|width| (member.bit_offset % 8, width));
            (
                member.name.as_deref(),
                Place {
                    address: self.address.wrapping_add(member.bit_offset / 8),
                    ty: self.ty.at(member.ty),
                    bits,
                },
            )
        })
    }

    pub fn member(self, name: &str) -> Option<Place<'a>> {
        self.members().find_map(|(own, place)| {
            if own.is_some() {
                (own == Some(name)).then_some(place)
            } else {
                place.member(name)
            }
        })
    }

    fn load<S: Subject>(self, subject: &S) -> Outcome<Value<'a>> {
        let size = subject.size_of(self.ty);
        let (encoding, pointee) = match self.ty.kind() {
            SourceType::Array { element, .. } => {
                return Ok(Value::Pointer(self.address, self.ty.at(*element)));
            }
            SourceType::Pointer(pointee) => (Encoding::Unsigned, Some(self.ty.at(*pointee))),
            SourceType::Base { encoding, .. }
                if !matches!(encoding, Encoding::Complex | Encoding::Decimal) =>
            {
                (*encoding, None)
            }
            _ => return Err(format!("a '{}' is no number", self.ty.declare(""))),
        };
        let float = [
            (2, Type::F16),
            (4, Type::F32),
            (8, Type::F64),
            (16, Type::F80),
        ]
        .into_iter()
        .find(|&(own, _)| own == size && encoding == Encoding::Float);
        let (shift, width) = self.bits.unwrap_or((
            0,
            float.map_or(size as u32 * S::UNIT_BITS, |(_, float)| float.bits()),
        ));
        let datum = subject.read(
            self.address,
            (shift + u64::from(width)).div_ceil(S::UNIT_BITS.into()),
        );
        let datum = datum.ok_or_else(|| format!("there is no memory at {:#x}", self.address))?;
        let spare = 128 - width.clamp(1, 128);
        if datum.undefined >> shift << spare != 0 {
            return Err("the value is uninitialized".into());
        }
        let top = datum.bits >> shift << spare;
        Ok(match (encoding, pointee, float) {
            (_, Some(pointee), _) => Value::Pointer((top >> spare) as u64, pointee),
            (.., Some((_, float))) => {
                let double = eval::convert(
                    quad_ir::Conversion::FloatResize,
                    float,
                    Type::F64,
                    datum.bits,
                );
                Value::Float(f64::from_bits(double.unwrap_or_default() as u64))
            }
            (Encoding::Signed | Encoding::SignedChar, ..) => Value::Integer(top as i128 >> spare),
            _ => Value::Integer((top >> spare) as i128),
        })
    }

    fn enumerator<S: Subject>(self, subject: &S) -> Option<&'a str> {
        let enumerators = self.ty.enumerators();
        enumerators.first()?;
        let number = Value::Place(self).integer(subject).ok()?;
        let (name, _) = enumerators.iter().find(|&&(_, own)| own == number)?;
        Some(name)
    }

    pub fn text<S: Subject>(self, subject: &S) -> String {
        let parts: Vec<String> = match self.ty.kind() {
            SourceType::Record { .. } => {
                let named = |(name, place): (Option<&str>, Place)| {
                    name.map_or(String::new(), |name| format!("{name} = ")) + &place.text(subject)
                };
                self.members().map(named).collect()
            }
            SourceType::Array { .. } | SourceType::Vector { .. } => {
                let (element, length) = elements(self.ty).expect("it is an array");
                let length = length.unwrap_or(0);
                let size = subject.size_of(element);
                let places = (0..length.min(MOST_ELEMENTS))
                    .map(|index| Place::new(self.address.wrapping_add(index * size), element));
                if let Some(text) = string(subject, element, places.clone()) {
                    return text;
                }
                places
                    .map(|place| place.text(subject))
                    .chain((length > MOST_ELEMENTS).then(|| "...".into()))
                    .collect()
            }
            _ if let Some(name) = self.enumerator(subject) => return name.into(),
            _ if self.bits.is_some() => {
                return self
                    .load(subject)
                    .and_then(|value| value.text(subject))
                    .unwrap_or("<uninitialized>".into());
            }
            _ => return subject.show(self),
        };
        format!("{{{}}}", parts.join(", "))
    }
}

/// The type of the elements of an array or a vector, and how many there are if that is known.
pub fn elements(ty: Typed) -> Option<(Typed, Option<u64>)> {
    match *ty.kind() {
        SourceType::Array { element, .. } => Some((ty.at(element), ty.length())),
        SourceType::Vector { element, length } => Some((ty.at(element), Some(length.into()))),
        _ => None,
    }
}

/// The text in an array of `char`, if it is a string.
pub fn string<'a, S: Subject>(
    subject: &S,
    element: Typed,
    places: impl Iterator<Item = Place<'a>>,
) -> Option<String> {
    if !matches!(element.kind(), SourceType::Base { name, size: 1, .. } if name == "char") {
        return None;
    }
    let mut bytes = Vec::new();
    for place in places {
        match subject
            .read(place.address, 1)
            .filter(|byte| byte.is_defined())?
            .bits
        {
            0 => return Some(format!("{:?}", String::from_utf8_lossy(&bytes))),
            byte => bytes.push(byte as u8),
        }
    }
    None
}

impl<'a> Value<'a> {
    /// The number or pointer itself, if it is in memory.
    pub fn loaded<S: Subject>(self, subject: &S) -> Outcome<Value<'a>> {
        if let Value::Place(place) = self {
            place.load(subject)
        } else {
            Ok(self)
        }
    }

    /// A pointer gives its address.
    pub fn integer<S: Subject>(self, subject: &S) -> Outcome<i128> {
        match self.loaded(subject)? {
            Value::Integer(integer) => Ok(integer),
            Value::Pointer(address, _) => Ok(address.into()),
            _ => Err("an integer is needed".into()),
        }
    }

    pub fn is_true<S: Subject>(self, subject: &S) -> Outcome<bool> {
        match self.loaded(subject)? {
            Value::Float(float) => Ok(float != 0.0),
            other => Ok(other.integer(subject)? != 0),
        }
    }

    pub fn pointee<S: Subject>(self, subject: &S) -> Outcome<Place<'a>> {
        match self.loaded(subject)? {
            Value::Pointer(0, _) if S::UNIT_BITS == 8 => Err("the pointer is null".into()),
            Value::Pointer(address, ty) => Ok(Place::new(address, ty)),
            _ => Err("a pointer is needed".into()),
        }
    }

    pub fn text<S: Subject>(self, subject: &S) -> Outcome<String> {
        Ok(match self {
            Value::Integer(integer) => integer.to_string(),
            Value::Float(float) => format!("{float:?}"),
            Value::Pointer(address, ty) => format!("({}) {address:#x}", ty.declare("*")),
            Value::Place(place) => place.text(subject),
        })
    }
}
