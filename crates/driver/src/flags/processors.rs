//! The models of processor that `-march=` and `-mtune=` name.

use quad_target::{Features, Target, x86_64};

/// The features of a model, where `native` is the one that runs the compiler.
pub fn features(target: Target, model: &str) -> Option<Features> {
    if model == "native" {
        return Some(Features {
            vector_size: Some(native_vector_size()),
        });
    }
    target.features_of_model(model)
}

fn native_vector_size() -> u32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        return x86_64::AVX_512;
    } else if is_x86_feature_detected!("avx") {
        return x86_64::AVX;
    }
    x86_64::SSE
}
