//! The type support of any installed interface, loaded by name, and messages in its C form.

use std::{
    collections::HashMap,
    env,
    ffi::c_void,
    sync::{LazyLock, Mutex},
};

use anyhow::{Context, Result};
use libloading::Library;
use r2r_rcl::{rosidl_message_type_support_t, rosidl_service_type_support_t};

use super::rcl::{Buffer, borrowed, check};

/// Of a message type.
#[derive(Clone, Copy)]
pub struct Support {
    pub handle: &'static rosidl_message_type_support_t,
    pub create: extern "C" fn() -> *mut c_void,
    pub destroy: unsafe extern "C" fn(*mut c_void),
}

impl Support {
    /// Takes a name such as `std_msgs/msg/Bool` or `std_srvs/srv/Empty_Request`.
    pub fn load(name: &str) -> Result<Self> {
        // SAFETY: these are the signatures that rosidl generates, and the handle is static.
        unsafe {
            Ok(Self {
                handle: &*handle(name, "message")?,
                create: symbol(name, "generator_c", |it| format!("{it}__create"))?,
                destroy: symbol(name, "generator_c", |it| format!("{it}__destroy"))?,
            })
        }
    }
}

pub fn service_support(name: &str) -> Result<*const rosidl_service_type_support_t> {
    handle(name, "service")
}

fn handle<T>(name: &str, kind: &str) -> Result<*const T> {
    let getter = |it| format!("rosidl_typesupport_c__get_{kind}_type_support_handle__{it}");
    // SAFETY: this is the signature that rosidl generates.
    Ok(unsafe { symbol::<extern "C" fn() -> *const T>(name, "typesupport_c", getter) }?())
}

/// # Safety
/// `T` must be the symbol's type.
unsafe fn symbol<T: Copy>(name: &str, part: &str, spell: impl Fn(String) -> String) -> Result<T> {
    // They stay loaded, since the middleware keeps pointers into them.
    static LOADED: LazyLock<Mutex<HashMap<String, Library>>> = LazyLock::new(Mutex::default);
    let file = format!("lib{}__rosidl_{part}.so", name.split('/').next().unwrap_or_default());
    let mut loaded = LOADED.lock().expect("nothing panics under this lock");
    let failed = || format!("cannot load the type {name}; source the workspace that has it");
    if !loaded.contains_key(&file) {
        let prefixes = env::var_os("AMENT_PREFIX_PATH").unwrap_or_default();
        let mut paths = env::split_paths(&prefixes).map(|it| it.join("lib").join(&file));
        let path = paths.find(|path| path.exists()).unwrap_or_else(|| file.clone().into());
        // SAFETY: generated type support does nothing when it is loaded but fill its tables.
        loaded.insert(file.clone(), unsafe { Library::new(path) }.with_context(failed)?);
    }
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    Ok(*unsafe { loaded[&file].get(spell(name.replace('/', "__")).as_bytes()) }
        .with_context(failed)?)
}

/// A message in its C form.
pub struct Native {
    support: Support,
    pub pointer: *mut c_void,
}

impl Native {
    /// A request, and a response.
    pub fn of_service(name: &str) -> Result<[Self; 2]> {
        let part = |part| {
            let support = Support::load(&format!("{name}_{part}"))?;
            anyhow::Ok(Self { support, pointer: (support.create)() })
        };
        Ok([part("Request")?, part("Response")?])
    }

    pub fn get(&self, cdr: &mut Buffer) -> Result<()> {
        // SAFETY: the message is of that type, and the buffer grows as it has to.
        check(unsafe { r2r_rcl::rmw_serialize(self.pointer, self.support.handle, &mut cdr.0) })
    }

    pub fn set(&mut self, cdr: &[u8]) -> Result<()> {
        // SAFETY: the message is of that type, and the bytes are only read.
        check(unsafe {
            r2r_rcl::rmw_deserialize(&borrowed(cdr), self.support.handle, self.pointer)
        })
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        // SAFETY: it came from the same type's `create`.
        unsafe { (self.support.destroy)(self.pointer) }
    }
}
