//! TOML, as the nodes that YAML would give.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::loader::{Loader, decode};
use crate::source::{Diagnostic, FileId, Location};
use crate::value::{Mark, Template, Text, Value};
use crate::yaml::{self, Node, NodeKind};

pub fn parse(loader: &Loader, bytes: &[u8], encrypted: bool, file: FileId) -> Result<Node, Diagnostic> {
    let text = decode(bytes.to_vec(), file)?;
    let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let document = Document { loader, file, line_starts };
    let table = DeTable::parse(&text).map_err(|error| {
        let location = error.span().map_or(file.whole(), |span| file.at_offset(bytes, span.start));
        Diagnostic::error(format!("invalid TOML: {}", error.message())).at(location)
    })?;
    let root = document.node(&Spanned::new(table.span(), DeValue::Table(table.into_inner())))?;
    Ok(if encrypted { root.map_scalars(&|value| value.clone().secret()) } else { root })
}

struct Document<'a> {
    loader: &'a Loader,
    file: FileId,
    line_starts: Vec<usize>,
}

impl Document<'_> {
    fn locate<T>(&self, item: &Spanned<T>) -> Location {
        self.file.at(self.line_starts.partition_point(|&start| start <= item.span().start) as u32, 0)
    }

    fn node(&self, item: &Spanned<DeValue>) -> Result<Node, Diagnostic> {
        let location = self.locate(item);
        let value = match item.get_ref() {
            DeValue::Array(items) => {
                let items = items.iter().map(|item| self.node(item)).collect::<Result<_, _>>()?;
                return Ok(Node { kind: NodeKind::Seq(items), location });
            }
            DeValue::Table(table) => {
                let entries = table.iter().map(|(key, item)| {
                    Ok((Node::scalar(key.get_ref().as_ref().into(), self.locate(key)), self.node(item)?))
                });
                return Ok(Node { kind: NodeKind::Map(entries.collect::<Result<_, Diagnostic>>()?), location });
            }
            DeValue::String(text) if !self.loader.dialect.trusts_inventory_plugins() => {
                if Template::is_in(text) {
                    let message =
                        format!("Ansible {} does not render templates in a TOML inventory", self.loader.dialect.name());
                    self.loader.warnings.add(Diagnostic::warning(message).at(location));
                }
                Some(self.loader.as_project(|project| project.unsafe_text(text)))
            }
            DeValue::String(text) => Some(Value::renderable(Text::new(text.as_ref(), Mark::Plain), Some(location))),
            DeValue::Integer(number) => crate::python::parse_int(number.as_str(), number.radix()),
            DeValue::Float(number) => number.as_str().parse().ok().map(Value::Float),
            DeValue::Boolean(flag) => Some((*flag).into()),
            DeValue::Datetime(event) => {
                let text = event.to_string();
                Some(yaml::parse_timestamp(&text).unwrap_or_else(|| text.into()))
            }
        };
        Ok(Node::scalar(
            value.ok_or_else(|| Diagnostic::error("invalid TOML: not a usable number").at(location))?,
            location,
        ))
    }
}
