//! The IP filters and tests of `ansible.utils`.

pub mod arithmetic;
pub mod hardware;
mod network;
pub mod notation;
pub mod predicates;
pub mod queries;

use playsim_engine::value::EcoString;

use crate::prelude::*;

/// An argument that the collection converts to text, as it does for a module's option.
fn text_argument(argument: Option<&Value>) -> Outcome<EcoString> {
    argument.given().map_or(Ok(EcoString::new()), Value::to_text)
}

/// An argument that the collection converts to an integer. Ansible's own filters of 2.9 convert nothing.
fn int_argument(context: &dyn Context, argument: &Value) -> Outcome<i128> {
    let converted = argument
        .as_str()
        .filter(|_| !context.dialect().has_own_ip_filters())
        .and_then(|text| python::parse_int(text, 10));
    let number = converted.as_ref().unwrap_or(argument).as_big_int().and_then(|number| number.try_into().ok());
    number.ok_or_else(|| argument.mismatch("an integer"))
}

/// For the filters that in 2.9 give an object and not its text.
fn address_object(context: &dyn Context, address: String) -> Value {
    Text::new(address, if context.dialect().has_own_ip_filters() { Mark::Address } else { Mark::Plain }).into()
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
