//! The rows that a stack is drawn from. To cover more, add a row.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fastrand::Rng;

pub struct Look {
    pub name: &'static str,
    pub draw: fn(&mut Rng) -> String,
    /// The arguments with which `random_password` makes one, if it can.
    pub recipe: Option<&'static str>,
    pub is_words: bool,
}

/// One link of the chain from a secret's source to its sink.
pub struct Link {
    pub name: &'static str,
    /// The blocks that it adds. `@in` is what the link before it gives.
    pub blocks: &'static str,
    /// The expression that it hands on.
    pub gives: &'static str,
    pub traits: &'static [Trait],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trait {
    InTfvars,
    InEnvironment,
    /// In a file that only a data source reads.
    InFile,
    InOtherStack,
    Made,
    UnknownInPlan,
    NeededInPlan,
    /// The secret is printed among other words, with nothing to tell where it starts or ends.
    Prose,
    /// It may read like a name afterwards, whatever went in.
    Blurred,
    /// The sink's resource gets another name, with a `moved` block.
    Renamed,
}

/// A value that must stay readable.
pub struct OpenKind {
    pub key: &'static str,
    pub draw: fn(&mut Rng) -> String,
}

use Trait::*;

#[rustfmt::skip]
pub const LOOKS: &[Look] = &[
    Look { name: "alphanumeric", draw: |dice| (0..dice.usize(16..=40)).map(|_| dice.alphanumeric()).collect(),
        recipe: Some("length = 24\nspecial = false"), is_words: false },
    Look { name: "punctuation", draw: punctuated,
        recipe: Some("length = 32\nmin_lower = 8\nmin_upper = 8\nmin_special = 8\noverride_special = \"\\\"'\\\\<&%$#{:\""), is_words: false },
    Look { name: "hex", draw: |dice| { let length = 8 * dice.usize(4..=8); hex(dice, length) },
        recipe: Some("length = 40\nlower = false\nupper = false\noverride_special = \"abcdef\""), is_words: false },
    Look { name: "UUID", draw: uuid, recipe: None, is_words: false },
    Look { name: "base64", draw: |dice| STANDARD.encode(Vec::from_iter((0..dice.usize(18..=33)).map(|_| dice.u8(..)))),
        recipe: Some("length = 44\noverride_special = \"+/\""), is_words: false },
    Look { name: "passphrase", draw: passphrase, recipe: None, is_words: true },
];

const VARIABLE: &str = "variable \"@name\" {\ntype = string\nsensitive = true\n}";

/// Here `@in` is the secret as a literal.
#[rustfmt::skip]
pub const SOURCES: &[Link] = &[
    link("tfvars", VARIABLE, "var.@name", &[InTfvars]),
    link("TF_VAR", VARIABLE, "var.@name", &[InEnvironment]),
    link("sensitive() literal", "", "sensitive(@in)", &[]),
    link("local_sensitive_file", "data \"local_sensitive_file\" \"@name\" {\nfilename = \"@name.txt\"\n}",
        "data.local_sensitive_file.@name.content", &[InFile]),
    link("random_password", "resource \"random_password\" \"@name\" {\n@recipe\nkeepers = { revision = @revision }\n}",
        "random_password.@name.result", &[Made, UnknownInPlan]),
    link("other stack", "data \"terraform_remote_state\" \"@name\" {\nbackend = \"local\"\nconfig = { path = \"../@name/terraform.tfstate\" }\n}",
        "data.terraform_remote_state.@name.outputs.@name", &[InOtherStack]),
];

