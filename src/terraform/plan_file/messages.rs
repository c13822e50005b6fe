//! The fields of a plan's protobuf that tfsafe reads. Terraform and OpenTofu number them alike.

use std::collections::BTreeMap;

use prost::Message;

/// The format's version, from Terraform 1.3 to 1.15 and in OpenTofu.
pub const KNOWN_VERSION: u64 = 3;
pub const REFRESH_ONLY: i32 = 2;
pub const NO_OP: i32 = 0;
pub const CREATE: i32 = 1;
pub const DELETE: i32 = 5;
pub const FORGET: i32 = 8;
/// OpenTofu opens an ephemeral resource. Terraform gives this number to a replacement.
pub const OPEN: i32 = 9;

#[derive(Message)]
#[prost(skip_debug)]
pub struct Header {
    #[prost(uint64, tag = "1")]
    pub version: u64,
}

#[derive(Message)]
#[prost(skip_debug)]
pub struct Plan {
    #[prost(btree_map = "string, message", tag = "2")]
    pub variables: BTreeMap<String, Packed>,
    #[prost(message, repeated, tag = "3")]
    pub changes: Vec<ResourceChange>,
    #[prost(message, repeated, tag = "4")]
    pub outputs: Vec<OutputChange>,
    #[prost(message, optional, tag = "13")]
    pub backend: Option<Backend>,
    #[prost(string, tag = "14")]
    pub engine_version: String,
    #[prost(int32, tag = "17")]
    pub mode: i32,
    #[prost(message, repeated, tag = "18")]
    pub drift: Vec<ResourceChange>,
    #[prost(bool, tag = "20")]
    pub errored: bool,
    /// Only Terraform 1.8 and later write this.
    #[prost(bool, tag = "25")]
    pub applyable: bool,
    #[prost(bool, tag = "26")]
    pub complete: bool,
    #[prost(message, repeated, tag = "30")]
    pub actions: Vec<Action>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub struct Backend {
    #[prost(string, tag = "3")]
    pub workspace: String,
}

#[derive(Message)]
#[prost(skip_debug)]
pub struct Action {
    #[prost(string, tag = "1")]
    pub address: String,
    #[prost(message, optional, tag = "4")]
    pub arguments: Option<Packed>,
    #[prost(message, repeated, tag = "5")]
    pub marked: Vec<ValuePath>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct Packed {
    #[prost(bytes, tag = "1")]
    pub msgpack: Vec<u8>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub struct ResourceChange {
    #[prost(string, tag = "8")]
    pub provider: String,
    #[prost(message, required, tag = "9")]
    pub change: Change,
    #[prost(string, tag = "13")]
    pub address: String,
    #[prost(string, tag = "14")]
    pub previous_address: String,
}

#[derive(Message)]
#[prost(skip_debug)]
pub struct OutputChange {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    pub change: Change,
    #[prost(bool, tag = "3")]
    pub sensitive: bool,
}

#[derive(Message)]
#[prost(skip_debug)]
pub struct Change {
    #[prost(int32, tag = "1")]
    pub action: i32,
    #[prost(message, repeated, tag = "2")]
    pub values: Vec<Packed>,
    #[prost(message, repeated, tag = "3")]
    pub marked_before: Vec<ValuePath>,
    #[prost(message, repeated, tag = "4")]
    pub marked_after: Vec<ValuePath>,
    #[prost(bytes, optional, tag = "5")]
    pub importing: Option<Vec<u8>>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub struct ValuePath {
    #[prost(message, repeated, tag = "1")]
    pub steps: Vec<ValueStep>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub struct ValueStep {
    #[prost(string, tag = "1")]
    pub attribute: String,
    #[prost(message, optional, tag = "2")]
    pub key: Option<Packed>,
}
