//! Quad, a toolchain for C and Jack.
