//! The `constructed` plugin: variables and groups from Jinja expressions over the hosts that are there so far.

use std::sync::Arc;

use super::{Builder, Extras};
use crate::facts::FactCache;
use crate::inventory::{GroupId, Layers, VarsPlugin, VarsSource, VarsStage, safe_group_name};
use crate::jinja::{Environment, Evaluator, Expression, Memo, Owner, Scope};
use crate::source::{Diagnostic, Location};
use crate::value::{Cause, Definition, ErrorKind, Fault, HostId, Mark, Name, Outcome, Text, Truth, Value, VarTable};
use crate::yaml::Node;

struct Plugin<'a> {
    environment: Environment<'a>,
    strict: bool,
    leading_separator: bool,
    sources: Vec<VarsSource>,
    extra_vars: &'a [Arc<VarTable>],
    cache: FactCache,
}

struct KeyedGroup<'a> {
    key: Value,
    options: &'a Node,
}

impl Scope for Layers {
    fn variable(&self, _: Owner, name: Name) -> Option<std::borrow::Cow<'_, Value>> {
        self.get(name)
    }

    fn names(&self, _: Owner) -> (Vec<Name>, Option<Arc<Cause>>) {
        (self.sorted().into_iter().map(|(name, _)| name).collect(), None)
    }
}

fn flag(options: &Node, key: &str) -> Option<bool> {
    options.get(key)?.as_scalar()?.as_ansible_bool()
}

/// An expression as the template that gives its value.
fn braced(expression: &Node) -> Value {
    let source = expression.to_value().revealed().unrendered().to_text().unwrap_or_default();
    Value::renderable(Text::new(format!("{{{{ {source} }}}}"), Mark::Plain), Some(expression.location))
}

/// Whether a template only names a variable or a part of one, which then keeps its trust.
fn is_passed_through(template: &Value) -> bool {
    template
        .as_str()
        .is_some_and(|text| text.trim_matches(['{', '}', ' ']).split('.').all(crate::python::is_identifier))
}

pub fn read(builder: &mut Builder, config: &Node, extras: Extras) -> Result<(), Diagnostic> {
    let loader = builder.loader;
    let uses_extra_vars = flag(config, "use_extra_vars")
        .or_else(|| Value::from(loader.world.env("ANSIBLE_INVENTORY_USE_EXTRA_VARS")?).as_ansible_bool());
    let reads_more = loader.dialect.constructed_reads_more_variables();
    let uses_vars_plugins = reads_more && flag(config, "use_vars_plugins") == Some(true);
    let vars_plugins = if uses_vars_plugins { VarsPlugin::all(loader, VarsStage::Any)? } else { Vec::new() };
    let plugin = Plugin {
        environment: Environment::new(loader, extras.library),
        strict: flag(config, "strict") == Some(true),
        leading_separator: !loader.dialect.keyed_groups_take_separator_options()
            || flag(config, "leading_separator") != Some(false),
        sources: VarsSource::all(&vars_plugins, &builder.read_directories, loader),
        extra_vars: if reads_more && uses_extra_vars == Some(true) { extras.extra_vars } else { &[] },
        cache: FactCache::open(loader)?,
    };
    let entries = |key| config.get(key).and_then(Node::as_map).unwrap_or_default();
    let composed: Vec<_> = entries("compose").iter().map(|(name, expression)| (name, braced(expression))).collect();
    let condition = |node: &Node| Expression::new(node.to_value(), Some(node.location));
    let groups: Vec<_> = entries("groups").iter().map(|(name, when)| (name, condition(when))).collect();
    let keyed = config.get("keyed_groups").and_then(Node::as_seq).unwrap_or_default().iter().map(|options| {
        let key = options.get("key").ok_or_else(|| options.mismatch("a dict with a 'key'"))?;
        Ok(KeyedGroup { key: braced(key), options })
    });
    let keyed = keyed.collect::<Result<Vec<_>, Diagnostic>>()?;
    for host in (0..builder.inventory.hosts().len() as u32).map(HostId) {
        let mut vars = plugin.variables(builder, host)?;
        vars.extend(plugin.extra_vars.iter().cloned());
        let mut table = VarTable::default();
        for (name, template) in &composed {
            let value = plugin.evaluate(&vars, |evaluator| {
                evaluator.render(template)?.refuse(crate::value::Contents::UNDEFINED).cloned()
            });
            if let Some(mut value) = plugin.settle(builder, host, name.location, value)? {
                if loader.keep_tags && !loader.dialect.trusts_inventory_plugins() && !is_passed_through(template) {
                    value = value.marked_unsafe();
                }
                table.insert(
                    Name::new(super::tree::name_of(name, "variable")?),
                    Definition { value, location: name.location },
                );
            }
        }
        if !table.is_empty() {
            builder.host_vars(host, Arc::new(table));
        }
        let mut vars = plugin.variables(builder, host)?;
        for (name, condition) in &groups {
            let holds = plugin.evaluate(&vars, |evaluator| match evaluator.condition(condition)? {
                Truth::Maybe(cause) => Err(Fault::unknown(cause)),
                certain => Ok(certain.is_true()),
            });
            if plugin.settle(builder, host, name.location, holds)? == Some(true) {
                join(builder, host, super::tree::name_of(name, "group")?);
            }
        }
        vars.extend(plugin.extra_vars.iter().cloned());
        keyed.iter().try_for_each(|keyed| plugin.keyed_group(builder, host, &vars, keyed))?;
    }
    Ok(())
}

