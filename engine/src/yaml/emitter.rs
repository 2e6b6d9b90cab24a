//! A safe face for libyaml's emitter, which is the one that Ansible's `to_yaml` uses.
#![allow(unsafe_code)]

use std::ffi::{CString, c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use libyaml_rs as sys;

use crate::limits;
use crate::value::{Fault, Outcome};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScalarStyle {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
}

pub enum Event {
    /// The tag is left out if the text has that type anyway: without quotes, or with them.
    Scalar {
        tag: &'static str,
        text: String,
        is_typed_plain: bool,
        is_typed_quoted: bool,
        style: ScalarStyle,
    },
    SequenceStart {
        anchor: Option<String>,
        is_flow: bool,
    },
    SequenceEnd,
    MappingStart {
        anchor: Option<String>,
        is_flow: bool,
    },
    MappingEnd,
    Alias(String),
}

pub struct Layout {
    pub indent: i32,
    pub width: i32,
    pub explicit_start: bool,
    pub explicit_end: bool,
}

/// Writes the events of one node as a document.
pub fn emit(events: &[Event], layout: &Layout) -> Outcome<String> {
    let (mut written, mut emitter) = (Vec::<u8>::new(), Box::<sys::yaml_emitter_t>::new_uninit());
    let emitter = emitter.as_mut_ptr();
    // SAFETY: the first call initializes the emitter, which is deleted before `written` is touched again. An event is
    // sent only once it is initialized, and then belongs to the emitter.
    let is_whole = unsafe {
        assert!(sys::yaml_emitter_initialize(emitter).ok, "out of memory");
        sys::yaml_emitter_set_output(emitter, append, (&raw mut written).cast());
        sys::yaml_emitter_set_unicode(emitter, true);
        sys::yaml_emitter_set_indent(emitter, layout.indent);
        sys::yaml_emitter_set_width(emitter, layout.width);
        let send = |initialize: &dyn Fn(*mut sys::yaml_event_t) -> bool| {
            let mut raw = MaybeUninit::uninit();
            initialize(raw.as_mut_ptr()) && sys::yaml_emitter_emit(emitter, raw.as_mut_ptr()).ok
        };
        let is_whole = send(&|raw| sys::yaml_stream_start_event_initialize(raw, sys::YAML_UTF8_ENCODING).ok)
            && send(&|raw| {
                sys::yaml_document_start_event_initialize(
                    raw,
                    null_mut(),
                    null_mut(),
                    null_mut(),
                    !layout.explicit_start,
                )
                .ok
            })
            && events.iter().all(|event| send(&|raw| initialize(raw, event)))
            && send(&|raw| sys::yaml_document_end_event_initialize(raw, !layout.explicit_end).ok)
            && send(&|raw| sys::yaml_stream_end_event_initialize(raw).ok);
        sys::yaml_emitter_delete(emitter);
        is_whole
    };
    limits::TEXT_BYTES.check(written.len())?;
    String::from_utf8(written).ok().filter(|_| is_whole).ok_or_else(|| Fault::error("this cannot be written as YAML"))
}

/// # Safety
/// `written` points to a `Vec<u8>`, and `bytes` to `length` bytes.
unsafe fn append(written: *mut c_void, bytes: *mut u8, length: u64) -> c_int {
    // SAFETY: the caller's promise.
    let (written, bytes) =
        unsafe { (&mut *written.cast::<Vec<u8>>(), std::slice::from_raw_parts(bytes, length as usize)) };
    written.extend(bytes);
    (written.len() <= limits::TEXT_BYTES.most).into()
}

/// # Safety
/// `raw` can be written to.
unsafe fn initialize(raw: *mut sys::yaml_event_t, event: &Event) -> bool {
    let name = match event {
        Event::Scalar { tag, .. } => Some(format!("tag:yaml.org,2002:{tag}")),
        Event::SequenceStart { anchor, .. } | Event::MappingStart { anchor, .. } => anchor.clone(),
        Event::Alias(anchor) => Some(anchor.clone()),
        Event::SequenceEnd | Event::MappingEnd => None,
    };
    let Ok(name) = name.map(CString::new).transpose() else { return false };
    let name = name.as_ref().map_or(null(), |name| name.as_ptr().cast());
    // SAFETY: `name` is null or ends with a zero byte, and libyaml copies each text.
    unsafe {
        match event {
            Event::Scalar { text, is_typed_plain: plain, is_typed_quoted: quoted, style, .. } => {
                let style = match style {
                    ScalarStyle::Plain => sys::YAML_PLAIN_SCALAR_STYLE,
                    ScalarStyle::SingleQuoted => sys::YAML_SINGLE_QUOTED_SCALAR_STYLE,
                    ScalarStyle::DoubleQuoted => sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE,
                    ScalarStyle::Literal => sys::YAML_LITERAL_SCALAR_STYLE,
                    ScalarStyle::Folded => sys::YAML_FOLDED_SCALAR_STYLE,
                };
                let Ok(length) = text.len().try_into() else { return false };
                sys::yaml_scalar_event_initialize(raw, null(), name, text.as_ptr(), length, *plain, *quoted, style).ok
            }
            Event::SequenceStart { is_flow, .. } => {
                let style = if *is_flow { sys::YAML_FLOW_SEQUENCE_STYLE } else { sys::YAML_BLOCK_SEQUENCE_STYLE };
                sys::yaml_sequence_start_event_initialize(raw, name, null(), true, style).ok
            }
            Event::MappingStart { is_flow, .. } => {
                let style = if *is_flow { sys::YAML_FLOW_MAPPING_STYLE } else { sys::YAML_BLOCK_MAPPING_STYLE };
                sys::yaml_mapping_start_event_initialize(raw, name, null(), true, style).ok
            }
            Event::SequenceEnd => sys::yaml_sequence_end_event_initialize(raw).ok,
            Event::MappingEnd => sys::yaml_mapping_end_event_initialize(raw).ok,
            Event::Alias(_) => sys::yaml_alias_event_initialize(raw, name).ok,
        }
    }
}
