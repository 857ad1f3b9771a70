//! Initialises objects with automatic storage.
//!
//! The checker has reduced braces and designators to a sorted list of stores. If they leave gaps, the object is cleared
//! first. A long list of constants becomes read-only data, and one copy.
//!
//! ```c
//! int a[4] = { [2] = f() };    // memset(a, 0, 16); a[2] = f();
//! ```

use quad_base::Symbol;
use quad_c_frontend::ast::{ExprId, ExprKind, Initializer, InitializerId};
use quad_c_frontend::constant::Evaluator;
use quad_c_frontend::types::{Ty, Types};
use quad_c_frontend::unit::DeclId;
use quad_ir::{Data, Definition, Op, Value};
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::emit::{Emitter, Lvalue, Storage};

/// An object with more stores than this is copied from an image, if they are all constant.
const MOST_STORES: usize = 16;

impl Lowering<'_> {
    pub(super) fn initialize(&mut self, address: Value, id: DeclId, initializer: InitializerId) {
        let unit = self.out.unit;
        let types = &unit.types;
        let decl = &unit.decls[id];
        let initializer = &unit.ast.initializers[initializer];
        let stores = &initializer.stores[..];
        let whole = Lvalue::at(address, decl.ty);
        let size = types.size(decl.ty);
        if let [store] = stores
            && let Some(expr) = store.value
            && store.bit_field.is_none()
            && !types.is_array(store.ty)
            && !store.is_big_endian
            && types.size(store.ty) == size
        {
            return self.initialize_whole(address, id, expr, store.ty);
        }
        if stores.len() > MOST_STORES && copy_image(&mut self.out, whole, initializer) {
            return;
        }

        // The values of a compound literal come first, since one may read what it held in an earlier turn of a loop.
        let mut evaluated = FxHashMap::default();
        if decl.name == Symbol::EMPTY
            && stores.len() <= MOST_STORES
            && stores
                .iter()
                .all(|store| self.out.scalar(store.ty).is_some())
        {
            for expr in initializer.values() {
                evaluated.entry(expr).or_insert_with(|| self.value(expr));
            }
        }
        if !fills_every_byte(types, initializer, size) {
            self.out.zero(address, size);
        }
        for store in stores {
            if self.out.is_too_large() {
                return;
            }
            let align = types.align(store.ty);
            let mut part = whole.part(&mut self.out, store.offset as i64, store.ty);
            part.bit_field = store.bit_field;
            part.storage = Storage::in_memory(store.is_big_endian);
            part.is_unaligned = store.offset % u64::from(align) != 0 || unit.align_of(id) < align;
            let Some(expr) = store.value else {
                let address = part.address(&mut self.out);
                self.out.zero(address, types.size(store.ty));
                continue;
            };
            if types.is_array(store.ty) {
                let source = self.lvalue(expr);
                copy_array(&mut self.out, part, source);
                continue;
            }
            let value = match evaluated.get(&expr) {
                Some(&value) => value,
                None => self.value(expr),
            };
            // [0 ... 9] = f()
            if initializer.repeats_values {
                evaluated.insert(expr, value);
            }
            part.initialize(&mut self.out, value);
        }
    }

    /// `T x = expr;`
    fn initialize_whole(&mut self, address: Value, id: DeclId, expr: ExprId, ty: Ty) {
        let unit = self.out.unit;
        let decl = &unit.decls[id];
        let node = self.out.node(expr);
        // A call can build its result in a variable that it has no other way to reach.
        if let ExprKind::Call { callee, arguments } = node.kind
            && self.out.scalar(ty).is_none()
            && !decl.usage.is_modified
            && decl.name != Symbol::EMPTY
        {
            let arguments = &unit.ast.arguments[arguments];
            self.call(callee, arguments, node.loc, Some(address));
            return;
        }
        let value = self.value(expr);
        self.out.builder.loc = decl.loc;
        let mut whole = Lvalue::at(address, ty);
        whole.is_unaligned = unit.align_of(id) < unit.types.align(ty);
        whole.initialize(&mut self.out, value);
    }
}

fn fills_every_byte(types: &Types, initializer: &Initializer, size: u64) -> bool {
    let mut end = 0;
    for store in &initializer.stores {
        if store.bit_field.is_some() || types.is_array(store.ty) || store.offset != end {
            return false;
        }
        end += types.size(store.ty);
    }
    end == size
}

/// The source, which is usually a string, may be shorter or longer than the array.
fn copy_array(out: &mut Emitter, array: Lvalue, source: Lvalue) {
    let size = out.types.size(array.ty).min(out.types.size(source.ty)) as u32;
    let destination = array.address(out);
    if size > 0 {
        out.builder.effect(Op::Copy {
            destination,
            source: source.base,
            size,
            is_volatile: false,
        });
    }
}

/// Tells whether it could.
fn copy_image(out: &mut Emitter, whole: Lvalue, initializer: &Initializer) -> bool {
    let size = out.types.size(whole.ty);
    // A sparse object is better cleared and then filled in.
    if size > 32 * initializer.stores.len() as u64 {
        return false;
    }
    let Ok(data) = Evaluator::new(out.unit).static_data(initializer) else {
        return false;
    };
    let data = Data {
        size,
        is_read_only: true,
        ..out.globals.data(&data, out.unit, &out.session.names)
    };
    let id = out.globals.add_private("image", Definition::Data(data));
    let register_size = out.options.target.register_size();
    out.globals.table[id].align = out.types.align(whole.ty).max(register_size);
    let image = out.address_of_private(id);
    out.copy(whole.base, image, whole.ty);
    true
}
