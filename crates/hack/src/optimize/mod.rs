pub fn optimize(
    _: &mut quad_base::Interner,
    _: &crate::vm::Program,
    _: &[crate::vm::FunctionId],
) -> Option<crate::asm::Assembly> {
    None
}
