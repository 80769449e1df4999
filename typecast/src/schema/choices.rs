//! Narrows one field of a schema to choices that are known only at run time.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Choice, Definition, Schema, SchemaError, Shape, Type, TypeGraph, Variant};

impl Schema {
    /// Returns a copy of this schema with one field limited to `choices`. The field's constraints
    /// and checks still apply.
    ///
    /// `keys` lead to the field, by their names in the JSON. A list on the way stands for each of
    /// its items. The field is a string, or an enum that has all the choices, or an `Option` or a
    /// list of those. For one call, [`Call::with_choices`](crate::Call::with_choices) is shorter.
    ///
    /// ```
    /// use typecast::Schema;
    ///
    /// let schema = Schema::of::<Vec<String>>()?.with_choices(&[], ["red", "green"])?;
    /// assert_eq!(schema.to_string(), r#"("red" | "green")[]"#);
    /// # Ok::<(), typecast::SchemaError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if `choices` is empty, or there is no such field.
    pub fn with_choices(
        &self,
        keys: &[&str],
        choices: impl IntoIterator<Item = impl Into<Variant>>,
    ) -> Result<Self, SchemaError> {
        let path = [&["$"], keys].concat().join(".");
        let error = |why: &str| SchemaError(format!("cannot set the choices of {path}: {why}"));
        let mut seen = HashSet::new();
        let mut choices: Vec<Variant> = choices.into_iter().map(Into::into).collect();
        choices.retain(|choice| seen.insert(choice.text.clone()));
        if choices.is_empty() {
            return Err(error("there are none"));
        }
        if self.0.external.is_some() {
            return Err(error("this JSON Schema has keywords that need them as an `enum` in it"));
        }

        let mut narrowing = Narrowing {
            choices: &choices,
            definitions: self.0.definitions.clone(),
            names: self.0.definitions.iter().map(|known| known.name.clone()).collect(),
            copies: HashMap::new(),
        };
        let mut root = self.0.root.clone();
        if !narrowing.narrow(&mut root, keys).map_err(|why| error(&why))? {
            return Err(error("the schema has no string or enum there"));
        }
        let mut types = TypeGraph::new(root, narrowing.definitions, self.0.is_derived)?;
        // The model sees the names, so a copy takes that of an original which is no longer used.
        let uses = types.uses();
        let mut copies: Vec<_> = narrowing.copies.into_iter().collect();
        copies.sort_unstable();
        copies.dedup_by_key(|((original, _), _)| *original);
        for ((original, _), copy) in copies {
            if let Some(copy) = copy.filter(|_| uses[original] == 0)
                && let Ok([original, copy]) = types.definitions.get_disjoint_mut([original, copy])
            {
                std::mem::swap(&mut original.name, &mut copy.name);
            }
        }
        types.choices = self.0.choices.clone();
        types.choices.insert(path, choices.len());
        Ok(Self(Arc::new(types)))
    }
}

struct Narrowing<'a> {
    choices: &'a [Variant],
    definitions: Vec<Definition>,
    names: HashSet<String>,
    /// The narrowed copy of each definition on the way, by the number of keys left there. Another
    /// field may share the original, and must keep all its values.
    copies: HashMap<(usize, usize), Option<usize>>,
}

impl Narrowing<'_> {
    /// Whether `keys` lead from `ty` to a value that could be narrowed.
    fn narrow(&mut self, ty: &mut Type, keys: &[&str]) -> Result<bool, String> {
        match (&mut ty.shape, keys) {
            (Shape::Nullable(inner) | Shape::List(inner), _) => return self.narrow(inner, keys),
            (Shape::Union(union), _) => {
                let mut is_found = false;
                for arm in &mut union.arms {
                    is_found |= self.narrow(arm, keys)?;
                }
                return Ok(is_found);
            }
            (Shape::Object(object), [key, rest @ ..]) => {
                let field = object.fields.iter_mut().find(|field| field.name == *key);
                return field.map_or(Ok(false), |field| self.narrow(&mut field.ty, rest));
            }
            (Shape::Ref(id), _) => match self.copy(*id, keys)? {
                Some(copy) => *id = copy,
                None => return Ok(false),
            },
            (Shape::String, []) => ty.shape = Shape::Choice(Choice::new(self.choices.to_vec())),
            (Shape::Choice(all), []) => *all = self.among(all)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn copy(&mut self, id: usize, keys: &[&str]) -> Result<Option<usize>, String> {
        if let Some(copy) = self.copies.get(&(id, keys.len())) {
            return Ok(*copy);
        }
        // This ends the walk through a list of itself.
        self.copies.insert((id, keys.len()), None);
        let Definition { name, mut body } = self.definitions[id].clone();
        if !self.narrow(&mut body, keys)? {
            return Ok(None);
        }
        let copy = Some(self.definitions.len());
        self.definitions.push(Definition { body, ..Definition::reserve(&name, &mut self.names) });
        self.copies.insert((id, keys.len()), copy);
        Ok(copy)
    }

    /// The chosen variants of an enum, with their aliases and descriptions.
    fn among(&self, all: &Choice) -> Result<Choice, String> {
        let by_name: HashMap<_, _> =
            all.variants.iter().map(|known| (&known.text, known)).collect();
        let chosen = self.choices.iter().map(|choice| {
            let known = by_name.get(&choice.text);
            let known = *known.ok_or_else(|| format!("its enum has no {}", choice.json()))?;
            let description = choice.description.clone().or(known.description.clone());
            Ok(Variant { description, ..known.clone() })
        });
        chosen.collect::<Result<_, String>>().map(Choice::new)
    }
}

impl From<String> for Variant {
    fn from(name: String) -> Self {
        Self::new(name)
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for Variant {
    fn from(name: &T) -> Self {
        Self::new(name.as_ref())
    }
}
