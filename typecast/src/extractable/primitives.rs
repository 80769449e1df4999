use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZero;

use super::{Extractable, formatted, parsed_from_text};
use crate::schema::{Builder, Constraint, Format, Kind, Number, Role, Rule, Type, Unit};

macro_rules! extractable {
    ($($target:ty: $kind:ident => $ty:expr;)*) => {$(
        impl Extractable for $target {
            const KIND: Kind = Kind::$kind;

            fn describe(_: &mut Builder) -> Type {
                $ty
            }
        }
    )*};
}

fn between(ty: Type, min: impl Into<Number>, max: impl Into<Number>) -> Type {
    ty.restrict(Constraint::Minimum(min.into()), Role::Inherent)
        .restrict(Constraint::Maximum(max.into()), Role::Inherent)
}

macro_rules! integers {
    ($($integer:ty)*) => {
        extractable! {$(
            $integer: Number => between(Type::integer(), Self::MIN, Self::MAX);
            NonZero<$integer>: Number => between(Type::integer(), Self::MIN.get(), Self::MAX.get())
                .rule(Rule::decodes(|json| <Self as serde::Deserialize>::deserialize(json)));
        )*}
    };
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

extractable! {
    f32: Number => between(Type::number(), Self::MIN, Self::MAX);
    f64: Number => between(Type::number(), Self::MIN, Self::MAX);
    bool: Other => Type::boolean();
    (): Other => Type::null();
    char: Text => Type::string()
        .with(Constraint::MinLength(1, Unit::Characters))
        .with(Constraint::MaxLength(1, Unit::Characters));
    String: Text => Type::string();
    std::path::PathBuf: Text => Type::string();
    Ipv4Addr: Text => formatted(Format::Ipv4);
    Ipv6Addr: Text => formatted(Format::Ipv6);
    IpAddr: Text => Type::union([formatted(Format::Ipv4), formatted(Format::Ipv6)]);
    serde_json::Number: Number => between(Type::number(), f64::MIN, f64::MAX);
    serde_json::Value: Other => Type::any();
    Box<serde_json::value::RawValue>: Other => Type::any();
}

parsed_from_text!(SocketAddr => Type::string().describe("An IP address and a port."););

impl<T: 'static> Extractable for std::marker::PhantomData<T> {
    fn describe(_: &mut Builder) -> Type {
        Type::null()
    }
}
