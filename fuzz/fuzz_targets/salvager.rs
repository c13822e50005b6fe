#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| tfsafe_fuzz::salvage(text));
