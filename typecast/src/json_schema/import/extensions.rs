//! The `x-` keywords, for the constraints that JSON Schema lacks.

use super::combine::add_restrictions;
use super::keywords::can_be;
use super::{Left, Reader, Site};
use crate::schema::{Constraint, SchemaError, Shape, Type, decimal_pattern};
use crate::tree::{Kind, Value};

impl<'t> Reader<'t> {
    pub(super) fn extend(
        &mut self,
        mut ty: Type,
        site: Site<'t, '_>,
        left: &Left,
    ) -> Result<Type, SchemaError> {
        if let Some(number) = self.constraints(site, "x-number")? {
            ty = decimal(ty, number).ok_or_else(|| site.error("`x-number` applies to a string"))?;
        }
        if site.flag("x-verbatim")? {
            if !can_be(&ty, Kind::String) && !can_be(&ty, Kind::Number) {
                return Err(site.error("`x-verbatim` applies to a string or a number"));
            }
            ty = ty.with(Constraint::Verbatim);
        }
        ty.is_composed |= site.flag("x-composed")?;
        if let Some(schema) = site.expect("x-unique", Kind::Object)? {
            let options = Site { schema, at: site.at.field("x-unique") };
            let key = options.expect("by", Kind::String)?.map(|key| key.text().into_owned());
            ty = ty.with(Constraint::Unique { key, ignore_case: options.flag("ignoreCase")? });
        }
        if let Some(asserted) = self.constraints(site, "x-assert")? {
            for restriction in asserted.restrictions {
                ty = ty.assert(restriction.constraint);
            }
        }
        for text in site.expect("x-unchecked", Kind::List)?.into_iter().flat_map(Value::items) {
            ty = ty.assert(Constraint::Unchecked(text.text().into_owned()));
        }
        // The external validator knows nothing of the source text.
        for keyword in left.iter().filter(|keyword| site.get(keyword).is_some_and(has_verbatim)) {
            ty = ty.assert(Constraint::Unchecked(format!("meet `x-verbatim` under `{keyword}`")));
        }
        Ok(ty)
    }

    /// The schema under `keyword`, of which only the constraints will be used.
    fn constraints(
        &mut self,
        site: Site<'t, '_>,
        keyword: &str,
    ) -> Result<Option<Type>, SchemaError> {
        let Some(ty) = self.child(site, keyword)? else { return Ok(None) };
        if !super::combine::is_only_a_type(&ty) {
            return Err(
                site.error(format_args!("`{keyword}` takes only constraints, such as `maximum`"))
            );
        }
        Ok(Some(ty))
    }
}

/// The string `ty` as one that holds `number`.
fn decimal(mut ty: Type, number: Type) -> Option<Type> {
    let Shape::String = ty.shape else { return None };
    let whole = matches!(number.shape, Shape::Integer);
    ty.shape = Shape::Decimal { whole };
    // The shape implies this pattern, which is written for other readers.
    ty.restrictions.retain(|restriction| {
        !matches!(&restriction.constraint, Constraint::Pattern(p) if p.as_str() == decimal_pattern(whole))
    });
    Some(add_restrictions(ty, number.restrictions))
}

fn has_verbatim(schema: Value<'_>) -> bool {
    schema.descendants().any(|inner| inner.get("x-verbatim").is_some())
}
