//! Machine code: made by Cranelift, shared by the closures that need the same, and freed.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use parking_lot::Mutex;

/// Given its table and the rows from `start` to `end`, of which there is at least one, it returns
/// the first row that it has not done.
pub(super) type Kernel = unsafe extern "C" fn(table: *mut u64, start: u64, end: u64) -> u64;

/// How many pieces of code outlive their closures, for a later cell to use.
const KEPT: usize = 256;

#[derive(Default)]
pub(crate) struct Compiler {
    target: OnceLock<Option<OwnedTargetIsa>>,
    /// Each with the text that it was compiled from.
    newest_first: Mutex<VecDeque<(String, Arc<Code>)>>,
}

impl Compiler {
    /// One that behaves as on a processor that Cranelift lacks.
    pub(crate) fn without_target() -> Self {
        Self { target: None.into(), ..Self::default() }
    }

    /// How Rust calls and is called here, or `None` on a machine that gets no native code.
    pub(super) fn convention(&self) -> Option<CallConv> {
        self.target().map(|target| target.default_call_conv())
    }

    pub(crate) fn is_available(&self) -> bool {
        self.target().is_some()
    }

    fn target(&self) -> Option<&OwnedTargetIsa> {
        let find = || {
            if !rhaisin_value::layout::holds() {
                return None;
            }
            let mut flags = settings::builder();
            flags.set("opt_level", "speed").ok()?;
            flags.set("enable_verifier", &cfg!(debug_assertions).to_string()).ok()?;
            flags.set("unwind_info", "false").ok()?;
            cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()
        };
        self.target.get_or_init(find).as_ref()
    }

    /// The first function is a [`Kernel`], and they call each other by their places in the list.
    pub(super) fn compile(&self, functions: Vec<Function>) -> Option<Arc<Code>> {
        let text: String = functions.iter().map(Function::to_string).collect();
        let mut kept = self.newest_first.lock();
        let entry = match kept.iter().position(|(known, _)| *known == text) {
            Some(index) => kept.remove(index)?,
            None => (text, Code::new(self.target()?, functions)?.into()),
        };
        let code = entry.1.clone();
        kept.truncate(KEPT - 1);
        kept.push_front(entry);
        Some(code)
    }

    pub(crate) fn forget(&self) {
        self.newest_first.lock().clear();
    }
}

pub(super) struct Code {
    pub(super) kernel: Kernel,
    _memory: Memory,
}

struct Memory(Mutex<Option<JITModule>>);

impl Code {
    /// Gives `None` where the system refuses memory that can be executed.
    fn new(target: &OwnedTargetIsa, functions: Vec<Function>) -> Option<Self> {
        let module = JITModule::new(JITBuilder::with_isa(target.clone(), default_libcall_names()));
        let mut memory = Memory(Mutex::new(Some(module)));
        let module = memory.0.get_mut().as_mut()?;
        let declare =
            |function: &Function| module.declare_anonymous_function(&function.signature).ok();
        let ids: Vec<FuncId> = functions.iter().map(declare).collect::<Option<_>>()?;
        for (&id, function) in ids.iter().zip(functions) {
            let mut context = cranelift_codegen::Context::for_function(function);
            let defined = module.define_function(id, &mut context);
            debug_assert!(defined.is_ok(), "{defined:?} in {}", context.func);
            defined.ok()?;
        }
        module.finalize_definitions().ok()?;
        let entry = module.get_finalized_function(ids[0]);
        #[allow(unsafe_code)]
        // SAFETY: the first function has a kernel's signature, in the platform's convention.
        let kernel = unsafe { std::mem::transmute::<*const u8, Kernel>(entry) };
        Some(Self { kernel, _memory: memory })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(module) = self.0.get_mut().take() {
            #[allow(unsafe_code)]
            // SAFETY: a kernel is only called by one who holds its `Code`.
            unsafe {
                module.free_memory();
            }
        }
    }
}
