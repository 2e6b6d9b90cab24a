//! The file or folder on the controller that a module takes to the host.

use super::Options;
use crate::execute::{Delivery, Execution};
use crate::kv::{RAW_PARAMS, split_args, unquote};
use crate::playbook::Module;
use crate::value::{Cause, CauseKind, Fault, Outcome, Truth};

impl Execution<'_> {
    pub(super) fn delivery(&mut self, module: &Module, args: Options) -> Option<Delivery> {
        let is_local = |by_default: bool| !args.flag("remote_src", !by_default);
        let is_sent = match module.short_name.as_str() {
            "copy" | "patch" | "uri" | "win_copy" | "win_template" | "net_put" => is_local(true),
            "unarchive" => is_local(true).and(args.flag("copy", true)),
            "assemble" => is_local(false),
            "synchronize" => (!args.text("mode").is_ok_and(|mode| mode.as_deref() == Some("pull"))).into(),
            "script" => Truth::True,
            _ => Truth::False,
        };
        match (!is_sent.is_false()).then(|| self.source_of(module, args))? {
            Ok(delivery) => delivery,
            Err(Fault::Unknown(unknown)) => Some(Delivery::Unknown(unknown.cause.clone())),
            Err(_) => None,
        }
    }

    fn source_of(&self, module: &Module, args: Options) -> Outcome<Option<Delivery>> {
        let is_script = module.short_name == "script";
        let Some(given) = args.first(if is_script { &[RAW_PARAMS, "cmd"] } else { &["src"] }) else { return Ok(None) };
        // The script's arguments may be unknown where its name is not.
        let start = given.as_unknown().and_then(|unknown| unknown.known_shape().parts.clone()).filter(|_| is_script);
        let mut name = match start.as_ref().and_then(|parts| parts.start().trim_start().split_once(' ')) {
            Some((first, _)) => first.into(),
            None => given.to_text()?,
        };
        if is_script {
            let Ok(words) = split_args(name.trim()) else { return Ok(None) };
            name = words.first().map_or("", |first| unquote(first.trim())).into();
        }
        if module.short_name == "win_template" {
            self.find_file("templates", &name)?;
            return Ok(Some(Delivery::Unknown(Cause::new(CauseKind::Unsupported, "what win_template renders"))));
        }
        let found = if name.is_empty() { None } else { self.find_file("files", &name)? };
        let keeps_mode = args.text("mode").is_ok_and(|mode| mode.as_deref() == Some("preserve"));
        Ok(found.map(|path| Delivery::Path { path, keeps_mode: keeps_mode || module.short_name == "synchronize" }))
    }
}
