use std::any::TypeId;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Extractable;
use crate::rules::decoder;
use crate::scan::scan;
use crate::schema::{Builder, Constraint, Kind, Rule, Type, Unit};

/// Each row is a type with its generics, its kind and its schema. serde's own bounds on the type
/// come in through the bound on `Self`.
macro_rules! extractable {
    ($builder:ident; $($(#[$cfg:meta])* [$($generics:tt)*] $target:ty: $kind:expr => $ty:expr;)*) => {$(
        $(#[$cfg])*
        impl<$($generics)*> Extractable for $target
        where
            for<'de> Self: Deserialize<'de> + 'static,
        {
            const KIND: Kind = $kind;

            fn describe($builder: &mut Builder) -> Type {
                $ty
            }
        }
    )*};
}

fn list<T: Extractable>(builder: &mut Builder) -> Type {
    Type::list(builder.of::<T>())
}

fn set<C: Extractable + IntoIterator, T: Extractable>(builder: &mut Builder) -> Type {
    whole::<C, T>(list::<T>(builder).with(Constraint::Unique { key: None, ignore_case: false }))
}

fn map<C: Extractable + IntoIterator, K: Extractable, V: Extractable>(
    builder: &mut Builder,
) -> Type {
    whole::<C, K>(Type::map(builder.of::<K>(), builder.of::<V>()))
}

/// Two spellings may be one `Key`, as with a UUID's letter case, and serde would keep only one.
fn whole<C: Extractable + IntoIterator, Key: 'static>(collection: Type) -> Type {
    if TypeId::of::<Key>() == TypeId::of::<String>() {
        return collection;
    }
    collection.rule(Rule::decodes(|json| {
        let json = <&RawValue>::deserialize(json)?.get();
        let written = scan(json, usize::MAX)
            .map_or(0, |tree| tree.root().items().count() + tree.root().members().count());
        if C::deserialize(&mut decoder(json))?.into_iter().count() < written {
            return Err(serde::de::Error::custom("holds one key or item in two spellings"));
        }
        Ok(())
    }))
}

extractable! { b;
    [T: Extractable] Option<T>: T::KIND => b.of::<T>().nullable();

    [T: Extractable] Box<T>: T::KIND => b.of::<T>();
    [T: Extractable] Rc<T>: T::KIND => b.of::<T>();
    [T: Extractable] Arc<T>: T::KIND => b.of::<T>();
    [T: ToOwned<Owned: Extractable> + ?Sized] Cow<'static, T>: T::Owned::KIND => b.of::<T::Owned>();
    [] Box<str>: Kind::Text => b.of::<String>();
    [] Rc<str>: Kind::Text => b.of::<String>();
    [] Arc<str>: Kind::Text => b.of::<String>();

    [T: Extractable] Vec<T>: Kind::List(&T::KIND) => list::<T>(b);
    [T: Extractable] VecDeque<T>: Kind::List(&T::KIND) => list::<T>(b);
    [T: Extractable] LinkedList<T>: Kind::List(&T::KIND) => list::<T>(b);
    [T: Extractable] BinaryHeap<T>: Kind::List(&T::KIND) => list::<T>(b);
    [T: Extractable] Box<[T]>: Kind::List(&T::KIND) => list::<T>(b);
    [T: Extractable] Rc<[T]>: Kind::List(&T::KIND) => list::<T>(b);
    [T: Extractable] Arc<[T]>: Kind::List(&T::KIND) => list::<T>(b);
    [T: Extractable, const N: usize] [T; N]: Kind::List(&T::KIND) => list::<T>(b)
        .with(Constraint::MinLength(N as u64, Unit::Items))
        .with(Constraint::MaxLength(N as u64, Unit::Items));

    [T: Extractable] BTreeSet<T>: Kind::List(&T::KIND) => set::<Self, T>(b);
    [T: Extractable, S] HashSet<T, S>: Kind::List(&T::KIND) => set::<Self, T>(b);
    #[cfg(feature = "indexmap")]
    [T: Extractable, S] indexmap::IndexSet<T, S>: Kind::List(&T::KIND) => set::<Self, T>(b);

    [K: Extractable, V: Extractable] BTreeMap<K, V>: Kind::Map(&V::KIND) => map::<Self, K, V>(b);
    [K: Extractable, V: Extractable, S] HashMap<K, V, S>: Kind::Map(&V::KIND) => map::<Self, K, V>(b);
    #[cfg(feature = "indexmap")]
    [K: Extractable, V: Extractable, S] indexmap::IndexMap<K, V, S>: Kind::Map(&V::KIND) => map::<Self, K, V>(b);
    [] serde_json::Map<String, serde_json::Value>: Kind::Map(&Kind::Other) => map::<Self, String, serde_json::Value>(b);
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        extractable! { b;
            [$first: Extractable, $($rest: Extractable),*] ($first, $($rest,)*): Kind::Other
                => Type::tuple([b.of::<$first>(), $(b.of::<$rest>()),*]);
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