fn join(builder: &mut Builder, host: HostId, group: &str) -> GroupId {
    let group = builder.inventory.add_group(&safe_group_name(group));
    builder.inventory.add_member(group, host);
    group
}

impl Plugin<'_> {
    /// Groups are put in `all` only after the last source, so its variables reach just the groups that are in it by now.
    fn variables(&self, builder: &Builder, id: HostId) -> Result<Layers, Diagnostic> {
        let (loader, inventory, host) = (builder.loader, &builder.inventory, builder.inventory.host(id));
        let mut vars = Layers::new(loader.config.hash_behaviour_merge);
        let mut groups = inventory.in_precedence_order(&host.parents);
        groups.retain(|&group| group != GroupId::ALL);
        let is_in_all = |parents: &[GroupId]| parents.contains(&GroupId::ALL);
        let mut names: Vec<_> = groups.iter().map(|&group| &inventory.group(group).name).collect();
        if is_in_all(&host.parents) || groups.iter().any(|&group| is_in_all(&inventory.group(group).parents)) {
            groups.insert(0, GroupId::ALL);
        }
        vars.extend(groups.iter().flat_map(|&group| inventory.group(group).vars.iter().cloned()));
        for source in &self.sources {
            for &group in &groups {
                vars.extend(source.group(loader, inventory, group)?);
            }
        }
        vars.extend(host.vars.iter().cloned());
        names.sort();
        let path =
            |path: Option<&std::path::Path>| path.map_or(Value::None, |path| path.to_string_lossy().as_ref().into());
        let magic = [
            ("inventory_hostname", host.name.clone().into()),
            ("inventory_hostname_short", host.name.split('.').next().unwrap_or_default().into()),
            ("group_names", names.into_iter().map(|name| name.clone().into()).collect()),
            ("inventory_file", path(inventory.source_of(id))),
            ("inventory_dir", path(inventory.directory_of(id))),
        ];
        vars.add_values(magic, host.location);
        for source in &self.sources {
            vars.extend(source.host(loader, inventory, id)?);
        }
        if let Some(cached) = self.cache.read(loader, &host.name)? {
            let facts = cached.facts.known().iter().filter_map(|(name, value)| Some((name.as_str()?, value.clone())));
            vars.add_values(facts, cached.file.whole());
        }
        Ok(vars)
    }

    fn evaluate<T>(&self, vars: &Layers, run: impl FnOnce(&mut Evaluator) -> Outcome<T>) -> Outcome<T> {
        run(&mut Evaluator::new(&self.environment, vars, &mut Memo::disabled()))
    }

    /// Unless the plugin is strict, an entry that fails for a host is passed over.
    fn settle<T>(
        &self,
        builder: &Builder,
        host: HostId,
        at: Location,
        outcome: Outcome<T>,
    ) -> Result<Option<T>, Diagnostic> {
        let cause = match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(Fault::Unknown(unknown)) => {
                let message = format!(
                    "the prediction leaves hosts out of this group, which waits for {}",
                    unknown.cause.description
                );
                builder.loader.warnings.add(Diagnostic::warning(message).at(at));
                builder.loader.note_unread(unknown.cause.clone());
                return Ok(None);
            }
            Err(fault) if self.strict || matches!(&fault, Fault::Error(error) if error.kind == ErrorKind::Limit) => {
                fault.into_diagnostic()
            }
            Err(_) => return Ok(None),
        };
        Err(cause.context(format!("for the host {}", builder.inventory.host(host).name)).at(at))
    }

    fn keyed_group(
        &self,
        builder: &mut Builder,
        host: HostId,
        vars: &Layers,
        keyed: &KeyedGroup,
    ) -> Result<(), Diagnostic> {
        let (options, location) = (keyed.options, keyed.options.location);
        let refuse = |message: &str| Err(Diagnostic::error(message).at(location));
        let render =
            |raw: &Value| self.evaluate(vars, |evaluator| Ok(evaluator.render(raw)?.wholly_known()?.revealed()));
        let Some(key) = self.settle(builder, host, location, render(&keyed.key))? else { return Ok(()) };
        let text = |value: &Value| value.to_text().unwrap_or_default().to_string();
        let option = |name| options.get(name).filter(|node| !node.is_null()).map(|node| node.to_value().revealed());
        let (default, trailing) =
            (option("default_value").map(|value| text(&value)), flag(options, "trailing_separator"));
        let are_known = builder.loader.dialect.keyed_groups_take_separator_options();
        let (default, trailing) = if are_known { (default, trailing) } else { (None, None) };
        if default.is_some() && trailing.is_some() {
            return refuse("default_value and trailing_separator exclude each other");
        }
        let defaults_null = builder.loader.dialect.keyed_group_defaults_null();
        let is_blank = |value: &Value| value.as_str() == Some("") || (defaults_null && value.is_none());
        let or_default = |value: &Value| default.clone().filter(|_| is_blank(value)).unwrap_or_else(|| text(value));
        let prefix = option("prefix").map(|value| text(&value)).unwrap_or_default();
        let separator = option("separator").map_or_else(|| "_".to_owned(), |value| text(&value));
        let names = match &key {
            Value::List(list) => list.members().iter().map(or_default).collect(),
            Value::Dict(dict) => Vec::from_iter(dict.known().iter().map(|(name, value)| match trailing {
                Some(false) if is_blank(value) => text(name),
                _ => format!("{}{separator}{}", text(name), or_default(value)),
            })),
            _ if is_blank(&key) && default.is_some() => vec![or_default(&key)],
            _ if key.truthy().is_ok_and(|truthy| !truthy) => {
                return if self.strict { refuse("the key is empty") } else { Ok(()) };
            }
            Value::Str(name) => vec![name.to_string()],
            _ => {
                return refuse(&format!(
                    "a key must give a string, a list or a dict, and this one gives {}",
                    key.type_name()
                ));
            }
        };
        let Some(parent) = self.settle(builder, host, location, render(&option("parent_group").unwrap_or_default()))?
        else {
            return Ok(());
        };
        let start = if prefix.is_empty() && !self.leading_separator { prefix } else { prefix + &separator };
        for name in names {
            let group = join(builder, host, &format!("{start}{name}"));
            if let Some(parent) = parent.as_str().filter(|parent| !parent.is_empty()) {
                let parent = builder.inventory.add_group(&safe_group_name(parent));
                builder.child(parent, group, location)?;
            }
        }
        Ok(())
    }
}
