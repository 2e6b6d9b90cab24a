//! Operands that Python's own objects make behave in ways that playsim mirrors only for some builtins.
//!
//! Each list names the builtins that recordings have confirmed. For any other, the result is unknown.

use super::evaluator::Evaluator;
use super::objects;
use crate::builtin::{Args, Function};
use crate::value::{Contents, ErrorKind, Fault, List, ListKind, Mark, Value};

/// They pass a value on, or look only at its type or its equality.
const TAKE_ANYTHING: &str = "default d mandatory ternary type_debug defined undefined none boolean true false integer \
    float number mapping string sequence iterable callable escaped sameas truthy falsy eq equalto == ne != in contains";
const TAKE_MARKUP: &str = "b64encode bool capitalize count e escape first forceescape format from_json from_yaml hash \
    indent int join last length list lower regex_replace regex_search replace safe search match striptags title \
    to_json to_nice_json to_yaml tojson trim truncate upper urlencode urlize xmlattr map select reject";
const GIVE_MARKUP: &str = "e escape forceescape safe tojson";
const MARKUP_METHODS: &str = "startswith endswith lower upper strip lstrip rstrip replace split format join";
const TAKE_ADDRESSES: &str = "ipaddr ipv4 ipv6 join list length count first last map";
/// Of a list or a dict, for a member that is the undefined of `a if b`.
const TAKE_BLANK_MEMBERS: &str = "count first last length list map reject select flatten";
/// In an argument, where any other builtin may only ask whether it is empty.
const WALK_ARGUMENTS: &str = "combine difference extract intersect symmetric_difference union subset superset \
    map select reject selectattr rejectattr";
/// Since 2.19, for an input with an undefined member, which any other builtin may or may not come to.
const WALK_INPUT: &str = "all any batch count dict2items dictsort first flatten groupby items items2dict join json_query \
    last length list max min reverse slice sort subelements sum to_json to_nice_json to_nice_yaml to_yaml unique \
    changed failed skipped succeeded success";
/// They go through all of a generator, and so raise what it does.
const DRAIN_GENERATORS: &str = "batch flatten groupby join length count list map max min reject rejectattr select \
    selectattr slice sort sum";
/// They hash the items of both operands, and compare them if one cannot be hashed.
const HASH_ITEMS: &str = "difference intersect symmetric_difference union subset superset issubset issuperset";
const SET_FILTERS: &str = "difference intersect symmetric_difference union unique";
const ADDRESS_ARITHMETIC: &str =
    "ipsubnet network_in_network network_in_usable next_nth_usable nthhost previous_nth_usable";

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

/// Whether `wanted` holds for the value or for anything in it. Only what holds one of `within` is searched.
pub(super) fn has(value: &Value, within: Contents, wanted: &impl Fn(&Value) -> bool) -> bool {
    value.holds(within)
        && (wanted(value)
            || match value {
                Value::List(list) => list.members().iter().any(|item| has(item, within, wanted)),
                Value::Dict(dict) => dict.known().values().any(|item| has(item, within, wanted)),
                Value::Unknown(unknown) => unknown.candidates.iter().any(|one| has(one, within, wanted)),
                _ => false,
            })
}

pub(super) fn has_mark(value: &Value, mark: Mark) -> bool {
    has(value, Contents::MARKED, &|it| matches!(it, Value::Str(text) if text.mark() == mark))
}

fn is_dictionary_view(value: &Value) -> bool {
    let kind = value.as_list().map(|list| list.kind());
    matches!(kind, Some(ListKind::DictKeys | ListKind::DictValues | ListKind::DictItems))
}

fn has_repeated_container(values: &[Value]) -> bool {
    let mut seen = rustc_hash::FxHashSet::default();
    !values.iter().filter_map(Value::address).all(|address| seen.insert(address))
}

fn holds_undefined_member(value: &Value) -> bool {
    value.holds(Contents::UNDEFINED) && !value.is_undefined()
}

fn has_blank(value: &Value) -> bool {
    has(value, Contents::OBJECT, &objects::is_blank)
}

