//! Hashes of texts and files.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::Digest;
use uuid::Uuid;

use super::call::Call;
use super::files;
use crate::config::evaluate::value::{Outcome, Stop, Traced};

#[derive(Clone, Copy, Debug)]
pub enum Spelling {
    Hex,
    Base64,
}

fn of_bytes<Hash: Digest>(bytes: &[u8], spelling: Spelling) -> Traced {
    let hash = Hash::digest(bytes);
    match spelling {
        Spelling::Hex => hex::encode(hash).into(),
        Spelling::Base64 => STANDARD.encode(hash).into(),
    }
}

pub fn of_text<Hash: Digest>(call: &mut Call, spelling: Spelling) -> Outcome {
    Ok(of_bytes::<Hash>(call.text(0)?.as_bytes(), spelling))
}

pub fn of_file<Hash: Digest>(call: &mut Call, spelling: Spelling) -> Outcome {
    Ok(of_bytes::<Hash>(&files::bytes(call)?, spelling))
}

pub fn uuidv5(call: &mut Call) -> Outcome {
    let namespace = match &*call.text(0)? {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => Uuid::try_parse(other).map_err(|_| Stop::Unknown)?,
    };
    let uuid = Uuid::new_v5(&namespace, call.text(1)?.as_bytes());
    Ok(uuid.to_string().into())
}
