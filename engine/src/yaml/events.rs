//! A safe face for libyaml's parser, which is the one that Ansible uses.
#![allow(unsafe_code, clippy::unsafe_removed_from_name)]

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use ecow::EcoString;
use libyaml_rs as sys;

use crate::source::{Diagnostic, FileId, Location};

#[derive(Default)]
pub struct Properties {
    pub anchor: Option<EcoString>,
    pub tag: Option<EcoString>,
}

pub enum Event {
    /// `typed` is set for a scalar whose type follows from its text.
    Scalar {
        properties: Properties,
        text: EcoString,
        typed: bool,
    },
    SequenceStart(Properties),
    MappingStart(Properties),
    Alias(EcoString),
    DocumentStart,
    /// The end of a sequence, a mapping or a document.
    End,
    StreamStart,
    StreamEnd,
}

pub struct Parser<'a> {
    /// On the heap and behind a raw pointer, because it points to itself.
    raw: *mut sys::yaml_parser_t,
    file: FileId,
    text: &'a str,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, file: FileId) -> Self {
        let raw = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast::<sys::yaml_parser_t>();
        // SAFETY: `raw` is a live allocation, which the first call initializes. `text` outlives the parser.
        unsafe {
            assert!(sys::yaml_parser_initialize(raw).ok, "out of memory");
            sys::yaml_parser_set_input_string(raw, text.as_ptr(), text.len() as u64);
        }
        Self { raw, file, text }
    }

    pub fn next(&mut self) -> Result<(Event, Location), Diagnostic> {
        let mut slot = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: the parser is initialized, and fills the slot on success. Only the member of the union that the
        // event's type names is read, and its text is copied before the event is freed.
        unsafe {
            if !sys::yaml_parser_parse(self.raw, slot.as_mut_ptr()).ok {
                return Err(self.error());
            }
            let raw = slot.assume_init_mut();
            let properties = |anchor: *mut u8, tag: *mut u8| Properties {
                anchor: c_text(anchor.cast()),
                tag: c_text(tag.cast()).filter(|tag| tag != "!"),
            };
            let event = match raw.type_ {
                sys::YAML_SCALAR_EVENT => {
                    let scalar = raw.data.scalar;
                    let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                    Event::Scalar {
                        properties: properties(scalar.anchor, scalar.tag),
                        text: String::from_utf8_lossy(bytes).as_ref().into(),
                        typed: scalar.plain_implicit,
                    }
                }
                sys::YAML_SEQUENCE_START_EVENT => {
                    Event::SequenceStart(properties(raw.data.sequence_start.anchor, raw.data.sequence_start.tag))
                }
                sys::YAML_MAPPING_START_EVENT => {
                    Event::MappingStart(properties(raw.data.mapping_start.anchor, raw.data.mapping_start.tag))
                }
                sys::YAML_ALIAS_EVENT => Event::Alias(c_text(raw.data.alias.anchor.cast()).unwrap_or_default()),
                sys::YAML_DOCUMENT_START_EVENT => Event::DocumentStart,
                sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT | sys::YAML_DOCUMENT_END_EVENT => Event::End,
                sys::YAML_STREAM_START_EVENT => Event::StreamStart,
                _ => Event::StreamEnd,
            };
            let location = self.locate(raw.start_mark);
            sys::yaml_event_delete(raw);
            Ok((event, location))
        }
    }

    fn locate(&self, mark: sys::yaml_mark_t) -> Location {
        self.file.at(mark.line as u32 + 1, mark.column as u32 + 1)
    }

    fn error(&self) -> Diagnostic {
        // SAFETY: the parser is initialized, and its messages are null or static strings.
        let (state, problem, context) = unsafe {
            let state = &*self.raw;
            (state, c_text(state.problem.cast()).unwrap_or_default(), c_text(state.context.cast()))
        };
        let location = if state.error == sys::YAML_READER_ERROR {
            self.file.at_offset(self.text.as_bytes(), state.problem_offset as usize)
        } else {
            self.locate(state.problem_mark)
        };
        let context = context.map(|context| format!(" {context} from line {}", state.context_mark.line + 1));
        let error = Diagnostic::error(format!("invalid YAML: {problem}{}", context.unwrap_or_default())).at(location);
        let line = |back: usize| self.text.lines().nth((location.line as usize).checked_sub(back)?);
        let has_hard_space = [1, 2].into_iter().filter_map(line).any(|line| line.contains('\u{a0}'));
        let hard_space =
            has_hard_space.then_some("this line or the one before has a no-break space, which YAML takes for a letter");
        match hard_space.or_else(|| line(1).and_then(likely_cause)) {
            Some(help) => error.help(help),
            None => error,
        }
    }
}

pub const QUOTE_BRACES: &str = "a value that starts with '{{' needs quotes around all of it";

fn likely_cause(line: &str) -> Option<&'static str> {
    let value = line.split_once(": ").map_or_else(|| line.trim_start_matches([' ', '-']), |(_, value)| value.trim());
    if line.trim_start_matches(' ').starts_with('\t') {
        Some("YAML is indented with spaces, and this line has a tab")
    } else if line.starts_with("```") {
        Some("this line is a Markdown code fence, which is no part of YAML")
    } else if value.starts_with("{{") {
        Some(QUOTE_BRACES)
    } else if value.contains(": ") && !value.starts_with(['"', '\'', '{', '[']) {
        Some("a value with ': ' in it needs quotes around all of it")
    } else {
        None
    }
}

/// # Safety
/// `text` is null, or a string that ends with a zero byte.
unsafe fn c_text(text: *const c_char) -> Option<EcoString> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().as_ref().into())
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `raw` came from a box in `new`, and is not used again.
        unsafe {
            sys::yaml_parser_delete(self.raw);
            drop(Box::from_raw(self.raw.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}
