//! The state of one template while it renders: its local names, and what it has read.

use std::sync::Arc;

use super::ast::{Program, Stmt};
use super::finish::Conversion;
use super::heap::Heap;
use crate::source::Location;
use crate::value::{Cause, Name, Value};

/// A frame's position in [`Render::frames`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameId(usize);

#[derive(Default)]
struct Frame {
    names: Vec<(Name, Value)>,
    parent: Option<FrameId>,
    /// Whether Ansible's variables are hidden, as they are in a template that is imported without context.
    isolated: bool,
}

/// One version of a block: the child template's comes before its parent's.
pub type BlockVersion = (Name, Arc<Program>, Arc<Vec<Stmt>>);

/// State that few templates need.
#[derive(Default)]
pub struct Composition {
    pub blocks: Vec<BlockVersion>,
    /// The template named by `extends`, which runs when the child has ended.
    pub parent: Option<(Arc<Program>, Location)>,
    pub heap: Heap,
    /// The value of [`super::ast::ExprKind::Captured`].
    pub captured: Value,
}

#[derive(Default)]
pub struct Render {
    /// The program that is running, which changes inside an include or an imported macro.
    pub program: Option<Arc<Program>>,
    pub location: Option<Location>,
    /// The place of the template that is about to start.
    pub next_location: Option<Location>,
    pub conversion: Conversion,
    pub mutates: bool,
    pub read_unsafe: bool,
    pub read_secret: bool,
    /// Set in a condition whose string literals are templates themselves.
    pub renders_constants: bool,
    /// The unknowns that decide whether Ansible reaches what is being evaluated, innermost last.
    pub conditions: Vec<Arc<Cause>>,
    /// The address of each macro, loop or file that is running under such a condition, and under how many.
    pub uncertain_calls: Vec<(usize, usize)>,
    /// What decides whether the latest uncertain `break` or `continue` happens.
    pub leaves_if: Option<Arc<Cause>>,
    /// Ansible's variables that this template has resolved, and why each may be undefined. Jinja2 resolves each once.
    pub resolved: Vec<(Name, Value, Option<Arc<Cause>>)>,
    /// Whether the filter being called has its input straight from `from_json`.
    pub piped_from_json: bool,
    /// The lists that `index()` has gone through, all of whose items `count()` then sees.
    pub searched: Vec<Value>,
    composition: Option<Box<Composition>>,
    /// Empty until the first local name, since most templates have none.
    frames: Vec<Frame>,
    current: FrameId,
    /// Frames below this stay, because a macro or a module refers to them.
    pinned: usize,
}

impl Render {
    pub fn new(program: Arc<Program>, conversion: Conversion, location: Option<Location>) -> Self {
        Self { mutates: program.mutates, program: Some(program), conversion, location, ..Self::default() }
    }

    pub fn composition(&mut self) -> &mut Composition {
        self.composition.get_or_insert_default()
    }

    pub fn existing_composition(&mut self) -> Option<&mut Composition> {
        self.composition.as_deref_mut()
    }

    pub fn local(&self, name: Name) -> Option<&Value> {
        let mut frame = self.frames.get(self.current.0)?;
        loop {
            if let Some((_, value)) = frame.names.iter().find(|(known, _)| *known == name) {
                return Some(value);
            }
            frame = &self.frames[frame.parent?.0];
        }
    }

    pub fn has_locals(&self) -> bool {
        self.current.0 > 0 || self.frames.first().is_some_and(|root| !root.names.is_empty())
    }

    pub fn is_isolated(&self) -> bool {
        self.frames.get(self.current.0).is_some_and(|frame| frame.isolated)
    }

    fn ensure_root(&mut self) {
        if self.frames.is_empty() {
            self.frames.push(Frame::default());
        }
    }

    pub fn assign(&mut self, name: Name, value: Value) {
        self.ensure_root();
        let names = &mut self.frames[self.current.0].names;
        match names.iter_mut().find(|(known, _)| *known == name) {
            Some((_, slot)) => *slot = value,
            None => names.push((name, value)),
        }
    }

    pub fn current_frame(&self) -> FrameId {
        self.current
    }

    /// The current frame, kept until the template ends.
    pub fn pin_frame(&mut self) -> FrameId {
        self.ensure_root();
        self.pinned = self.frames.len();
        self.current
    }

    /// Opens a frame that sees `parent`, or nothing at all. Returns the frame to go back to.
    pub fn open_frame(&mut self, parent: Option<FrameId>) -> FrameId {
        self.ensure_root();
        // A macro that has left the template which defined it finds no frame.
        let parent = parent.filter(|parent| parent.0 < self.frames.len());
        let isolated = parent.is_none_or(|parent| self.frames[parent.0].isolated);
        self.frames.push(Frame { names: Vec::new(), parent, isolated });
        std::mem::replace(&mut self.current, FrameId(self.frames.len() - 1))
    }

    pub fn close_frame(&mut self, back_to: FrameId) {
        self.frames.truncate(self.current.0.max(self.pinned));
        self.current = back_to;
    }

    pub fn replace_own_names(&mut self, names: Vec<(Name, Value)>) {
        self.ensure_root();
        self.frames[self.current.0].names = names;
    }

    /// The names of the current frame alone.
    pub fn own_names(&self) -> &[(Name, Value)] {
        self.frames.get(self.current.0).map_or(&[], |frame| &frame.names)
    }
}