/// Since 2.19, a list raises when it hands out an undefined item. A tuple may not.
fn has_undefined_in_tuple(value: &Value) -> bool {
    let is_such = |list: &List| list.kind() == ListKind::Tuple && list.members().iter().any(Value::is_undefined);
    value.as_list().is_some_and(is_such)
}

fn has_undefined_in_mapping(value: &Value) -> bool {
    has(value, Contents::UNDEFINED, &|it| it.as_dict().is_some_and(|it| it.known().values().any(Value::is_undefined)))
}

/// Python takes an object to equal itself without looking into it.
fn repeats_undefined(value: &Value) -> bool {
    let address = |item: &Value| match item {
        Value::Undefined(missing) => Some(std::sync::Arc::as_ptr(missing) as usize),
        other => other.address().filter(|_| other.holds(Contents::UNDEFINED)),
    };
    let mut seen = rustc_hash::FxHashSet::default();
    let Some(list) = value.as_list().filter(|_| value.holds(Contents::UNDEFINED)) else { return false };
    let inner = list.members().iter().filter_map(Value::as_list).flat_map(|inner| inner.members());
    !list.members().iter().chain(inner).filter_map(address).all(|at| seen.insert(at))
}

fn is_flat_list(value: &Value) -> bool {
    value.as_list().is_some_and(|list| list.members().iter().all(|it| !matches!(it, Value::List(_) | Value::Dict(_))))
}

fn is_address_filter(name: &str) -> bool {
    let name = name.rsplit('.').next().unwrap_or(name);
    name.starts_with("ip") || lists(ADDRESS_ARITHMETIC, name) || matches!(name, "cidr_merge" | "usable_range")
}

/// Such as `10.1`.
fn has_partial_address(value: &Value) -> bool {
    let is_partial = |text: &str| {
        let address = text.split('/').next().unwrap_or(text);
        matches!(address.split('.').count(), 2 | 3) && address.split('.').all(|part| part.parse::<u32>().is_ok())
    };
    match value {
        Value::List(list) => {
            list.members().iter().any(|item| matches!(item, Value::Int(0..256)) || has_partial_address(item))
        }
        other => matches!(other, Value::Float(_)) || other.as_str().is_some_and(is_partial),
    }
}

fn unmirrored(what: &str, name: &str) -> Option<Fault> {
    Some(Fault::unsupported(format!("{what} as an operand of {name}")))
}

/// Before its operands are opened, which would raise the error of a generator.
pub(super) fn failing_generator<'v>(name: &str, mut operands: impl Iterator<Item = &'v Value>) -> Option<Fault> {
    let fails = operands.any(|operand| objects::check_generator(operand).is_err());
    (fails && !lists(DRAIN_GENERATORS, name)).then(|| unmirrored("a generator that fails", name))?
}