#[rustfmt::skip]
pub const FORMS: &[Link] = &[
    link("as it is", "", "@in", &[]),
    link("command line", "", r#""agent join --with ${@in} --retries 3""#, &[]),
    link("URL", "", r#""https://feed.example.com/v1/${urlencode(@in)}/latest""#, &[]),
    link("jsonencode", "", r#"jsonencode({ mode = "fast", entry = @in })"#, &[]),
    link("yamlencode", "", r#"yamlencode({ mode = "fast", entry = @in })"#, &[Prose]),
    link("template", "", r#""[agent]\nmode fast\nentry ${@in}\nretries 3\n""#, &[Prose]),
    link("base64encode", "", "base64encode(@in)", &[]),
    link("in capitals", "", "upper(@in)", &[Blurred]),
    link("made into a name", "", r#"lower(replace(@in, "/[^a-zA-Z0-9]/", "_"))"#, &[Blurred]),
];

/// The module that the route of that name calls.
pub const RELAY: &str = "variable \"text\" {}\n\noutput \"text\" {\n  value = var.text\n}\n";

#[rustfmt::skip]
pub const ROUTES: &[Link] = &[
    link("direct", "", "@in", &[]),
    link("local", "locals {\n@name = @in\n}", "local.@name", &[]),
    link("module", "module \"@name\" {\nsource = \"./relay\"\ntext = @in\n}", "module.@name.text", &[]),
    link("for", "locals {\n@name = { for place, text in { east = @in } : place => text }\n}", "local.@name.east", &[]),
];

/// What takes the mark away.
#[rustfmt::skip]
pub const DROPS: &[Link] = &[
    link("nonsensitive()", "", "nonsensitive(@in)", &[]),
    link("external", "data \"external\" \"@name\" {\nprogram = [\"cat\"]\nquery = { text = @in }\n}",
        "data.external.@name.result.text", &[]),
    link("terraform_data.output", "resource \"terraform_data\" \"@name_copy\" {\ninput = @in\n}",
        "terraform_data.@name_copy.output", &[UnknownInPlan]),
];

/// What else changes between the stages, as a link for each.
#[rustfmt::skip]
pub const EDITS: &[[Link; 2]] = &[
    [UNEDITED, UNEDITED],
    [UNEDITED, UNEDITED],
    [link("reworded", "", r#""join --with ${@in} --retries 3""#, &[]), link("reworded", "", r#""enrol --retries 5 --using=${@in}""#, &[])],
    [link("switched off", "", r#"(true ? @in : "none")"#, &[]), link("switched off", "", r#"(false ? @in : "none")"#, &[])],
    [link("overridden", "", "merge({ text = @in }).text", &[]), link("overridden", "", r#"merge({ text = @in }, { text = "none" }).text"#, &[])],
    [link("renamed", "", "@in", &[]), link("renamed", "", "@in", &[Renamed])],
];
const UNEDITED: Link = link("unedited", "", "@in", &[]);

/// `@open` is an open value with its key.
#[rustfmt::skip]
pub const SINKS: &[Link] = &[
    sink("argument", "resource \"terraform_data\" \"@name\" {\ninput = @in\ntriggers_replace = { @open }\n}", &[]),
    sink("member of an argument", "resource \"terraform_data\" \"@name\" {\ninput = { entry = @in, @open }\n}", &[]),
    sink("for_each key", "resource \"terraform_data\" \"@name\" {\nfor_each = toset([@in])\n}", &[NeededInPlan]),
    sink("output", "output \"@name\" {\nvalue = @in\n}", &[]),
    sink("provisioner", "resource \"terraform_data\" \"@name\" {\ntriggers_replace = @revision\nprovisioner \"local-exec\" {\n\
        command = \"printf 'joined with %s today' \\\"$TEXT\\\"\"\nenvironment = { TEXT = @in }\n}\n}", &[Prose]),
    sink("check message", "locals {\n@name_checked = @in\n}\ncheck \"@name\" {\nassert {\ncondition = length(local.@name_checked) < 4\n\
        error_message = \"The agent at the far end would not take ${local.@name_checked} when asked.\"\n}\n}", &[Prose]),
];

#[rustfmt::skip]
pub const OPEN_KINDS: &[OpenKind] = &[
    OpenKind { key: "host", draw: |dice| format!("db-{}.eu-west-1.example.com", hex(dice, 6)) },
    OpenKind { key: "role", draw: |dice| format!("arn:aws:iam::{:012}:role/deployer", dice.u64(..1_000_000_000_000)) },
    OpenKind { key: "image", draw: |dice| format!("registry.example.com/shop/web:1.{}.0-{}", dice.u8(..40), hex(dice, 7)) },
    OpenKind { key: "sha256", draw: |dice| hex(dice, 64) },
    OpenKind { key: "tenant_id", draw: uuid },
    OpenKind { key: "name", draw: |dice| format!("orders-worker-{}", dice.u16(100..1000)) },
];

/// Where an open value stands when it is not beside a secret.
#[rustfmt::skip]
pub const OPEN_PLACES: &[Link] = &[
    sink("in a resource of its own", "resource \"terraform_data\" \"@name\" {\ninput = { @open }\n}", &[]),
    sink("as an output", "output \"@name_@key\" {\nvalue = @in\n}", &[]),
];

pub const STYLES: &[&str] = &["", "-no-color", "-json"];

const WORDS: &str = "acorn badger bamboo basket candle canyon cedar cherry copper cradle dolphin \
    ember falcon fiddle garden ginger glacier hammer harbour island jungle kettle lantern lemon \
    marble meadow mitten nutmeg orchid otter pebble pepper pillow quiver rabbit ribbon saddle \
    silver sparrow thimble thunder tulip turnip velvet violin walnut willow winter yellow zebra";

const fn link(
    name: &'static str,
    blocks: &'static str,
    gives: &'static str,
    traits: &'static [Trait],
) -> Link {
    Link {
        name,
        blocks,
        gives,
        traits,
    }
}

const fn sink(name: &'static str, blocks: &'static str, traits: &'static [Trait]) -> Link {
    link(name, blocks, "", traits)
}

fn hex(dice: &mut Rng, length: usize) -> String {
    (0..length).map(|_| dice.digit(16)).collect()
}

fn uuid(dice: &mut Rng) -> String {
    let [a, b, c, d, e] = [8, 4, 3, 3, 12].map(|length| hex(dice, length));
    format!("{a}-{b}-4{c}-a{d}-{e}")
}

/// Always with both quotes and a backslash, and with enough letters to be recognised by.
fn punctuated(dice: &mut Rng) -> String {
    let mut characters = vec!['"', '\'', '\\'];
    characters.extend((0..7).filter_map(|_| {
        dice.choice(*br#""'\!#$%&()*+,/:;<=>?@[]^`{|}~"#)
            .map(char::from)
    }));
    characters.extend((0..18).map(|_| dice.alphanumeric()));
    dice.shuffle(&mut characters);
    String::from_iter(characters)
}

fn passphrase(dice: &mut Rng) -> String {
    let mut words: Vec<&str> = WORDS.split(' ').collect();
    dice.shuffle(&mut words);
    words[..dice.usize(4..=5)].join(if dice.bool() { " " } else { "-" })
}