impl Evaluator<'_> {
    pub(super) fn method_operand(&self, name: &str, receiver: &Value, args: Args) -> Option<Fault> {
        if self.replaces_in_nothing(name, receiver, args) {
            return unmirrored("an empty text with a count", name);
        }
        let is = |mark| matches!(receiver, Value::Str(text) if text.mark() == mark);
        if is(Mark::Address) || (receiver.as_str().is_some() && args.all().any(|value| has_mark(value, Mark::Address)))
        {
            return unmirrored("an address object", name);
        }
        if (receiver.as_str().is_some() || matches!(name, "count" | "index")) && args.all().any(has_blank) {
            return unmirrored("an inline `if` with no `else`", name);
        }
        if self.dialect.builtins_trip_on_items()
            && matches!(name, "join" | "index" | "count")
            && args.all().any(holds_undefined_member)
        {
            return unmirrored("a container with an undefined member", name);
        }
        (is(Mark::Markup) && !lists(MARKUP_METHODS, name)).then(|| unmirrored("text that is marked as HTML", name))?
    }

    /// Python 3.8 finds no empty text in an empty text once it is given a count.
    fn replaces_in_nothing(&self, name: &str, text: &Value, args: Args) -> bool {
        name == "replace"
            && self.dialect.has_python_3_8_values()
            && text.as_str() == Some("")
            && args.all().next().and_then(Value::as_str) == Some("")
            && args.all().count() > 2
    }

    /// For a filter or a test.
    pub(super) fn unmirrored_operand(&self, name: &str, input: &Value, args: Args) -> Option<Fault> {
        let any = |holds: &dyn Fn(&Value) -> bool| holds(input) || args.all().any(holds);
        let odd = Contents::NO_LITERAL | Contents::UNDEFINED | Contents::OBJECT;
        let is_zero = matches!(input, Value::None | Value::Int(0) | Value::Bool(false))
            && name.len() >= "nthhost".len()
            && lists(ADDRESS_ARITHMETIC, name.rsplit('.').next()?);
        if self.replaces_in_nothing(name, input, args) {
            return unmirrored("an empty text with a count", name);
        }
        // The collection copies its operands, which Python cannot do with these.
        if name.starts_with("ansible.utils.") && any(&|value| has(value, Contents::EXOTIC_LIST, &is_dictionary_view)) {
            return unmirrored("the keys, values or items of a dictionary", name);
        }
        if self.dialect.may_have_old_netaddr() && is_address_filter(name) && any(&has_partial_address) {
            return unmirrored("a part of an address, which only some versions of netaddr read,", name);
        }
        if !is_zero && !input.holds(odd) && !args.all().any(|value| value.holds(odd)) {
            return None;
        }
        let name = name.rsplit('.').next().unwrap_or(name);
        let sees_undefined = self.dialect.builtins_see_undefined();
        let what = match () {
            _ if name == "in"
                && sees_undefined
                && input.is_undefined()
                && args.all().any(|all| matches!(all.length(), Ok(0))) =>
            {
                "an undefined value"
            }
            // The filter, unlike the test of the same name, makes text of it.
            _ if name == "string" && input.as_str().is_some() && has_mark(input, Mark::Address) => "an address object",
            _ if lists(TAKE_ANYTHING, name) => return None,
            _ if any(&|value| has_mark(value, Mark::Markup)) && !lists(TAKE_MARKUP, name) => {
                "text that is marked as HTML"
            }
            _ if name == "last" && input.as_str().is_some() && has_mark(input, Mark::Markup) => {
                "text that is marked as HTML"
            }
            _ if any(&|value| has_mark(value, Mark::Address)) && !lists(TAKE_ADDRESSES, name) => "an address object",
            _ if any(&has_blank) && !lists(TAKE_BLANK_MEMBERS, name) => "an inline `if` with no `else`",
            _ if is_zero => "zero or null",
            _ if (lists(ADDRESS_ARITHMETIC, name) || matches!(name, "attr" | "slaac"))
                && sees_undefined
                && any(&Value::is_undefined) =>
            {
                "an undefined value"
            }
            _ if input.as_str().is_some() && has_mark(input, Mark::Address) && !name.starts_with("ip") => {
                "an address object"
            }
            _ if self.dialect.set_filters_keep_order() && lists(SET_FILTERS, name) && any(&holds_undefined_member) => {
                "a list with an undefined item"
            }
            _ if lists(HASH_ITEMS, name) && any(&holds_undefined_member) && any(&|value| !is_flat_list(value)) => {
                "a container with an undefined member"
            }
            _ if lists("max min sort unique", name) && repeats_undefined(input) => "the same undefined value twice",
            _ if sees_undefined => return None,
            _ if any(&has_undefined_in_tuple) => "a tuple with an undefined item",
            _ if name == "flatten" && has_undefined_in_mapping(input) => "a dict with an undefined value",
            _ if holds_undefined_member(input) && !lists(WALK_INPUT, name) && !lists(WALK_ARGUMENTS, name) => {
                "a list with an undefined item"
            }
            _ if args.all().any(holds_undefined_member) && !lists(WALK_ARGUMENTS, name) => {
                "a list with an undefined item"
            }
            _ => return None,
        };
        unmirrored(what, name)
    }

    /// The fault of a builtin, or an unknown if Ansible may meet another first. `default` catches only one kind.
    pub(super) fn first_failure(
        &mut self,
        name: &str,
        run: Function,
        input: &Value,
        args: Args,
        fault: Fault,
    ) -> Fault {
        // Only an unknown of this kind is taken to be an object, which prints otherwise than text inside a container.
        if matches!(&fault, Fault::Unknown(unknown) if unknown.cause.kind == List::order_cause().kind)
            && self.dialect.unsafe_text()
            && lists(GIVE_MARKUP, name)
        {
            return Fault::unsupported("text in no fixed order that is marked as HTML");
        }
        let mut operands = [input].into_iter().chain(args.all());
        if !self.dialect.builtins_trip_on_items() || !operands.any(holds_undefined_member) {
            return fault;
        }
        let is_error = |fault: &Fault| matches!(fault, Fault::Error(error) if error.kind != ErrorKind::Limit);
        let has_rival = match (&fault, input.as_list()) {
            // playsim looks for undefined items first, and Ansible when it comes to them.
            (Fault::Undefined(_), Some(list)) => {
                let before: Vec<_> = list.members().iter().take_while(|item| !item.is_undefined()).cloned().collect();
                (1..list.members().len()).contains(&before.len())
                    && run(self, &list.with_items(before).into(), args).is_err_and(|fault| is_error(&fault))
            }
            // Even the message of an error may print the operand, and so meet its undefined member.
            _ => is_error(&fault),
        };
        if has_rival { Fault::unsupported(format!("which of two failures {name} meets first")) } else { fault }
    }

    pub(super) fn unmirrored_term(&self, name: &str, args: Args) -> Option<Fault> {
        let is_generator = |term: &Value| term.as_list().is_some_and(|list| list.kind() == ListKind::Generator);
        let name = name.rsplit('.').next().unwrap_or(name);
        let combines = matches!(name, "nested" | "together" | "cartesian");
        let what = match () {
            _ if args.all().any(|term| has_mark(term, Mark::Markup)) => "text that is marked as HTML",
            _ if args.all().any(|term| has_mark(term, Mark::Address)) => "an address object",
            _ if args.all().any(has_blank) => "an inline `if` with no `else`",
            _ if self.dialect.lookup_options_lose_quotes()
                && args
                    .named
                    .iter()
                    .filter_map(|(_, option)| option.as_str())
                    .any(|text| crate::kv::unquote(text) != text) =>
            {
                "an option in quotes"
            }
            // It is used up by the first time that the lookup goes through it.
            _ if combines && args.all().skip(1).any(is_generator) => "a generator",
            _ if (name == "together" || (combines && self.dialect.lazy_variables()))
                && args.all().any(holds_undefined_member) =>
            {
                "a list with an undefined item"
            }
            _ if self.dialect.lazy_variables() && args.all().any(has_undefined_in_tuple) => {
                "a tuple with an undefined item"
            }
            _ if name == "dict"
                && self.dialect.lazy_variables()
                && args.all().any(|term| term.as_dict().is_none() && holds_undefined_member(term)) =>
            {
                "a list with an undefined item"
            }
            _ if name == "vars"
                && self.dialect.lazy_variables()
                && args.all().any(|it| it.holds(Contents::EXOTIC_LIST)) =>
            {
                "a sequence that is no list"
            }
            // Whether the result holds it twice, or two copies, shows in YAML.
            _ if name == "list" && self.dialect.lazy_variables() && has_repeated_container(args.positional) => {
                "the same list or dict twice"
            }
            _ if name == "vars"
                && self.dialect.string_filters_by_spelling()
                && args.positional.len() > 1
                && args.get("default").is_some() =>
            {
                "a default for several names"
            }
            _ if name == "items" && !self.dialect.nested_undefined_fails() && args.all().any(Value::is_undefined) => {
                "an undefined value"
            }
            _ => return None,
        };
        unmirrored(what, name)
    }
}
